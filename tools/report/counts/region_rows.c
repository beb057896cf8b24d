// SPDX-License-Identifier: GPL-2.0-only
/* The rows of regions, as "cspmu stat --regions" prints them. */
#include "counts/region_rows.h"

#include "counts/labels.h"

/* The label with the number i is the name of region i. */
static void start_table(struct region_rows *printer, const struct regions *regions)
{
	struct rows *rows =
		rows_new(stdout, ROWS_TABLE, metric_region_columns, METRIC_REGION_COLUMNS);

	for (size_t i = 0; i < regions->count; i++) {
		rows_begin_label(rows, 0);
		rows_text(rows, regions->list[i].name);
		rows_end_label(rows);
	}
	printer->rows = rows;
	printer->cells = metric_cells_new(rows, printer->recording->plan, true);
	rows_add_columns(rows, &note_column, 1);
}

static void start_data(struct region_rows *printer)
{
	printer->rows = rows_new(stdout, printer->recording->options->format, &time_column, 1);
	printer->cells = metric_cells_new(printer->rows, printer->recording->plan, false);
	rows_add_columns(printer->rows, host_columns, ARRAY_SIZE(host_columns));
	rows_add_columns(printer->rows, metric_region_columns, METRIC_REGION_COLUMNS);
}

static void put_in_table(struct region_rows *printer, const struct region *region, size_t label)
{
	for (size_t i = 0; i < printer->cells->count; i++) {
		if (metric_cells_hidden_in_region(printer->cells, i))
			continue;
		rows_label(printer->rows, label);
		metric_put_region(printer->rows, region, 1);
		metric_cells_put(printer->cells, i, false);
		rows_text(printer->rows,
			  label_join(region_is_unfinished(region) ? "left open" : NULL,
				     metric_cells_note(printer->cells, i)));
	}
}

static void put_data(struct region_rows *printer, const struct region *region, u64 end_ns,
		     bool summary)
{
	for (size_t i = 0; i < printer->cells->count; i++) {
		rows_seconds(printer->rows, end_ns);
		metric_cells_put(printer->cells, i, summary);
		label_put_host(printer->rows, printer->recording, end_ns);
		rows_text(printer->rows, region->name);
		metric_put_region(printer->rows, region, 1);
	}
}

void region_rows_print(struct region_rows *printer, const struct regions *regions, u64 end_ns,
		       bool summary)
{
	bool table = printer->recording->options->format == ROWS_TABLE;

	if (table)
		start_table(printer, regions);
	else if (!printer->rows)
		start_data(printer);
	for (size_t i = 0; i < regions->count; i++) {
		struct region region = regions->list[i];

		/* It is no fault for a region to go on in the next interval. */
		region.active &= summary;
		metric_cells_compute(printer->cells, region.counts);
		if (table)
			put_in_table(printer, &region, i);
		else
			put_data(printer, &region, end_ns, summary);
		if (!table)
			rows_flush(printer->rows);
	}
	if (table)
		region_rows_end(printer);
}

void region_rows_end(struct region_rows *printer)
{
	metric_cells_free(printer->cells);
	rows_free(printer->rows);
	*printer = (struct region_rows){ printer->recording };
}
