// SPDX-License-Identifier: GPL-2.0-only
/* Rows whose labels are laid out once, and whose values change. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "page.h"

#define TIME_WIDTH 8
#define GAP 2
/* Digits of a 64-bit number, with a decimal point. */
#define NUMBER_SIZE 24

struct piece {
	const char *text;
	size_t length;
};

struct page {
	FILE *out;
	enum rows_format format;
	const struct page_column *values;
	struct piece *leads; /* for each of those, what goes before it */
	size_t nr_values;
	size_t next;

	struct rows_column *label_columns;
	struct rows *label_rows; /* NULL once they are laid out */
	FILE *label_stream;
	char *label_text;
	size_t label_size;
	struct piece heading;
	struct piece *labels;
	size_t nr_labels;
	size_t rows_given;

	char time[sizeof("{\"time\":") + NUMBER_SIZE + GAP];
	size_t time_length;
	bool started;
	size_t blanks; /* owed before the next text, so that no line ends with any */
	char *text;
	size_t length;
	size_t room;
};

static struct piece lead_of(enum rows_format format, const struct page_column *column)
{
	char *text = format == ROWS_JSON ? xasprintf(",\"%s\":", column->name) : xstrdup(",");

	return (struct piece){ text, strlen(text) };
}

struct page *page_new(FILE *out, enum rows_format format, const struct rows_column *labels,
		      size_t nr_labels, const struct page_column *values, size_t nr_values)
{
	struct page *page = xcalloc(1, sizeof(*page));

	*page = (struct page){
		.out = out, .format = format, .values = values, .nr_values = nr_values
	};
	page->leads = xcalloc(nr_values, sizeof(*page->leads));
	for (size_t i = 0; i < nr_values; i++)
		page->leads[i] = lead_of(format, &values[i]);
	/* A table's last column is not padded, so one more follows the labels, and is cut off. */
	page->label_columns = xcalloc(nr_labels + 1, sizeof(*labels));
	memcpy(page->label_columns, labels, nr_labels * sizeof(*labels));
	page->label_columns[nr_labels].heading = "-";
	page->label_stream = open_memstream(&page->label_text, &page->label_size);
	if (!page->label_stream)
		die("out of memory");
	page->label_rows = rows_new(page->label_stream, format, page->label_columns, nr_labels + 1);
	return page;
}

struct rows *page_labels(struct page *page)
{
	if (page->rows_given++)
		rows_null(page->label_rows);
	return page->label_rows;
}

static void lay_out_labels(struct page *page)
{
	if (page->rows_given)
		rows_null(page->label_rows);
	rows_free(page->label_rows);
	page->label_rows = NULL;
	if (fclose(page->label_stream))
		die("out of memory");
	for (char *line = page->label_text, *end; (end = strchr(line, '\n')); line = end + 1) {
		struct piece piece = { line, end - line };

		if (page->format == ROWS_JSON)
			piece = (struct piece){ line + 1, piece.length - 2 };
		if (page->format == ROWS_TABLE)
			piece.length = (char *)memrchr(line, '-', piece.length) - line - GAP;
		if (page->format != ROWS_JSON && line == page->label_text)
			page->heading = piece;
		else
			*ARRAY_APPEND(page->labels, page->nr_labels) = piece;
	}
}

void page_free(struct page *page)
{
	if (page->label_rows)
		lay_out_labels(page);
	for (size_t i = 0; i < page->nr_values; i++)
		free((char *)page->leads[i].text);
	free(page->leads);
	free(page->label_columns);
	free(page->label_text);
	free(page->labels);
	free(page->text);
	free(page);
}

static inline char *extend(struct page *page, size_t length)
{
	page->length += length;
	if (page->length > page->room) {
		page->room = 2 * page->length;
		page->text = xreallocarray(page->text, page->room, 1);
	}
	return page->text + page->length - length;
}

static inline void put(struct page *page, const char *text, size_t length)
{
	if (length)
		memcpy(extend(page, length), text, length);
}

static void put_text(struct page *page, const char *text)
{
	put(page, text, strlen(text));
}

/* Write at least @least digits, so that they end at @end. Returns where they start. */
static char *digits_before(char *end, uint64_t value, int least)
{
	char *start = end;

	do {
		*--start = '0' + value % 10;
		value /= 10;
	} while (value);
	while (end - start < least)
		*--start = '0';
	return start;
}

