// SPDX-License-Identifier: GPL-2.0-only
/* Cutting a recording into steps in one pass over it, and computing their values in a second. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "page/steps.h"

#define FEWEST_STEPS 16
/* Bounds the memory of a recording with very many rows that never change. */
#define MOST_VALUES (8 << 20)
#define EDGE_BYTES 16
#define FLAG_BYTES 2

/* How much a cut is wanted, where that is not the size of the change in the timeline. */
#define CUT_AT_PHASE DBL_MAX
#define CUT_EVENLY (DBL_MAX / 2)
#define CUT_AT_GAP (DBL_MAX / 4)

/* A place where a step could begin: at an interval, or at a pause between two. */
struct cut {
	u64 ns;
	double priority;
};

/* The first pass. @first and @varies have STEP_COLUMNS entries for each track. */
struct first_pass {
	struct tracks *tracks;
	struct cut *cuts;
	size_t nr_cuts;
	u64 end_ns;
	double last_value;
	double *first;
	bool *varies;
};

/* The second pass, which is in the step @at. */
struct second_pass {
	struct tracks *tracks;
	struct steps *steps;
	size_t at;
	struct plan_count *sums;
	u64 counted_ns;
};

double step_coverage(double coverage)
{
	return coverage ? fmax(floor(coverage * 1e5), 1) / 1e5 : 0;
}

static void read_columns(const struct tracks *tracks, size_t index, double values[STEP_COLUMNS])
{
	struct metric_row row = track_read(&tracks->list[index]);

	values[STEP_MEAN] = row.value;
	values[STEP_PEAK] = 0;
	values[STEP_WEIGHT] = tracks->recording->raw ? 1 : row.weight;
	values[STEP_COVERAGE] = step_coverage(row.coverage);
	values[STEP_UPPER_BOUND] = row.upper_bound;
}

static void add_cut(struct first_pass *pass, u64 ns, double value)
{
	double change = fabs(value - pass->last_value);

	if (isnan(change))
		change = isnan(value) && isnan(pass->last_value) ? 0 : CUT_AT_GAP;
	*ARRAY_APPEND(pass->cuts, pass->nr_cuts) = (struct cut){ ns, change };
	pass->last_value = value;
}

static void note_changes(void *context, const struct interval *interval)
{
	struct first_pass *pass = context;
	struct tracks *tracks = pass->tracks;

	if (interval->disabled)
		return;
	tracks_compute(tracks, interval->counts);
	for (size_t i = 0; i < tracks->count; i++) {
		double values[STEP_COLUMNS], *first = &pass->first[i * STEP_COLUMNS];

		read_columns(tracks, i, values);
		if (!pass->nr_cuts)
			memcpy(first, values, sizeof(values));
		for (size_t j = 0; j < STEP_COLUMNS; j++)
			pass->varies[i * STEP_COLUMNS + j] |=
				values[j] != first[j] && !(isnan(values[j]) && isnan(first[j]));
	}
	if (pass->nr_cuts && interval->begin_ns > pass->end_ns)
		add_cut(pass, pass->end_ns, NAN);
	add_cut(pass, interval->begin_ns, track_read(&tracks->list[tracks->overall]).value);
	pass->end_ns = interval->end_ns;
}

/* Return: the most that a step adds to the page. Only steps of several intervals have peaks. */
static size_t step_bytes(const struct first_pass *pass, bool with_peaks)
{
	size_t bytes = 2 * EDGE_BYTES;

	for (size_t i = 0; i < pass->tracks->count; i++) {
		const bool *varies = &pass->varies[i * STEP_COLUMNS];
		bool has_peak = with_peaks && pass->tracks->list[i].role != TRACK_PART;

		bytes += DATA_COLUMN_BYTES *
			 (varies[STEP_MEAN] * (1 + has_peak) + varies[STEP_COVERAGE]);
		/* A weight is a small fraction, and so has leading zeros or an exponent. */
		bytes += varies[STEP_WEIGHT] * (DATA_COLUMN_BYTES + 3);
		bytes += varies[STEP_UPPER_BOUND] * FLAG_BYTES;
	}
	return bytes;
}

static int by_priority(const void *left, const void *right)
{
	const struct cut *a = left, *b = right;

	return COMPARE(b->priority, a->priority) ?: COMPARE(a->ns, b->ns);
}

