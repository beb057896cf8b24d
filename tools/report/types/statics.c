// SPDX-License-Identifier: GPL-2.0-only
/* An index of static variables by address, made when it is first needed. */
#include <dwarf.h>

#include "symbols/linkage.h"
#include "types/statics.h"

struct statics {
	struct dso *dso;
	struct type_table *types;
	struct extents variables;
	struct table got;
	bool indexed, got_read;
};

struct statics *statics_new(struct dso *dso, struct type_table *types)
{
	struct statics *statics = xcalloc(1, sizeof(*statics));

	statics->dso = dso;
	statics->types = types;
	return statics;
}

void statics_free(struct statics *statics)
{
	free(statics->variables.list);
	table_clear(&statics->got, NULL);
	free(statics);
}

static bool static_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
	Dwarf_Attribute location, indirect;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &count) || !count || count > 2)
		return false;
	*address = ops->number;
	if (ops->atom == DW_OP_addrx) {
		if (dwarf_getlocation_attr(&location, ops, &indirect) ||
		    dwarf_formaddr(&indirect, address))
			return false;
	} else if (ops->atom != DW_OP_addr) {
		return false;
	}
	/* clang merges small variables into one, and Fortran has common blocks. */
	if (count == 2 && *address)
		*address += ops[1].number;
	return count == 1 || ops[1].atom == DW_OP_plus_uconst;
}

static void add_variable(void *context, Dwarf_Die *die)
{
	struct statics *statics = context;
	const struct type *type;
	Dwarf_Addr address;

	if (dwarf_tag(die) != DW_TAG_variable || !static_address(die, &address))
		return;
	type = type_of(statics->types, die);
	if (type)
		extents_add(&statics->variables, address, address + type->size, die);
}

struct content statics_pointer(struct statics *statics, struct content address)
{
	struct extent *variable;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!statics->indexed) {
		while (!dwarf_get_units(dso_dwarf(statics->dso), unit, &unit, NULL, NULL, &die,
					NULL))
			visit_definitions(&die, add_variable, statics);
		extents_sort(&statics->variables);
		statics->indexed = true;
	}
	variable = extents_find(&statics->variables, address.offset);
	if (!variable)
		return content_any(CONTENT_UNKNOWN);
	return content_within(address, type_of(statics->types, &variable->die), variable->start);
}

u64 statics_got_entry(struct statics *statics, u64 address)
{
	if (!statics->got_read)
		dso_read_got(statics->dso, &statics->got);
	statics->got_read = true;
	return (uintptr_t)table_get(&statics->got, address, 0);
}
