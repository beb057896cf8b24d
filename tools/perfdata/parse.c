// SPDX-License-Identifier: GPL-2.0-only
/* The fields of sample records, and the identifying ones at the end of other records. */
#include <stdlib.h>

#include "internal.h"

#define BRANCH_ENTRY_SIZE 24

/* The one-word fields that come before the time, and before the id. */
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_ID (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
/* Those that every sample starts with. */
#define HEAD_FIELDS \
	(BEFORE_ID | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
/* Those that other records end with. */
#define ID_FIELDS (HEAD_FIELDS & ~(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD))

/* Return: the bytes that one word for each bit of @fields takes. */
static inline size_t words(u64 fields)
{
	size_t size = 0;

	/* Baseline x86-64 has no instruction for this, and there are only a few bits. */
	for (; fields; fields &= fields - 1)
		size += 8;
	return size;
}

/* Field by field: one wide load of what was just stored in pieces would stall. */
static inline struct cursor body_of(const struct record *record)
{
	return (struct cursor){ record->body.at, record->body.end, record->body.swap, false };
}

static inline u64 optional(struct cursor *c, u64 present)
{
	return present ? cursor_u64(c) : 0;
}

static int misfit(const struct perfdata *data, const struct record *record)
{
	return perfdata_damaged(data, record->offset,
				"the fields of a sample do not fit in its %zu bytes",
				cursor_left(&record->body) + RECORD_HEADER_SIZE);
}

void sample_lay_out(struct event *event)
{
	u64 type = event->sample_type;

	event->head_size = words(type & HEAD_FIELDS);
	event->time_at = words(type & BEFORE_TIME);
	event->id_at = type & PERF_SAMPLE_IDENTIFIER ? 0 : words(type & BEFORE_ID);
}

/* These two read a field that is known to be there, and move @at past it. */
static inline u64 take_u64(const u8 **at, bool swap)
{
	struct cursor c = { *at, *at + sizeof(u64), swap, false };

	*at = c.end;
	return cursor_u64(&c);
}

static inline u32 take_u32(const u8 **at, bool swap)
{
	struct cursor c = { *at, *at + sizeof(u32), swap, false };

	*at = c.end;
	return cursor_u32(&c);
}

/* The id is in the same place in the samples of all events, or they could not be told apart. */
int sample_event_by_id(const struct perfdata *data, const struct record *record,
		       struct event **event)
{
	const u8 *at = record->body.at;
	u64 id;

	if (!data->reader->nr_recorded)
		return perfdata_damaged(data, record->offset, "a sample comes before any event");
	*event = data->events[0];
	if (!((*event)->sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return 0;
	if (cursor_left(&record->body) < (*event)->id_at + sizeof(id))
		return misfit(data, record);
	at += (*event)->id_at;
	id = take_u64(&at, data->swap);
	*event = table_get(&data->reader->events_by_id, id, 0) ?: id ? NULL : *event;
	return 0;
}

/* Reads the fields that follow the identifier. The caller has made sure that they fit. */
static __always_inline void parse_head(const u8 *at, bool swap, u64 type, struct sample *sample)
{
	if (type & PERF_SAMPLE_IP)
		sample->ip = take_u64(&at, swap);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = take_u32(&at, swap);
		sample->tid = take_u32(&at, swap);
	}
	if (type & PERF_SAMPLE_TIME)
		sample->time = take_u64(&at, swap);
	if (type & PERF_SAMPLE_ADDR)
		sample->addr = take_u64(&at, swap);
	if (type & PERF_SAMPLE_ID)
		sample->id = take_u64(&at, swap);
	if (type & PERF_SAMPLE_STREAM_ID)
		take_u64(&at, swap);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = take_u32(&at, swap);
		take_u32(&at, swap);
	}
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = take_u64(&at, swap);
}

int perfdata_record_id(const struct perfdata *data, const struct record *record, struct sample *id)
{
	const struct event *event = data->reader->nr_recorded ? data->events[0] : NULL;
	struct cursor c = record->body;
	size_t size;

	*id = SAMPLE_INIT(event);
	id->when = data->timed ? 0 : record->index;
	if (!event || !(event->flags & ATTR_SAMPLE_ID_ALL) || record->type >= RECORD_FIRST_TOOL)
		return 0;
	/* Events with different fields can only be told apart by the identifier in the last word. */
	if (event->sample_type & PERF_SAMPLE_IDENTIFIER && cursor_left(&c) >= 8) {
		c.at = c.end - 8;
		id->id = cursor_u64(&c);
		event = perfdata_event_by_id(data, id->id) ?: event;
	}
	size = words(event->sample_type & ID_FIELDS);
	if (size > cursor_left(&record->body))
		return -1;
	parse_head(c.end - size, c.swap, event->sample_type & ID_FIELDS, id);
	id->event = perfdata_event_by_id(data, id->id) ?: event;
	if (data->timed && id->time != TIME_NONE)
		id->when = id->time;
	return size;
}

static void parse_readings(struct cursor *c, u64 format, struct sample *sample,
			   struct readings *readings)
{
	size_t each = 8 + words(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	u64 first;

	readings->values = *c;
	first = cursor_u64(c);
	sample->time_enabled = optional(c, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	sample->time_running = optional(c, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (format & PERF_FORMAT_GROUP) {
		readings->values = *c;
		readings->count = cursor_count(c, first, each);
		cursor_bytes(c, readings->count * each);
	} else {
		readings->count = 1;
		cursor_bytes(c, each - 8);
	}
}

static void parse_callchain(struct cursor *c, struct sample *sample, struct sample_space *space)
{
	size_t count = cursor_count(c, cursor_u64(c), 8);

	if (!space) {
		cursor_bytes(c, count * 8);
		return;
	}
	for (size_t i = 0; i < count; i++)
		space->callchain[i] = cursor_u64(c);
	sample->callchain = space->callchain;
	sample->nr_callchain = count;
}

/* Return: @width bits of a bit field that starts @shift bits into the word. */
static u32 bit_field(u64 word, unsigned int shift, unsigned int width, bool big_endian)
{
	return word >> (big_endian ? 64 - shift - width : shift) & ((1U << width) - 1);
}

static void parse_branch(struct cursor *c, bool big_endian, struct branch *branch)
{
	u64 flags;

	branch->from = cursor_u64(c);
	branch->to = cursor_u64(c);
	branch->landed = 0;
	flags = cursor_u64(c);
	branch->mispredicted = bit_field(flags, 0, 1, big_endian);
	branch->predicted = bit_field(flags, 1, 1, big_endian);
	branch->in_tx = bit_field(flags, 2, 1, big_endian);
	branch->abort = bit_field(flags, 3, 1, big_endian);
	branch->cycles = bit_field(flags, 4, 16, big_endian);
	branch->type = bit_field(flags, 20, 4, big_endian);
}

static void parse_branches(const struct perfdata *data, struct cursor *c, struct sample *sample,
			   struct sample_space *space)
{
	u64 options = sample->event->branch_sample_type;
	size_t count = cursor_count(c, cursor_u64(c), BRANCH_ENTRY_SIZE);

	optional(c, options & PERF_SAMPLE_BRANCH_HW_INDEX);
	if (!space) {
		cursor_bytes(c, count * (BRANCH_ENTRY_SIZE +
					 words(options & PERF_SAMPLE_BRANCH_COUNTERS)));
		return;
	}
	for (size_t i = 0; i < count; i++)
		parse_branch(c, data->reader->big_endian, &space->branches[i]);
	for (size_t i = 0; i < count; i++)
		space->branches[i].counters = optional(c, options & PERF_SAMPLE_BRANCH_COUNTERS);
	sample->branches = space->branches;
	sample->nr_branches = count;
}

/* Return: the registers, or NULL if the sample has none; @wide tells whether they have 64 bits. */
static const u8 *parse_registers(struct cursor *c, u64 mask, bool *wide)
{
	u64 abi = cursor_u64(c);

	*wide = abi & PERF_SAMPLE_REGS_ABI_64;
	return abi ? cursor_bytes(c, words(mask)) : NULL;
}

static void parse_stack(struct cursor *c, struct sample *sample)
{
	u64 room = cursor_u64(c), used;

	sample->stack = cursor_bytes(c, room);
	used = optional(c, room);
	sample->stack_size = MIN(used, room);
}

static void parse_tail(const struct perfdata *data, struct cursor *c, struct sample *sample,
		       struct readings *readings, struct sample_space *space)
{
	const struct event *event = sample->event;
	u64 type = event->sample_type;
	bool wide;

	if (type & PERF_SAMPLE_READ)
		parse_readings(c, event->read_format, sample, readings);
	if (type & PERF_SAMPLE_CALLCHAIN)
		parse_callchain(c, sample, space);
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor_u32(c);
		sample->raw = cursor_bytes(c, sample->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		parse_branches(data, c, sample, space);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_regs = parse_registers(c, event->regs_user, &sample->wide_regs);
	if (type & PERF_SAMPLE_STACK_USER)
		parse_stack(c, sample);
	sample->weight = optional(c, type & PERF_SAMPLE_WEIGHT_TYPE);
	if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
		sample->ins_lat = (u16)(sample->weight >> 32);
		sample->p_stage_cyc = sample->weight >> 48;
		sample->weight = (u32)sample->weight;
	}
	sample->data_src = optional(c, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction = optional(c, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		parse_registers(c, event->regs_intr, &wide);
	sample->phys_addr = optional(c, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = optional(c, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = optional(c, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = optional(c, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		cursor_bytes(c, cursor_u64(c));
}

/*
 * Sets every field of @sample that its event records. Without @space, arrays are only skipped.
 * Return: 0, or -1 if the record is damaged.
 */
static __always_inline int parse(const struct perfdata *data, const struct record *record,
				 struct sample *sample, struct readings *readings,
				 struct sample_space *space)
{
	const struct event *event = sample->event;
	const u8 *at = record->body.at;
	u64 type = event->sample_type;
	struct cursor tail;

	if (cursor_left(&record->body) < event->head_size)
		return misfit(data, record);
	sample->cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->period = event->sample_period;
	sample->id = type & PERF_SAMPLE_IDENTIFIER ? take_u64(&at, data->swap) : 0;
	parse_head(at, data->swap, type, sample);
	sample->when = data->timed ? sample->time : record->index;
	if (!(type & ~(u64)HEAD_FIELDS))
		return 0;
	tail = body_of(record);
	tail.at += event->head_size;
	parse_tail(data, &tail, sample, readings, space);
	return tail.overrun ? misfit(data, record) : 0;
}

/* Sets the fields that the event of @sample records, but no arrays. Return: 0 or -1. */
int sample_parse(const struct perfdata *data, const struct record *record, struct sample *sample)
{
	struct readings readings;

	return parse(data, record, sample, &readings, NULL);
}

static __attribute__((noinline)) int check_tail(struct perfdata *data, struct event *event,
						const struct record *record)
{
	struct sample sample;

	sample.event = event;
	sample.time = TIME_NONE;
	if (sample_parse(data, record, &sample))
		return -1;
	if (event->sample_type & PERF_SAMPLE_RAW)
		off_cpu_count(data, event, &sample);
	return 0;
}

/* Makes sure that a sample is whole, and notes its time. */
int sample_check(struct perfdata *data, struct event *event, const struct record *record)
{
	if (cursor_left(&record->body) < event->head_size)
		return misfit(data, record);
	if (event->sample_type & PERF_SAMPLE_TIME) {
		const u8 *at = record->body.at + event->time_at;
		u64 time = take_u64(&at, data->swap);

		if (time < OFF_CPU_SUMS_TIME) {
			data->first_time = MIN(data->first_time, time);
			data->last_time = MAX(data->last_time, time);
		}
	}
	return event->sample_type & ~(u64)HEAD_FIELDS ? check_tail(data, event, record) : 0;
}

struct replay {
	struct perfdata *data;
	sample_fn *fn;
	void *context;
	struct sample sample;
	/* The last value of each counter that samples read. */
	struct table values;
	struct sample_space space;
};

/* Return: how far a counter has got since it was last read. */
static u64 advance(struct replay *replay, const struct sample *sample, u64 value)
{
	/* An inherited counter has one id, but a value for each thread. */
	u64 thread = sample->event->flags & ATTR_INHERIT ? sample->tid : 0;
	u64 *last = table_get(&replay->values, sample->id, thread), before;

	if (!last) {
		last = xcalloc(1, sizeof(*last));
		table_put(&replay->values, sample->id, thread, last);
	}
	before = *last;
	/* A thread's samples from two CPUs can be out of order; the larger value covers both. */
	*last = MAX(value, before);
	return *last - before;
}

static int deliver_readings(struct replay *replay, struct readings *readings)
{
	u64 format = replay->sample.event->read_format;
	u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	struct cursor *c = &readings->values;
	struct sample sample = replay->sample;
	int result = 0;

	for (size_t i = 0; !result && i < readings->count; i++) {
		u64 value = cursor_u64(c);

		if (!(format & PERF_FORMAT_GROUP))
			cursor_bytes(c, words(format & times));
		sample.id = cursor_u64(c);
		optional(c, format & PERF_FORMAT_LOST);
		sample.event = perfdata_event_by_id(replay->data, sample.id);
		sample.period = sample.event ? advance(replay, &sample, value) : 0;
		if (sample.period && !is_guest_mode(sample.cpumode))
			result = replay->fn(replay->context, &sample);
	}
	return result;
}

static int replay_record(void *context, const struct record *record)
{
	struct replay *replay = context;
	struct readings readings = { .count = 0 };
	struct event *event = NULL;

	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	if (sample_event(replay->data, record, &event))
		return -1;
	if (!event)
		return 0;
	/* The next sample of the same event overwrites the same fields. */
	if (replay->sample.event != event)
		replay->sample = SAMPLE_INIT(event);
	if (parse(replay->data, record, &replay->sample, &readings, &replay->space))
		return -1;
	if (event->off_cpu && !off_cpu_unpack(replay->data, &replay->sample, &replay->space))
		return misfit(replay->data, record);
	if (readings.count && event->read_format & PERF_FORMAT_ID)
		return deliver_readings(replay, &readings);
	return is_guest_mode(record->misc) ? 0 : replay->fn(replay->context, &replay->sample);
}

/* The values of counters, and the threads of off-CPU samples, carry over from record to record. */
size_t perfdata_slices(const struct perfdata *data)
{
	for (size_t i = 0; i < data->nr_events; i++)
		if (data->events[i]->off_cpu || data->events[i]->sample_type & PERF_SAMPLE_READ)
			return 1;
	if (perfdata_count(data, RECORD_COMPRESSED) || perfdata_count(data, RECORD_COMPRESSED2))
		return 1;
	return MAX(data->reader->nr_slices, 1);
}

/* @slice is NULL for the whole file. */
static int replay_samples(struct perfdata *data, const size_t *slice, sample_fn *fn, void *context)
{
	struct replay *replay = xreallocarray(NULL, 1, sizeof(*replay));
	int result = 0;

	memset(replay, 0, offsetof(struct replay, space));
	replay->data = data;
	replay->fn = fn;
	replay->context = context;
	if (data->samples)
		result = slice ? walk_slice(data, *slice, replay_record, replay) :
				 perfdata_walk(data, replay_record, replay);
	table_clear(&replay->values, free);
	free(replay);
	return result;
}

int perfdata_samples(struct perfdata *data, sample_fn *fn, void *context)
{
	return replay_samples(data, NULL, fn, context);
}

int perfdata_slice_samples(struct perfdata *data, size_t slice, sample_fn *fn, void *context)
{
	return replay_samples(data, perfdata_slices(data) > 1 ? &slice : NULL, fn, context);
}
