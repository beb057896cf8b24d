/* SPDX-License-Identifier: GPL-2.0-only */
/* Which samples to keep: by command, process, thread, binary, symbol, CPU, socket and time. */
#ifndef REPORT_REQUEST_FILTER_H
#define REPORT_REQUEST_FILTER_H

#include "machine/machine.h"

enum filter_kind {
	FILTER_COMM,
	FILTER_DSO,
	FILTER_SYMBOL,
	FILTER_PID,
	FILTER_TID,
	FILTER_CPU,
	FILTER_SOCKET,
	FILTER_TIME,
	FILTER_KINDS,
};

/* Both ends are included. */
struct range {
	u64 first, last;
};

/* A sample must match one item of each kind that has any. A zeroed filter keeps everything. */
struct filter {
	/* A bit for each kind that has items. */
	unsigned int kinds;
	/* Pooled names, for the first three kinds. */
	struct table names;
	struct range *ranges[FILTER_KINDS];
	size_t nr_ranges[FILTER_KINDS];
};

static inline bool filter_uses(const struct filter *filter, enum filter_kind kind)
{
	return filter->kinds & 1U << kind;
}

/* Adds the items in an option's argument. Return: 0, or -1 after a message. */
int filter_add(struct filter *filter, enum filter_kind kind, const char *text);
void filter_clear(struct filter *filter);

/* Return: 0, or -1 after a message if @data did not record what the filter needs. */
int filter_check(const struct filter *filter, const struct perfdata *data);

/* Return: the span of --time with that @index, on the clock of @data. */
struct range filter_time_range(const struct filter *filter, size_t index,
			       const struct perfdata *data);

/* Return: whether the command, process, thread, CPU, socket and time of @sample pass. */
bool filter_sample(const struct filter *filter, const struct perfdata *data,
		   const struct sample *sample, const struct thread *thread);

/* Return: whether the binary and symbol of @location pass. */
bool filter_location(const struct filter *filter, const struct location *location);

#endif
