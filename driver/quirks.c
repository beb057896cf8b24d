// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding out whether a PMU takes writes while it runs, and whether its resets work. The kernel's
 * driver relies on neither, so silicon has proved neither. In doubt, the answer is no.
 */
#include <linux/io.h>

#include "cspmu.h"

/* Every register that is tried has bit 0. It is zero again afterwards, and the PMU is stopped. */
static bool takes_write_while_running(struct cspmu *cspmu, void __iomem *reg)
{
	bool taken;

	writel_relaxed(0, reg);
	cspmu_write_pmcr(cspmu, PMCR_E);
	writel_relaxed(1, reg);
	taken = readl_relaxed(reg) == 1;
	cspmu_write_pmcr(cspmu, 0);
	writel_relaxed(0, reg);
	return taken;
}

static bool takes_enables_while_running(struct cspmu *cspmu, unsigned int index)
{
	struct cspmu_set set = {};
	bool started, stopped;

	cspmu_set_add(&set, index);
	cspmu_write_pmcr(cspmu, PMCR_E);
	cspmu_write_set(cspmu->page0 + PMCNTENSET, &set);
	started = readl_relaxed(cspmu->page0 + PMCNTENSET) & BIT(index);
	cspmu_write_set(cspmu->page0 + PMCNTENCLR, &set);
	stopped = !(readl_relaxed(cspmu->page0 + PMCNTENSET) & BIT(index));
	cspmu_write_pmcr(cspmu, 0);
	cspmu_write_set(cspmu->page0 + PMCNTENCLR, &set);
	return started && stopped;
}

static bool takes_selector_while_running(struct cspmu *cspmu, unsigned int first)
{
	return takes_write_while_running(cspmu, cspmu_selector_register(cspmu, first, 0));
}

static bool takes_writes_while_running(struct cspmu *cspmu)
{
	const struct cspmu_model_register *shared = cspmu->model->shared_registers;
	unsigned int index = cspmu_set_next(&cspmu->counters, 0);
	/* Without a field to fill them, the filter registers only ever get zero. */
	unsigned int has = cspmu->model->fields[1].name ? cspmu->model->registers : 0;

	if (cspmu->pmcfgr & PMCFGR_NA || index > CSPMU_CYCLE_COUNTER ||
	    !takes_enables_while_running(cspmu, index) ||
	    !takes_write_while_running(cspmu, cspmu_counter_register(cspmu, index)))
		return false;
	if (cspmu_set_empty(&cspmu->event_counters))
		return true;

	for (; shared && shared->offset; shared++)
		if (!takes_write_while_running(cspmu, cspmu->page0 + shared->offset))
			return false;
	return takes_selector_while_running(cspmu, PMEVTYPER) &&
	       (!(has & CSPMU_HAS_FILTER) || takes_selector_while_running(cspmu, PMEVFILTR)) &&
	       (!(has & CSPMU_HAS_FILTER2) || takes_selector_while_running(cspmu, PMEVFILT2R));
}

/* As cspmu_counters_start() would use it. A bit that resets too much is as bad as an idle one. */
static bool resets_only(struct cspmu *cspmu, u32 bit)
{
	u32 running = cspmu->must_stop ? 0 : PMCR_E;
	unsigned int index;
	bool right = true;

	for_each_counter(index, &cspmu->counters)
		writel_relaxed(1, cspmu_counter_register(cspmu, index));
	cspmu_write_pmcr(cspmu, running);
	cspmu_write_pmcr(cspmu, running | bit);
	for_each_counter(index, &cspmu->counters) {
		bool concerned = cspmu_set_has(&cspmu->event_counters, index) == (bit == PMCR_P);

		right &= readl_relaxed(cspmu_counter_register(cspmu, index)) == !concerned;
	}
	cspmu_write_pmcr(cspmu, 0);
	return right;
}

/**
 * cspmu_find_quirks() - learn by writing and reading back how the PMU must be programmed
 * @cspmu: a quiet PMU, whose counters are known; it is quiet again afterwards
 */
void cspmu_find_quirks(struct cspmu *cspmu)
{
	cspmu->must_stop = !takes_writes_while_running(cspmu);
	cspmu->can_reset =
		resets_only(cspmu, PMCR_P) && (!cspmu->has_cycles || resets_only(cspmu, PMCR_C));
}
