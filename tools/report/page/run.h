/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One recording as the page's script reads it. Times are seconds since its start. A COLUMN has a
 * number for each step or region, or is one number that holds for all of them.
 *
 *	heading, path, title, command, cut, raw, interval, intervals, seconds, capacityNote, stackNote
 *	regions: [{name, calls, seconds, leftOpen, merged, stretches: [[begin, end, merged]]}]
 *	phases: {rankedBy, caveat, list: [{headline, begin, end, samples, code}]}
 *	edges: the times between the steps; paused: for how much of each counting was disabled
 *	series: one for each track, with its labels and
 *		whole: {mean, amount, p95, peak, peakTime, coverage, upperBound}
 *		steps: {mean, peak, weight, coverage, upperBound}, each a COLUMN
 *		regions: {mean, amount, coverage, upperBound}, each a COLUMN
 *	stacks: see tracks.h
 *	profile: see samples.h; left out if no code was sampled
 */
#ifndef REPORT_PAGE_RUN_H
#define REPORT_PAGE_RUN_H

#include "counts/series.h"
#include "page/data.h"

/*
 * Adds @recording, which is that of @report, in about @bytes.
 * Return: how many regions it has, or -1 after a message.
 */
int run_write(struct page_data *data, struct report *report, struct recording *recording,
	      size_t bytes);

#endif
