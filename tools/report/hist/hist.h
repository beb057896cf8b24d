/* SPDX-License-Identifier: GPL-2.0-only */
/* A histogram: samples go in, one row for each event and combination of key values comes out. */
#ifndef REPORT_HIST_HIST_H
#define REPORT_HIST_HIST_H

#include "request/request.h"

struct hist;

/**
 * hist_new() - start a histogram
 * @report: the recording, with any decoded events already added, and the options
 * @keys: sort keys, separated by commas; NULL for the default
 *
 * Return: the histogram, or NULL after a message: the key is unknown, or no event can serve it.
 */
struct hist *hist_new(struct report *report, const char *keys);
void hist_free(struct hist *hist);

/**
 * hist_add() - resolve, filter and count a sample
 * @hist: the histogram
 * @sample: adds its count to the row's samples, and its period to the row's period
 *
 * With a branch key, each of the sample's branches is counted instead, &struct sample.count times.
 * Not thread-safe.
 */
void hist_add(struct hist *hist, const struct sample *sample);

/* Adds all the recording's sample records. Return: 0, or -1 after a message. */
int hist_add_recorded(struct hist *hist);

/* What the keys and filters tell apart, so that a decoder may merge the samples they do not. */
enum hist_detail {
	/* Instructions of one symbol. (Those without a symbol differ with HIST_SYMBOL too.) */
	HIST_ADDRESS = 1 << 0,
	HIST_SYMBOL = 1 << 1,
	HIST_TIME = 1 << 2,
	HIST_CPU = 1 << 3,
	/* There is a branch key: only &struct sample.branches are counted. */
	HIST_BRANCHES = 1 << 4,
	/* There is a memory key. */
	HIST_MEMORY = 1 << 5,
	HIST_PARENT = 1 << 6,
	/* There is a key for data types. */
	HIST_TYPE = 1 << 7,
	HIST_COMMAND = 1 << 8,
	HIST_BINARY = 1 << 9,
};

/* With HIST_PARENT. Return: whether the key "parent" looks for @symbol. */
bool hist_is_parent(const struct hist *hist, struct symbol *symbol);

/* Return: a mask of &enum hist_detail. */
unsigned int hist_detail(const struct hist *hist);

/* Return: the name of a key as it was typed, or NULL past the last. */
const char *hist_key_name(const struct hist *hist, size_t index);

/* One row. @values holds each key's text as JSON would show it, or NULL for a missing value. */
struct hist_row {
	const struct event *event;
	u64 samples, period;
	/* The period of all the event's rows. */
	u64 total;
	const char *const *values;
	/* With --children: @samples and @period, with those of all that the row calls. */
	u64 children_samples, children_period;
};

/* Passes each row to @fn, in the order of hist_print(). No sample can be added afterwards. */
void hist_rows(struct hist *hist, void (*fn)(void *context, const struct hist_row *row),
	       void *context);

/* Prints the rows as the options ask. Return: 0, or -1 after a message if there are none. */
int hist_print(struct hist *hist);

#endif
