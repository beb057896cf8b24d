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
 */
struct rows_column {
	const char *name;
	const char *heading;
	bool right;
};

struct rows;

struct rows *rows_new(FILE *out, enum rows_format format, const struct rows_column *columns,
		      size_t count);
void rows_flush(struct rows *rows);
void rows_free(struct rows *rows);

/* A missing value: null in JSON, empty in CSV, "-" in a table. */
void rows_null(struct rows *rows);
/* Any bytes; NULL is a missing value. */
void rows_text(struct rows *rows, const char *text);
void rows_bool(struct rows *rows, bool value);
void rows_u64(struct rows *rows, uint64_t value);
void rows_s64(struct rows *rows, int64_t value);
/* A table shows @shown, or two decimals if that is NULL. NaN and infinity are missing values. */
void rows_double(struct rows *rows, double value, const char *shown);
/* Nanoseconds as seconds, with every digit. */
void rows_seconds(struct rows *rows, uint64_t ns);

#endif