char *append_u64(char *text, uint64_t value)
{
	char digits[NUMBER_SIZE], *end = digits + sizeof(digits);
	char *start = digits_before(end, value, 1);

	text = mempcpy(text, start, end - start);
	*text = '\0';
	return text;
}

static void put_in_table(struct page *page, int width, const char *text, size_t length)
{
	size_t padding = (size_t)abs(width) > length ? abs(width) - length : 0;

	page->blanks += GAP + (width > 0 ? padding : 0);
	if (length) {
		memset(extend(page, page->blanks), ' ', page->blanks);
		put(page, text, length);
		page->blanks = 0;
	}
	page->blanks += width > 0 ? 0 : padding;
}

static void put_value(struct page *page, const char *text, size_t length)
{
	const struct piece *lead = &page->leads[page->next];

	if (page->format == ROWS_TABLE) {
		put_in_table(page, page->values[page->next].width, text, length);
	} else {
		put(page, lead->text, lead->length);
		put(page, text, length);
	}
	if (++page->next < page->nr_values)
		return;
	if (page->format == ROWS_JSON)
		put(page, "}", 1);
	put(page, "\n", 1);
	page->next = page->blanks = 0;
}

void page_word(struct page *page, const char *word)
{
	if (!word)
		word = page->format == ROWS_TABLE ? "-" : page->format == ROWS_JSON ? "null" : "";
	put_value(page, word, strlen(word));
}

void page_string(struct page *page, const char *word)
{
	char quoted[64] = "\"";
	size_t length = strnlen(word, sizeof(quoted) - 2);

	memcpy(quoted + 1, word, length);
	quoted[length + 1] = '"';
	if (page->format == ROWS_JSON)
		put_value(page, quoted, length + 2);
	else
		page_word(page, word);
}

void page_u64(struct page *page, uint64_t value)
{
	char digits[NUMBER_SIZE], *end = digits + sizeof(digits);
	char *start = digits_before(end, value, 1);

	put_value(page, start, end - start);
}

void page_double(struct page *page, double value)
{
	char digits[32];

	if (!isfinite(value))
		page_word(page, NULL);
	else if (value >= 0 && value < 1e15 && value == floor(value))
		page_u64(page, value);
	else
		put_value(page, digits, snprintf(digits, sizeof(digits), "%.15g", value));
}

static void put_headings(struct page *page)
{
	bool table = page->format == ROWS_TABLE;

	put_text(page, table ? "    TIME  " : "time,");
	put(page, page->heading.text, page->heading.length);
	for (size_t i = 0; i < page->nr_values; i++)
		page_word(page, page->values[i].name);
}

/* What each row starts with. A table has milliseconds, and the other formats every digit. */
static void set_time(struct page *page, uint64_t ns)
{
	bool table = page->format == ROWS_TABLE;
	char digits[NUMBER_SIZE], *end = digits + sizeof(digits), *start, *next;

	start = table ? digits_before(end, ns % NS_PER_S / NS_PER_MS, 3) :
			digits_before(end, ns % NS_PER_S, 9);
	*--start = '.';
	start = digits_before(start, ns / NS_PER_S, 1);
	while (table && end - start < TIME_WIDTH)
		*--start = ' ';
	next = stpcpy(page->time, page->format == ROWS_JSON ? "{\"time\":" : "");
	next = stpcpy(mempcpy(next, start, end - start), table ? "  " : ",");
	page->time_length = next - page->time;
}

void page_begin(struct page *page, uint64_t time_ns, const char *title)
{
	bool table = page->format == ROWS_TABLE;

	if (page->label_rows)
		lay_out_labels(page);
	set_time(page, time_ns);
	if (table && page->started)
		put(page, "\n", 1);
	if (table && title)
		put_text(page, title);
	if (table || (page->format == ROWS_CSV && !page->started))
		put_headings(page);
	page->started = true;
}

void page_row(struct page *page, size_t index)
{
	put(page, page->time, page->time_length);
	put(page, page->labels[index].text, page->labels[index].length);
}

void page_end(struct page *page)
{
	if (page->length)
		fwrite(page->text, 1, page->length, page->out);
	page->length = 0;
}
