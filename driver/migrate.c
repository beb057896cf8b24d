// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moving a PMU's events to another CPU without changing what they count.
 *
 * perf_pmu_migrate_context() takes each event off the old CPU, waits for an RCU grace period with
 * the event's clocks stopped, and puts it on the new CPU enabled, even if its user had disabled it.
 * Repairs made after it returns would race with that user. But perf calls pmu_disable on both CPUs
 * while it still holds its locks, so the driver notes each event's state as it leaves and restores
 * it as it arrives. The counters run on meanwhile, and the gap is added to the event's times.
 */
#include <linux/delay.h>
#include <linux/smp.h>
#include <linux/timekeeping.h>

#include "cspmu.h"

/* How long to wait for a perf_event_open() that chose the old CPU just before the move. */
#define STRAGGLER_WAIT_MS 2000

static bool is_attached(const struct perf_event *perf, int cpu)
{
	return READ_ONCE(perf->attach_state) & PERF_ATTACH_CONTEXT && READ_ONCE(perf->cpu) == cpu;
}

static void note_departure(struct cspmu_event *event, u64 now)
{
	struct cspmu_passage *passage = &event->passage;

	passage->disabled = event->perf->state == PERF_EVENT_STATE_OFF;
	passage->leader_disabled = event->perf->group_leader->state == PERF_EVENT_STATE_OFF;
	if (now)
		passage->seen = now;
	/* Anything deleted before this migration has no gap to make up. */
	if (!passage->under_way)
		passage->parked = passage->seen;
	passage->under_way = passage->seen;
}

/**
 * cspmu_migration_expect() - note the state of an event that may leave without being seen
 * @cspmu: the PMU, locked
 * @event: an open event
 *
 * perf installs a disabled event without calling the driver, perhaps later than the marker.
 */
void cspmu_migration_expect(struct cspmu *cspmu, struct cspmu_event *event)
{
	if (event->perf->cpu == cspmu->leaving)
		note_departure(event, ktime_get_mono_fast_ns());
}

static void keep_disabled(struct perf_event *perf)
{
	if (perf->state == PERF_EVENT_STATE_INACTIVE)
		perf->state = PERF_EVENT_STATE_OFF;
}

static void note_arrival(struct cspmu_event *event, u64 now)
{
	struct cspmu_passage *passage = &event->passage;
	struct perf_event *perf = event->perf;

	/* A member arrives first, and perf may stamp it with a time from long ago. */
	perf->tstamp = perf->group_leader->tstamp;
	if (passage->disabled)
		keep_disabled(perf);
	if (passage->leader_disabled)
		keep_disabled(perf->group_leader);
	if (perf->state > PERF_EVENT_STATE_OFF && perf->group_leader->state > PERF_EVENT_STATE_OFF)
		perf->total_time_enabled += now - passage->seen;
	passage->seen = now;
	passage->under_way = false;
}

/**
 * cspmu_migration_observe() - look at this CPU's events, if a migration is under way
 * @cspmu: the PMU, locked
 * @time_is_current: perf has just brought its clock up to date, as it has in pmu_disable
 */
void cspmu_migration_observe(struct cspmu *cspmu, bool time_is_current)
{
	int cpu = smp_processor_id();
	struct cspmu_event *event;
	u64 now;

	if (likely(cspmu->leaving < 0))
		return;

	now = time_is_current ? ktime_get_mono_fast_ns() : 0;
	list_for_each_entry(event, &cspmu->events, node) {
		/* A group's time runs only while its leader is there too. */
		if (!is_attached(event->perf, cpu) || !is_attached(event->perf->group_leader, cpu))
			continue;
		if (cpu == cspmu->leaving)
			note_departure(event, now);
		else if (event->passage.under_way && now)
			note_arrival(event, now);
	}
}

/* Whether a deleted event is only on its way to another CPU. */
bool cspmu_migration_keeps_counter(const struct cspmu *cspmu, const struct cspmu_event *event)
{
	const struct cspmu_passage *passage = &event->passage;

	return cspmu->power == CSPMU_AWAKE && passage->under_way && !passage->disabled &&
	       !passage->leader_disabled;
}

/* The event has got its running counter back, so it was running all along. */
void cspmu_migration_resume(struct cspmu_event *event)
{
	struct cspmu_passage *passage = &event->passage;
	struct perf_event *perf = event->perf;

	if (passage->seen == passage->parked)
		return;
	perf->total_time_running = min(perf->total_time_running + passage->seen - passage->parked,
				       perf->total_time_enabled);
	passage->parked = passage->seen;
}

/*
 * perf calls the driver only when it removes a running event. A new, pinned one goes ahead of the
 * flexible ones on every kernel. So a marker of that kind, which counts nothing, shows the driver
 * each event as its user left it, at a moment when no user can change it any more.
 */
static void migrate_once(struct cspmu *cspmu, int from, int to)
{
	struct perf_event_attr attr = { .type = cspmu->pmu.type,
					.size = sizeof(attr),
					.pinned = 1 };
	struct perf_event *marker;

	WRITE_ONCE(cspmu->marking, current);
	marker = perf_event_create_kernel_counter(&attr, from, NULL, NULL, NULL);
	WRITE_ONCE(cspmu->marking, NULL);

	perf_pmu_migrate_context(&cspmu->pmu, from, to);
	if (!IS_ERR(marker))
		perf_event_release_kernel(marker);
}

/* Stop the counters of any event that was closed on the way. Runs on the new CPU, between calls. */
static void finish(void *data)
{
	struct cspmu *cspmu = data;
	struct cspmu_event *event;

	raw_spin_lock(&cspmu->lock);
	cspmu->leaving = -1;
	list_for_each_entry(event, &cspmu->events, node)
		event->passage = (struct cspmu_passage){};
	cspmu_schedule(cspmu);
	raw_spin_unlock(&cspmu->lock);
}

static bool has_events_on(struct cspmu *cspmu, int cpu)
{
	struct cspmu_event *event;
	bool found = false;

	raw_spin_lock_irq(&cspmu->lock);
	list_for_each_entry(event, &cspmu->events, node)
		found |= READ_ONCE(event->perf->cpu) == cpu &&
			 READ_ONCE(event->perf->state) >= PERF_EVENT_STATE_ERROR;
	raw_spin_unlock_irq(&cspmu->lock);
	return found;
}

/**
 * cspmu_migrate() - hand the PMU and its events to another CPU
 * @cspmu: a published PMU
 * @to: an online CPU other than the PMU's
 */
void cspmu_migrate(struct cspmu *cspmu, int to)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(STRAGGLER_WAIT_MS);
	struct cspmu_event *event;
	int from = cspmu->cpu;

	raw_spin_lock_irq(&cspmu->lock);
	WRITE_ONCE(cspmu->cpu, to);
	cspmu->leaving = from;
	list_for_each_entry(event, &cspmu->events, node)
		cspmu_migration_expect(cspmu, event);
	raw_spin_unlock_irq(&cspmu->lock);

	while (has_events_on(cspmu, from)) {
		migrate_once(cspmu, from, to);
		if (!has_events_on(cspmu, from) || time_after(jiffies, deadline))
			break;
		fsleep(USEC_PER_MSEC);
	}
	smp_call_function_single(to, finish, cspmu, true);
}
