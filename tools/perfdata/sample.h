/* SPDX-License-Identifier: GPL-2.0-only */
/* One sample, whether it was read from a record or decoded from a trace. */
#ifndef PERFDATA_SAMPLE_H
#define PERFDATA_SAMPLE_H

#include "common/containers.h"

struct event;

/* The time of a sample that has none. As a &struct sample.when, it means the end of the file. */
#define TIME_NONE UINT64_MAX

/**
 * struct branch - one taken branch
 * @from: the address of the branch instruction
 * @to: its target
 * @landed: the target of the previous branch, if a decoder knows it and leaves that out; else 0
 * @counters: the packed branch counters (see the capability branch_counter_width), or 0
 * @cycles: cycles since the previous branch, or 0 if unknown
 * @type: PERF_BR_*
 * @mispredicted: the target was mispredicted
 * @predicted: it was predicted; neither flag is set if the hardware does not tell
 * @in_tx: inside a transaction
 * @abort: a transaction abort
 */
struct branch {
	u64 from, to, landed;
	u64 counters;
	u32 cycles;
	u8 type;
	bool mispredicted, predicted, in_tx, abort;
};

enum simd_arch {
	SIMD_NONE,
	SIMD_SVE,
	SIMD_SME,
	SIMD_ASE
};
enum simd_predicate {
	PRED_NONE,
	PRED_PARTIAL,
	PRED_EMPTY,
	PRED_FULL,
	PRED_DISABLED
};

/**
 * struct sample - what is known about one sample
 * @event: its event, whose sample_type tells which of the fields below were recorded
 * @count: how many samples it stands for: 1, or the instructions in a range of trace
 * @period: the period of all those together
 * @time: nanoseconds on the recording's clock, or TIME_NONE
 * @when: the moment at which to look up threads and maps. It is @time, except in files without
 *        time stamps, where it is the &struct record.index.
 * @id: the id of the counter that took it
 * @ip: the instruction's address
 * @pid: the process, or -1
 * @tid: the thread, or -1
 * @cpu: the CPU, or -1
 * @cpumode: PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL and so on
 * @simd_arch: &enum simd_arch
 * @simd_predicate: &enum simd_predicate
 * @addr: the data's virtual address
 * @phys_addr: the data's physical address
 * @data_src: &union perf_mem_data_src
 * @weight: the access's cost, usually a latency in cycles
 * @ins_lat: the second weight, the instruction's latency
 * @p_stage_cyc: the third weight
 * @transaction: PERF_TXN_*
 * @cgroup: the id of the cgroup
 * @data_page_size: bytes in the page at @addr
 * @code_page_size: bytes in the page at @ip
 * @time_enabled: from PERF_SAMPLE_READ, as read
 * @time_running: likewise
 * @branches: the newest first
 * @callchain: the callee first, with PERF_CONTEXT_* markers, in this machine's byte order
 * @raw: a tracepoint's or other raw data, in the writer's byte order
 * @user_regs: the registers in &struct event.regs_user, in the writer's byte order; or NULL
 * @stack: a copy of the user stack, from the stack pointer up
 * @wide_regs: @user_regs are those of a 64-bit program
 * @stack_size: bytes in @stack
 * @nr_branches: entries in @branches
 * @nr_callchain: entries in @callchain
 * @raw_size: bytes in @raw
 *
 * The arrays last only as long as the call that passes the sample.
 */
struct sample {
	const struct event *event;
	u64 count, period;
	u64 time, when;
	u64 id;
	u64 ip;
	s32 pid, tid, cpu;
	u8 cpumode;
	u8 simd_arch, simd_predicate;
	u64 addr, phys_addr, data_src;
	u64 weight;
	u32 ins_lat, p_stage_cyc;
	u64 transaction;
	u64 cgroup;
	u64 data_page_size, code_page_size;
	u64 time_enabled, time_running;
	const struct branch *branches;
	const u64 *callchain;
	const u8 *raw, *user_regs, *stack;
	bool wide_regs;
	u32 stack_size, nr_branches, nr_callchain, raw_size;
};

/* A sample of @event about which nothing is known yet. */
#define SAMPLE_INIT(e)                       \
	((struct sample){ .event = (e),      \
			  .count = 1,        \
			  .period = 1,       \
			  .time = TIME_NONE, \
			  .when = TIME_NONE, \
			  .pid = -1,         \
			  .tid = -1,         \
			  .cpu = -1 })

#endif
