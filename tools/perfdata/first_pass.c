// SPDX-License-Identifier: GPL-2.0-only
/* The first pass over the records: count and check them, and keep those that describe the rest. */
#include <stdlib.h>

#include "internal.h"

#define JOINED_LIMIT (16 << 20)

struct first_pass {
	struct perfdata *data;
	struct table counts;
	/* perf repeats the kernel's LOST records as LOST_SAMPLES when it ends. */
	u64 lost_records, lost_samples;
	u8 *joined;
	size_t joined_size;
	struct extension extension;
};

static void keep_attr(struct perfdata *data, struct cursor *c)
{
	struct cursor peek = *c;
	struct event *event;
	const u8 *attr;
	u32 size;

	cursor_u32(&peek);
	size = cursor_u32(&peek) ?: PERF_ATTR_SIZE_VER0;
	attr = cursor_bytes(c, size);
	if (!attr || size < PERF_ATTR_SIZE_VER0) {
		c->overrun = true;
		return;
	}
	/* A file may repeat the events of its header, for readers of a stream. */
	peek = *c;
	if (cursor_left(c) >= 8 && perfdata_event_by_id(data, cursor_u64(&peek)))
		return;
	event = event_parse(data, cursor_over(data, attr, size));
	while (cursor_left(c) >= 8)
		event_add_id(data, event, cursor_u64(c));
}

static void keep_simpleperf_ids(struct perfdata *data, struct cursor *c)
{
	for (size_t n = cursor_count(c, cursor_u64(c), 16); n; n--) {
		u64 index = cursor_u64(c), id = cursor_u64(c);

		if (index < data->nr_events)
			event_add_id(data, data->events[index], id);
	}
}

static void keep_event_name(struct perfdata *data, struct cursor *c)
{
	u64 kind = cursor_u64(c);
	struct event *event = perfdata_event_by_id(data, cursor_u64(c));

	if (event && kind == EVENT_UPDATE_NAME)
		event->name = cursor_text(c, cursor_left(c));
}

/* Return: the emptied slot of a feature that a record supplies; NULL if the header has it. */
static struct feature *feature_slot(struct perfdata *data, u64 number)
{
	struct feature *feature;

	if (number >= FEATURE_COUNT)
		return NULL;
	feature = &data->reader->features[number];
	if (feature->present && !feature->bytes)
		return NULL;
	free(feature->bytes);
	*feature = (struct feature){ .present = true };
	return feature;
}

/* The rest of @c is the feature. */
static void keep_feature(struct perfdata *data, u64 number, u64 offset, const struct cursor *c)
{
	/* A pipe ends its features with an empty one, whose number the next perf gives a meaning. */
	struct feature *feature = cursor_left(c) ? feature_slot(data, number) : NULL;

	if (!feature)
		return;
	feature->offset = offset;
	feature->size = cursor_left(c);
	feature->bytes = memcpy(xcalloc(1, feature->size), c->at, feature->size);
}

static void keep_tracing_data(struct perfdata *data, const struct record *record, struct cursor *c)
{
	struct feature *feature;

	cursor_u32(c); /* its size */
	if (!record->payload_size) {
		keep_feature(data, FEATURE_TRACING_DATA, record->offset, c);
		return;
	}
	feature = feature_slot(data, FEATURE_TRACING_DATA);
	if (feature) {
		feature->offset = record->payload_offset;
		feature->size = record->payload_size;
	}
}

/* simpleperf cuts a record that is too long into pieces. Only its tracing data matters here. */
static void keep_piece(struct first_pass *pass, const struct cursor *c)
{
	size_t size = cursor_left(c);

	if (pass->joined_size + size > JOINED_LIMIT)
		return;
	pass->joined = xreallocarray(pass->joined, 1, pass->joined_size + size);
	memcpy(pass->joined + pass->joined_size, c->at, size);
	pass->joined_size += size;
}

static void keep_joined(struct first_pass *pass, const struct record *record)
{
	struct cursor c;
	u32 type;

	if (!pass->joined_size)
		return;
	c = cursor_over(pass->data, pass->joined, pass->joined_size);
	type = cursor_u32(&c);
	cursor_u32(&c); /* its size */
	if (type == RECORD_TRACING_DATA || type == RECORD_SIMPLEPERF_TRACING_DATA)
		keep_tracing_data(pass->data, record, &c);
	pass->joined_size = 0;
}

