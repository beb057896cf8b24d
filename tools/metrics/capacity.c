// SPDX-License-Identifier: GPL-2.0-only
/* The capacities that a plan's bandwidths are compared with, and where they come from. */
#include <string.h>

#include "plan.h"

#define FROM_PCIE_LINK CAPACITY_SOURCES
#define SOURCES_TEXT_SIZE 160

const struct plan_capacity *plan_find_capacity(const struct plan *plan, size_t metric, int socket)
{
	for (size_t i = 0; i < plan->nr_capacities; i++)
		if (plan->capacities[i].metric == metric && plan->capacities[i].socket == socket)
			return &plan->capacities[i];
	return NULL;
}

void plan_set_capacity(struct plan *plan, const char *name, int socket, uint64_t rate,
		       enum capacity_source source)
{
	for (size_t i = 0; rate && socket >= 0 && i < plan->nr_meters; i++) {
		const struct plan_meter *meter = &plan->meters[i];
		const struct plan_metric *metric = &plan->metrics[meter->metric];

		if (metric->formula != CSPMU_FORMULA_BANDWIDTH || strcmp(metric->name, name) ||
		    plan_meter_pmu(plan, meter)->socket != socket)
			continue;
		if (!plan_find_capacity(plan, meter->metric, socket))
			*ARRAY_APPEND(plan->capacities, plan->nr_capacities) =
				(struct plan_capacity){ meter->metric, socket, rate, source };
		return;
	}
}

/* @sources has a bit for each source. The sentence ends with a space. */
static void name_sources(char text[SOURCES_TEXT_SIZE], const char *subject, unsigned int sources)
{
	static const char *const names[] = {
		[CAPACITY_FROM_OPTION] = "--capacity",
		[CAPACITY_FROM_FILE] = "/etc/cspmu/capacity",
		[CAPACITY_FROM_FIRMWARE] = "the firmware (HMAT)",
		[FROM_PCIE_LINK] = "PCIe speed and width",
	};

	*text = '\0';
	if (sources)
		text = stpcpy(stpcpy(text, subject), " capacity is from ");
	for (; sources; sources &= sources - 1)
		text = stpcpy(stpcpy(text, names[__builtin_ctz(sources)]),
			      sources & (sources - 1) ? " and " : ". ");
}

char *plan_capacity_note(const struct plan *plan)
{
	char dram_text[SOURCES_TEXT_SIZE], link_text[SOURCES_TEXT_SIZE];
	unsigned int dram = 0, links = 0;

	for (size_t i = 0; i < plan->nr_capacities; i++) {
		const struct plan_capacity *capacity = &plan->capacities[i];

		if (strcmp(plan->metrics[capacity->metric].name, DRAM_TOTAL))
			links |= 1U << capacity->source;
		else
			dram |= 1U << capacity->source;
	}
	for (size_t i = 0; i < plan->nr_meters; i++)
		if (plan->meters[i].place.link)
			links |= 1U << FROM_PCIE_LINK;
	if (!dram && !links)
		return NULL;
	name_sources(dram_text, "DRAM", dram);
	name_sources(link_text, "Link", links);
	return xasprintf("%s%sA rated figure is more than a program can reach.", dram_text,
			 link_text);
}
