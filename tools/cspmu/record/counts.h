/* SPDX-License-Identifier: GPL-2.0-only */
/* A plan and its counts as the events, feature and samples of a recording. */
#ifndef RECORD_COUNTS_H
#define RECORD_COUNTS_H

#include "counting/session.h"
#include "writer.h"

/* The fields that every sample starts with, so that all other records end alike. */
#define SAMPLE_FIELDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/* End a record of the kernel's kind that describes how things were before the recording began. */
void record_end_synthetic(struct bytes *records, size_t record, uint32_t pid, uint32_t tid);
void put_comm(struct bytes *records, uint32_t pid, uint32_t tid, const char *name);

/* The plan's events must be the first of the file. */
void counts_describe(struct writer *writer, const struct plan *plan, uint64_t interval_ns);

/* These commit, and return as the writer does. */
int counts_write(struct writer *writer, const struct plan *plan, const struct session *session,
		 const struct session_interval *interval);
int counts_finish(struct writer *writer);

#endif
