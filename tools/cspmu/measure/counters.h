/* SPDX-License-Identifier: GPL-2.0-only */
/* The open groups of a plan. */
#ifndef CSPMU_MEASURE_COUNTERS_H
#define CSPMU_MEASURE_COUNTERS_H

#include "metrics/events.h"

struct counters;

/* Open and enable every group. NULL after printing why not. */
struct counters *counters_open(const struct plan *plan, const char *sysfs);
void counters_close(struct counters *counters);
/* What was counted since the previous call. Returns the time of this one, on CLOCK_MONOTONIC. */
uint64_t counters_read(struct counters *counters, struct plan_count *counts);
/* The CPU on which an event was opened. */
int counters_cpu(const struct counters *counters, size_t event);
/* The descriptor of the leader of an event's group, or -1 while its PMU has no CPU. */
int counters_group_fd(const struct counters *counters, size_t event);
/* Whether an event's counter goes on while perf moves it to another CPU. */
bool counters_run_on(const struct counters *counters, size_t event);

/*
 * For a driver without caps/: find by trial how many events with @filters can be counted at once.
 * If nothing opens, or the driver takes the PMU for another chip's, nothing changes.
 */
void counters_measure(struct metric_pmu *pmu, const struct event_filters *filters,
		      const char *sysfs);

#endif
