// SPDX-License-Identifier: GPL-2.0-only
/* Collecting the records that describe a trace: its buffers, trace ids, clock and threads. */
#include <stdlib.h>

#include "trace/recording.h"

/* CoreSight's meaning of this bit of an AUX record's flags. */
#define AUX_FLAG_RAW 0x100

struct hardware_id {
	s32 cpu;
	u64 value;
};

struct survey {
	struct trace *trace;
	struct perfdata *data;
	struct fragment *buffers, *marks;
	size_t nr_buffers, nr_marks;
	struct hardware_id *ids;
	size_t nr_ids;
};

static int read_metadata(struct survey *survey, const struct record *record)
{
	struct metadata *metadata = &survey->trace->metadata;
	const char *problem = metadata->kind ? NULL : metadata_parse(metadata, record->body);

	return problem ? perfdata_damaged(survey->data, record->offset, "%s", problem) : 0;
}

static void read_clock(struct clock *clock, struct cursor *c)
{
	struct cursor rest;
	const u8 *flags;

	clock->shift = cursor_u64(c) & 63;
	clock->multiplier = cursor_u64(c);
	clock->zero = cursor_u64(c);

	/* Newer writers go on to say whether the counter has fewer than 64 bits. */
	rest = *c;
	clock->base = cursor_u64(&rest);
	clock->mask = cursor_u64(&rest);
	flags = cursor_bytes(&rest, 2);
	if (!flags || !flags[1]) {
		clock->base = 0;
		clock->mask = UINT64_MAX;
	}
}

static void read_buffer(struct survey *survey, const struct record *record, struct cursor *c)
{
	struct fragment *buffer = ARRAY_APPEND(survey->buffers, survey->nr_buffers);

	/* The stated size, of which a cut file has only a part. */
	cursor_u64(c);
	buffer->size = record->payload_size;
	buffer->position = cursor_u64(c);
	buffer->position = MIN(buffer->position, UINT64_MAX - buffer->size);
	/* A reference number, and the ring buffer's. */
	cursor_bytes(c, 12);
	buffer->tid = cursor_u32(c);
	buffer->cpu = cursor_u32(c);
	buffer->offset = record->payload_offset;
	buffer->index = record->index;
	buffer->time = TIME_NONE;
}

static void read_mark(struct survey *survey, const struct record *record, struct cursor *c,
		      const struct sample *id)
{
	u64 position = cursor_u64(c), size = cursor_u64(c), flags = cursor_u64(c);

	survey->trace->marks++;
	survey->trace->collisions += !!(flags & PERF_AUX_FLAG_COLLISION);
	survey->trace->partials += !!(flags & PERF_AUX_FLAG_PARTIAL);
	if (flags & PERF_AUX_FLAG_OVERWRITE) {
		/* Then the position is that of the end. */
		size = MIN(size, position);
		position -= size;
		survey->trace->overwritten = true;
	} else if (flags & PERF_AUX_FLAG_TRUNCATED) {
		survey->trace->overflows++;
	}
	if (!size)
		return;
	*ARRAY_APPEND(survey->marks, survey->nr_marks) = (struct fragment){
		.position = position,
		.size = MIN(size, UINT64_MAX - position),
		.index = record->index,
		.time = survey->data->timed && id->time ? id->time : TIME_NONE,
		.cpu = id->cpu,
		.tid = id->tid,
		.framing = flags & AUX_FLAG_RAW ? FRAMING_RAW : FRAMING_FORMATTED,
		.partial = flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL),
	};
}

static void read_turn(struct trace *trace, const struct record *record, struct cursor *c,
		      const struct sample *id)
{
	struct turn turn = { .cpu = id->cpu, .tid = id->tid, .previous = -1, .time = id->time };
	bool leaving = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

	if (record->type == PERF_RECORD_ITRACE_START) {
		cursor_u32(c); /* the process */
		turn.tid = cursor_u32(c);
		turn.first_only = true;
	} else if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		trace->system_wide = true;
		cursor_u32(c); /* the other thread's process */
		turn.previous = id->tid;
		*(leaving ? &turn.tid : &turn.previous) = cursor_u32(c);
	} else if (leaving) {
		/* Whatever runs next is not traced. */
		return;
	}
	if (id->cpu >= 0 && id->time != TIME_NONE)
		*ARRAY_APPEND(trace->turns, trace->nr_turns) = turn;
}

