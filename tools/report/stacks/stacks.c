// SPDX-License-Identifier: GPL-2.0-only
/* Turning the addresses of a call chain into a stack of named frames. */
#include "stacks/stacks.h"

#include <inttypes.h>

#include "common/arena.h"
#include "common/message.h"
#include "symbols/inlines.h"

#define RECENT_CALLS 8192

/* An address that was looked up lately, with the frames there: a function and what it inlines. */
struct recent_call {
	u64 address;
	const struct map *epoch;
	const struct stack *frames;
	u8 cpumode;
	bool returns;
};

struct stacks {
	struct report *report;
	enum frame_detail detail;
	struct callchains *callchains;
	struct arena arena;
	u32 nr_stacks;
	/* Frames by what tells them apart, and stacks by their caller and frame. */
	struct table functions, addresses, by_caller;
	/* The stand-ins for the symbols of inlined functions, by binary and name. */
	struct table inlined;
	/* The frames at each offset of a binary, because DWARF is slow to search. */
	struct table by_offset;
	struct frame gap;
	struct stack incomplete[CHAIN_CUTS];
	u64 samples, cut[CHAIN_CUTS];
	struct recent_call recent[RECENT_CALLS];
};

static const struct stack *push(struct stacks *stacks, const struct stack *caller,
				const struct frame *frame)
{
	struct stack *stack = table_get(&stacks->by_caller, (uintptr_t)caller, (uintptr_t)frame);

	if (stack)
		return stack;
	stack = arena_get(&stacks->arena, sizeof(*stack));
	*stack = (struct stack){ frame, caller, stacks->nr_stacks++, caller ? caller->depth + 1 : 1,
				 caller ? caller->cut : CUT_NONE };
	table_put(&stacks->by_caller, (uintptr_t)caller, (uintptr_t)frame, stack);
	return stack;
}

static const struct stack *push_all(struct stacks *stacks, const struct stack *caller,
				    const struct stack *frames)
{
	return push(stacks, frames->caller ? push_all(stacks, caller, frames->caller) : caller,
		    frames->frame);
}

static struct frame *add_frame(struct stacks *stacks, struct table *table, u64 a, u64 b,
			       struct frame model)
{
	struct frame *frame = arena_get(&stacks->arena, sizeof(*frame));

	*frame = model;
	frame->id = 1 + stacks->functions.count + stacks->addresses.count;
	frame->function = model.function ?: frame;
	table_put(table, a, b, frame);
	return frame;
}

static const char *name_without_symbol(const struct stacks *stacks, const struct location *at)
{
	const char *binary = at->map ? at->map->dso->name : "[unknown]";

	if (stacks->detail != FRAMES_BY_NAME)
		return intern_printf("0x%016" PRIx64, at->offset);
	return *binary == '[' ? intern(binary) : intern_printf("[%s]", binary);
}

/* @inlined is the name of an inlined function, or NULL. */
static const struct frame *frame_at(struct stacks *stacks, const struct location *at,
				    const char *inlined)
{
	const void *owner = at->symbol ? (void *)at->symbol : at->map ? at->map->dso : NULL;
	u64 part = at->symbol || stacks->detail == FRAMES_BY_NAME ? 0 : at->offset;
	struct frame *function = table_get(&stacks->functions, (uintptr_t)owner, part);
	struct frame model = { .at = *at, .inlined = inlined, .function = function };

	if (!function) {
		model.name = inlined		?:
				     at->symbol ? symbol_name(at->symbol) :
						  name_without_symbol(stacks, at);
		function = add_frame(stacks, &stacks->functions, (uintptr_t)owner, part, model);
	}
	if (stacks->detail != FRAMES_BY_ADDRESS)
		return function;
	model.name = function->name;
	model.function = function;
	part = at->offset << 32 | function->id;
	return table_get(&stacks->addresses, part, at->address) ?:
		       add_frame(stacks, &stacks->addresses, part, at->address, model);
}

static struct symbol *inlined_symbol(struct stacks *stacks, struct dso *dso, const char *name)
{
	struct symbol *symbol = table_get(&stacks->inlined, (uintptr_t)dso, (uintptr_t)name);

	if (symbol)
		return symbol;
	symbol = arena_get(&stacks->arena, sizeof(*symbol));
	symbol->dso = dso;
	symbol->raw_name = name;
	symbol->name = intern_printf("%s (inlined)", name);
	table_put(&stacks->inlined, (uintptr_t)dso, (uintptr_t)name, symbol);
	return symbol;
}

