/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample's whole call chain, in whichever way it was recorded. */
#ifndef REPORT_CALLCHAIN_CALLCHAIN_H
#define REPORT_CALLCHAIN_CALLCHAIN_H

#include "machine/machine.h"

/* Where a function was running or waiting. */
struct call {
	u64 address;
	u8 cpumode;
	/* It is a return address: that of the instruction after the call. */
	bool returns;
};

/* Why the outermost callers may be missing from a chain. */
enum chain_cut {
	CUT_NONE,
	CUT_DEPTH,
	CUT_DEFERRED,
	CUT_FRAME_POINTER,
	CUT_STACK,
	CUT_UNWIND_INFO,
	CUT_ARCHITECTURE,
	CHAIN_CUTS,
};

/* The innermost function comes first: the kernel's part, and then the user's. */
struct chain {
	struct call *calls;
	size_t count, capacity;
	enum chain_cut cut;
};

struct callchains;

/* Return: what finds the chains of @data's samples, or NULL after a message. */
struct callchains *callchains_new(struct perfdata *data, struct machine *machine);
void callchains_free(struct callchains *callchains);

/* Return: the chain of @sample, which @thread took; never empty. It lasts until the next call. */
const struct chain *callchain_of(struct callchains *callchains, const struct sample *sample,
				 const struct thread *thread);

/* Return: the reason and the remedy, as words for a message. */
const char *chain_cut_reason(enum chain_cut cut);

#endif
