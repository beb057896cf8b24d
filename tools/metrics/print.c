// SPDX-License-Identifier: GPL-2.0-only
/* Metrics and raw counts as rows of output. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "print.h"

enum {
	TIME,
	METRIC,
	SOCKET,
	PMU,
	PORT,
	DEVICE,
	DEVICE_NAME,
	RANGE,
	SRC,
	DST,
	VALUE,
	UNIT,
	BYTES,
	LINK_SHARE,
	COVERAGE,
	CONFIRMED,
	INFERRED,
	TOTAL,
	SUMMARY,
	NOTE,
	COLUMNS
};

static const struct rows_column metric_columns[COLUMNS] = {
	[TIME] = { "time", "TIME", true },
	[METRIC] = { "metric", "METRIC", false },
	[SOCKET] = { "socket", "SOCKET", true },
	[PMU] = { "pmu", "PMU", false },
	[PORT] = { "port", "PORT", true },
	[DEVICE] = { "device", "DEVICE", false },
	[DEVICE_NAME] = { "device_name", "NAME", false },
	[RANGE] = { "range", "RANGE", false },
	[SRC] = { "src", "SRC", false },
	[DST] = { "dst", "DST", false },
	[VALUE] = { "value", "VALUE", true },
	[UNIT] = { "unit", "UNIT", false },
	[BYTES] = { "bytes", NULL, true },
	[LINK_SHARE] = { "link_share", "OF LINK", true },
	[COVERAGE] = { "coverage", NULL, true },
	[CONFIRMED] = { "confirmed", NULL, false },
	[INFERRED] = { "inferred", NULL, false },
	[TOTAL] = { "total", NULL, false },
	[SUMMARY] = { "summary", NULL, false },
	[NOTE] = { NULL, "NOTE", false },
};

static const struct rows_column event_columns[] = {
	{ "time", "TIME", true },     { "pmu", "PMU", false },	  { "socket", NULL, true },
	{ "event", "EVENT", false },  { "count", "COUNT", true }, { "enabled_ns", NULL, true },
	{ "running_ns", NULL, true }, { NULL, "NOTE", false },
};

struct metric_printer {
	FILE *out;
	const struct plan *plan;
	struct metric_table *table; /* NULL for raw counts */
	struct rows *rows;
	struct rows_column columns[COLUMNS];
	bool for_people;
	bool started;
	char time[32]; /* as a table shows it */
};

/* A table has the columns that were asked for, and those that say something. */
static void choose_columns(struct metric_printer *printer)
{
	const struct metric_table *table = printer->table;
	bool said[COLUMNS] = {};

	for (const struct metric_row *row = table->rows; row < table->rows + table->nr_rows;
	     row++) {
		said[PMU] |= row->metric->apart || table->by & (BY_PMU | BY_PORT | BY_DEVICE);
		said[PORT] |= row->place.port >= 0;
		said[DEVICE] |= !!row->place.device;
		said[DEVICE_NAME] |= !!row->place.device_name;
		said[RANGE] |= !!row->place.range;
		said[SRC] |= !!row->place.src;
		said[DST] |= row->place.dst && table->by & BY_DST;
		said[LINK_SHARE] |= !!row->place.link;
	}
	memcpy(printer->columns, metric_columns, sizeof(metric_columns));
	for (int column = PMU; column <= LINK_SHARE; column++)
		if (!said[column] && column != VALUE && column != UNIT)
			printer->columns[column].heading = NULL;
}

struct metric_printer *metric_printer_new(FILE *out, enum rows_format format,
					  const struct plan *plan)
{
	struct metric_printer *printer = xcalloc(1, sizeof(*printer));

	printer->out = out;
	printer->plan = plan;
	printer->for_people = format == ROWS_TABLE;
	if (!plan->nr_probes) {
		printer->rows = rows_new(out, format, event_columns, ARRAY_SIZE(event_columns));
		return printer;
	}
	printer->table = metric_table_new(plan, plan->by);
	choose_columns(printer);
	printer->rows = rows_new(out, format, printer->columns, COLUMNS);
	return printer;
}

void metric_printer_free(struct metric_printer *printer)
{
	if (!printer)
		return;
	rows_free(printer->rows);
	metric_table_free(printer->table);
	free(printer);
}

char *metric_format_value(char text[METRIC_VALUE_SIZE], enum cspmu_formula formula, double value)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P" };
	bool scaled = formula == CSPMU_FORMULA_BANDWIDTH || formula == CSPMU_FORMULA_CLOCK;
	int decimals = scaled ? 2 : formula == CSPMU_FORMULA_PER_CYCLE ? 6 : 1;
	size_t prefix = 0;

	if (!isfinite(value))
		return strcpy(text, "-");
	for (; scaled && value >= 999.995 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
		value /= 1000;
	snprintf(text, METRIC_VALUE_SIZE, value < 1e15 ? "%.*f %s%s" : "%.*e %s%s",
		 value ? decimals : 0, value, prefixes[prefix], formula_info[formula].unit);
	return text;
}

static void put_time(struct metric_printer *printer, uint64_t time_ns)
{
	if (printer->for_people)
		rows_text(printer->rows, printer->time);
	else
		rows_seconds(printer->rows, time_ns);
}

