// SPDX-License-Identifier: GPL-2.0-only
/* The columns of "cspmu stat", before and after those of a metric or an event. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "columns.h"
#include "common/file-name.h"
#include "common/text.h"
#include "metrics/cells.h"

#define NOTES_SIZE (2 * METRIC_NOTE_SIZE)

static const struct rows_column time_column = { "time", "TIME", true, 8 };
static const struct rows_column note_column = { NULL, "NOTE" };
static const struct rows_column node_columns[] = { { "host" }, { "unix_time" } };

static const struct rows_column spread_columns[] = {
	{ "runs" },
	{ "stddev", "SPREAD", true, 7 },
	{ "min", "MIN", true, 11 },
	{ "max", "MAX", true, 11 },
	{ "bytes_stddev" },
	{ "time_stddev" },
};

/* Rows, with the plan's part of them. */
struct sheet {
	struct rows *rows;
	struct metric_cells *cells;
};

struct printer {
	FILE *out;
	struct layout layout;
	const struct plan *plan;
	struct sheet sheet;
	size_t host_label;
	bool printed;
	uint64_t nr_runs;
};

static bool is_table(const struct printer *printer)
{
	return printer->layout.format == ROWS_TABLE;
}

static void add_spread_columns(const struct printer *printer, struct rows *rows)
{
	if (printer->layout.repeats)
		rows_add_columns(rows, spread_columns, ARRAY_SIZE(spread_columns));
}

/* What follows the first columns of a table. */
static struct sheet finish_table(const struct printer *printer, struct rows *rows, bool with_bytes)
{
	struct sheet sheet = { rows, metric_cells_new(rows, printer->plan, with_bytes) };

	add_spread_columns(printer, rows);
	rows_add_columns(rows, &note_column, 1);
	return sheet;
}

struct printer *printer_new(FILE *out, const struct layout *layout, const struct plan *plan)
{
	struct printer *printer = xcalloc(1, sizeof(*printer));
	struct rows *rows = rows_new(out, layout->format, &time_column, 1);

	*printer = (struct printer){ out, *layout, plan };
	if (is_table(printer)) {
		printer->sheet = finish_table(printer, rows, layout->repeats);
		return printer;
	}
	printer->sheet = (struct sheet){ rows, metric_cells_new(rows, plan, false) };
	rows_begin_label(rows, rows_add_columns(rows, node_columns, ARRAY_SIZE(node_columns)));
	rows_text(rows, host_name());
	printer->host_label = rows_end_label(rows);
	if (layout->regions)
		rows_add_columns(rows, metric_region_columns, METRIC_REGION_COLUMNS);
	add_spread_columns(printer, rows);
	return printer;
}

static void free_sheet(struct sheet *sheet)
{
	metric_cells_free(sheet->cells);
	rows_free(sheet->rows);
}

void printer_free(struct printer *printer)
{
	free_sheet(&printer->sheet);
	free(printer);
}

static void put_extreme(const struct sheet *sheet, size_t index, double value)
{
	const struct metric_table *table = sheet->cells->table;
	char text[METRIC_VALUE_SIZE];

	if (table)
		metric_format_value(text, table->rows[index].metric->formula, value);
	else
		snprintf(text, sizeof(text), "%.0f", value);
	rows_double(sheet->rows, value, text);
}

/* A table shows a deviation as a share of the mean. */
static const char *format_spread(char text[METRIC_VALUE_SIZE], const struct spread *spread)
{
	snprintf(text, METRIC_VALUE_SIZE, "%.2f%%",
		 spread->mean ? 100 * spread_deviation(spread) / spread->mean : 0);
	return text;
}

static void put_spread(const struct sheet *sheet, size_t index, const struct runs *runs)
{
	const struct spread *value = &runs->values[index];
	char text[METRIC_VALUE_SIZE];

	rows_u64(sheet->rows, value->count);
	rows_double(sheet->rows, spread_deviation(value), format_spread(text, value));
	put_extreme(sheet, index, value->count ? value->least : NAN);
	put_extreme(sheet, index, value->count ? value->most : NAN);
	rows_double(sheet->rows, spread_deviation(&runs->bytes[index]), NULL);
	rows_double(sheet->rows, spread_deviation(&runs->ns) / NS_PER_S, NULL);
}

/* Returns counts to free once the rows have been put. */
static struct plan_count *compute(const struct printer *printer, const struct sheet *sheet,
				  const struct span *span)
{
	struct plan_count *means = span->runs ? runs_mean_counts(span->runs, printer->plan) : NULL;

	metric_cells_compute(sheet->cells, means ?: span->counts);
	if (means && sheet->cells->table)
		runs_set_means(span->runs, sheet->cells->table);
	return means;
}

/* A row of JSON or CSV. @region is NULL outside the rows of regions. */
static void put_data_row(const struct printer *printer, size_t index, const struct span *span,
			 const struct region *region)
{
	struct rows *rows = printer->sheet.rows;

	rows_time(rows, span->time_ns);
	metric_cells_put(printer->sheet.cells, index, span->summary);
	rows_label(rows, printer->host_label);
	rows_seconds(rows, span->unix_ns);
	if (region) {
		rows_text(rows, region->name);
		metric_put_region(rows, region, span->runs ? span->runs->count : 1);
	}
	for (size_t i = 0; printer->layout.regions && !region && i < METRIC_REGION_COLUMNS; i++)
		rows_null(rows);
	if (span->runs)
		put_spread(&printer->sheet, index, span->runs);
}

