// SPDX-License-Identifier: GPL-2.0-only
/*
 * Evaluating the DWARF expressions that libdw makes of call frame information. The operations are
 * those that compilers, linkers and C libraries use there; any other fails.
 */
#include <dwarf.h>

#include "callchain/internal.h"

#define DEEPEST 16

bool state_register(const struct frame_state *state, u64 number, u64 *value)
{
	if (number >= DWARF_REGISTERS || !(state->known >> number & 1))
		return false;
	*value = state->values[number];
	return true;
}

bool state_load(struct frame_state *state, u64 address, u64 *value)
{
	struct cursor c = state->stack;

	cursor_bytes(&c, address - state->stack_start);
	*value = cursor_u64(&c);
	state->stack_exceeded |= c.overrun && address >= state->stack_start;
	return !c.overrun;
}

/* Return: whether @op pushes a value without taking any, and that @value is known. */
static bool operand(const struct frame_state *state, const Dwarf_Op *op, u64 cfa, u64 *value)
{
	u64 base = 0, offset = op->number;
	bool known = true;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		offset = op->atom - DW_OP_lit0;
		break;
	case DW_OP_const1u ... DW_OP_consts:
		break;
	case DW_OP_call_frame_cfa:
		offset = cfa;
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		known = state_register(state, op->atom - DW_OP_breg0, &base);
		break;
	case DW_OP_bregx:
		known = state_register(state, op->number, &base);
		offset = op->number2;
		break;
	case DW_OP_regx:
		return state_register(state, op->number, value);
	default:
		return false;
	}
	*value = base + offset;
	return known;
}

/* Return: whether @atom takes two values; if so, @left has become the result. */
static bool combine(u8 atom, u64 *left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return false;
	}
}

bool expression_value(struct frame_state *state, const Dwarf_Op *ops, size_t count, u64 cfa,
		      u64 *value)
{
	u64 stack[DEEPEST];
	size_t depth = 0;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		u64 *top = depth ? &stack[depth - 1] : NULL;

		if (top && op->atom == DW_OP_plus_uconst) {
			*top += op->number;
		} else if (top && op->atom == DW_OP_deref) {
			if (!state_load(state, *top, top))
				return false;
		} else if ((top && op->atom == DW_OP_drop) ||
			   (depth > 1 && combine(op->atom, top - 1, *top))) {
			depth--;
		} else if (op->atom != DW_OP_stack_value) {
			if (depth == DEEPEST || !operand(state, op, cfa, &stack[depth++]))
				return false;
		}
	}
	if (depth)
		*value = stack[depth - 1];
	return depth;
}
