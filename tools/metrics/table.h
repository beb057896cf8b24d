/* SPDX-License-Identifier: GPL-2.0-only */
/* Rows of metrics, computed from a plan and the counts of one interval after another. */
#ifndef METRICS_TABLE_H
#define METRICS_TABLE_H

#include "plan.h"

/**
 * struct metric_row - one metric, combined over some meters
 * @metric: the metric, in the plan
 * @total: it covers the rows of this metric that come before it; only where there are several
 * @may_overcount: some part of it is only an upper bound
 * @upper_bound: such parts saw enough traffic to matter to @value
 * @socket: the socket's rank, or -1 if it spans sockets
 * @pmu: the PMU's name, or NULL if it spans PMUs
 * @place: what all of its meters have in common
 * @value: in the formula's unit. NAN if any part was not counted, or for a ratio of nothing.
 * @coverage: the least share of the time that any part was counted, from 0 to 1
 * @weight: what @value is weighted by, beside time, in a mean over several spans. For a latency or
 *	a hit rate, that is the rate of requests.
 * @link_share: a bandwidth as a share of place.link, where 1 is all of it; else NAN
 * @capacity: the most that @value can reach, in B/s. NAN unless the row is a PCIe link's, or is
 *	all of a metric on sockets whose capacities are all known.
 * @capacity_share: @value over @capacity, where 1 is all of it; else NAN
 * @bytes: what a bandwidth amounts to in this interval, scaled like @value; else NAN
 * @cumulative_bytes: the same since the first interval, never decreasing; else NAN. An interval in
 *	which a part was not counted is made up for at the rate of the next in which it is.
 */
struct metric_row {
	const struct plan_metric *metric;
	bool total;
	bool may_overcount;
	bool upper_bound;
	int socket;
	const char *pmu;
	struct plan_place place;
	double value;
	double coverage;
	double weight;
	double link_share;
	double capacity;
	double capacity_share;
	double bytes;
	double cumulative_bytes;
};

/**
 * struct metric_table - the rows; their number, order and labels never change
 * @plan: the plan
 * @by: BY_*
 * @rows: metric by metric
 * @nr_rows: how many
 * @parts: private
 * @nr_parts: private
 * @sums: private
 */
struct metric_table {
	const struct plan *plan;
	unsigned int by;
	struct metric_row *rows;
	size_t nr_rows;
	struct row_part *parts;
	size_t nr_parts;
	struct row_sums *sums;
};

/*
 * @by is plan->by for the rows that "cspmu stat" shows. One plan can feed several tables: fewer keys
 * give coarser rows, and BY_PMU can always be added. The plan must outlive the table.
 */
struct metric_table *metric_table_new(const struct plan *plan, unsigned int by);
void metric_table_free(struct metric_table *table);

/* Compute the rows from the counts of the next interval. It allocates nothing. */
void metric_table_update(struct metric_table *table, const struct plan_count *counts);
/* The same from counts over any span, such as a whole run; cumulative_bytes is left alone. */
void metric_table_compute(struct metric_table *table, const struct plan_count *counts);

#endif
