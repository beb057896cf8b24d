// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copying regions out of the shared table while the job goes on changing it.
 *
 * A region that is open is given its counts so far from a reading of our own. When it ends, the
 * job's total replaces that estimate, so the intervals add up to exactly what the job read.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector.h"
#include "common/units.h"

/* How long one update may wait, in all, for processes that are in the middle of an exit. */
#define MOST_WAIT_NS (200 * NS_PER_MS)
#define WAIT_US 100
#define MOST_COPIES 1000
/* NTP slews CLOCK_MONOTONIC against perf's clock by less than one part in this. */
#define CLOCKS_AGREE 1000

_Static_assert(TABLE_STRETCHES == REGION_MOST_STRETCHES, "the ring holds an interval's stretches");

/**
 * struct group_pause - the time inside a region that perf's clocks have missed for one group
 * @ns: all of it
 * @counted_ns: the part during which the group had its counters
 */
struct group_pause {
	uint64_t ns;
	uint64_t counted_ns;
};

/**
 * struct seen_region - how much of a region has been collected
 * @name: our copy of its name
 * @calls: its calls
 * @left_open: how many processes had ended inside it
 * @edges: its first entries and last exits; odd if part of an open stretch has been collected
 * @shown: it has been put into a list
 * @active: the last list that had it said that it was active
 * @total: the sum of its readings
 * @pauses: one for each group; @total includes them
 */
struct seen_region {
	char *name;
	uint64_t calls;
	uint32_t left_open;
	uint64_t edges;
	bool shown;
	bool active;
	uint64_t *total;
	struct group_pause *pauses;
};

/**
 * struct collector - the state between updates, and room for one
 * @plan: the plan
 * @table: the shared table
 * @runs_on: for each group, whether its counters go on while perf's clocks stand still
 * @seen: the regions, in the table's order
 * @nr_seen: how many
 * @deadline_ns: when this update stops waiting
 * @now: our own reading, whose time is 0 if no region needed one
 * @start: the reading at the first entry of the region in hand
 * @finished: the total of its finished stretches
 * @total: and with the open one
 */
struct collector {
	const struct plan *plan;
	const struct table_access *table;
	const bool *runs_on;
	struct seen_region *seen;
	size_t nr_seen;
	uint64_t deadline_ns;
	uint64_t *now;
	uint64_t *start;
	uint64_t *finished;
	uint64_t *total;
};

struct collector *collector_new(const struct plan *plan, const struct table_access *table,
				const bool *runs_on)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

	*collector = (struct collector){ plan, table, runs_on };
	collector->now = xcalloc(4 * table->nr_words, sizeof(uint64_t));
	collector->start = collector->now + table->nr_words;
	collector->finished = collector->start + table->nr_words;
	collector->total = collector->finished + table->nr_words;
	return collector;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	for (size_t i = 0; i < collector->nr_seen; i++) {
		free(collector->seen[i].name);
		free(collector->seen[i].total);
		free(collector->seen[i].pauses);
	}
	free(collector->seen);
	free(collector->now);
	free(collector);
}

static void copy_words(const struct collector *collector, uint64_t *to, const uint64_t *from)
{
	memcpy(to, from, collector->table->nr_words * sizeof(*to));
}

/* Copy the region's first entry and total as they were after *@edges edges. */
static bool copy_region(struct collector *collector, struct table_region *shared, uint64_t *edges)
{
	for (int copies = 0; copies < MOST_COPIES; copies++) {
		*edges = shared->edges;
		copy_words(collector, collector->start, shared->words);
		copy_words(collector, collector->finished,
			   table_total(collector->table, shared, *edges));
		atomic_thread_fence(memory_order_acquire);
		if (shared->edges == *edges)
			return true;
	}
	return false;
}

/* An exit that is under way may have read the counters before we did. False if it is still so. */
static bool await_exit(const struct collector *collector, const struct table_region *shared)
{
	uint64_t edges = shared->edges;

	while (shared->leaving && shared->edges == edges) {
		if (clock_ns(CLOCK_MONOTONIC) > collector->deadline_ns)
			return false;
		usleep(WAIT_US);
	}
	return true;
}

