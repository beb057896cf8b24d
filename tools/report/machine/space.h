/* SPDX-License-Identifier: GPL-2.0-only */
/* An address space: all the maps that it ever had, indexed by address and time. */
#ifndef REPORT_MACHINE_SPACE_H
#define REPORT_MACHINE_SPACE_H

#include "machine/machine.h"

/* A forked space shows, beneath its own maps, those that @parent had at the moment @when. */
struct space *space_new(const struct space *parent, u64 when);
void space_free(struct space *space);

/* Maps are added in order of time. A new one hides what it overlaps; one without a dso, only that. */
void space_add(struct space *space, const struct map *map);

/* Ends the adding; the functions below need this. */
void space_index(struct space *space);

void space_prefetch(const struct space *space);
const struct map *space_find(const struct space *space, u64 address, u64 when);

/* Return: the nearest executable map of a file that starts at or below @address, or NULL. */
const struct map *space_code_below(const struct space *space, u64 address, u64 when);

#endif
