/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line, and what main() hands to each way of reporting. */
#ifndef REPORT_REQUEST_REQUEST_H
#define REPORT_REQUEST_REQUEST_H

#include "common/rows.h"
#include "request/filter.h"
#include "request/graph_options.h"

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
	MODE_PERFETTO,
	MODE_ARCHIVE,
};

/**
 * struct options - the command line
 * @mode: what to print
 * @mode_argument: the argument of the option that chose @mode, or NULL
 * @format: how to print it
 * @inputs: the recordings: -i, then the operands, or else the defaults; with @diff, exactly two
 * @nr_inputs: entries in @inputs, at least one
 * @diff: --diff; @mode is MODE_DIFF, or MODE_HTML if --html was given as well
 * @regions: --regions or --region
 * @region: --region, the only region to report, or NULL
 * @capacity: --capacity, each socket's DRAM capacity in B/s, or 0
 * @fail_ifs: the expressions of --fail-if, as typed
 * @nr_fail_ifs: entries in @fail_ifs
 * @clock: --clock, as typed, or NULL
 * @sort: -s, or NULL
 * @event: -e, the only event to report, or NULL
 * @metric: -M, patterns for the metrics of a recording, or NULL
 * @top: how many of the busiest intervals to list, or 0
 * @parent: the pattern for the key "parent"
 * @graph: -g
 * @children: count a sample for its callers too: --children, or -g without --no-children
 * @children_chosen: --children or --no-children was given
 * @inlined: --inline: stacks have frames for inlined functions
 * @folded: --folded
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
	const char **inputs;
	size_t nr_inputs;
	bool diff, regions;
	const char *region;
	u64 capacity;
	const char **fail_ifs;
	size_t nr_fail_ifs;
	const char *clock;
	const char *sort, *event, *metric;
	unsigned int top;
	const char *parent;
	struct graph_options graph;
	bool children, children_chosen, inlined, folded;
	bool hierarchy, mem_mode, no_branch_stack;
	double percent_limit;
	u64 time_quantum;
	struct filter filter;
	struct search_paths paths;
};

/* One recording, and the options to read it with. */
struct report {
	const struct options *options;
	/* NULL where a mode opens its recordings itself. */
	struct perfdata *data;
	struct machine *machine;
	/* A failure was the command line's fault, which only the recording could show. */
	bool misused;
	/* A --fail-if expression is true. */
	bool regressed;
};

/* Return: 0, or -1 after a message. Either way, report_close() may follow. */
int report_open(struct report *report, const struct options *options, const char *path);
void report_close(struct report *report);

/* Return: whether -g, --children or --folded was given. */
static inline bool asks_for_stacks(const struct options *options)
{
	return options->graph.style != GRAPH_NONE || options->children || options->folded;
}

/* Return: whether @sample passes the filters. */
bool report_keeps(const struct report *report, const struct sample *sample);

/* Says that the recording, or the event that -e names, has no samples of code. Return: -1. */
int report_lacks_samples(const struct report *report);

/* Return: whether the samples of @event have call chains. Those decoded from trace have none. */
static inline bool event_has_stacks(const struct event *event)
{
	return event->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) &&
	       !event->decoded;
}

/* Return: whether -e allows @event. "cycles" also selects "cycles:u". */
bool event_is_selected(const struct options *options, const struct event *event);

/* Return: whether the samples of @event are the counter readings of "cspmu record". */
bool event_is_counter(const struct perfdata *data, const struct event *event);

/* Each mode is a function like these, which returns 0, or -1 after a message. */
int blocks_report(struct report *report);

#endif
