// SPDX-License-Identifier: GPL-2.0-only
/*
 * Blocks from branch records (BRBE, LBR). A record's cycles are those since the branch before, so
 * they belong to the code from that one's target up to this one. As in perf, all runs that end at
 * one branch are one block, which starts where the longest of them does.
 */
#include <inttypes.h>

#include "blocks/blocks.h"
#include "common/message.h"

struct branch_collector {
	struct blocks *blocks;
	unsigned int counter_width;
	/* The instructions between two offsets, plus one, by block and first offset. */
	struct table lengths;
	/* Like perf, do not trust a stack whose newest branch has no cycles. */
	u64 left_out;
};

bool has_branches(const struct options *options, const struct event *event)
{
	return !event->decoded && event->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       event_is_selected(options, event);
}

static u64 capability(const struct perfdata *data, const char *name)
{
	for (size_t i = 0; i < data->env.nr_pmus; i++) {
		const char *value = pmu_cap(data->env.pmus[i], name);

		if (value)
			return strtoull(value, NULL, 0);
	}
	return 0;
}

static void find_counters(struct branch_collector *collector)
{
	struct blocks *blocks = collector->blocks;
	const struct perfdata *data = blocks->report->data;
	u64 width = capability(data, "branch_counter_width");

	if (!width || width > 32 || !capability(data, "branch_counter_nr"))
		return;
	collector->counter_width = width;
	for (size_t i = 0; i < data->nr_events && blocks->nr_counters < MOST_COUNTERS; i++)
		if (data->events[i]->branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS)
			blocks->counted[blocks->nr_counters++] = data->events[i];
}

static bool same_group(const struct environment *env, const struct event *a, const struct event *b)
{
	for (size_t i = 0; i < env->nr_groups; i++)
		if (a->index - env->groups[i].leader < env->groups[i].members &&
		    b->index - env->groups[i].leader < env->groups[i].members)
			return true;
	return a == b;
}

/* A record holds the counters of its event's group, the first in the lowest bits. */
static void add_counters(const struct branch_collector *collector, struct block *block,
			 const struct event *event, u64 packed)
{
	const struct blocks *blocks = collector->blocks;
	u64 limit = (1ULL << collector->counter_width) - 1;

	for (size_t i = 0; packed && i < blocks->nr_counters; i++) {
		if (!same_group(&blocks->report->data->env, event, blocks->counted[i]))
			continue;
		block->counters[i] += packed & limit;
		block->saturated |= ((packed & limit) == limit) << i;
		packed >>= collector->counter_width;
	}
}

static u64 length_from(struct branch_collector *collector, const struct block *block, u64 start)
{
	uintptr_t known = (uintptr_t)table_get(&collector->lengths, (uintptr_t)block, start);

	if (!known) {
		known = dso_instructions(block->dso, start, block->end) + 1;
		table_put(&collector->lengths, (uintptr_t)block, start, (void *)known);
	}
	return known - 1;
}

static void add_start(struct branch_collector *collector, struct block *block, u64 start,
		      u64 cycles)
{
	u64 length = length_from(collector, block, start);

	if (start < block->end && (!block->has_start || start < block->start)) {
		block->start = start;
		block->has_start = true;
	}
	block->ipc_instructions += length;
	block->ipc_cycles += length ? cycles : 0;
}

static void add_branch(struct branch_collector *collector, const struct sample *sample,
		       const struct thread *thread, size_t index)
{
	struct machine *machine = collector->blocks->report->machine;
	const struct branch *branch = &sample->branches[index];
	struct location start, end;
	struct block *block;

	machine_locate(machine, thread, CPUMODE_ANY, branch->from, sample->when, &end);
	block = blocks_get(collector->blocks, end.symbol ? end.symbol->dso : NULL, end.offset, 0);
	block->count++;
	block->cycles += branch->cycles;
	if (!end.symbol)
		return;
	block->timed++;
	block->spread[cycle_class(branch->cycles)]++;
	add_counters(collector, block, sample->event, branch->counters);
	if (!block->has_start)
		block->start = end.symbol->start;

	/* With only some kinds of branch recorded, the code between two of them may have jumped. */
	if (index + 1 == sample->nr_branches ||
	    !(sample->event->branch_sample_type & PERF_SAMPLE_BRANCH_ANY))
		return;
	machine_locate(machine, thread, CPUMODE_ANY, branch[1].to, sample->when, &start);
	if (start.symbol == end.symbol && start.offset <= end.offset)
		add_start(collector, block, start.offset, branch->cycles);
}

static int add_sample(void *context, const struct sample *sample)
{
	struct branch_collector *collector = context;
	struct report *report = collector->blocks->report;
	const struct thread *thread;

	if (!has_branches(report->options, sample->event))
		return 0;
	thread = machine_thread(report->machine, sample->pid, sample->tid, sample->when);
	if (!filter_sample(&report->options->filter, report->data, sample, thread))
		return 0;
	for (size_t i = 0; i < sample->nr_branches; i++) {
		if (!sample->branches->cycles)
			collector->left_out += sample->branches[i].cycles;
		else if (sample->branches[i].cycles)
			add_branch(collector, sample, thread, i);
	}
	return 0;
}

int blocks_from_branches(struct blocks *blocks)
{
	struct branch_collector collector = { .blocks = blocks };
	struct report *report = blocks->report;
	int status;

	find_counters(&collector);
	status = perfdata_samples(report->data, add_sample, &collector);
	table_clear(&collector.lengths, NULL);
	if (collector.left_out)
		note("%" PRIu64
		     " cycles are left out, as in perf: the newest branch of their samples has none",
		     collector.left_out);
	if (status || blocks->count)
		return status;
	if (blocks->unattributed)
		fail("no branch in %s lies in a known function (see --symfs and --buildid-dir)",
		     report->data->path);
	else if (report->options->filter.kinds)
		fail("no branch record with cycles in %s passes the filters", report->data->path);
	else
		fail("the branch records in %s have no cycle counts; that CPU does not provide them",
		     report->data->path);
	return -1;
}
