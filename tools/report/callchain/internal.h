/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files that put a call chain together share with each other. */
#ifndef REPORT_CALLCHAIN_INTERNAL_H
#define REPORT_CALLCHAIN_INTERNAL_H

#include <elfutils/libdw.h>

#include "callchain/callchain.h"

/* Enough for the general registers of both architectures, and for arm64's vector length. */
#define DWARF_REGISTERS 47

/* The user part of a call chain that the kernel gave later, in a record of its own. */
struct deferred_chain {
	size_t count;
	u64 addresses[];
};

/* The chains by cookie and thread, and one copy of each by its contents. */
struct deferred {
	struct table by_cookie, copies;
};

/**
 * struct frame_state - a thread as one of its functions sees it
 * @pc: where the function is
 * @values: the registers, by DWARF's numbers
 * @known: a bit for each of those that has a value
 * @stack: the sample's copy of the stack
 * @stack_start: the address of its first byte
 * @stack_exceeded: something was looked for beyond its end
 */
struct frame_state {
	u64 pc;
	u64 values[DWARF_REGISTERS];
	u64 known;
	struct cursor stack;
	u64 stack_start;
	bool stack_exceeded;
};

/* How to find the value that the caller has in the register @number. */
struct register_rule {
	int number;
	/* NULL if it cannot be found. */
	Dwarf_Op *ops;
	size_t count;
	Dwarf_Op room[3];
};

/**
 * struct rules - the way from one instruction to its function's caller
 * @frame: libdw's description, which the operations point into; NULL if the binary has none
 * @cfa: gives the caller's stack pointer, unless it is NULL
 * @nr_cfa: operations in @cfa
 * @returns: the register that has the return address
 * @is_signal: the caller was interrupted by a signal
 * @outermost: there is no caller
 * @count: entries in @changed
 * @changed: the few registers in which the caller has other values
 */
struct rules {
	Dwarf_Frame *frame;
	Dwarf_Op *cfa;
	size_t nr_cfa;
	int returns;
	bool is_signal, outermost;
	size_t count;
	struct register_rule changed[];
};

struct callchains {
	const struct perfdata *data;
	struct machine *machine;
	struct deferred deferred;
	/* The &struct rules of each binary and offset that was met lately. */
	struct table rules;
	struct chain chain, unwound;
};

/* chain.c */
void chain_add(struct chain *chain, struct call call);

/* deferred.c */
int deferred_read(struct deferred *deferred, struct perfdata *data);
const struct deferred_chain *deferred_find(const struct deferred *deferred, u64 cookie, s32 tid);
void deferred_clear(struct deferred *deferred);

/* expression.c: these return whether the @value could be found. */
bool state_register(const struct frame_state *state, u64 number, u64 *value);
bool state_load(struct frame_state *state, u64 address, u64 *value);
bool expression_value(struct frame_state *state, const Dwarf_Op *ops, size_t count, u64 cfa,
		      u64 *value);

/* rules.c: the result is for the first @registers registers, and lasts until the next call. */
const struct rules *rules_at(struct table *known, struct dso *dso, u64 offset, int registers);
void rules_free(void *rules);

/* unwind.c */
void unwind_stack(struct callchains *callchains, const struct sample *sample,
		  const struct thread *thread, struct chain *chain);
u64 unwind_leaf_caller(struct callchains *callchains, const struct sample *sample,
		       const struct thread *thread, u64 pc);

#endif
