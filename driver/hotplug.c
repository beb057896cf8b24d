// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which CPU serves a PMU, and whether the PMU can be expected to have power. An associated CPU is
 * preferred; without one any CPU holds the events, so that they outlive the gap.
 */
#include <linux/topology.h>

#include "cspmu.h"

/* The first online CPU in @cpus other than @dying, or -1. */
static int first_usable(const struct cpumask *cpus, int dying)
{
	int cpu;

	for_each_cpu_and(cpu, cpus, cpu_online_mask)
		if (cpu != dying)
			return cpu;
	return -1;
}

static bool spans_its_package(const struct cpumask *cpus)
{
	int cpu, package = topology_physical_package_id(cpumask_first(cpus));

	for_each_present_cpu(cpu)
		if (topology_physical_package_id(cpu) == package && !cpumask_test_cpu(cpu, cpus))
			return false;
	return true;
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

	if (first_usable(&firmware->cpus, -1) >= 0)
		return true;
	if (!firmware->pmiidr && !spans_its_package(&firmware->cpus))
		return false;
	return cspmu_model_find(cspmu_read_pmiidr(cspmu), false)->always_powered;
}

/**
 * cspmu_place() - give the PMU the right CPU, and wake it or put it to sleep
 * @cspmu: an identified PMU
 * @dying: a CPU that is going offline, or -1
 */
void cspmu_place(struct cspmu *cspmu, int dying)
{
	int associated = first_usable(&cspmu->firmware.cpus, dying);
	bool powered = associated >= 0 || cspmu->model->always_powered;
	int cpu = cspmu->cpu;

	if (cpu < 0 || cpu == dying ||
	    (associated >= 0 && !cpumask_test_cpu(cpu, &cspmu->firmware.cpus)))
		cpu = associated >= 0 ? associated : first_usable(cpu_online_mask, dying);
	if (cpu < 0 || cpu == cspmu->cpu)
		return;

	if (powered && cspmu->power == CSPMU_ASLEEP)
		cspmu_wake(cspmu);
	if (!powered && cspmu->power == CSPMU_AWAKE) {
		/* The events get their last reading as they leave, and then wait, not running. */
		raw_spin_lock_irq(&cspmu->lock);
		cspmu->power = CSPMU_DRAINING;
		raw_spin_unlock_irq(&cspmu->lock);
	}

	if (cspmu->stage == CSPMU_PUBLISHED)
		cspmu_migrate(cspmu, cpu);
	else
		cspmu->cpu = cpu;
	cspmu_overflow_follow_cpu(cspmu);

	if (!powered)
		cspmu_sleep(cspmu);
}
