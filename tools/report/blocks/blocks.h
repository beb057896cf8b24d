/* SPDX-License-Identifier: GPL-2.0-only */
/* --total-cycles: blocks of code ranked by the cycles that they took. */
#ifndef REPORT_BLOCKS_H
#define REPORT_BLOCKS_H

#include "trace/coresight.h"

/* A branch record packs its counters into one word, and a letter stands for each. */
#define MOST_COUNTERS 26

/**
 * struct block - one row
 * @dso: the binary; NULL in the row of unattributed cycles
 * @start: the offset of the first instruction
 * @end: and of the last
 * @has_start: a branch record has told the start; if not, it is the function's
 * @count: how often it ran
 * @instructions: in all those runs; only trace tells
 * @timed: how many runs have their cycles in @cycles
 * @cycles: their sum
 * @ipc_instructions: the instructions of the runs whose length and cycles are both known
 * @ipc_cycles: and their cycles
 * @spread: the timed runs by cycle_class()
 * @saturated: a bit for each counter that has reached its limit
 * @counters: the sum of each branch counter
 */
struct block {
	struct dso *dso;
	u64 start, end;
	bool has_start;
	u64 count, instructions;
	u64 timed, cycles;
	u64 ipc_instructions, ipc_cycles;
	u64 spread[CYCLE_CLASSES];
	u32 saturated;
	u64 counters[];
};

/**
 * struct blocks - all rows
 * @report: the recording
 * @list: the blocks
 * @count: entries in @list
 * @by_place: the same, in a table for each binary
 * @unattributed: what belongs to no block
 * @traced: they come from trace, not from branch records
 * @counted: the events of the branch counters
 * @nr_counters: entries in @counted
 */
struct blocks {
	struct report *report;
	struct block **list;
	size_t count;
	struct table by_place;
	struct block *unattributed;
	bool traced;
	const struct event *counted[MOST_COUNTERS];
	size_t nr_counters;
};

/* Return: the block known by @dso, @end and @size, made if need be; for no @dso, the unattributed. */
struct block *blocks_get(struct blocks *blocks, struct dso *dso, u64 end, u32 size);

/* These return 0, or -1 after a message. */
int blocks_from_branches(struct blocks *blocks);
int blocks_print(struct blocks *blocks);

/* Return: whether @event has branch records, and -e does not rule it out. */
bool has_branches(const struct options *options, const struct event *event);

#endif
