/* SPDX-License-Identifier: GPL-2.0-only */
/* All that a recording says about its trace, apart from the trace itself. */
#ifndef REPORT_TRACE_RECORDING_H
#define REPORT_TRACE_RECORDING_H

#include "request/request.h"
#include "trace/metadata.h"

enum framing {
	/* No AUX record tells. */
	FRAMING_UNKNOWN,
	/* 16-byte frames that can mix many CPUs. */
	FRAMING_FORMATTED,
	FRAMING_RAW,
};

/**
 * struct fragment - what the hardware wrote between a start and a stop
 * @queue: the ring buffer that it went through: a CPU, or in a per-thread recording a thread
 * @position: where it starts among all the bytes of that queue
 * @size: its bytes
 * @offset: where it starts in the file
 * @index: the &struct record.index of the record that announced it
 * @time: when it ended, or TIME_NONE
 * @cpu: where it ended, or -1
 * @tid: the thread that ran then, or -1
 * @framing: how its bytes are packed
 * @partial: it may end within a packet
 *
 * The decoder needs nothing from other fragments.
 */
struct fragment {
	s32 queue;
	u64 position, size, offset, index;
	u64 time;
	s32 cpu, tid;
	enum framing framing;
	bool partial;
};

/* From the system counter to the recording's clock. @multiplier is 0 if that was not recorded. */
struct trace_clock {
	u64 shift, multiplier, zero;
	u64 base, mask;
};

/**
 * struct thread_switch - a thread is seen on a CPU
 * @cpu: the CPU
 * @tid: the thread that ran from then on
 * @previous: the one that ran until then, or -1 if the record does not tell
 * @time: the moment
 * @first_only: it is an ITRACE_START, which the kernel does not repeat when the thread comes back
 */
struct thread_switch {
	s32 cpu, tid, previous;
	u64 time;
	bool first_only;
};

struct byte_count {
	s32 cpu;
	u64 decoded, lost;
};

/**
 * struct trace - a recording's trace
 * @report: the recording
 * @metadata: its units
 * @clock: for time stamps
 * @fragments: in order of queue and position
 * @nr_fragments: entries in @fragments
 * @switches: in order of CPU and time
 * @nr_switches: entries in @switches
 * @system_wide: every thread was traced
 * @overwritten: the buffers were rings whose old contents were meant to be lost
 * @nr_aux_records: how many buffers the kernel announced
 * @collisions: in how many of them the hardware dropped data
 * @partials: how many have gaps
 * @overflows: how often tracing stopped for a full buffer
 * @bytes: a &struct byte_count for each CPU, and for -1
 * @gaps: for each binary, and for NULL, how often the trace led to code that is not at hand
 * @event: the event of its samples
 * @tried: decoding has begun
 * @unpatched: some of the kernel's code came from vmlinux
 * @size: the bytes of all fragments
 * @done: how many of them have been read
 * @produced: how many instructions or records were decoded
 */
struct trace {
	struct report *report;
	struct trace_metadata metadata;
	struct trace_clock clock;
	struct fragment *fragments;
	size_t nr_fragments;
	struct thread_switch *switches;
	size_t nr_switches;
	bool system_wide, overwritten;
	u64 nr_aux_records, collisions, partials, overflows;
	struct table bytes, gaps;
	struct event *event;
	bool tried, unpatched;
	u64 size, done, produced;
};

/* Fills in @trace from its report's records. Return: 0, or -1 after a message. */
int trace_read_side_records(struct trace *trace);

/* Cuts @buffers (AUXTRACE records) into fragments along @aux_records. Reorders both. */
void trace_cut(struct trace *trace, struct fragment *buffers, size_t nr_buffers,
	       struct fragment *aux_records, size_t nr_aux_records);

/* Return: the time of a time stamp, or TIME_NONE. */
u64 trace_time(const struct trace *trace, u64 stamp);

/* Return: the thread that the kernel's records put on @cpu at @time, during @fragment; or -1. */
s32 trace_running(const struct trace *trace, const struct fragment *fragment, s32 cpu, u64 time);

/* These add to the summary, and are not thread-safe. */
void trace_count_bytes(struct trace *trace, s32 cpu, u64 decoded, u64 lost);
void trace_count_gaps(struct trace *trace, const struct dso *dso, u64 gaps);
void trace_progress(struct trace *trace, u64 bytes);

struct hist;

/* Return: the event called @name, or the usual one if there is none of that name. */
struct event *coresight_event(struct perfdata *data, const char *name);
struct event *spe_event(struct perfdata *data, const char *name);

/* These decode the whole trace into @hist. Return: 0, or -1 after a message. */
int coresight_fill(struct trace *trace, struct hist *hist);
int spe_fill(struct trace *trace, struct hist *hist);

#endif
