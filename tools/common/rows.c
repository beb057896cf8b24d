// SPDX-License-Identifier: GPL-2.0-only
/* Rows of values as an aligned table, JSON lines or CSV. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "decimal.h"
#include "rows.h"
#include "text.h"

/* Between a table's columns. */
#define GAP 2
#define MOST_DEPTH 16
/* A buffer has this much room past its end, so that short pieces are copied whole, without a call. */
#define SPARE DECIMAL_SIZE
/* The column of a stored cell that is the text of rows_below(). */
#define BELOW UINT32_MAX

struct buffer {
	char *bytes;
	size_t length;
	size_t room;
};

/**
 * struct column - a column in one format
 * @title: its heading or name, or NULL if this format leaves it out
 * @right: see &struct rows_column
 * @least_width: likewise
 * @width: in the present table
 * @lead: what goes before its value in JSON and CSV
 * @lead_length: its length
 */
struct column {
	const char *title;
	bool right;
	size_t least_width;
	size_t width;
	char *lead;
	size_t lead_length;
};

/* An escaped value that waits in rows.stored until the widths are known. */
struct cell {
	size_t start;
	uint32_t length;
	uint32_t width;
	uint32_t column;
};

/**
 * struct label - cells that are used again and again
 * @end_cell: its cells are those after the previous label's, up to this one
 * @end_column: the column after its last
 * @text: those cells, laid out
 * @blanks: what rows.blanks is after them
 */
struct label {
	size_t end_cell;
	size_t end_column;
	struct buffer text;
	size_t blanks;
};

/**
 * struct rows - the writer
 * @out: where to write
 * @format: how
 * @columns: the columns
 * @nr_columns: how many
 * @any_shown: one of them has a title
 * @last_shown: the last that has
 * @next: the column of the next cell
 * @started: the first row has begun
 * @headed: the headings are out, or JSON needs none
 * @storing: cells go to @cells, as they are of a label or of a table that is still to be measured
 * @text: output that is not yet written
 * @blanks: owed before the next text of a table, so that no line ends with any
 * @headings: their line, once a table with labels has had it
 * @time_ns: the last value of rows_time()
 * @time: and its digits
 * @stored: the text of @cells
 * @cells: see @storing
 * @nr_cells: how many
 * @labels: the labels
 * @nr_labels: how many
 * @closers: the brackets that end the JSON values that are open
 * @depth: how many
 * @comma: the next value inside those follows another
 */
struct rows {
	FILE *out;
	enum rows_format format;
	struct column *columns;
	size_t nr_columns;
	bool any_shown;
	size_t last_shown;
	size_t next;
	bool started;
	bool headed;
	bool storing;
	struct buffer text;
	size_t blanks;
	struct buffer headings;
	uint64_t time_ns;
	struct decimal time;
	struct buffer stored;
	struct cell *cells;
	size_t nr_cells;
	struct label *labels;
	size_t nr_labels;
	char closers[MOST_DEPTH];
	size_t depth;
	bool comma;
};

static __attribute__((noinline)) void grow(struct buffer *buffer)
{
	buffer->room = 2 * buffer->length + 1;
	buffer->bytes = xreallocarray(buffer->bytes, buffer->room + SPARE, 1);
}

/* Make a buffer @length bytes longer, and return where they are. */
static inline char *extend(struct buffer *buffer, size_t length)
{
	buffer->length += length;
	if (buffer->length >= buffer->room)
		grow(buffer);
	return buffer->bytes + buffer->length - length;
}

static inline void append(struct buffer *buffer, const char *text, size_t length)
{
	memcpy(extend(buffer, length), text, length);
}

static void write_text(struct rows *rows)
{
	if (rows->text.length)
		fwrite(rows->text.bytes, 1, rows->text.length, rows->out);
	rows->text.length = 0;
}

/* Add the blanks that are owed, and return the place for @length bytes, which are not none. */
static __always_inline char *pay_blanks(struct rows *rows, size_t length)
{
	size_t blanks = rows->blanks;
	char *place = extend(&rows->text, blanks + length);

	if (blanks <= SPARE)
		memset(place, ' ', SPARE);
	else
		memset(place, ' ', blanks);
	rows->blanks = 0;
	return place + blanks;
}

/* Add what surrounds a cell of @length bytes and @width places, and return where its text goes. */
static __always_inline char *place_cell(struct rows *rows, const struct column *column,
					size_t length, size_t width)
{
	size_t padding = column->width - MIN(width, column->width);
	char *place;

	if (rows->format != ROWS_TABLE) {
		place = extend(&rows->text, column->lead_length + length);
		return mempcpy(place, column->lead, column->lead_length);
	}
	rows->blanks += column->right ? padding : 0;
	place = length ? pay_blanks(rows, length) : NULL;
	rows->blanks += GAP + (column->right ? 0 : padding);
	return place;
}

