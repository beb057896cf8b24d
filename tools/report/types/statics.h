/* SPDX-License-Identifier: GPL-2.0-only */
/* A binary's static variables, and the entries of its global offset table that lead to them. */
#ifndef REPORT_TYPES_STATICS_H
#define REPORT_TYPES_STATICS_H

#include "symbols/dwarf.h"
#include "types/content.h"

struct statics *statics_new(struct dso *dso, struct type_table *types);
void statics_free(struct statics *statics);

/* Return: a %CONTENT_STATIC as a pointer into its variable, or an unknown content. */
struct content statics_pointer(struct statics *statics, struct content address);

/* Return: the link-time address in the table's entry at @address, or 0 if there is no such entry. */
u64 statics_got_entry(struct statics *statics, u64 address);

#endif
