/* SPDX-License-Identifier: GPL-2.0-only */
/* A set of counters, laid out as the enable and overflow registers are. */
#ifndef CSPMU_SET_H
#define CSPMU_SET_H

#include <linux/bitops.h>

#include "regs.h"

#define CSPMU_SET_WORDS (CSPMU_MAX_COUNTERS / 32)
struct cspmu_set {
	u32 word[CSPMU_SET_WORDS];
};

static inline void cspmu_set_add(struct cspmu_set *set, unsigned int index)
{
	set->word[index / 32] |= BIT(index % 32);
}

static inline void cspmu_set_remove(struct cspmu_set *set, unsigned int index)
{
	set->word[index / 32] &= ~BIT(index % 32);
}

static inline bool cspmu_set_has(const struct cspmu_set *set, unsigned int index)
{
	return set->word[index / 32] & BIT(index % 32);
}

/* The lowest member that is at least @index, or CSPMU_MAX_COUNTERS. */
static inline unsigned int cspmu_set_next(const struct cspmu_set *set, unsigned int index)
{
	for (; index < CSPMU_MAX_COUNTERS; index = (index | 31) + 1)
		if (set->word[index / 32] >> (index % 32))
			return index + __ffs(set->word[index / 32] >> (index % 32));
	return CSPMU_MAX_COUNTERS;
}

#define for_each_counter(index, set)                                         \
	for ((index) = cspmu_set_next(set, 0); (index) < CSPMU_MAX_COUNTERS; \
	     (index) = cspmu_set_next(set, (index) + 1))

static inline bool cspmu_set_empty(const struct cspmu_set *set)
{
	return cspmu_set_next(set, 0) == CSPMU_MAX_COUNTERS;
}

static inline unsigned int cspmu_set_size(const struct cspmu_set *set)
{
	unsigned int word, size = 0;

	for (word = 0; word < CSPMU_SET_WORDS; word++)
		size += hweight32(set->word[word]);
	return size;
}

#endif
