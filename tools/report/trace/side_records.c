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

struct side_records {
	struct trace *trace;
	struct perfdata *data;
	struct fragment *buffers, *aux_records;
	size_t nr_buffers, nr_aux_records;
	struct hardware_id *ids;
	size_t nr_ids;
};

static int read_metadata(struct side_records *records, const struct record *record)
{
	struct trace_metadata *metadata = &records->trace->metadata;
	const char *problem = metadata->kind ? NULL : metadata_parse(metadata, record->body);

	return problem ? perfdata_damaged(records->data, record->offset, "%s", problem) : 0;
}

static void read_clock(struct trace_clock *clock, struct cursor *c)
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

static void read_buffer(struct side_records *records, const struct record *record, struct cursor *c)
{
	struct fragment *buffer = ARRAY_APPEND(records->buffers, records->nr_buffers);

	/* The stated size is skipped, because a truncated file holds less. */
	cursor_u64(c);
	buffer->size = record->payload_size;
	buffer->position = cursor_u64(c);
	buffer->position = MIN(buffer->position, UINT64_MAX - buffer->size);
	/* A reference number, and the index of the ring buffer. */
	cursor_bytes(c, 12);
	buffer->tid = cursor_u32(c);
	buffer->cpu = cursor_u32(c);
	buffer->offset = record->payload_offset;
	buffer->index = record->index;
	buffer->time = TIME_NONE;
}

static void read_aux_record(struct side_records *records, const struct record *record,
			    struct cursor *c, const struct sample *id)
{
	u64 position = cursor_u64(c), size = cursor_u64(c), flags = cursor_u64(c);

	records->trace->nr_aux_records++;
	records->trace->collisions += !!(flags & PERF_AUX_FLAG_COLLISION);
	records->trace->partials += !!(flags & PERF_AUX_FLAG_PARTIAL);
	if (flags & PERF_AUX_FLAG_OVERWRITE) {
		/* Then the position is that of the end. */
		size = MIN(size, position);
		position -= size;
		records->trace->overwritten = true;
	} else if (flags & PERF_AUX_FLAG_TRUNCATED) {
		records->trace->overflows++;
	}
	if (!size)
		return;
	*ARRAY_APPEND(records->aux_records, records->nr_aux_records) = (struct fragment){
		.position = position,
		.size = MIN(size, UINT64_MAX - position),
		.index = record->index,
		.time = records->data->timed && id->time ? id->time : TIME_NONE,
		.cpu = id->cpu,
		.tid = id->tid,
		.framing = flags & AUX_FLAG_RAW ? FRAMING_RAW : FRAMING_FORMATTED,
		.partial = flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL),
	};
}

static void read_switch(struct trace *trace, const struct record *record, struct cursor *c,
			const struct sample *id)
{
	struct thread_switch change = {
		.cpu = id->cpu, .tid = id->tid, .previous = -1, .time = id->time
	};
	bool leaving = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

	if (record->type == PERF_RECORD_ITRACE_START) {
		cursor_u32(c); /* the process */
		change.tid = cursor_u32(c);
		change.first_only = true;
	} else if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		trace->system_wide = true;
		cursor_u32(c); /* the other thread's process */
		change.previous = id->tid;
		*(leaving ? &change.tid : &change.previous) = cursor_u32(c);
	} else if (leaving) {
		/* Whatever runs next is not traced. */
		return;
	}
	if (id->cpu >= 0 && id->time != TIME_NONE)
		*ARRAY_APPEND(trace->switches, trace->nr_switches) = change;
}

static void read_kernel_record(struct side_records *records, const struct record *record,
			       struct cursor *c)
{
	struct sample id;
	int size = perfdata_record_id(records->data, record, &id);

	if (size < 0) {
		c->overrun = true;
		return;
	}
	if (record->type == PERF_RECORD_AUX)
		read_aux_record(records, record, c, &id);
	else if (record->type == PERF_RECORD_AUX_OUTPUT_HW_ID)
		*ARRAY_APPEND(records->ids, records->nr_ids) =
			(struct hardware_id){ id.cpu, cursor_u64(c) };
	else
		read_switch(records->trace, record, c, &id);
}

static int read_record(void *context, const struct record *record)
{
	struct side_records *records = context;
	struct cursor c = record->body;

	switch (record->type) {
	case RECORD_AUXTRACE_INFO:
		return read_metadata(records, record);
	case RECORD_TIME_CONV:
		read_clock(&records->trace->clock, &c);
		break;
	case RECORD_AUXTRACE:
		read_buffer(records, record, &c);
		break;
	case PERF_RECORD_AUX:
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		read_kernel_record(records, record, &c);
		break;
	}
	if (c.overrun)
		return perfdata_damaged(records->data, record->offset, "its %s record is too short",
					record_name(record->type));
	return 0;
}

/*
 * A kernel that reports trace ids chooses them as it goes, so those in the metadata are only a
 * guess. From minor version 1 on, it reuses them in each sink.
 */
static void apply_ids(struct trace_metadata *metadata, const struct hardware_id *ids, size_t count)
{
	bool first = true;

	for (size_t i = 0; i < count; i++) {
		struct trace_unit *unit = metadata_unit(metadata, ids[i].cpu);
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
	const struct thread_switch *a = left, *b = right;

	return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->time, b->time);
}

int trace_read_side_records(struct trace *trace)
{
	struct side_records records = { .trace = trace, .data = trace->report->data };
	int status = perfdata_walk(records.data, read_record, &records);

	if (!status) {
		if (trace->metadata.kind == TRACE_CORESIGHT)
			apply_ids(&trace->metadata, records.ids, records.nr_ids);
		trace_cut(trace, records.buffers, records.nr_buffers, records.aux_records,
			  records.nr_aux_records);
		SORT(trace->switches, trace->nr_switches, by_cpu_and_time);
	}
	free(records.buffers);
	free(records.aux_records);
	free(records.ids);
	return status;
}

u64 trace_time(const struct trace *trace, u64 stamp)
{
	const struct trace_clock *clock = &trace->clock;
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
	const struct thread_switch wanted = { .cpu = cpu, .time = time };
	const struct thread_switch *last, *next;
	size_t low = 0, high = trace->nr_switches;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (by_cpu_and_time(&trace->switches[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	last = low && trace->switches[low - 1].cpu == cpu ? &trace->switches[low - 1] : NULL;
	next = low < trace->nr_switches && trace->switches[low].cpu == cpu ? &trace->switches[low] :
									     NULL;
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
