// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which CPU serves a PMU, and whether the PMU can be expected to have power. An associated CPU is
 * preferred; without one any CPU holds the events, so that they outlive the gap.
 */
#include <linux/rcupdate.h>

#include "cspmu.h"

static bool is_associated(const struct cspmu *cspmu, int cpu)
{
	return cpumask_test_cpu(cpu, &cspmu->firmware.cpus);
}

/* On an isolated or tickless CPU, the PMU's interrupts and perf's timer would disturb a job. */
static bool does_housekeeping(int cpu)
{
	bool does;

	rcu_read_lock();
	does = housekeeping_cpu(cpu, HK_TYPE_DOMAIN) && housekeeping_cpu(cpu, HK_TYPE_TICK);
	rcu_read_unlock();
	return does;
}

/* Each reason outweighs all that follow it. The last spares a move that gains nothing. */
static int merit(const struct cspmu *cspmu, int cpu)
{
	return (cpu == cspmu->chosen_cpu) << 3 | is_associated(cspmu, cpu) << 2 |
	       does_housekeeping(cpu) << 1 | (cpu == cspmu->cpu);
}

/* Return: -1 if no CPU but @dying is online. */
static int best_cpu(const struct cspmu *cspmu, int dying)
{
	int cpu, best = -1;

	for_each_online_cpu(cpu)
		if (cpu != dying && (best < 0 || merit(cspmu, cpu) > merit(cspmu, best)))
			best = cpu;
	return best;
}

/**
 * cspmu_is_reachable() - whether a PMU can be identified now
 * @cspmu: the PMU, whose model is not known yet
 *
 * With all its CPUs offline, only a PMU whose model stays powered is used. To learn the model
 * without firmware's help takes a register read, which is risked only if the PMU belongs to a whole
 * package: Linux never powers one down.
 *
 * Return: true if it can.
 */
bool cspmu_is_reachable(const struct cspmu *cspmu)
{
	const struct cspmu_firmware *firmware = &cspmu->firmware;

	if (cpumask_intersects(&firmware->cpus, cpu_online_mask))
		return true;
	if (!firmware->pmiidr && !cspmu_spans_its_package(&firmware->cpus))
		return false;
	return cspmu_model_find(cspmu_read_pmiidr(cspmu), false)->always_powered;
}

/**
 * cspmu_can_serve() - whether a PMU would count if this CPU served it
 * @cspmu: an identified PMU
 * @cpu: any number
 *
 * Return: true if it would.
 */
bool cspmu_can_serve(const struct cspmu *cspmu, unsigned int cpu)
{
	return cpu < nr_cpu_ids && cpu_online(cpu) &&
	       (cspmu->model->always_powered || is_associated(cspmu, cpu));
}

/**
 * cspmu_place() - give the PMU the right CPU, and wake it or put it to sleep
 * @cspmu: an identified PMU
 * @dying: a CPU that is going offline, or -1
 */
void cspmu_place(struct cspmu *cspmu, int dying)
{
	int cpu = best_cpu(cspmu, dying);
	unsigned long flags;
	bool powered;

	if (cpu < 0 || cpu == cspmu->cpu)
		return;

	powered = cspmu_can_serve(cspmu, cpu);
	if (powered)
		cspmu_wake(cspmu);
	/* Without power, events get their last reading as they leave, and then wait, not running. */
	flags = cspmu_lock(cspmu);
	cspmu->powered = powered;
	cspmu_unlock(cspmu, flags);

	if (cspmu->stage == CSPMU_PUBLISHED)
		cspmu_migrate(cspmu, cpu);
	else
		cspmu->cpu = cpu;
	if (!powered)
		cspmu_sleep(cspmu);
	cspmu_overflow_follow_cpu(cspmu);
}