static void keep_switch(struct perfdata *data, struct cursor *c)
{
	u64 time = cursor_u64(c), counting = cursor_u64(c);
	struct pause *last = data->nr_pauses ? &data->pauses[data->nr_pauses - 1] : NULL;
	u64 last_end = last ? last->end : 0;
	bool paused = last_end == TIME_NONE;

	if (paused && counting)
		last->end = MAX(time, last->start);
	else if (!paused && !counting)
		*ARRAY_APPEND(data->pauses, data->nr_pauses) =
			(struct pause){ MAX(time, last_end), TIME_NONE };
}

static int keep_extension(struct first_pass *pass, const struct record *record)
{
	struct extension *extension = &pass->extension;
	struct perfdata *data = pass->data;
	int complete = extension_feed(data, record, extension);
	struct cursor c = record->body;

	if (complete <= 0)
		return complete;
	cursor_bytes(&c, sizeof(struct extension_head));
	if (extension->kind == EXTENSION_REGION)
		data->has_regions = true;
	else if (extension->kind == EXTENSION_SWITCH)
		keep_switch(data, &c);
	else if (extension->kind >= EXTENSION_NAMES && extension->kind <= EXTENSION_DEBUG_FILE)
		*ARRAY_APPEND(data->reader->stored, data->reader->nr_stored) = *extension;
	return 0;
}

/* Return: false if the record is too short for its fields. */
static bool keep(struct first_pass *pass, const struct record *record)
{
	struct perfdata *data = pass->data;
	struct cursor c = record->body;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_NAMESPACES:
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_CGROUP:
		change_keep(data, record, &c);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&c); /* the counter's id */
		pass->lost_records += cursor_u64(&c);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record->misc & MISC_LOST_SAMPLES_FILTERED))
			pass->lost_samples += cursor_u64(&c);
		break;
	case RECORD_ATTR:
		keep_attr(data, &c);
		break;
	case RECORD_SIMPLEPERF_EVENT_ID:
		keep_simpleperf_ids(data, &c);
		break;
	case RECORD_EVENT_UPDATE:
		keep_event_name(data, &c);
		break;
	case RECORD_FEATURE:
		keep_feature(data, cursor_u64(&c), record->offset, &c);
		break;
	case RECORD_TRACING_DATA:
	case RECORD_SIMPLEPERF_TRACING_DATA:
		keep_tracing_data(data, record, &c);
		break;
	case RECORD_SIMPLEPERF_SPLIT:
		keep_piece(pass, &c);
		break;
	case RECORD_SIMPLEPERF_SPLIT_END:
		keep_joined(pass, record);
		break;
	case RECORD_BUILD_ID:
		return build_id_parse(data, record->misc, c);
	}
	return !c.overrun;
}

static void count(struct first_pass *pass, u32 type, u64 records)
{
	struct record_count *entry = table_get(&pass->counts, type, 0);

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		entry->type = type;
		table_put(&pass->counts, type, 0, entry);
	}
	entry->count += records;
}

static __attribute__((noinline)) int take_other(struct first_pass *pass,
						const struct record *record)
{
	count(pass, record->type, 1);
	if (record->type == RECORD_EVENT_TYPE)
		return keep_extension(pass, record);
	if (keep(pass, record))
		return 0;
	return perfdata_damaged(
		pass->data, record->offset, "the fields of a %s record do not fit in its %zu bytes",
		record_name(record->type), cursor_left(&record->body) + RECORD_HEADER_SIZE);
}

static int take_record(void *context, const struct record *record)
{
	struct first_pass *pass = context;
	struct perfdata *data = pass->data;
	struct event *event = NULL;

	if (record->type != PERF_RECORD_SAMPLE)
		return take_other(pass, record);
	data->samples++;
	if (sample_event(data, record, &event))
		return -1;
	if (!event) {
		data->reader->strays++;
		return 0;
	}
	event->samples++;
	data->reader->guest_samples += is_guest_mode(record->misc);
	return sample_check(data, event, record);
}

static int by_type(const void *left, const void *right)
{
	const struct record_count *a = left, *b = right;

	return COMPARE(a->type, b->type);
}

int first_pass(struct perfdata *data)
{
	struct first_pass state = { .data = data };
	int result = walk_and_slice(data, take_record, &state);

	if (data->samples)
		count(&state, PERF_RECORD_SAMPLE, data->samples);
	for (size_t i = 0; i < state.counts.capacity; i++) {
		const struct record_count *entry = state.counts.slots[i].value;

		if (entry)
			*ARRAY_APPEND(data->counts, data->nr_counts) = *entry;
	}
	table_clear(&state.counts, free);
	free(state.joined);
	SORT(data->counts, data->nr_counts, by_type);
	changes_sort(data);
	data->lost = MAX(state.lost_records, state.lost_samples);
	return result;
}
