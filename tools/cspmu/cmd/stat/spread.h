/* SPDX-License-Identifier: GPL-2.0-only */
/* What the runs of "cspmu stat -r" add up to. */
#ifndef CSPMU_CMD_STAT_SPREAD_H
#define CSPMU_CMD_STAT_SPREAD_H

#include "metrics/regions.h"
#include "metrics/table.h"

/**
 * struct spread - one figure over the runs that have it; a zeroed one is empty
 * @count: how many do
 * @mean: their mean
 * @squares: the sum of their squared distances from it
 * @least: the smallest
 * @most: the largest
 */
struct spread {
	uint64_t count;
	double mean;
	double squares;
	double least;
	double most;
};

/* The sample's standard deviation; NAN for fewer than two runs. */
double spread_deviation(const struct spread *spread);

/**
 * struct runs - the runs of the whole command, or those that entered one region
 * @count: how many
 * @sums: what each event counted in all of them
 * @ns: their lengths
 * @values: for each row, its value or its raw count
 * @bytes: for each row, its bytes
 */
struct runs {
	uint64_t count;
	struct plan_count *sums;
	struct spread ns;
	struct spread *values;
	struct spread *bytes;
};

/* The counts of the mean run, to be freed. */
struct plan_count *runs_mean_counts(const struct runs *runs, const struct plan *plan);
/* Replace the figures of the table's rows with the means of the runs' figures. */
void runs_set_means(const struct runs *runs, struct metric_table *table);

/**
 * struct repeats - all the runs; start with only @plan set
 * @plan: what they counted
 * @whole: the whole command
 * @regions: the regions, added up over the runs
 * @region_runs: one for each of those
 */
struct repeats {
	const struct plan *plan;
	struct runs whole;
	struct regions regions;
	struct runs *region_runs;
};

/* Add a run that took @ns. */
void repeats_add(struct repeats *repeats, uint64_t ns, const struct plan_count *counts,
		 const struct regions *regions);
void repeats_clear(struct repeats *repeats);

#endif
