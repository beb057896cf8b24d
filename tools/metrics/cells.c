// SPDX-License-Identifier: GPL-2.0-only
/* Metrics and raw counts as cells of rows. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cells.h"
#include "common/decimal.h"

enum {
	SOCKET,
	PMU,
	PORT,
	DEVICE,
	DEVICE_NAME,
	RANGE,
	SRC,
	DST
};

const struct rows_column metric_place_columns[METRIC_PLACE_COLUMNS] = {
	[SOCKET] = { "socket", "SOCKET", true },
	[PMU] = { "pmu", "PMU" },
	[PORT] = { "port", "PORT", true },
	[DEVICE] = { "device", "DEVICE" },
	[DEVICE_NAME] = { "device_name", "NAME" },
	[RANGE] = { "range", "RANGE" },
	[SRC] = { "src", "SRC" },
	[DST] = { "dst", "DST" },
};

const struct rows_column metric_region_columns[METRIC_REGION_COLUMNS] = {
	{ "region", "REGION" },
	{ "calls", "CALLS", true, 7 },
	{ "seconds", "SECONDS", true, 11 },
	{ "left_open" },
};

static const struct rows_column name_column = { "metric", "METRIC" };
static const struct rows_column flag_columns[] = { { "confirmed" }, { "inferred" }, { "total" } };

/* What follows those in JSON and CSV. */
static const struct rows_column data_columns[] = {
	{ "value" },	       { "unit" },     { "bytes" },
	{ "link_share" },      { "coverage" }, { "summary" },
	{ "upper_bound" },     { "capacity" }, { "capacity_share" },
	{ "capacity_source" },
};

/* And in a table. */
enum {
	BYTES,
	VALUE,
	UNIT,
	SHARE,
	CAPACITY,
	TABLE_COLUMNS
};

static const struct rows_column table_columns[TABLE_COLUMNS] = {
	[BYTES] = { NULL, "BYTES", true, 9 },	     [VALUE] = { NULL, "VALUE", true, 8 },
	[UNIT] = { NULL, "UNIT", false, 4 },	     [SHARE] = { NULL, "OF CAPACITY", true },
	[CAPACITY] = { NULL, "CAPACITY", true, 11 },
};

static const struct rows_column event_columns[] = {
	{ "pmu", "PMU" },
	{ "socket" },
	{ "event", "EVENT" },
	{ "count", "COUNT", true, 15 },
};

static const struct rows_column event_time_columns[] = { { "enabled_ns" }, { "running_ns" } };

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

char *metric_format_bytes(char text[METRIC_VALUE_SIZE], double bytes)
{
	*strchrnul(metric_format_value(text, CSPMU_FORMULA_BANDWIDTH, bytes), '/') = '\0';
	return text;
}

/* Like stpcpy(). The percentage is rounded down, so that nothing short of the whole is 100%. */
static char *append_share(char *text, double share)
{
	return stpcpy(decimal_append(text, share * 1000, 1), "%");
}

const char *metric_note(char text[METRIC_NOTE_SIZE], const struct metric_row *row)
{
	char *end = stpcpy(text, row->coverage ? "" : ", not counted");

	if (row->coverage && row->coverage < 1)
		end = append_share(stpcpy(end, ", scaled from "), row->coverage);
	end = stpcpy(end, row->upper_bound ? ", upper bound" : "");
	end = stpcpy(end, row->metric->confirmed ? "" : ", unconfirmed");
	stpcpy(end, row->place.inferred ? ", port inferred" : "");
	return *text ? text + 2 : text;
}

static const char *count_note(char text[METRIC_NOTE_SIZE], const struct plan_count *count)
{
	double coverage;
	char *end;

	if (!count->running_ns || count->running_ns >= count->enabled_ns)
		return count->running_ns ? "" : "not counted";
	coverage = (double)count->running_ns / count->enabled_ns;
	end = append_share(stpcpy(text, "in "), coverage);
	end = stpcpy(end, " of the time; scales to ");
	end = decimal_append(end, MIN(count->count / coverage, 1e19), 0);
	*end = '\0';
	return text;
}

/* A total never has the place of a row above it, even where all of those share it. */
void metric_put_place(struct rows *rows, const struct metric_row *row)
{
	if (row->total && rows_format(rows) == ROWS_TABLE)
		rows_text(rows, formula_info[row->metric->formula].adds_up ? "total" : "mean");
	else
		rows_index(rows, row->total ? -1 : row->socket);
	rows_text(rows, row->total ? NULL : row->pmu);
	rows_index(rows, row->total ? -1 : row->place.port);
	rows_text(rows, row->place.device);
	rows_text(rows, row->place.device_name);
	rows_text(rows, row->place.range);
	rows_text(rows, row->place.src);
	rows_text(rows, row->place.dst);
}

