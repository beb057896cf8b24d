/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing a file of "cspmu record". Records reach it with the next writer_commit(). */
#ifndef PERFDATA_RECORDING_WRITE_H
#define PERFDATA_RECORDING_WRITE_H

#include "recording.h"
#include "writer.h"

/* Before writer_begin(). The links' speeds start as 0. */
void recording_describe(struct writer *writer, u64 interval_ns, size_t nr_links, const char *plan);
/* The plan's events must be the first of the file. */
void recording_add_event(struct writer *writer, u32 type, const __u64 config[3], const char *name);

/* An interval is its regions, and then a count for each event in turn. */
void recording_put_region(struct writer *writer, const struct recorded_region *region,
			  size_t nr_counts);
void recording_put_count(struct writer *writer, size_t event, u64 end_ns, int cpu,
			 struct recorded_count count);
/* Counting was switched on or off at that moment. A recording starts with it on. */
void recording_put_switch(struct writer *writer, u64 time_ns, bool counting);

/* A thread or a map that was there before the recording began. The map's name is its file's. */
void recording_put_comm(struct writer *writer, s32 pid, s32 tid, const char *name);
void recording_put_map(struct writer *writer, const struct change *change);
/* Before writer_begin(). */
void recording_set_kernel_id(struct writer *writer, const struct build_id *id);

/* These change the file at once, and return as the writer does. */
int recording_set_start(struct writer *writer, u64 start_ns);
int recording_set_link(struct writer *writer, size_t meter, u64 speed);
int recording_finish(struct writer *writer);

#endif
