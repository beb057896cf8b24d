/* SPDX-License-Identifier: GPL-2.0-only */
/* What one instruction does to the knowledge of registers and stack. */
#ifndef REPORT_TYPES_EXECUTE_H
#define REPORT_TYPES_EXECUTE_H

#include "types/function.h"
#include "types/state.h"
#include "types/statics.h"
#include "types/data_type.h"

/* Receives the type that the load or store at a link-time @address accesses. */
typedef void access_fn(void *context, u64 address, const struct data_type *type);

/**
 * struct execution - what lasts from one instruction of a function to the next
 * @function: the function
 * @statics: its binary's variables
 * @lowest_sp: the stack pointer in the function's body, as in a %CONTENT_FRAME
 * @sp_varies: the function also moves the stack pointer by amounts that are not known
 * @saved: where the caller's value of each register is kept in the frame, or 0
 * @found: is told of each access whose type is known, unless it is NULL
 * @context: for @found
 */
struct execution {
	const struct a64_function *function;
	struct statics *statics;
	s64 lowest_sp;
	bool sp_varies;
	s64 saved[A64_REGISTERS];
	access_fn *found;
	void *context;
};

/* Return: the state at the function's entry. */
struct known_state *execute_entry(void);

/* Prepares @state for the step @index, at which paths may have met. */
void execute_block_start(struct known_state *state, size_t index);

/* Moves @state from before the step @index to after it. */
void execute_step(struct execution *execution, struct known_state *state, size_t index);

#endif
