// SPDX-License-Identifier: GPL-2.0-only
/*
 * -g and --children. While samples come in, each row only counts its distinct stacks. At the end,
 * each of those is handed to the rows of its callers, once however often it was sampled.
 */
#include "hist/internal.h"

/* The samples that one row has with one stack. */
struct row_stack {
	struct tally *tally;
	struct row *row;
	const struct stack *stack;
	u64 samples, period;
	const struct frame **frames;
};

void callers_count(struct hist *hist, struct tally *tally, struct row *row,
		   const struct stack *stack, u64 samples, u64 period)
{
	uintptr_t number =
		(uintptr_t)table_get(&hist->row_stack_numbers, (uintptr_t)row, (uintptr_t)stack);

	if (!number) {
		*ARRAY_APPEND(hist->row_stacks, hist->nr_row_stacks) =
			(struct row_stack){ .tally = tally, .row = row, .stack = stack };
		number = hist->nr_row_stacks;
		table_put(&hist->row_stack_numbers, (uintptr_t)row, (uintptr_t)stack,
			  (void *)number);
	}
	hist->row_stacks[number - 1].samples += samples;
	hist->row_stacks[number - 1].period += period;
}

/* A row that is in a stack several times, as in recursion, gets it only the first time. */
static void give(struct hist *hist, struct row *row, const struct row_stack *counted,
		 const struct frame *const *frames)
{
	struct row_callers *callers = row->callers;

	if (!callers)
		callers = row->callers = arena_get(&hist->arena, sizeof(*callers));
	if (callers->latest == counted)
		return;
	callers->latest = counted;
	callers->samples += counted->samples;
	callers->period += counted->period;
	if (frames && hist->report->options->graph.style != GRAPH_NONE)
		*ARRAY_APPEND(callers->paths, callers->nr_paths) =
			(struct graph_path){ frames, counted->samples, counted->period };
}

/* As in perf, the sampled row's graph has the whole stack, and any other's starts at its frame. */
void callers_distribute(struct hist *hist)
{
	const struct options *options = hist->report->options;

	table_clear(&hist->row_stack_numbers, NULL);
	for (size_t i = 0; i < hist->nr_row_stacks; i++) {
		struct row_stack *counted = &hist->row_stacks[i];
		const struct frame **frame = NULL;

		if (counted->stack) {
			frame = counted->frames = graph_frames(options, counted->stack, NULL);
			counted->tally->incomplete += counted->stack->cut ? counted->samples : 0;
		}
		give(hist, counted->row, counted, frame);
		for (; options->children && frame && *frame; frame++)
			if (!(*frame)->is_gap)
				give(hist, row_of_frame(hist, counted->tally, counted->row, *frame),
				     counted, frame);
	}
}

void callers_clear(struct hist *hist)
{
	for (size_t i = 0; i < hist->nr_row_stacks; i++)
		free(hist->row_stacks[i].frames);
	free(hist->row_stacks);
	table_clear(&hist->row_stack_numbers, NULL);
}
