// SPDX-License-Identifier: GPL-2.0-only
/* An index of a binary's C++ classes by their full names, made when it is first needed. */
#include <dwarf.h>

#include "common/containers.h"
#include "types/definitions.h"

/* Damaged DWARF can refer to itself. */
#define SCOPE_DEPTH_LIMIT 32

struct definitions {
	Dwarf *dwarf;
	bool indexed;
	/* For the address of each declaration, a hash of its full name; for each hash, a definition. */
	struct table names, by_name;
};

struct definitions *definitions_new(Dwarf *dwarf)
{
	struct definitions *definitions = xcalloc(1, sizeof(*definitions));

	definitions->dwarf = dwarf;
	return definitions;
}

void definitions_free(struct definitions *definitions)
{
	table_clear(&definitions->names, NULL);
	table_clear(&definitions->by_name, NULL);
	free(definitions);
}

/* In C, two files may give one tag to different structures. */
static bool is_cxx(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

static void index_scope(struct definitions *definitions, Dwarf_Die *scope, u64 prefix, int depth)
{
	Dwarf_Die die;

	if (depth == SCOPE_DEPTH_LIMIT)
		return;
	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		u64 hash = hash_mix(prefix, ':');
		const char *name;

		if (tag != DW_TAG_namespace && tag != DW_TAG_class_type &&
		    tag != DW_TAG_structure_type)
			continue;
		/* What is in a namespace without a name is private to its unit. */
		name = dwarf_diename(&die);
		if (!name)
			continue;
		while (*name)
			hash = hash_mix(hash, *name++);
		if (dwarf_hasattr(&die, DW_AT_declaration))
			table_put(&definitions->names, (uintptr_t)die.addr, 0,
				  (void *)(uintptr_t)hash);
		else if (tag != DW_TAG_namespace)
			table_put(&definitions->by_name, hash, 0, die.addr);
		index_scope(definitions, &die, hash, depth + 1);
	}
}

bool definition_of(struct definitions *definitions, Dwarf_Die *declaration, Dwarf_Die *definition)
{
	Dwarf_CU *unit = NULL;
	void *name, *found;
	Dwarf_Die die;

	if (!dwarf_diecu(declaration, &die, NULL, NULL) || !is_cxx(&die))
		return false;
	while (!definitions->indexed &&
	       !dwarf_get_units(definitions->dwarf, unit, &unit, NULL, NULL, &die, NULL))
		if (is_cxx(&die))
			index_scope(definitions, &die, 0, 0);
	definitions->indexed = true;
	name = table_get(&definitions->names, (uintptr_t)declaration->addr, 0);
	found = name ? table_get(&definitions->by_name, (uintptr_t)name, 0) : NULL;
	return found && dwarf_die_addr_die(definitions->dwarf, found, definition);
}