static __always_inline void print_cell(struct rows *rows, const struct column *column,
				       const char *text, size_t length, size_t width)
{
	char *place = place_cell(rows, column, length, width);

	if (length)
		memcpy(place, text, length);
}

static inline void print_line_end(struct rows *rows)
{
	if (rows->format == ROWS_JSON && rows->nr_columns)
		*extend(&rows->text, 1) = '}';
	*extend(&rows->text, 1) = '\n';
	rows->blanks = 0;
}

static void print_stored(struct rows *rows, const struct cell *cell)
{
	print_cell(rows, &rows->columns[cell->column], rows->stored.bytes + cell->start,
		   cell->length, cell->width);
}

static void print_headings(struct rows *rows)
{
	enum text_style style = rows->format == ROWS_CSV ? TEXT_CSV : TEXT_TERMINAL;
	size_t start = rows->text.length;

	rows->headed = true;
	if (rows->headings.length) {
		append(&rows->text, rows->headings.bytes, rows->headings.length);
		return;
	}
	for (const struct column *c = rows->columns; c < rows->columns + rows->nr_columns; c++) {
		char *title = c->title ? text_escape(style, c->title) : NULL;

		if (title)
			print_cell(rows, c, title, strlen(title), text_width(title));
		free(title);
	}
	print_line_end(rows);
	if (rows->nr_labels)
		append(&rows->headings, rows->text.bytes + start, rows->text.length - start);
}

static void measure_columns(struct rows *rows)
{
	for (struct column *c = rows->columns; c < rows->columns + rows->nr_columns; c++)
		c->width = c->least_width;
	for (const struct cell *cell = rows->cells; cell < rows->cells + rows->nr_cells; cell++)
		if (cell->column != BELOW && cell->width > rows->columns[cell->column].width)
			rows->columns[cell->column].width = cell->width;
}

static void lay_out_labels(struct rows *rows)
{
	size_t cell = 0;

	measure_columns(rows);
	for (struct label *label = rows->labels; label < rows->labels + rows->nr_labels; label++) {
		while (cell < label->end_cell)
			print_stored(rows, &rows->cells[cell++]);
		label->text = rows->text;
		label->blanks = rows->blanks;
		rows->text = (struct buffer){};
		rows->blanks = 0;
	}
	rows->nr_cells = 0;
}

/* Before the first row, and before the first of each further table that has labels. */
static void start_rows(struct rows *rows)
{
	if (!rows->started)
		lay_out_labels(rows);
	rows->started = true;
	rows->storing = rows->format == ROWS_TABLE && !rows->nr_labels;
	rows->headed = rows->format == ROWS_JSON;
	if (!rows->headed && !rows->storing)
		print_headings(rows);
}

static void print_stored_table(struct rows *rows)
{
	measure_columns(rows);
	print_headings(rows);
	for (const struct cell *cell = rows->cells; cell < rows->cells + rows->nr_cells; cell++) {
		if (cell->column == BELOW) {
			append(&rows->text, rows->stored.bytes + cell->start, cell->length);
			continue;
		}
		print_stored(rows, cell);
		if (cell->column == rows->last_shown) {
			print_line_end(rows);
			write_text(rows);
		}
	}
	rows->nr_cells = rows->stored.length = 0;
}

size_t rows_add_columns(struct rows *rows, const struct rows_column *columns, size_t count)
{
	for (const struct rows_column *given = columns; given < columns + count; given++) {
		struct column *column = ARRAY_APPEND(rows->columns, rows->nr_columns);
		bool json = rows->format == ROWS_JSON;
		char *title;

		column->title = rows->format == ROWS_TABLE ? given->heading : given->name;
		if (!column->title)
			continue;
		title = text_escape(json ? TEXT_JSON : TEXT_TERMINAL, column->title);
		column->right = given->right;
		column->least_width = MAX(given->width, text_width(title));
		column->lead = json ? xasprintf("%c%s:", rows->any_shown ? ',' : '{', title) :
				      xstrdup(rows->any_shown ? "," : "");
		column->lead_length = strlen(column->lead);
		rows->any_shown = true;
		rows->last_shown = rows->nr_columns - 1;
		free(title);
	}
	return rows->nr_columns - count;
}

struct rows *rows_new(FILE *out, enum rows_format format, const struct rows_column *columns,
		      size_t count)
{
	struct rows *rows = xcalloc(1, sizeof(*rows));

	*rows = (struct rows){ .out = out, .format = format };
	if (count)
		rows_add_columns(rows, columns, count);
	return rows;
}

