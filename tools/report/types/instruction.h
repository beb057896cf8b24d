/* SPDX-License-Identifier: GPL-2.0-only */
/* A64 instructions, reduced to what they do to the general registers, to memory and to the flow. */
#ifndef REPORT_TYPES_INSTRUCTION_H
#define REPORT_TYPES_INSTRUCTION_H

#include "common/containers.h"

#define A64_INSTRUCTION_SIZE 4

/* x0 to x30 have their own numbers, which are also DWARF's. */
enum {
	A64_LAST_ARGUMENT = 7,
	A64_FIRST_CALLEE_SAVED = 19,
	A64_FP = 29,
	A64_LR,
	A64_SP,
	A64_REGISTERS,
	/* The zero register, or no register at all. */
	A64_ZERO = A64_REGISTERS,
	/* A vector register, or anything else whose contents are not followed. */
	A64_OTHER,
	/* As an operand: a few bits that have been cut out of a register. */
	A64_FEW_BITS,
};

/* The operations are written with the members of &struct a64_instruction; a, b and c are @sources. */
enum a64_operation {
	/* It does nothing of interest, except to the registers in @written. */
	A64_PLAIN,
	/* The "nop" that pads code. */
	A64_PADDING,
	/* result = a * b + c */
	A64_MULTIPLY_ADD,
	/* result = a + b */
	A64_ADD,
	/* result = a or b, by a condition */
	A64_SELECT,
	/* result = a & b, and a | b */
	A64_AND,
	A64_OR,
	/* result = a & b | c, as MOVK does */
	A64_INSERT,
	/* result = @address */
	A64_ADDRESS,
	/* These move @data from or to the address a + b. */
	A64_LOAD,
	A64_STORE,
	/* To @address, always or by a condition. */
	A64_JUMP,
	A64_BRANCH,
	/* To an address in a register. */
	A64_INDIRECT_JUMP,
	A64_CALL,
	/* A return or a trap: the next instruction does not follow. */
	A64_END,
};

/**
 * struct a64_operand - the value (@reg * @scale + @constant)
 * @reg: a general register; %A64_ZERO; %A64_FEW_BITS; or %A64_OTHER for an integer that is not known
 * @narrow: only the register's lower 32 bits are used
 * @scale: what the register is multiplied by
 * @constant: what is added then
 */
struct a64_operand {
	u8 reg;
	bool narrow;
	s64 scale, constant;
};

/**
 * struct a64_access - how a load or store uses memory
 * @size: the bytes of each register, or of each element if it is @vector
 * @count: how many such pieces lie side by side
 * @vector: it moves SIMD elements whose @size need not be that of the data
 * @floating: the code beside it computes with the first piece as a floating-point number
 */
struct a64_access {
	u8 size, count;
	bool vector, floating;
};

/**
 * struct a64_instruction - one instruction
 * @operation: what it does
 * @written: a bit for every register that it may change, apart from the base of a load or store
 * @result: the register that an arithmetic operation writes
 * @narrow: that result has 32 bits
 * @sources: its operands
 * @address: the link-time address that it names, or 0
 * @access: for a load or store
 * @data: the 64-bit general register that each piece goes to or comes from, or %A64_OTHER
 * @first_vector: a bit for the SIMD register that is its first operand, if there is one
 * @vectors: a bit for every SIMD register that it may use
 * @computes_floats: it takes all of those for floating-point numbers
 * @writeback: the base register, which is a, has @step added afterwards
 * @step: see @writeback
 */
struct a64_instruction {
	enum a64_operation operation;
	u32 written;
	u8 result;
	bool narrow;
	struct a64_operand sources[3];
	u64 address;
	struct a64_access access;
	u8 data[2];
	u32 first_vector, vectors;
	bool computes_floats, writeback;
	struct a64_operand step;
};

#endif
