/* SPDX-License-Identifier: GPL-2.0-only */
/* The busiest phases of a recording, and the code that was sampled in them. */
#ifndef REPORT_METRICS_PEAKS_H
#define REPORT_METRICS_PEAKS_H

#include "series.h"

#define PEAK_KEYS 8
#define PEAK_CODE_ROWS 5

#define PEAK_CAVEAT                                                                        \
	"This is a correlation in time: the code ran during the phase, and need not have " \
	"caused the traffic."
#define PEAK_NO_PROFILE "No code was sampled: \"cspmu record --profile\" does that."

/* One row of a phase's histogram. @values are pooled, and NULL where missing. */
struct peak_code {
	u64 samples;
	double percent;
	const char *values[PEAK_KEYS];
};

/**
 * struct peak - one phase
 * @begin_ns: when it began
 * @end_ns: when it ended
 * @intervals: how many intervals it has
 * @row: what it is ranked by, over all those intervals
 * @metric: the metric of @row
 * @samples: how many samples of code it has, after the filters
 * @code: where most of them fell
 * @nr_code: entries in @code
 */
struct peak {
	u64 begin_ns, end_ns;
	u64 intervals;
	struct metric_row row;
	struct plan_metric metric;
	u64 samples;
	struct peak_code code[PEAK_CODE_ROWS];
	size_t nr_code;
};

/**
 * struct peaks - the busiest phases; one without any traffic is not among them
 * @ranked_by: see &struct ranking.name; if it is NULL, @count is 0
 * @profiled: the recording samples code
 * @keys: the names of the sort keys
 * @nr_keys: how many; 0 unless @profiled
 * @count: entries in @list
 * @list: the busiest first
 */
struct peaks {
	const char *ranked_by;
	bool profiled;
	const char *keys[PEAK_KEYS];
	size_t nr_keys;
	size_t count;
	struct peak list[];
};

/* Return: the peaks, to be freed, or NULL after a message. */
struct peaks *peaks_new(struct report *report, struct recording *recording);

/* "dma_read 1.20 GB/s (socket 0; unconfirmed)", from the string pool. */
const char *peak_headline(const struct recording *recording, const struct peak *peak);

#endif