enum rows_format rows_format(const struct rows *rows)
{
	return rows->format;
}

bool rows_is_shown(const struct rows *rows)
{
	return rows->columns[rows->next].title;
}

void rows_flush(struct rows *rows)
{
	/* CSV has its headings even if it has no rows. */
	if (!rows->started && rows->format == ROWS_CSV)
		start_rows(rows);
	if (rows->storing && rows->nr_cells)
		print_stored_table(rows);
	write_text(rows);
	rows->headed &= rows->format != ROWS_TABLE;
}

void rows_free(struct rows *rows)
{
	if (!rows)
		return;
	rows_flush(rows);
	for (size_t i = 0; i < rows->nr_columns; i++)
		free(rows->columns[i].lead);
	for (size_t i = 0; i < rows->nr_labels; i++)
		free(rows->labels[i].text.bytes);
	free(rows->columns);
	free(rows->labels);
	free(rows->cells);
	free(rows->headings.bytes);
	free(rows->stored.bytes);
	free(rows->text.bytes);
	free(rows);
}

static inline void prepare(struct rows *rows)
{
	if (!rows->headed && !rows->storing)
		start_rows(rows);
}

/* The cells before @column have been given. */
static __always_inline void move_to(struct rows *rows, size_t column)
{
	rows->next = column < rows->nr_columns ? column : 0;
	if (rows->next || rows->storing)
		return;
	print_line_end(rows);
	if (!rows->nr_labels)
		write_text(rows);
}

static void print_nested(struct rows *rows, const char *text, size_t length, bool comma_after)
{
	append(&rows->text, ",", rows->comma);
	append(&rows->text, text, length);
	rows->comma = comma_after;
}

static void store(struct rows *rows, uint32_t column, const char *text, size_t length, size_t width)
{
	*ARRAY_APPEND(rows->cells, rows->nr_cells) =
		(struct cell){ rows->stored.length, length, width, column };
	append(&rows->stored, text, length);
}

void rows_below(struct rows *rows, const char *lines)
{
	if (rows->storing)
		store(rows, BELOW, lines, strlen(lines), 0);
}

/* @text is ready for the format, and takes @width places in a table. */
static void put(struct rows *rows, const char *text, size_t length, size_t width)
{
	const struct column *column;

	if (rows->depth) {
		print_nested(rows, text, length, true);
		return;
	}
	prepare(rows);
	column = &rows->columns[rows->next];
	if (column->title && rows->storing)
		store(rows, rows->next, text, length, width);
	else if (column->title)
		print_cell(rows, column, text, length, width);
	move_to(rows, rows->next + 1);
}

/* The usual case, which is worth a short way: the next cell is shown, and goes straight out. */
static inline bool is_direct(const struct rows *rows)
{
	return rows->headed && !rows->storing && !rows->depth && rows->columns[rows->next].title;
}

/* If this format leaves the next cell out, pass over it, so that nobody has to format it. */
static inline bool skip_hidden(struct rows *rows)
{
	if (rows->depth || rows_is_shown(rows))
		return false;
	prepare(rows);
	move_to(rows, rows->next + 1);
	return true;
}

static void put_word(struct rows *rows, const char *word)
{
	size_t length = strlen(word);

	put(rows, word, length, length);
}

void rows_null(struct rows *rows)
{
	put_word(rows, rows->format == ROWS_TABLE ? "-" : rows->format == ROWS_JSON ? "null" : "");
}

void rows_text(struct rows *rows, const char *text)
{
	static const enum text_style styles[] = {
		[ROWS_TABLE] = TEXT_TERMINAL, [ROWS_JSON] = TEXT_JSON, [ROWS_CSV] = TEXT_CSV
	};
	enum text_style style = styles[rows->format];
	char *escaped;

	if (text && !*text && style == TEXT_TERMINAL && is_direct(rows)) {
		place_cell(rows, &rows->columns[rows->next], 0, 0);
		move_to(rows, rows->next + 1);
		return;
	}
	if (skip_hidden(rows))
		return;
	if (!text) {
		rows_null(rows);
	} else if (style != TEXT_JSON && text_is_plain(style, text)) {
		put_word(rows, text);
	} else {
		escaped = text_escape(style, text);
		put(rows, escaped, strlen(escaped),
		    style == TEXT_TERMINAL ? text_width(escaped) : 0);
		free(escaped);
	}
}

