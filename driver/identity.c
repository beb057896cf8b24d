// SPDX-License-Identifier: GPL-2.0-only
/* Reading what a PMU is and what it has. */
#include <linux/bitfield.h>
#include <linux/io.h>

#include "cspmu.h"

/* The architecture has no narrower counter. */
#define NARROWEST 8

/**
 * cspmu_read_pmiidr() - find the PMU's identifier
 * @cspmu: the PMU
 *
 * Return: firmware's word for it, or PMIIDR, or the same fields gathered from the PMPIDRs.
 */
u32 cspmu_read_pmiidr(const struct cspmu *cspmu)
{
	static const struct {
		u16 offset;
		u8 mask, from, to;
	} pieces[] = {
		{ PMPIDR1, 0xf0, 4, 0 }, /* implementer */
		{ PMPIDR2, 0x07, 0, 4 },  { PMPIDR4, 0x0f, 0, 8 },
		{ PMPIDR3, 0xf0, 4, 12 }, /* revision */
		{ PMPIDR2, 0xf0, 4, 16 }, /* variant */
		{ PMPIDR0, 0xff, 0, 20 }, /* product */
		{ PMPIDR1, 0x0f, 0, 28 },
	};
	u32 pmiidr = cspmu->firmware.pmiidr ?: readl_relaxed(cspmu->page0 + PMIIDR);
	unsigned int i;

	if (pmiidr)
		return pmiidr;
	for (i = 0; i < ARRAY_SIZE(pieces); i++) {
		u32 bits = readl_relaxed(cspmu->page0 + pieces[i].offset) & pieces[i].mask;

		pmiidr |= bits >> pieces[i].from << pieces[i].to;
	}
	return pmiidr;
}

/**
 * cspmu_implemented() - the counters that PMCFGR claims, usable or not
 * @cspmu: the PMU
 * @word: which 32 of them
 *
 * Return: a bit for each.
 */
u32 cspmu_implemented(const struct cspmu *cspmu, unsigned int word)
{
	unsigned int count = FIELD_GET(PMCFGR_N, cspmu->pmcfgr) + 1;
	u32 cycles = 0;

	/* The total includes the cycle counter, which is number 31 however few the others are. */
	if (cspmu->pmcfgr & PMCFGR_CC && count <= CSPMU_CYCLE_COUNTER) {
		cycles = word ? 0 : BIT(CSPMU_CYCLE_COUNTER);
		count--;
	}
	if (count <= 32 * word)
		return cycles;
	return cycles | (u32)GENMASK(min(count - 32 * word, 32U) - 1, 0);
}

static bool has_ext64(struct cspmu *cspmu)
{
	u32 devarch = readl_relaxed(cspmu->page0 + PMDEVARCH);
	u32 part = FIELD_GET(PMDEVARCH_PART, devarch);
	u32 counters = cspmu_implemented(cspmu, 0);

	if (devarch & PMDEVARCH_PRESENT && (part == 0xaf4 || part == 0xaf5))
		return true;

	/* A PMU that was left running may ignore this until it is stopped. */
	writel_relaxed(counters, cspmu->page0 + PMCNTENCLR);
	if (readl_relaxed(cspmu->page0 + PMCNTENCLR) & counters) {
		writel_relaxed(0, cspmu->page0 + PMCR);
		writel_relaxed(counters, cspmu->page0 + PMCNTENCLR);
	}
	/* Only EXT64 lets the enables be written directly. cspmu_quieten() clears them again. */
	writel_relaxed(counters, cspmu->page0 + PMCNTEN_EXT64);
	return readl_relaxed(cspmu->page0 + PMCNTENCLR) & counters;
}

static void map_windows(struct cspmu *cspmu)
{
	const struct cspmu_model_windows *windows = &cspmu->model->windows;
	const struct resource *range = &cspmu->firmware.companion;
	resource_size_t start = range->start + windows->offset;
	resource_size_t size = windows->count * windows->stride;
	const char *problem = NULL;

	if (!range->flags)
		problem = "its companion device has no memory range";
	else if (resource_size(range) < windows->offset + size)
		problem = "its companion device's memory range is too small";
	else if (!devm_request_mem_region(cspmu->dev, start, size, KBUILD_MODNAME))
		problem = "their registers belong to another device";
	else
		cspmu->window_base = devm_ioremap(cspmu->dev, start, size);

	if (!cspmu->window_base)
		dev_warn(cspmu->dev, "no address windows: %s\n", problem ?: "out of memory");
}

/**
 * cspmu_identify() - find the PMU's model and counters, and quieten it
 * @cspmu: a PMU that has power
 *
 * Return: 0, or a negative error after one line in the log.
 */
int cspmu_identify(struct cspmu *cspmu)
{
	unsigned int word;

	cspmu->pmcfgr = readl_relaxed(cspmu->page0 + PMCFGR);
	cspmu->width = FIELD_GET(PMCFGR_SIZE, cspmu->pmcfgr) + 1;
	/* All ones is what a bus returns where nothing answers. */
	if (cspmu->width < NARROWEST || cspmu->pmcfgr == U32_MAX) {
		dev_err(cspmu->dev, "ignored: PMCFGR reads %#x, which describes no PMU\n",
			cspmu->pmcfgr);
		return -ENODEV;
	}

	/* Before any write, and with the one error that lets another driver have the device. */
	cspmu->pmiidr = cspmu_read_pmiidr(cspmu);
	if (cspmu_model_is_jetson(cspmu->pmiidr)) {
		dev_info(cspmu->dev,
			 "a Jetson's PMU: left to NVIDIA's driver, which has its events\n");
		return -ENODEV;
	}

	cspmu->ext64 = has_ext64(cspmu);
	cspmu->model = cspmu_model_find(cspmu->pmiidr, cspmu->ext64);
	cspmu->has_cycles = cspmu->pmcfgr & PMCFGR_CC && !cspmu->ext64;
	for (word = 0; word < CSPMU_SET_WORDS / (cspmu->ext64 ? 2 : 1); word++)
		cspmu->event_counters.word[word] = cspmu_implemented(cspmu, word);
	if (cspmu->pmcfgr & PMCFGR_CC)
		cspmu_set_remove(&cspmu->event_counters, CSPMU_CYCLE_COUNTER);
	cspmu->counters = cspmu->event_counters;
	if (cspmu->has_cycles)
		cspmu_set_add(&cspmu->counters, CSPMU_CYCLE_COUNTER);
	cspmu_quieten(cspmu);
	cspmu_find_quirks(cspmu);

	if (cspmu->model->naming == CSPMU_NAMING_ROOT_COMPLEX && cspmu->firmware.root_complex < 0) {
		dev_err(cspmu->dev,
			"ignored: no companion device gives this %s its root complex (instance_id)\n",
			cspmu->model->name);
		return -ENODEV;
	}
	if (cspmu->model->windows.count)
		map_windows(cspmu);
	return 0;
}
