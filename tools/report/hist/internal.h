/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of a histogram, for the files that set it up, fill it and print it. */
#ifndef REPORT_HIST_INTERNAL_H
#define REPORT_HIST_INTERNAL_H

#include "common/arena.h"
#include "hist/key.h"
#include "stacks/graph.h"

#define COLUMN_LIMIT 32
#define BATCH_SIZE 32

/* What -g and --children add to a row. */
struct row_callers {
	/* The row's own, and with --children those of what it calls. */
	u64 samples, period;
	struct graph_path *paths;
	size_t nr_paths;
	/* The stack that was last counted here. */
	const struct row_stack *latest;
};

struct row {
	u64 samples, period;
	struct row_callers *callers;
	/* One of each for every column. */
	struct cell *cells;
	struct value values[];
};

struct row_slot {
	u64 hash;
	struct row *row;
};

/* The rows of one event. */
struct tally {
	const struct event *event;
	/* Its samples are not wanted, or lack what is counted. */
	bool ignored;
	/* Its branches are counted rather than its samples. */
	bool by_branch;
	/* A bit for each column that it can serve. */
	u32 served;
	u64 samples, period;
	/* How many of its samples have an incomplete stack. */
	u64 incomplete;
	struct row_slot *slots;
	size_t capacity, count;
};

/* A sample on its way to a row. */
struct pending {
	struct sample sample;
	struct sample_context context;
	u64 hash;
};

struct hist {
	struct report *report;
	struct column columns[COLUMN_LIMIT];
	size_t nr_columns;
	struct shared shared;
	struct ipc *ipc;
	unsigned int detail;
	/* A bit for each place whose map is needed, and for each whose symbol is. */
	unsigned int maps, symbols;
	/* A sample's period is its weight. */
	bool weighted;
	/* One for each event. */
	struct tally *tallies;
	size_t nr_tallies;
	u64 offered;
	/* Holds the rows. */
	struct arena arena;
	/* For the key "parent", -g and --children; otherwise NULL. */
	struct stacks *stacks;
	/* With -g or --children: the distinct stacks of each row, and their numbers from 1. */
	bool with_callers;
	struct row_stack *row_stacks;
	size_t nr_row_stacks;
	struct table row_stack_numbers;
	bool finished;
	struct pending batch[BATCH_SIZE];
	size_t nr_pending;
	/* For each of those, a value for every column. */
	struct value values[BATCH_SIZE * COLUMN_LIMIT];
};

/* count.c */
/* Counts the samples that are still waiting, and hands their stacks to the callers. */
void hist_finish(struct hist *hist);
/* Return: the row that is like @sampled, except that its code is that of @frame. */
struct row *row_of_frame(struct hist *hist, struct tally *tally, const struct row *sampled,
			 const struct frame *frame);

/* callers.c. @stack is NULL for an event that has none. */
void callers_count(struct hist *hist, struct tally *tally, struct row *row,
		   const struct stack *stack, u64 samples, u64 period);
void callers_distribute(struct hist *hist);
void callers_clear(struct hist *hist);

#endif
