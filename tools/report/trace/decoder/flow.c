// SPDX-License-Identifier: GPL-2.0-only
/*
 * From OpenCSD's elements to runs of blocks, each with its thread, time and cycles.
 *
 * ETMv3 and PTM give cycles before or with the instructions that took them. ETMv4 and ETE give
 * them afterwards, for all blocks since the previous count, so those blocks wait in a queue.
 */
#include <stdlib.h>

#include "trace/decoder/worker.h"

/* A count comes after 4095 cycles at the latest, so only a damaged trace fills the queue. */
#define LONGEST_QUEUE 16384
/* A 32-bit kernel keeps the address space's number below the thread id. */
#define ASID_BITS 8

static struct trace *trace_of(const struct flow *flow)
{
	return flow->worker->job->trace;
}

/* Return: the thread according to the kernel's records alone. */
static s32 scheduled(const struct flow *flow, bool dated)
{
	const struct fragment *fragment = flow->worker->fragment;
	s32 tid = -1;

	if (dated || flow->cpu != fragment->cpu || fragment->tid == -1)
		tid = trace_running(trace_of(flow), fragment, flow->cpu, flow->view.when);
	return tid == -1 ? fragment->tid : tid;
}

void flow_start(struct flow *flow, struct decoding_worker *worker, const struct trace_unit *unit,
		s32 cpu)
{
	*flow = (struct flow){
		.worker = worker,
		.unit = unit,
		.cpu = cpu,
		.queue = flow->queue,
		.capacity = flow->capacity,
		.undated = worker->job->grouping.time && unit_tells_time(unit),
		.since_branch = -1,
	};
	code_view_move(&flow->view, trace_of(flow)->report->data, worker->fragment->time);
	flow->view.latest = flow->view.when;
	flow->view.latest_epoch = flow->view.epoch;
	flow->view.tid = scheduled(flow, false);
}

static bool cycles_wanted(const struct flow *flow)
{
	const struct run_grouping *grouping = &flow->worker->job->grouping;

	return (grouping->spread || grouping->branches) && unit_counts_cycles(flow->unit);
}

static bool calls_wanted(const struct flow *flow)
{
	return flow->worker->job->grouping.parents;
}

static void emit(struct flow *flow, struct block_runs *run)
{
	const struct run_grouping *grouping = &flow->worker->job->grouping;

	if (grouping->spread)
		run->key.cycle_class = cycle_class(run->cycles);
	if (grouping->branches) {
		if (flow->since_branch >= 0)
			flow->since_branch =
				run->timed ? flow->since_branch + (s64)run->cycles : -1;
		if (!run->key.taken)
			return;
		run->key.cycle_class = MIN(MAX(flow->since_branch, 0), UINT32_MAX);
		run->key.landed = flow->since_branch > 0 ? flow->landed : 0;
		flow->since_branch = 0;
		flow->landed = run->key.target;
	}
	tally_add(flow->worker, run);
}

/* The caller has set the last block's target, unless the trace will never tell it. */
static void emit_settled(struct flow *flow)
{
	if (flow->undated || !flow->settled)
		return;
	for (size_t i = 0; i < flow->settled; i++)
		emit(flow, &flow->queue[i]);
	flow->queued -= flow->settled;
	if (flow->queued)
		memmove(flow->queue, flow->queue + flow->settled,
			flow->queued * sizeof(*flow->queue));
	flow->settled = 0;
}

/* Return: one run of a block at no known place, in the present context. */
static struct block_runs unplaced_run(const struct flow *flow)
{
	const struct run_grouping *grouping = &flow->worker->job->grouping;

	return (struct block_runs){
		.key.time = grouping->time ? flow->view.when : TIME_NONE,
		.key.tid = flow->view.tid,
		.key.cpu = grouping->cpu ? flow->cpu : -1,
		.key.cpumode = PERF_RECORD_MISC_USER,
		.when = flow->view.when,
		.count = 1,
	};
}

static void unattributed(struct flow *flow, u64 cycles)
{
	struct block_runs run = unplaced_run(flow);

	if (!cycles || !flow->worker->job->grouping.spread)
		return;
	/* There is no page to tell the thread's name, so only runs of one epoch may be summed. */
	run.key.target = flow->view.epoch;
	run.cycles = cycles;
	tally_add(flow->worker, &run);
}

