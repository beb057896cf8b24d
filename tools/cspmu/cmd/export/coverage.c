// SPDX-License-Identifier: GPL-2.0-only
/* A series' coverage over the last minutes, so that a gap between two scrapes still shows. */
#include <math.h>
#include <string.h>

#include "coverage.h"

#define MINUTE 60.0
/* The recent share is rounded down to a multiple of one over this. */
#define STEPS 10000

static void add_time(struct coverage_time *time, double seconds, double share)
{
	time->counted += seconds * share;
	time->elapsed += seconds;
}

static void add_recent(struct coverage *coverage, double seconds, double share)
{
	struct coverage_time *minutes = coverage->minutes;

	seconds = fmin(seconds, (COVERAGE_MINUTES + 1) * MINUTE);
	while (seconds > MINUTE - minutes->elapsed) {
		double rest = MINUTE - minutes->elapsed;

		add_time(minutes, rest, share);
		seconds -= rest;
		memmove(minutes + 1, minutes, COVERAGE_MINUTES * sizeof(*minutes));
		*minutes = (struct coverage_time){};
	}
	add_time(minutes, seconds, share);
}

void coverage_add(struct coverage *coverage, double seconds, double share)
{
	add_time(&coverage->total, seconds, share);
	add_recent(coverage, seconds, share);
	coverage->last = share;
}

void coverage_resume(struct coverage *coverage, double idle_seconds)
{
	if (!coverage->total.elapsed)
		return;
	add_recent(coverage, coverage->total.elapsed, fmin(coverage->last, 1));
	coverage_add(coverage, idle_seconds, 0);
}

double coverage_recent(const struct coverage *coverage)
{
	struct coverage_time sum = {};

	for (size_t i = 0; i < ARRAY_SIZE(coverage->minutes); i++) {
		sum.counted += coverage->minutes[i].counted;
		sum.elapsed += coverage->minutes[i].elapsed;
	}
	return floor(fmin(coverage->last, sum.counted / sum.elapsed) * STEPS) / STEPS;
}
