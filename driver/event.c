// SPDX-License-Identifier: GPL-2.0-only
/* perf's callbacks for open events. All of them run with interrupts off. */
#include "cspmu.h"

DEFINE_PER_CPU(bool, cspmu_cpu_holds_lock);

/* A group is read at its first member, so that all share one read of the overflow flags. */
struct group_read {
	const struct pmu *pmu;
	const struct perf_event *done;
};

static DEFINE_PER_CPU(struct group_read, group_read);

static void cspmu_read(struct perf_event *perf)
{
	struct group_read *group = this_cpu_ptr(&group_read);
	struct cspmu *cspmu = to_cspmu(perf->pmu);
	unsigned long flags;

	/* Only a BPF program reads from such a place. It gets the latest reading. */
	if (in_nmi() || __this_cpu_read(cspmu_cpu_holds_lock))
		return;

	flags = cspmu_lock(cspmu);
	/* The transaction keeps one CPU's groups from changing, and during a move there are two. */
	if (group->pmu != perf->pmu || cspmu->move.from >= 0) {
		cspmu_event_update(cspmu, perf->pmu_private);
	} else if (group->done != perf->group_leader) {
		group->done = perf->group_leader;
		cspmu_group_update(cspmu, perf->group_leader);
	}
	cspmu_unlock(cspmu, flags);
}

static void cspmu_start_txn(struct pmu *pmu, unsigned int kind)
{
	*this_cpu_ptr(&group_read) =
		(struct group_read){ .pmu = kind == PERF_PMU_TXN_READ ? pmu : NULL };
}

static void cspmu_cancel_txn(struct pmu *pmu)
{
	this_cpu_ptr(&group_read)->pmu = NULL;
}

static int cspmu_commit_txn(struct pmu *pmu)
{
	cspmu_cancel_txn(pmu);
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

static int cspmu_add(struct perf_event *perf, int mode)
{
	struct cspmu_event *event = perf->pmu_private;
	struct cspmu *cspmu = to_cspmu(perf->pmu);
	unsigned long flags = cspmu_lock(cspmu);
	bool added = cspmu_move_handles_add(cspmu, event) || cspmu_event_join(cspmu, event);

	perf->hw.state = mode & PERF_EF_START ? 0 : PERF_HES_STOPPED | PERF_HES_UPTODATE;
	cspmu_unlock(cspmu, flags);
	if (!added)
		return -EAGAIN;

	perf_event_update_userpage(perf);
	return 0;
}

static void cspmu_del(struct perf_event *perf, int mode)
{
	struct cspmu_event *event = perf->pmu_private;
	struct cspmu *cspmu = to_cspmu(perf->pmu);
	unsigned long flags = cspmu_lock(cspmu);

	if (!cspmu_move_handles_del(cspmu, event))
		cspmu_event_leave(cspmu, event);
	cspmu_unlock(cspmu, flags);

	perf_event_update_userpage(perf);
}

/* Counting goes on: stopping it here would lose the traffic of every other event. */
static void cspmu_pmu_disable(struct pmu *pmu)
{
}

static void cspmu_pmu_enable(struct pmu *pmu)
{
	struct cspmu *cspmu = to_cspmu(pmu);
	unsigned long flags = cspmu_lock(cspmu);
	bool was_idle = cspmu_set_empty(&cspmu->running), is_idle;

	cspmu_move_observe(cspmu);
	cspmu_events_settle(cspmu);
	is_idle = cspmu_set_empty(&cspmu->running);
	cspmu_unlock(cspmu, flags);

	if (was_idle && !is_idle)
		cspmu_overflow_start_timer(cspmu);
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
