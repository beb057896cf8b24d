// SPDX-License-Identifier: GPL-2.0-only
/* Metrics and raw counts as rows of output. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "page.h"
#include "print.h"

enum {
	METRIC,
	SOCKET,
	PMU,
	PORT,
	DEVICE,
	DEVICE_NAME,
	RANGE,
	SRC,
	DST,
	CONFIRMED,
	INFERRED,
	TOTAL,
	LABELS
};

static const struct rows_column metric_labels[LABELS] = {
	[METRIC] = { "metric", "METRIC", false }, [SOCKET] = { "socket", "SOCKET", true },
	[PMU] = { "pmu", "PMU", false },	  [PORT] = { "port", "PORT", true },
	[DEVICE] = { "device", "DEVICE", false }, [DEVICE_NAME] = { "device_name", "NAME", false },
	[RANGE] = { "range", "RANGE", false },	  [SRC] = { "src", "SRC", false },
	[DST] = { "dst", "DST", false },	  [CONFIRMED] = { "confirmed", NULL, false },
	[INFERRED] = { "inferred", NULL, false }, [TOTAL] = { "total", NULL, false },
};

static const struct page_column metric_values[] = {
	{ "value", 0 },	   { "unit", 0 },    { "bytes", 0 },	   { "link_share", 0 },
	{ "coverage", 0 }, { "summary", 0 }, { "upper_bound", 0 },
};

static const struct rows_column event_labels[] = {
	{ "pmu", "PMU", false },
	{ "socket", NULL, true },
	{ "event", "EVENT", false },
};

static const struct page_column event_values[] = { { "count", 0 },
						   { "enabled_ns", 0 },
						   { "running_ns", 0 } };
static const struct page_column event_table_values[] = { { "COUNT", 15 }, { "NOTE", 0 } };

struct metric_printer {
	const struct plan *plan;
	struct metric_table *table; /* NULL for raw counts */
	struct page *page;
	struct page_column table_values[4];
	bool links;
	bool for_people;
};

/* A table has the columns that were asked for, and those that say something. Counts the values. */
static size_t choose_columns(struct metric_printer *printer, struct rows_column *labels)
{
	const struct metric_table *table = printer->table;
	bool said[LABELS] = { [METRIC] = true, [SOCKET] = true };
	struct page_column *value = printer->table_values;
	int unit_width = strlen("GB/s");

	memcpy(labels, metric_labels, sizeof(metric_labels));
	for (const struct metric_row *row = table->rows; row < table->rows + table->nr_rows;
	     row++) {
		int unit = strlen(formula_info[row->metric->formula].unit);

		/* A device's address says enough, and the PMU's name is long. */
		said[PMU] |= row->metric->apart || table->by & (BY_PMU | BY_PORT) ||
			     (table->by & BY_DEVICE && !row->total && row->place.port < 0);
		said[PORT] |= row->place.port >= 0 && table->by & BY_PORT;
		said[DEVICE] |= !!row->place.device;
		said[DEVICE_NAME] |= !!row->place.device_name;
		said[RANGE] |= !!row->place.range;
		said[SRC] |= row->place.src && table->by & BY_SRC;
		said[DST] |= row->place.dst && table->by & BY_DST;
		printer->links |= !!row->place.link;
		unit_width = MAX(unit_width, unit);
	}
	for (size_t i = 0; i < LABELS; i++)
		if (!said[i])
			labels[i].heading = NULL;
	*value++ = (struct page_column){ "VALUE", 8 };
	*value++ = (struct page_column){ "UNIT", -unit_width };
	if (printer->links)
		*value++ = (struct page_column){ "OF LINK", 7 };
	*value++ = (struct page_column){ "NOTE", 0 };
	return value - printer->table_values;
}

static void put_rank(struct rows *rows, int value)
{
	if (value < 0)
		rows_null(rows);
	else
		rows_u64(rows, value);
}

static void label_metric(struct metric_printer *printer, const struct metric_row *row)
{
	struct rows *rows = page_labels(printer->page);

	rows_text(rows, row->metric->name);
	/* A total never has the place of a row above it, even where all of those share it. */
	if (row->total && printer->for_people)
		rows_text(rows, formula_info[row->metric->formula].adds_up ? "total" : "mean");
	else
		put_rank(rows, row->total ? -1 : row->socket);
	rows_text(rows, row->total ? NULL : row->pmu);
	put_rank(rows, row->total ? -1 : row->place.port);
	rows_text(rows, row->place.device);
	rows_text(rows, row->place.device_name);
	rows_text(rows, row->place.range);
	rows_text(rows, row->place.src);
	rows_text(rows, row->place.dst);
	rows_bool(rows, row->metric->confirmed);
	rows_bool(rows, row->place.inferred);
	rows_bool(rows, row->total);
}

static void label_event(struct metric_printer *printer, const struct plan_event *event)
{
	const struct plan_pmu *pmu = &printer->plan->pmus[event->pmu];
	struct rows *rows = page_labels(printer->page);

	rows_text(rows, pmu->name);
	put_rank(rows, pmu->socket);
	rows_text(rows, event->name);
}