/* Leaves at most @most cuts, in no order. */
static void drop_cuts(struct first_pass *pass, const struct peaks *peaks, size_t most)
{
	size_t stride = howmany(pass->nr_cuts, most / 2);

	for (size_t i = 0; i < pass->nr_cuts; i++) {
		struct cut *cut = &pass->cuts[i];

		if (i % stride == 0)
			cut->priority = i ? CUT_EVENLY : CUT_AT_PHASE;
		for (size_t j = 0; j < peaks->count; j++)
			if (cut->ns == peaks->list[j].begin_ns || cut->ns == peaks->list[j].end_ns)
				cut->priority = CUT_AT_PHASE;
	}
	SORT(pass->cuts, pass->nr_cuts, by_priority);
	for (pass->nr_cuts = most; !pass->cuts[pass->nr_cuts - 1].priority;)
		pass->nr_cuts--;
}

static int choose_edges(struct steps *steps, struct tracks *tracks, const struct peaks *peaks,
			size_t most, size_t bytes)
{
	size_t columns = tracks->count * STEP_COLUMNS;
	struct first_pass pass = {
		.tracks = tracks,
		.first = xcalloc(columns, sizeof(*pass.first)),
		.varies = xcalloc(columns, sizeof(*pass.varies)),
	};
	int result = recording_walk_counts(tracks->recording, note_changes, &pass);

	most = MIN(most, MOST_VALUES / columns);
	if (pass.nr_cuts > MIN(most, bytes / step_bytes(&pass, false)))
		most = MAX(MIN(most, bytes / step_bytes(&pass, true)),
			   FEWEST_STEPS + 4 * peaks->count);
	if (pass.nr_cuts > most)
		drop_cuts(&pass, peaks, most);
	steps->edges = xcalloc(pass.nr_cuts + 1, sizeof(*steps->edges));
	for (size_t i = 0; i < pass.nr_cuts; i++)
		steps->edges[i] = pass.cuts[i].ns;
	steps->count = sort_distinct(steps->edges, pass.nr_cuts);
	steps->edges[steps->count] = pass.end_ns;
	free(pass.cuts);
	free(pass.first);
	free(pass.varies);
	return result;
}

/* A step's values come from the sums of its counts, like those of a whole run. */
static void end_step(struct second_pass *pass)
{
	struct tracks *tracks = pass->tracks;
	struct steps *steps = pass->steps;
	u64 length = steps->edges[pass->at + 1] - steps->edges[pass->at];

	steps->paused_ns[pass->at] = length - MIN(pass->counted_ns, length);
	tracks_compute(tracks, pass->sums);
	for (size_t i = 0; i < tracks->count; i++) {
		double values[STEP_COLUMNS], peak = steps_column(steps, i, STEP_PEAK)[pass->at];

		read_columns(tracks, i, values);
		if (peak > values[STEP_MEAN] * (1 + 1e-9) && tracks->list[i].role != TRACK_PART)
			values[STEP_PEAK] = peak;
		for (size_t j = 0; j < STEP_COLUMNS; j++) {
			double *value = &steps_column(steps, i, j)[pass->at];

			/* The script ignores a pause's values, so they need not break a constant. */
			*value = !pass->counted_ns && pass->at ? value[-1] : values[j];
		}
	}
	memset(pass->sums, 0, tracks->recording->plan->nr_events * sizeof(*pass->sums));
	pass->counted_ns = 0;
	pass->at++;
}

static void add_to_step(void *context, const struct interval *interval)
{
	struct second_pass *pass = context;
	struct tracks *tracks = pass->tracks;
	struct steps *steps = pass->steps;

	if (interval->disabled)
		return;
	while (pass->at + 1 < steps->count && interval->begin_ns >= steps->edges[pass->at + 1])
		end_step(pass);
	plan_add_counts(tracks->recording->plan, pass->sums, interval->counts);
	pass->counted_ns += interval->counted_ns;
	tracks_compute(tracks, interval->counts);
	for (size_t i = 0; i < tracks->count; i++) {
		double *peak = &steps_column(steps, i, STEP_PEAK)[pass->at];

		*peak = fmax(*peak, track_read(&tracks->list[i]).value);
	}
}

int steps_make(struct steps *steps, struct tracks *tracks, const struct peaks *peaks, size_t most,
	       size_t bytes)
{
	struct second_pass pass = { .tracks = tracks, .steps = steps };
	int result;

	*steps = (struct steps){};
	if (choose_edges(steps, tracks, peaks, most, bytes))
		return -1;
	steps->paused_ns = xcalloc(steps->count, sizeof(*steps->paused_ns));
	steps->values =
		xcalloc(tracks->count * STEP_COLUMNS * steps->count, sizeof(*steps->values));
	pass.sums = xcalloc(tracks->recording->plan->nr_events, sizeof(*pass.sums));
	result = recording_walk_counts(tracks->recording, add_to_step, &pass);
	end_step(&pass);
	free(pass.sums);
	return result;
}

void steps_free(struct steps *steps)
{
	free(steps->edges);
	free(steps->paused_ns);
	free(steps->values);
}