/* The next instruction, whether or not it can be decoded, is at @address. */
static void arrive(struct flow *flow, u64 address)
{
	struct block_runs *last = flow->adjoins ? &flow->queue[flow->queued - 1] : NULL;

	if (last && last->key.taken)
		last->key.target = address;
	flow->adjoins = false;
}

/* Time passes, or code runs, that the trace does not show. */
static void skip(struct flow *flow, u64 cycles)
{
	flow->adjoins = false;
	flow->settled = flow->queued;
	emit_settled(flow);
	flow->since_branch = -1;
	flow->gap = flow->started;
	unattributed(flow, flow->carried + cycles);
	flow->carried = 0;
	if (calls_wanted(flow))
		calls_leave(flow, false);
}

void flow_break(struct flow *flow)
{
	flow->undated = false;
	flow->started = false;
	flow->unfinished = false;
	skip(flow, 0);
	calls_forget(flow);
}

static struct block_runs *enqueue(struct flow *flow, u64 address)
{
	arrive(flow, address);
	if (flow->queued == LONGEST_QUEUE) {
		flow->undated = false;
		if (flow->settled < flow->queued)
			skip(flow, 0);
	}
	emit_settled(flow);
	if (flow->queued == flow->capacity) {
		flow->capacity = MAX(flow->capacity * 2, 16);
		flow->queue = xreallocarray(flow->queue, flow->capacity, sizeof(*flow->queue));
	}
	flow->queue[flow->queued] = unplaced_run(flow);
	return &flow->queue[flow->queued++];
}

static struct block_runs *start_block(struct flow *flow, const ocsd_generic_trace_elem *element)
{
	struct block_runs *run = enqueue(flow, element->st_addr);
	const struct code_page *page = code_page(flow->worker, &flow->view, element->st_addr);

	run->key.start = element->st_addr;
	run->key.thumb = element->isa == ocsd_isa_thumb2;
	run->key.map = page->map;
	run->key.identity = page->identity;
	run->key.cpumode = page->cpumode;
	run->when = page->when;
	if (calls_wanted(flow))
		run->key.parent = calls_arrive(flow, element->st_addr);
	return run;
}

static void follow_branch(struct flow *flow, const ocsd_generic_trace_elem *element)
{
	ocsd_instr_subtype subtype = element->last_i_subtype;

	if (subtype == OCSD_S_INSTR_BR_LINK)
		calls_enter(flow, element->en_addr - element->last_instr_sz, element->en_addr);
	/* 32-bit code has returns that look like any other indirect branch. */
	else if (element->last_i_type == OCSD_INSTR_BR_INDIRECT)
		calls_leave(flow, subtype != OCSD_S_INSTR_NONE);
}

static void take_range(struct flow *flow, const ocsd_generic_trace_elem *element, u64 cycles)
{
	struct block_runs *run = flow->unfinished ? &flow->queue[flow->queued - 1] : NULL;
	ocsd_instr_type type = element->last_i_type;
	bool taken = element->last_instr_exec &&
		     (type == OCSD_INSTR_BR || type == OCSD_INSTR_BR_INDIRECT);

	if (!run || run->key.start + run->key.size != element->st_addr)
		run = start_block(flow, element);
	run->key.size = element->en_addr - run->key.start;
	run->key.instructions += element->num_instr_range;
	run->key.last_size = element->last_instr_sz;
	run->key.taken = taken && flow->worker->job->grouping.branches;
	if (taken && calls_wanted(flow))
		follow_branch(flow, element);
	flow->worker->instructions += element->num_instr_range;
	flow->adjoins = true;
	flow->started = true;
	/* ETMv3 reports each instruction on its own. */
	flow->unfinished = type == OCSD_INSTR_OTHER && flow->unit->protocol == PROTOCOL_ETMV3;

	if (!cycles_wanted(flow)) {
		flow->settled = flow->queued;
	} else if (!unit_is_v4(flow->unit)) {
		run->cycles += flow->carried + cycles;
		run->timed = 1;
		flow->carried = 0;
		flow->settled = flow->queued;
	}
}

/* ETE can say how many instructions ran without saying which. */
static void take_pathless(struct flow *flow, const ocsd_generic_trace_elem *element)
{
	struct block_runs *run = enqueue(flow, element->st_addr);

	run->key.target = flow->view.epoch;
	run->key.instructions = element->num_instr_range;
	flow->worker->instructions += element->num_instr_range;
	flow->started = true;
	if (!cycles_wanted(flow))
		flow->settled = flow->queued;
}

