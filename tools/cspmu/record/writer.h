/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A perf.data file that is complete at every moment, so that a kill or a full disk leaves nothing
 * to repair. Functions that write return 0, or -1 with errno set.
 */
#ifndef RECORD_WRITER_H
#define RECORD_WRITER_H

#include "bytes.h"
#include "common/perf-abi.h"

#define WRITER_FEATURES 256

/* Event i has the one id i + 1; to perf, 0 means the first event. */
static inline uint64_t writer_event_id(size_t event)
{
	return event + 1;
}

struct writer;

struct writer *writer_new(void);
void writer_free(struct writer *writer);

/* Before writer_begin(): add an event, and get the buffer of a feature, which is left out if empty. */
void writer_add_event(struct writer *writer, union padded_attr attr, const char *name);
struct bytes *writer_feature(struct writer *writer, unsigned int feature);

/* The records that the next writer_begin() or writer_commit() adds, all or none. */
struct bytes *writer_records(struct writer *writer);
/* @fd is an empty file, which stays the caller's. */
int writer_begin(struct writer *writer, int fd);
int writer_commit(struct writer *writer);

/* After writer_begin(): replace the aligned 64-bit word at @offset of a feature. */
int writer_amend(struct writer *writer, unsigned int feature, size_t offset, uint64_t value);

/* The size of the file. */
uint64_t writer_size(const struct writer *writer);

#endif
