/* SPDX-License-Identifier: GPL-2.0-only */
/* The open groups of a plan. */
#ifndef CSPMU_COUNTING_COUNTERS_H
#define CSPMU_COUNTING_COUNTERS_H

#include "metrics/planner.h"

struct counters;

/* Open and enable every group. NULL after printing why not. */
struct counters *counters_open(const struct plan *plan, const char *sysfs);
void counters_close(struct counters *counters);
/* What was counted since the previous call. Returns the time of this one, on CLOCK_MONOTONIC. */
uint64_t counters_read(struct counters *counters, struct plan_count *counts);
int counters_cpu(const struct counters *counters, size_t event);

/*
 * For a driver without caps/: find by trial how many events with @filters can be counted at once.
 * If nothing opens, nothing changes.
 */
void counters_measure(struct metric_pmu *pmu, const struct cspmu_config *filters,
		      const char *sysfs);

#endif