/* Each waiting block gets its share by instructions, rounded so that the shares add up. */
static void share_cycles(struct flow *flow, u64 cycles)
{
	u64 total = 0, so_far = 0, given = 0;

	for (size_t i = flow->settled; i < flow->queued; i++)
		total += flow->queue[i].key.instructions;
	/* A count of 0 stands for "unknown". */
	if (flow->gap || !total || total > UINT32_MAX || !cycles) {
		unattributed(flow, cycles);
		flow->settled = flow->queued;
		flow->gap = false;
		return;
	}
	for (; flow->settled < flow->queued; flow->settled++) {
		struct block_runs *run = &flow->queue[flow->settled];

		so_far += run->key.instructions;
		run->cycles = (cycles * so_far + total / 2) / total - given;
		run->timed = 1;
		given += run->cycles;
	}
}

static bool is_known(const struct flow *flow, s32 tid)
{
	return table_get(&flow->worker->job->known_tids, tid, 0);
}

static void take_context(struct flow *flow, const ocsd_pe_context *context)
{
	bool el2_host = unit_traces_el2_host(flow->unit);
	u32 id = el2_host ? context->vmid : context->context_id;

	flow->view.guest = el2_host && context->el_valid && context->exception_level == ocsd_EL1;
	if (!(el2_host ? context->vmid_valid : context->ctxt_id_valid))
		return;
	if (!unit_is_v4(flow->unit) && is_known(flow, id >> ASID_BITS))
		id >>= ASID_BITS;

	/*
	 * Where only chosen threads were traced, an id that is none of theirs comes from another PID
	 * namespace, or from a kernel that does not write the register.
	 */
	flow->has_context = true;
	if (!is_known(flow, id) && !trace_of(flow)->system_wide) {
		s32 tid = scheduled(flow, unit_tells_time(flow->unit));

		flow->has_context = !is_known(flow, tid);
		id = flow->has_context ? id : (u32)tid;
	}
	flow->view.tid = id;
}

void flow_stamp(struct flow *flow, u64 stamp)
{
	u64 time = unit_tells_time(flow->unit) ? trace_time(trace_of(flow), stamp) : TIME_NONE;

	if (time == TIME_NONE)
		return;
	for (size_t i = 0; flow->undated && i < flow->queued; i++)
		flow->queue[i].key.time = time;
	flow->undated = false;
	code_view_move(&flow->view, trace_of(flow)->report->data, time);
	if (!flow->has_context)
		flow->view.tid = scheduled(flow, true);
}

static void take_missing_code(struct flow *flow, u64 address, u64 cycles)
{
	code_page(flow->worker, &flow->view, address)->gaps++;
	arrive(flow, address);
	flow->started = true;
	skip(flow, cycles);
}

/* These end a block that has not reached its branch. */
static void take_interruption(struct flow *flow, const ocsd_generic_trace_elem *element, u64 cycles)
{
	flow->unfinished = false;
	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
		take_pathless(flow, element);
		break;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		take_missing_code(flow, element->st_addr, cycles);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		arrive(flow, element->excep_ret_addr ? element->en_addr : 0);
		unattributed(flow, cycles);
		if (element->excep_ret_addr && calls_wanted(flow)) {
			calls_arrive(flow, element->en_addr);
			calls_enter(flow, element->en_addr, element->en_addr);
		}
		break;
	default:
		skip(flow, cycles);
	}
}

void flow_element(struct flow *flow, const ocsd_generic_trace_elem *element)
{
	u64 cycles = element->has_cc ? element->cycle_count : 0;
	s32 tid = flow->view.tid;

	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		take_range(flow, element, cycles);
		break;
	case OCSD_GEN_TRC_ELEM_CYCLE_COUNT:
		if (unit_is_v4(flow->unit))
			share_cycles(flow, cycles);
		else
			flow->carried += cycles;
		break;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		/* In ETMv4 and ETE, the next count includes these cycles again. */
		if (!unit_is_v4(flow->unit))
			flow->carried += cycles;
		break;
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		unattributed(flow, cycles);
		take_context(flow, &element->context);
		flow->unfinished &= flow->view.tid == tid;
		break;
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
	case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		take_interruption(flow, element, cycles);
		break;
	default:
		unattributed(flow, cycles);
	}
}
