/* SPDX-License-Identifier: GPL-2.0-only */
/* The busiest phases of a recording. */
#ifndef REPORT_COUNTS_PEAKS_H
#define REPORT_COUNTS_PEAKS_H

#include "counts/phase_code.h"

#define PEAK_REGIONS 8

/**
 * struct peak - one phase
 * @begin_ns: when it began
 * @end_ns: when it ended
 * @intervals: how many intervals it has
 * @row: what it is ranked by, over all those intervals
 * @metric: the metric of @row
 * @regions: the pooled names of the regions that were open in it for longest, the longest first
 * @region_shares: for how much of the phase each was open, from 0 to 1
 * @nr_regions: entries in both
 */
struct peak {
	u64 begin_ns, end_ns;
	u64 intervals;
	struct metric_row row;
	struct plan_metric metric;
	const char *regions[PEAK_REGIONS];
	double region_shares[PEAK_REGIONS];
	size_t nr_regions;
};

/**
 * struct peaks - the busiest phases; one without any traffic is not among them
 * @ranked_by: see &struct ranking.name; if it is NULL, @count is 0
 * @has_regions: the recording has a region that --region allows
 * @count: entries in @list
 * @list: the busiest first
 */
struct peaks {
	const char *ranked_by;
	bool has_regions;
	size_t count;
	struct peak list[];
};

/*
 * With --regions or --region, only the intervals in which such a region was open are searched.
 * Return: the peaks, to be freed, or NULL after a message.
 */
struct peaks *peaks_new(struct recording *recording);

/* "dma_read 1.20 GB/s, 7.6% of capacity (socket 0; unconfirmed)", from the string pool. */
const char *peak_headline(const struct recording *recording, const struct peak *peak);

/* Return: the code sampled in each peak, as a phase with the peak's index; NULL after a message. */
struct phase_code *peaks_code(struct report *report, const struct recording *recording,
			      const struct peaks *peaks);

#endif
