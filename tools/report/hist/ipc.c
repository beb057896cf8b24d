// SPDX-License-Identifier: GPL-2.0-only
/*
 * Instructions per cycle in each function, for the key ipc_lbr. The code from one branch's target
 * to the next branch ran without a jump, in the cycles of that second branch. Of the runs that end
 * at one branch perf measures only the longest, and so does this.
 */
#include "hist/key.h"

struct run {
	u64 first, last;
	u64 count, cycles;
};

struct function {
	struct run **runs;
	size_t nr_runs;
	const char *text;
};

struct ipc {
	/* By symbol and last offset, and by symbol. */
	struct table runs, functions;
};

struct ipc *ipc_new(void)
{
	return xcalloc(1, sizeof(struct ipc));
}

static void free_function(void *value)
{
	struct function *function = value;

	free(function->runs);
	free(function);
}

void ipc_free(struct ipc *ipc)
{
	if (!ipc)
		return;
	table_clear(&ipc->runs, free);
	table_clear(&ipc->functions, free_function);
	free(ipc);
}

static struct function *function_of(struct ipc *ipc, const struct symbol *symbol)
{
	struct function *function = table_get(&ipc->functions, (uintptr_t)symbol, 0);

	if (!function) {
		function = xcalloc(1, sizeof(*function));
		table_put(&ipc->functions, (uintptr_t)symbol, 0, function);
	}
	return function;
}

static void add_run(struct ipc *ipc, const struct location *start, const struct location *end,
		    u64 count, u64 cycles)
{
	struct run *run = table_get(&ipc->runs, (uintptr_t)end->symbol, end->offset);

	if (!run) {
		struct function *function = function_of(ipc, end->symbol);

		run = xcalloc(1, sizeof(*run));
		*ARRAY_APPEND(function->runs, function->nr_runs) = run;
		table_put(&ipc->runs, (uintptr_t)end->symbol, end->offset, run);
	}
	if (!run->count || start->offset < run->first)
		*run = (struct run){ .first = start->offset, .last = end->offset };
	if (start->offset == run->first) {
		run->count += count;
		run->cycles += count * cycles;
	}
}

void ipc_add(struct ipc *ipc, const struct sample_context *context)
{
	const struct sample *sample = context->sample;

	/* With only some kinds of branch recorded, the code between two of them may have jumped. */
	if (!sample->event->decoded &&
	    !(sample->event->branch_sample_type & PERF_SAMPLE_BRANCH_ANY))
		return;
	for (size_t i = 0; i < sample->nr_branches; i++) {
		const struct branch *branch = &sample->branches[i];
		u64 landed = i + 1 < sample->nr_branches ? branch[1].to : branch->landed;
		struct location start, end;

		if (!branch->cycles || !landed)
			continue;
		machine_locate(context->report->machine, context->thread, CPUMODE_ANY, landed,
			       sample->when, &start);
		machine_locate(context->report->machine, context->thread, CPUMODE_ANY, branch->from,
			       sample->when, &end);
		if (end.symbol && start.symbol == end.symbol && start.offset < end.offset)
			add_run(ipc, &start, &end, sample->count, branch->cycles);
	}
}

static int last_first(const void *left, const void *right)
{
	const struct run *const *a = left, *const *b = right;

	return COMPARE((*b)->last, (*a)->last);
}

static const char *summarise(struct function *function, struct symbol *symbol)
{
	u64 total = dso_instructions(symbol->dso, symbol->start, symbol->end - 1);
	u64 instructions = 0, cycles = 0, covered = 0, covered_from = symbol->end;

	if (!total)
		return NULL;
	SORT(function->runs, function->nr_runs, last_first);
	for (size_t i = 0; i < function->nr_runs; i++) {
		const struct run *run = function->runs[i];

		/* Runs may overlap. */
		if (run->first < covered_from)
			covered += dso_instructions(symbol->dso, run->first,
						    MIN(run->last, covered_from - 1));
		covered_from = MIN(covered_from, run->first);
		instructions += dso_instructions(symbol->dso, run->first, run->last) * run->count;
		cycles += run->cycles;
	}
	return intern_printf("%.2f [%5.1f%%]", cycles ? (double)instructions / cycles : 0,
			     100.0 * covered / total);
}

/* Return: the IPC, and the share of the function's instructions that it was measured on. */
struct cell ipc_cell(struct ipc *ipc, struct symbol *symbol)
{
	struct function *function = symbol ? function_of(ipc, symbol) : NULL;

	if (function && !function->text)
		function->text = summarise(function, symbol);
	return function && function->text ? text_cell(function->text) :
					    (struct cell){ CELL_MISSING };
}
