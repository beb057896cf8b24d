// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the default metrics of a PMU: the most useful ones that fit its counters together. */
#include <string.h>

#include "defaults.h"
#include "groups.h"

#define MOST_METRICS 64
#define BIT_OF(index) (UINT64_C(1) << (index))

/* In the order in which they get counters. */
enum priority {
	DRAM,
	OTHER_MEMORY,
	THE_REST,
	NEVER,
};

/* The events of each of a PMU's metrics, when it is counted for the whole PMU. */
struct candidates {
	const struct metric_pmu *pmu;
	struct wanted_event events[MOST_METRICS][CSPMU_METRIC_TERMS];
	size_t nr_events[MOST_METRICS];
};

bool metric_is_of_memory(const struct cspmu_model_metric *metric)
{
	return metric->formula == CSPMU_FORMULA_BANDWIDTH && metric->dst;
}

static bool fits(const struct candidates *candidates, uint64_t chosen)
{
	struct wanted_event events[MOST_METRICS * CSPMU_METRIC_TERMS];
	size_t count = 0;

	for (; chosen; chosen &= chosen - 1) {
		int metric = __builtin_ctzll(chosen);

		for (size_t i = 0; i < candidates->nr_events[metric]; i++)
			events[count++] = candidates->events[metric][i];
	}
	return events_fit(candidates->pmu, events, count);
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
			if (metrics[j].dst && labels_include(metrics[i].dst, metrics[j].dst))
				memories &= ~BIT_OF(j);
	}
	return memories | joint;
}

/* Add the @offered metrics that fit, in order. Rows with one name add up, so they go together. */
static uint64_t add_what_fits(const struct candidates *candidates, uint64_t chosen,
			      uint64_t offered)
{
	const struct cspmu_model_metric *metrics = candidates->pmu->metrics->metrics;
	uint64_t rows = 0;

	for (size_t i = 0; metrics[i].name; i++) {
		rows |= offered & BIT_OF(i);
		if (metrics[i + 1].name && !strcmp(metrics[i].name, metrics[i + 1].name))
			continue;
		if (rows && fits(candidates, chosen | rows))
			chosen |= rows;
		rows = 0;
	}
	return chosen;
}

uint64_t default_metrics(const struct metric_pmu *pmu)
{
	const struct cspmu_model_metric *metrics = pmu->metrics->metrics;
	struct candidates candidates;
	uint64_t rows[NEVER + 1] = {};

	candidates.pmu = pmu;
	for (size_t i = 0; metrics[i].name; i++) {
		const struct event_filters filters = { .destinations = metrics[i].dst };

		rows[priority_of(pmu, &metrics[i])] |= BIT_OF(i);
		candidates.nr_events[i] =
			metrics[i].flags & CSPMU_EXTRA ?
				0 :
				events_of_metric(pmu, &metrics[i], &filters, candidates.events[i]);
	}
	if (!fits(&candidates, rows[DRAM] | rows[OTHER_MEMORY]))
		rows[OTHER_MEMORY] = join_memories(metrics, rows[OTHER_MEMORY]);
	/* A DRAM total that lacked a term would be too low, so those are taken in any case. */
	return add_what_fits(&candidates,
			     add_what_fits(&candidates, rows[DRAM], rows[OTHER_MEMORY]),
			     rows[THE_REST]);
}
