// SPDX-License-Identifier: GPL-2.0-only
/* Decoding a function, which may lie in several ranges of addresses. */
#include "symbols/linkage.h"
#include "types/code.h"

/* A longer function, of over 1 MiB, would take too much memory. */
#define MOST_STEPS (256 * 1024)
/* How many instructions are searched for the use of a register. */
#define USE_DISTANCE 32

/* Compilers call these on their own, and then DWARF need not say that they do not return. */
static bool never_returns(struct dso *dso, u64 address)
{
	static const char *const names[] = {
		"abort",	 "__assert_fail",  "__stack_chk_fail",	     "__cxa_throw",
		"__cxa_rethrow", "_Unwind_Resume", "__clang_call_terminate",
	};
	const struct symbol *symbol;
	size_t length;
	u64 offset;

	symbol = dso_offset(dso, address, &offset) ? dso_symbol(dso, offset) : NULL;
	length = symbol ? strcspn(symbol->raw_name, "@") : 0;
	for (size_t i = 0; length && i < ARRAY_SIZE(names); i++)
		if (!strncmp(symbol->raw_name, names[i], length) && !names[i][length])
			return true;
	return false;
}

static bool continues(struct dso *dso, const struct a64_instruction *instruction)
{
	switch (instruction->operation) {
	case A64_JUMP:
	case A64_INDIRECT_JUMP:
	case A64_END:
		return false;
	case A64_CALL:
		return !instruction->address || !never_returns(dso, instruction->address);
	default:
		return true;
	}
}

static bool decode_range(struct a64_function *function, struct dso *dso, const struct extent *range,
			 struct a64_decoder *decoder)
{
	u64 count = (range->end - range->start) / A64_INSTRUCTION_SIZE, offset, size;
	const u8 *code =
		dso_offset(dso, range->start, &offset) ? dso_bytes(dso, offset, &size) : NULL;
	struct code_step *step;

	if (!code || !count || size < range->end - range->start ||
	    count > MOST_STEPS - function->nr_steps)
		return false;
	function->steps = xreallocarray(function->steps, function->nr_steps + count, sizeof(*step));
	for (u64 i = 0; i < count; i++, code += A64_INSTRUCTION_SIZE) {
		step = &function->steps[function->nr_steps++];
		*step = (struct code_step){ .address = range->start + i * A64_INSTRUCTION_SIZE };
		a64_decode(decoder, code, step->address, &step->instruction);
		step->continues = i + 1 < count && continues(dso, &step->instruction);
	}
	return true;
}

/* Looks at the next use of the register that a load fills, or the last of the one that is stored. */
static bool moves_floats(const struct a64_function *function, size_t index)
{
	const struct a64_instruction *access = &function->steps[index].instruction;
	size_t direction = access->operation == A64_LOAD ? 1 : -1;

	for (size_t left = USE_DISTANCE; left && (index += direction) < function->nr_steps;
	     left--) {
		const struct code_step *step = &function->steps[index];

		if (!step->continues || step->instruction.operation == A64_CALL)
			break;
		if (step->instruction.vectors & access->first_vector)
			return step->instruction.computes_floats;
	}
	return false;
}

static size_t step_at(const struct a64_function *function, u64 address)
{
	size_t index = function_step(function, address);

	return index < function->nr_steps && function->steps[index].address == address ? index :
											 NO_STEP;
}

bool function_decode(struct a64_function *function, struct dso *dso, Dwarf_Die *die,
		     struct a64_decoder *decoder)
{
	struct extents ranges = { 0 };
	bool decoded = true;
	Dwarf_Addr entry;

	extents_add_code(&ranges, die);
	/* Without DW_AT_entry_pc or DW_AT_low_pc, a function starts with its first range. */
	if (dwarf_entrypc(die, &entry))
		entry = ranges.count ? ranges.list->start : 0;
	extents_sort(&ranges);
	for (size_t i = 0; decoded && i < ranges.count; i++)
		decoded = decode_range(function, dso, &ranges.list[i], decoder);
	free(ranges.list);

	for (size_t i = 0; i < function->nr_steps; i++) {
		struct code_step *step = &function->steps[i];
		enum a64_operation operation = step->instruction.operation;

		if (step->instruction.first_vector && step->instruction.access.size)
			step->instruction.access.floating = moves_floats(function, i);
		step->target = operation == A64_JUMP || operation == A64_BRANCH ?
				       step_at(function, step->instruction.address) :
				       NO_STEP;
	}
	function->entry = step_at(function, entry);
	return decoded && function->entry != NO_STEP;
}
