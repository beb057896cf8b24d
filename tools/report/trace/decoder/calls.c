// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following calls and returns for the key "parent". A frame holds only the innermost call from a
 * function that the key looks for, so runs need not be kept apart by their whole call chain.
 */
#include "trace/decoder/worker.h"

/* A trace that calls and never returns must not use up memory. */
#define DEEPEST 4096

struct call_frame {
	u64 returns_to, parent;
};

struct call_stack {
	struct call_frame *frames;
	size_t depth, capacity;
	/* Something returned, or ran unseen, since the last block. */
	bool returned, may_have_returned;
};

static struct call_stack *stack_of(struct flow *flow)
{
	struct call_stack *stack = table_get(&flow->stacks, flow->view.tid, 0);

	if (!stack) {
		stack = xcalloc(1, sizeof(*stack));
		table_put(&flow->stacks, flow->view.tid, 0, stack);
	}
	return stack;
}

static u64 innermost(const struct call_stack *stack)
{
	return stack->depth ? stack->frames[stack->depth - 1].parent : 0;
}

static bool is_parent(struct flow *flow, u64 address)
{
	static bool answers[] = { false, true };
	struct decoding_worker *worker = flow->worker;
	const struct map *map = code_page(worker, &flow->view, address)->map;
	bool *answer = table_get(&worker->parents, (uintptr_t)map, address);
	struct decoding_job *job = worker->job;

	if (!answer) {
		struct symbol *symbol;

		pthread_mutex_lock(&job->lock);
		symbol = map ? dso_symbol(map->dso, map_offset(map, address)) : NULL;
		answer = &answers[symbol && hist_is_parent(job->grouping.parents, symbol)];
		pthread_mutex_unlock(&job->lock);
		table_put(&worker->parents, (uintptr_t)map, address, answer);
	}
	return *answer;
}

void calls_enter(struct flow *flow, u64 from, u64 returns_to)
{
	struct call_stack *stack = stack_of(flow);
	struct call_frame frame = { returns_to, is_parent(flow, from) ? from : innermost(stack) };

	if (stack->depth == DEEPEST)
		return;
	if (stack->depth == stack->capacity) {
		stack->capacity = MAX(stack->capacity * 2, 16);
		stack->frames = xreallocarray(stack->frames, stack->capacity, sizeof(frame));
	}
	stack->frames[stack->depth++] = frame;
}

void calls_leave(struct flow *flow, bool certainly)
{
	struct call_stack *stack = stack_of(flow);

	stack->returned = certainly;
	stack->may_have_returned = true;
}

u64 calls_arrive(struct flow *flow, u64 address)
{
	struct call_stack *stack = stack_of(flow);
	size_t depth = stack->may_have_returned ? stack->depth : 0;

	while (depth && stack->frames[depth - 1].returns_to != address)
		depth--;
	/* After a return to a place that no call was seen at, the callers are unknown. */
	if (depth || stack->returned)
		stack->depth = depth - !!depth;
	stack->returned = false;
	stack->may_have_returned = false;
	return innermost(stack);
}

static void free_stack(void *value)
{
	struct call_stack *stack = value;

	free(stack->frames);
	free(stack);
}

void calls_forget(struct flow *flow)
{
	table_clear(&flow->stacks, free_stack);
}
