/* SPDX-License-Identifier: GPL-2.0-only */
/* Decoding CoreSight trace into blocks of instructions, with how often and how long each ran. */
#ifndef REPORT_TRACE_CORESIGHT_H
#define REPORT_TRACE_CORESIGHT_H

#include "trace/recording.h"

/* Runs of one block are summed for each thread, and also for each value of what is set here. */
struct run_grouping {
	bool cpu, time;
	/* By where the block's branch went, and the cycles since the previous taken branch. */
	bool branches;
	/* By the cycles that the run took, to a power of two. */
	bool spread;
	/* By the innermost caller that this histogram's key "parent" looks for. */
	const struct hist *parents;
};

/**
 * struct block_key - instructions that ran one after another, up to a branch or an exception
 * @start: the first one's address
 * @target: where the last one went, with @taken; 0 if the trace does not tell
 * @landed: with @taken, where the previous taken branch went, or 0
 * @parent: an address in the innermost caller that is looked for, or 0
 * @time: or TIME_NONE
 * @map: what @start was in; NULL for cycles or instructions whose place is unknown
 * @identity: stands for the thread's name at the time
 * @tid: the thread, or -1
 * @cpu: or -1
 * @size: the bytes of all instructions
 * @instructions: their number
 * @cycle_class: the cycles since the previous branch, or their class; see &struct run_grouping
 * @last_size: the bytes of the last instruction
 * @thumb: they are T32
 * @cpumode: PERF_RECORD_MISC_USER or PERF_RECORD_MISC_KERNEL
 * @taken: the last one is a taken branch
 *
 * Keys are compared as bytes, so there must be no padding.
 */
struct block_key {
	u64 start, target, landed, parent, time;
	const struct map *map;
	const struct identity *identity;
	s32 tid, cpu;
	u32 size, instructions, cycle_class;
	u8 last_size;
	bool thumb;
	u8 cpumode;
	bool taken;
};

/**
 * struct block_runs - runs of one block
 * @key: the block
 * @when: a moment at which &struct block_key.map and the thread's name were in force
 * @count: how many runs
 * @timed: how many of them have their cycles in @cycles
 * @cycles: their sum
 */
struct block_runs {
	struct block_key key;
	u64 when;
	u64 count, timed, cycles;
};

/* Class 0 is 0 or 1 cycle, class n starts at 2^n, and the last class has no end. */
#define CYCLE_CLASSES 12

static inline unsigned int cycle_class(u64 cycles)
{
	return MIN(63 - __builtin_clzll(cycles | 1), CYCLE_CLASSES - 1);
}

/* Called by one thread at a time, which has the machine to itself. A key can come again. */
typedef void runs_fn(void *context, const struct block_runs *runs);

/* Decodes all fragments, several at a time. Return: 0, or -1 after a message. */
int coresight_decode(struct trace *trace, const struct run_grouping *grouping, runs_fn *fn,
		     void *context);

/* Return: a sample of the first instruction of @runs, counted once for each run. */
struct sample coresight_sample(const struct trace *trace, const struct block_runs *runs);

#endif
