// SPDX-License-Identifier: GPL-2.0-only
/* Timing a group's readings by our own clock. */
#include "common/units.h"
#include "reading.h"

/* A slower read has waited for something, and nobody can say when it looked at the counters. */
#define QUICK_READ_NS NS_PER_MS
#define MOST_READS 3
/* perf's clock and ours run from one oscillator, and differ by far less than one part in this. */
#define CLOCKS_AGREE 50000

/* Like perf's clock, this one is never slewed, and stands still while the system sleeps. */
uint64_t reading_clock_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC_RAW);
}

int reading_take(struct reading *reading, struct event_group *group)
{
	for (int reads = 0; reads < MOST_READS; reads++) {
		uint64_t start = reading_clock_ns();
		int error = event_group_read(group, reading->counts);

		if (error)
			return reads ? 0 : error;
		reading->earliest_ns = start;
		reading->latest_ns = reading_clock_ns();
		if (reading->latest_ns - start < QUICK_READ_NS)
			break;
	}
	return 0;
}

/* Where the two clocks agree, perf's is the better: it is read together with the counters. */
uint64_t reading_pause_ns(const struct reading *from, const struct reading *to)
{
	uint64_t enabled = to->counts->enabled_ns - from->counts->enabled_ns;
	uint64_t least = to->earliest_ns - MIN(from->latest_ns, to->earliest_ns);

	return enabled < least - least / CLOCKS_AGREE ? least - enabled : 0;
}

void reading_span(const struct reading *from, const struct reading *to, bool ran_on,
		  struct plan_count *counts, size_t size)
{
	uint64_t enabled = to->counts->enabled_ns - from->counts->enabled_ns;
	uint64_t running = to->counts->running_ns - from->counts->running_ns;
	uint64_t pause = reading_pause_ns(from, to);

	/* Nobody knows whose turn the pause was, so each group gets its usual share. */
	if (ran_on && running)
		running += running >= enabled ? pause : (__uint128_t)pause * running / enabled;
	for (size_t i = 0; i < size; i++)
		counts[i] = (struct plan_count){ to->counts[i].count - from->counts[i].count,
						 enabled + pause, running };
}
