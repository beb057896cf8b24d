// SPDX-License-Identifier: GPL-2.0-only
/* Means and deviations over repeated runs. */
#include <math.h>
#include <stdlib.h>

#include "spread.h"

/* Welford's method. A plain sum of squares would lose a small spread of large counts. */
static void spread_add(struct spread *spread, double value)
{
	double distance = value - spread->mean;

	if (isnan(value))
		return;
	spread->least = spread->count ? MIN(spread->least, value) : value;
	spread->most = spread->count ? MAX(spread->most, value) : value;
	spread->mean += distance / ++spread->count;
	spread->squares += distance * (value - spread->mean);
}

static double spread_mean(const struct spread *spread)
{
	return spread->count ? spread->mean : NAN;
}

double spread_deviation(const struct spread *spread)
{
	return spread->count > 1 ? sqrt(spread->squares / (spread->count - 1)) : NAN;
}

/* @table is NULL for a plan of raw events. */
static void runs_add(struct runs *runs, const struct plan *plan, struct metric_table *table,
		     uint64_t ns, const struct plan_count *counts)
{
	size_t nr_rows = table ? table->nr_rows : plan->nr_events;

	if (!runs->count++) {
		runs->sums = xcalloc(plan->nr_events, sizeof(*runs->sums));
		runs->values = xcalloc(nr_rows, sizeof(*runs->values));
		runs->bytes = xcalloc(nr_rows, sizeof(*runs->bytes));
	}
	plan_add_counts(plan, runs->sums, counts);
	spread_add(&runs->ns, ns);
	if (table)
		metric_table_compute(table, counts);
	for (size_t i = 0; i < nr_rows; i++) {
		if (table) {
			spread_add(&runs->values[i], table->rows[i].value);
			spread_add(&runs->bytes[i], table->rows[i].bytes);
		} else if (counts[i].running_ns) {
			spread_add(&runs->values[i], counts[i].count);
		}
	}
}

static uint64_t rounded_mean(uint64_t sum, uint64_t count)
{
	return (sum + count / 2) / count;
}

struct plan_count *runs_mean_counts(const struct runs *runs, const struct plan *plan)
{
	struct plan_count *means = xcalloc(plan->nr_events, sizeof(*means));

	for (size_t i = 0; i < plan->nr_events; i++) {
		/* A run in which a raw event was not counted is no run in which it counted 0. */
		uint64_t count = (plan->nr_meters ? 0 : runs->values[i].count) ?: runs->count;

		means[i] = (struct plan_count){ rounded_mean(runs->sums[i].count, count),
						rounded_mean(runs->sums[i].enabled_ns, count),
						rounded_mean(runs->sums[i].running_ns, count) };
	}
	return means;
}

void runs_set_means(const struct runs *runs, struct metric_table *table)
{
	for (size_t i = 0; i < table->nr_rows; i++) {
		struct metric_row *row = &table->rows[i];

		row->value = spread_mean(&runs->values[i]);
		row->bytes = round(spread_mean(&runs->bytes[i]));
		row->capacity_share = row->value / row->capacity;
		if (isfinite(row->link_share))
			row->link_share = row->capacity_share;
	}
}

void repeats_add(struct repeats *repeats, uint64_t ns, const struct plan_count *counts,
		 const struct regions *regions)
{
	const struct plan *plan = repeats->plan;
	struct metric_table *table = plan->nr_meters ? metric_table_new(plan, plan->by) : NULL;
	size_t known = repeats->regions.count;

	runs_add(&repeats->whole, plan, table, ns, counts);
	regions_add(&repeats->regions, plan, regions, false);
	while (known < repeats->regions.count)
		*ARRAY_APPEND(repeats->region_runs, known) = (struct runs){};
	for (size_t n = 0; n < regions->count; n++) {
		const struct region *region = &regions->list[n];
		size_t i = regions_find(&repeats->regions, region->name) - repeats->regions.list;

		runs_add(&repeats->region_runs[i], plan, table, region->time_ns, region->counts);
	}
	metric_table_free(table);
}

static void runs_free(struct runs *runs)
{
	free(runs->sums);
	free(runs->values);
	free(runs->bytes);
}

void repeats_clear(struct repeats *repeats)
{
	runs_free(&repeats->whole);
	for (size_t i = 0; i < repeats->regions.count; i++)
		runs_free(&repeats->region_runs[i]);
	free(repeats->region_runs);
	regions_clear(&repeats->regions);
	*repeats = (struct repeats){ repeats->plan };
}
