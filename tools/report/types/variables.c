// SPDX-License-Identifier: GPL-2.0-only
/* Reading the location lists of a function's variables, those of its inlined functions included. */
#include <dwarf.h>

#include "types/target.h"
#include "types/variables.h"

/* In &struct code_step.declared: the first entry, which stands for variables that disagree. */
#define DISAGREEMENT 1
/* Inlined C++ nests deeply. */
#define SCOPE_DEPTH_LIMIT 256

struct variable_reader {
	struct a64_function *function;
	struct type_table *types;
	/* What DW_OP_fbreg counts from: as in &struct frame_variable, or %A64_ZERO if unknown. */
	u8 frame_base;
};

/**
 * struct variable_range - where one variable is for a while
 * @type: the variable's type
 * @attribute: its DW_AT_location
 * @scope: the function or block that it belongs to
 * @first: the first step
 * @end: and the step after the last
 * @is_parameter: it is a parameter of the function itself
 * @is_listed: the steps come from a location list, and are not simply those of @scope
 */
struct variable_range {
	struct type *type;
	Dwarf_Attribute *attribute;
	Dwarf_Die *scope;
	size_t first, end;
	bool is_parameter, is_listed;
};

static void declare(struct a64_function *function, size_t first, size_t end, u8 reg,
		    struct content content)
{
	u32 index = function->nr_declared + 1, rival = 0, winner = index;

	*ARRAY_APPEND(function->declared, function->nr_declared) = content;
	for (struct code_step *step = &function->steps[first]; step < &function->steps[end];
	     step++) {
		u32 *present = &step->declared[reg];

		if (*present != rival && *present > DISAGREEMENT) {
			const struct content *best =
				target_prefer(&function->declared[*present - 1], &content);

			winner = !best ? DISAGREEMENT : best == &content ? index : *present;
		} else if (*present != rival) {
			winner = *present ?: index;
		}
		rival = *present;
		*present = winner;
	}
}

static bool is_written_in(const struct a64_function *function, Dwarf_Die *scope, u8 reg)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0;) {
		for (size_t i = function_step(function, start);
		     i < function->nr_steps && function->steps[i].address < end; i++) {
			const struct a64_instruction *each = &function->steps[i].instruction;

			if (each->written >> reg & 1 ||
			    (each->writeback && each->sources[0].reg == reg))
				return true;
		}
	}
	return false;
}

static void in_register(struct variable_reader *reader, const struct variable_range *range, u64 reg,
			bool at_entry, struct content content)
{
	struct a64_function *function = reader->function;

	if (reg >= A64_SP || content.kind != CONTENT_POINTER)
		return;
	/* A variable that has only ever one place is said to be there even before it is assigned. */
	if (!at_entry && (range->is_listed || !is_written_in(function, range->scope, reg)))
		declare(function, range->first, range->end, reg, content);
	/* A local variable's type may hold only on one path, so it says nothing of the entry. */
	else if (range->is_parameter && reg <= A64_LAST_ARGUMENT)
		declare(function, function->entry, function->entry + 1, reg, content);
}

static void in_frame(struct variable_reader *reader, const struct variable_range *range, u8 base,
		     s64 offset, bool indirect)
{
	struct a64_function *function = reader->function;

	if (base == BASE_CFA || base == A64_FP || base == A64_SP)
		*ARRAY_APPEND(function->variables, function->nr_variables) =
			(struct frame_variable){
				range->first, range->end, range->type,	     offset,
				base,	      indirect,	  !range->is_listed,
			};
}

/* Return: what a register holds if it has the bytes of a variable from @position on. */
static struct content part_of(struct type *type, s64 position)
{
	struct content variable = content_pointer(type, true);

	variable.offset = position;
	return target_load(&variable);
}

/* Return: whether @op pushes a register's value plus @offset, now or @at_entry to the function. */
static bool read_register_value(const struct variable_range *range, Dwarf_Op *op, u64 *reg,
				s64 *offset, bool *at_entry)
{
	Dwarf_Attribute inner;
	size_t count;

	*at_entry = op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value;
	*offset = *at_entry ? 0 : op->number;
	if (*at_entry && (dwarf_getlocation_attr(range->attribute, op, &inner) ||
			  dwarf_getlocation(&inner, &op, &count) || count != 1))
		return false;
	*reg = op->atom - (*at_entry ? DW_OP_reg0 : DW_OP_breg0);
	return *reg < A64_REGISTERS && *offset == (s32)*offset;
}

