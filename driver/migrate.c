// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moving a PMU's events to another CPU without changing what they count.
 *
 * perf_pmu_migrate_context() takes events off the old CPU, waits for an RCU grace period with their
 * clocks stopped, and puts them on the new CPU enabled, whatever their users had chosen. So a running
 * event keeps its claim, and with it its counter, through that pause. A disabled one is noted before
 * it leaves, counts nothing when it arrives, and is disabled again with perf_event_disable().
 *
 * Until then perf takes it for enabled, and would drop a request to enable it without calling the
 * driver. Nothing that perf exports closes that gap. It is kept short, and events that seem about to
 * be enabled are given time before the move begins.
 */
#include <linux/delay.h>
#include <linux/jiffies.h>
#include <linux/smp.h>

#include "cspmu.h"

/* A tool opens its events disabled, and enables them within this time. */
#define START_WAIT_MS 200
/* How long to wait for a perf_event_open() that chose the old CPU just before the move. */
#define STRAGGLER_WAIT_MS 2000

static bool is_leaving(const struct cspmu *cspmu, const struct cspmu_event *event)
{
	return READ_ONCE(event->perf->cpu) == cspmu->move.from;
}

static bool is_installed_here(const struct perf_event *perf)
{
	/* perf sets an arriving event's CPU and state before it attaches it. */
	return smp_load_acquire(&perf->attach_state) & PERF_ATTACH_CONTEXT &&
	       READ_ONCE(perf->cpu) == smp_processor_id();
}

/**
 * cspmu_move_note() - remember whether an event that has yet to move is disabled
 * @cspmu: the PMU, locked
 * @event: an open event, which perf has not taken off its CPU
 */
void cspmu_move_note(struct cspmu *cspmu, struct cspmu_event *event)
{
	if (is_leaving(cspmu, event))
		event->disabled = READ_ONCE(event->perf->state) == PERF_EVENT_STATE_OFF;
}

/* Keep up with users on the old CPU, and with disable_again() on the new one. */
static void follow_states(struct cspmu *cspmu)
{
	struct cspmu_event *event;

	list_for_each_entry(event, &cspmu->events, node) {
		if (!is_installed_here(event->perf))
			continue;
		if (is_leaving(cspmu, event))
			cspmu_move_note(cspmu, event);
		else if (READ_ONCE(event->perf->state) <= PERF_EVENT_STATE_OFF)
			event->disabled = false;
	}
}

/* Up to Linux 6.1, an event that is being disabled gets that state only after the last callback. */
static void look_again(struct irq_work *work)
{
	struct cspmu *cspmu = container_of(work, struct cspmu, move.look_again);
	unsigned long flags = cspmu_lock(cspmu);

	if (cspmu->move.from >= 0)
		follow_states(cspmu);
	cspmu_unlock(cspmu, flags);
}

/* The mover runs on the old CPU, so perf calls back in its task and not from an interrupt. */
static bool is_mover(const struct cspmu *cspmu)
{
	return in_task() && current == cspmu->move.mover;
}

/**
 * cspmu_move_observe() - see what a batch of changes on this CPU means for a move
 * @cspmu: the PMU, locked
 */
void cspmu_move_observe(struct cspmu *cspmu)
{
	struct cspmu_event *event;

	if (likely(cspmu->move.from < 0) || is_mover(cspmu))
		return;

	follow_states(cspmu);
	irq_work_queue(&cspmu->move.look_again);

	/* A leader arrives last. If perf has not added its group then, it is another's turn. */
	list_for_each_entry(event, &cspmu->events, node) {
		if (event->in_transit && !is_leaving(cspmu, event) &&
		    is_installed_here(event->perf) &&
		    is_installed_here(event->perf->group_leader)) {
			event->in_transit = false;
			cspmu_event_leave(cspmu, event);
		}
	}
}

/**
 * cspmu_move_handles_add() - deal with an event that perf adds because of a move
 * @cspmu: the PMU, locked
 * @event: the event
 *
 * Return: false if this is an ordinary add.
 */
bool cspmu_move_handles_add(struct cspmu *cspmu, struct cspmu_event *event)
{
	struct perf_event *leader = event->perf->group_leader;
	struct cspmu_event *first = leader->pmu == &cspmu->pmu ? leader->pmu_private : event;

	if (likely(cspmu->move.from < 0) || is_leaving(cspmu, event))
		return false;
	if (event->in_transit) {
		event->in_transit = false;
		return true;
	}
	event->ignored = event->disabled || first->disabled;
	return event->ignored;
}

/**
 * cspmu_move_handles_del() - deal with an event that perf deletes because of a move
 * @cspmu: the PMU, locked
 * @event: the event
 *
 * Return: false if this is an ordinary del.
 */
