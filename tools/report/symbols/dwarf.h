/* SPDX-License-Identifier: GPL-2.0-only */
/* A binary's DWARF, for those who read it with libdw. An "address" is a link-time address. */
#ifndef REPORT_SYMBOLS_DWARF_H
#define REPORT_SYMBOLS_DWARF_H

#include <elfutils/libdw.h>

#include "symbols/dso.h"

/* Return: the binary's DWARF, or NULL. */
Dwarf *dso_dwarf(struct dso *dso);

/* Return: whether the binary has DWARF that can speak of @offset, and then by which @address. */
bool dso_dwarf_address(struct dso *dso, u64 offset, u64 *address);

/* Return: whether DWARF describes the @function whose code holds @offset, which is at @address. */
bool dso_function_die(struct dso *dso, u64 offset, Dwarf_Die *function, u64 *address);

/* Calls @fn for every entry at any depth in @unit, except for those within inlined functions. */
typedef void definition_fn(void *context, Dwarf_Die *die);
void visit_definitions(Dwarf_Die *unit, definition_fn *fn, void *context);

/* The addresses from @start up to @end belong to the unit, function or variable @die. */
struct extent {
	u64 start, end;
	Dwarf_Die die;
};

/* An index by address. Zero it, add to it, sort it and search it; then free @list. */
struct extents {
	struct extent *list;
	size_t count;
};

void extents_add(struct extents *extents, u64 start, u64 end, const Dwarf_Die *die);
/* Adds each range of the code of a unit or function. */
void extents_add_code(struct extents *extents, Dwarf_Die *die);
void extents_sort(struct extents *extents);
/* Return: the one that holds @address, or NULL. */
struct extent *extents_find(const struct extents *extents, u64 address);

#endif
