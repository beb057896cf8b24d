// SPDX-License-Identifier: GPL-2.0-only
/* Finding the busiest phases of a recording, and the regions that were open in them. */
#include <math.h>

#include "counts/labels.h"
#include "counts/peaks.h"
#include "counts/phases.h"
#include "counts/ranking.h"

#define DEFAULT_TOP 5

struct peak_search {
	struct recording *recording;
	struct ranking ranking;
	struct peaks *peaks;
	/* How busy each interval was. */
	struct phase *intervals;
	size_t nr_intervals;
	/* For each peak, the sums of its counts and its regions. */
	struct plan_count *sums;
	struct regions *regions;
};

static void rate_interval(void *context, const struct interval *interval)
{
	struct peak_search *search = context;
	struct plan_metric metric;

	search->peaks->has_regions |= interval->regions->count;
	if (search->recording->options->regions && !interval->regions->count)
		return;
	*ARRAY_APPEND(search->intervals, search->nr_intervals) =
		(struct phase){ interval->begin_ns, interval->end_ns,
				ranking_row(&search->ranking, &metric).value };
}

static void add_interval(void *context, const struct interval *interval)
{
	struct peak_search *search = context;
	const struct plan *plan = search->recording->plan;

	for (size_t i = 0; i < search->peaks->count; i++) {
		struct peak *peak = &search->peaks->list[i];

		if (interval->begin_ns < peak->begin_ns || interval->end_ns > peak->end_ns)
			continue;
		plan_add_counts(plan, &search->sums[i * plan->nr_events], interval->counts);
		regions_add(&search->regions[i], plan, interval->regions, false);
		peak->intervals++;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct region *a = left, *b = right;

	return COMPARE(b->time_ns, a->time_ns) ?: strcmp(a->name, b->name);
}

static void name_regions(struct peak *peak, struct regions *regions)
{
	SORT(regions->list, regions->count, by_time);
	peak->nr_regions = MIN(regions->count, PEAK_REGIONS);
	for (size_t i = 0; i < peak->nr_regions; i++) {
		peak->regions[i] = intern(regions->list[i].name);
		peak->region_shares[i] =
			(double)regions->list[i].time_ns / (peak->end_ns - peak->begin_ns);
	}
}

/* The figures of a phase come from its counts, like those of a whole run. */
static int find_phases(struct peak_search *search, size_t most)
{
	struct recording *recording = search->recording;
	size_t events = recording->plan->nr_events, found;
	struct peaks *peaks = search->peaks;
	struct phase *phases;

	if (recording_walk(recording, rate_interval, search))
		return -1;
	phases = phases_find(search->intervals, search->nr_intervals, &found);
	peaks->count = MIN(found, most);
	for (size_t i = 0; i < peaks->count; i++) {
		peaks->list[i].begin_ns = phases[i].begin_ns;
		peaks->list[i].end_ns = phases[i].end_ns;
	}
	free(phases);

	search->sums = xcalloc(peaks->count * events, sizeof(*search->sums));
	search->regions = xcalloc(peaks->count, sizeof(*search->regions));
	if (recording_walk_counts(recording, add_interval, search))
		return -1;
	for (size_t i = 0; i < peaks->count; i++) {
		struct peak *peak = &peaks->list[i];

		recording_compute(recording, &search->sums[i * events]);
		peak->metric.name = (char *)peaks->ranked_by;
		peak->row = ranking_row(&search->ranking, &peak->metric);
		name_regions(peak, &search->regions[i]);
	}
	return 0;
}

struct peaks *peaks_new(struct recording *recording)
{
	struct peak_search search = { .recording = recording,
				      .ranking = ranking_choose(recording) };
	size_t most = recording->options->top ?: DEFAULT_TOP;
	struct peaks *peaks = xcalloc(1, sizeof(*peaks) + most * sizeof(*peaks->list));
	int result;

	search.peaks = peaks;
	peaks->ranked_by = search.ranking.name;
	result = find_phases(&search, most);
	for (size_t i = 0; i < peaks->count; i++)
		regions_clear(&search.regions[i]);
	free(search.regions);
	free(search.ranking.chosen);
	free(search.intervals);
	free(search.sums);
	if (!result)
		return peaks;
	free(peaks);
	return NULL;
}

const char *peak_headline(const struct recording *recording, const struct peak *peak)
{
	const struct metric_row *row = &peak->row;
	const char *note = label_note(row), *share = "";

	if (isfinite(row->capacity_share))
		share = intern_printf(", %.1f%% of capacity", 100 * row->capacity_share);
	if (!row->coverage)
		note = intern_printf("some parts %s", note);
	return intern_printf("%s %s%s (%s%s%s)", row->metric->name,
			     label_value(recording, row, row->value), share,
			     label_place(recording, row), *note ? "; " : "", note);
}

struct phase_code *peaks_code(struct report *report, const struct recording *recording,
			      const struct peaks *peaks)
{
	struct region_stretch *stretches = xcalloc(peaks->count, sizeof(*stretches));
	struct phase_times *times = xcalloc(peaks->count, sizeof(*times));
	u64 start = recording->start_ns;
	struct phase_code *code;

	for (size_t i = 0; i < peaks->count; i++) {
		stretches[i].start_ns = start + peaks->list[i].begin_ns;
		stretches[i].end_ns = start + peaks->list[i].end_ns;
		times[i] = (struct phase_times){ &stretches[i], 1 };
	}
	code = phase_code_new(report, times, peaks->count);
	free(stretches);
	free(times);
	return code;
}
