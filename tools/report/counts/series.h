/* SPDX-License-Identifier: GPL-2.0-only */
/* The plan and the intervals in a file from "cspmu record", as rows of metrics over time. */
#ifndef REPORT_COUNTS_SERIES_H
#define REPORT_COUNTS_SERIES_H

#include "metrics/regions.h"
#include "metrics/table.h"
#include "request/request.h"

/**
 * struct interval - one interval; times are since the start of the recording, as in "cspmu stat"
 * @begin_ns: when it began
 * @end_ns: when it ended
 * @counted_ns: for how much of it counting was enabled; less than all of it with -D or --control
 * @disabled: counting was disabled throughout, so it is not idle but unknown
 * @counts: following plan.events
 * @regions: what was counted inside regions meanwhile, less those that --region leaves out. Their
 *	stretches are on the file's clock, on which the recording starts at recording.start_ns.
 */
struct interval {
	u64 begin_ns, end_ns, counted_ns;
	bool disabled;
	const struct plan_count *counts;
	const struct regions *regions;
};

/**
 * struct recording - an open recording; a function that fails has printed the reason
 * @data: its file
 * @options: the command line
 * @plan: what was counted, less what --metric leaves out, and with --capacity in its capacities
 * @host: the name of the recorded machine, pooled; NULL if it is unknown
 * @raw: it has events and no metrics. Each event is then a row, whose value is its count a second.
 * @finished: its recorder ended in good order
 * @start_ns: when counting began, on the file's clock
 * @start_unix_ns: the same in nanoseconds since 1970; 0 if it is unknown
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
	const char *host;
	bool raw, finished;
	u64 start_ns, start_unix_ns, interval_ns;
	u64 most_intervals;
	size_t nr_counted;
	struct metric_row *rows;
	size_t nr_rows;
	struct recording_state *state;
};

struct recording *recording_open(struct perfdata *data, const struct options *options);
void recording_close(struct recording *recording);

/* Return: 0, or -1 after a message. */
typedef int recording_fn(void *context, struct recording *recording);

/*
 * Opens each recording of the command line, passes it to @fn and closes it, so that one is in
 * memory at a time. One that cannot be read is named and left out. Return: how many were left out.
 */
size_t recordings_for_each(const struct options *options, recording_fn *fn, void *context);

typedef void interval_fn(void *context, const struct interval *interval);

/*
 * Passes each whole interval that ends within --time to @fn, with the rows computed. Those in which
 * counting was disabled throughout are left out, so there can be gaps.
 * Return: 0, or -1 if the file is damaged or there is no such interval.
 */
int recording_walk(struct recording *recording, interval_fn *fn, void *context);
/* The same without computing the rows, and with the disabled intervals. */
int recording_walk_counts(struct recording *recording, interval_fn *fn, void *context);

/* Computes the rows from the counts of any span. */
void recording_compute(struct recording *recording, const struct plan_count *counts);

/* Return: whether it was made with --profile. */
static inline bool recording_has_code(const struct recording *recording)
{
	return recording->data->nr_events > recording->nr_counted;
}

/* Return: whether any row has a capacity. */
bool recording_has_capacity(const struct recording *recording);

/* Return: whether it lacks its end, because its recorder was killed or the file was cut. */
static inline bool recording_is_cut_short(const struct recording *recording)
{
	return !recording->finished || recording->data->cut;
}

/* Return: whether no other row includes this one: it is a total, or its metric has none. */
static inline bool recording_row_covers_metric(const struct recording *recording, size_t index)
{
	const struct metric_row *row = &recording->rows[index];

	return row->total || row->metric->apart || index + 1 == recording->nr_rows ||
	       row[1].metric != row->metric;
}

/* Return: a bandwidth's bytes, or a raw event's scaled count, if @row is of @ns; else NAN. */
static inline double recording_amount(const struct recording *recording,
				      const struct metric_row *row, double ns)
{
	return recording->raw ? row->value * ns / NS_PER_S : row->bytes;
}

/* Return: the time @ns after the start in nanoseconds since 1970; 0 if it is unknown. */
static inline u64 recording_unix_ns(const struct recording *recording, u64 ns)
{
	return recording->start_unix_ns ? recording->start_unix_ns + ns : 0;
}

#endif
