// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding a thread's callers from its registers and a copy of its stack, on a machine of any
 * architecture. libdw reads the call frame information. Its own unwinder is not used, because that
 * wants one fixed set of maps for a process, and looks for the binaries by itself.
 */
#include <dwarf.h>

#include "callchain/internal.h"

/* A stack that loops, or whose frames take no room, must end too. */
#define DEEPEST 4096
#define CACHED_FRAMES 16384
#define NO_REGISTER (-1)

#define X86_64_USUAL_MASK 0xff0fff
#define ARM64_LINK 30
#define ARM64_VECTOR_LENGTH 46

/**
 * struct architecture - the registers of one kind of CPU
 * @pc: perf's number for the program counter
 * @sp: DWARF's number for the stack pointer
 * @fp: and for the frame pointer
 * @link: and for the register in which a call leaves its return address, or NO_REGISTER
 * @count: the registers that a caller can need have DWARF numbers below this
 * @to_dwarf: from perf's number for a register to DWARF's, or to NO_REGISTER
 */
struct architecture {
	int pc, sp, fp, link, count;
	int (*to_dwarf)(unsigned int number);
};

struct unwinder {
	struct callchains *callchains;
	const struct sample *sample;
	const struct thread *thread;
	const struct architecture *arch;
	struct frame_state state;
	/* The function is at its pc, and not in a call just before it. */
	bool interrupted;
};

enum step {
	STEP_DONE,
	STEP_OUTERMOST,
	STEP_FAILED,
};

static int x86_64_to_dwarf(unsigned int number)
{
	/* ax, bx, cx, dx, si, di, bp, sp and ip; then come flags and segments, and r8 to r15. */
	static const u8 first[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16 };

	if (number < ARRAY_SIZE(first))
		return first[number];
	return number >= 16 && number < 24 ? (int)number - 8 : NO_REGISTER;
}

static int arm64_to_dwarf(unsigned int number)
{
	return number < 32 || number == ARM64_VECTOR_LENGTH ? (int)number : NO_REGISTER;
}

static const struct architecture x86_64 = { 8, 7, 6, NO_REGISTER, 17, x86_64_to_dwarf };
static const struct architecture arm64 = { 32, 31, 29, ARM64_LINK, 32, arm64_to_dwarf };

static const struct architecture *architecture_of(const struct perfdata *data,
						  const struct sample *sample)
{
	const char *name = data->env.arch;
	u64 mask = sample->event->regs_user;

	if (!sample->wide_regs)
		return NULL;
	/* A file that was cut has lost the name, but perf asks each kind for other registers. */
	if (!name)
		return mask == X86_64_USUAL_MASK ? &x86_64 : mask >> ARM64_LINK & 1 ? &arm64 : NULL;
	if (!strcmp(name, "x86_64"))
		return &x86_64;
	return !strcmp(name, "aarch64") || !strcmp(name, "arm64") ? &arm64 : NULL;
}

static void set_register(struct frame_state *state, int number, bool known, u64 value)
{
	state->values[number] = value;
	state->known = (state->known & ~(1ULL << number)) | (u64)known << number;
}

/* Return: whether the sample's architecture is known. */
static bool start(struct unwinder *unwinder)
{
	const struct perfdata *data = unwinder->callchains->data;
	const struct sample *sample = unwinder->sample;
	const struct architecture *arch = architecture_of(data, sample);
	struct frame_state *state = &unwinder->state;
	u64 mask = sample->event->regs_user;
	struct cursor c = { .at = sample->user_regs, .swap = data->swap };

	if (!arch)
		return false;
	c.end = c.at + __builtin_popcountll(mask) * sizeof(u64);
	for (; mask; mask &= mask - 1) {
		int number = __builtin_ctzll(mask);
		u64 value = cursor_u64(&c);

		if (number == arch->pc)
			state->pc = value;
		if (arch->to_dwarf(number) != NO_REGISTER)
			set_register(state, arch->to_dwarf(number), true, value);
	}
	c.at = sample->stack ?: c.end;
	c.end = c.at + sample->stack_size;
	state->stack = c;
	state->stack_start = state->values[arch->sp];
	unwinder->arch = arch;
	unwinder->interrupted = true;
	return true;
}

