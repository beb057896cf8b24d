/* SPDX-License-Identifier: GPL-2.0-only */
/* The instructions that Capstone 4 does not know, and the fields of an instruction's word. */
#ifndef REPORT_TYPES_A64_EXTENSIONS_H
#define REPORT_TYPES_A64_EXTENSIONS_H

#include "types/instruction.h"

static inline u32 a64_bits(u32 word, unsigned int high, unsigned int low)
{
	return word >> low & ((2U << (high - low)) - 1);
}

/* Return: the bit for &struct a64_instruction.written of the register field at the bit @low. */
static inline u32 a64_field_bit(u32 word, unsigned int low)
{
	return 1U << a64_bits(word, low + 4, low) & ~(1U << A64_SP);
}

static inline struct a64_operand a64_register(u8 reg, s64 scale)
{
	return (struct a64_operand){ .reg = reg, .scale = scale };
}

static inline struct a64_operand a64_constant(s64 constant)
{
	return (struct a64_operand){ .reg = A64_ZERO, .constant = constant };
}

/* Return: whether @word is one of those instructions, and @instruction has been filled in. */
bool a64_decode_extension(u32 word, struct a64_instruction *instruction);

#endif
