/* SPDX-License-Identifier: GPL-2.0-only */
/* Within the planner: packing the probes of one PMU into groups that fit its counters. */
#ifndef METRICS_GROUPS_H
#define METRICS_GROUPS_H

#include "planner.h"

/**
 * struct term - an event that a probe needs
 * @event: its name
 * @config: its code and filters, laid out as the model says
 * @raw: the user's own event, which is never merged with an equal one; or NULL
 */
struct term {
	const char *event;
	struct cspmu_config config;
	const struct plan_event *raw;
};

struct groups;

struct groups *groups_new(const struct metric_pmu *pmu);
/* Whether the PMU could count these together. */
bool groups_can_hold(const struct groups *groups, const struct term *terms, size_t count);
/* Put the terms of the plan's probe @probe into one group. */
void groups_add(struct groups *groups, size_t probe, const struct term *terms, size_t count);
/* Add the events to the plan, point the probes at them, and release @groups. */
void groups_finish(struct groups *groups, struct plan *plan);

#endif
