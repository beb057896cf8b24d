// SPDX-License-Identifier: GPL-2.0-only
/* The first pass over the records: count and check them, and keep those that describe the rest. */
#include <stdlib.h>
#include <sys/mman.h>

#include "perfdata/reader.h"

#define EVENT_UPDATE_NAME 2
#define CGROUP_NAMESPACE 6
#define KSYMBOL_UNREGISTER 1
#define JOINED_LIMIT (16 << 20)

struct survey {
	struct perfdata *data;
	struct table counts;
	/* perf repeats the kernel's LOST records as LOST_SAMPLES when it ends. */
	u64 lost_records, lost_samples;
	u8 *joined;
	size_t joined_size;
};

static void parse_map(const struct record *record, struct cursor *c, struct change *change)
{
	struct build_id *id = &change->map.build_id;
	struct inode *inode = &change->map.inode;

	change->map.start = cursor_u64(c);
	change->map.size = cursor_u64(c);
	change->map.pgoff = cursor_u64(c);
	if (record->type == PERF_RECORD_MMAP) {
		change->map.prot = record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC;
		return;
	}
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		/* The id's size, and three spare bytes, come first. */
		const u8 *field = cursor_bytes(c, 24);

		if (!field)
			return;
		id->size = MIN(field[0], sizeof(id->bytes));
		memcpy(id->bytes, field + 4, id->size);
	} else {
		inode->major = cursor_u32(c);
		inode->minor = cursor_u32(c);
		inode->number = cursor_u64(c);
		inode->generation = cursor_u64(c);
	}
	change->map.prot = cursor_u32(c);
	change->map.flags = cursor_u32(c);
}

static void parse_namespaces(struct cursor *c, struct change *change)
{
	if (cursor_count(c, cursor_u64(c), 16) <= CGROUP_NAMESPACE)
		return;
	cursor_bytes(c, CGROUP_NAMESPACE * 16);
	change->cgroup_namespace.device = cursor_u64(c);
	change->cgroup_namespace.inode = cursor_u64(c);
}

static void keep_change(struct perfdata *data, const struct record *record, struct cursor *c)
{
	struct change change = { .index = record->index, .type = record->type };
	struct sample id;

	/* A guest's threads have ids of their own, which would be taken for the host's. */
	if (is_guest_mode(record->misc))
		return;
	change.misc = record->misc;
	if (record->type == PERF_RECORD_CGROUP) {
		change.cgroup_id = cursor_u64(c);
	} else if (record->type == PERF_RECORD_KSYMBOL) {
		change.map.start = cursor_u64(c);
		change.map.size = cursor_u32(c);
		cursor_u16(c); /* its kind */
		change.map.removed = cursor_u16(c) & KSYMBOL_UNREGISTER;
	} else if (record->type == PERF_RECORD_FORK) {
		change.pid = cursor_u32(c);
		change.parent.pid = cursor_u32(c);
		change.tid = cursor_u32(c);
		change.parent.tid = cursor_u32(c);
	} else {
		change.pid = cursor_u32(c);
		change.tid = cursor_u32(c);
	}

	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		parse_map(record, c, &change);
	if (record->type == PERF_RECORD_MMAP2 &&
	    record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT)
		data->reader->unlisted_maps++;
	if (record->type == PERF_RECORD_NAMESPACES)
		parse_namespaces(c, &change);
	else if (record->type != PERF_RECORD_FORK)
		change.name = cursor_text(c, cursor_left(c));
	if (perfdata_record_id(data, record, &id) < 0)
		c->overrun = true;
	change.when = id.when;
	*ARRAY_APPEND(data->changes, data->nr_changes) = change;
}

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
static void keep_piece(struct survey *survey, const struct cursor *c)
{
	size_t size = cursor_left(c);

	if (survey->joined_size + size > JOINED_LIMIT)
		return;
	survey->joined = xreallocarray(survey->joined, 1, survey->joined_size + size);
	memcpy(survey->joined + survey->joined_size, c->at, size);
	survey->joined_size += size;
}

static void keep_joined(struct survey *survey, const struct record *record)
{
	struct cursor c;
	u32 type;

	if (!survey->joined_size)
		return;
	c = cursor_over(survey->data, survey->joined, survey->joined_size);
	type = cursor_u32(&c);
	cursor_u32(&c); /* its size */
	if (type == RECORD_TRACING_DATA || type == RECORD_SIMPLEPERF_TRACING_DATA)
		keep_tracing_data(survey->data, record, &c);
	survey->joined_size = 0;
}

/* Return: false if the record is too short for its fields. */
static bool keep(struct survey *survey, const struct record *record)
{
	struct perfdata *data = survey->data;
	struct cursor c = record->body;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_NAMESPACES:
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_CGROUP:
		keep_change(data, record, &c);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&c); /* the counter's id */
		survey->lost_records += cursor_u64(&c);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record->misc & MISC_LOST_SAMPLES_FILTERED))
			survey->lost_samples += cursor_u64(&c);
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
		keep_piece(survey, &c);
		break;
	case RECORD_SIMPLEPERF_SPLIT_END:
		keep_joined(survey, record);
		break;
	case RECORD_BUILD_ID:
		return build_id_parse(data, record->misc, c);
	}
	return !c.overrun;
}

static void count(struct survey *survey, u32 type, u64 records)
{
	struct record_count *entry = table_get(&survey->counts, type, 0);

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		entry->type = type;
		table_put(&survey->counts, type, 0, entry);
	}
	entry->count += records;
}

static int survey_record(void *context, const struct record *record)
{
	struct survey *survey = context;
	struct perfdata *data = survey->data;
	struct event *event = NULL;

	if (record->type != PERF_RECORD_SAMPLE) {
		count(survey, record->type, 1);
		if (keep(survey, record))
			return 0;
		return perfdata_damaged(data, record->offset,
					"the fields of a %s record do not fit in its %zu bytes",
					record_name(record->type),
					cursor_left(&record->body) + RECORD_HEADER_SIZE);
	}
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

static int by_moment(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return COMPARE(a->when, b->when) ?: COMPARE(a->index, b->index);
}

int survey(struct perfdata *data)
{
	struct survey state = { .data = data };
	int result = perfdata_walk(data, survey_record, &state);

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
	SORT(data->changes, data->nr_changes, by_moment);
	data->lost = MAX(state.lost_records, state.lost_samples);
	return result;
}
