/* SPDX-License-Identifier: GPL-2.0-only */
/* Two recordings side by side: each row paired with its like, for the run and for each region. */
#ifndef REPORT_COUNTS_COMPARISON_H
#define REPORT_COUNTS_COMPARISON_H

#include "counts/statistics.h"

enum side {
	BEFORE,
	AFTER,
	SIDES
};

/**
 * struct pair_side - what one recording has of a pair; without @present, every figure is NAN
 * @present: it has the row, and the region if there is one
 * @region: the region, or NULL for the whole run
 * @ns: how long the run or the region was counted
 * @amount: a bandwidth's bytes, or a raw event's count, scaled like its rate; else NAN
 * @statistic: the figures. A region has no p95 and no peak.
 */
struct pair_side {
	bool present;
	const struct region *region;
	double ns, amount;
	struct statistic statistic;
};

/**
 * struct pair - one row in both recordings, or in only one
 * @region: the name of the region, or NULL for the whole run
 * @recording: a recording that has the row, for label_*()
 * @row: its labels, with the marks of both sides and the lower coverage; not its figures
 * @covers_metric: see recording_row_covers_metric()
 * @sides: BEFORE and AFTER
 */
struct pair {
	const char *region;
	const struct recording *recording;
	struct metric_row row;
	bool covers_metric;
	struct pair_side sides[SIDES];
};

/**
 * struct comparison - two recordings
 * @recordings: BEFORE and AFTER, which the caller owns
 * @statistics: their whole runs
 * @pairs: the rows of the run, then those of each region
 * @nr_pairs: how many
 */
struct comparison {
	struct recording *recordings[SIDES];
	struct statistics *statistics[SIDES];
	struct pair *pairs;
	size_t nr_pairs;
};

/* Warns if the intervals differ. Return: NULL after a message, also if no row is in both. */
struct comparison *comparison_new(struct recording *before, struct recording *after);
void comparison_free(struct comparison *comparison);

/* Return: a pooled text that is the same for rows of two recordings that measure the same. */
const char *row_identity(const struct recording *recording, size_t index);

/* A rise from 0 is infinite, which rows show as missing. */
static inline double percent_change(double before, double after)
{
	return before == after ? 0 : 100 * (after - before) / before;
}

#endif
