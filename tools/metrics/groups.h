/* SPDX-License-Identifier: GPL-2.0-only */
/* Packing the events of one PMU into groups that fit its counters. */
#ifndef METRICS_GROUPS_H
#define METRICS_GROUPS_H

#include "events.h"

struct packing;

/* Whether the PMU could count these together. Equal events count once. */
bool events_fit(const struct metric_pmu *pmu, const struct wanted_event *events, size_t count);

struct packing *packing_new(const struct metric_pmu *pmu);
/* Put the events of the plan's meter @meter, which must fit, into one group. */
void packing_add(struct packing *packing, size_t meter, const struct wanted_event *events,
		 size_t count);
/* Add the events to the plan, point the meters at them, and release @packing. */
void packing_finish(struct packing *packing, struct plan *plan);

/*
 * Add raw events of one PMU that belong to no group. They get groups, each of which takes only one
 * read, wherever that changes neither what they count nor, by much, for how long.
 */
void plan_loose_events(struct plan *plan, const struct metric_pmu *pmu,
		       const struct plan_event *events, size_t count);

#endif
