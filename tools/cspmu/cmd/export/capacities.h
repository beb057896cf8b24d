/* SPDX-License-Identifier: GPL-2.0-only */
/* The gauges that give each known capacity, and the share of it that was used. */
#ifndef CSPMU_CMD_EXPORT_CAPACITIES_H
#define CSPMU_CMD_EXPORT_CAPACITIES_H

#include <stdio.h>

#include "metrics/table.h"

struct capacity_gauges;

/* @series is the table that the exported counters come from. It must outlive the gauges. */
struct capacity_gauges *capacity_gauges_new(const struct metric_table *series);
void capacity_gauges_free(struct capacity_gauges *gauges);
/* Call it once @series has been updated with the same @counts. */
void capacity_gauges_write(struct capacity_gauges *gauges, const struct plan_count *counts,
			   FILE *out);

#endif
