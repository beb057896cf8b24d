// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starting and reading the counters, and widening them to 64 bits. No running counter is written,
 * because that would lose traffic.
 */
#include <linux/io.h>

#include "cspmu.h"

/* Bounds the loops that race with the hardware, since they run with interrupts off. */
#define MAX_ROUNDS 16

void cspmu_write_set(void __iomem *first, const struct cspmu_set *set)
{
	unsigned int word;

	for (word = 0; word < CSPMU_SET_WORDS; word++)
		if (set->word[word])
			writel_relaxed(set->word[word], first + 4 * word);
}

void cspmu_write_pmcr(struct cspmu *cspmu, u32 value)
{
	writel_relaxed(value, cspmu->page0 + (cspmu->ext64 ? PMCR_EXT64 : PMCR));
}

void __iomem *cspmu_counter_register(const struct cspmu *cspmu, unsigned int index)
{
	return cspmu->page1 + PMEVCNTR + index * (cspmu->width > 32 ? 8 : 4);
}

static void write_zero(struct cspmu *cspmu, unsigned int index)
{
	void __iomem *reg = cspmu_counter_register(cspmu, index);

	if (cspmu->width > 32 && cspmu->firmware.atomic) {
		writeq_relaxed(0, reg);
		return;
	}
	writel_relaxed(0, reg);
	if (cspmu->width > 32)
		writel_relaxed(0, reg + 4);
}

/**
 * cspmu_counters_start() - start stopped counters from zero, all at once
 * @cspmu: the PMU, stopped if it must be
 * @set: the counters, each with a total
 */
void cspmu_counters_start(struct cspmu *cspmu, const struct cspmu_set *set)
{
	struct cspmu_set others = cspmu->running;
	unsigned int index;
	u32 reset = 0;

	if (cspmu->has_cycles)
		cspmu_set_remove(&others, CSPMU_CYCLE_COUNTER);

	for_each_counter(index, set) {
		struct cspmu_counter *counter = &cspmu->counter[index];

		/* One write resets all event counters, which is harmless if none is running. */
		if (cspmu->can_reset && counter->total->setting.cycles)
			reset |= PMCR_C;
		else if (cspmu->can_reset && cspmu_set_empty(&others))
			reset |= PMCR_P;
		else
			write_zero(cspmu, index);
		counter->base = counter->total->value;
		counter->high = 0;
		cspmu_set_add(&cspmu->running, index);
	}
	if (reset)
		cspmu_write_pmcr(cspmu, cspmu->must_stop ? reset : PMCR_E | reset);

	/* A counter can wrap between its last user's final reading and its stop. */
	if (cspmu->width < 64)
		cspmu_write_set(cspmu->page1 + PMOVSCLR, set);
	cspmu_write_set(cspmu->page0 + PMCNTENSET, set);
}

static u64 read_register(struct cspmu *cspmu, unsigned int index)
{
	void __iomem *reg = cspmu_counter_register(cspmu, index);
	struct cspmu_counter *counter = &cspmu->counter[index];
	unsigned int round;

	if (cspmu->width <= 32)
		return readl_relaxed(reg);
	if (cspmu->firmware.atomic)
		return readq_relaxed(reg);

	/*
	 * The halves belong together if the upper one is the same before and after the lower one is
	 * read. The previous reading serves as the "before", which usually saves an access.
	 */
	for (round = 0; round < MAX_ROUNDS; round++) {
		u32 before = counter->high;
		u32 low = readl_relaxed(reg);

		counter->high = readl_relaxed(reg + 4);
		if (counter->high == before)
			return (u64)before << 32 | low;
	}
	return (u64)counter->high << 32;
}

/**
 * cspmu_counters_collect_wraps() - turn overflow flags into the upper bits of the counts
 * @cspmu: the PMU
 * @set: the counters to look at; on return, those that had wrapped
 *
 * Reads, the interrupt and the timer all come through here, under the lock, so each wrap is
 * counted once.
 *
 * Return: whether any had.
 */
bool cspmu_counters_collect_wraps(struct cspmu *cspmu, struct cspmu_set *set)
{
	unsigned int word, index;

	if (cspmu->width == 64)
		return false;
	for (word = 0; word < CSPMU_SET_WORDS; word++)
		if (set->word[word])
			set->word[word] &= readl_relaxed(cspmu->page1 + PMOVSCLR + 4 * word);
	if (cspmu_set_empty(set))
		return false;

	cspmu_write_set(cspmu->page1 + PMOVSCLR, set);
	for_each_counter(index, set)
		cspmu->counter[index].base += BIT_ULL(cspmu->width);
	cspmu->flags_changed = true;
	return true;
}

/**
 * cspmu_counters_read() - bring the totals of running counters up to date
 * @cspmu: the PMU
 * @set: the counters
 *
 * A reading is right if the counter's flag is clear afterwards. If it is set, the wrap may have
 * come before or after the reading, so the counter is read again.
 */
void cspmu_counters_read(struct cspmu *cspmu, const struct cspmu_set *set)
{
	u64 mask = GENMASK_ULL(cspmu->width - 1, 0);
	struct cspmu_set unsure = *set;
	unsigned int index, round = 0;

	do {
		for_each_counter(index, &unsure) {
			struct cspmu_counter *counter = &cspmu->counter[index];
			u64 value = counter->base + (read_register(cspmu, index) & mask);

			/* A reading that precedes the collection of its wrap is a period short. */
			if (cspmu->width == 64 || (s64)(value - counter->total->value) > 0)
				counter->total->value = value;
		}
	} while (++round < MAX_ROUNDS && cspmu_counters_collect_wraps(cspmu, &unsure));
}
