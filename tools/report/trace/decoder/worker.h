/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stages of a decoding thread. frames.c splits the bytes into a stream for each CPU. stream.c
 * has OpenCSD decode a stream, with the instructions from code.c. flow.c turns the result into runs
 * of blocks, and tally.c sums the runs.
 */
#ifndef REPORT_TRACE_WORKER_H
#define REPORT_TRACE_WORKER_H

#include <opencsd/etmv4/trc_pkt_types_etmv4.h>
#include <opencsd/trc_gen_elem_types.h>
#include <pthread.h>

#include "hist/hist.h"
#include "symbols/kcore.h"
#include "trace/coresight.h"

#define TRACE_IDS 128
#define FRAME_SIZE 16
#define CACHED_PAGES 512

/* What all threads share. @lock covers the machine, @fn, @trace's counts and OpenCSD's globals. */
struct decoding_job {
	struct trace *trace;
	struct run_grouping grouping;
	runs_fn *fn;
	void *context;
	/* The thread ids that the recording describes. */
	struct table known_tids;
	Elf *kcore;
	pthread_mutex_t lock;
	size_t next_fragment;
	bool failed;
};

/**
 * struct code_view - whose code is running, and when
 * @tid: the thread
 * @guest: the kernel's addresses are a virtual machine's
 * @when: the best estimate of the moment
 * @latest: the end of the fragment
 * @epoch: how many changes to threads and maps precede @when
 * @latest_epoch: and @latest
 */
struct code_view {
	s32 tid;
	bool guest;
	u64 when, latest;
	size_t epoch, latest_epoch;
};

/* The addresses from @start up to @end, within one page, as @view shows them. */
struct code_page {
	u64 start, end;
	struct code_view view;
	const struct map *map;
	const struct identity *identity;
	u64 when;
	u8 cpumode;
	/* The contents at @start, or NULL. */
	const u8 *bytes;
	/* How often the trace led here and the code was missing. */
	u64 gaps;
};

struct run_tally {
	struct block_runs *slots;
	size_t capacity, count;
};

struct stream;

struct decoding_worker {
	struct decoding_job *job;
	const struct fragment *fragment;
	/* The streams of this fragment come first; the others wait to be used again. */
	struct stream **streams;
	size_t nr_streams, nr_active;
	struct run_tally tally;
	u64 instructions;
	/* Whether the key "parent" looks for the function at a map and address. */
	struct table parents;
	struct code_page pages[CACHED_PAGES];
};

/**
 * struct flow - one CPU's way through the code
 * @worker: the thread
 * @unit: the trace unit
 * @cpu: its CPU, or -1 if the recording does not tell
 * @view: the present context
 * @has_context: the trace itself has named the thread
 * @queue: blocks that wait for their cycles, time or branch target
 * @queued: entries in @queue
 * @settled: how many of those wait for cycles no longer
 * @capacity: room in @queue
 * @adjoins: the next instruction follows the last block, with no gap in the trace
 * @unfinished: the last block has not reached its branch
 * @undated: no time stamp has come yet, but one will
 * @started: some code has run since the last synchronisation
 * @gap: the next cycle count also covers something that was not decoded
 * @carried: cycles that belong to the next instructions
 * @since_branch: cycles since the last taken branch, or -1 if unknown
 * @landed: where that branch went
 * @stacks: each thread's calls since the last synchronisation
 */
struct flow {
	struct decoding_worker *worker;
	const struct trace_unit *unit;
	s32 cpu;
	struct code_view view;
	bool has_context;
	struct block_runs *queue;
	size_t queued, settled, capacity;
	bool adjoins, unfinished, undated, started, gap;
	u64 carried;
	s64 since_branch;
	u64 landed;
	struct table stacks;
};

/* frames.c */
struct frame_splitter {
	struct decoding_worker *worker;
	/* The source of the next byte, or -1 before the first id. */
	int id;
	struct stream *streams[TRACE_IDS];
	bool looked_up[TRACE_IDS];
	/* Bytes that no CPU of the metadata wrote. */
	u64 strays;
};

void frames_write(struct frame_splitter *frames, const u8 *bytes, size_t size);

/* stream.c: a stream is open from stream_open() until the fragment ends, with streams_close(). */
struct stream *stream_open(struct decoding_worker *worker, const struct trace_unit *unit, s32 cpu);
void stream_write(struct stream *stream, const u8 *bytes, size_t size);
void streams_close(struct decoding_worker *worker);
void streams_free(struct decoding_worker *worker);

/* guard.c */
struct packet_guard {
	/* At least so many uncancelled atoms follow the newest address, and the newest exception. */
	u64 since_address, since_exception;
	/* The last packet was an exception, whose address comes next. */
	bool needs_address;
};

/* Return: how many elements @unit can leave uncommitted, limited to what OpenCSD's ints can add. */
u32 guard_deepest(const struct trace_unit *unit);
void guard_reset(struct packet_guard *guard);
/* Sees every packet. Return: false if the decoder must take this one for damage. */
bool guard_admits(struct packet_guard *guard, const struct trace_unit *unit,
		  const ocsd_etmv4_i_pkt *packet);

/* flow.c */
void flow_start(struct flow *flow, struct decoding_worker *worker, const struct trace_unit *unit,
		s32 cpu);
void flow_element(struct flow *flow, const ocsd_generic_trace_elem *element);
void flow_stamp(struct flow *flow, u64 stamp);
/* What comes next, if anything, does not follow on from what came before. */
void flow_break(struct flow *flow);

/* calls.c: a call or an exception; a return, or a gap that may hide some; and a block's start. */
void calls_enter(struct flow *flow, u64 from, u64 returns_to);
void calls_leave(struct flow *flow, bool certainly);
/* Return: the &struct block_key.parent of the block at @address. */
u64 calls_arrive(struct flow *flow, u64 address);
void calls_forget(struct flow *flow);

/* code.c */
void code_view_move(struct code_view *view, const struct perfdata *data, u64 when);
struct code_page *code_page(struct decoding_worker *worker, const struct code_view *view,
			    u64 address);
/* Copies at most @size bytes of code. Return: how many. */
size_t code_read(struct decoding_worker *worker, const struct code_view *view, u64 address,
		 u8 *buffer, size_t size);
/* Adds the cached pages' gaps to the summary. The caller holds the lock. */
void code_count_gaps(struct decoding_worker *worker);

/* tally.c */
void tally_add(struct decoding_worker *worker, const struct block_runs *runs);
void tally_flush(struct decoding_worker *worker);

#endif
