// SPDX-License-Identifier: GPL-2.0-only
/*
 * An address space with its history.
 *
 * The ends of all its maps cut the addresses into stretches, the leaves of a segment tree. A map is
 * listed at the few nodes that cover it, so however often an address is mapped again, a search
 * takes logarithmic time. Most searches only need the newest map of their stretch.
 */
#include "machine/space.h"

/* A binary has a handful of maps, so its code is not further from its data than this many. */
#define CODE_DISTANCE 16

struct space {
	const struct space *parent;
	u64 forked;
	/* In order of time. */
	struct map *maps;
	size_t nr_maps;
	/* Stretch i runs from bounds[i] up to bounds[i + 1], and is node nr_bounds + i. */
	u64 *bounds;
	size_t nr_bounds;
	const struct map **newest;
	/* Node n lists the maps listed[first[n]] up to listed[first[n + 1]]. */
	u32 *first, *listed;
};

struct space *space_new(const struct space *parent, u64 when)
{
	struct space *space = xcalloc(1, sizeof(*space));
	bool bare = parent && !parent->nr_maps;

	/* Skipping a parent that adds nothing keeps a long line of forks short. */
	space->parent = bare ? parent->parent : parent;
	space->forked = bare ? parent->forked : when;
	return space;
}

void space_free(struct space *space)
{
	free(space->maps);
	free(space->bounds);
	free(space->newest);
	free(space->first);
	free(space->listed);
	free(space);
}

void space_add(struct space *space, const struct map *map)
{
	if (map->start < map->end)
		*ARRAY_APPEND(space->maps, space->nr_maps) = *map;
}

static void find_bounds(struct space *space)
{
	u64 *bounds = xcalloc(space->nr_maps * 2, sizeof(*bounds));

	for (size_t i = 0; i < space->nr_maps; i++) {
		bounds[2 * i] = space->maps[i].start;
		bounds[2 * i + 1] = space->maps[i].end;
	}
	space->nr_bounds = sort_distinct(bounds, space->nr_maps * 2);
	space->bounds = bounds;
}

static size_t stretch_of(const struct space *space, u64 address)
{
	return last_not_above(space->bounds, space->nr_bounds, address);
}

/* Counts the map at a node until the lists exist, and then enters it, from the back. */
static void list_at(struct space *space, size_t node, u32 map)
{
	if (space->listed)
		space->listed[--space->first[node]] = map;
	else
		space->first[node]++;
}

static void list_maps(struct space *space)
{
	for (size_t i = space->nr_maps; i--;) {
		size_t left = space->nr_bounds + stretch_of(space, space->maps[i].start);
		size_t right = space->nr_bounds + stretch_of(space, space->maps[i].end);

		for (; left < right; left /= 2, right /= 2) {
			if (left & 1)
				list_at(space, left++, i);
			if (right & 1)
				list_at(space, --right, i);
		}
	}
}

static const struct map *search_tree(const struct space *space, size_t stretch, u64 when)
{
	const struct map *best = NULL;

	for (size_t node = space->nr_bounds + stretch; node; node /= 2) {
		u32 low = space->first[node], high = space->first[node + 1];

		while (low < high) {
			u32 middle = low + (high - low) / 2;
			const struct map *map = &space->maps[space->listed[middle]];

			if (map->born > when) {
				high = middle;
				continue;
			}
			low = middle + 1;
			if (!best || map > best)
				best = map;
		}
	}
	return best;
}

void space_index(struct space *space)
{
	size_t nodes;

	if (!space->nr_maps)
		return;
	find_bounds(space);
	nodes = space->nr_bounds * 2;
	space->first = xcalloc(nodes + 1, sizeof(*space->first));
	list_maps(space);
	for (size_t node = 1; node <= nodes; node++)
		space->first[node] += space->first[node - 1];
	space->listed = xcalloc(space->first[nodes], sizeof(*space->listed));
	list_maps(space);

	space->newest = xcalloc(space->nr_bounds, sizeof(*space->newest));
	for (size_t i = 0; i < space->nr_bounds; i++)
		space->newest[i] = search_tree(space, i, TIME_NONE);
}

static const struct map *map_of(const struct space *space, size_t stretch, u64 when)
{
	const struct map *map = space->newest[stretch];

	return map && map->born > when ? search_tree(space, stretch, when) : map;
}

void space_prefetch(const struct space *space)
{
	__builtin_prefetch(space->bounds);
	__builtin_prefetch(space->newest);
	__builtin_prefetch(space->maps);
}

const struct map *space_find(const struct space *space, u64 address, u64 when)
{
	for (; space; when = space->forked, space = space->parent) {
		const struct map *map;

		if (!space->nr_bounds || address < space->bounds[0])
			continue;
		map = map_of(space, stretch_of(space, address), when);
		if (map)
			return map->dso ? map : NULL;
	}
	return NULL;
}

const struct map *space_code_below(const struct space *space, u64 address, u64 when)
{
	const struct map *best = NULL;

	for (; space; when = space->forked, space = space->parent) {
		size_t top;

		if (!space->nr_bounds || address < space->bounds[0])
			continue;
		top = stretch_of(space, address);
		for (size_t down = 0; down <= MIN(top, CODE_DISTANCE); down++) {
			const struct map *map = map_of(space, top - down, when);

			if (map && map->executable && map->dso->kind == DSO_FILE &&
			    (!best || map->start > best->start))
				best = map;
		}
	}
	return best;
}
