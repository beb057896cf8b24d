/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning the running totals in a job's shared table into what happened since the last look. */
#ifndef CSPMU_MEASURE_REGIONS_COLLECTOR_H
#define CSPMU_MEASURE_REGIONS_COLLECTOR_H

#include "lib/regions/table.h"
#include "metrics/regions.h"

struct collector;

/* @runs_on has a flag for each group; see group_finder. Nothing is copied. */
struct collector *collector_new(const struct plan *plan, const struct table_access *table,
				const bool *runs_on);
void collector_free(struct collector *collector);

/* Add to @regions what has happened since the last call; without @counting, only who has left. */
void collector_update(struct collector *collector, struct regions *regions, bool counting);
/* Close the regions that are active, and mark them as left open; with @all, mark every region. */
void collector_finish(struct collector *collector, struct regions *regions, bool all);

#endif
