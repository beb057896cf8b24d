/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Rows of values as an aligned table, JSON lines or CSV. Give the cells in order, left to right; a
 * row ends with its last column. JSON and CSV are written as they come, a table at rows_flush().
 */
#ifndef COMMON_ROWS_H
#define COMMON_ROWS_H

#include <stdio.h>

#include "util.h"

enum rows_format {
	ROWS_TABLE,
	ROWS_JSON,
	ROWS_CSV,
};

/**
 * struct rows_column - one column
 * @name: the JSON member and CSV heading, or NULL for a column that only tables show
 * @heading: the table heading, or NULL for a column that tables leave out
 * @right: align it to the right in a table
 * @width: its least width in a table
 */
struct rows_column {
	const char *name;
	const char *heading;
	bool right;
	unsigned int width;
};

struct rows;

/* The columns are copied, but not their strings. */
struct rows *rows_new(FILE *out, enum rows_format format, const struct rows_column *columns,
		      size_t count);
/* More columns, before the first row. Returns the index of the first of them. */
size_t rows_add_columns(struct rows *rows, const struct rows_column *columns, size_t count);
enum rows_format rows_format(const struct rows *rows);
/* Whether the next cell will be shown, for a caller who would rather not format it in vain. */
bool rows_is_shown(const struct rows *rows);
/* Write the rows so far; later ones start a new table. The caller flushes and checks the stream. */
void rows_flush(struct rows *rows);
/* Flush and release them. @rows may be NULL. */
void rows_free(struct rows *rows);

/* A missing value: null in JSON, empty in CSV, "-" in a table. */
void rows_null(struct rows *rows);
/* Any bytes; NULL is a missing value. */
void rows_text(struct rows *rows, const char *text);
/* An array in JSON; elsewhere the texts are joined by commas, and none is a missing value. */
void rows_texts(struct rows *rows, const char *const *texts, size_t count);
void rows_bool(struct rows *rows, bool value);
void rows_u64(struct rows *rows, uint64_t value);
void rows_s64(struct rows *rows, int64_t value);
/* A number such as a socket's, which is missing if it is negative. */
void rows_index(struct rows *rows, int64_t value);
/* A table shows @shown, or two decimals if that is NULL. NaN and infinity are missing values. */
void rows_double(struct rows *rows, double value, const char *shown);
/* Nanoseconds as seconds, with every digit. */
void rows_seconds(struct rows *rows, uint64_t ns);
/* The same, but a table shows only three decimals. */
void rows_time(struct rows *rows, uint64_t ns);
/* In a table without labels, put @lines under the row that has just ended. They must be escaped. */
void rows_below(struct rows *rows, const char *lines);

/*
 * For JSON only: a cell that is an object or an array, up to the matching rows_end(). Its values
 * are given as cells are, in an object each after its rows_member(). Rows that have no columns are
 * such values, one a line.
 */
void rows_begin_object(struct rows *rows);
void rows_begin_array(struct rows *rows);
void rows_member(struct rows *rows, const char *name);
void rows_end(struct rows *rows);
/* A value that is JSON already. */
void rows_json(struct rows *rows, const char *json);

/*
 * Labels are cells that come again in every interval. They are escaped and laid out once, because
 * that costs more than reading the counters. Before the first row, give each label's cells, from
 * the column @first on, between rows_begin_label() and rows_end_label(), which returns its number.
 * Numbers rise by one.
 *
 * With labels, no other cell is measured, so a table's other columns need their width; and every
 * format waits for rows_flush().
 */
void rows_begin_label(struct rows *rows, size_t first);
size_t rows_end_label(struct rows *rows);
void rows_label(struct rows *rows, size_t label);

#endif
