// SPDX-License-Identifier: GPL-2.0-only
/* Passing on the intervals of a recording, with the events and regions that the options select. */
#include "common/message.h"
#include "counts/internal.h"
#include "counts/series.h"
#include "perfdata/recording.h"

struct interval_walk {
	struct recording *recording;
	interval_fn *fn;
	void *context;
	struct plan_count *counts;
	/* The names of all regions so far, as keys. */
	struct table names;
	/* The end of the last interval, since the start. */
	u64 end_ns;
	/* How many intervals there were, how many ended within --time, and how many of those counted. */
	u64 all, selected, counted;
};

/* --time has round numbers, but an interval ends a little early or late, so a tenth is allowed. */
static bool ends_within_time(const struct recording *recording,
			     const struct recorded_interval *interval)
{
	const struct filter *filter = &recording->options->filter;
	u64 end = interval->end_ns, slack = (end - interval->start_ns) / 10;

	for (size_t i = 0; i < filter->nr_ranges[FILTER_TIME]; i++) {
		struct range range = filter_time_range(filter, i, recording->data);
		/* An interval that ends just where a span starts has nothing in it. */
		bool started = range.first == range.last ? end + slack >= range.first :
							   end > range.first + slack;

		if (started && end - MIN(end, slack) <= range.last)
			return true;
	}
	return !filter_uses(filter, FILTER_TIME);
}

static void select_counts(const struct recording *recording, struct plan_count *to,
			  const struct recorded_count *from)
{
	for (size_t i = 0; i < recording->plan->nr_events; i++) {
		const struct recorded_count *count = &from[recording->state->file_index[i]];

		to[i] = (struct plan_count){ count->count, count->enabled_ns, count->running_ns };
	}
}

static void select_region(struct interval_walk *walk, struct regions *regions,
			  const struct recorded_region *from)
{
	const struct recording *recording = walk->recording;
	const char *only = recording->options->region;
	struct region *region;

	/* No program marks more regions, and the limit keeps the work linear in the file's size. */
	table_put(&walk->names, (uintptr_t)from->name, 0, walk);
	if (walk->names.count > REGIONS_MOST || (only && strcmp(only, from->name)))
		return;
	region = regions_append(regions, recording->plan, from->name);
	region->calls = from->calls;
	region->time_ns = from->time_ns;
	region->left_open = from->left_open;
	/* In a whole recording the region goes on in the next interval, even if --time ends here. */
	region->active = from->active && recording_is_cut_short(recording);
	select_counts(recording, region->counts, from->counts);
	for (size_t i = 0; i < from->nr_stretches; i++) {
		const struct recorded_stretch *stretch = &from->stretches[i];

		*ARRAY_APPEND(region->stretches, region->nr_stretches) =
			(struct region_stretch){ stretch->start_ns, stretch->end_ns,
						 stretch->inside_ns, stretch->entries };
	}
}

static void take_interval(void *context, const struct recorded_interval *from)
{
	struct interval_walk *walk = context;
	const struct recording *recording = walk->recording;
	struct regions regions = {};
	struct interval interval = {
		.begin_ns = from->start_ns - recording->start_ns,
		.end_ns = from->end_ns - recording->start_ns,
		.counted_ns = from->end_ns - from->start_ns - from->paused_ns,
		.disabled = from->paused_ns,
		.counts = walk->counts,
		.regions = &regions,
	};

	walk->all++;
	walk->end_ns = interval.end_ns;
	if (!ends_within_time(recording, from))
		return;
	select_counts(recording, walk->counts, from->counts);
	for (size_t i = 0; interval.disabled && i < recording->nr_counted; i++)
		interval.disabled = !from->counts[i].enabled_ns;
	for (size_t i = 0; i < from->nr_regions; i++)
		select_region(walk, &regions, &from->regions[i]);
	walk->fn(walk->context, &interval);
	walk->selected++;
	walk->counted += !interval.disabled;
	regions_clear(&regions);
}

static int check_walk(const struct interval_walk *walk)
{
	const char *path = walk->recording->data->path;

	if (walk->names.count > REGIONS_MOST)
		fail("%s is damaged: it has more than %d regions", path, REGIONS_MOST);
	else if (!walk->all)
		fail("%s has no whole interval", path);
	else if (!walk->selected)
		fail("no interval of %s ends within --time: the recording runs from 0 to %.3f seconds",
		     path, (double)walk->end_ns / NS_PER_S);
	else if (!walk->counted)
		fail("%s has no counts%s: -D or --control kept counting disabled", path,
		     walk->selected < walk->all ? " within --time" : "");
	else
		return 0;
	return -1;
}

int recording_walk_counts(struct recording *recording, interval_fn *fn, void *context)
{
	struct interval_walk walk = { .recording = recording, .fn = fn, .context = context };
	int result;

	walk.counts = xcalloc(recording->plan->nr_events, sizeof(*walk.counts));
	result = perfdata_intervals(recording->data, recording->nr_counted, true, take_interval,
				    &walk);
	result = result ?: check_walk(&walk);
	table_clear(&walk.names, NULL);
	free(walk.counts);
	return result;
}

struct row_walk {
	struct recording *recording;
	interval_fn *fn;
	void *context;
};

static void compute_rows(void *context, const struct interval *interval)
{
	const struct row_walk *walk = context;

	if (interval->disabled)
		return;
	recording_compute(walk->recording, interval->counts);
	walk->fn(walk->context, interval);
}

int recording_walk(struct recording *recording, interval_fn *fn, void *context)
{
	return recording_walk_counts(recording, compute_rows,
				     &(struct row_walk){ recording, fn, context });
}