static const struct map *code_at(const struct unwinder *unwinder, u64 address)
{
	const struct map *map = machine_map(unwinder->callchains->machine, unwinder->thread,
					    PERF_RECORD_MISC_USER, address, unwinder->sample->when);

	return map && map->executable ? map : NULL;
}

/* arm64 signs a return address in the bits that addresses do not use, and kernels differ in those. */
static u64 without_signature(const struct unwinder *unwinder, u64 address)
{
	static const u8 widths[] = { 52, 48, 47, 42, 39 };

	for (size_t i = 0; unwinder->arch == &arm64 && i < ARRAY_SIZE(widths); i++)
		if (code_at(unwinder, (address & ((1ULL << widths[i]) - 1)) - 1))
			return address & ((1ULL << widths[i]) - 1);
	return address;
}

/* Return: an address in the present function, even if a call is its last instruction. */
static u64 present_address(const struct unwinder *unwinder)
{
	return unwinder->state.pc - !unwinder->interrupted;
}

static Dwarf_Frame *present_frame(const struct unwinder *unwinder)
{
	struct table *frames = &unwinder->callchains->frames;
	const struct map *map = code_at(unwinder, present_address(unwinder));
	Dwarf_Frame *frame;
	u64 offset;

	if (!map)
		return NULL;
	offset = map_offset(map, present_address(unwinder));
	frame = table_get(frames, (uintptr_t)map->dso, offset);
	if (frame)
		return frame;
	if (frames->count == CACHED_FRAMES)
		table_clear(frames, free);
	frame = dso_frame(map->dso, offset);
	if (frame)
		table_put(frames, (uintptr_t)map->dso, offset, frame);
	return frame;
}

enum rule {
	RULE_UNCHANGED,
	RULE_UNDEFINED,
	RULE_FOUND,
	RULE_FAILED,
};

/* Finds the @value that the caller has in the register @number. */
static enum rule apply_rule(struct frame_state *state, Dwarf_Frame *frame, int number, u64 cfa,
			    u64 *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	u8 last;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return RULE_FAILED;
	if (!count)
		return ops ? RULE_UNDEFINED : RULE_UNCHANGED;
	if (!expression_value(state, ops, count, cfa, value))
		return RULE_FAILED;
	last = ops[count - 1].atom;
	if (last == DW_OP_stack_value || last == DW_OP_regx)
		return RULE_FOUND;
	/* An epilogue has popped the register, and x86-64's rules still name its old place. */
	if (*value < state->stack_start)
		return RULE_UNCHANGED;
	return state_load(state, *value, value) ? RULE_FOUND : RULE_FAILED;
}

static enum step step_by_rules(struct unwinder *unwinder, Dwarf_Frame *frame)
{
	const struct architecture *arch = unwinder->arch;
	struct frame_state *state = &unwinder->state, caller = *state;
	bool is_signal;
	int returns = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	Dwarf_Op *ops;
	size_t count;
	u64 cfa;

	if (returns < 0 || dwarf_frame_cfa(frame, &ops, &count) ||
	    !expression_value(state, ops, count, 0, &cfa))
		return STEP_FAILED;
	set_register(&caller, arch->sp, true, cfa);
	for (int number = 0; number < arch->count; number++) {
		u64 value = 0;
		enum rule rule = apply_rule(state, frame, number, cfa, &value);

		if (number == returns && rule == RULE_UNDEFINED)
			return STEP_OUTERMOST;
		/* libdw calls some registers undefined that every function preserves. */
		if (rule == RULE_FOUND || rule == RULE_FAILED)
			set_register(&caller, number, rule == RULE_FOUND, value);
	}
	if (!state_register(&caller, returns, &caller.pc))
		return STEP_FAILED;
	*state = caller;
	unwinder->interrupted = is_signal;
	return STEP_DONE;
}

