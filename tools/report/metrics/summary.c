// SPDX-License-Identifier: GPL-2.0-only
/* The summary of a recording, and its timeline. */
#include "common/text.h"
#include "labels.h"
#include "metrics.h"
#include "metrics/print.h"
#include "statistics.h"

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
	[NOTE] = { NULL, "NOTE", false },
};

static void choose_columns(const struct recording *recording, struct rows_column *columns)
{
	struct rows_column *values = columns + LABEL_COLUMNS, none = {};
	bool links = false;

	label_columns(recording, columns);
	memcpy(values, value_columns, sizeof(value_columns));
	for (size_t i = 0; i < recording->nr_rows; i++)
		links |= !!recording->rows[i].place.link;
	if (!links)
		values[LINK].heading = NULL;
	if (recording->raw)
		values[BYTES] = values[LINK] = values[CONFIRMED] = values[INFERRED] =
			values[UPPER_BOUND] = none;
	else
		values[COUNT] = none;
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
	rows_double(rows, row->link_share, intern_printf("%.1f%%", 100 * row->link_share));
	rows_double(rows, row->coverage, NULL);
	rows_bool(rows, row->metric->confirmed);
	rows_bool(rows, row->place.inferred);
	rows_bool(rows, row->upper_bound);
	/* The count is as it was read; only the rates are scaled. */
	rows_text(
		rows,
		intern_printf("%s%s",
			      recording->raw && row->coverage && row->coverage < 1 ? "rates " : "",
			      label_note(row, row->coverage)));
}

static void print_summary(const struct recording *recording, const struct statistics *statistics)
{
	struct rows_column columns[LABEL_COLUMNS + ARRAY_SIZE(value_columns)];
	struct rows *rows;

	if (recording->options->format == ROWS_TABLE) {
		fputs("# ", stdout);
		text_write(stdout, TEXT_TERMINAL, statistics_title(recording, statistics));
		putchar('\n');
	}
	choose_columns(recording, columns);
	rows = rows_new(stdout, recording->options->format, columns, ARRAY_SIZE(columns));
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

static void print_interval(void *printer, const struct interval *interval)
{
	metric_print_interval(printer, interval->end_ns, interval->counts);
}

int timeline_report(struct report *report)
{
	struct recording *recording = recording_open(report->data, report->options);
	struct metric_printer *printer;
	int result;

	if (!recording)
		return -1;
	printer = metric_printer_new(stdout, report->options->format, recording->plan);
	result = recording_walk(recording, print_interval, printer);
	metric_printer_free(printer);
	recording_close(recording);
	return result;
}