static void read_kernel_record(struct survey *survey, const struct record *record, struct cursor *c)
{
	struct sample id;
	int size = perfdata_record_id(survey->data, record, &id);

	if (size < 0) {
		c->overrun = true;
		return;
	}
	if (record->type == PERF_RECORD_AUX)
		read_mark(survey, record, c, &id);
	else if (record->type == PERF_RECORD_AUX_OUTPUT_HW_ID)
		*ARRAY_APPEND(survey->ids, survey->nr_ids) =
			(struct hardware_id){ id.cpu, cursor_u64(c) };
	else
		read_turn(survey->trace, record, c, &id);
}

static int read_record(void *context, const struct record *record)
{
	struct survey *survey = context;
	struct cursor c = record->body;

	switch (record->type) {
	case RECORD_AUXTRACE_INFO:
		return read_metadata(survey, record);
	case RECORD_TIME_CONV:
		read_clock(&survey->trace->clock, &c);
		break;
	case RECORD_AUXTRACE:
		read_buffer(survey, record, &c);
		break;
	case PERF_RECORD_AUX:
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		read_kernel_record(survey, record, &c);
		break;
	}
	if (c.overrun)
		return perfdata_damaged(survey->data, record->offset, "its %s record is too short",
					record_name(record->type));
	return 0;
}

/*
 * A kernel that reports trace ids chooses them as it goes, so those in the metadata are only a
 * guess. From minor version 1 on, it reuses them in each sink.
 */
static void apply_ids(struct metadata *metadata, const struct hardware_id *ids, size_t count)
{
	bool first = true;

	for (size_t i = 0; i < count; i++) {
		struct unit *unit = metadata_unit(metadata, ids[i].cpu);
		u64 value = ids[i].value;

		if (!unit || value >> 60)
			continue;
		for (size_t j = 0; first && j < metadata->nr_units; j++)
			metadata->units[j].trace_id = -1;
		first = false;
		unit->trace_id = value & 0x7f;
		unit->sink = value >> 56 ? (s64)(u32)(value >> 8) : -1;
	}
}

static int by_cpu_and_time(const void *left, const void *right)
{
	const struct turn *a = left, *b = right;

	return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->time, b->time);
}

int trace_survey(struct trace *trace)
{
	struct survey survey = { .trace = trace, .data = trace->report->data };
	int status = perfdata_walk(survey.data, read_record, &survey);

	if (!status) {
		if (trace->metadata.kind == TRACE_CORESIGHT)
			apply_ids(&trace->metadata, survey.ids, survey.nr_ids);
		trace_cut(trace, survey.buffers, survey.nr_buffers, survey.marks, survey.nr_marks);
		SORT(trace->turns, trace->nr_turns, by_cpu_and_time);
	}
	free(survey.buffers);
	free(survey.marks);
	free(survey.ids);
	return status;
}

u64 trace_time(const struct trace *trace, u64 stamp)
{
	const struct clock *clock = &trace->clock;
	u64 ticks = clock->base + ((stamp - clock->base) & clock->mask);
	u64 low = ticks & ((1ULL << clock->shift) - 1);

	if (!stamp || !clock->multiplier || !trace->report->data->timed)
		return TIME_NONE;
	/* In two parts, because the product needs more than 64 bits. */
	return clock->zero + (ticks >> clock->shift) * clock->multiplier +
	       (low * clock->multiplier >> clock->shift);
}

s32 trace_running(const struct trace *trace, const struct fragment *fragment, s32 cpu, u64 time)
{
	const struct turn wanted = { .cpu = cpu, .time = time };
	const struct turn *last, *next;
	size_t low = 0, high = trace->nr_turns;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (by_cpu_and_time(&trace->turns[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	last = low && trace->turns[low - 1].cpu == cpu ? &trace->turns[low - 1] : NULL;
	next = low < trace->nr_turns && trace->turns[low].cpu == cpu ? &trace->turns[low] : NULL;
	if (last && !last->first_only)
		return last->tid;
	if (next && next->previous != -1 && next->time <= fragment->time)
		return next->previous;
	/* Other threads may have come and gone since the start, but the kernel dated this buffer. */
	if (cpu == fragment->cpu && fragment->tid != -1 && fragment->time != TIME_NONE &&
	    (!next || next->time >= fragment->time))
		return fragment->tid;
	return last && last->tid != -1 ? last->tid : fragment->tid;
}