void metric_put_region(struct rows *rows, const struct region *region, uint64_t runs)
{
	double calls = (double)region->calls / runs;
	uint64_t ns = region->time_ns / runs;
	char text[METRIC_VALUE_SIZE];

	snprintf(text, sizeof(text), "%.*f", region->calls % runs ? 1 : 0, calls);
	rows_double(rows, calls, text);
	if (rows_format(rows) == ROWS_TABLE) {
		snprintf(text, sizeof(text), "%.6f", (double)ns / NS_PER_S);
		rows_text(rows, text);
	} else {
		rows_seconds(rows, ns);
	}
	rows_bool(rows, region_is_unfinished(region));
}

/* A table has the columns that were asked for, and those that say something. */
static void add_place_columns(struct rows *rows, const struct metric_table *table)
{
	bool said[METRIC_PLACE_COLUMNS] = { [SOCKET] = true };

	for (const struct metric_row *row = table->rows; row < table->rows + table->nr_rows;
	     row++) {
		/* A device's address says enough, and the PMU's name is long. */
		said[PMU] |= row->metric->apart || table->by & (BY_PMU | BY_PORT) ||
			     (table->by & BY_DEVICE && !row->total && row->place.port < 0);
		said[PORT] |= row->place.port >= 0 && table->by & BY_PORT;
		said[DEVICE] |= !!row->place.device;
		said[DEVICE_NAME] |= !!row->place.device_name;
		said[RANGE] |= !!row->place.range;
		said[SRC] |= row->place.src && table->by & BY_SRC;
		said[DST] |= row->place.dst && table->by & BY_DST;
	}
	for (size_t i = 0; i < METRIC_PLACE_COLUMNS; i++) {
		struct rows_column column = metric_place_columns[i];

		column.heading = said[i] ? column.heading : NULL;
		rows_add_columns(rows, &column, 1);
	}
}

static void add_table_columns(struct rows *rows, const struct metric_table *table, bool with_bytes)
{
	struct rows_column columns[TABLE_COLUMNS];
	bool links = false, capacities = false;

	memcpy(columns, table_columns, sizeof(columns));
	for (const struct metric_row *row = table->rows; row < table->rows + table->nr_rows;
	     row++) {
		links |= !!row->place.link;
		capacities |= !row->place.link && isfinite(row->capacity);
		columns[UNIT].width =
			MAX(columns[UNIT].width, strlen(formula_info[row->metric->formula].unit));
	}
	if (!with_bytes)
		columns[BYTES].heading = NULL;
	if (!capacities) {
		columns[SHARE].heading = links ? "OF LINK" : NULL;
		columns[CAPACITY].heading = NULL;
	}
	rows_add_columns(rows, columns, TABLE_COLUMNS);
}

/* Returns the last label. */
static size_t add_metrics(struct rows *rows, const struct metric_table *table, bool with_bytes)
{
	size_t first = rows_add_columns(rows, &name_column, 1), label = 0;

	add_place_columns(rows, table);
	rows_add_columns(rows, flag_columns, ARRAY_SIZE(flag_columns));
	if (rows_format(rows) == ROWS_TABLE)
		add_table_columns(rows, table, with_bytes);
	else
		rows_add_columns(rows, data_columns, ARRAY_SIZE(data_columns));
	for (const struct metric_row *row = table->rows; row < table->rows + table->nr_rows;
	     row++) {
		rows_begin_label(rows, first);
		rows_text(rows, row->metric->name);
		metric_put_place(rows, row);
		rows_bool(rows, row->metric->confirmed);
		rows_bool(rows, row->place.inferred);
		rows_bool(rows, row->total);
		label = rows_end_label(rows);
	}
	return label;
}

/* Returns the last label. */
static size_t add_events(struct rows *rows, const struct plan *plan)
{
	size_t first = rows_add_columns(rows, event_columns, ARRAY_SIZE(event_columns)), label = 0;

	if (rows_format(rows) != ROWS_TABLE)
		rows_add_columns(rows, event_time_columns, ARRAY_SIZE(event_time_columns));
	for (const struct plan_event *event = plan->events; event < plan->events + plan->nr_events;
	     event++) {
		rows_begin_label(rows, first);
		rows_text(rows, plan->pmus[event->pmu].name);
		rows_index(rows, plan->pmus[event->pmu].socket);
		rows_text(rows, event->name);
		label = rows_end_label(rows);
	}
	return label;
}

struct metric_cells *metric_cells_new(struct rows *rows, const struct plan *plan, bool with_bytes)
{
	struct metric_cells *cells = xcalloc(1, sizeof(*cells));
	size_t last;

	*cells = (struct metric_cells){ .count = plan->nr_events,
					.plan = plan,
					.rows = rows,
					.in_table = rows_format(rows) == ROWS_TABLE };
	if (plan->nr_meters) {
		cells->table = metric_table_new(plan, plan->by);
		cells->count = cells->table->nr_rows;
	}
	last = cells->table ? add_metrics(rows, cells->table, with_bytes) : add_events(rows, plan);
	cells->first_label = last + 1 - cells->count;
	return cells;
}

