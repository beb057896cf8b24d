/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies of the binaries that "cspmu record" hands over while they can still be opened. */
#ifndef REPORT_ARCHIVE_COPIES_H
#define REPORT_ARCHIVE_COPIES_H

#include "symbols/dso.h"

/*
 * Listens to the recorder on standard input, and adds the copies to @paths. They are extracts,
 * except @with_dwarf for files that have debug information.
 * Return: whether the recording came; it is then the standard input.
 */
bool copies_receive(struct search_paths *paths, bool with_dwarf);
void copies_free(struct search_paths *paths);

#endif
