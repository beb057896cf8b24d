/* SPDX-License-Identifier: GPL-2.0-only */
/* Within the planner: the metrics that a PMU counts unless more is asked for. */
#ifndef METRICS_DEFAULTS_H
#define METRICS_DEFAULTS_H

#include "pmu.h"

/*
 * A bit for each row of the PMU's metrics. Their events fit its counters together. The set depends
 * on the machine alone, so commands that draw on it ask the driver for the same counters.
 */
uint64_t default_metrics(const struct metric_pmu *pmu);

/* Whether it is the bandwidth to some kind of memory. */
bool metric_is_of_memory(const struct cspmu_model_metric *metric);

#endif
