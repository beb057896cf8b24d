// SPDX-License-Identifier: GPL-2.0-only
/*
 * Putting a call chain together. The kernel always lists its own part. The user part follows in that
 * list, or comes in a later record, or is in the branch records, or must be unwound from a copy of
 * the stack.
 */
#include "callchain/internal.h"

/* The default of kernel.perf_event_max_stack. */
#define USUAL_DEPTH 127
/* As many addresses as fit in the page in which the kernel keeps a deferred chain. */
#define DEFERRED_DEPTH 510

void chain_add(struct chain *chain, struct call call)
{
	if (chain->count == chain->capacity) {
		chain->capacity = MAX(chain->capacity * 2, 64);
		chain->calls = xreallocarray(chain->calls, chain->capacity, sizeof(*chain->calls));
	}
	chain->calls[chain->count++] = call;
}

static void add_user(struct chain *chain, u64 address)
{
	chain_add(chain, (struct call){ address, PERF_RECORD_MISC_USER, false });
}

static u8 context_cpumode(u64 marker)
{
	switch (marker) {
	case (u64)PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case (u64)PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case (u64)PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case (u64)PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_HYPERVISOR;
	}
}

static void add_deferred(struct callchains *callchains, u64 cookie, s32 tid)
{
	const struct deferred_chain *rest = deferred_find(&callchains->deferred, cookie, tid);

	if (!rest)
		callchains->chain.cut = CUT_DEFERRED;
	else if (rest->count == DEFERRED_DEPTH)
		callchains->chain.cut = CUT_DEPTH;
	for (size_t i = 0, listed = 0; rest && i < rest->count; i++)
		if (rest->addresses[i] < (u64)PERF_CONTEXT_MAX)
			chain_add(&callchains->chain,
				  (struct call){ rest->addresses[i], PERF_RECORD_MISC_USER,
						 listed++ > 0 });
}

/* Each part of a list starts with the instruction that was interrupted; return addresses follow. */
static void add_listed(struct callchains *callchains, const struct sample *sample)
{
	struct chain *chain = &callchains->chain;
	u8 cpumode = PERF_RECORD_MISC_USER;
	bool returns = false;
	size_t listed = 0;

	for (size_t i = 0; i < sample->nr_callchain; i++) {
		u64 entry = sample->callchain[i];

		if (entry < (u64)PERF_CONTEXT_MAX) {
			chain_add(chain, (struct call){ entry, cpumode, returns });
			listed++;
		} else if (entry == PERF_CONTEXT_USER_DEFERRED && i + 1 < sample->nr_callchain) {
			add_deferred(callchains, sample->callchain[++i], sample->tid);
		} else {
			cpumode = context_cpumode(entry);
		}
		returns = entry < (u64)PERF_CONTEXT_MAX;
	}
	if (listed == (sample->event->max_stack ?: USUAL_DEPTH))
		chain->cut = CUT_DEPTH;
}

/* The CPU has kept the calls that have not returned. The user part starts at the index @user. */
static void use_branches(struct chain *chain, size_t user, const struct sample *sample)
{
	bool in_user = sample->cpumode == PERF_RECORD_MISC_USER;

	if (chain->count > user)
		chain->count = user + 1;
	else
		add_user(chain, in_user ? sample->ip : sample->branches->to);
	for (size_t i = 0; i < sample->nr_branches; i++)
		add_user(chain, sample->branches[i].from);
}

static void use_stack(struct callchains *callchains, size_t user, const struct sample *sample,
		      const struct thread *thread)
{
	struct chain *chain = &callchains->chain, *unwound = &callchains->unwound;

	unwind_stack(callchains, sample, thread, unwound);
	/* Some recorders have the kernel follow the frame pointers as well. */
	if (user + unwound->count < chain->count)
		return;
	chain->count = user;
	for (size_t i = 0; i < unwound->count; i++)
		chain_add(chain, unwound->calls[i]);
	chain->cut = unwound->cut;
}

