// SPDX-License-Identifier: GPL-2.0-only
/*
 * An address space with its history. Most have a handful of maps, which are tried one by one.
 *
 * In a larger one, the ends of all maps cut the addresses into pieces, the leaves of a segment tree.
 * A map is listed at the few nodes that cover it, so however often an address is mapped again, a
 * search takes logarithmic time. Most searches only need the newest map of their piece.
 */
#include "machine/space.h"

#define FEW_MAPS 16

/* A binary has a handful of maps, so its code is not further from its data than this many. */
#define CODE_DISTANCE 16

struct space_index {
	/* In order of time, with their moments. */
	const struct map **maps;
	u64 *births;
	/* Piece i runs from bounds[i] up to bounds[i + 1], and is node nr_bounds + i. */
	u64 *bounds;
	size_t nr_bounds;
	const struct map **newest;
	/* Node n lists the maps listed[first[n]] up to listed[first[n + 1]]. */
	u32 *first, *listed;
};

static const struct map *older(const struct map *map)
{
	return map->older ? map - map->older : NULL;
}

void space_fork(struct space *space, const struct space *parent, u64 when)
{
	/* Skipping a parent that adds nothing keeps a long line of forks short. */
	space->parent = parent->nr_maps ? parent : parent->parent;
	space->forked = parent->nr_maps ? when : parent->forked;
}

void space_add(struct space *space, struct map *map)
{
	if (map->start >= map->end)
		return;
	map->older = space->newest ? map - space->newest : 0;
	space->newest = map;
	space->nr_maps++;
}

static size_t piece_of(const struct space_index *index, u64 address)
{
	return last_not_above(index->bounds, index->nr_bounds, address);
}

/* Counts the map at a node until the lists exist, and then enters it, from the back. */
static void list_at(struct space_index *index, size_t node, u32 map)
{
	if (index->listed)
		index->listed[--index->first[node]] = map;
	else
		index->first[node]++;
}

static void list_maps(struct space_index *index, size_t count)
{
	for (size_t i = count; i--;) {
		size_t left = index->nr_bounds + piece_of(index, index->maps[i]->start);
		size_t right = index->nr_bounds + piece_of(index, index->maps[i]->end);

		for (; left < right; left /= 2, right /= 2) {
			if (left & 1)
				list_at(index, left++, i);
			if (right & 1)
				list_at(index, --right, i);
		}
	}
}

static const struct map *search_tree(const struct space_index *index, size_t piece, u64 when)
{
	const struct map *best = NULL;

	for (size_t node = index->nr_bounds + piece; node; node /= 2) {
		u32 low = index->first[node], high = index->first[node + 1];

		while (low < high) {
			u32 middle = low + (high - low) / 2;
			const struct map *map = index->maps[index->listed[middle]];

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
	size_t count = space->nr_maps, nodes;
	const struct map *map = space->newest;
	struct space_index *index;

	if (count <= FEW_MAPS)
		return;
	index = space->index = xcalloc(1, sizeof(*index));
	index->maps = xcalloc(count, sizeof(*index->maps));
	index->births = xcalloc(count, sizeof(*index->births));
	index->bounds = xcalloc(2 * count, sizeof(*index->bounds));
	for (size_t i = count; map; map = older(map)) {
		index->maps[--i] = map;
		index->births[i] = map->born;
		index->bounds[2 * i] = map->start;
		index->bounds[2 * i + 1] = map->end;
	}
	index->nr_bounds = sort_distinct(index->bounds, 2 * count);

	nodes = index->nr_bounds * 2;
	index->first = xcalloc(nodes + 1, sizeof(*index->first));
	list_maps(index, count);
	for (size_t node = 1; node <= nodes; node++)
		index->first[node] += index->first[node - 1];
	index->listed = xcalloc(index->first[nodes], sizeof(*index->listed));
	list_maps(index, count);

	index->newest = xcalloc(index->nr_bounds, sizeof(*index->newest));
	for (size_t i = 0; i < index->nr_bounds; i++)
		index->newest[i] = search_tree(index, i, TIME_NONE);
}

void space_clear(struct space *space)
{
	struct space_index *index = space->index;

	if (!index)
		return;
	free(index->maps);
	free(index->births);
	free(index->bounds);
	free(index->newest);
	free(index->first);
	free(index->listed);
	free(index);
}

static const struct map *map_of(const struct space_index *index, size_t piece, u64 when)
{
	const struct map *map = index->newest[piece];

	return map && map->born > when ? search_tree(index, piece, when) : map;
}

static inline const struct map *own_map(const struct space *space, u64 address, u64 when)
{
	const struct space_index *index = space->index;
	const struct map *map = space->newest;

	if (index)
		return address < index->bounds[0] ? NULL :
						    map_of(index, piece_of(index, address), when);
	while (map && (address - map->start >= map->end - map->start || map->born > when))
		map = older(map);
	return map;
}

const struct map *space_find(const struct space *space, u64 address, u64 when)
{
	for (; space; when = space->forked, space = space->parent) {
		const struct map *map = own_map(space, address, when);

		if (map)
			return map->dso ? map : NULL;
	}
	return NULL;
}

const struct map *space_latest(const struct space *space, u64 when)
{
	for (; space; when = space->forked, space = space->parent) {
		const struct space_index *index = space->index;
		const struct map *map = space->newest;

		if (index && map->born > when)
			map = index->maps[last_not_above(index->births, space->nr_maps, when)];
		while (map && map->born > when)
			map = older(map);
		if (map)
			return map;
	}
	return NULL;
}

static const struct map *nearer_code(const struct map *best, const struct map *map)
{
	bool is_code = map && map->executable && map->dso->kind == DSO_FILE;

	return is_code && (!best || map->start > best->start) ? map : best;
}

const struct map *space_code_below(const struct space *space, u64 address, u64 when)
{
	const struct map *best = NULL;

	for (; space; when = space->forked, space = space->parent) {
		const struct space_index *index = space->index;
		size_t top = index ? piece_of(index, address) : 0;

		/* What is left of a map starts where it does, or where a later one ends. */
		for (const struct map *map = space->newest; !index && map; map = older(map)) {
			if (map->start <= address)
				best = nearer_code(best, own_map(space, map->start, when));
			if (map->end <= address)
				best = nearer_code(best, own_map(space, map->end, when));
		}
		if (!index || address < index->bounds[0])
			continue;
		for (size_t down = 0; down <= MIN(top, CODE_DISTANCE); down++)
			best = nearer_code(best, map_of(index, top - down, when));
	}
	return best;
}
