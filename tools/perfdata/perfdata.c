// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing a recording, and telling the user what is wrong with it. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/message.h"
#include "internal.h"

int perfdata_damaged(const struct perfdata *data, u64 offset, const char *format, ...)
{
	char how[256];
	va_list args;

	va_start(args, format);
	vsnprintf(how, sizeof(how), format, args);
	va_end(args);
	progress_end();
	fail("%s is damaged at offset %" PRIu64 " (%#" PRIx64 "): %s", data->path, offset, offset,
	     how);
	return -1;
}

u64 perfdata_count(const struct perfdata *data, u32 type)
{
	for (size_t i = 0; i < data->nr_counts; i++)
		if (data->counts[i].type == type)
			return data->counts[i].count;
	return 0;
}

static void warn_of_cuts(struct perfdata *data)
{
	const struct reader *reader = data->reader;

	for (size_t i = 0; i < reader->nr_parts; i++) {
		const struct part *part = &reader->parts[i];
		const char *name = i ? intern_printf("%s/data.%zu", data->path, i - 1) : data->path;

		if (!i && reader->unfinished)
			warning("%s was not finished by its writer: it ends at offset %" PRIu64
				"; reading the whole records, up to offset %" PRIu64,
				name, part->size, part->whole);
		else if (part->cut)
			warning("%s is truncated: it ends at offset %" PRIu64
				"; reading the whole records, up to offset %" PRIu64,
				name, part->size, part->whole);
		else if (!i && reader->features_cut)
			warning("%s is truncated: it ends at offset %" PRIu64
				", in the features that follow the records; all records are whole",
				name, part->size);
		else
			continue;
		data->cut = true;
	}
}

/* A recording starts after the delay of -D, so that is no pause of it. */
static void trim_pauses(struct perfdata *data)
{
	size_t kept = 0;

	for (size_t i = 0; i < data->nr_pauses; i++) {
		struct pause pause = data->pauses[i];

		pause.start = MAX(pause.start, data->counting_start);
		if (pause.end > pause.start)
			data->pauses[kept++] = pause;
	}
	data->nr_pauses = kept;
}

struct perfdata *perfdata_open(const char *path)
{
	struct perfdata *data = xcalloc(1, sizeof(*data));

	data->reader = xcalloc(1, sizeof(*data->reader));
	data->first_time = TIME_NONE;
	if (input_open(data, path) || file_header_read(data) || first_pass(data) ||
	    features_parse(data)) {
		perfdata_close(data);
		return NULL;
	}
	events_name(data);
	trim_pauses(data);
	warn_of_cuts(data);
	if (data->reader->strays)
		warning("%s has %" PRIu64
			" samples whose id belongs to no event; they are left out",
			data->path, data->reader->strays);
	return data;
}

void perfdata_close(struct perfdata *data)
{
	struct reader *reader;

	if (!data)
		return;
	reader = data->reader;
	for (size_t i = 0; i < reader->nr_parts; i++)
		close(reader->parts[i].fd);
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		free(reader->features[i].bytes);
	for (size_t i = 0; i < data->nr_events; i++) {
		free(data->events[i]->ids);
		free(data->events[i]);
	}
	table_clear(&reader->events_by_id, NULL);
	table_clear(&reader->pmus_by_name, NULL);
	table_clear(&reader->threads, NULL);
	table_clear(&reader->change_models, free);
	environment_free(&data->env);
	free(reader->parts);
	free(reader->slices);
	free(reader->stored);
	free(reader);
	free(data->events);
	free(data->changes);
	free(data->counts);
	free(data->pauses);
	free(data);
}
