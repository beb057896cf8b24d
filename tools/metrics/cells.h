/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A plan's metrics, or its raw counts, as cells in a command's rows. The command owns the rows and
 * their stream, and puts columns of its own before and after these.
 */
#ifndef METRICS_CELLS_H
#define METRICS_CELLS_H

#include "common/rows.h"
#include "regions.h"
#include "table.h"

#define METRIC_VALUE_SIZE 40
#define METRIC_NOTE_SIZE 96
#define METRIC_PLACE_COLUMNS 8
#define METRIC_REGION_COLUMNS 4

/* "12.34 GB/s", "612.0 ns", or "-" for NAN. Returns @text. */
char *metric_format_value(char text[METRIC_VALUE_SIZE], enum cspmu_formula formula, double value);
/* "12.34 GB", or "-" for NAN. Returns @text. */
char *metric_format_bytes(char text[METRIC_VALUE_SIZE], double bytes);
/* Such as "scaled from 50.0%, upper bound"; it may be empty. It is somewhere in @text. */
const char *metric_note(char text[METRIC_NOTE_SIZE], const struct metric_row *row);
/* "option", "file", "firmware", "link", "mixed" for a total of several, or NULL for no capacity. */
const char *metric_capacity_source(const struct plan *plan, const struct metric_row *row);

/* From "socket" to "dst", and a row's cells for them. */
extern const struct rows_column metric_place_columns[METRIC_PLACE_COLUMNS];
void metric_put_place(struct rows *rows, const struct metric_row *row);

/*
 * From "region" to "left_open". The caller puts the name, which in a table must be a label, and
 * metric_put_region() the rest: those of the mean run, if @region is a sum over several @runs.
 */
extern const struct rows_column metric_region_columns[METRIC_REGION_COLUMNS];
void metric_put_region(struct rows *rows, const struct region *region, uint64_t runs);

/**
 * struct metric_cells - the cells of each row of a plan
 * @count: how many rows there are: those of @table, or else one for each event
 * @table: the metrics, or NULL for raw counts. A caller may change their figures before it puts them.
 * @plan: private, like the rest
 * @counts: those of metric_cells_compute()
 * @rows: where the cells go
 * @in_table: that is a table
 * @first_label: that of row 0
 * @note: for metric_cells_note()
 */
struct metric_cells {
	size_t count;
	struct metric_table *table;
	const struct plan *plan;
	const struct plan_count *counts;
	struct rows *rows;
	bool in_table;
	size_t first_label;
	char note[METRIC_NOTE_SIZE];
};

/*
 * Add the columns from "metric" to "capacity_source", or from "pmu" to "running_ns", to @rows, with
 * labels. A table gets those that say something here, and BYTES only if @with_bytes.
 */
struct metric_cells *metric_cells_new(struct rows *rows, const struct plan *plan, bool with_bytes);
void metric_cells_free(struct metric_cells *cells);

/* Take the counts of some span, which must last until its rows have been put. Returns their number. */
size_t metric_cells_compute(struct metric_cells *cells, const struct plan_count *counts);
/* Whether this is a table, and the row is of a kind that tables leave out while it is idle. */
bool metric_cells_hidden(const struct metric_cells *cells, size_t index);
/* The same for a region, whose table leaves out every idle metric but dram_total. */
bool metric_cells_hidden_in_region(const struct metric_cells *cells, size_t index);
/* @summary: the span is made of intervals that have rows of their own. */
void metric_cells_put(struct metric_cells *cells, size_t index, bool summary);
/* For a table's NOTE column; empty in other formats. It lasts until the next call. */
const char *metric_cells_note(struct metric_cells *cells, size_t index);

#endif
