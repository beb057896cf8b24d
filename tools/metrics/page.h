/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Within the printer: the same rows again and again, with new numbers.
 *
 * A row is a time, labels and values. Laying out and escaping text costs far more than reading the
 * counters, so the labels go through common/rows.h once, and each interval only joins pieces.
 */
#ifndef METRICS_PAGE_H
#define METRICS_PAGE_H

#include "common/rows.h"

/**
 * struct page_column - a column of values
 * @name: the heading, or the JSON member
 * @width: its width in a table; negative to align it to the left
 */
struct page_column {
	const char *name;
	int width;
};

struct page;

/* Every column of @values is shown. They must outlive the page. */
struct page *page_new(FILE *out, enum rows_format format, const struct rows_column *labels,
		      size_t nr_labels, const struct page_column *values, size_t nr_values);
void page_free(struct page *page);

/* Where to put the next row's labels. Give all rows before the first page_begin(). */
struct rows *page_labels(struct page *page);

/* Start an interval. Tables show the @title, which may be NULL. */
void page_begin(struct page *page, uint64_t time_ns, const char *title);
/* Start a row; each of its values must follow, in order. */
void page_row(struct page *page, size_t index);
void page_end(struct page *page);

/* Text that needs no quoting or escaping; NULL is a missing value. */
void page_word(struct page *page, const char *word);
/* The same, as a string in JSON. */
void page_string(struct page *page, const char *word);
void page_u64(struct page *page, uint64_t value);
/* NAN is a missing value. */
void page_double(struct page *page, double value);

/* As stpcpy(), for a number of up to 20 digits. printf() would cost more than counting does. */
char *append_u64(char *text, uint64_t value);

#endif
