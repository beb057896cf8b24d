// SPDX-License-Identifier: GPL-2.0-only
/* The recording's events: their attributes, ids and names. */
#include <inttypes.h>

#include "internal.h"

static u64 reverse_bits(u64 word)
{
	u64 reversed = 0;

	for (int i = 0; i < 64; i++)
		reversed |= (word >> i & 1) << (63 - i);
	return reversed;
}

static struct event *event_new(struct perfdata *data)
{
	struct event *event = xcalloc(1, sizeof(*event));

	event->index = data->nr_events;
	*ARRAY_APPEND(data->events, data->nr_events) = event;
	return event;
}

/* Attributes have grown over the years. The fields that an old one lacks read as 0. */
struct event *event_parse(struct perfdata *data, struct cursor attr)
{
	struct event *event = event_new(data);

	event->type = cursor_u32(&attr);
	cursor_u32(&attr); /* size */
	event->config[0] = cursor_u64(&attr);
	event->sample_period = cursor_u64(&attr);
	event->sample_type = cursor_u64(&attr);
	event->read_format = cursor_u64(&attr);
	event->flags = cursor_u64(&attr);
	/* Big-endian compilers lay out bit fields from the top. */
	if (data->reader->big_endian)
		event->flags = reverse_bits(event->flags);
	cursor_u64(&attr); /* wakeup_events, bp_type */
	event->config[1] = cursor_u64(&attr);
	event->config[2] = cursor_u64(&attr);
	event->branch_sample_type = cursor_u64(&attr);
	event->regs_user = cursor_u64(&attr);
	cursor_u32(&attr); /* sample_stack_user */
	event->clockid = cursor_u32(&attr);
	event->regs_intr = cursor_u64(&attr);
	cursor_u32(&attr); /* aux_watermark */
	event->max_stack = cursor_u16(&attr);
	cursor_bytes(&attr, 18); /* up to sig_data */
	event->config[3] = cursor_u64(&attr);
	sample_lay_out(event);

	if (!data->reader->nr_recorded++)
		data->timed =
			event->flags & ATTR_SAMPLE_ID_ALL && event->sample_type & PERF_SAMPLE_TIME;
	return event;
}

void event_add_id(struct perfdata *data, struct event *event, u64 id)
{
	if (perfdata_event_by_id(data, id))
		return;
	*ARRAY_APPEND(event->ids, event->nr_ids) = id;
	table_put(&data->reader->events_by_id, id, 0, event);
}

struct event *perfdata_event_by_id(const struct perfdata *data, u64 id)
{
	return table_get(&data->reader->events_by_id, id, 0);
}

struct event *perfdata_add_event(struct perfdata *data, const char *name, u64 sample_type)
{
	struct event *event = event_new(data);

	event->name = intern(name);
	event->sample_type = sample_type;
	event->decoded = true;
	return event;
}

static const char *describe(const struct perfdata *data, const struct event *event)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};
	const struct pmu_info *pmu = perfdata_pmu_by_type(data, event->type);
	u64 config = event->config[0];

	if (event->type == PERF_TYPE_HARDWARE && config < ARRAY_SIZE(hardware))
		return intern(hardware[config]);
	if (event->type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software))
		return intern(software[config]);
	if (pmu)
		return intern_printf("%s/config=%#" PRIx64 "/", pmu->name, config);
	return intern_printf("type %u, config %#" PRIx64, event->type, config);
}

/* Names the events that the file does not: it may be old, or have lost its features. */
void events_name(struct perfdata *data)
{
	for (size_t i = 0; i < data->nr_events; i++) {
		struct event *event = data->events[i];

		off_cpu_recognise(event);
		if (!event->name || !*event->name)
			event->name = describe(data, event);
	}
}
