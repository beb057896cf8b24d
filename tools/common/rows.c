// SPDX-License-Identifier: GPL-2.0-only
/* Rows of values as an aligned table, JSON lines or CSV. */
#include <inttypes.h>
#include <libsmartcols/libsmartcols.h>
#include <math.h>
#include <stdlib.h>

#include "message.h"
#include "rows.h"
#include "text.h"

struct rows {
	FILE *out;
	enum rows_format format;
	const struct rows_column *columns;
	size_t count;
	size_t next; /* the column of the next cell */
	size_t written; /* cells of this row that the format shows */
	struct libscols_table *table;
	struct libscols_line *line;
};

static void start_table(struct rows *rows)
{
	rows->table = scols_new_table();
	if (!rows->table)
		die("out of memory");
	scols_table_set_stream(rows->table, rows->out);
	/* Never cut or wrap a value to fit the terminal. The text is escaped already. */
	scols_table_set_termforce(rows->table, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noencoding(rows->table, 1);
	scols_table_set_column_separator(rows->table, "  ");
	for (const struct rows_column *c = rows->columns; c < rows->columns + rows->count; c++)
		if (c->heading && !scols_table_new_column(rows->table, c->heading, 0,
							  c->right ? SCOLS_FL_RIGHT : 0))
			die("out of memory");
}

/**
 * rows_new() - start a set of rows; for CSV, this writes the headings
 * @out: where to write
 * @format: how
 * @columns: the columns, which must outlive the result
 * @count: how many there are
 *
 * Return: a handle for rows_free().
 */
struct rows *rows_new(FILE *out, enum rows_format format, const struct rows_column *columns,
		      size_t count)
{
	struct rows *rows = xcalloc(1, sizeof(*rows));

	*rows = (struct rows){ .out = out, .format = format, .columns = columns, .count = count };
	if (format == ROWS_TABLE)
		start_table(rows);
	if (format == ROWS_CSV)
		for (size_t i = 0; i < count; i++)
			rows_text(rows, columns[i].name);
	return rows;
}

/**
 * rows_flush() - print the table so far, if it has rows; later rows start a new one
 * @rows: the rows
 *
 * The stream itself is left for the caller to flush and check.
 */
void rows_flush(struct rows *rows)
{
	if (!rows->table || scols_table_is_empty(rows->table))
		return;
	scols_print_table(rows->table);
	scols_table_remove_lines(rows->table);
}

/**
 * rows_free() - flush the rows and release them
 * @rows: the rows, or NULL
 */
void rows_free(struct rows *rows)
{
	if (!rows)
		return;
	rows_flush(rows);
	scols_unref_table(rows->table);
	free(rows);
}

static void table_cell(struct rows *rows, const char *value)
{
	if (!rows->written)
		rows->line = scols_table_new_line(rows->table, NULL);
	if (!rows->line ||
	    scols_line_refer_data(rows->line, rows->written++, text_escape(TEXT_TERMINAL, value)))
		die("out of memory");
}

static void stream_cell(struct rows *rows, const char *name, const char *value, bool is_text)
{
	bool json = rows->format == ROWS_JSON;

	if (rows->written++)
		fputc(',', rows->out);
	else if (json)
		fputc('{', rows->out);
	if (json) {
		text_write(rows->out, TEXT_JSON, name);
		fputc(':', rows->out);
	}
	if (!value)
		fputs(json ? "null" : "", rows->out);
	else if (is_text)
		text_write(rows->out, json ? TEXT_JSON : TEXT_CSV, value);
	else
		fputs(value, rows->out);
}

static void cell(struct rows *rows, const char *value, bool is_text)
{
	const struct rows_column *column = &rows->columns[rows->next++];

	if (rows->table && column->heading)
		table_cell(rows, value ?: "-");
	else if (!rows->table && column->name)
		stream_cell(rows, column->name, value, is_text);

	if (rows->next < rows->count)
		return;
	if (!rows->table)
		fputs(rows->format == ROWS_JSON ? "}\n" : "\n", rows->out);
	rows->next = 0;
	rows->written = 0;
}

void rows_null(struct rows *rows)
{
	cell(rows, NULL, false);
}

void rows_text(struct rows *rows, const char *text)
{
	cell(rows, text, true);
}

void rows_bool(struct rows *rows, bool value)
{
	if (rows->table)
		cell(rows, value ? "yes" : "no", false);
	else
		cell(rows, value ? "true" : "false", false);
}

void rows_u64(struct rows *rows, uint64_t value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	cell(rows, digits, false);
}

void rows_s64(struct rows *rows, int64_t value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRId64, value);
	cell(rows, digits, false);
}

/* The commands set only LC_CTYPE, so the decimal point is always a full stop. */
void rows_double(struct rows *rows, double value, const char *shown)
{
	char digits[40];

	if (!isfinite(value)) {
		rows_null(rows);
	} else if (rows->table && shown) {
		cell(rows, shown, true);
	} else {
		snprintf(digits, sizeof(digits), rows->table ? "%.2f" : "%.15g", value);
		cell(rows, digits, false);
	}
}

void rows_seconds(struct rows *rows, uint64_t ns)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%" PRIu64 ".%09" PRIu64, ns / NS_PER_S, ns % NS_PER_S);
	cell(rows, digits, false);
}
