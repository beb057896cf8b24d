// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Whether the events of a group can count together on their PMU. */
#include "internal.h"

/* No CoreSight PMU has room for the registers of more. */
#define MOST_COUNTERS 128

/* The distinct settings among a group's members so far, as far as they are remembered. */
struct settings {
	struct cspmu_setting items[MOST_COUNTERS];
	size_t count;
};

/* Returns whether an earlier member has a counter that can serve @setting too. */
static bool share_counter(const struct cspmu_pmu *pmu, struct settings *earlier,
			  const struct cspmu_setting *setting)
{
	for (size_t i = 0; pmu->shares_counters && i < earlier->count; i++)
		if (cspmu_model_same_counter(pmu->model, &earlier->items[i], setting))
			return true;
	if (earlier->count < MOST_COUNTERS)
		earlier->items[earlier->count++] = *setting;
	return false;
}

/* @first is the group's first member on an event counter. */
static int fail_shortage(struct context *context, const struct cspmu_event *event,
			 const struct cspmu_event *first, enum cspmu_shortage shortage)
{
	const struct cspmu_pmu *pmu = event->pmu;

	switch (shortage) {
	case CSPMU_SHORT_OF_CYCLE_COUNTER:
		return cspmu__fail(
			context, event->place, CSPMU_ERROR_CONFLICT,
			pmu->shares_counters ?
				"%s has one cycle counter, so a group cannot count cycles with two filters; leave them out" :
				"%s has one cycle counter, and the running driver does not share it, so a group can count cycles once",
			pmu->name);
	case CSPMU_SHORT_OF_COUNTERS:
		return cspmu__fail(
			context, event->place, CSPMU_ERROR_CONFLICT,
			"the group needs more than the %u event counters of %s; split it",
			pmu->resources.counters, pmu->name);
	case CSPMU_SHORT_OF_SHARED_FILTER:
		return cspmu__fail(
			context, event->place, CSPMU_ERROR_CONFLICT,
			"all counters of %s share one filter, and this event disagrees about it with %.*s; give both the same, or take them out of the group so that they take turns",
			pmu->name, SHOWN(first->place));
	default:
		return cspmu__fail(
			context, event->place, CSPMU_ERROR_CONFLICT,
			"the group needs more than the %u address windows of %s; split it",
			pmu->resources.windows, pmu->name);
	}
}

/* Refuse a group of valid events on one PMU that could never count together. */
int cspmu__check_group(struct context *context, const struct cspmu_event *events, size_t count)
{
	struct cspmu_pmu *pmu = events->pmu;
	const struct cspmu_event *first = events;
	struct cspmu_claims claims = {};
	struct cspmu_config leader;
	struct settings earlier;

	if (!pmu->model)
		return 0;
	if (cspmu__load_limits(context, pmu))
		return -1;
	earlier.count = 0;
	leader = cspmu__model_config(events);
	for (size_t i = 0; i < count; i++) {
		struct cspmu_config config = cspmu__model_config(&events[i]);
		enum cspmu_shortage shortage;
		struct cspmu_setting setting;

		cspmu_model_inherit(pmu->model, &config, &leader);
		setting = cspmu_model_setting(pmu->model, &config);
		if (share_counter(pmu, &earlier, &setting))
			continue;
		if (!claims.events)
			first = &events[i];
		shortage = cspmu_claim(&pmu->resources, &claims, &setting);
		if (shortage)
			return fail_shortage(context, &events[i], first, shortage);
	}
	return 0;
}
