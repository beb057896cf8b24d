/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of a histogram, for the files that set it up, fill it and print it. */
#ifndef REPORT_HIST_INTERNAL_H
#define REPORT_HIST_INTERNAL_H

#include "hist/key.h"

#define COLUMN_LIMIT 32
#define BATCH_SIZE 32

struct row {
	u64 samples, period;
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
	struct row_slot *slots;
	size_t capacity, count;
};

/* A sample on its way to a row. */
struct pending {
	struct sample sample;
	struct probe probe;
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
	struct pending batch[BATCH_SIZE];
	size_t nr_pending;
	/* For each of those, a value for every column. */
	struct value values[BATCH_SIZE * COLUMN_LIMIT];
};

/* Counts the samples that are still waiting. */
void hist_flush(struct hist *hist);

#endif
