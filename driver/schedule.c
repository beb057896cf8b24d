// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making the hardware match the claims. Whenever one event is enabled, perf deletes all the others
 * and adds them again. So counters change hands only here, after perf has finished, and an event
 * that was deleted and added again never notices.
 */
#include "cspmu.h"

static void take_counter_away(struct cspmu *cspmu, unsigned int index)
{
	struct cspmu_total *total = cspmu->counter[index].total;

	total->index = -1;
	if (total->claims)
		list_add_tail(&total->waiting, &cspmu->waiting);
	cspmu->counter[index].total = NULL;
	cspmu_set_remove(&cspmu->running, index);
	cspmu_set_remove(&cspmu->fresh, index);
}

/* Return: whether there were any. */
static bool abandon_unclaimed(struct cspmu *cspmu)
{
	struct cspmu_claims spare = cspmu->claims;
	unsigned int index;
	bool any = false;

	for_each_counter(index, &cspmu->running) {
		struct cspmu_total *total = cspmu->counter[index].total;

		/* Readers without a claim are on a move's other CPU, about to be added again. */
		if (total->claims ||
		    (total->readers && !cspmu_claim_on(cspmu, &spare, &total->setting)))
			continue;
		take_counter_away(cspmu, index);
		cspmu_set_add(&cspmu->abandoned, index);
		any = true;
	}
	return any;
}

/* The lowest, so that a group that comes back finds its filters still in place. */
static unsigned int free_counter(const struct cspmu *cspmu, const struct cspmu_total *total)
{
	unsigned int index;

	if (total->setting.cycles)
		return CSPMU_CYCLE_COUNTER;
	for_each_counter(index, &cspmu->event_counters)
		if (!cspmu->counter[index].total)
			break;
	return index;
}

static void assign_waiting(struct cspmu *cspmu, struct cspmu_set *start)
{
	struct cspmu_total *total, *next;

	list_for_each_entry_safe(total, next, &cspmu->waiting, waiting) {
		unsigned int index = free_counter(cspmu, total);

		if (WARN_ON_ONCE(index == CSPMU_MAX_COUNTERS))
			return;
		list_del_init(&total->waiting);
		cspmu_filter_program(cspmu, index, &total->setting);
		cspmu->counter[index].total = total;
		total->index = index;
		cspmu_set_add(start, index);
	}
}

/**
 * cspmu_schedule() - stop the counters that lost their claims, and start the waiting totals
 * @cspmu: the PMU, locked
 */
void cspmu_schedule(struct cspmu *cspmu)
{
	struct cspmu_set start = {};
	unsigned int index;

	if (!cspmu->awake || (!abandon_unclaimed(cspmu) && list_empty(&cspmu->waiting)))
		return;

	if (cspmu->must_stop) {
		/* Stopping costs the others traffic, so it waits until there is a counter to start. */
		if (list_empty(&cspmu->waiting) && !cspmu_set_empty(&cspmu->running))
			return;
		cspmu_write_pmcr(cspmu, 0);
	}
	cspmu_write_set(cspmu->page0 + PMCNTENCLR, &cspmu->abandoned);
	assign_waiting(cspmu, &start);
	for_each_counter(index, &cspmu->abandoned)
		if (!cspmu_set_has(&start, index))
			cspmu_filter_release(cspmu, index);
	cspmu_counters_start(cspmu, &start);
	if (cspmu->must_stop && !cspmu_set_empty(&start))
		cspmu_write_pmcr(cspmu, PMCR_E);

	cspmu->abandoned = (struct cspmu_set){};
	cspmu->flags_changed = true;
}

/**
 * cspmu_unschedule() - forget which counters run, so that every total with a claim waits for one
 * @cspmu: the PMU, locked; the caller stops it
 */
void cspmu_unschedule(struct cspmu *cspmu)
{
	unsigned int index;

	for_each_counter(index, &cspmu->running)
		take_counter_away(cspmu, index);
	cspmu->abandoned = (struct cspmu_set){};
}
