/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a function's variables are at each of its instructions. */
#ifndef REPORT_TYPES_VARIABLES_H
#define REPORT_TYPES_VARIABLES_H

#include "types/function.h"

/* Adds the variables and calls below @die to @function, whose steps have been decoded. */
void variables_read(struct a64_function *function, Dwarf_Die *die, struct type_table *types);

#endif
