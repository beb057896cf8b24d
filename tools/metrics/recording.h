/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What "cspmu record" adds to perf.data, for the writer and the readers. Recordings outlive
 * releases, so nothing here may move: see Documentation/recording-format.rst.
 */
#ifndef METRICS_RECORDING_H
#define METRICS_RECORDING_H

#include <stdint.h>

#define RECORDING_VERSION 2

/* Far from perf's numbers, which grow from 1, and simpleperf's, which grow from 128. */
#define RECORDING_FEATURE 240

/* It follows the file's header, and precedes a spare set of feature bits and their table. */
#define RECORDING_MAGIC "CSPMUREC"

/**
 * struct recording_head - the start of the feature
 * @version: RECORDING_VERSION
 * @nr_links: how many 64-bit link speeds follow, one for each probe; then comes the plan's text
 * @interval_ns: the interval that was asked for
 * @start_ns: when counting began, on CLOCK_MONOTONIC; set before the first interval is added
 * @finished: 1 once the recorder has added its last interval
 */
struct recording_head {
	uint32_t version;
	uint32_t nr_links;
	uint64_t interval_ns;
	uint64_t start_ns;
	uint64_t finished;
};

/* The raw data of a count's sample: a 32-bit zero, then the members of struct plan_count. */
#define RECORDING_RAW_SIZE 28

#endif