static const struct stack *frames_at(struct stacks *stacks, struct location at)
{
	const struct stack *frames = push(stacks, NULL, frame_at(stacks, &at, NULL));
	const char *names[MOST_INLINED];
	const struct stack *known;
	struct dso *dso;
	u64 place;

	if (!stacks->report->options->inlined || !at.symbol)
		return frames;
	dso = at.symbol->dso;
	place = stacks->detail == FRAMES_BY_ADDRESS ? 0 : at.offset;
	known = table_get(&stacks->by_offset, (uintptr_t)frames, place);
	if (known)
		return known;
	known = frames;
	for (size_t i = 0, count = dso_inlined(dso, at.offset, names); i < count; i++) {
		at.symbol = inlined_symbol(stacks, dso, names[i]);
		known = push(stacks, known, frame_at(stacks, &at, names[i]));
	}
	table_put(&stacks->by_offset, (uintptr_t)frames, place, (void *)known);
	return known;
}

/*
 * A return address follows its call, and can lie in the next function or outside an inlined one, so
 * the byte before it is looked up. The exceptions are no return addresses: a signal handler's way
 * back has no symbol before it, and an interrupt can stop a kernel function at its first byte.
 */
static struct location locate_call(struct machine *machine, const struct thread *thread,
				   const struct call *call, u64 when)
{
	struct location at, before;

	machine_locate(machine, thread, call->cpumode, call->address, when, &at);
	if (!call->returns || (at.level == 'k' && at.symbol && at.offset == at.symbol->start))
		return at;
	machine_locate(machine, thread, call->cpumode, call->address - 1, when, &before);
	return before.symbol ? before : at;
}

const struct stack *stacks_find(struct stacks *stacks, const struct sample *sample,
				const struct thread *thread)
{
	const struct chain *chain = callchain_of(stacks->callchains, sample, thread);
	const struct stack *stack = chain->cut ? &stacks->incomplete[chain->cut] : NULL;
	struct machine *machine = stacks->report->machine;
	const struct map *user = machine_epoch(machine, thread, sample->when);
	const struct map *kernel = machine_epoch(machine, NULL, sample->when);

	stacks->samples += sample->count;
	stacks->cut[chain->cut] += sample->count;
	for (const struct call *call = chain->calls + chain->count; call-- > chain->calls;) {
		const struct map *epoch = call->cpumode == PERF_RECORD_MISC_USER ? user : kernel;
		struct recent_call *recent =
			&stacks->recent[hash_mix((uintptr_t)epoch, call->address) % RECENT_CALLS];

		if (!recent->frames || recent->address != call->address || recent->epoch != epoch ||
		    recent->cpumode != call->cpumode || recent->returns != call->returns)
			*recent = (struct recent_call){
				call->address, epoch,
				frames_at(stacks, locate_call(machine, thread, call, sample->when)),
				call->cpumode, call->returns
			};
		stack = push_all(stacks, stack, recent->frames);
	}
	return stack;
}

void stacks_warn(const struct stacks *stacks)
{
	for (int cut = CUT_NONE + 1; cut < CHAIN_CUTS; cut++)
		if (stacks->cut[cut])
			warning("%" PRIu64 " of %" PRIu64
				" stacks are incomplete, so their outer callers are counted too low: %s",
				stacks->cut[cut], stacks->samples, chain_cut_reason(cut));
}

struct stacks *stacks_new(struct report *report, enum frame_detail detail)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	stacks->report = report;
	stacks->detail = detail;
	stacks->gap.name = intern("[incomplete]");
	stacks->gap.function = &stacks->gap;
	stacks->gap.is_gap = true;
	for (int cut = CUT_NONE + 1; cut < CHAIN_CUTS; cut++)
		stacks->incomplete[cut] =
			(struct stack){ &stacks->gap, NULL, stacks->nr_stacks++, 1, cut };
	stacks->callchains = callchains_new(report->data, report->machine);
	if (stacks->callchains)
		return stacks;
	stacks_free(stacks);
	return NULL;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	callchains_free(stacks->callchains);
	table_clear(&stacks->functions, NULL);
	table_clear(&stacks->addresses, NULL);
	table_clear(&stacks->by_caller, NULL);
	table_clear(&stacks->inlined, NULL);
	table_clear(&stacks->by_offset, NULL);
	arena_clear(&stacks->arena);
	free(stacks);
}
