// SPDX-License-Identifier: GPL-2.0-only
/*
 * The registers that say what a counter counts: its event and filters, the filter that the PMU
 * shares, and the address windows. Each has a copy in memory, and is written only to change it.
 */
#include <linux/io.h>

#include "cspmu.h"

/* @first is PMEVTYPER, PMEVFILTR or PMEVFILT2R. */
void __iomem *cspmu_selector_register(const struct cspmu *cspmu, unsigned int first,
				      unsigned int index)
{
	return cspmu->page0 + first + index * (cspmu->ext64 ? 8 : 4);
}

static void write_selector(struct cspmu *cspmu, unsigned int first, unsigned int index, u64 value)
{
	void __iomem *reg = cspmu_selector_register(cspmu, first, index);

	if (cspmu->ext64 && cspmu->firmware.atomic) {
		writeq_relaxed(value, reg);
		return;
	}
	writel_relaxed(lower_32_bits(value), reg);
	if (cspmu->ext64)
		writel_relaxed(upper_32_bits(value), reg + 4);
}

static bool changes(u64 *copy, u64 value, bool force)
{
	bool differs = *copy != value;

	*copy = value;
	return differs || force;
}

static void program_counter(struct cspmu *cspmu, unsigned int index,
			    const struct cspmu_setting *setting, bool force)
{
	struct cspmu_counter *counter = &cspmu->counter[index];
	unsigned int has = cspmu->model->registers;

	if (setting->cycles) {
		if (has & CSPMU_HAS_CYCLE_FILTER &&
		    changes(&counter->filter, setting->filter, force))
			writel_relaxed(setting->filter, cspmu->page0 + PMCCFILTR);
		return;
	}
	if (changes(&counter->type, setting->type, force))
		write_selector(cspmu, PMEVTYPER, index, setting->type);
	if (has & CSPMU_HAS_FILTER && changes(&counter->filter, setting->filter, force))
		write_selector(cspmu, PMEVFILTR, index, setting->filter);
	if (has & CSPMU_HAS_FILTER2 && changes(&counter->filter2, setting->filter2, force))
		write_selector(cspmu, PMEVFILT2R, index, setting->filter2);
}

static void program_shared(struct cspmu *cspmu, u64 shared, bool force)
{
	const struct cspmu_model_register *reg;

	for (reg = cspmu->model->shared_registers; reg && reg->offset; reg++) {
		u64 mask = cspmu_model_field_mask(reg->field);

		if (force || (shared ^ cspmu->shared) & mask)
			writel_relaxed((shared & mask) >> reg->field->low,
				       cspmu->page0 + reg->offset);
	}
	cspmu->shared = shared;
}

static void program_window(struct cspmu *cspmu, unsigned int window, const u32 *values, bool force)
{
	void __iomem *regs = cspmu->window_base + window * cspmu->model->windows.stride;
	int i;

	/* Downwards, so that the control register turns on a complete window. */
	for (i = WINDOW_REGISTERS - 1; i >= 0; i--) {
		if (force || cspmu->window[window][i] != values[i])
			writel_relaxed(values[i], regs + 4 * i);
		cspmu->window[window][i] = values[i];
	}
	/* Windows are in another device, whose writes the PMU's could otherwise overtake. */
	readl(regs + 4 * WINDOW_CONTROL);
}

/* A window that nobody selects does no harm, so windows stay as they are until one is needed. */
static unsigned int take_window(struct cspmu *cspmu, const struct cspmu_setting *setting)
{
	const u32 values[WINDOW_REGISTERS] = {
		[WINDOW_CONTROL] = 1,
		[WINDOW_BASE_LOW] = lower_32_bits(setting->window_base),
		[WINDOW_BASE_HIGH] = upper_32_bits(setting->window_base),
		[WINDOW_MASK_LOW] = lower_32_bits(setting->window_mask),
		[WINDOW_MASK_HIGH] = upper_32_bits(setting->window_mask),
	};
	unsigned long taken = 0;
	unsigned int i;

	for (i = 0; i < cspmu_window_count(cspmu); i++)
		if (!memcmp(cspmu->window[i], values, sizeof(values)))
			return i;

	/* The claims guarantee that one is free. */
	for_each_counter(i, &cspmu->event_counters)
		if (cspmu->counter[i].total)
			taken |= cspmu->counter[i].window;
	i = ffz(taken);
	program_window(cspmu, i, values, false);
	return i;
}

/**
 * cspmu_filter_program() - make a stopped counter count what an event asks for
 * @cspmu: the PMU
 * @index: the counter
 * @setting: what to count; every running event counter agrees with its shared filter
 */
void cspmu_filter_program(struct cspmu *cspmu, unsigned int index,
			  const struct cspmu_setting *setting)
{
	struct cspmu_counter *counter = &cspmu->counter[index];
	struct cspmu_setting placed = *setting;

	counter->window = 0;
	if (setting->window_mask) {
		counter->window = BIT(take_window(cspmu, setting));
		placed.filter2 |= counter->window << cspmu->model->windows.select_shift;
	}
	if (!setting->cycles)
		program_shared(cspmu, setting->shared, false);
	program_counter(cspmu, index, &placed, false);
}

/**
 * cspmu_filter_release() - keep a stopped counter's filter from acting on the others
 * @cspmu: the PMU
 * @index: the counter
 */
void cspmu_filter_release(struct cspmu *cspmu, unsigned int index)
{
	struct cspmu_counter *counter = &cspmu->counter[index];

	if (!(counter->filter & cspmu->model->shared_filter_bits))
		return;
	counter->filter = 0;
	write_selector(cspmu, PMEVFILTR, index, 0);
}

/**
 * cspmu_filters_clear() - zero every filter and window, so that the copies are true
 * @cspmu: a PMU on which nothing runs
 */
void cspmu_filters_clear(struct cspmu *cspmu)
{
	static const struct cspmu_setting events, cycles = { .cycles = true };
	static const u32 closed[WINDOW_REGISTERS];
	unsigned int i;

	for_each_counter(i, &cspmu->event_counters)
		program_counter(cspmu, i, &events, true);
	if (cspmu->has_cycles)
		program_counter(cspmu, CSPMU_CYCLE_COUNTER, &cycles, true);
	program_shared(cspmu, 0, true);
	for (i = 0; i < cspmu_window_count(cspmu); i++)
		program_window(cspmu, i, closed, true);
}
