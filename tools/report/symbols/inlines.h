/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions that a compiler has merged into another. */
#ifndef REPORT_SYMBOLS_INLINES_H
#define REPORT_SYMBOLS_INLINES_H

#include "symbols/dso.h"

#define MOST_INLINED 128

/*
 * Finds the inlined functions whose code is at @offset, the outermost first.
 * Return: how many pooled @names there are; 0 without DWARF.
 */
size_t dso_inlined(struct dso *dso, u64 offset, const char *names[MOST_INLINED]);

#endif
