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
	/* The code that it is in, or NULL. */
	const struct map *map;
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

/* Return: an address in the present function, even if a call is its last instruction. */
static u64 present_address(const struct unwinder *unwinder)
{
	return unwinder->state.pc - !unwinder->interrupted;
}

/*
 * Finds the code that the function has returned to. arm64 signs a return address in the bits that
 * addresses do not use, and kernels differ in those.
 */
static void find_code(struct unwinder *unwinder)
{
	static const u8 widths[] = { 52, 48, 47, 42, 39 };
	size_t count = unwinder->arch == &arm64 ? ARRAY_SIZE(widths) : 0;

	unwinder->map = code_at(unwinder, present_address(unwinder));
	for (size_t i = 0; !unwinder->map && i < count; i++) {
		unwinder->state.pc &= (1ULL << widths[i]) - 1;
		unwinder->map = code_at(unwinder, present_address(unwinder));
	}
}

/* Return: the call frame information of the present function, or NULL if there is none. */
static const struct rules *present_rules(const struct unwinder *unwinder)
{
	const struct map *map = unwinder->map;
	const struct rules *rules =
		map ? rules_at(&unwinder->callchains->rules, map->dso,
			       map_offset(map, present_address(unwinder)), unwinder->arch->count) :
		      NULL;

	return rules && rules->frame ? rules : NULL;
}

/* Return: whether the @value that the caller has in the register of @rule could be found. */
static bool apply_rule(struct frame_state *state, const struct register_rule *rule, u64 cfa,
		       u64 *value)
{
	u8 last;

	if (!rule->ops || !expression_value(state, rule->ops, rule->count, cfa, value))
		return false;
	last = rule->ops[rule->count - 1].atom;
	if (last == DW_OP_stack_value || last == DW_OP_regx)
		return true;
	/* An epilogue has popped the register, and x86-64's rules still name its old place. */
	if (*value < state->stack_start)
		return state_register(state, rule->number, value);
	return state_load(state, *value, value);
}

static enum step step_by_rules(struct unwinder *unwinder, const struct rules *rules)
{
	struct frame_state *state = &unwinder->state, caller = *state;
	u64 cfa;

	if (rules->outermost)
		return STEP_OUTERMOST;
	if (!rules->cfa || !expression_value(state, rules->cfa, rules->nr_cfa, 0, &cfa))
		return STEP_FAILED;
	set_register(&caller, unwinder->arch->sp, true, cfa);
	for (size_t i = 0; i < rules->count; i++) {
		u64 value = 0;
		bool found = apply_rule(state, &rules->changed[i], cfa, &value);

		set_register(&caller, rules->changed[i].number, found, value);
	}
	if (!state_register(&caller, rules->returns, &caller.pc))
		return STEP_FAILED;
	*state = caller;
	unwinder->interrupted = rules->is_signal;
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

/*
 * Return: whether the link register has the return address of arm64 code that no call frame
 * information describes. It has, unless the function has made a call since, which left an address in
 * the function itself. Code without a symbol is a PLT entry or as simple, if its binary is here.
 */
static bool link_leads_out(const struct unwinder *unwinder, const struct unwinder *linked)
{
	const struct map *map = unwinder->map;
	const struct symbol *symbol;

	if (!map || map->dso != linked->map->dso)
		return map;
	symbol = dso_symbol(map->dso, map_offset(map, present_address(unwinder)));
	if (!symbol)
		return dso_machine(map->dso);
	return symbol != dso_symbol(map->dso, map_offset(linked->map, present_address(linked)));
}

static enum step step_by_link(struct unwinder *unwinder, bool certain)
{
	struct unwinder linked = *unwinder;

	if (!unwinder->interrupted ||
	    !state_register(&linked.state, linked.arch->link, &linked.state.pc))
		return STEP_FAILED;
	linked.interrupted = false;
	find_code(&linked);
	if (!linked.map || (!certain && !link_leads_out(unwinder, &linked)))
		return STEP_FAILED;
	*unwinder = linked;
	return STEP_DONE;
}

/* Moves to the caller. */
static enum step step(struct unwinder *unwinder)
{
	const struct rules *rules = present_rules(unwinder);
	struct frame_state *state = &unwinder->state;
	u64 pc = state->pc, sp = state->values[unwinder->arch->sp];
	enum step result = rules ? step_by_rules(unwinder, rules) : step_by_link(unwinder, false);

	if (result == STEP_FAILED && !state->stack_exceeded) {
		result = step_by_frame_pointer(unwinder);
		/* The register may well have been no frame pointer. */
		state->stack_exceeded = false;
	}
	if (result != STEP_DONE)
		return result;
	if (!state->pc)
		return STEP_OUTERMOST;
	find_code(unwinder);
	if (rules && state->pc == pc && state->values[unwinder->arch->sp] == sp)
		return STEP_FAILED;
	return unwinder->map ? STEP_DONE : STEP_FAILED;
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
			chain_add(chain, (struct call){ sample->ip, PERF_RECORD_MISC_USER, false });
		chain->cut = CUT_ARCHITECTURE;
		return;
	}
	unwinder.map = code_at(&unwinder, unwinder.state.pc);
	for (; result == STEP_DONE && chain->count < DEEPEST; result = step(&unwinder))
		chain_add(chain, (struct call){ present_address(&unwinder), PERF_RECORD_MISC_USER,
						false });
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
	const struct rules *rules;

	if (!start(&unwinder) || unwinder.arch->link == NO_REGISTER)
		return 0;
	unwinder.state.pc = pc;
	unwinder.map = code_at(&unwinder, pc);
	rules = present_rules(&unwinder);
	if (rules && rules->outermost)
		return 0;
	for (size_t i = 0; rules && i < rules->count; i++)
		if (rules->changed[i].number == unwinder.arch->link)
			return 0;
	return step_by_link(&unwinder, rules) == STEP_DONE ? unwinder.state.pc : 0;
}
