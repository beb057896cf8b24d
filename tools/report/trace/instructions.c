// SPDX-License-Identifier: GPL-2.0-only
/* From runs of blocks to a histogram's samples, in as few pieces as its keys allow. */
#include "common/message.h"
#include "hist/hist.h"
#include "trace/coresight.h"

#define BRANCHES "branches"

struct sample_sink {
	struct trace *trace;
	struct hist *hist;
	unsigned int detail;
};

struct event *coresight_event(struct perfdata *data, const char *name)
{
	return perfdata_add_event(data, strcmp(name, BRANCHES) ? "instructions" : BRANCHES,
				  PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU |
					  PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK |
					  PERF_SAMPLE_CALLCHAIN |
					  (data->timed ? PERF_SAMPLE_TIME : 0));
}

struct sample coresight_sample(const struct trace *trace, const struct block_runs *runs)
{
	struct sample sample = SAMPLE_INIT(trace->event);

	sample.count = runs->count;
	sample.period = runs->count;
	sample.time = runs->key.time;
	sample.when = runs->when;
	sample.ip = runs->key.start;
	sample.tid = runs->key.tid;
	sample.pid = machine_thread(trace->report->machine, -1, sample.tid, sample.when)->pid;
	sample.cpu = runs->key.cpu;
	sample.cpumode = runs->key.cpumode;
	return sample;
}

/* The call chain has only what the key "parent" needs: the instruction, and one of its callers. */
static void add(const struct sample_sink *sink, struct sample sample, u64 parent)
{
	struct machine *machine = sink->trace->report->machine;
	u64 chain[] = { PERF_CONTEXT_USER, sample.ip, PERF_CONTEXT_USER, parent };

	if (sample.cpumode == PERF_RECORD_MISC_KERNEL)
		chain[0] = PERF_CONTEXT_KERNEL;
	if (parent && machine_map(machine, NULL, PERF_RECORD_MISC_KERNEL, parent, sample.when))
		chain[2] = PERF_CONTEXT_KERNEL;
	sample.callchain = chain;
	sample.nr_callchain = parent ? 4 : 2;
	hist_add(sink->hist, &sample);
}

static void add_branch(void *context, const struct block_runs *runs)
{
	const struct sample_sink *sink = context;
	const struct block_key *key = &runs->key;
	struct sample sample = coresight_sample(sink->trace, runs);
	struct branch branch = {
		.from = key->start + key->size - key->last_size,
		.to = key->target,
		.landed = key->landed,
		.cycles = key->cycle_class,
	};

	sample.ip = branch.from;
	sample.branches = &branch;
	sample.nr_branches = 1;
	add(sink, sample, key->parent);
}

/* Return: how many bytes from @at on would all go to one row. */
static u64 reach(const struct sample_sink *sink, const struct location *at)
{
	u64 size = at->map ? at->map->end - at->address : 1;

	if (sink->detail & HIST_ADDRESS)
		return 1;
	if (!at->map || !(sink->detail & HIST_SYMBOL))
		return size;
	if (!dso_symbol(at->map->dso, at->offset))
		return 1;
	return MIN(size, dso_symbol_limit(at->map->dso, at->offset) - at->offset);
}

/* A T32 instruction has a second half if its first starts with 0b11101, 0b11110 or 0b11111. */
static u64 thumb_size(const struct location *at, u64 distance)
{
	u64 size = 0;
	const u8 *bytes = at->map ? dso_bytes(at->map->dso, at->offset + distance, &size) : NULL;

	return bytes && size >= 2 && bytes[1] >= 0xe8 ? 4 : 2;
}

static void add_instructions(void *context, const struct block_runs *runs)
{
	const struct sample_sink *sink = context;
	struct machine *machine = sink->trace->report->machine;
	struct sample sample = coresight_sample(sink->trace, runs);
	const struct thread *thread = machine_thread(machine, -1, sample.tid, sample.when);
	u64 left = runs->key.instructions;

	while (left) {
		u64 taken = 0, size = 0, limit;
		struct location at;

		machine_locate_map(machine, thread, sample.cpumode, sample.ip, sample.when, &at);
		limit = reach(sink, &at);
		if (!runs->key.map) {
			taken = left;
		} else if (runs->key.thumb) {
			for (; taken < left && size < limit; taken++)
				size += thumb_size(&at, size);
		} else {
			taken = MIN(left, (limit - 1) / 4 + 1);
			size = taken * 4;
		}
		sample.count = runs->count * taken;
		sample.period = sample.count;
		add(sink, sample, runs->key.parent);
		sample.ip += size;
		left -= taken;
	}
}

static bool has_own_times(const struct trace *trace)
{
	for (size_t i = 0; i < trace->metadata.nr_units; i++)
		if (!unit_tells_time(&trace->metadata.units[i]))
			return false;
	return trace->clock.multiplier;
}

int coresight_fill(struct trace *trace, struct hist *hist)
{
	struct sample_sink sink = { trace, hist, hist_detail(hist) };
	struct run_grouping grouping = {
		.cpu = sink.detail & HIST_CPU,
		.time = sink.detail & HIST_TIME,
		.parents = sink.detail & HIST_PARENT ? hist : NULL,
		.branches = sink.detail & HIST_BRANCHES || !strcmp(trace->event->name, BRANCHES),
	};

	if (grouping.parents)
		sink.detail |= HIST_SYMBOL;
	if (grouping.branches)
		trace->event->name = intern(BRANCHES);
	if (grouping.time && !has_own_times(trace))
		warning("the trace has no time stamps on the recording's clock, so each instruction has the time at which its buffer was closed");
	return coresight_decode(trace, &grouping, grouping.branches ? add_branch : add_instructions,
				&sink);
}
