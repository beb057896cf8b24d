/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording's time, cut into as many steps as the page has room for. A step is one interval if
 * they all fit, and else some consecutive ones. Half of the cuts are then evenly spaced, and the
 * rest are where the timeline changes most, so that a spike keeps a step of its own.
 */
#ifndef REPORT_PAGE_STEPS_H
#define REPORT_PAGE_STEPS_H

#include "counts/peaks.h"
#include "page/tracks.h"

/* What is kept of a track in each step. */
enum step_column {
	STEP_MEAN,
	/* The highest interval, or 0 if that is no more than the mean. */
	STEP_PEAK,
	STEP_WEIGHT,
	STEP_COVERAGE,
	STEP_UPPER_BOUND,
	STEP_COLUMNS,
};

/**
 * struct steps - the steps
 * @count: how many there are
 * @edges: when each begins, and then when the last ends, in nanoseconds since the start
 * @paused_ns: for how much of each counting was disabled
 * @values: see steps_column()
 */
struct steps {
	size_t count;
	u64 *edges, *paused_ns;
	double *values;
};

/*
 * Makes at most @most steps, whose columns take about @bytes at most. Each of @peaks begins and ends
 * at a cut. Return: 0, or -1 after a message. Either way, steps_free() must follow.
 */
int steps_make(struct steps *steps, struct tracks *tracks, const struct peaks *peaks, size_t most,
	       size_t bytes);
void steps_free(struct steps *steps);

/* Return: one value for each step. */
static inline double *steps_column(const struct steps *steps, size_t track, enum step_column column)
{
	return &steps->values[(track * STEP_COLUMNS + column) * steps->count];
}

/* Return: @coverage rounded down to what a column holds, so that only the whole reads as 1. */
double step_coverage(double coverage);

#endif
