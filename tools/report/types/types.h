/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The type of the data that a sample touched: that of the static variable at its data address, or
 * the one that its A64 instruction accesses. Nothing here is thread-safe.
 */
#ifndef REPORT_TYPES_TYPES_H
#define REPORT_TYPES_TYPES_H

#include "symbols/dso.h"
#include "types/data_type.h"

/* What has been found out so far, for any number of binaries. */
struct types *types_new(void);
void types_free(struct types *types);

/* Names the A64 binaries that were asked about in vain, for lack of DWARF. @types may be NULL. */
void types_warn(const struct types *types);

/* These return NULL if the type is unknown. A result lasts as long as @types. */
const struct data_type *type_of_static(struct types *types, struct dso *dso, u64 data_offset);
const struct data_type *type_of_access(struct types *types, struct dso *dso, u64 code_offset);

#endif
