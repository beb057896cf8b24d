// SPDX-License-Identifier: GPL-2.0-only
/* Finding inlined functions in DWARF. */
#include "symbols/inlines.h"

#include <dwarf.h>

#include "symbols/dwarf.h"
#include "symbols/internal.h"

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Only the linkage name has a C++ function's class and namespace. */
static const char *name_of(Dwarf_Die *function)
{
	const char *linked = text_of(function, DW_AT_linkage_name);
	const char *plain = text_of(function, DW_AT_name);

	if (linked && (!plain || !strncmp(linked, "_Z", 2) || !strncmp(linked, "_R", 2)))
		return demangle(linked);
	return intern(plain ?: "[unknown]");
}

/* Return: whether a block or inlined function in @scope holds @address; if so, @scope is now that. */
static bool enter(Dwarf_Die *scope, u64 address)
{
	if (dwarf_child(scope, scope))
		return false;
	do {
		if (dwarf_tag(scope) != DW_TAG_subprogram && dwarf_haspc(scope, address) > 0)
			return true;
	} while (!dwarf_siblingof(scope, scope));
	return false;
}

size_t dso_inlined(struct dso *dso, u64 offset, const char *names[MOST_INLINED])
{
	size_t count = 0;
	Dwarf_Die scope;
	u64 address;

	if (!dso_function_die(dso, offset, &scope, &address))
		return 0;
	while (count < MOST_INLINED && enter(&scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			names[count++] = name_of(&scope);
	return count;
}