void rows_texts(struct rows *rows, const char *const *texts, size_t count)
{
	struct buffer joined = {};

	if (skip_hidden(rows))
		return;
	if (rows->format == ROWS_JSON) {
		rows_begin_array(rows);
		for (size_t i = 0; i < count; i++)
			rows_text(rows, texts[i]);
		rows_end(rows);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		append(&joined, texts[i], strlen(texts[i]));
		append(&joined, i + 1 < count ? ", " : "\0", 2);
	}
	rows_text(rows, joined.bytes);
	free(joined.bytes);
}

void rows_bool(struct rows *rows, bool value)
{
	if (rows->format == ROWS_TABLE)
		put_word(rows, value ? "yes" : "no");
	else
		put_word(rows, value ? "true" : "false");
}

static __always_inline void put_number(struct rows *rows, const struct decimal *number)
{
	size_t length = number->length;
	const char *text = decimal_text(number);

	if (!is_direct(rows)) {
		put(rows, text, length, length);
		return;
	}
	memcpy(place_cell(rows, &rows->columns[rows->next], length, length), text, SPARE);
	move_to(rows, rows->next + 1);
}

static __always_inline void put_fixed(struct rows *rows, uint64_t value, int decimals,
				      bool negative)
{
	struct decimal number;

	decimal_set(&number, value, decimals, negative);
	put_number(rows, &number);
}

void rows_u64(struct rows *rows, uint64_t value)
{
	put_fixed(rows, value, 0, false);
}

void rows_s64(struct rows *rows, int64_t value)
{
	put_fixed(rows, value < 0 ? -(uint64_t)value : (uint64_t)value, 0, value < 0);
}

void rows_index(struct rows *rows, int64_t value)
{
	if (value < 0)
		rows_null(rows);
	else
		rows_u64(rows, value);
}

/* The commands never set LC_NUMERIC, so the decimal point is always a full stop. */
void rows_double(struct rows *rows, double value, const char *shown)
{
	bool table = rows->format == ROWS_TABLE;
	char digits[DECIMAL_SIZE];

	if (skip_hidden(rows))
		return;
	if (!isfinite(value)) {
		rows_null(rows);
	} else if (table && shown) {
		rows_text(rows, shown);
	} else if (!table && value >= 0 && value < 0x1p63 && value == (double)(uint64_t)value) {
		rows_u64(rows, value);
	} else {
		snprintf(digits, sizeof(digits), table ? "%.2f" : "%.15g", value);
		put_word(rows, digits);
	}
}

void rows_seconds(struct rows *rows, uint64_t ns)
{
	put_fixed(rows, ns, 9, false);
}

/* All rows of an interval have one time. */
void rows_time(struct rows *rows, uint64_t ns)
{
	bool table = rows->format == ROWS_TABLE;

	if (ns != rows->time_ns || !rows->time.length)
		decimal_set(&rows->time, table ? ns / NS_PER_MS : ns, table ? 3 : 9, false);
	rows->time_ns = ns;
	put_number(rows, &rows->time);
}

static void begin_nested(struct rows *rows, const char brackets[2])
{
	prepare(rows);
	if (!rows->depth && rows->nr_columns)
		print_cell(rows, &rows->columns[rows->next], "", 0, 0);
	print_nested(rows, brackets, 1, false);
	rows->closers[rows->depth++] = brackets[1];
}

void rows_begin_object(struct rows *rows)
{
	begin_nested(rows, "{}");
}

void rows_begin_array(struct rows *rows)
{
	begin_nested(rows, "[]");
}

void rows_member(struct rows *rows, const char *name)
{
	rows_text(rows, name);
	append(&rows->text, ":", 1);
	rows->comma = false;
}

void rows_end(struct rows *rows)
{
	append(&rows->text, &rows->closers[--rows->depth], 1);
	rows->comma = rows->depth;
	if (!rows->depth)
		move_to(rows, rows->next + 1);
	else if (rows->text.length > BUFSIZ)
		write_text(rows);
}

void rows_json(struct rows *rows, const char *json)
{
	put_word(rows, json);
}

void rows_begin_label(struct rows *rows, size_t first)
{
	rows->storing = true;
	rows->next = first;
}

size_t rows_end_label(struct rows *rows)
{
	*ARRAY_APPEND(rows->labels, rows->nr_labels) =
		(struct label){ rows->nr_cells, rows->next ?: rows->nr_columns };
	rows->storing = false;
	rows->next = 0;
	return rows->nr_labels - 1;
}

void rows_label(struct rows *rows, size_t label)
{
	const struct label *laid_out = &rows->labels[label];

	prepare(rows);
	if (laid_out->text.length)
		memcpy(pay_blanks(rows, laid_out->text.length), laid_out->text.bytes,
		       laid_out->text.length);
	rows->blanks += laid_out->blanks;
	move_to(rows, laid_out->end_column);
}
