// SPDX-License-Identifier: GPL-2.0-only
/* perf's callbacks for open events. All of them run with interrupts off. */
#include <linux/percpu.h>

#include "cspmu.h"

/* A group read gathers its counters here, so that they share one read of the overflow flags. */
struct group_read {
	bool open;
	struct cspmu_set counters;
};

static DEFINE_PER_CPU(struct group_read, group_read);

static void pass_on_count(struct cspmu *cspmu, struct cspmu_event *event)
{
	u64 value = cspmu->counter[event->index].value;

	if (!(event->perf->hw.state & PERF_HES_STOPPED))
		local64_add(value - event->counted, &event->perf->count);
	event->counted = value;
}

static void update(struct cspmu *cspmu, const struct cspmu_set *counters)
{
	unsigned int index;

	cspmu_counters_read(cspmu, counters);
	for_each_counter(index, counters)
		if (cspmu->counter[index].owner)
			pass_on_count(cspmu, cspmu->counter[index].owner);
}

static void cspmu_read(struct perf_event *perf)
{
	struct group_read *group = this_cpu_ptr(&group_read);
	struct cspmu_event *event = perf->pmu_private;
	struct cspmu *cspmu = to_cspmu(perf->pmu);
	struct cspmu_set alone = {};
	unsigned long flags;

	/* A BPF program can read from an NMI that has interrupted the lock's holder. */
	if (!event || in_nmi())
		return;

	raw_spin_lock_irqsave(&cspmu->lock, flags);
	if (event->claimed && event->index >= 0) {
		cspmu_set_add(group->open ? &group->counters : &alone, event->index);
		if (!group->open)
			update(cspmu, &alone);
	}
	raw_spin_unlock_irqrestore(&cspmu->lock, flags);
}

static void cspmu_start_txn(struct pmu *pmu, unsigned int kind)
{
	*this_cpu_ptr(&group_read) = (struct group_read){ .open = kind == PERF_PMU_TXN_READ };
}

static void cspmu_cancel_txn(struct pmu *pmu)
{
	this_cpu_ptr(&group_read)->open = false;
}

static int cspmu_commit_txn(struct pmu *pmu)
{
	struct group_read *group = this_cpu_ptr(&group_read);
	struct cspmu *cspmu = to_cspmu(pmu);

	if (group->open) {
		group->open = false;
		raw_spin_lock(&cspmu->lock);
		update(cspmu, &group->counters);
		raw_spin_unlock(&cspmu->lock);
	}
	return 0;
}

/* The counter runs on; what it counts while the event is stopped is thrown away. */
static void cspmu_stop(struct perf_event *perf, int flags)
{
	cspmu_read(perf);
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static void cspmu_start(struct perf_event *perf, int flags)
{
	cspmu_read(perf);
	perf->hw.state = 0;
}

static int cspmu_add(struct perf_event *perf, int flags)
{
	struct cspmu_event *event = perf->pmu_private;
	struct cspmu *cspmu = to_cspmu(perf->pmu);

	if (!event)
		return 0;

	raw_spin_lock(&cspmu->lock);
	if (cspmu->power != CSPMU_AWAKE || cspmu_claim(cspmu, &cspmu->claims, &event->setting)) {
		raw_spin_unlock(&cspmu->lock);
		return -EAGAIN;
	}
	event->claimed = true;
	perf->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (event->index < 0)
		list_add_tail(&event->waiting, &cspmu->waiting);
	else
		cspmu_migration_resume(event);
	raw_spin_unlock(&cspmu->lock);

	perf_event_update_userpage(perf);
	return 0;
}

/* Stopping has no transaction, but perf deletes a group's members straight after their leader. */
static void read_for_del(struct cspmu *cspmu, struct cspmu_event *event)
{
	struct cspmu_set counters = {};
	unsigned int index;

	if (cspmu_set_has(&cspmu->final, event->index))
		return;
	for_each_counter(index, &cspmu->running) {
		struct cspmu_event *owner = cspmu->counter[index].owner;

		if (owner == event || (owner && owner->perf->group_leader == event->perf)) {
			cspmu_set_add(&counters, index);
			cspmu_set_add(&cspmu->final, index);
		}
	}
	cspmu_counters_read(cspmu, &counters);
}

static void cspmu_del(struct perf_event *perf, int flags)
{
	struct cspmu_event *event = perf->pmu_private;
	struct cspmu *cspmu = to_cspmu(perf->pmu);

	if (!event)
		return;

	raw_spin_lock(&cspmu->lock);
	if (event->index >= 0) {
		read_for_del(cspmu, event);
		pass_on_count(cspmu, event);
	}
	list_del_init(&event->waiting);
	cspmu_unclaim(&cspmu->claims, &event->setting);
	event->claimed = false;
	event->passage.parked = event->passage.seen;
	raw_spin_unlock(&cspmu->lock);

	perf_event_update_userpage(perf);
}

/* Counting goes on: stopping it here would lose the traffic of every other event. */
static void cspmu_pmu_disable(struct pmu *pmu)
{
	struct cspmu *cspmu = to_cspmu(pmu);

	raw_spin_lock(&cspmu->lock);
	cspmu_migration_observe(cspmu, true);
	raw_spin_unlock(&cspmu->lock);
}

static void cspmu_pmu_enable(struct pmu *pmu)
{
	struct cspmu *cspmu = to_cspmu(pmu);

	raw_spin_lock(&cspmu->lock);
	cspmu_migration_observe(cspmu, false);
	cspmu_schedule(cspmu);
	raw_spin_unlock(&cspmu->lock);
}

/**
 * cspmu_perf_register() - offer the PMU to perf
 * @cspmu: a PMU that is ready for events
 *
 * Return: 0 or a negative error.
 */
int cspmu_perf_register(struct cspmu *cspmu)
{
	cspmu->pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = perf_invalid_context,
		.capabilities = PERF_PMU_CAP_NO_EXCLUDE | PERF_PMU_CAP_NO_INTERRUPT,
		.event_init = cspmu_event_open,
		.add = cspmu_add,
		.del = cspmu_del,
		.start = cspmu_start,
		.stop = cspmu_stop,
		.read = cspmu_read,
		.start_txn = cspmu_start_txn,
		.commit_txn = cspmu_commit_txn,
		.cancel_txn = cspmu_cancel_txn,
		.pmu_disable = cspmu_pmu_disable,
		.pmu_enable = cspmu_pmu_enable,
	};
	cspmu_compat_set_parent(&cspmu->pmu, cspmu->dev);
	return cspmu_sysfs_build(cspmu) ?: perf_pmu_register(&cspmu->pmu, cspmu->name, -1);
}
