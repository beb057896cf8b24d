// SPDX-License-Identifier: GPL-2.0-only
/* Source lines, and the types of static variables, from DWARF. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/internal.h"

/* Damaged DWARF can refer to itself. */
#define DEPTH_LIMIT 64

/* The addresses of a compilation unit's code, or of a variable. */
struct extent {
	u64 start, end;
	/* The unit, or the variable's type. */
	Dwarf_Die die;
};

struct extents {
	struct extent *list;
	size_t count;
	bool ready;
};

struct debug_info {
	Dwarf *dwarf;
	struct extents units, variables;
};

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	dwarf_end(info->dwarf);
	free(info->units.list);
	free(info->variables.list);
	free(info);
}

/* Return: the binary's DWARF, or NULL. */
Dwarf *dso_dwarf(struct dso *dso)
{
	struct dso_state *state = dso->state;

	if (!state->debug_info) {
		state->debug_info = xcalloc(1, sizeof(*state->debug_info));
		state->debug_info->dwarf = dwarf_begin_elf(dso_debug_file(dso), DWARF_C_READ, NULL);
	}
	return state->debug_info->dwarf;
}

static int by_start(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static int by_containment(const void *key, const void *item)
{
	const struct extent *extent = item;
	u64 address = *(const u64 *)key;

	return address < extent->start ? -1 : address >= extent->end;
}

static void add_extent(struct extents *extents, u64 start, u64 end, const Dwarf_Die *die)
{
	/* The linker moves what it discards to address 0. */
	if (start && start < end)
		*ARRAY_APPEND(extents->list, extents->count) = (struct extent){ start, end, *die };
}

/* Not every compiler writes .debug_aranges, so each unit is asked. */
static void index_code(struct extents *extents, Dwarf_Die *unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
		add_extent(extents, start, end, unit);
}

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

/* The type without typedefs and qualifiers. */
static bool bare_type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	return type_of(die, type) && !dwarf_peel_type(type, type);
}

static u64 size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) ? 0 : size;
}

static bool static_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
	Dwarf_Attribute location, indirect;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &count) || count != 1)
		return false;
	*address = ops->number;
	if (ops->atom == DW_OP_addrx)
		return !dwarf_getlocation_attr(&location, ops, &indirect) &&
		       !dwarf_formaddr(&indirect, address);
	return ops->atom == DW_OP_addr;
}

static void index_scope(struct extents *extents, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die, type;
	Dwarf_Addr address;

	if (depth > DEPTH_LIMIT || dwarf_child(scope, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable && static_address(&die, &address) &&
		    type_of(&die, &type))
			add_extent(extents, address, address + size_of(&type), &type);
		if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
		    tag == DW_TAG_namespace)
			index_scope(extents, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static void index_variables(struct extents *extents, Dwarf_Die *unit)
{
	index_scope(extents, unit, 0);
}

/* Return: the unit or variable at @offset, or NULL; and in @address, the link-time address. */
static struct extent *find_extent(struct dso *dso, u64 offset, bool variable, u64 *address)
{
	struct dso_state *state = dso_open(dso);
	const struct segment *segment = segment_at(state, offset);
	struct extents *extents;
	Dwarf_CU *unit = NULL;
	Dwarf *dwarf;
	Dwarf_Die die;

	/* A module's DWARF would have to be relocated first. */
	if (!segment || segment->section)
		return NULL;
	dwarf = dso_dwarf(dso);
	extents = variable ? &state->debug_info->variables : &state->debug_info->units;
	if (!extents->ready) {
		while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
			(variable ? index_variables : index_code)(extents, &die);
		SORT(extents->list, extents->count, by_start);
		extents->ready = true;
	}
	*address = dso_address(dso, offset);
	if (!extents->count)
		return NULL;
	return bsearch(address, extents->list, extents->count, sizeof(*extents->list),
		       by_containment);
}

const char *dso_source(struct dso *dso, u64 offset, unsigned int *line)
{
	u64 address;
	struct extent *unit = find_extent(dso, offset, false, &address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	const char *path = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	int number;

	if (!path || dwarf_lineno(row, &number))
		return NULL;
	*line = number;
	return intern(basename(path));
}

static const char *type_name(Dwarf_Die *type, int depth)
{
	const char *name = dwarf_diename(type);
	int tag = dwarf_tag(type);
	Dwarf_Die inner;

	switch (tag) {
	case DW_TAG_structure_type:
		return intern_printf("struct %s", name ?: "");
	case DW_TAG_union_type:
		return intern_printf("union %s", name ?: "");
	case DW_TAG_enumeration_type:
		return intern_printf("enum %s", name ?: "");
	case DW_TAG_subroutine_type:
		return intern("(function_type)");
	}
	if (name)
		return intern(name);
	name = depth < DEPTH_LIMIT && type_of(type, &inner) ? type_name(&inner, depth + 1) : "void";
	return intern_printf("%s%s", name,
			     tag == DW_TAG_pointer_type ? "*" :
			     tag == DW_TAG_array_type	? "[]" :
							  "");
}

static u64 member_offset(Dwarf_Die *member)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset = 0;

	if (!dwarf_formudata(dwarf_attr(member, DW_AT_data_bit_offset, &attribute), &offset))
		return offset / 8;
	dwarf_formudata(dwarf_attr(member, DW_AT_data_member_location, &attribute), &offset);
	return offset;
}

/* Return: the member of @type at @offset, as in "outer.inner", or NULL. */
static const char *member_at(Dwarf_Die *type, u64 offset, int depth)
{
	Dwarf_Die member, inner;

	if (depth > DEPTH_LIMIT || dwarf_child(type, &member))
		return NULL;
	do {
		int tag = dwarf_tag(&member), bits = dwarf_bitsize(&member);
		const char *name = dwarf_diename(&member), *rest;
		u64 start = member_offset(&member), size;

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&member, DW_AT_declaration) || !bare_type_of(&member, &inner))
			continue;
		size = size_of(&inner);
		if (bits > 0 && dwarf_hasattr(&member, DW_AT_data_bit_offset))
			size = howmany(bits, 8);
		if (offset - start >= size)
			continue;
		rest = member_at(&inner, offset - start, depth + 1);
		if (name || rest)
			return name && rest ? intern_printf("%s.%s", name, rest) :
					      intern(name ?: rest);
	} while (!dwarf_siblingof(&member, &member));
	return NULL;
}

bool dso_data_type(struct dso *dso, u64 offset, struct data_type *result)
{
	u64 address;
	struct extent *variable = find_extent(dso, offset, true, &address);
	Dwarf_Die type, bare;

	if (!variable || dwarf_peel_type(&variable->die, &bare))
		return false;
	type = variable->die;
	result->offset = address - variable->start;
	/* An access to an array is one to its element. */
	for (int depth = 0; dwarf_tag(&bare) == DW_TAG_array_type; depth++) {
		if (depth > DEPTH_LIMIT || !type_of(&bare, &type) || dwarf_peel_type(&type, &bare))
			return false;
		result->offset %= size_of(&bare) ?: 1;
	}
	/* Only a type that has no name of its own goes by its typedef. */
	result->name = type_name(dwarf_diename(&bare) ? &bare : &type, 0);
	result->member = member_at(&bare, result->offset, 0);
	return true;
}
