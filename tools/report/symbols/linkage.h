/* SPDX-License-Identifier: GPL-2.0-only */
/* What the linker has laid out in a binary. An "address" is a link-time address. */
#ifndef REPORT_SYMBOLS_LINKAGE_H
#define REPORT_SYMBOLS_LINKAGE_H

#include "symbols/dso.h"

/* The reverse of dso_address(). Return: whether @address is loaded. */
bool dso_offset(struct dso *dso, u64 address, u64 *offset);

/* Return: whether any of its functions can be entered in the middle, to handle an exception. */
bool dso_has_landing_pads(struct dso *dso);

/*
 * Reads an arm64 binary's global offset table. Under the address of each entry that leads to
 * something in the same binary, and 0, @entries receives the address of that.
 */
void dso_read_got(struct dso *dso, struct table *entries);

#endif
