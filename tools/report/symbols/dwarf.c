// SPDX-License-Identifier: GPL-2.0-only
/* Finding the compilation unit, the function and the source line at an address. */
#include <dwarf.h>

#include "symbols/dwarf.h"
#include "symbols/internal.h"

/* Damaged DWARF can refer to itself. */
#define DEPTH_LIMIT 64

struct debug_info {
	Dwarf *dwarf;
	struct extents units;
	bool units_indexed;
	/* The &struct extents of the functions in each unit that has been asked for one. */
	struct table functions;
};

static void free_extents(void *value)
{
	struct extents *extents = value;

	free(extents->list);
	free(extents);
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	dwarf_end(info->dwarf);
	free(info->units.list);
	table_clear(&info->functions, free_extents);
	free(info);
}

Dwarf *dso_dwarf(struct dso *dso)
{
	struct dso_state *state = dso->state;

	if (!state->debug_info) {
		state->debug_info = xcalloc(1, sizeof(*state->debug_info));
		state->debug_info->dwarf = dwarf_begin_elf(dso_debug_file(dso), DWARF_C_READ, NULL);
		stored_share_dwarf(dso, state->debug_info->dwarf);
	}
	return state->debug_info->dwarf;
}

bool dso_dwarf_address(struct dso *dso, u64 offset, u64 *address)
{
	const struct segment *segment = segment_at(dso_open(dso), offset);

	*address = dso_address(dso, offset);
	/* A module's DWARF would have to be relocated first. */
	return segment && !segment->section && dso_dwarf(dso);
}

void extents_add(struct extents *extents, u64 start, u64 end, const Dwarf_Die *die)
{
	/* The linker moves what it discards to address 0. */
	if (start && start < end)
		*ARRAY_APPEND(extents->list, extents->count) = (struct extent){ start, end, *die };
}

void extents_add_code(struct extents *extents, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		extents_add(extents, start, end, die);
}

static int by_start(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

void extents_sort(struct extents *extents)
{
	SORT(extents->list, extents->count, by_start);
}

static int by_containment(const void *key, const void *item)
{
	const struct extent *extent = item;
	u64 address = *(const u64 *)key;

	return address < extent->start ? -1 : address >= extent->end;
}

struct extent *extents_find(const struct extents *extents, u64 address)
{
	if (!extents->count)
		return NULL;
	return bsearch(&address, extents->list, extents->count, sizeof(*extents->list),
		       by_containment);
}

static void visit_scope(Dwarf_Die *scope, definition_fn *fn, void *context, int depth)
{
	Dwarf_Die die;

	if (depth == DEPTH_LIMIT)
		return;
	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		fn(context, &die);
		/* What is inlined has its definitions elsewhere. */
		if (dwarf_tag(&die) != DW_TAG_inlined_subroutine)
			visit_scope(&die, fn, context, depth + 1);
	}
}

void visit_definitions(Dwarf_Die *unit, definition_fn *fn, void *context)
{
	visit_scope(unit, fn, context, 0);
}

/* Return: the unit whose code holds @offset, or NULL; and in @address, the link-time address. */
static Dwarf_Die *unit_at(struct dso *dso, u64 offset, u64 *address)
{
	struct debug_info *info;
	struct extent *found;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!dso_dwarf_address(dso, offset, address))
		return NULL;
	info = dso->state->debug_info;
	if (!info->units_indexed) {
		/* Not every compiler writes .debug_aranges, so each unit is asked. */
		while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL))
			extents_add_code(&info->units, &die);
		extents_sort(&info->units);
		info->units_indexed = true;
	}
	found = extents_find(&info->units, *address);
	return found ? &found->die : NULL;
}

const char *dso_source(struct dso *dso, u64 offset, unsigned int *line)
{
	u64 address;
	Dwarf_Die *unit = unit_at(dso, offset, &address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
	const char *path = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	int number;

	if (!path || dwarf_lineno(row, &number))
		return NULL;
	*line = number;
	return intern(basename(path));
}

static void add_function(void *extents, Dwarf_Die *die)
{
	if (dwarf_tag(die) == DW_TAG_subprogram)
		extents_add_code(extents, die);
}

bool dso_function_die(struct dso *dso, u64 offset, Dwarf_Die *function, u64 *address)
{
	Dwarf_Die *unit = unit_at(dso, offset, address);
	struct extents *functions;
	struct extent *found;
	struct table *by_unit;

	if (!unit)
		return false;
	by_unit = &dso->state->debug_info->functions;
	functions = table_get(by_unit, (uintptr_t)unit->addr, 0);
	if (!functions) {
		functions = xcalloc(1, sizeof(*functions));
		visit_definitions(unit, add_function, functions);
		extents_sort(functions);
		table_put(by_unit, (uintptr_t)unit->addr, 0, functions);
	}
	found = extents_find(functions, *address);
	if (found)
		*function = found->die;
	return found;
}
