// SPDX-License-Identifier: GPL-2.0-only
/* Which transactions get through a counter's filters, model by model. */
#include "qemu/osdep.h"

#include "pmu.h"

#define DEVICE_FILTER_ON BIT(24)

static bool selects(uint64_t mask, unsigned int width, unsigned int bit)
{
	return bit < width && extract64(mask, bit, 1);
}

static bool ucf_passes(uint64_t filter, const struct lab_traffic *t)
{
	static const uint8_t sources[] = {
		[LAB_FROM_NONCPU] = 0,
		[LAB_FROM_CPU] = 1,
		[LAB_FROM_REMOTE] = 2,
	};
	static const uint8_t destinations[] = {
		[LAB_TO_CMEM] = 8, [LAB_TO_GMEM] = 9,	 [LAB_TO_P2P] = 10,
		[LAB_TO_CXL] = 10, [LAB_TO_REMOTE] = 11,
	};

	return extract64(filter, sources[t->source], 1) &&
	       extract64(filter, destinations[t->destination], 1);
}

static bool pcie_passes(const struct pmu *pmu, unsigned int n, const struct lab_traffic *t)
{
	const uint64_t *filters = pmu->regs.filter;
	uint8_t ports = filters[n];
	bool by_device = false;

	/* enum lab_destination is in the order of this register's bits. */
	if (!selects(pmu->regs.filter2[n], 5, t->destination))
		return false;
	for (unsigned int other = 0; other < MAX_COUNTERS; other++) {
		if (!(filters[other] & DEVICE_FILTER_ON) || pmu_is_cycle_counter(pmu, other))
			continue;
		if (extract64(filters[other], 8, 16) != t->bdf)
			return false;
		by_device = true;
	}
	if (!ports)
		return by_device;
	return !(filters[n] & DEVICE_FILTER_ON) && selects(ports, 8, t->port);
}

static bool target_passes(const struct registers *regs, unsigned int n, const struct lab_traffic *t)
{
	for (unsigned int i = 0; i < WINDOWS; i++) {
		const uint32_t *window = &regs->windows[i * WINDOW_WORDS];
		uint64_t base = (uint64_t)window[WINDOW_BASE_HIGH] << 32 | window[WINDOW_BASE_LOW];
		uint64_t mask = (uint64_t)window[WINDOW_MASK_HIGH] << 32 | window[WINDOW_MASK_LOW];

		if (extract64(regs->filter2[n], 8 + i, 1) && window[WINDOW_CONTROL] & 1 &&
		    (t->address & mask) == (base & mask))
			return true;
	}
	return !t->cxl && selects(regs->filter2[n], 8, t->port);
}

static bool ampere_passes(const uint32_t *words, const struct lab_traffic *t)
{
	return t->queue >= words[AMPERE_THRESHOLD] &&
	       (!words[AMPERE_RANK] || selects(words[AMPERE_RANK], 16, t->rank)) &&
	       (!words[AMPERE_BANK] || selects(words[AMPERE_BANK], 32, t->bank));
}

bool pmu_passes(const struct pmu *pmu, unsigned int n, const struct lab_traffic *t)
{
	uint64_t filter = pmu->regs.filter[n], filter2 = pmu->regs.filter2[n];
	uint64_t tag = t->tag ?: 1, tag2 = t->tag2 ?: 1;

	switch (pmu->model) {
	case MODEL_GENERIC:
		return (!filter || filter & tag) && (!filter2 || filter2 & tag2);
	case MODEL_NVIDIA:
		return filter & tag && filter2 & tag2;
	case MODEL_AMPERE:
		return ampere_passes(pmu->regs.ampere, t);
	case MODEL_SCF:
		return true;
	case MODEL_GRACE_PCIE:
		return selects(filter, 10, t->port);
	case MODEL_C2C:
		return selects(filter, 2, t->port);
	case MODEL_CNVLINK:
		return selects(filter, 4, t->port);
	case MODEL_UCF:
		return ucf_passes(filter, t);
	case MODEL_PCIE:
		return pcie_passes(pmu, n, t);
	case MODEL_PCIE_TARGET:
		return target_passes(&pmu->regs, n, t);
	}
	g_assert_not_reached();
}
