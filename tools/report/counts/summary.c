// SPDX-License-Identifier: GPL-2.0-only
/* The summary of a recording: the mean, p95 and peak of each row. */
#include <math.h>

#include "counts/counts.h"
#include "counts/labels.h"
#include "counts/output.h"
#include "counts/statistics.h"

enum {
	COUNT,
	MEAN,
	P95,
	PEAK,
	PEAK_TIME,
	UNIT,
	BYTES,
	LINK,
	COVERAGE,
	CONFIRMED,
	INFERRED,
	UPPER_BOUND,
	CAPACITY,
	SHARE,
	PEAK_SHARE,
	SOURCE,
	NOTE
};

static const struct rows_column value_columns[] = {
	[COUNT] = { "count", "COUNT", true },
	[MEAN] = { "mean", "MEAN", true },
	[P95] = { "p95", "P95", true },
	[PEAK] = { "peak", "PEAK", true },
	[PEAK_TIME] = { "peak_time", "AT", true },
	[UNIT] = { "unit", NULL, false },
	[BYTES] = { "bytes", NULL, true },
	[LINK] = { "link_share", "OF LINK", true },
	[COVERAGE] = { "coverage", NULL, true },
	[CONFIRMED] = { "confirmed", NULL, false },
	[INFERRED] = { "inferred", NULL, false },
	[UPPER_BOUND] = { "upper_bound", NULL, false },
	[CAPACITY] = { "capacity", NULL, true },
	[SHARE] = { "capacity_share", "OF CAPACITY", true },
	[PEAK_SHARE] = { "peak_capacity_share", "AT PEAK", true },
	[SOURCE] = { "capacity_source", NULL, false },
	[NOTE] = { NULL, "NOTE", false },
};

static void choose_columns(const struct recording *recording, struct rows_column *columns)
{
	struct rows_column *values = columns + LABEL_COLUMNS, none = {};
	bool links = false, others = false;

	label_columns(recording, columns);
	memcpy(values, value_columns, sizeof(value_columns));
	for (size_t i = 0; i < recording->nr_rows; i++) {
		links |= !!recording->rows[i].place.link;
		others |= !recording->rows[i].place.link && isfinite(recording->rows[i].capacity);
	}
	/* A link is a capacity too, so a table has one column for both. */
	if (!links || others)
		values[LINK].heading = NULL;
	if (!others)
		values[SHARE].heading = NULL;
	if (!links && !others)
		values[PEAK_SHARE].heading = NULL;
	if (!recording->raw)
		values[COUNT] = none;
	for (size_t i = BYTES; recording->raw && i < NOTE; i++)
		if (i != COVERAGE)
			values[i] = none;
}

static void put_row(struct rows *rows, const struct recording *recording,
		    const struct statistics *statistics, size_t index)
{
	const struct statistic *statistic = &statistics->rows[index];
	const struct metric_row *row = &statistic->whole;
	const double values[] = { row->value, statistic->p95, statistic->peak };

	label_put(rows, recording, row);
	if (recording->raw && row->coverage)
		rows_u64(rows, statistics->sums[index].count);
	else
		rows_null(rows);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		rows_double(rows, values[i], label_value(recording, row, values[i]));
	if (!(statistic->peak > 0))
		rows_null(rows);
	else if (recording->options->format == ROWS_TABLE)
		rows_text(rows, label_time(recording, statistic->peak_ns));
	else
		rows_seconds(rows, statistic->peak_ns);
	rows_text(rows, label_unit(recording, row));
	rows_double(rows, row->bytes, NULL);
	label_put_share(rows, row->link_share);
	rows_double(rows, row->coverage, NULL);
	rows_bool(rows, row->metric->confirmed);
	rows_bool(rows, row->place.inferred);
	rows_bool(rows, row->upper_bound);
	rows_double(rows, row->capacity, NULL);
	label_put_share(rows, row->capacity_share);
	label_put_share(rows, statistic->peak / row->capacity);
	rows_text(rows, metric_capacity_source(recording->plan, row));
	/* The count is as it was read; only the rates are scaled. */
	rows_text(
		rows,
		intern_printf("%s%s",
			      recording->raw && row->coverage && row->coverage < 1 ? "rates " : "",
			      label_note(row)));
	label_put_host(rows, recording, statistics->end_ns);
}

static void print_summary(const struct recording *recording, const struct statistics *statistics)
{
	struct rows_column columns[LABEL_COLUMNS + ARRAY_SIZE(value_columns)];
	struct rows *rows;

	if (recording->options->format == ROWS_TABLE) {
		output_line("# %s", statistics_title(recording, statistics));
		output_capacity_note(recording);
		if (statistics->regions.count)
			puts("# The program marked regions, which --regions shows.");
	}
	choose_columns(recording, columns);
	rows = rows_new(stdout, recording->options->format, columns, ARRAY_SIZE(columns));
	rows_add_columns(rows, host_columns, ARRAY_SIZE(host_columns));
	for (size_t i = 0; i < recording->nr_rows; i++)
		put_row(rows, recording, statistics, i);
	rows_free(rows);
}

int summary_report(struct report *report)
{
	struct recording *recording = recording_open(report->data, report->options);
	struct statistics *statistics = recording ? statistics_new(recording) : NULL;
	int result = statistics ? 0 : -1;

	if (statistics)
		print_summary(recording, statistics);
	statistics_free(statistics);
	recording_close(recording);
	return result;
}
