// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making the hardware match the claims. Whenever one event is enabled, perf deletes all the others
 * and adds them again. So counters change hands only here, after perf has finished, and an event
 * that was deleted and added again never notices.
 */
#include "cspmu.h"

static void disown_unclaimed(struct cspmu *cspmu, struct cspmu_set *stop)
{
	struct cspmu_claims spare = cspmu->claims;
	unsigned int index;

	for_each_counter(index, &cspmu->running) {
		struct cspmu_event *event = cspmu->counter[index].owner;

		if (event && event->claimed)
			continue;
		if (event && cspmu_migration_keeps_counter(cspmu, event) &&
		    !cspmu_claim(cspmu, &spare, &event->setting))
			continue;
		if (event)
			event->index = -1;
		cspmu->counter[index].owner = NULL;
		cspmu_set_add(stop, index);
	}
}

/* The lowest, so that a group that comes back finds its filters still in place. */
static unsigned int free_counter(const struct cspmu *cspmu, const struct cspmu_event *event)
{
	unsigned int index;

	if (event->setting.cycles)
		return CSPMU_CYCLE_COUNTER;
	for_each_counter(index, &cspmu->event_counters)
		if (!cspmu->counter[index].owner)
			break;
	return index;
}

static void assign_waiting(struct cspmu *cspmu, struct cspmu_set *start)
{
	struct cspmu_event *event, *next;

	list_for_each_entry_safe(event, next, &cspmu->waiting, waiting) {
		unsigned int index = free_counter(cspmu, event);

		if (WARN_ON_ONCE(index == CSPMU_MAX_COUNTERS))
			return;
		list_del_init(&event->waiting);
		cspmu_filter_program(cspmu, index, &event->setting);
		cspmu->counter[index].owner = event;
		event->index = index;
		event->counted = 0;
		cspmu_set_add(start, index);
	}
}

/**
 * cspmu_schedule() - stop the counters that lost their events, and start the waiting events
 * @cspmu: the PMU, locked
 */
void cspmu_schedule(struct cspmu *cspmu)
{
	bool was_idle = cspmu_set_empty(&cspmu->running);
	struct cspmu_set stop = {}, start = {};
	unsigned int index;

	cspmu->final = (struct cspmu_set){};
	disown_unclaimed(cspmu, &stop);
	cspmu_counters_stop(cspmu, &stop);

	if (cspmu->power != CSPMU_ASLEEP)
		assign_waiting(cspmu, &start);
	for_each_counter(index, &stop)
		if (!cspmu_set_has(&start, index))
			cspmu_filter_release(cspmu, index);
	cspmu_counters_start(cspmu, &start);

	if (!cspmu_set_empty(&stop) || !cspmu_set_empty(&start)) {
		cspmu->flags_changed = true;
		cspmu_overflow_follow_counters(cspmu, was_idle);
	}
}
