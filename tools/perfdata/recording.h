/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What "cspmu record" puts in perf.data: a plan, and for each interval its counts and regions.
 * Recordings outlive releases, so no field may move: see reference/recording-format.rst.
 *
 * All times are nanoseconds on the recording's clock, like those of samples. The host is
 * &struct environment.hostname, and perfdata_unix_ns() gives the time of day.
 */
#ifndef PERFDATA_RECORDING_H
#define PERFDATA_RECORDING_H

#include "perfdata.h"

#define RECORDING_VERSION 2

/* The fields that every sample starts with, so that all other records end alike. */
#define RECORDING_SAMPLE_FIELDS                                                         \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/**
 * struct recording_head - the start of RECORDING_FEATURE
 * @version: RECORDING_VERSION
 * @nr_links: how many 64-bit link speeds follow, one for each meter; then comes the plan's text
 * @interval_ns: the interval that was asked for
 * @start_ns: when counting began; set before the first interval is added
 * @finished: 1 once the recorder has added its last interval
 */
struct recording_head {
	u32 version, nr_links;
	u64 interval_ns, start_ns;
	u64 finished;
};

/* The members of the next three are those of plan_count, region_stretch and region in metrics/. */
struct recorded_count {
	u64 count, enabled_ns, running_ns;
};

struct recorded_stretch {
	u64 start_ns, end_ns, inside_ns, entries;
};

/* What happened in a region during one interval. It has a count for each of the plan's events. */
struct recorded_region {
	const char *name;
	u64 calls, time_ns;
	bool left_open, active;
	struct recorded_count *counts;
	struct recorded_stretch *stretches;
	size_t nr_stretches;
};

/**
 * struct recorded_interval - one whole interval, valid during the call that passes it
 * @start_ns: where the previous one ended
 * @end_ns: its end
 * @paused_ns: how much of it lies in &struct perfdata.pauses
 * @counts: one for each of the plan's events
 * @regions: those in which anything happened; their names come from the string pool
 * @nr_regions: entries in @regions
 */
struct recorded_interval {
	u64 start_ns, end_ns, paused_ns;
	struct recorded_count *counts;
	struct recorded_region *regions;
	size_t nr_regions;
};

/* The flags of a stored region. */
#define RECORDED_LEFT_OPEN 1
#define RECORDED_ACTIVE 2

/* The raw data of a count's sample: a 32-bit zero, then the count. */
#define RECORDING_RAW_SIZE (4 + sizeof(struct recorded_count))

/*
 * Reads RECORDING_FEATURE, and warns if the recording was not finished. @links receives a cursor for
 * the head's nr_links 64-bit speeds, and @plan the plan's text, from the string pool.
 * Return: 0, or -1 after a message.
 */
int perfdata_recording(const struct perfdata *data, struct recording_head *head,
		       struct cursor *links, const char **plan);

typedef void recorded_interval_fn(void *context, const struct recorded_interval *interval);

/*
 * Passes each whole interval to @fn. The file's first @nr_counted events must be the plan's.
 * Regions are read only @with_regions. Return: 0, or -1 after a message.
 */
int perfdata_intervals(struct perfdata *data, size_t nr_counted, bool with_regions,
		       recorded_interval_fn *fn, void *context);

#endif
