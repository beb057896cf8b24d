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
 * @identifier: its PMIIDR, or 0
 * @generic_fields: its driver does not know the model, and offers only event, filter and filter2
 * @lacking: a field of the model that its driver does not have, or NULL. If it still has @metrics,
 *	that is the port mask, and every port is counted.
 * @logs_filter_turns: its driver logs an error each time that two device filters take turns
 * @absent: CSPMU_NEEDS_*, for each kind of memory that the machine cannot have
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
	uint32_t identifier;
	bool generic_fields;
	const struct cspmu_model_field *lacking;
	bool logs_filter_turns;
	unsigned int absent;
	unsigned int counters;
	bool no_cycles;
	unsigned int windows;
};

/**
 * struct metric_scope - a part of a PMU's traffic to measure on its own
 * @pmu: one of metric_request.pmus
 * @place: what rows call it; its port is the filter unless one of those below is given
 * @ports: use this port mask
 * @by_requester: use the device filter
 * @requester: with this value
 * @window_base: use an address window at this address
 * @window_mask: with this mask, if that is not 0
 * @sums_only: measure only what adds up, to spare counters where no device is known to be
 * @within_other: the PMU's scope of the device "other" has this traffic too
 * @shared_link: CSPMU_OF_CARD or CSPMU_OF_UPLINK to measure those metrics alone, else 0
 *
 * But for the last two, the scopes of one PMU must not overlap.
 */
struct metric_scope {
	const struct metric_pmu *pmu;
	struct plan_place place;
	uint64_t ports;
	bool by_requester;
	uint16_t requester;
	uint64_t window_base;
	uint64_t window_mask;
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

/* What LIKWID assumes for Grace. It serves only where nothing can be opened to find out. */
#define ASSUMED_COUNTERS 6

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