bool cspmu_move_handles_del(struct cspmu *cspmu, struct cspmu_event *event)
{
	if (event->ignored) {
		event->ignored = false;
		return true;
	}
	event->in_transit = is_mover(cspmu) && cspmu->powered;
	if (event->in_transit)
		event->disabled = false;
	return event->in_transit;
}

/* Return: how many events have yet to move. @starting: one of them may be enabled any moment. */
static unsigned int note_remaining(struct cspmu *cspmu, bool *starting)
{
	unsigned long lately = jiffies - msecs_to_jiffies(START_WAIT_MS);
	unsigned long flags = cspmu_lock(cspmu);
	struct cspmu_event *event;
	unsigned int count = 0;

	*starting = false;
	list_for_each_entry(event, &cspmu->events, node) {
		if (!is_leaving(cspmu, event) ||
		    READ_ONCE(event->perf->state) < PERF_EVENT_STATE_ERROR)
			continue;
		cspmu_move_note(cspmu, event);
		*starting |= event->disabled && time_after(event->last_used, lately);
		count++;
	}
	cspmu_unlock(cspmu, flags);
	return count;
}

/* Return: of the events that a move has enabled, the likeliest to be used next, or NULL. */
static struct cspmu_event *next_to_disable(struct cspmu *cspmu, struct cspmu_event *done)
{
	unsigned long flags = cspmu_lock(cspmu);
	struct cspmu_event *event, *found = NULL;

	/* One that perf has added again unseen would run without counting, so it is not done. */
	if (done && !done->ignored)
		done->disabled = false;
	list_for_each_entry(event, &cspmu->events, node) {
		if (event->disabled && !is_leaving(cspmu, event)) {
			found = event;
			break;
		}
	}
	cspmu_unlock(cspmu, flags);
	return found;
}

static void disable_again(struct cspmu *cspmu)
{
	struct cspmu_event *event = NULL;

	while ((event = next_to_disable(cspmu, event)))
		perf_event_disable(event->perf);
}

/* From Linux 6.2 until a fix in 2026, each call moves only one pinned and one flexible group. */
static void move_all(struct work_struct *work)
{
	struct cspmu *cspmu = container_of(work, struct cspmu, move.work);
	unsigned long start_by = jiffies + msecs_to_jiffies(START_WAIT_MS);
	unsigned long give_up = jiffies;
	unsigned int remaining, before = UINT_MAX;
	bool starting;

	cspmu->move.mover = current;
	mutex_lock(&cspmu->move.keep_open);
	while ((remaining = note_remaining(cspmu, &starting))) {
		if (remaining < before)
			give_up = jiffies + msecs_to_jiffies(STRAGGLER_WAIT_MS);
		else if (time_after(jiffies, give_up))
			break;

		if (!starting || time_after(jiffies, start_by)) {
			perf_pmu_migrate_context(&cspmu->pmu, cspmu->move.from, cspmu->cpu);
			disable_again(cspmu);
		}
		mutex_unlock(&cspmu->move.keep_open);
		if (remaining >= before)
			fsleep(USEC_PER_MSEC);
		before = remaining;
		mutex_lock(&cspmu->move.keep_open);
	}
	mutex_unlock(&cspmu->move.keep_open);
	cspmu->move.mover = NULL;

	if (remaining)
		dev_warn(cspmu->dev, "%s: perf has left %u events on CPU %d\n", cspmu->name,
			 remaining, cspmu->move.from);
}

/**
 * cspmu_migrate() - hand the PMU and its events to another CPU
 * @cspmu: a published PMU
 * @to: an online CPU other than the PMU's, which is online too
 */
void cspmu_migrate(struct cspmu *cspmu, int to)
{
	unsigned long flags = cspmu_lock(cspmu);
	struct cspmu_event *event;

	cspmu->move.from = cspmu->cpu;
	WRITE_ONCE(cspmu->cpu, to);
	cspmu_unlock(cspmu, flags);

	/* With priority over the users whom perf wakes at the end of the pause. */
	queue_work_on(cspmu->move.from, system_highpri_wq, &cspmu->move.work);
	flush_work(&cspmu->move.work);

	flags = cspmu_lock(cspmu);
	cspmu->move.from = -1;
	list_for_each_entry(event, &cspmu->events, node)
		event->disabled = false;
	cspmu_unlock(cspmu, flags);
	irq_work_sync(&cspmu->move.look_again);
}

void cspmu_move_init(struct cspmu *cspmu)
{
	cspmu->move.from = -1;
	INIT_WORK(&cspmu->move.work, move_all);
	init_irq_work(&cspmu->move.look_again, look_again);
	mutex_init(&cspmu->move.keep_open);
}
