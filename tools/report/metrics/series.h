/* SPDX-License-Identifier: GPL-2.0-only */
/* The plan and the intervals in a file from "cspmu record", as rows of metrics over time. */
#ifndef REPORT_METRICS_SERIES_H
#define REPORT_METRICS_SERIES_H

#include "metrics/table.h"
#include "report.h"

/* Times are since the start of the recording, as in "cspmu stat". @counts follow plan.events. */
struct interval {
	u64 begin_ns, end_ns;
	const struct plan_count *counts;
};

/**
 * struct recording - an open recording; a function that fails has printed the reason
 * @data: its file
 * @options: the command line
 * @plan: what was counted, less what --metric leaves out
 * @raw: it has events and no metrics. Each event is then a row, whose value is its count a second.
 * @finished: its recorder ended in good order
 * @start_ns: when counting began, on the file's clock
 * @interval_ns: the interval that was asked for
 * @most_intervals: a walk passes no more than this many
 * @nr_counted: how many of the file's events are counts; any others sample code
 * @rows: the rows, with the values of the latest interval or recording_compute()
 * @nr_rows: how many
 * @state: private
 */
struct recording {
	struct perfdata *data;
	const struct options *options;
	struct plan *plan;
	bool raw, finished;
	u64 start_ns, interval_ns;
	u64 most_intervals;
	size_t nr_counted;
	struct metric_row *rows;
	size_t nr_rows;
	struct recording_state *state;
};

struct recording *recording_open(struct perfdata *data, const struct options *options);
void recording_close(struct recording *recording);

typedef void interval_fn(void *context, const struct interval *interval);

/*
 * Passes each whole interval that ends within --time to @fn, with the rows computed.
 * Return: 0, or -1 if the file is damaged or there is no such interval.
 */
int recording_walk(struct recording *recording, interval_fn *fn, void *context);

/* Computes the rows from the counts of any span. */
void recording_compute(struct recording *recording, const struct plan_count *counts);

#endif
