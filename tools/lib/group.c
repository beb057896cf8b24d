// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Whether the events of a group can count together on their PMU. */
#include "internal.h"

/* No CoreSight PMU has room for the registers of more. */
#define MOST_COUNTERS 128

/* What the members of a group have claimed so far. */
struct claims {
	const struct cspmu_event *first; /* on an event counter */
	uint64_t shared;
	struct cspmu_setting *counters; /* the first MOST_COUNTERS */
	int counter_count;
	struct cspmu_setting cycles;
	struct cspmu_setting windows[CSPMU_MODEL_WINDOWS];
	int window_count;
};

static int claim_window(struct context *context, const struct cspmu_event *event,
			const struct cspmu_setting *setting, struct claims *claims)
{
	for (int i = 0; i < claims->window_count; i++)
		if (claims->windows[i].window_base == setting->window_base &&
		    claims->windows[i].window_mask == setting->window_mask)
			return 0;
	if (claims->window_count == event->pmu->windows ||
	    claims->window_count == CSPMU_MODEL_WINDOWS)
		return cspmu__fail(
			context, event->place, CSPMU_ERROR_CONFLICT,
			"the group needs more than the %d address windows of %s; split it",
			claims->window_count, event->pmu->name);
	claims->windows[claims->window_count++] = *setting;
	return 0;
}

static int claim_cycles(struct context *context, const struct cspmu_event *event,
			const struct cspmu_setting *setting, struct claims *claims)
{
	const struct cspmu_pmu *pmu = event->pmu;

	if (!claims->cycles.cycles) {
		claims->cycles = *setting;
		return 0;
	}
	if (!pmu->shares_counters)
		return cspmu__fail(
			context, event->place, CSPMU_ERROR_CONFLICT,
			"%s has one cycle counter, and the running driver does not share it, so a group can count cycles once",
			pmu->name);
	if (!cspmu_model_same_counter(pmu->model, &claims->cycles, setting))
		return cspmu__fail(
			context, event->place, CSPMU_ERROR_CONFLICT,
			"%s has one cycle counter, so a group cannot count cycles with two filters; leave them out",
			pmu->name);
	return 0;
}

static bool has_counter(const struct cspmu_pmu *pmu, const struct cspmu_setting *setting,
			const struct claims *claims)
{
	for (int i = 0; pmu->shares_counters && i < claims->counter_count && i < MOST_COUNTERS; i++)
		if (cspmu_model_same_counter(pmu->model, &claims->counters[i], setting))
			return true;
	return false;
}

static int claim(struct context *context, const struct cspmu_event *event,
		 const struct cspmu_setting *setting, struct claims *claims)
{
	const struct cspmu_pmu *pmu = event->pmu;

	if (setting->cycles)
		return claim_cycles(context, event, setting, claims);
	if (has_counter(pmu, setting, claims))
		return 0;
	if (claims->counter_count == pmu->counters)
		return cspmu__fail(
			context, event->place, CSPMU_ERROR_CONFLICT,
			"the group needs more than the %d event counters of %s; split it",
			pmu->counters, pmu->name);
	if (claims->counter_count < MOST_COUNTERS)
		claims->counters[claims->counter_count] = *setting;
	claims->counter_count++;
	if (!claims->first) {
		claims->first = event;
		claims->shared = setting->shared;
	} else if (claims->shared != setting->shared) {
		return cspmu__fail(
			context, event->place, CSPMU_ERROR_CONFLICT,
			"all counters of %s share one filter, and this event disagrees about it with %.*s; give both the same, or take them out of the group so that they take turns",
			pmu->name, SHOWN(claims->first->place));
	}
	return setting->window_mask ? claim_window(context, event, setting, claims) : 0;
}

/* Refuse a group of valid events on one PMU that could never count together. */
int cspmu__check_group(struct context *context, const struct cspmu_event *events, size_t count)
{
	struct cspmu_pmu *pmu = events->pmu;
	struct cspmu_config leader;
	struct cspmu_setting counters[MOST_COUNTERS];
	struct claims claims = { .counters = counters };

	if (!pmu->model)
		return 0;
	if (cspmu__load_limits(context, pmu))
		return -1;
	leader = cspmu__model_config(events);
	for (size_t i = 0; i < count; i++) {
		struct cspmu_config config = cspmu__model_config(&events[i]);
		struct cspmu_setting setting;

		cspmu_model_inherit(pmu->model, &config, &leader);
		setting = cspmu_model_setting(pmu->model, &config);
		if (claim(context, &events[i], &setting, &claims))
			return -1;
	}
	return 0;
}
