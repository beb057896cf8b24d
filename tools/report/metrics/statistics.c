// SPDX-License-Identifier: GPL-2.0-only
/* The mean, 95th percentile and peak of every row. */
#include <inttypes.h>
#include <math.h>

#include "labels.h"
#include "statistics.h"

/* The percentile lies among the highest twentieth of the values, so only those are kept. */
#define KEPT_SHARE 20

/* A heap with the least of its values first. */
struct highest {
	double *values;
	size_t count;
	u64 seen;
};

struct gathering {
	const struct recording *recording;
	struct statistics *statistics;
	struct highest *highest;
	size_t room;
};

static void heap_push(struct highest *heap, double value)
{
	size_t at = heap->count++;

	for (; at && heap->values[(at - 1) / 2] > value; at = (at - 1) / 2)
		heap->values[at] = heap->values[(at - 1) / 2];
	heap->values[at] = value;
}

static void heap_drop_least(struct highest *heap)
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

static void keep_if_high(struct highest *heap, size_t room, double value)
{
	heap->seen++;
	if (heap->count == room && value > heap->values[0])
		heap_drop_least(heap);
	if (heap->count < room)
		heap_push(heap, value);
}

/* Of n values the rank is ceil(0.95 n), which leaves floor(n / 20) above it. */
static double percentile(struct highest *heap)
{
	while (heap->count > heap->seen / KEPT_SHARE + 1)
		heap_drop_least(heap);
	return heap->count ? heap->values[0] : NAN;
}

static void gather(void *context, const struct interval *interval)
{
	struct gathering *gathering = context;
	const struct recording *recording = gathering->recording;
	struct statistics *statistics = gathering->statistics;

	if (!statistics->intervals++)
		statistics->begin_ns = interval->begin_ns;
	statistics->end_ns = interval->end_ns;
	plan_add_counts(recording->plan, statistics->sums, interval->counts);
	for (size_t i = 0; i < recording->nr_rows; i++) {
		struct statistic *row = &statistics->rows[i];
		double value = recording->rows[i].value;

		if (!isfinite(value))
			continue;
		keep_if_high(&gathering->highest[i], gathering->room, value);
		if (isnan(row->peak) || value > row->peak) {
			row->peak = value;
			row->peak_ns = interval->end_ns;
			row->whole.upper_bound = recording->rows[i].upper_bound;
		}
	}
}

struct statistics *statistics_new(struct recording *recording)
{
	size_t rows = recording->nr_rows;
	struct statistics *statistics =
		xcalloc(1, sizeof(*statistics) + rows * sizeof(*statistics->rows));
	struct gathering gathering = { recording, statistics,
				       xcalloc(rows, sizeof(*gathering.highest)), 0 };
	int result;

	gathering.room = recording->most_intervals / KEPT_SHARE + 1;
	statistics->sums = xcalloc(recording->plan->nr_events, sizeof(*statistics->sums));
	for (size_t i = 0; i < rows; i++) {
		gathering.highest[i].values = xcalloc(gathering.room, sizeof(double));
		statistics->rows[i].peak = NAN;
	}
	result = recording_walk(recording, gather, &gathering);
	recording_compute(recording, statistics->sums);
	for (size_t i = 0; i < rows; i++) {
		bool peak_is_bound = statistics->rows[i].whole.upper_bound;

		statistics->rows[i].whole = recording->rows[i];
		statistics->rows[i].whole.upper_bound |= peak_is_bound;
		statistics->rows[i].p95 = percentile(&gathering.highest[i]);
		free(gathering.highest[i].values);
	}
	free(gathering.highest);
	if (!result)
		return statistics;
	statistics_free(statistics);
	return NULL;
}

void statistics_free(struct statistics *statistics)
{
	if (statistics)
		free(statistics->sums);
	free(statistics);
}

const char *statistics_title(const struct recording *recording, const struct statistics *statistics)
{
	const char *date = label_date(recording, statistics->begin_ns);
	const char *host = recording->data->env.hostname ?: "";

	return intern_printf("%s: %" PRIu64 " interval%s in %s s (-I %gs)%s%s%s%s",
			     recording->data->path, statistics->intervals,
			     statistics->intervals == 1 ? "" : "s",
			     label_time(recording, statistics->end_ns - statistics->begin_ns),
			     (double)recording->interval_ns / NS_PER_S, date ? ", from " : "",
			     date ?: "", *host ? " on " : "", host);
}
