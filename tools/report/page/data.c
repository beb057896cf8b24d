// SPDX-License-Identifier: GPL-2.0-only
/* The data that the page's script reads. */
#include <math.h>
#include <string.h>

#include "common/message.h"
#include "page/data.h"

#define COLUMN_DIGITS 6

void data_init(struct page_data *data)
{
	*data = (struct page_data){};
	data->stream = xopen_memstream(&data->text, &data->size);
	data->json = rows_new(data->stream, ROWS_JSON, NULL, 0);
}

void data_free(struct page_data *data)
{
	rows_free(data->json);
	fclose(data->stream);
	free(data->text);
}

size_t data_size(struct page_data *data)
{
	rows_flush(data->json);
	if (fflush(data->stream) || ferror(data->stream))
		die("out of memory");
	return data->size;
}

static struct rows *member(struct page_data *data, const char *name)
{
	if (name)
		rows_member(data->json, name);
	return data->json;
}

void data_begin_object(struct page_data *data, const char *name)
{
	rows_begin_object(member(data, name));
}

void data_begin_array(struct page_data *data, const char *name)
{
	rows_begin_array(member(data, name));
}

void data_end(struct page_data *data)
{
	rows_end(data->json);
}

void data_text(struct page_data *data, const char *name, const char *text)
{
	rows_text(member(data, name), text);
}

void data_number(struct page_data *data, const char *name, double value)
{
	rows_double(member(data, name), value, NULL);
}

void data_seconds(struct page_data *data, const char *name, u64 ns)
{
	data_number(data, name, (double)ns / NS_PER_S);
}

/* "123457e6" is a quarter shorter than printf()'s "1.23457e+11". */
static void put_short(struct rows *json, double value)
{
	int exponent = isnormal(value) ? (int)log10(fabs(value)) + 1 - COLUMN_DIGITS : 0;
	char text[32];

	if (exponent > 0)
		snprintf(text, sizeof(text), "%.0fe%d", value / pow(10, exponent), exponent);
	else
		snprintf(text, sizeof(text), "%.*g", COLUMN_DIGITS, value);
	rows_json(json, isfinite(value) ? text : "null");
}

void data_column(struct page_data *data, const char *name, const double *values, size_t count)
{
	size_t same = 1;

	while (same < count && (values[same] == *values || (isnan(values[same]) && isnan(*values))))
		same++;
	if (same == count) {
		put_short(member(data, name), *values);
		return;
	}
	data_begin_array(data, name);
	for (size_t i = 0; i < count; i++)
		put_short(data->json, values[i]);
	data_end(data);
}

void data_insert(struct page_data *data, const char *name, struct page_data *part)
{
	data_size(part);
	rows_json(member(data, name), part->text);
}
