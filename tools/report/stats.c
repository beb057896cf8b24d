// SPDX-License-Identifier: GPL-2.0-only
/* --stats: how many records of each kind a recording holds. */
#include <ctype.h>

#include "stats.h"

/* "mmap2", or for a type that we do not know, "unknown_91". */
static const char *member_name(u32 type)
{
	const char *name = record_name(type);
	char lower[64] = "";

	if (!name)
		return intern_printf("unknown_%u", type);
	for (size_t i = 0; name[i]; i++)
		lower[i] = tolower(name[i]);
	return intern(lower);
}

static void print_object(const struct perfdata *data, enum rows_format format)
{
	struct rows_column *columns = xcalloc(data->nr_counts + 2, sizeof(*columns));
	size_t count = 0;
	struct rows *rows;

	columns[count++].name = "samples";
	for (size_t i = 0; i < data->nr_counts; i++)
		if (data->counts[i].type != PERF_RECORD_SAMPLE)
			columns[count++].name = member_name(data->counts[i].type);
	columns[count++].name = "truncated";

	rows = rows_new(stdout, format, columns, count);
	rows_u64(rows, data->samples);
	for (size_t i = 0; i < data->nr_counts; i++)
		if (data->counts[i].type != PERF_RECORD_SAMPLE)
			rows_u64(rows, data->counts[i].count);
	rows_bool(rows, data->cut);
	rows_free(rows);
	free(columns);
}

static void print_tables(const struct perfdata *data)
{
	static const struct rows_column kinds[] = { { NULL, "Record", false },
						    { NULL, "Count", true } };
	static const struct rows_column events[] = { { NULL, "Event", false },
						     { NULL, "Samples", true } };
	struct rows *rows = rows_new(stdout, ROWS_TABLE, kinds, ARRAY_SIZE(kinds));
	u64 total = 0;

	for (size_t i = 0; i < data->nr_counts; i++) {
		const struct record_count *kind = &data->counts[i];

		rows_text(rows, record_name(kind->type) ?: member_name(kind->type));
		rows_u64(rows, kind->count);
		total += kind->count;
	}
	rows_text(rows, "TOTAL");
	rows_u64(rows, total);
	rows_free(rows);

	putchar('\n');
	rows = rows_new(stdout, ROWS_TABLE, events, ARRAY_SIZE(events));
	for (size_t i = 0; i < data->nr_events; i++) {
		rows_text(rows, data->events[i]->name);
		rows_u64(rows, data->events[i]->samples);
	}
	rows_free(rows);
}

int stats_report(struct report *report)
{
	if (report->options->format == ROWS_TABLE)
		print_tables(report->data);
	else
		print_object(report->data, report->options->format);
	return 0;
}
