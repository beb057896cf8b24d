/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line, and what main() hands to each way of reporting. */
#ifndef REPORT_H
#define REPORT_H

#include "common/rows.h"
#include "hist/filter.h"

enum report_mode {
	/* A histogram or, for a recording of counts without -s, the summary of its metrics. */
	MODE_DEFAULT,
	MODE_STATS,
	MODE_HEADER,
	MODE_CAP,
	MODE_TOTAL_CYCLES,
	MODE_DIFF,
	MODE_TIMELINE,
	MODE_PEAK,
	MODE_HTML,
};

/**
 * struct options - the command line
 * @mode: what to print
 * @mode_argument: the argument of the option that chose @mode, or NULL
 * @format: how to print it
 * @input: -i, or "perf.data"
 * @operands: the words that are not options
 * @nr_operands: entries in @operands
 * @sort: -s, or NULL
 * @event: -e, the only event to report, or NULL
 * @metric: -M, patterns for the metrics of a recording, or NULL
 * @top: how many of the busiest intervals to list, or 0
 * @parent: the pattern for the key "parent"
 * @hierarchy: nest the rows
 * @mem_mode: weigh samples by their cost even without a memory key
 * @no_branch_stack: count samples even though they have branch records
 * @percent_limit: hide rows below this share
 * @time_quantum: nanoseconds in a row of the key "time"
 * @filter: which samples to keep
 * @paths: where binaries are
 */
struct options {
	enum report_mode mode;
	const char *mode_argument;
	enum rows_format format;
	const char *input;
	char **operands;
	int nr_operands;
	const char *sort, *event, *metric;
	unsigned int top;
	const char *parent;
	bool hierarchy, mem_mode, no_branch_stack;
	double percent_limit;
	u64 time_quantum;
	struct filter filter;
	struct search_paths paths;
};

struct report {
	const struct options *options;
	struct perfdata *data;
	struct machine *machine;
	/* A failure was the command line's fault, which only the recording could show. */
	bool misused;
};

/* Return: -1 to go on, or else the exit status. */
int options_parse(struct options *options, int argc, char **argv);

/* Each mode is a function like these, which returns 0, or -1 after a message. */
int stats_report(struct report *report);
int header_report(struct report *report);
int cap_report(struct report *report);
int blocks_report(struct report *report);

/* Return: whether -e allows @event. "cycles" also selects "cycles:u". */
bool event_is_selected(const struct options *options, const struct event *event);

/* Adds one fact to --header, unless @value is NULL. @pmu may be NULL. */
void header_row(struct rows *rows, const char *section, const char *pmu, const char *name,
		const char *value);

#endif
