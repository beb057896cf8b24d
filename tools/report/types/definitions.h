/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finding the definition of a C++ class. To save space, compilers describe a class only in the unit
 * that has its virtual table or constructor, and merely declare it in the others that use it.
 */
#ifndef REPORT_TYPES_DEFINITIONS_H
#define REPORT_TYPES_DEFINITIONS_H

#include <elfutils/libdw.h>
#include <stdbool.h>

struct definitions *definitions_new(Dwarf *dwarf);
void definitions_free(struct definitions *definitions);

/* Return: whether the binary has a @definition of the class. The two may be one object. */
bool definition_of(struct definitions *definitions, Dwarf_Die *declaration, Dwarf_Die *definition);

#endif
