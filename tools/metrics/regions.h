/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What was counted inside the regions that a program marked with cspmu_region_begin() and
 * cspmu_region_end(), during one interval or a whole run. It is plain data, like a plan.
 *
 * Calls, times and counts are always exact. Only the list of stretches is bounded: a region that
 * has more than REGION_MOST_STRETCHES in one interval gets a single merged stretch for it.
 */
#ifndef METRICS_REGIONS_H
#define METRICS_REGIONS_H

#include "cspmu.h"
#include "plan.h"

#define REGIONS_MOST CSPMU_MAX_REGIONS
#define REGION_MOST_STRETCHES 128

/**
 * struct region_stretch - a time during which some thread or process was inside a region
 * @start_ns: the first entry, on CLOCK_MONOTONIC, which is also the clock of a recording's samples
 * @end_ns: the last exit, or the end of the interval
 * @inside_ns: how much of that time was spent inside; less than all of it in a merged stretch
 * @entries: how many stretches began in it: 1, more if it is merged, or 0 if it only continues one
 */
struct region_stretch {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t inside_ns;
	uint64_t entries;
};

/**
 * struct region - one named region
 * @name: any bytes but NUL, chosen by the program: escape them in every output
 * @calls: the calls of cspmu_region_begin(), by all threads and processes
 * @time_ns: the time during which at least one of them was inside
 * @left_open: a process ended inside it, or the measurement did, so cspmu had to close it
 * @active: somebody was still inside at the end of the interval
 * @counts: what each of the plan's events counted in that time, for metric_table_compute()
 * @stretches: in the order of time; they do not overlap
 * @nr_stretches: how many
 */
struct region {
	char *name;
	uint64_t calls;
	uint64_t time_ns;
	bool left_open;
	bool active;
	struct plan_count *counts;
	struct region_stretch *stretches;
	size_t nr_stretches;
};

/**
 * struct regions - some regions, in the order of their first calls; a zeroed one is empty
 * @list: the regions
 * @count: how many
 */
struct regions {
	struct region *list;
	size_t count;
};

/* Whether to show a run's region as left open. A killed recording ends with regions still active. */
static inline bool region_is_unfinished(const struct region *region)
{
	return region->left_open || region->active;
}

/* Whether a stretch stands for several, and so includes time outside the region. */
static inline bool region_stretch_is_merged(const struct region_stretch *stretch)
{
	return stretch->inside_ns < stretch->end_ns - stretch->start_ns;
}

/* Is @ns after the start of one of @stretches, which are in order, and not after its end? */
bool stretches_contain(const struct region_stretch *stretches, size_t count, uint64_t ns);

/* The region of that name, or NULL. */
struct region *regions_find(const struct regions *regions, const char *name);
/* Append a region with a copy of @name and zero counts. The other regions may move. */
struct region *regions_append(struct regions *regions, const struct plan *plan, const char *name);
/* Append a stretch. One that only continues the last is joined to it, unless that is merged. */
void region_add_stretch(struct region *region, const struct region_stretch *stretch);
/* Add an interval's regions to those of the run. Without @stretches, @sum stays the same size. */
void regions_add(struct regions *sum, const struct plan *plan, const struct regions *interval,
		 bool stretches);
/* Free what @regions holds, and leave it empty. */
void regions_clear(struct regions *regions);

#endif