static void put_rank(struct rows *rows, int value)
{
	if (value < 0)
		rows_null(rows);
	else
		rows_u64(rows, value);
}

/* Rounded down, so that nothing short of the whole reads as 100%. */
static double percent(double coverage)
{
	return floor(coverage * 1000) / 10;
}

static void put_note(struct metric_printer *printer, const struct metric_row *row)
{
	char note[80] = "";
	int length = 0;

	if (!printer->for_people) {
		rows_null(printer->rows);
		return;
	}
	if (!row->coverage)
		length = sprintf(note, ", not counted");
	else if (row->coverage < 1)
		length = sprintf(note, ", scaled from %.1f%%", percent(row->coverage));
	snprintf(note + length, sizeof(note) - length, "%s%s",
		 row->metric->confirmed ? "" : ", unconfirmed",
		 row->place.inferred ? ", port inferred" : "");
	rows_text(printer->rows, *note ? note + 2 : "");
}

static void put_value(struct metric_printer *printer, const struct metric_row *row)
{
	const char *unit = formula_info[row->metric->formula].unit;
	char value[METRIC_VALUE_SIZE] = "", share[METRIC_VALUE_SIZE] = "";

	if (printer->for_people) {
		char *rest = metric_format_value(value, row->metric->formula, row->value);

		strsep(&rest, " ");
		unit = rest ?: unit;
		snprintf(share, sizeof(share), "%.1f%%", 100 * row->link_share);
	}
	rows_double(printer->rows, row->value, value);
	rows_text(printer->rows, unit);
	rows_double(printer->rows, row->bytes, "");
	rows_double(printer->rows, row->link_share, share);
}

static void put_metric(struct metric_printer *printer, const struct metric_row *row,
		       uint64_t time_ns, bool summary)
{
	enum cspmu_formula formula = row->metric->formula;
	bool adds_up = formula == CSPMU_FORMULA_BANDWIDTH || formula == CSPMU_FORMULA_PER_CYCLE;
	struct rows *rows = printer->rows;

	put_time(printer, time_ns);
	rows_text(rows, row->metric->name);
	/* A total never has the labels of a row above it, even where all of those share them. */
	if (row->total && printer->for_people)
		rows_text(rows, adds_up ? "total" : "mean");
	else
		put_rank(rows, row->total ? -1 : row->socket);
	rows_text(rows, row->total ? NULL : row->pmu);
	put_rank(rows, row->total ? -1 : row->place.port);
	rows_text(rows, row->place.device);
	rows_text(rows, row->place.device_name);
	rows_text(rows, row->place.range);
	rows_text(rows, row->place.src);
	rows_text(rows, row->place.dst);
	put_value(printer, row);
	rows_double(rows, row->coverage, "");
	rows_bool(rows, row->metric->confirmed);
	rows_bool(rows, row->place.inferred);
	rows_bool(rows, row->total);
	rows_bool(rows, summary);
	put_note(printer, row);
}

static void put_event(struct metric_printer *printer, const struct plan_event *event,
		      const struct plan_count *count, uint64_t time_ns)
{
	const struct plan_pmu *pmu = &printer->plan->pmus[event->pmu];
	struct rows *rows = printer->rows;
	char note[96] = "";

	put_time(printer, time_ns);
	rows_text(rows, pmu->name);
	put_rank(rows, pmu->socket);
	rows_text(rows, event->name);
	if (count->running_ns)
		rows_u64(rows, count->count);
	else
		rows_null(rows);
	rows_u64(rows, count->enabled_ns);
	rows_u64(rows, count->running_ns);
	if (!count->running_ns) {
		strcpy(note, "not counted");
	} else if (printer->for_people && count->running_ns < count->enabled_ns) {
		double coverage = (double)count->running_ns / count->enabled_ns;

		snprintf(note, sizeof(note), "in %.1f%% of the time; scales to %.0f",
			 percent(coverage), count->count / coverage);
	}
	rows_text(rows, note);
}

static void print_span(struct metric_printer *printer, uint64_t time_ns,
		       const struct plan_count *counts, bool summary)
{
	if (printer->for_people) {
		snprintf(printer->time, sizeof(printer->time), "%.3f", (double)time_ns / NS_PER_S);
		if (printer->started)
			fputc('\n', printer->out);
		if (summary)
			fputs("Whole run:\n", printer->out);
	}
	printer->started = true;
	if (printer->table) {
		metric_table_compute(printer->table, counts);
		for (size_t i = 0; i < printer->table->nr_rows; i++)
			put_metric(printer, &printer->table->rows[i], time_ns, summary);
	} else {
		for (size_t i = 0; i < printer->plan->nr_events; i++)
			put_event(printer, &printer->plan->events[i], &counts[i], time_ns);
	}
	rows_flush(printer->rows);
}

void metric_print_interval(struct metric_printer *printer, uint64_t time_ns,
			   const struct plan_count *counts)
{
	print_span(printer, time_ns, counts, false);
}

void metric_print_summary(struct metric_printer *printer, uint64_t time_ns,
			  const struct plan_count *sums)
{
	if (printer->table || printer->for_people)
		print_span(printer, time_ns, sums, true);
}