void metric_cells_free(struct metric_cells *cells)
{
	if (cells)
		metric_table_free(cells->table);
	free(cells);
}

size_t metric_cells_compute(struct metric_cells *cells, const struct plan_count *counts)
{
	cells->counts = counts;
	if (cells->table)
		metric_table_compute(cells->table, counts);
	return cells->count;
}

/* The rest of a PMU's ports, and each requester's part of a total, are mostly idle. */
bool metric_cells_hidden(const struct metric_cells *cells, size_t index)
{
	const struct metric_row *row;
	bool is_other, is_part;

	if (!cells->table || !cells->in_table)
		return false;
	row = &cells->table->rows[index];
	is_other = !row->total && !strcmp(row->place.device ?: "", PLACE_OTHER);
	is_part = row->place.src && !(cells->table->by & (BY_SRC | BY_PMU));
	if (!formula_info[row->metric->formula].adds_up)
		return is_other && row->coverage && isnan(row->value);
	return (is_other || is_part) && !row->value;
}

static bool is_idle(const struct metric_row *row)
{
	return row->coverage && !(row->value > 0) && strcmp(row->metric->name, DRAM_TOTAL);
}

/* A region in which everything was idle keeps its rows, or its calls and time would go with them. */
bool metric_cells_hidden_in_region(const struct metric_cells *cells, size_t index)
{
	if (!cells->table || !cells->in_table)
		return false;
	for (size_t i = 0; is_idle(&cells->table->rows[index]) && i < cells->count; i++)
		if (!is_idle(&cells->table->rows[i]))
			return true;
	return metric_cells_hidden(cells, index);
}

static void put_in_table(struct rows *rows, const struct metric_row *row)
{
	char text[METRIC_VALUE_SIZE], *unit;

	rows_text(rows, rows_is_shown(rows) ? metric_format_bytes(text, row->bytes) : NULL);
	unit = metric_format_value(text, row->metric->formula, row->value);
	rows_text(rows, strsep(&unit, " "));
	rows_text(rows, unit ?: formula_info[row->metric->formula].unit);
	if (isfinite(row->capacity_share))
		snprintf(text, sizeof(text), "%.1f%%", 100 * row->capacity_share);
	rows_double(rows, row->capacity_share, text);
	rows_double(rows, row->capacity,
		    metric_format_value(text, CSPMU_FORMULA_BANDWIDTH, row->capacity));
}

const char *metric_capacity_source(const struct plan *plan, const struct metric_row *row)
{
	static const char *const names[CAPACITY_SOURCES] = {
		[CAPACITY_FROM_OPTION] = "option",
		[CAPACITY_FROM_FILE] = "file",
		[CAPACITY_FROM_FIRMWARE] = "firmware",
	};
	const char *name = NULL;

	if (!isfinite(row->capacity))
		return NULL;
	for (const struct plan_capacity *capacity = plan->capacities;
	     capacity < plan->capacities + plan->nr_capacities; capacity++)
		if (&plan->metrics[capacity->metric] == row->metric &&
		    (row->socket < 0 || row->socket == capacity->socket))
			name = !name || name == names[capacity->source] ? names[capacity->source] :
									  "mixed";
	return row->place.link ? "link" : name;
}

static void put_data(const struct metric_cells *cells, const struct metric_row *row, bool summary)
{
	struct rows *rows = cells->rows;

	rows_double(rows, row->value, NULL);
	rows_text(rows, formula_info[row->metric->formula].unit);
	rows_double(rows, row->bytes, NULL);
	rows_double(rows, row->link_share, NULL);
	rows_double(rows, row->coverage, NULL);
	rows_bool(rows, summary);
	rows_bool(rows, row->upper_bound);
	rows_double(rows, row->capacity, NULL);
	rows_double(rows, row->capacity_share, NULL);
	rows_text(rows, metric_capacity_source(cells->plan, row));
}

static void put_count(const struct metric_cells *cells, const struct plan_count *count)
{
	struct rows *rows = cells->rows;

	if (count->running_ns)
		rows_u64(rows, count->count);
	else
		rows_null(rows);
	if (cells->in_table)
		return;
	rows_u64(rows, count->enabled_ns);
	rows_u64(rows, count->running_ns);
}

void metric_cells_put(struct metric_cells *cells, size_t index, bool summary)
{
	rows_label(cells->rows, cells->first_label + index);
	if (!cells->table)
		put_count(cells, &cells->counts[index]);
	else if (cells->in_table)
		put_in_table(cells->rows, &cells->table->rows[index]);
	else
		put_data(cells, &cells->table->rows[index], summary);
}

const char *metric_cells_note(struct metric_cells *cells, size_t index)
{
	if (!cells->in_table)
		return "";
	return cells->table ? metric_note(cells->note, &cells->table->rows[index]) :
			      count_note(cells->note, &cells->counts[index]);
}
