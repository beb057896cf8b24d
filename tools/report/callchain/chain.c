// SPDX-License-Identifier: GPL-2.0-only
/*
 * Putting a call chain together. The kernel always lists its own part. The user part follows in that
 * list, or comes in a later record, or is in the branch records, or must be unwound from a copy of
 * the stack.
 */
#include "callchain/internal.h"

/* The default of kernel.perf_event_max_stack. */
#define USUAL_DEPTH 127

void chain_add(struct chain *chain, u64 address, u8 cpumode)
{
	if (chain->count == chain->capacity) {
		chain->capacity = MAX(chain->capacity * 2, 64);
		chain->calls = xreallocarray(chain->calls, chain->capacity, sizeof(*chain->calls));
	}
	chain->calls[chain->count++] = (struct call){ address, cpumode };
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
	for (size_t i = 0; rest && i < rest->count; i++)
		if (rest->addresses[i] < (u64)PERF_CONTEXT_MAX)
			chain_add(&callchains->chain, rest->addresses[i], PERF_RECORD_MISC_USER);
}

static void add_listed(struct callchains *callchains, const struct sample *sample)
{
	struct chain *chain = &callchains->chain;
	u8 cpumode = PERF_RECORD_MISC_USER;

	for (size_t i = 0; i < sample->nr_callchain; i++) {
		u64 entry = sample->callchain[i];

		if (entry == PERF_CONTEXT_USER_DEFERRED && i + 1 < sample->nr_callchain)
			add_deferred(callchains, sample->callchain[++i], sample->tid);
		else if (entry >= (u64)PERF_CONTEXT_MAX)
			cpumode = context_cpumode(entry);
		else
			chain_add(chain, entry, cpumode);
	}
	if (chain->count == (sample->event->max_stack ?: USUAL_DEPTH))
		chain->cut = CUT_DEPTH;
}

/* The CPU has kept the calls that have not returned. The user part starts at the index @user. */
static void use_branches(struct chain *chain, size_t user, const struct sample *sample)
{
	bool in_user = sample->cpumode == PERF_RECORD_MISC_USER;

	if (chain->count > user)
		chain->count = user + 1;
	else
		chain_add(chain, in_user ? sample->ip : sample->branches->to,
			  PERF_RECORD_MISC_USER);
	for (size_t i = 0; i < sample->nr_branches; i++)
		chain_add(chain, sample->branches[i].from, PERF_RECORD_MISC_USER);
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
		chain_add(chain, unwound->calls[i].address, PERF_RECORD_MISC_USER);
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
	chain_add(chain, 0, 0);
	memmove(&chain->calls[user + 2], &chain->calls[user + 1], after * sizeof(*chain->calls));
	chain->calls[user + 1] = (struct call){ caller - 1, PERF_RECORD_MISC_USER };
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
	else if (sample->user_regs && user < chain->count)
		add_leaf_caller(callchains, user, sample, thread);
	return chain;
}

const char *chain_cut_reason(enum chain_cut cut)
{
	static const char *const reasons[CHAIN_CUTS] = {
		[CUT_DEPTH] = "they are deeper than the sysctl kernel.perf_event_max_stack allowed",
		[CUT_DEFERRED] = "the recording lacks their deferred user part",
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
	table_clear(&callchains->frames, free);
	free(callchains->chain.calls);
	free(callchains->unwound.calls);
	free(callchains);
}