/*
 * Work out @collector->total, and the edges that it covers. An open stretch is left for later
 * unless our reading lies inside it. False if the region must wait for the next update.
 */
static bool take_total(struct collector *collector, struct table_region *shared,
		       const struct seen_region *seen, uint64_t *edges)
{
	bool settled = await_exit(collector, shared);

	if (!copy_region(collector, shared, edges))
		return false;
	if (*edges % 2 && settled &&
	    collector->now[WORD_TIME] > collector->start[WORD_INNER_TIME]) {
		copy_words(collector, collector->total, collector->now);
		cspmu__table_add(collector->table, collector->total, collector->start,
				 collector->finished);
	} else {
		copy_words(collector, collector->total, collector->finished);
		*edges -= *edges % 2;
	}
	return *edges >= seen->edges;
}

static uint64_t excess(uint64_t value, uint64_t other)
{
	return value > other ? value - other : 0;
}

/*
 * perf stops a group's clocks while it moves to another CPU, so ours says how long the region was.
 * Time that perf has missed is added to the group's. It was counted only if the counters ran on.
 */
static void add_pauses(struct collector *collector, struct seen_region *seen)
{
	const struct table_layout *layout = &collector->table->layout;
	uint64_t inner_ns = collector->total[WORD_INNER_TIME];
	size_t at = WORD_FIRST_GROUP;

	for (size_t i = 0; i < layout->nr_groups; i++) {
		uint64_t *group = collector->total + at;
		struct group_pause *pause = &seen->pauses[i];
		uint64_t enabled = group[GROUP_ENABLED],
			 running = MIN(group[GROUP_RUNNING], enabled);
		uint64_t missed = excess(inner_ns - inner_ns / CLOCKS_AGREE, enabled + pause->ns);

		pause->ns += missed;
		if (collector->runs_on[i] && running)
			pause->counted_ns += (__uint128_t)missed * running / enabled;
		group[GROUP_ENABLED] += pause->ns;
		group[GROUP_RUNNING] += pause->counted_ns;
		at += GROUP_FIRST_COUNT + layout->groups[i].size;
	}
}

static void take_counts(const struct collector *collector, const struct seen_region *seen,
			struct plan_count *counts)
{
	const struct table_layout *layout = &collector->table->layout;
	const uint64_t *new = collector->total + WORD_FIRST_GROUP;
	const uint64_t *old = seen->total + WORD_FIRST_GROUP;

	for (size_t i = 0; i < layout->nr_groups; i++) {
		size_t end = GROUP_FIRST_COUNT + layout->groups[i].size;

		for (size_t j = GROUP_FIRST_COUNT; j < end; j++)
			*counts++ = (struct plan_count){
				excess(new[j], old[j]),
				excess(new[GROUP_ENABLED], old[GROUP_ENABLED]),
				excess(new[GROUP_RUNNING], old[GROUP_RUNNING]),
			};
		new += end;
		old += end;
	}
}

/* List the stretches one by one. False if the ring does not hold exactly the region's time. */
static bool list_stretches(const struct collector *collector, const struct table_region *shared,
			   const struct seen_region *seen, uint64_t edges, struct region *region)
{
	uint64_t first = seen->edges / 2, count = edges / 2 + edges % 2 - first;
	uint64_t until_ns = seen->total[WORD_LAST_EXIT], listed_ns = 0;

	if (count > REGION_MOST_STRETCHES)
		return false;
	for (uint64_t n = first; n < first + count; n++) {
		struct table_stretch times = shared->stretches[n % TABLE_STRETCHES];
		bool continued = n == first && seen->edges % 2;

		if (n == edges / 2)
			times = (struct table_stretch){ collector->start[WORD_TIME],
							collector->now[WORD_TIME] };
		if (continued)
			times.start_ns = until_ns;
		if (times.start_ns < until_ns || times.end_ns < times.start_ns)
			return false;
		region_add_stretch(region, &(struct region_stretch){ times.start_ns, times.end_ns,
								     times.end_ns - times.start_ns,
								     !continued });
		listed_ns += times.end_ns - times.start_ns;
		until_ns = times.end_ns;
	}
	return listed_ns == region->time_ns;
}

