// SPDX-License-Identifier: GPL-2.0-only
/* --diff: printing the comparison of two recordings. */
#include <inttypes.h>
#include <math.h>

#include "common/message.h"
#include "counts/counts.h"
#include "counts/gate.h"
#include "counts/labels.h"
#include "counts/output.h"

/* A table starts with the amounts. JSON and CSV keep the order in which members were added. */
/* clang-format off */
static const struct rows_column value_columns[] = {
	{ NULL, "TOTAL BEFORE", true }, { NULL, "TOTAL AFTER", true }, { NULL, "CHANGE", true },
	{ "mean_before", "MEAN BEFORE", true }, { "mean_after", "MEAN AFTER", true },
	{ "mean_change", "CHANGE", true },
	{ "p95_before", NULL, true }, { "p95_after", "P95 AFTER", true },
	{ "p95_change", "CHANGE", true },
	{ "peak_before", NULL, true }, { "peak_after", "PEAK AFTER", true },
	{ "peak_change", "CHANGE", true },
	{ "unit", NULL, false }, { "coverage_before", NULL, true }, { "coverage_after", NULL, true },
	{ "confirmed", NULL, false },
	{ "duration_before", NULL, true }, { "duration_after", NULL, true },
	{ "duration_change", NULL, true },
	{ "bytes_before", NULL, true }, { "bytes_after", NULL, true }, { "bytes_change", NULL, true },
	{ "upper_bound", NULL, false },
	{ "region", NULL, false }, { "left_open", NULL, false },
	{ "calls_before", NULL, true }, { "calls_after", NULL, true },
	{ "capacity_before", NULL, true }, { "capacity_after", NULL, true },
	{ "capacity_share_before", NULL, true }, { "capacity_share_after", "OF CAPACITY", true },
	{ "host_before", NULL, false }, { "host_after", NULL, false },
	{ "unix_time_before", NULL, true }, { "unix_time_after", NULL, true },
	{ NULL, "NOTE", false },
};

/* clang-format on */

/* Where the six columns of p95 and peak start, which a region's table leaves out. */
#define FIRST_PEAK_COLUMN 6
#define PEAK_COLUMNS 6

#define FOR_EACH_SIDE(side, pair) \
	for (const struct pair_side *side = (pair)->sides; side < (pair)->sides + SIDES; side++)

/* The values are rates or, with @amounts, what those come to over the whole time. */
static void put_change(struct rows *rows, const struct pair *pair, bool amounts, double before,
		       double after)
{
	typeof(label_value) *label = amounts ? label_amount : label_value;
	double change = percent_change(before, after);

	rows_double(rows, before, label(pair->recording, &pair->row, before));
	rows_double(rows, after, label(pair->recording, &pair->row, after));
	rows_double(rows, change, intern_printf("%+.1f%%", change));
}

static bool is_left_open(const struct pair_side *side)
{
	return side->region && region_is_unfinished(side->region);
}

static void put_durations(struct rows *rows, const struct comparison *comparison,
			  const struct pair *pair)
{
	double ns[SIDES];

	for (enum side side = BEFORE; side < SIDES; side++) {
		ns[side] = pair->region ? pair->sides[side].ns :
					  comparison->statistics[side]->counted_ns;
		if (isnan(ns[side]))
			rows_null(rows);
		else
			rows_seconds(rows, ns[side]);
	}
	rows_double(rows, percent_change(ns[BEFORE], ns[AFTER]), NULL);
}

static void put_context(struct rows *rows, const struct comparison *comparison,
			const struct pair *pair)
{
	rows_text(rows, pair->region);
	rows_bool(rows, is_left_open(&pair->sides[BEFORE]) || is_left_open(&pair->sides[AFTER]));
	FOR_EACH_SIDE(side, pair)
	rows_double(rows, side->region ? side->region->calls : NAN, NULL);
	FOR_EACH_SIDE(side, pair)
	rows_double(rows, side->statistic.whole.capacity, NULL);
	FOR_EACH_SIDE(side, pair)
	label_put_share(rows, side->statistic.whole.capacity_share);
	for (enum side side = BEFORE; side < SIDES; side++)
		rows_text(rows, comparison->recordings[side]->host);
	for (enum side side = BEFORE; side < SIDES; side++)
		label_put_unix_time(rows, recording_unix_ns(comparison->recordings[side],
							    comparison->statistics[side]->end_ns));
}

static void put_pair(struct rows *rows, const struct comparison *comparison,
		     const struct pair *pair)
{
	const struct pair_side *before = &pair->sides[BEFORE], *after = &pair->sides[AFTER];
	const struct statistic *a = &before->statistic, *b = &after->statistic;
	const char *note = label_note(&pair->row);

	label_put(rows, pair->recording, &pair->row);
	put_change(rows, pair, true, before->amount, after->amount);
	put_change(rows, pair, false, a->whole.value, b->whole.value);
	put_change(rows, pair, false, a->p95, b->p95);
	put_change(rows, pair, false, a->peak, b->peak);
	rows_text(rows, label_unit(pair->recording, &pair->row));
	rows_double(rows, a->whole.coverage, NULL);
	rows_double(rows, b->whole.coverage, NULL);
	rows_bool(rows, pair->row.metric->confirmed);
	put_durations(rows, comparison, pair);
	put_change(rows, pair, true, a->whole.bytes, b->whole.bytes);
	rows_bool(rows, pair->row.upper_bound);
	put_context(rows, comparison, pair);
	if (!before->present || !after->present)
		note = label_join(before->present ? "only before" : "only after", note);
	rows_text(rows, note);
}

