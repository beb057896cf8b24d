/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing the metrics that were asked for, and fitting their events to the counters. */
#ifndef METRICS_PLANNER_H
#define METRICS_PLANNER_H

#include "plan.h"

/**
 * struct metric_pmu - a PMU that has metrics
 * @id: its name, type and socket
 * @root_complex: its root complex within the socket, or -1
 * @model: what it is; NULL for a companion, which has no filters
 * @metrics: its formulas
 * @events: the events that it has
 * @generic_fields: its driver does not know the model, and offers only event, filter and filter2
 * @counters: how many event counters it has; 0 if that is not known
 * @no_cycles: it lacks a cycle counter
 * @windows: how many address windows it has
 */
struct metric_pmu {
	struct plan_pmu id;
	int root_complex;
	const struct cspmu_model *model;
	const struct cspmu_metric_set *metrics;
	const struct cspmu_model_event *events;
	bool generic_fields;
	unsigned int counters;
	bool no_cycles;
	unsigned int windows;
};

/**
 * struct metric_scope - a part of a PMU's traffic to measure on its own
 * @pmu: one of metric_request.pmus
 * @place: what rows call it; its port is the filter unless one of those below is given
 * @other_ports: use this port mask, and measure only bandwidth: the rest, which completes a total
 * @by_requester: use the device filter
 * @requester: with this value
 * @window_base: use an address window at this address
 * @window_mask: with this mask, if that is not 0
 *
 * The scopes of one PMU must not overlap.
 */
struct metric_scope {
	const struct metric_pmu *pmu;
	struct plan_place place;
	uint64_t other_ports;
	bool by_requester;
	uint16_t requester;
	uint64_t window_base;
	uint64_t window_mask;
};

/**
 * struct metric_request - what was asked for
 * @pmus: the machine's PMUs, in the order for rows
 * @nr_pmus: how many
 * @targets: CSPMU_MEM and so on; 0 for every metric
 * @all: add the targets' CSPMU_EXTRA metrics
 * @bandwidth_only: leave out all but bandwidths; with @targets and without @all, few counters do
 * @patterns: if there are any, take just the metrics whose names match one of these globs
 * @nr_patterns: how many
 * @by: BY_*; a metric that cannot be split in that way stays whole
 * @scopes: a PMU that has any is measured in those alone
 * @nr_scopes: how many
 * @scopes_only: leave out the PCIe PMUs that have none
 */
struct metric_request {
	const struct metric_pmu *pmus;
	size_t nr_pmus;
	unsigned int targets;
	bool all;
	bool bandwidth_only;
	char *const *patterns;
	size_t nr_patterns;
	unsigned int by;
	const struct metric_scope *scopes;
	size_t nr_scopes;
	bool scopes_only;
};

/* The plan has no events if nothing matches. */
struct plan *plan_metrics(const struct metric_request *request);

/*
 * Add raw events of one PMU that belong to no group. They get groups, each of which takes only one
 * read, wherever that changes neither what they count nor, by much, for how long.
 */
void plan_loose_events(struct plan *plan, const struct metric_pmu *pmu,
		       const struct plan_event *events, size_t count);

/* Whether the PMU's metrics belong to any of @targets. */
static inline bool metric_pmu_serves(const struct metric_pmu *pmu, unsigned int targets)
{
	return pmu->metrics && pmu->metrics->metrics->flags & targets;
}

#endif