static void add_note(char notes[NOTES_SIZE], const char *note)
{
	size_t length = strlen(notes);

	snprintf(notes + length, NOTES_SIZE - length, "%s%s", length && *note ? ", " : "", note);
}

/* What follows the first cells of a table's row. */
static void finish_table_row(const struct printer *printer, const struct sheet *sheet, size_t index,
			     const struct span *span, bool left_open)
{
	const char *note = metric_cells_note(sheet->cells, index);
	uint64_t nr_runs = span->runs ? span->runs->values[index].count : 0;
	bool some_runs = nr_runs && nr_runs < printer->nr_runs;
	char notes[NOTES_SIZE];

	metric_cells_put(sheet->cells, index, span->summary);
	if (span->runs)
		put_spread(sheet, index, span->runs);
	if (some_runs || left_open) {
		*notes = '\0';
		if (some_runs)
			sprintf(notes, "in %" PRIu64 " of %" PRIu64 " runs", nr_runs,
				printer->nr_runs);
		add_note(notes, left_open ? "left open" : "");
		add_note(notes, note);
		note = notes;
	}
	rows_text(sheet->rows, note);
}

static void print_title(struct printer *printer, const struct span *span)
{
	char text[METRIC_VALUE_SIZE];

	if (printer->printed)
		fputc('\n', printer->out);
	printer->printed = true;
	if (span->runs && span->runs->count > 1)
		fprintf(printer->out,
			"Mean of %" PRIu64 " runs, whose times have a spread of %s:\n",
			span->runs->count, format_spread(text, &span->runs->ns));
	else if (span->summary)
		fputs("Whole run:\n", printer->out);
}

void print_span(struct printer *printer, const struct span *span)
{
	const struct sheet *sheet = &printer->sheet;
	struct plan_count *means;

	/* Rows of raw counts have no member that would tell a summary from an interval. */
	if (span->summary && !is_table(printer) && !sheet->cells->table)
		return;
	printer->nr_runs = span->runs ? span->runs->count : 1;
	means = compute(printer, sheet, span);
	if (is_table(printer))
		print_title(printer, span);
	for (size_t i = 0; i < sheet->cells->count; i++) {
		if (!is_table(printer)) {
			put_data_row(printer, i, span, NULL);
		} else if (!metric_cells_hidden(sheet->cells, i)) {
			rows_time(sheet->rows, span->time_ns);
			finish_table_row(printer, sheet, i, span, false);
		}
	}
	rows_flush(sheet->rows);
	free(means);
}

static void put_region_in_table(const struct printer *printer, const struct sheet *sheet,
				size_t label, const struct span *span, const struct region *region)
{
	for (size_t i = 0; i < sheet->cells->count; i++) {
		if (metric_cells_hidden_in_region(sheet->cells, i))
			continue;
		rows_label(sheet->rows, label);
		metric_put_region(sheet->rows, region, span->runs ? span->runs->count : 1);
		finish_table_row(printer, sheet, i, span, region_is_unfinished(region));
	}
}

/* Label number i is the name of region i. */
static struct sheet start_region_table(const struct printer *printer, const struct regions *regions)
{
	struct rows *rows =
		rows_new(printer->out, ROWS_TABLE, metric_region_columns, METRIC_REGION_COLUMNS);

	for (size_t i = 0; i < regions->count; i++) {
		rows_begin_label(rows, 0);
		rows_text(rows, regions->list[i].name);
		rows_end_label(rows);
	}
	fputc('\n', printer->out);
	return finish_table(printer, rows, true);
}

void print_regions(struct printer *printer, const struct span *whole, const struct regions *regions,
		   const struct runs *runs)
{
	struct sheet sheet;

	if (!regions->count)
		return;
	sheet = is_table(printer) ? start_region_table(printer, regions) : printer->sheet;
	for (size_t i = 0; i < regions->count; i++) {
		const struct region *region = &regions->list[i];
		const struct span span = { whole->time_ns, whole->unix_ns, region->counts,
					   runs ? &runs[i] : NULL, true };
		struct plan_count *means = compute(printer, &sheet, &span);

		if (is_table(printer))
			put_region_in_table(printer, &sheet, i, &span, region);
		for (size_t j = 0; !is_table(printer) && j < sheet.cells->count; j++)
			put_data_row(printer, j, &span, region);
		free(means);
	}
	rows_flush(sheet.rows);
	if (is_table(printer))
		free_sheet(&sheet);
}

void print_footer(struct printer *printer)
{
	const struct metric_table *table = printer->sheet.cells->table;
	bool shown = false;
	char *note;

	for (size_t i = 0; table && is_table(printer) && i < table->nr_rows; i++)
		shown |= isfinite(table->rows[i].capacity);
	note = shown ? plan_capacity_note(printer->plan) : NULL;
	if (!note)
		return;
	fputc('\n', printer->out);
	text_write(printer->out, TEXT_TERMINAL, note);
	fputc('\n', printer->out);
	free(note);
}
