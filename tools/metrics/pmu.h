/* SPDX-License-Identifier: GPL-2.0-only */
/* What the planner knows of a PMU. */
#ifndef METRICS_PMU_H
#define METRICS_PMU_H

#include "plan.h"

/* LIKWID assumes this many too. It serves only where no event can be opened to find out. */
#define ASSUMED_COUNTERS 6

struct cspmu_pmu;

/**
 * struct metric_pmu - a PMU that has metrics
 * @id: its name, type and socket
 * @root_complex: its root complex within the socket, or -1
 * @model: what it is; NULL for a companion, which has no filters
 * @metrics: its formulas
 * @handle: the encoder's view of it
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
	struct cspmu_pmu *handle;
	uint32_t identifier;
	bool generic_fields;
	const struct cspmu_model_field *lacking;
	bool logs_filter_turns;
	unsigned int absent;
	unsigned int counters;
	bool no_cycles;
	unsigned int windows;
};

/* Whether the PMU's metrics belong to any of @targets. */
static inline bool metric_pmu_serves(const struct metric_pmu *pmu, unsigned int targets)
{
	return pmu->metrics && pmu->metrics->metrics->flags & targets;
}

/* Whether it has a port mask, and its driver offers that. */
static inline bool metric_pmu_has_ports(const struct metric_pmu *pmu)
{
	return pmu->model && cspmu_model_role(pmu->model, CSPMU_ROLE_PORTS) &&
	       !(pmu->lacking && pmu->lacking->role == CSPMU_ROLE_PORTS);
}

/* The mask of all ports of such a PMU. */
static inline uint64_t metric_pmu_all_ports(const struct metric_pmu *pmu)
{
	const struct cspmu_model_field *ports = cspmu_model_role(pmu->model, CSPMU_ROLE_PORTS);

	return cspmu_model_field_mask(ports) >> ports->low;
}

#endif
