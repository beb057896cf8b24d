/* SPDX-License-Identifier: GPL-2.0-only */
/* One A64 function: its instructions, and what DWARF says of each. */
#ifndef REPORT_TYPES_FUNCTION_H
#define REPORT_TYPES_FUNCTION_H

#include "types/instruction.h"
#include "types/content.h"

/* The index of no instruction. */
#define NO_STEP SIZE_MAX

/**
 * struct code_step - one instruction in its function
 * @instruction: what it does
 * @address: its link-time address
 * @target: the index of the step that it branches to, or %NO_STEP
 * @continues: the next step can follow it
 * @returns: for a call, the type of the result, or NULL
 * @declared: for each register, one more than an index in &struct a64_function.declared, or 0
 */
struct code_step {
	struct a64_instruction instruction;
	u64 address;
	size_t target;
	bool continues;
	struct type *returns;
	u32 declared[A64_SP];
};

/* A base of a frame variable, beside the registers: the stack pointer at the function's entry. */
#define BASE_CFA A64_OTHER

/**
 * struct frame_variable - a variable on the stack
 * @first: the first step at which it is there
 * @end: and the step after the last
 * @type: its type
 * @offset: its distance from @base
 * @base: %BASE_CFA, %A64_FP or %A64_SP
 * @indirect: only its address is there
 * @has_slot: DWARF gives it this one place, for all of its scope
 */
struct frame_variable {
	size_t first, end;
	struct type *type;
	s64 offset;
	u8 base;
	bool indirect, has_slot;
};

/**
 * struct a64_function - one function
 * @steps: its instructions in the order of their addresses
 * @nr_steps: entries in @steps
 * @entry: the index of the one that runs first
 * @declared: what the variables in registers point to; of unknown kind where variables disagree
 * @nr_declared: entries in @declared
 * @variables: those on the stack
 * @nr_variables: entries in @variables
 */
struct a64_function {
	struct code_step *steps;
	size_t nr_steps, entry;
	struct content *declared;
	size_t nr_declared;
	struct frame_variable *variables;
	size_t nr_variables;
};

/* Return: the index of the first step at or after @address, or the number of steps. */
static inline size_t function_step(const struct a64_function *function, u64 address)
{
	size_t low = 0, high = function->nr_steps;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (function->steps[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#endif
