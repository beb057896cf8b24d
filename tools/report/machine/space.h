/* SPDX-License-Identifier: GPL-2.0-only */
/* An address space: all the maps that it ever had, to be searched by address and time. */
#ifndef REPORT_MACHINE_SPACE_H
#define REPORT_MACHINE_SPACE_H

#include "symbols/dso.h"

/* Addresses from @start up to @end show @dso from the offset @pgoff on, since the moment @born. */
struct map {
	u64 start, end, pgoff;
	u64 born;
	struct dso *dso;
	bool executable, shared;
	/* All maps are in one array. The space's previous one is this many before, unless it is 0. */
	u32 older;
};

static inline u64 map_offset(const struct map *map, u64 address)
{
	return address - map->start + map->pgoff;
}

/* A zeroed space is empty. */
struct space {
	/* Beneath its own maps, it shows those that @parent had at the moment @forked. */
	const struct space *parent;
	u64 forked;
	const struct map *newest;
	size_t nr_maps;
	struct space_index *index;
};

void space_fork(struct space *space, const struct space *parent, u64 when);

/*
 * Maps are added in order of time, and of their place in the array. A new one hides what it
 * overlaps; one without a dso does nothing else.
 */
void space_add(struct space *space, struct map *map);

/* Ends the adding, and makes the search of a space with many maps quick. */
void space_index(struct space *space);
void space_clear(struct space *space);

const struct map *space_find(const struct space *space, u64 address, u64 when);

/* Return: the last map that was added up to the moment @when, or NULL. */
const struct map *space_latest(const struct space *space, u64 when);

/* Return: the nearest executable map of a file that starts at or below @address, or NULL. */
const struct map *space_code_below(const struct space *space, u64 address, u64 when);

#endif
