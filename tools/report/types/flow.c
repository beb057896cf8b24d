// SPDX-License-Identifier: GPL-2.0-only
/*
 * The function is run from its lowest address to its highest, on knowledge instead of values. Where
 * paths meet, only what holds on all of them is kept. That is repeated until the backward branches
 * bring nothing new, and only then are types reported.
 */
#include <dwarf.h>

#include "symbols/linkage.h"
#include "types/flow.h"

/* Real functions settle in a few passes. One that does not gets no types. */
#define MOST_PASSES 100

/**
 * struct junction - the paths that lead to one step, other than from the step before
 * @forward: what forward branches have brought in this pass
 * @backward: what backward branches have brought, merged with all else that came, in all passes
 * @is_loop: a backward branch leads here
 * @reached: it can be reached from the entry, or from a hidden entry
 * @is_hidden_entry: no branch names it, so a jump table or an exception must lead here
 */
struct junction {
	struct known_state *forward, *backward;
	bool is_loop, reached, is_hidden_entry;
};

struct flow_analysis {
	struct execution execution;
	struct dso *dso;
	struct junction *junctions;
	/* Hidden entries come only from indirect jumps, whose states are merged in @dispatch. */
	bool only_jump_tables;
	struct known_state *dispatch;
	bool changed;
};

static void mark_reached(struct flow_analysis *analysis, size_t first, size_t *pending)
{
	const struct code_step *steps = analysis->execution.function->steps;
	size_t count = 0;

	for (pending[count++] = first; count;) {
		for (size_t i = pending[--count]; !analysis->junctions[i].reached; i++) {
			analysis->junctions[i].reached = true;
			if (steps[i].target != NO_STEP)
				pending[count++] = steps[i].target;
			if (!steps[i].continues)
				break;
		}
	}
}

static void find_junctions(struct flow_analysis *analysis)
{
	const struct a64_function *function = analysis->execution.function;
	size_t *pending = xcalloc(function->nr_steps + 1, sizeof(*pending));
	bool jumps_indirectly = false;

	mark_reached(analysis, function->entry, pending);
	for (size_t i = 0; i < function->nr_steps; i++) {
		const struct code_step *step = &function->steps[i];

		jumps_indirectly |= step->instruction.operation == A64_INDIRECT_JUMP;
		if (step->target <= i)
			analysis->junctions[step->target].is_loop = true;
		if (analysis->junctions[i].reached || step->instruction.operation == A64_PADDING)
			continue;
		analysis->junctions[i].is_hidden_entry = true;
		mark_reached(analysis, i, pending);
	}
	analysis->only_jump_tables = jumps_indirectly && !dso_has_landing_pads(analysis->dso);
	free(pending);
}

/* The call frame information tells the stack or frame pointer at any instruction. */
static void recover_frame(const struct flow_analysis *analysis, struct known_state *state,
			  u64 address)
{
	Dwarf_Frame *frame = NULL;
	Dwarf_Op *cfa;
	size_t count;
	u64 offset;

	if (dso_offset(analysis->dso, address, &offset))
		frame = dso_frame(analysis->dso, offset);
	if (frame && !dwarf_frame_cfa(frame, &cfa, &count) && count == 1 &&
	    cfa->atom == DW_OP_bregx && (cfa->number == A64_SP || cfa->number == A64_FP)) {
		if (!analysis->execution.sp_varies)
			state->registers[A64_SP] =
				content_exact(CONTENT_FRAME, analysis->execution.lowest_sp);
		state->registers[cfa->number] =
			content_exact(CONTENT_FRAME, -(s64)(s32)cfa->number2);
	}
	free(frame);
}

/* Merges @other into @state, and frees it. Either may be NULL. */
static void absorb(struct known_state **state, struct known_state *other)
{
	if (!*state) {
		*state = other;
		return;
	}
	if (other)
		state_merge(state, other, false);
	state_free(other);
}

static struct known_state *hidden_entry_state(const struct flow_analysis *analysis, size_t index)
{
	struct known_state *state;

	if (analysis->only_jump_tables && !analysis->dispatch)
		return NULL;
	state = analysis->only_jump_tables ? state_copy(analysis->dispatch) : state_new();
	if (!analysis->only_jump_tables)
		state->exposed = INT32_MIN;
	recover_frame(analysis, state, analysis->execution.function->steps[index].address);
	return state;
}

/* Return: the state before a step, given the @state after the one before; NULL if none gets here. */
static struct known_state *arrive(struct flow_analysis *analysis, size_t index,
				  struct known_state *state)
{
	struct junction *junction = &analysis->junctions[index];
	bool meets = junction->forward || junction->is_loop || junction->is_hidden_entry;

	absorb(&state, junction->forward);
	junction->forward = NULL;
	if (index == analysis->execution.function->entry)
		absorb(&state, execute_entry());
	if (junction->is_hidden_entry)
		absorb(&state, hidden_entry_state(analysis, index));
	if (junction->is_loop) {
		if (state)
			state_merge(&junction->backward, state, true);
		state_free(state);
		state = junction->backward ? state_copy(junction->backward) : NULL;
	}
	if (state && meets)
		execute_block_start(state, index);
	return state;
}

static void run_pass(struct flow_analysis *analysis)
{
	const struct a64_function *function = analysis->execution.function;
	struct known_state *state = NULL;

	analysis->changed = false;
	for (size_t i = 0; i < function->nr_steps; i++) {
		const struct code_step *step = &function->steps[i];

		state = arrive(analysis, i, state);
		if (!state)
			continue;
		execute_step(&analysis->execution, state, i);
		if (step->target <= i)
			analysis->changed |= state_merge(
				&analysis->junctions[step->target].backward, state, true);
		else if (step->target != NO_STEP)
			state_merge(&analysis->junctions[step->target].forward, state, false);
		else if (step->instruction.operation == A64_INDIRECT_JUMP)
			analysis->changed |= state_merge(&analysis->dispatch, state, true);
		if (!step->continues) {
			state_free(state);
			state = NULL;
		}
	}
}

void flow_find_accesses(const struct a64_function *function, struct dso *dso,
			struct statics *statics, access_fn *found, void *context)
{
	struct flow_analysis analysis = {
		.execution = { .function = function, .statics = statics, .context = context },
		.dso = dso,
		.junctions = xcalloc(function->nr_steps, sizeof(*analysis.junctions)),
		.changed = true,
	};

	find_junctions(&analysis);
	for (int pass = 0; analysis.changed && pass < MOST_PASSES; pass++)
		run_pass(&analysis);
	analysis.execution.found = found;
	if (!analysis.changed)
		run_pass(&analysis);
	for (size_t i = 0; i < function->nr_steps; i++)
		state_free(analysis.junctions[i].backward);
	state_free(analysis.dispatch);
	free(analysis.junctions);
}
