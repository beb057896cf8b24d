/* SPDX-License-Identifier: GPL-2.0-only */
/* Merging neighbouring intervals that are about equally busy. */
#ifndef REPORT_COUNTS_PHASES_H
#define REPORT_COUNTS_PHASES_H

#include "common/containers.h"

/* One or more intervals without a gap, and their mean value. */
struct phase {
	u64 begin_ns, end_ns;
	double value;
};

/*
 * Return: the phases of @count @intervals, which are in order of time; the highest comes first, and
 * @found says how many there are. None has the value 0. The caller frees them.
 */
struct phase *phases_find(const struct phase *intervals, size_t count, size_t *found);

#endif