static void merge_stretches(const struct collector *collector, const struct table_region *shared,
			    const struct seen_region *seen, uint64_t edges, struct region *region)
{
	/* The first one is missing only if it came right after the last update had found a full ring. */
	uint64_t first_ns = shared->stretches[seen->edges / 2 % TABLE_STRETCHES].start_ns;
	struct region_stretch merged = {
		.start_ns = MAX(first_ns, seen->total[WORD_LAST_EXIT]),
		.entries = (edges + 1) / 2 - (seen->edges + 1) / 2,
	};

	merged.end_ns = MAX(collector->total[WORD_LAST_EXIT], merged.start_ns);
	merged.inside_ns = MIN(region->time_ns, merged.end_ns - merged.start_ns);
	region->nr_stretches = 0;
	region_add_stretch(region, &merged);
}

static void update_region(struct collector *collector, size_t index, struct regions *news,
			  bool counting)
{
	struct table_region *shared = table_region(collector->table, index);
	struct seen_region *seen = &collector->seen[index];
	uint64_t calls = shared->calls, edges;
	uint32_t left_open = shared->left_open;
	struct region *region = NULL;

	if (!*seen->name || (calls == seen->calls && left_open == seen->left_open &&
			     shared->edges == seen->edges && !(seen->edges % 2) && !seen->active))
		return;
	if (!take_total(collector, shared, seen, &edges))
		return;
	add_pauses(collector, seen);
	if (counting || seen->active) {
		region = regions_append(news, collector->plan, seen->name);
		region->left_open = left_open != seen->left_open;
		region->active = seen->active = shared->edges % 2;
		seen->shown = true;
	}
	if (counting) {
		region->calls = excess(calls, seen->calls);
		region->time_ns = excess(collector->total[WORD_TIME], seen->total[WORD_TIME]);
		take_counts(collector, seen, region->counts);
		if (!list_stretches(collector, shared, seen, edges, region))
			merge_stretches(collector, shared, seen, edges, region);
	}
	seen->calls = calls;
	seen->left_open = left_open;
	seen->edges = edges;
	copy_words(collector, seen->total, collector->total);
	shared->collected = edges / 2;
}

static void learn_names(struct collector *collector)
{
	const struct table_access *table = collector->table;

	while (collector->nr_seen < table_region_count(table)) {
		const char *name = table_region(table, collector->nr_seen)->name;
		struct seen_region *seen = ARRAY_APPEND(collector->seen, collector->nr_seen);

		seen->name = xstrndup(name, CSPMU_MAX_REGION_NAME);
		seen->total = xcalloc(table->nr_words, sizeof(uint64_t));
		seen->pauses = xcalloc(table->layout.nr_groups, sizeof(*seen->pauses));
	}
}

void collector_update(struct collector *collector, struct regions *regions, bool counting)
{
	struct regions news = {};

	learn_names(collector);
	collector->now[WORD_TIME] = 0;
	for (size_t i = 0; i < collector->nr_seen && !collector->now[WORD_TIME]; i++)
		if (table_region(collector->table, i)->edges % 2)
			cspmu__table_read(collector->table, collector->now, NULL);
	collector->deadline_ns = clock_ns(CLOCK_MONOTONIC) + MOST_WAIT_NS;
	for (size_t i = 0; i < collector->nr_seen; i++)
		update_region(collector, i, &news, counting);
	regions_add(regions, collector->plan, &news, true);
	regions_clear(&news);
}

void collector_finish(struct collector *collector, struct regions *regions, bool all)
{
	struct regions news = {};

	for (size_t i = 0; i < collector->nr_seen; i++) {
		struct seen_region *seen = &collector->seen[i];

		if (seen->active || (all && seen->shown))
			regions_append(&news, collector->plan, seen->name)->left_open = true;
		seen->active = false;
	}
	regions_add(regions, collector->plan, &news, false);
	regions_clear(&news);
}
