/* SPDX-License-Identifier: GPL-2.0-only */
/* A file that readers only ever see whole, and that one process at a time keeps up to date. */
#ifndef CSPMU_CMD_EXPORT_TEXTFILE_H
#define CSPMU_CMD_EXPORT_TEXTFILE_H

#include <stdio.h>

struct textfile;

/* Claim @path and leave its content alone. NULL after printing the reason. */
struct textfile *textfile_open(const char *path);
void textfile_close(struct textfile *file);

/* What the file holds now, or NULL. */
FILE *textfile_previous(const struct textfile *file);
/* Returns an errno; after one, the file is as it was. */
int textfile_replace(struct textfile *file, const char *text, size_t size);

#endif
