/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing the metrics that were asked for, and fitting their events to the counters. */
#ifndef METRICS_PLANNER_H
#define METRICS_PLANNER_H

#include "events.h"

/**
 * struct metric_scope - a part of a PMU's traffic to measure on its own
 * @pmu: one of metric_request.pmus
 * @place: what rows call it
 * @filters: what selects it; with none, the port of @place does
 * @sums_only: measure only what adds up, to spare counters where no device is known to be
 * @within_other: the PMU's scope of the device "other" has this traffic too
 * @shared_link: CSPMU_OF_CARD or CSPMU_OF_UPLINK to measure those metrics alone, else 0
 *
 * But for the last two, the scopes of one PMU must not overlap.
 */
struct metric_scope {
	const struct metric_pmu *pmu;
	struct plan_place place;
	struct event_filters filters;
	bool sums_only;
	bool within_other;
	unsigned int shared_link;
};

/**
 * struct metric_request - what was asked for
 * @pmus: the machine's PMUs, in the order for rows
 * @nr_pmus: how many
 * @targets: take the default metrics of CSPMU_MEM and so on; 0 for those of all, and the clocks
 * @latency: add those that are missing from the default set only for want of counters
 * @all: add every other metric of the targets
 * @bandwidth_only: leave out all but bandwidths
 * @patterns: if there are any, take just the metrics whose names match one of these globs
 * @nr_patterns: how many
 * @by: BY_*; a metric that cannot be split in that way stays whole
 * @scopes: a PMU that has any is measured in those alone
 * @nr_scopes: how many
 * @scopes_only: leave out the PCIe PMUs that have none
 * @names_only: the plan is only to list metrics, so include those that need a scope
 */
struct metric_request {
	const struct metric_pmu *pmus;
	size_t nr_pmus;
	unsigned int targets;
	bool latency;
	bool all;
	bool bandwidth_only;
	char *const *patterns;
	size_t nr_patterns;
	unsigned int by;
	const struct metric_scope *scopes;
	size_t nr_scopes;
	bool scopes_only;
	bool names_only;
};

/* The plan has no events if nothing matches. */
struct plan *plan_metrics(const struct metric_request *request);

#endif
