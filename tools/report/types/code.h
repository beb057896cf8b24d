/* SPDX-License-Identifier: GPL-2.0-only */
/* A function's code, decoded, with the branches between its instructions. */
#ifndef REPORT_TYPES_CODE_H
#define REPORT_TYPES_CODE_H

#include "symbols/dwarf.h"
#include "types/a64.h"
#include "types/function.h"

/* Fills in the steps and the entry of the function that @die describes. Return: whether it could. */
bool function_decode(struct a64_function *function, struct dso *dso, Dwarf_Die *die,
		     struct a64_decoder *decoder);

#endif
