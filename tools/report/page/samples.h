/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stacks that were sampled in each step and region, for the page's flame graphs:
 *
 *	{ hasCallers, names: [], frames: [], parents: [], steps: [LIST...], regions: [LIST...], whole: [LIST] }
 *
 * The stacks form a tree. Node n is named names[frames[n]] and is called by parents[n], which is
 * less than n; node 0 is the root, and the commands are its children. A LIST is [SAMPLES, NODE, COUNT,
 * NODE, COUNT...]. Where there is no room for all stacks, a list has every so-many-th sample, and its
 * counts add up to less than SAMPLES.
 */
#ifndef REPORT_PAGE_SAMPLES_H
#define REPORT_PAGE_SAMPLES_H

#include "page/steps.h"

/* Writes the member "profile" in about @bytes at most. Return: 0, or -1 after a message. */
int samples_write(struct page_data *data, struct report *report, const struct recording *recording,
		  const struct steps *steps, const struct regions *regions, size_t bytes);

#endif
