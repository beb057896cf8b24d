// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking the hardware over, and leaving it alone. A sleeping PMU may lose its registers: events keep
 * their claims and totals meanwhile, and get counters again when it wakes.
 */
#include <linux/io.h>

#include "cspmu.h"

/**
 * cspmu_quieten() - undo whatever was left running, by us, firmware or an earlier kernel
 * @cspmu: the PMU
 */
void cspmu_quieten(struct cspmu *cspmu)
{
	unsigned int word;

	cspmu_write_pmcr(cspmu, 0);
	/* Counters that we have no use for could interrupt too. */
	for (word = 0; word < CSPMU_CLAIMED_COUNTERS / 32; word++) {
		u32 bits = cspmu_implemented(cspmu, word);

		if (!bits)
			break;
		writel_relaxed(bits, cspmu->page0 + PMCNTENCLR + 4 * word);
		writel_relaxed(bits, cspmu->page0 + PMINTENCLR + 4 * word);
		writel_relaxed(bits, cspmu->page1 + PMOVSCLR + 4 * word);
	}
	cspmu_filters_clear(cspmu);
}

/**
 * cspmu_wake() - get the hardware ready, whatever state it is in, and start what has a claim
 * @cspmu: the PMU
 */
void cspmu_wake(struct cspmu *cspmu)
{
	unsigned long flags;

	if (cspmu->awake || cspmu->suspended)
		return;

	/* Nobody else touches a sleeping PMU, so this needs no lock. */
	cspmu_quieten(cspmu);
	/* A stopped counter cannot overflow, so the interrupts may stay enabled. */
	if (cspmu->line)
		cspmu_write_set(cspmu->page0 + PMINTENSET, &cspmu->counters);
	cspmu_write_pmcr(cspmu, PMCR_E);

	flags = cspmu_lock(cspmu);
	cspmu->awake = true;
	cspmu_schedule(cspmu);
	cspmu_unlock(cspmu, flags);
}

/**
 * cspmu_sleep() - take a last reading, leave the hardware quiet, and touch it no more
 * @cspmu: the PMU
 */
void cspmu_sleep(struct cspmu *cspmu)
{
	unsigned long flags;

	if (!cspmu->awake)
		return;

	flags = cspmu_lock(cspmu);
	cspmu_counters_read(cspmu, &cspmu->running);
	cspmu_unschedule(cspmu);
	cspmu->awake = false;
	/* Under the lock: a flag that the interrupt handler may no longer clear would storm. */
	cspmu_write_pmcr(cspmu, 0);
	cspmu_write_set(cspmu->page1 + PMOVSCLR, &cspmu->counters);
	cspmu_unlock(cspmu, flags);

	cspmu_quieten(cspmu);
}
