// SPDX-License-Identifier: GPL-2.0-only
/*
 * Events that share a counter. All events with one setting draw on one total, and each gets what
 * the total grows by between a reading when it starts and a reading when it stops.
 *
 * Every function here needs the PMU's lock.
 */
#include <linux/jiffies.h>

#include "cspmu.h"

static void pass_on_count(struct cspmu_event *event)
{
	if (!event->counting)
		return;
	if (!(event->perf->hw.state & PERF_HES_STOPPED))
		local64_add(event->total->value - event->passed_on, &event->perf->count);
	event->passed_on = event->total->value;
}

static void add_counter_of(const struct cspmu_event *event, struct cspmu_set *counters)
{
	if (event->claimed && event->total->index >= 0)
		cspmu_set_add(counters, event->total->index);
}

/* A group may have software events too. */
static void add_counters_of_group(struct cspmu *cspmu, struct perf_event *leader,
				  struct cspmu_set *counters)
{
	struct perf_event *member;

	if (leader->pmu == &cspmu->pmu)
		add_counter_of(leader->pmu_private, counters);
	for_each_sibling_event(member, leader)
		if (member->pmu == &cspmu->pmu)
			add_counter_of(member->pmu_private, counters);
}

static void pass_on_if_running(struct cspmu *cspmu, struct perf_event *perf)
{
	struct cspmu_event *event = perf->pmu_private;

	if (perf->pmu == &cspmu->pmu && event->claimed)
		pass_on_count(event);
}

/* Bring perf's count of a running event up to date. */
void cspmu_event_update(struct cspmu *cspmu, struct cspmu_event *event)
{
	struct cspmu_set counters = {};

	add_counter_of(event, &counters);
	cspmu_counters_read(cspmu, &counters);
	pass_on_if_running(cspmu, event->perf);
}

/* The same for a whole group, which perf must keep from changing. */
void cspmu_group_update(struct cspmu *cspmu, struct perf_event *leader)
{
	struct cspmu_set counters = {};
	struct perf_event *member;

	add_counters_of_group(cspmu, leader, &counters);
	cspmu_counters_read(cspmu, &counters);
	pass_on_if_running(cspmu, leader);
	for_each_sibling_event(member, leader)
		pass_on_if_running(cspmu, member);
}

/* perf makes a batch of changes at one instant of its clock, so one reading serves them all. */
static void read_once_a_batch(struct cspmu *cspmu, struct cspmu_set *counters)
{
	unsigned int word;

	if (cspmu->fresh_cpu != smp_processor_id())
		cspmu->fresh = (struct cspmu_set){};
	cspmu->fresh_cpu = smp_processor_id();

	for (word = 0; word < CSPMU_SET_WORDS; word++) {
		counters->word[word] &= ~cspmu->fresh.word[word];
		cspmu->fresh.word[word] |= counters->word[word];
	}
	cspmu_counters_read(cspmu, counters);
}

/**
 * cspmu_event_join() - give an event a claim on its total
 * @cspmu: the PMU
 * @event: an event without one
 *
 * Return: false if it is the total's first, and the PMU has no room for another setting.
 */
bool cspmu_event_join(struct cspmu *cspmu, struct cspmu_event *event)
{
	struct cspmu_total *total = event->total;

	if (!cspmu->powered)
		return false;
	if (!total->claims) {
		if (cspmu_claim_on(cspmu, &cspmu->claims, &total->setting))
			return false;
		if (total->index < 0)
			list_add_tail(&total->waiting, &cspmu->waiting);
	}
	total->claims++;
	event->claimed = true;
	list_move_tail(&event->changed, &cspmu->changed);
	return true;
}

/**
 * cspmu_event_leave() - give an event its last reading, and take its claim away
 * @cspmu: the PMU
 * @event: an event with a claim; if it joins again in this batch, it loses nothing
 */
void cspmu_event_leave(struct cspmu *cspmu, struct cspmu_event *event)
{
	struct cspmu_total *total = event->total;
	struct cspmu_set counters = {};

	if (event->counting) {
		/* Stopping has no transaction, but a group's members follow their leader at once. */
		if (event->perf->group_leader == event->perf)
			add_counters_of_group(cspmu, event->perf, &counters);
		else
			add_counter_of(event, &counters);
		read_once_a_batch(cspmu, &counters);
		pass_on_count(event);
	}
	if (!--total->claims) {
		cspmu_unclaim(&cspmu->claims, &total->setting);
		list_del_init(&total->waiting);
	}
	event->claimed = false;
	list_move_tail(&event->changed, &cspmu->changed);
}

static void settle(struct cspmu *cspmu, struct cspmu_event *event)
{
	list_del_init(&event->changed);
	if (event->counting == event->claimed)
		return;

	event->counting = event->claimed;
	if (event->counting) {
		event->total->readers++;
		event->passed_on = event->total->value;
	} else {
		event->total->readers--;
		event->last_used = jiffies;
		list_move(&event->node, &cspmu->events);
	}
}

/**
 * cspmu_events_settle() - start and stop the events that perf has added and deleted on this CPU
 * @cspmu: the PMU
 *
 * During a move perf can be half way through a batch on the other CPU. Its events are left alone.
 */
void cspmu_events_settle(struct cspmu *cspmu)
{
	struct cspmu_event *event, *next;
	struct cspmu_set joined = {};
	int cpu = smp_processor_id();

	list_for_each_entry(event, &cspmu->changed, changed)
		if (event->perf->cpu == cpu && !event->counting)
			add_counter_of(event, &joined);
	read_once_a_batch(cspmu, &joined);
	cspmu->fresh = (struct cspmu_set){};

	list_for_each_entry_safe(event, next, &cspmu->changed, changed)
		if (event->perf->cpu == cpu)
			settle(cspmu, event);
	cspmu_schedule(cspmu);
}
