// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Claiming a PMU's counters, shared filter and address windows. The driver picks which ones later. */
#include "fit.h"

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
 * @resources: what the PMU has
 * @claims: the set; it is unchanged if there is no room
 * @setting: a setting that needs a counter of its own
 *
 * Return: CSPMU_FITS, or what is short.
 */
enum cspmu_shortage cspmu_claim(const struct cspmu_resources *resources,
				struct cspmu_claims *claims, const struct cspmu_setting *setting)
{
	if (setting->cycles) {
		if (claims->cycles || !resources->cycle_counter)
			return CSPMU_SHORT_OF_CYCLE_COUNTER;
		claims->cycles = true;
		return CSPMU_FITS;
	}
	if (claims->events == resources->counters)
		return CSPMU_SHORT_OF_COUNTERS;
	/* "No filter" is a value like any other: a filter would apply to that event too. */
	if (claims->events && claims->shared != setting->shared)
		return CSPMU_SHORT_OF_SHARED_FILTER;

	if (setting->window_mask) {
		int i = find_window(claims, setting);

		if (i < 0 || i >= (int)resources->windows)
			return CSPMU_SHORT_OF_WINDOWS;
		claims->window[i].base = setting->window_base;
		claims->window[i].mask = setting->window_mask;
		claims->window[i].users++;
	}
	claims->shared = setting->shared;
	claims->events++;
	return CSPMU_FITS;
}

/**
 * cspmu_unclaim() - give back what cspmu_claim() took for a setting
 * @claims: the set
 * @setting: a setting in it
 */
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
