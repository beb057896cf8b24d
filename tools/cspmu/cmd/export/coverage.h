/* SPDX-License-Identifier: GPL-2.0-only */
/* How much of the time one series has been counted: in all, and lately. */
#ifndef CSPMU_CMD_EXPORT_COVERAGE_H
#define CSPMU_CMD_EXPORT_COVERAGE_H

#include "common/util.h"

/* Prometheus counts a series as stale after this long, so every scrape interval is shorter. */
#define COVERAGE_MINUTES 5

struct coverage_time {
	double counted;
	double elapsed;
};

/**
 * struct coverage - zero it; times are in seconds
 * @total: since the series was first written, by this run or an earlier one
 * @minutes: the same for each of the latest minutes, the one in progress first
 * @last: the share of the last interval
 */
struct coverage {
	struct coverage_time total;
	struct coverage_time minutes[COVERAGE_MINUTES + 1];
	double last;
};

/* Add an interval, of which @share was counted. */
void coverage_add(struct coverage *coverage, double seconds, double share);
/* With @total and @last as an earlier run left them, add the time in which nothing ran. */
void coverage_resume(struct coverage *coverage, double idle_seconds);
/* The share of the latest minutes, or of the last interval if that is less; 1 only if it was all. */
double coverage_recent(const struct coverage *coverage);

#endif
