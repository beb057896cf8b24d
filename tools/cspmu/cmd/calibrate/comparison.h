/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting a load with the formulas that "cspmu stat" uses, and judging them by the bytes moved. */
#ifndef CSPMU_CMD_CALIBRATE_COMPARISON_H
#define CSPMU_CMD_CALIBRATE_COMPARISON_H

#include "host/topology.h"
#include "results.h"

/* A formula agrees if it is within this share of the bytes moved. */
#define FORMULA_TOLERANCE 0.1

struct comparison;

/*
 * Open the events of each formula for the kinds of memory that are @present. NULL if the machine has
 * no such formula, or after printing why it cannot count.
 */
struct comparison *comparison_open(const struct topology *topology,
				   const bool present[MEMORY_KINDS]);
void comparison_close(struct comparison *comparison);
/* Whether some formula needs a load on this kind of memory. */
bool comparison_covers(const struct comparison *comparison, enum memory_kind memory);

/* Call these just before and after a load. The second adds rows for the last of the loads. */
void comparison_begin(struct comparison *comparison);
void comparison_end(struct comparison *comparison, struct calibration *calibration);

#endif
