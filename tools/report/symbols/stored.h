/* SPDX-License-Identifier: GPL-2.0-only */
/* What the recording itself stores about a binary, and what storing it takes. */
#ifndef REPORT_SYMBOLS_STORED_H
#define REPORT_SYMBOLS_STORED_H

#include <elfutils/libdw.h>

#include "perfdata/stored.h"
#include "symbols/dso.h"

/* Return: what identifies a list or a file of that @kind as belonging to @dso. */
struct stored dso_stored_key(const struct dso *dso, enum extension_kind kind);

/* Return: the most detailed list or file with that @key in the recording of @dso, or NULL. */
const struct stored *dso_find_stored(const struct dso *dso, const struct stored *key);

/* Return: whether @dwarf shares a part with other binaries, in a file from dwz that has this @key. */
bool shared_dwarf_key(Dwarf *dwarf, struct stored *key);

/* The files of a binary. Each is NULL if there is none. */
struct dso_files {
	Elf *image, *debug;
	Dwarf *dwarf;
};

struct dso_files dso_files(struct dso *dso, bool with_dwarf);

#endif
