/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Asking the encoder for an event by its name and filters. The command ends if the encoder refuses one
 * that the model has, since the running driver then contradicts the model.
 */
#ifndef METRICS_EVENTS_H
#define METRICS_EVENTS_H

#include "pmu.h"

#define ALL_PORTS UINT64_MAX

/**
 * struct event_filters - which traffic an event counts; zeroed, it filters nothing
 * @ports: a mask of ports, or ALL_PORTS. A PMU without that filter counts them all.
 * @by_requester: use the device filter
 * @requester: with this value
 * @window_base: use an address window at this address
 * @window_mask: with this mask, if that is not 0
 * @source: one label of the PMU's sources, or NULL
 * @destinations: labels of its destinations, joined by "+", or NULL
 */
struct event_filters {
	uint64_t ports;
	bool by_requester;
	uint16_t requester;
	uint64_t window_base;
	uint64_t window_mask;
	const char *source;
	const char *destinations;
};

/**
 * struct wanted_event - an event that is not in a plan yet
 * @name: the named event, or other terms
 * @filters: its filters
 * @config: its bits as the model lays them out, which tell whether two events are the same
 * @setting: what it asks of the hardware
 */
struct wanted_event {
	const char *name;
	struct event_filters filters;
	struct cspmu_config config;
	struct cspmu_setting setting;
};

/* Fill in @event. False if the PMU has no event of that name. */
bool event_look_up(const struct metric_pmu *pmu, const char *name,
		   const struct event_filters *filters, struct wanted_event *event);
/* The same for each term of a metric. Returns how many there are, or 0 if one is missing. */
size_t events_of_metric(const struct metric_pmu *pmu, const struct cspmu_model_metric *metric,
			const struct event_filters *filters,
			struct wanted_event events[CSPMU_METRIC_TERMS]);

/* The config words that the running driver takes for an event that the PMU has. */
struct cspmu_config event_config(const struct metric_pmu *pmu, const char *name,
				 const struct event_filters *filters);
/* Add such an event to a plan, as the leader of a new group or as a member of the last. */
void plan_add_named_event(struct plan *plan, const struct metric_pmu *pmu, const char *name,
			  const struct event_filters *filters, bool leads);

/* Whether @label is among @labels, which are joined by "+" and may be NULL. */
bool labels_include(const char *labels, const char *label);

#endif
