// SPDX-License-Identifier: GPL-2.0-only
/*
 * The samples of "perf record --off-cpu". A BPF program writes each as a thread wakes, so its own
 * fields describe whoever ran then. The sleeper, its time and its stack are in the raw data.
 */
#include "internal.h"

#define OFF_CPU_EVENT "offcpu-time"

static bool is_bpf_output(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config[0] == PERF_COUNT_SW_BPF_OUTPUT;
}

/* The raw data has two ids, the time, a call chain and a cgroup. Return: the chain, if it fits. */
static struct cursor raw_chain(const struct perfdata *data, const struct sample *sample)
{
	struct cursor c = cursor_over(data, sample->raw, sample->raw_size);
	size_t count;

	cursor_bytes(&c, 16);
	count = cursor_count(&c, cursor_u64(&c), 8);
	c.overrun |= cursor_left(&c) < count * 8 + 8;
	c.end = c.at + count * 8;
	return c;
}

void off_cpu_count(const struct perfdata *data, struct event *event, const struct sample *sample)
{
	struct cursor chain;

	if (!is_bpf_output(event) || !(event->sample_type & PERF_SAMPLE_RAW))
		return;
	chain = raw_chain(data, sample);
	if (cursor_u64(&chain) == (u64)PERF_CONTEXT_USER && !chain.overrun)
		event->off_cpu_samples++;
}

/* Other BPF programs write to events of the same type, and a cut file has lost the names. */
void off_cpu_recognise(struct event *event)
{
	if (!event->name && event->samples && event->off_cpu_samples == event->samples)
		event->name = intern(OFF_CPU_EVENT);
	event->off_cpu = is_bpf_output(event) && event->name == intern(OFF_CPU_EVENT);
	if (event->off_cpu && event->sample_type & PERF_SAMPLE_RAW)
		event->implied = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN;
}

/* perf's BPF program gives the thread's id first, and perf itself the process's. */
static void order_ids(const struct perfdata *data, struct sample *sample)
{
	struct table *threads = &data->reader->threads;
	s32 first = sample->pid;

	if (!threads->count)
		for (size_t i = 0; i < data->nr_changes; i++)
			table_put(threads, data->changes[i].pid, data->changes[i].tid, threads);
	if (table_get(threads, sample->tid, first)) {
		sample->pid = sample->tid;
		sample->tid = first;
	}
}

/* Return: false if the raw data is too short. */
bool off_cpu_unpack(const struct perfdata *data, struct sample *sample, struct sample_space *space)
{
	struct cursor c, chain;

	if (sample->time >= OFF_CPU_SUMS_TIME) {
		sample->time = TIME_NONE;
		sample->cpu = -1;
	}
	if (!(sample->event->sample_type & PERF_SAMPLE_RAW))
		return true;
	c = cursor_over(data, sample->raw, sample->raw_size);
	chain = raw_chain(data, sample);
	if (chain.overrun)
		return false;

	sample->pid = cursor_u32(&c);
	sample->tid = cursor_u32(&c);
	order_ids(data, sample);
	sample->period = cursor_u64(&c);
	for (sample->nr_callchain = 0; cursor_left(&chain);)
		space->callchain[sample->nr_callchain++] = cursor_u64(&chain);
	sample->callchain = space->callchain;
	sample->cpumode = PERF_RECORD_MISC_USER;
	sample->ip = sample->nr_callchain > 1 ? sample->callchain[1] : 0;
	c.at = chain.end;
	sample->cgroup = cursor_u64(&c);
	return true;
}
