/* SPDX-License-Identifier: GPL-2.0-only */
/* What opening a recording and walking its intervals share. */
#ifndef REPORT_COUNTS_INTERNAL_H
#define REPORT_COUNTS_INTERNAL_H

#include "metrics/table.h"

/**
 * struct recording_state - the private part of a recording
 * @all_events: how many events the plan had before -M shortened it; plan_free() needs that
 * @all_meters: likewise
 * @file_index: for each event that is left in the plan, its index in the file
 * @table: the rows of metrics
 * @event_metrics: what the rows of raw events have in place of a metric
 */
struct recording_state {
	size_t all_events, all_meters;
	size_t *file_index;
	struct metric_table *table;
	struct plan_metric *event_metrics;
};

#endif
