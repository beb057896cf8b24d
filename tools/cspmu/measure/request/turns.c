// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping device filters from taking turns under the kernel's arm_cspmu. It logs an error, with no
 * rate limit, for every turn that it cannot give: hundreds a second, for as long as both count.
 */
#include <string.h>

#include "common/message.h"
#include "measure/counters.h"
#include "internal.h"

#define NO_FILTER (-1)

/* The driver lets a group have one event and no second while another device filter is counting. */
bool device_filter_is_taken(const struct request *request, const struct metric_pmu *pmu,
			    const uint16_t *requester)
{
	const struct event_filters device = { .by_requester = requester,
					      .requester = requester ? *requester : 0 };
	struct metric_pmu trial = *pmu;

	if (request->offline)
		return false;
	counters_measure(&trial, &device, request->sysfs);
	return trial.counters == 1;
}

/* The requester that a group selects, or NO_FILTER. Its leader decides. */
static int requester_of(const struct cspmu_model *model, const struct plan_event *leader)
{
	if (!cspmu_model_field_get(cspmu_model_role(model, CSPMU_ROLE_DEVICE_ENABLE),
				   &leader->config))
		return NO_FILTER;
	return cspmu_model_field_get(cspmu_model_role(model, CSPMU_ROLE_DEVICE), &leader->config);
}

static int check_pmu(const struct request *request, const struct metric_pmu *pmu)
{
	const struct plan *plan = request->plan;
	const struct plan_event *first = NULL;
	uint16_t requester;
	int filter = NO_FILTER;

	for (size_t i = 0; i < plan->nr_events; i += plan_group_size(plan, i)) {
		const struct plan_event *leader = &plan->events[i];

		if (strcmp(plan->pmus[leader->pmu].name, pmu->id.name) ||
		    (plan_group_size(plan, i) == 1 &&
		     cspmu_model_setting(pmu->model, &leader->config).cycles))
			continue;
		if (first && requester_of(pmu->model, leader) != filter)
			return fail("%s and %s differ in their device filter, and " NO_FILTER_TURNS,
				    first->name, leader->name);
		first = leader;
		filter = requester_of(pmu->model, leader);
	}
	requester = filter;
	if (first && device_filter_is_taken(request, pmu, filter == NO_FILTER ? NULL : &requester))
		return fail(
			"somebody else is counting on %s with another device filter, and " NO_FILTER_TURNS,
			pmu->id.name);
	return EXIT_DONE;
}

int check_filter_turns(const struct request *request)
{
	for (size_t i = 0; i < request->topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &request->topology->pmus[i];

		if (pmu->logs_filter_turns && check_pmu(request, pmu))
			return EXIT_FAILED;
	}
	return EXIT_DONE;
}
