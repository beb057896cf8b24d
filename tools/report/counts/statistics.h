/* SPDX-License-Identifier: GPL-2.0-only */
/* The mean, 95th percentile and peak of every row. */
#ifndef REPORT_COUNTS_STATISTICS_H
#define REPORT_COUNTS_STATISTICS_H

#include "counts/series.h"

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
 * @counted_ns: for how long counting was enabled in them
 * @regions: what was counted inside each region
 * @sums: their counts, following plan.events
 * @rows: following the recording's rows
 */
struct statistics {
	u64 intervals;
	u64 begin_ns, end_ns, counted_ns;
	struct regions regions;
	struct plan_count *sums;
	struct statistic rows[];
};

/* What to gather besides the sums. */
enum statistics_part {
	/* The p95 and the peak, which are NAN without it. */
	STATISTICS_PEAKS = 1 << 0,
	/* The stretches of the regions, whose size grows with the recording. */
	STATISTICS_STRETCHES = 1 << 1,
};

/* @parts is a mask of &enum statistics_part. Return: NULL after a message. */
struct statistics *statistics_gather(struct recording *recording, unsigned int parts);

static inline struct statistics *statistics_new(struct recording *recording)
{
	return statistics_gather(recording, STATISTICS_PEAKS);
}

void statistics_free(struct statistics *statistics);

/* "perf.data: 30 intervals in 3.000 s (-I 0.1s), from DATE on HOST", from the string pool. */
const char *statistics_title(const struct recording *recording,
			     const struct statistics *statistics);

#endif
