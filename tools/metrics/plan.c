// SPDX-License-Identifier: GPL-2.0-only
/* Building and releasing a plan. */
#include <stdlib.h>
#include <string.h>

#include "plan.h"

const struct formula_info formula_info[CSPMU_FORMULAS] = {
	[CSPMU_FORMULA_BANDWIDTH] = { "bandwidth", "B/s", 1, true },
	[CSPMU_FORMULA_LATENCY] = { "latency", "ns", 3 },
	[CSPMU_FORMULA_PERCENT] = { "percent", "%", 2 },
	[CSPMU_FORMULA_PER_CYCLE] = { "per_cycle", "req/cycle", 2, true },
	[CSPMU_FORMULA_CLOCK] = { "clock", "Hz", 1 },
};

static char *copy(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

struct plan *plan_new(void)
{
	return xcalloc(1, sizeof(struct plan));
}

static void free_place(const struct plan_place *place)
{
	free((char *)place->device);
	free((char *)place->device_name);
	free((char *)place->range);
	free((char *)place->src);
	free((char *)place->dst);
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	for (size_t i = 0; i < plan->nr_pmus; i++)
		free(plan->pmus[i].name);
	for (size_t i = 0; i < plan->nr_events; i++) {
		free(plan->events[i].text);
		free(plan->events[i].name);
	}
	for (size_t i = 0; i < plan->nr_metrics; i++) {
		free(plan->metrics[i].name);
		free(plan->metrics[i].basis);
		free(plan->metrics[i].help);
	}
	for (size_t i = 0; i < plan->nr_meters; i++)
		free_place(&plan->meters[i].place);
	free(plan->pmus);
	free(plan->events);
	free(plan->metrics);
	free(plan->meters);
	free(plan->capacities);
	free(plan);
}

size_t plan_add_pmu(struct plan *plan, const struct plan_pmu *pmu)
{
	struct plan_pmu *added;

	for (size_t i = 0; i < plan->nr_pmus; i++)
		if (!strcmp(plan->pmus[i].name, pmu->name))
			return i;
	added = ARRAY_APPEND(plan->pmus, plan->nr_pmus);
	*added = *pmu;
	added->name = copy(pmu->name);
	return plan->nr_pmus - 1;
}

size_t plan_add_event(struct plan *plan, const struct plan_event *event)
{
	struct plan_event *added = ARRAY_APPEND(plan->events, plan->nr_events);

	*added = *event;
	added->text = copy(event->text);
	added->name = copy(event->name ?: event->text);
	return plan->nr_events - 1;
}

size_t plan_add_metric(struct plan *plan, const struct plan_metric *metric)
{
	struct plan_metric *added = ARRAY_APPEND(plan->metrics, plan->nr_metrics);

	*added = *metric;
	added->name = copy(metric->name);
	added->basis = copy(metric->basis);
	added->help = copy(metric->help);
	return plan->nr_metrics - 1;
}

size_t plan_add_meter(struct plan *plan, const struct plan_meter *meter)
{
	struct plan_meter *added = ARRAY_APPEND(plan->meters, plan->nr_meters);

	*added = *meter;
	added->place.device = copy(meter->place.device);
	added->place.device_name = copy(meter->place.device_name);
	added->place.range = copy(meter->place.range);
	added->place.src = copy(meter->place.src);
	added->place.dst = copy(meter->place.dst);
	return plan->nr_meters - 1;
}

size_t plan_group_size(const struct plan *plan, size_t leader)
{
	size_t end = leader + 1;

	while (end < plan->nr_events && !plan->events[end].leads)
		end++;
	return end - leader;
}

void plan_add_counts(const struct plan *plan, struct plan_count *sum,
		     const struct plan_count *counts)
{
	for (size_t i = 0; i < plan->nr_events; i++) {
		sum[i].count += counts[i].count;
		sum[i].enabled_ns += counts[i].enabled_ns;
		sum[i].running_ns += counts[i].running_ns;
	}
}
