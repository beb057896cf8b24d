/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Short intervals that wait to be printed together. Formatting and writing one costs more than
 * reading its counters, and nobody is waiting at the other end of a file.
 */
#ifndef CSPMU_CMD_STAT_BACKLOG_H
#define CSPMU_CMD_STAT_BACKLOG_H

#include "columns.h"

#define BACKLOG_MOST 16

/**
 * struct backlog - zero it, and set the first two members
 * @nr_events: how many counts a span has
 * @interval_ns: how far apart the spans are; 0 if none may wait
 * @due_ns: the time in the run by which they must be out
 * @count: how many are waiting
 * @spans: those
 * @counts: their counts
 */
struct backlog {
	size_t nr_events;
	uint64_t interval_ns;
	uint64_t due_ns;
	size_t count;
	struct span spans[BACKLOG_MOST];
	struct plan_count *counts;
};

/* Keep a copy of @span, if it can wait for the next. Otherwise backlog_print() must follow. */
bool backlog_hold(struct backlog *backlog, const struct span *span);
/* Print the spans that are waiting, and then @span. */
void backlog_print(struct backlog *backlog, struct printer *printer, const struct span *span);
void backlog_clear(struct backlog *backlog);

#endif
