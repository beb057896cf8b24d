/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A perf.data file that is complete at every moment, so that a kill or a full disk leaves nothing
 * to repair. Functions that write return 0, or -1 with errno set.
 */
#ifndef PERFDATA_WRITER_H
#define PERFDATA_WRITER_H

#include "bytes.h"

/* Event i has the one id i + 1; to perf, 0 means the first event. */
static inline uint64_t writer_event_id(size_t event)
{
	return event + 1;
}

struct writer;

struct writer *writer_new(void);
/*
 * A writer that goes on adding records to the file @fd, which stays the caller's. NULL unless a writer
 * of this machine's byte order made that file.
 */
struct writer *writer_resume(int fd);
void writer_free(struct writer *writer);

/* Before writer_begin(): add an event, and get the buffer of a feature, which is left out if empty. */
void writer_add_event(struct writer *writer, union padded_attr attr, const char *name);
struct bytes *writer_feature(struct writer *writer, unsigned int feature);

/* The records that the next writer_begin() or writer_commit() adds, all or none. */
struct bytes *writer_records(struct writer *writer);
/* @fd is an empty file, which stays the caller's. RECORDING_FEATURE must have been filled in. */
int writer_begin(struct writer *writer, int fd);
int writer_commit(struct writer *writer);

/* After writer_begin(): replace the aligned 64-bit word at @offset of a feature. */
int writer_amend(struct writer *writer, unsigned int feature, size_t offset, uint64_t value);

#endif
