// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the default metrics of a PMU: the most useful ones that fit its counters together. */
#include <string.h>

#include "defaults.h"

#define MOST_METRICS 64
#define BIT_OF(index) (UINT64_C(1) << (index))

/* In the order in which they get counters. */
enum priority {
	DRAM,
	OTHER_MEMORY,
	THE_REST,
	NEVER,
};

/* An event and the destination that it is filtered by, which take one counter. */
struct counter {
	const char *event;
	const char *destination;
};

bool metric_is_of_memory(const struct cspmu_model_metric *metric)
{
	return metric->formula == CSPMU_FORMULA_BANDWIDTH && metric->dst;
}

bool metric_covers(const struct cspmu_model_metric *metric, const char *destination)
{
	for (const char *word = metric->dst; word && *word; word += *word == '+') {
		size_t length = strcspn(word, "+");

		if (length == strlen(destination) && !strncmp(word, destination, length))
			return true;
		word += length;
	}
	return false;
}

static size_t add_counter(struct counter *counters, size_t count, struct counter counter)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(counters[i].event, counter.event) &&
		    !strcmp(counters[i].destination, counter.destination))
			return count;
	counters[count] = counter;
	return count + 1;
}

static bool fits(const struct metric_pmu *pmu, uint64_t chosen)
{
	struct counter counters[MOST_METRICS * CSPMU_METRIC_TERMS];
	size_t count = 0;

	for (; chosen; chosen &= chosen - 1) {
		const struct cspmu_model_metric *metric =
			&pmu->metrics->metrics[__builtin_ctzll(chosen)];
		const char *destination = pmu->metrics->destinations ? metric->dst : NULL;

		for (size_t i = 0; i < formula_info[metric->formula].terms; i++)
			if (strcmp(metric->terms[i], "cycles"))
				count = add_counter(
					counters, count,
					(struct counter){ metric->terms[i], destination ?: "" });
	}
	return count <= (pmu->counters ?: ASSUMED_COUNTERS);
}

static enum priority priority_of(const struct metric_pmu *pmu,
				 const struct cspmu_model_metric *metric)
{
	if (metric->flags & (CSPMU_EXTRA | CSPMU_JOINT | pmu->absent))
		return NEVER;
	if (metric->flags & CSPMU_DRAM_TERM)
		return DRAM;
	return metric_is_of_memory(metric) ? OTHER_MEMORY : THE_REST;
}

/* Put each joint metric in the place of those that it covers. */
static uint64_t join_memories(const struct cspmu_model_metric *metrics, uint64_t memories)
{
	uint64_t joint = 0;

	for (size_t i = 0; metrics[i].name; i++) {
		if (!(metrics[i].flags & CSPMU_JOINT))
			continue;
		joint |= BIT_OF(i);
		for (size_t j = 0; metrics[j].name; j++)
			if (metrics[j].dst && metric_covers(&metrics[i], metrics[j].dst))
				memories &= ~BIT_OF(j);
	}
	return memories | joint;
}

/* Add the candidates that fit, in order. Rows with one name add up, so they are taken together. */
static uint64_t add_what_fits(const struct metric_pmu *pmu, uint64_t chosen, uint64_t candidates)
{
	const struct cspmu_model_metric *metrics = pmu->metrics->metrics;
	uint64_t rows = 0;

	for (size_t i = 0; metrics[i].name; i++) {
		rows |= candidates & BIT_OF(i);
		if (metrics[i + 1].name && !strcmp(metrics[i].name, metrics[i + 1].name))
			continue;
		if (rows && fits(pmu, chosen | rows))
			chosen |= rows;
		rows = 0;
	}
	return chosen;
}

uint64_t default_metrics(const struct metric_pmu *pmu)
{
	const struct cspmu_model_metric *metrics = pmu->metrics->metrics;
	uint64_t rows[NEVER + 1] = {};

	for (size_t i = 0; metrics[i].name; i++)
		rows[priority_of(pmu, &metrics[i])] |= BIT_OF(i);
	if (!fits(pmu, rows[DRAM] | rows[OTHER_MEMORY]))
		rows[OTHER_MEMORY] = join_memories(metrics, rows[OTHER_MEMORY]);
	/* A DRAM total that lacked a term would be too low, so those are taken in any case. */
	return add_what_fits(pmu, add_what_fits(pmu, rows[DRAM], rows[OTHER_MEMORY]),
			     rows[THE_REST]);
}
