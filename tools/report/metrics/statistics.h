/* SPDX-License-Identifier: GPL-2.0-only */
/* The mean, 95th percentile and peak of every row. */
#ifndef REPORT_METRICS_STATISTICS_H
#define REPORT_METRICS_STATISTICS_H

#include "series.h"

/**
 * struct statistic - one row over the whole recording; what was never counted is NAN
 * @whole: the row as "cspmu stat" gives it for the whole run, so its value is the mean. It is
 *	marked as an upper bound also if only @peak is one.
 * @p95: the value that 95% of the intervals that have one do not exceed, by nearest rank
 * @peak: the highest value of an interval
 * @peak_ns: when the first interval with that value ended, if the value is above 0
 */
struct statistic {
	struct metric_row whole;
	double p95, peak;
	u64 peak_ns;
};

/**
 * struct statistics - all rows
 * @intervals: how many intervals there are
 * @begin_ns: when the first began
 * @end_ns: when the last ended
 * @sums: their counts, following plan.events
 * @rows: following the recording's rows
 */
struct statistics {
	u64 intervals;
	u64 begin_ns, end_ns;
	struct plan_count *sums;
	struct statistic rows[];
};

/* Return: NULL after a message. */
struct statistics *statistics_new(struct recording *recording);
void statistics_free(struct statistics *statistics);

/* "perf.data: 30 intervals in 3.000 s (-I 0.1s), from DATE on HOST", from the string pool. */
const char *statistics_title(const struct recording *recording,
			     const struct statistics *statistics);

#endif