struct metric_printer *metric_printer_new(FILE *out, enum rows_format format,
					  const struct plan *plan)
{
	struct metric_printer *printer = xcalloc(1, sizeof(*printer));
	bool table = format == ROWS_TABLE;
	struct rows_column labels[LABELS];
	size_t count;

	printer->plan = plan;
	printer->for_people = table;
	if (!plan->nr_probes) {
		count = table ? ARRAY_SIZE(event_table_values) : ARRAY_SIZE(event_values);
		printer->page = page_new(out, format, event_labels, ARRAY_SIZE(event_labels),
					 table ? event_table_values : event_values, count);
		for (size_t i = 0; i < plan->nr_events; i++)
			label_event(printer, &plan->events[i]);
		return printer;
	}
	printer->table = metric_table_new(plan, plan->by);
	count = choose_columns(printer, labels);
	printer->page =
		page_new(out, format, labels, LABELS, table ? printer->table_values : metric_values,
			 table ? count : ARRAY_SIZE(metric_values));
	for (size_t i = 0; i < printer->table->nr_rows; i++)
		label_metric(printer, &printer->table->rows[i]);
	return printer;
}

void metric_printer_free(struct metric_printer *printer)
{
	if (!printer)
		return;
	page_free(printer->page);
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

/* Rounded down, so that nothing short of the whole reads as 100%. */
static char *append_percent(char *text, double coverage)
{
	unsigned int permille = coverage * 1000;

	text = append_u64(text, permille / 10);
	*text++ = '.';
	*text++ = '0' + permille % 10;
	return stpcpy(text, "%");
}

static void put_note(struct page *page, const struct metric_row *row)
{
	char note[80] = "", *end = note;

	if (!row->coverage)
		end = stpcpy(end, ", not counted");
	else if (row->coverage < 1)
		end = append_percent(stpcpy(end, ", scaled from "), row->coverage);
	end = stpcpy(end, row->upper_bound ? ", upper bound" : "");
	end = stpcpy(end, row->metric->confirmed ? "" : ", unconfirmed");
	stpcpy(end, row->place.inferred ? ", port inferred" : "");
	page_word(page, *note ? note + 2 : "");
}

static void show_metric(struct page *page, const struct metric_row *row, bool links)
{
	char text[METRIC_VALUE_SIZE];
	char *unit = metric_format_value(text, row->metric->formula, row->value);

	page_word(page, strsep(&unit, " "));
	page_word(page, unit ?: formula_info[row->metric->formula].unit);
	if (isfinite(row->link_share))
		snprintf(text, sizeof(text), "%.1f%%", 100 * row->link_share);
	if (links)
		page_word(page, isfinite(row->link_share) ? text : NULL);
	put_note(page, row);
}

static void put_metric(struct page *page, const struct metric_row *row, bool summary)
{
	page_double(page, row->value);
	page_string(page, formula_info[row->metric->formula].unit);
	page_double(page, row->bytes);
	page_double(page, row->link_share);
	page_double(page, row->coverage);
	page_word(page, summary ? "true" : "false");
	page_word(page, row->upper_bound ? "true" : "false");
}

/* The rest of a PMU's ports, and each requester's part of a total, are mostly idle. */
static bool says_nothing(const struct metric_table *table, const struct metric_row *row)
{
	bool is_other = !row->total && !strcmp(row->place.device ?: "", PLACE_OTHER);
	bool is_part = row->place.src && !(table->by & (BY_SRC | BY_PMU));

	if (!formula_info[row->metric->formula].adds_up)
		return is_other && row->coverage && isnan(row->value);
	return (is_other || is_part) && !row->value;
}

static void print_metrics(struct metric_printer *printer, const struct plan_count *counts,
			  bool summary)
{
	metric_table_compute(printer->table, counts);
	for (size_t i = 0; i < printer->table->nr_rows; i++) {
		const struct metric_row *row = &printer->table->rows[i];

		if (printer->for_people && says_nothing(printer->table, row))
			continue;
		page_row(printer->page, i);
		if (printer->for_people)
			show_metric(printer->page, row, printer->links);
		else
			put_metric(printer->page, row, summary);
	}
}

static void put_count_note(struct page *page, const struct plan_count *count)
{
	char text[96], *end;
	double coverage;

	if (!count->running_ns || count->running_ns >= count->enabled_ns) {
		page_word(page, count->running_ns ? "" : "not counted");
		return;
	}
	coverage = (double)count->running_ns / count->enabled_ns;
	end = append_percent(stpcpy(text, "in "), coverage);
	append_u64(stpcpy(end, " of the time; scales to "), MIN(count->count / coverage, 1e19));
	page_word(page, text);
}

static void print_events(struct metric_printer *printer, const struct plan_count *counts)
{
	struct page *page = printer->page;

	for (size_t i = 0; i < printer->plan->nr_events; i++) {
		const struct plan_count *count = &counts[i];

		page_row(page, i);
		if (count->running_ns)
			page_u64(page, count->count);
		else
			page_word(page, NULL);
		if (printer->for_people) {
			put_count_note(page, count);
		} else {
			page_u64(page, count->enabled_ns);
			page_u64(page, count->running_ns);
		}
	}
}

static void print_span(struct metric_printer *printer, uint64_t time_ns,
		       const struct plan_count *counts, bool summary)
{
	page_begin(printer->page, time_ns, summary ? "Whole run:\n" : NULL);
	if (printer->table)
		print_metrics(printer, counts, summary);
	else
		print_events(printer, counts);
	page_end(printer->page);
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
