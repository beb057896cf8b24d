/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A group's readings, and the span between two of them.
 *
 * perf stops both of an event's clocks while it moves the event to another CPU, which can take
 * seconds. So our own clock says how long a span was, and perf's only what share of it was counted.
 */
#ifndef CSPMU_MEASURE_READING_H
#define CSPMU_MEASURE_READING_H

#include "group.h"

/**
 * struct reading - what a group had counted at some moment
 * @counts: one for each event, since the group was enabled
 * @earliest_ns: the moment was not before this, on reading_clock_ns()
 * @latest_ns: nor after this
 */
struct reading {
	struct plan_count *counts;
	uint64_t earliest_ns;
	uint64_t latest_ns;
};

uint64_t reading_clock_ns(void);

/* Returns 0, or a negative errno and leaves @reading alone. */
int reading_take(struct reading *reading, struct event_group *group);
/* How much of the time between two readings perf's clocks have missed. */
uint64_t reading_pause_ns(const struct reading *from, const struct reading *to);

/*
 * What @size events counted between two readings. If @ran_on, the counters went on during a pause;
 * otherwise it is time in which nothing was counted.
 */
void reading_span(const struct reading *from, const struct reading *to, bool ran_on,
		  struct plan_count *counts, size_t size);

#endif
