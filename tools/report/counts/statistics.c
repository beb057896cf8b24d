// SPDX-License-Identifier: GPL-2.0-only
/* The mean, 95th percentile and peak of every row. */
#include <inttypes.h>
#include <math.h>

#include "counts/labels.h"
#include "counts/statistics.h"

/* The percentile lies among the highest twentieth of the values, so only those are kept. */
#define KEPT_SHARE 20

/* The highest values of one row, with the least of them first. */
struct min_heap {
	double *values;
	size_t count;
	u64 seen;
};

struct statistics_walk {
	struct recording *recording;
	unsigned int parts;
	struct statistics *statistics;
	struct min_heap *highest;
	size_t heap_size;
};

static void heap_push(struct min_heap *heap, double value)
{
	size_t at = heap->count++;

	for (; at && heap->values[(at - 1) / 2] > value; at = (at - 1) / 2)
		heap->values[at] = heap->values[(at - 1) / 2];
	heap->values[at] = value;
}

static void heap_drop_least(struct min_heap *heap)
{
	double last = heap->values[--heap->count];
	size_t at = 0;

	for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
		if (child + 1 < heap->count && heap->values[child + 1] < heap->values[child])
			child++;
		if (last <= heap->values[child])
			break;
		heap->values[at] = heap->values[child];
		at = child;
	}
	heap->values[at] = last;
}

static void keep_if_high(struct min_heap *heap, size_t heap_size, double value)
{
	heap->seen++;
	if (heap->count == heap_size && value > heap->values[0])
		heap_drop_least(heap);
	if (heap->count < heap_size)
		heap_push(heap, value);
}

/* Of n values the rank is ceil(0.95 n), which leaves floor(n / 20) above it. */
static double percentile(struct min_heap *heap)
{
	while (heap->count > heap->seen / KEPT_SHARE + 1)
		heap_drop_least(heap);
	return heap->count ? heap->values[0] : NAN;
}

static void add_interval(void *context, const struct interval *interval)
{
	struct statistics_walk *walk = context;
	struct recording *recording = walk->recording;
	struct statistics *statistics = walk->statistics;

	if (!statistics->intervals++)
		statistics->begin_ns = interval->begin_ns;
	statistics->end_ns = interval->end_ns;
	statistics->counted_ns += interval->counted_ns;
	plan_add_counts(recording->plan, statistics->sums, interval->counts);
	regions_add(&statistics->regions, recording->plan, interval->regions,
		    walk->parts & STATISTICS_STRETCHES);
	if (interval->disabled || !(walk->parts & STATISTICS_PEAKS))
		return;
	recording_compute(recording, interval->counts);
	for (size_t i = 0; i < recording->nr_rows; i++) {
		struct statistic *row = &statistics->rows[i];
		double value = recording->rows[i].value;

		if (!isfinite(value))
			continue;
		keep_if_high(&walk->highest[i], walk->heap_size, value);
		if (isnan(row->peak) || value > row->peak) {
			row->peak = value;
			row->peak_ns = interval->end_ns;
			row->whole.upper_bound = recording->rows[i].upper_bound;
		}
	}
}

struct statistics *statistics_gather(struct recording *recording, unsigned int parts)
{
	size_t rows = recording->nr_rows;
	struct statistics *statistics =
		xcalloc(1, sizeof(*statistics) + rows * sizeof(*statistics->rows));
	struct statistics_walk walk = { recording, parts, statistics,
					xcalloc(rows, sizeof(*walk.highest)), 0 };
	int result;

	walk.heap_size = recording->most_intervals / KEPT_SHARE + 1;
	statistics->sums = xcalloc(recording->plan->nr_events, sizeof(*statistics->sums));
	for (size_t i = 0; i < rows; i++) {
		walk.highest[i].values = xcalloc(walk.heap_size, sizeof(double));
		statistics->rows[i].peak = NAN;
	}
	result = recording_walk_counts(recording, add_interval, &walk);
	recording_compute(recording, statistics->sums);
	for (size_t i = 0; i < rows; i++) {
		bool peak_is_bound = statistics->rows[i].whole.upper_bound;

		statistics->rows[i].whole = recording->rows[i];
		statistics->rows[i].whole.upper_bound |= peak_is_bound;
		statistics->rows[i].p95 = percentile(&walk.highest[i]);
		free(walk.highest[i].values);
	}
	free(walk.highest);
	if (!result)
		return statistics;
	statistics_free(statistics);
	return NULL;
}

void statistics_free(struct statistics *statistics)
{
	if (!statistics)
		return;
	regions_clear(&statistics->regions);
	free(statistics->sums);
	free(statistics);
}

const char *statistics_title(const struct recording *recording, const struct statistics *statistics)
{
	const char *date = label_date(recording, statistics->begin_ns);
	u64 ns = statistics->end_ns - statistics->begin_ns;
	const char *counted = "";

	if (statistics->counted_ns < ns)
		counted = intern_printf(", counting for %s s",
					label_time(recording, statistics->counted_ns));
	return intern_printf("%s: %" PRIu64 " interval%s in %s s (-I %gs)%s%s%s%s%s",
			     recording->data->path, statistics->intervals,
			     statistics->intervals == 1 ? "" : "s", label_time(recording, ns),
			     (double)recording->interval_ns / NS_PER_S, counted,
			     date ? ", from " : "", date ?: "", recording->host ? " on " : "",
			     recording->host ?: "");
}
