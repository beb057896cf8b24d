// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which settings can run together. Counters, the shared filter and address windows are all resources
 * to claim; which counter or window a setting gets is decided later, in schedule.c.
 */
#include "cspmu.h"

/* The window that equals the setting's, else a free one, else -1. */
static int find_window(const struct cspmu_claims *claims, const struct cspmu_setting *setting)
{
	int i, unused = -1;

	for (i = 0; i < CSPMU_MODEL_WINDOWS; i++) {
		if (!claims->window[i].users)
			unused = unused < 0 ? i : unused;
		else if (claims->window[i].base == setting->window_base &&
			 claims->window[i].mask == setting->window_mask)
			return i;
	}
	return unused;
}

/**
 * cspmu_claim() - add what a setting needs to a set of claims, if there is room
 * @cspmu: the PMU
 * @claims: the set
 * @setting: a setting that is not in the set yet
 *
 * Return: NULL, or why it does not fit.
 */
const char *cspmu_claim(const struct cspmu *cspmu, struct cspmu_claims *claims,
			const struct cspmu_setting *setting)
{
	if (setting->cycles) {
		if (claims->cycles)
			return "its cycles events have different filters, and there is one cycle counter";
		claims->cycles = true;
		return NULL;
	}
	if (claims->events == cspmu_set_size(&cspmu->event_counters))
		return "there are too few event counters";
	/* "No filter" is a value like any other: a filter would apply to that event too. */
	if (claims->events && claims->shared != setting->shared)
		return "its events disagree about the filter that the whole PMU shares";

	if (setting->window_mask) {
		int i = find_window(claims, setting);

		if (!cspmu->window_base)
			return "firmware gives this PMU no address windows";
		if (i < 0 || i >= cspmu_window_count(cspmu))
			return "there are too few address windows";
		claims->window[i].base = setting->window_base;
		claims->window[i].mask = setting->window_mask;
		claims->window[i].users++;
	}
	claims->shared = setting->shared;
	claims->events++;
	return NULL;
}

void cspmu_unclaim(struct cspmu_claims *claims, const struct cspmu_setting *setting)
{
	if (setting->cycles) {
		claims->cycles = false;
		return;
	}
	claims->events--;
	if (setting->window_mask)
		claims->window[find_window(claims, setting)].users--;
}