/* An arm64 function that calls nothing makes no frame, so the frame pointers skip its caller. */
static void add_leaf_caller(struct callchains *callchains, size_t user, const struct sample *sample,
			    const struct thread *thread)
{
	struct chain *chain = &callchains->chain;
	u64 caller = unwind_leaf_caller(callchains, sample, thread, chain->calls[user].address);
	size_t after = chain->count - user - 1;

	if (!caller || (after && chain->calls[user + 1].address == caller))
		return;
	add_user(chain, 0);
	memmove(&chain->calls[user + 2], &chain->calls[user + 1], after * sizeof(*chain->calls));
	chain->calls[user + 1] = (struct call){ caller, PERF_RECORD_MISC_USER, true };
}

/*
 * The kernel does not say why it stopped following the frame pointers. It has certainly lost them if
 * it found no caller at all, or if the last one is not in any code.
 */
static void use_frame_pointers(struct callchains *callchains, size_t user,
			       const struct sample *sample, const struct thread *thread)
{
	struct chain *chain = &callchains->chain;
	const struct map *map;
	size_t last;

	if (sample->user_regs)
		add_leaf_caller(callchains, user, sample, thread);
	for (last = chain->count - 1; last > user && !chain->calls[last].address;)
		last--;
	map = machine_map(callchains->machine, thread, PERF_RECORD_MISC_USER,
			  chain->calls[last].address - 1, sample->when);
	if (!chain->cut && (last == user || !map || !map->executable))
		chain->cut = CUT_FRAME_POINTER;
}

/* Nothing calls a program's entry point, though some have no information that says so. */
static bool ends_at_entry(const struct callchains *callchains, const struct sample *sample,
			  const struct thread *thread)
{
	const struct call *last = &callchains->chain.calls[callchains->chain.count - 1];
	struct location at;

	machine_locate(callchains->machine, thread, last->cpumode, last->address - last->returns,
		       sample->when, &at);
	return at.symbol && !strcmp(at.symbol->raw_name, "_start");
}

const struct chain *callchain_of(struct callchains *callchains, const struct sample *sample,
				 const struct thread *thread)
{
	const struct event *event = sample->event;
	struct chain *chain = &callchains->chain;
	size_t user = 0;

	chain->count = 0;
	chain->cut = CUT_NONE;
	add_listed(callchains, sample);
	while (user < chain->count && chain->calls[user].cpumode != PERF_RECORD_MISC_USER)
		user++;

	if (sample->nr_branches && event->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		use_branches(chain, user, sample);
	else if (sample->user_regs && event->sample_type & PERF_SAMPLE_STACK_USER)
		use_stack(callchains, user, sample, thread);
	else if (user < chain->count && !event->decoded)
		use_frame_pointers(callchains, user, sample, thread);
	if (!chain->count)
		chain_add(chain, (struct call){ sample->ip, sample->cpumode, false });
	if (chain->cut && ends_at_entry(callchains, sample, thread))
		chain->cut = CUT_NONE;
	return chain;
}

const char *chain_cut_reason(enum chain_cut cut)
{
	static const char *const reasons[CHAIN_CUTS] = {
		[CUT_DEPTH] =
			"they are deeper than the kernel records (see the sysctl kernel.perf_event_max_stack)",
		[CUT_DEFERRED] = "the recording lacks their deferred user part",
		[CUT_FRAME_POINTER] =
			"they pass through code without frame pointers (compile with -fno-omit-frame-pointer)",
		[CUT_STACK] =
			"their copy of the stack is too small (see perf record --call-graph dwarf,SIZE)",
		[CUT_UNWIND_INFO] = "they pass through code that is missing or cannot be unwound",
		[CUT_ARCHITECTURE] = "only the stacks of arm64 and x86-64 programs can be unwound",
	};

	return reasons[cut];
}

struct callchains *callchains_new(struct perfdata *data, struct machine *machine)
{
	struct callchains *callchains = xcalloc(1, sizeof(*callchains));

	callchains->data = data;
	callchains->machine = machine;
	if (!deferred_read(&callchains->deferred, data))
		return callchains;
	callchains_free(callchains);
	return NULL;
}

void callchains_free(struct callchains *callchains)
{
	if (!callchains)
		return;
	deferred_clear(&callchains->deferred);
	table_clear(&callchains->rules, rules_free);
	free(callchains->chain.calls);
	free(callchains->unwound.calls);
	free(callchains);
}