/* Both architectures keep the caller's frame pointer and the return address side by side. */
static enum step step_by_frame_pointer(struct unwinder *unwinder)
{
	const struct architecture *arch = unwinder->arch;
	struct frame_state *state = &unwinder->state;
	u64 frame, next;

	if (!state_register(state, arch->fp, &frame) || !state_load(state, frame, &next) ||
	    !state_load(state, frame + 8, &state->pc))
		return STEP_FAILED;
	state->known = 0;
	set_register(state, arch->fp, next > frame, next);
	/* On arm64 the pair can be anywhere in its frame. */
	set_register(state, arch->sp, arch->link == NO_REGISTER, frame + 16);
	unwinder->interrupted = false;
	return STEP_DONE;
}

/* arm64's linkers describe no PLT entries, and a binary's other undescribed code is as simple. */
static enum step step_by_link(struct unwinder *unwinder)
{
	const struct map *map = code_at(unwinder, unwinder->state.pc);

	if (!unwinder->interrupted || !map || !dso_machine(map->dso) ||
	    !state_register(&unwinder->state, unwinder->arch->link, &unwinder->state.pc))
		return STEP_FAILED;
	unwinder->interrupted = false;
	return STEP_DONE;
}

/* Moves to the caller. */
static enum step step(struct unwinder *unwinder)
{
	Dwarf_Frame *frame = present_frame(unwinder);
	struct frame_state *state = &unwinder->state;
	u64 pc = state->pc, sp = state->values[unwinder->arch->sp];
	enum step result = frame ? step_by_rules(unwinder, frame) : step_by_link(unwinder);

	if (result == STEP_FAILED && !state->stack_exceeded) {
		result = step_by_frame_pointer(unwinder);
		/* The register may well have been no frame pointer. */
		state->stack_exceeded = false;
	}
	if (result != STEP_DONE)
		return result;
	if (!state->pc)
		return STEP_OUTERMOST;
	state->pc = without_signature(unwinder, state->pc);
	if (frame && state->pc == pc && state->values[unwinder->arch->sp] == sp)
		return STEP_FAILED;
	return code_at(unwinder, present_address(unwinder)) ? STEP_DONE : STEP_FAILED;
}

/* Fills @chain with the user part of a sample that has registers. */
void unwind_stack(struct callchains *callchains, const struct sample *sample,
		  const struct thread *thread, struct chain *chain)
{
	struct unwinder unwinder = { .callchains = callchains, .sample = sample, .thread = thread };
	enum step result = STEP_DONE;

	chain->count = 0;
	if (!start(&unwinder)) {
		if (sample->cpumode == PERF_RECORD_MISC_USER)
			chain_add(chain, sample->ip, PERF_RECORD_MISC_USER);
		chain->cut = CUT_ARCHITECTURE;
		return;
	}
	for (; result == STEP_DONE && chain->count < DEEPEST; result = step(&unwinder))
		chain_add(chain, present_address(&unwinder), PERF_RECORD_MISC_USER);
	if (result == STEP_OUTERMOST)
		chain->cut = CUT_NONE;
	else
		chain->cut = unwinder.state.stack_exceeded ? CUT_STACK : CUT_UNWIND_INFO;
}

/* Return: the return address of the function at @pc, if that is still in the link register; or 0. */
u64 unwind_leaf_caller(struct callchains *callchains, const struct sample *sample,
		       const struct thread *thread, u64 pc)
{
	struct unwinder unwinder = { .callchains = callchains, .sample = sample, .thread = thread };
	struct frame_state *state = &unwinder.state;
	Dwarf_Op room[3], *ops;
	Dwarf_Frame *frame;
	size_t count;

	if (!start(&unwinder) || unwinder.arch->link == NO_REGISTER)
		return 0;
	state->pc = pc;
	frame = present_frame(&unwinder);
	if (frame && (dwarf_frame_register(frame, unwinder.arch->link, room, &ops, &count) || ops))
		return 0;
	return step_by_link(&unwinder) == STEP_DONE ? without_signature(&unwinder, state->pc) : 0;
}