static const char *region_side_text(const struct comparison *comparison, const char *name,
				    enum side side, double *ns)
{
	const struct region *region = regions_find(&comparison->statistics[side]->regions, name);

	*ns = region ? region->time_ns : NAN;
	return region ? label_calls(comparison->recordings[side], region) : "no call";
}

static void print_region_heading(const struct comparison *comparison, const char *name)
{
	double ns[SIDES], change;
	const char *before = region_side_text(comparison, name, BEFORE, &ns[BEFORE]);
	const char *after = region_side_text(comparison, name, AFTER, &ns[AFTER]);

	change = percent_change(ns[BEFORE], ns[AFTER]);
	putchar('\n');
	output_line("# region %s: %s before, %s after%s", name, before, after,
		    isfinite(change) ? intern_printf(", %+.1f%%", change) : "");
}

static void print_heading(const struct comparison *comparison)
{
	struct recording *const *recordings = comparison->recordings;
	struct statistics *const *runs = comparison->statistics;

	output_line("# before: %s", statistics_title(recordings[BEFORE], runs[BEFORE]));
	output_line("# after:  %s", statistics_title(recordings[AFTER], runs[AFTER]));
	output_line("# duration: %s s before, %s s after, %+.1f%%",
		    label_time(recordings[BEFORE], runs[BEFORE]->counted_ns),
		    label_time(recordings[AFTER], runs[AFTER]->counted_ns),
		    percent_change(runs[BEFORE]->counted_ns, runs[AFTER]->counted_ns));
	output_capacity_note(recordings[AFTER]);
}

static struct rows *start_rows(const struct comparison *comparison, struct rows_column *columns,
			       bool of_region)
{
	struct rows_column *values = columns + LABEL_COLUMNS;
	const struct recording *after = comparison->recordings[AFTER];

	label_columns(comparison->recordings[BEFORE], columns);
	memcpy(values, value_columns, sizeof(value_columns));
	for (size_t i = 0; of_region && i < PEAK_COLUMNS; i++)
		values[FIRST_PEAK_COLUMN + i].heading = NULL;
	for (size_t i = 0; !recording_has_capacity(after) && i < ARRAY_SIZE(value_columns); i++)
		if (!strcmp(values[i].name ?: "", "capacity_share_after"))
			values[i].heading = NULL;
	return rows_new(stdout, after->options->format, columns,
			LABEL_COLUMNS + ARRAY_SIZE(value_columns));
}

/* Like that of "cspmu stat --regions", a region's table leaves out idle metrics but dram_total. */
static bool is_idle(const struct pair *pair)
{
	return !(pair->sides[BEFORE].statistic.whole.value > 0) &&
	       !(pair->sides[AFTER].statistic.whole.value > 0) && pair->row.coverage &&
	       strcmp(pair->row.metric->name, DRAM_TOTAL);
}

/* People get a table for the run and one for each region; programs get one set of rows. */
static void print_comparison(const struct comparison *comparison, const struct options *options)
{
	struct rows_column columns[LABEL_COLUMNS + ARRAY_SIZE(value_columns)];
	bool table = options->format == ROWS_TABLE;
	struct rows *rows = start_rows(comparison, columns, false);
	const char *region = NULL;

	if (table)
		print_heading(comparison);
	for (size_t i = 0; i < comparison->nr_pairs; i++) {
		const struct pair *pair = &comparison->pairs[i];

		if (table && pair->region != region) {
			region = pair->region;
			rows_free(rows);
			print_region_heading(comparison, region);
			rows = start_rows(comparison, columns, true);
		}
		if (pair->region ? !table || !is_idle(pair) : !options->regions)
			put_pair(rows, comparison, pair);
	}
	rows_free(rows);
}

static int report_comparison(struct report *report, const struct comparison *comparison)
{
	const struct options *options = report->options;

	if (options->regions && !comparison->pairs[comparison->nr_pairs - 1].region)
		return fail_no_regions(options, "either recording");
	print_comparison(comparison, options);
	/* The verdicts come last, also where both streams go to one log. */
	fflush(stdout);
	return gate_judge(report, comparison);
}

int diff_report(struct report *report)
{
	const struct options *options = report->options;
	struct recording *before = recording_open(report->data, options);
	struct perfdata *second = before ? perfdata_open(options->inputs[1]) : NULL;
	struct recording *after = second ? recording_open(second, options) : NULL;
	struct comparison *comparison = after ? comparison_new(before, after) : NULL;
	int result = comparison ? report_comparison(report, comparison) : -1;

	comparison_free(comparison);
	recording_close(after);
	recording_close(before);
	perfdata_close(second);
	return result;
}