/* The operations tell where the whole variable is, or if it @is_piece, its bytes from @position. */
static void read_piece(struct variable_reader *reader, const struct variable_range *range,
		       Dwarf_Op *ops, size_t count, s64 position, bool is_piece)
{
	u8 second = count > 1 ? ops[1].atom : 0;
	bool in_memory = !is_piece && (!second || second == DW_OP_deref), at_entry;
	struct content content;
	s64 offset;
	u64 reg;

	if (!count || count > 2)
		return;
	if (ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31 && !second)
		in_register(reader, range, ops->atom - DW_OP_reg0, false,
			    part_of(range->type, position));
	if (ops->atom == DW_OP_fbreg && in_memory)
		in_frame(reader, range, reader->frame_base, (s32)ops->number, second);
	if (!read_register_value(range, ops, &reg, &offset, &at_entry))
		return;
	if (in_memory && !at_entry)
		in_frame(reader, range, reg, offset, second);
	if (second == DW_OP_stack_value) {
		content = part_of(range->type, position);
		/* A computed pointer to a scalar is often to a member of something unknown. */
		content.single |= offset && content.type && content.type->kind < TYPE_RECORD;
	} else if (in_memory && !second) {
		content = content_pointer(range->type, true);
	} else {
		return;
	}
	content.offset = -offset;
	in_register(reader, range, reg, at_entry, content);
}

static void read_location(struct variable_reader *reader, struct variable_range *range, u64 start,
			  u64 end, Dwarf_Op *ops, size_t count)
{
	size_t piece = 0;
	s64 position = 0;

	range->first = function_step(reader->function, start);
	range->end = function_step(reader->function, end);
	if (range->first >= range->end)
		return;
	for (size_t i = 0; i < count; i++) {
		if (ops[i].atom == DW_OP_bit_piece)
			return;
		if (ops[i].atom != DW_OP_piece)
			continue;
		if (ops[i].number == POINTER_SIZE)
			read_piece(reader, range, ops + piece, i - piece, position, true);
		position += (u32)ops[i].number;
		piece = i + 1;
	}
	if (!piece)
		read_piece(reader, range, ops, count, 0, false);
}

static void read_variable(struct variable_reader *reader, Dwarf_Die *die, Dwarf_Die *scope,
			  bool is_parameter)
{
	Dwarf_Attribute attribute;
	struct variable_range range = {
		.attribute = dwarf_attr(die, DW_AT_location, &attribute),
		.scope = scope,
		.is_parameter = is_parameter,
	};
	Dwarf_Addr base, start, end, scope_base;
	ptrdiff_t at = 0;
	Dwarf_Op *ops;
	size_t count;

	range.type = range.attribute ? type_of(reader->types, die) : NULL;
	while (range.type &&
	       (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &ops, &count)) > 0) {
		range.is_listed = start || end != (Dwarf_Addr)-1;
		if (range.is_listed) {
			read_location(reader, &range, start, end, ops, count);
			continue;
		}
		for (ptrdiff_t part = 0;
		     (part = dwarf_ranges(scope, part, &scope_base, &start, &end)) > 0;)
			read_location(reader, &range, start, end, ops, count);
	}
}

static void read_call(struct variable_reader *reader, Dwarf_Die *site, unsigned int return_address,
		      unsigned int origin)
{
	struct a64_function *function = reader->function;
	Dwarf_Attribute attribute;
	Dwarf_Addr address;
	Dwarf_Die callee;
	struct code_step *step;

	if (dwarf_formaddr(dwarf_attr(site, return_address, &attribute), &address) ||
	    !dwarf_formref_die(dwarf_attr(site, origin, &attribute), &callee) ||
	    dwarf_tag(&callee) != DW_TAG_subprogram)
		return;
	address -= A64_INSTRUCTION_SIZE;
	step = &function->steps[MIN(function_step(function, address), function->nr_steps - 1)];
	if (step->address != address || step->instruction.operation != A64_CALL)
		return;
	step->returns = type_of(reader->types, &callee);
	step->continues &= !dwarf_hasattr_integrate(&callee, DW_AT_noreturn);
}

static void read_scope(struct variable_reader *reader, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	if (depth == SCOPE_DEPTH_LIMIT)
		return;
	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_formal_parameter:
			read_variable(reader, &die, scope, !depth);
			break;
		case DW_TAG_variable:
			read_variable(reader, &die, scope, false);
			break;
		case DW_TAG_call_site:
			read_call(reader, &die, DW_AT_call_return_pc, DW_AT_call_origin);
			break;
		case DW_TAG_GNU_call_site:
			read_call(reader, &die, DW_AT_low_pc, DW_AT_abstract_origin);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_inlined_subroutine:
			read_scope(reader, &die, depth + 1);
			break;
		}
	}
}

static u8 frame_base(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(die, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &count) || count != 1)
		return A64_ZERO;
	if (ops->atom == DW_OP_reg29 || ops->atom == DW_OP_reg31)
		return ops->atom - DW_OP_reg0;
	return ops->atom == DW_OP_call_frame_cfa ? BASE_CFA : A64_ZERO;
}

void variables_read(struct a64_function *function, Dwarf_Die *die, struct type_table *types)
{
	struct variable_reader reader = { function, types, frame_base(die) };

	*ARRAY_APPEND(function->declared, function->nr_declared) = content_any(CONTENT_UNKNOWN);
	read_scope(&reader, die, 0);
}
