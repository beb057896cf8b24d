// SPDX-License-Identifier: GPL-2.0-only
/* Building lists of regions, and adding them up. */
#include <stdlib.h>
#include <string.h>

#include "regions.h"

/* Search from the region @first onwards, and then from the beginning. */
static struct region *find_from(const struct regions *regions, size_t first, const char *name)
{
	for (size_t i = 0; i < regions->count; i++) {
		struct region *region = &regions->list[(first + i) % regions->count];

		if (!strcmp(region->name, name))
			return region;
	}
	return NULL;
}

struct region *regions_find(const struct regions *regions, const char *name)
{
	return find_from(regions, 0, name);
}

struct region *regions_append(struct regions *regions, const struct plan *plan, const char *name)
{
	struct region *region = ARRAY_APPEND(regions->list, regions->count);

	region->name = xstrdup(name);
	region->counts = xcalloc(plan->nr_events, sizeof(*region->counts));
	return region;
}

bool stretches_contain(const struct region_stretch *stretches, size_t count, uint64_t ns)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (ns > stretches[middle].end_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count && ns > stretches[low].start_ns;
}

void region_add_stretch(struct region *region, const struct region_stretch *stretch)
{
	if (region->nr_stretches && !stretch->entries) {
		struct region_stretch *last = &region->stretches[region->nr_stretches - 1];

		if (last->end_ns == stretch->start_ns && !region_stretch_is_merged(last)) {
			last->end_ns = stretch->end_ns;
			last->inside_ns += stretch->inside_ns;
			return;
		}
	}
	*ARRAY_APPEND(region->stretches, region->nr_stretches) = *stretch;
}

void regions_add(struct regions *sum, const struct plan *plan, const struct regions *interval,
		 bool stretches)
{
	size_t next = 0;

	for (size_t i = 0; i < interval->count; i++) {
		const struct region *part = &interval->list[i];
		/* Both lists are usually in one order, so the search starts after the last match. */
		struct region *whole =
			find_from(sum, next, part->name) ?: regions_append(sum, plan, part->name);

		next = whole - sum->list + 1;
		whole->calls += part->calls;
		whole->time_ns += part->time_ns;
		whole->left_open |= part->left_open;
		whole->active = part->active;
		plan_add_counts(plan, whole->counts, part->counts);
		for (size_t j = 0; stretches && j < part->nr_stretches; j++)
			region_add_stretch(whole, &part->stretches[j]);
	}
}

void regions_clear(struct regions *regions)
{
	for (size_t i = 0; i < regions->count; i++) {
		free(regions->list[i].name);
		free(regions->list[i].counts);
		free(regions->list[i].stretches);
	}
	free(regions->list);
	*regions = (struct regions){};
}
