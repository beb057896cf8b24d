/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The data that the page's script reads: JSON in memory, whose size is known as it grows. Each
 * function adds the member @name to the open object or, if @name is NULL, an element to the open array.
 */
#ifndef REPORT_PAGE_DATA_H
#define REPORT_PAGE_DATA_H

#include "common/containers.h"
#include "common/rows.h"

/* The most that data_column() takes for a usual number and its comma. */
#define DATA_COLUMN_BYTES 9

/* @text and @size are valid after data_size(). */
struct page_data {
	struct rows *json;
	FILE *stream;
	char *text;
	size_t size;
};

void data_init(struct page_data *data);
void data_free(struct page_data *data);
size_t data_size(struct page_data *data);

void data_begin_object(struct page_data *data, const char *name);
void data_begin_array(struct page_data *data, const char *name);
void data_end(struct page_data *data);

/* Any bytes; NULL is null. */
void data_text(struct page_data *data, const char *name, const char *text);
/* NAN is null. */
void data_number(struct page_data *data, const char *name, double value);
void data_seconds(struct page_data *data, const char *name, u64 ns);
/* An array of numbers with six digits each, or just one number if they are all the same. */
void data_column(struct page_data *data, const char *name, const double *values, size_t count);
/* The finished value in @part. */
void data_insert(struct page_data *data, const char *name, struct page_data *part);

#endif
