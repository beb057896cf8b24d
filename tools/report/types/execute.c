// SPDX-License-Identifier: GPL-2.0-only
/* Following pointers through one instruction, and finding what a load or store accesses. */
#include "types/execute.h"
#include "types/target.h"

/* An SVE vector has at most this many bytes, and an instruction stores at most four. */
#define LONGEST_STORE (4 * 256)

/* Saving and restoring the caller's registers. The name is perf's. */
static const struct data_type stack_operation = { .name = "(stack operation)", .is_pseudo = true };

/* Each register has an origin of its own at the entry, and before and after each step. */
static u32 entry_origin(u8 reg)
{
	return reg + 1;
}

static u32 step_origin(size_t index, bool after, u8 reg)
{
	return (2 * index + after + 1) * A64_REGISTERS + entry_origin(reg);
}

struct known_state *execute_entry(void)
{
	struct known_state *state = state_new();

	for (int reg = 0; reg < A64_SP; reg++)
		state->registers[reg].origin = entry_origin(reg);
	state->registers[A64_SP] = content_exact(CONTENT_FRAME, 0);
	return state;
}

static void give_origin(struct content *content, u32 origin)
{
	if (content->stride && !content->origin)
		content->origin = origin;
}

void execute_block_start(struct known_state *state, size_t index)
{
	for (int reg = 0; reg < A64_SP; reg++)
		give_origin(&state->registers[reg], step_origin(index, false, reg));
	if (!content_is_exact(&state->registers[A64_SP], CONTENT_FRAME))
		state->registers[A64_SP] = content_any(CONTENT_UNKNOWN);
}

/* Return: what is known of a value that has been followed as @content and is @declared too. */
static struct content refine(const struct content *content, const struct content *declared)
{
	struct content result = *declared;

	/* A null pointer may share its register with an index, and a fixed address says more. */
	if (content->kind == CONTENT_NUMBER || content_is_exact(content, CONTENT_FRAME) ||
	    content_is_exact(content, CONTENT_STATIC))
		return *content;
	if (content->kind != CONTENT_POINTER || declared->kind != CONTENT_POINTER)
		return result;
	if (target_prefer(content, declared) == content)
		return *content;
	/* A variable that has moved on by whole objects shows that they form an array. */
	if (same_type(content->type, declared->type) && declared->type->size) {
		s64 stride = greatest_common_divisor(content->stride,
						     content->offset - declared->offset);

		result.stride = stride % declared->type->size ? 0 : stride;
		result.input_stride = result.stride;
		result.single &= !result.stride || content->single;
	}
	return result;
}

/* DWARF names one register for a variable, and copies of it may have been made already. */
static void type_copies(struct known_state *state, const struct content *was,
			const struct content *is)
{
	for (struct content *each = state->registers; each < state->registers + A64_SP; each++)
		if (each->kind == CONTENT_UNKNOWN && each->origin == was->origin &&
		    each->stride == 1)
			*each = content_add(*is, content_number(each->offset - was->offset));
}

static void apply_declarations(const struct a64_function *function, const struct code_step *step,
			       struct known_state *state)
{
	for (int reg = 0; reg < A64_SP; reg++) {
		struct content *content = &state->registers[reg], was;

		if (!step->declared[reg])
			continue;
		was = *content;
		*content = refine(&was, &function->declared[step->declared[reg] - 1]);
		if (was.kind == CONTENT_UNKNOWN && was.origin && was.stride == 1 &&
		    content->kind == CONTENT_POINTER)
			type_copies(state, &was, content);
	}
}

static struct content evaluate(const struct known_state *state, const struct a64_operand *operand)
{
	struct content content;

	if (operand->reg == A64_ZERO)
		return content_number(operand->constant);
	content = operand->reg < A64_REGISTERS ? state->registers[operand->reg] :
						 content_any(CONTENT_NUMBER);
	if (operand->reg == A64_FEW_BITS)
		content.input_stride = 0;
	if (operand->narrow)
		content = content_narrow(content);
	if (operand->scale != 1)
		content = content_multiply(content, content_number(operand->scale));
	return operand->constant ? content_add(content, content_number(operand->constant)) :
				   content;
}

static struct content add_operand(const struct known_state *state, struct content a,
				  struct a64_operand b)
{
	if (b.reg == A64_ZERO || b.scale >= 0)
		return content_add(a, evaluate(state, &b));
	b.scale = -(u64)b.scale;
	return content_subtract(a, evaluate(state, &b));
}

/* The constants of an operation on 32 bits are taken as ints. */
static struct a64_operand source_of(const struct a64_instruction *instruction, size_t index)
{
	struct a64_operand operand = instruction->sources[index];

	if (instruction->narrow)
		operand.constant = (s32)operand.constant;
	return operand;
}

static struct content compute(const struct known_state *state,
			      const struct a64_instruction *instruction)
{
	struct a64_operand first = source_of(instruction, 0), second = source_of(instruction, 1);
	struct a64_operand third = source_of(instruction, 2);
	struct content a = evaluate(state, &first), b = evaluate(state, &second);

	switch (instruction->operation) {
	case A64_ADD:
		return add_operand(state, a, second);
	case A64_MULTIPLY_ADD:
		if (first.scale >= 0)
			return content_add(evaluate(state, &third), content_multiply(a, b));
		first.scale = 1;
		return content_subtract(evaluate(state, &third),
					content_multiply(evaluate(state, &first), b));
	case A64_SELECT:
		content_merge(&a, &b, false);
		return a;
	case A64_AND:
		return second.reg == A64_ZERO ? content_and(a, second.constant) :
						content_and(b.kind == CONTENT_NUMBER ? a : b, -1);
	case A64_OR:
		if (second.reg == A64_ZERO)
			return content_or(a, second.constant);
		return first.reg == A64_ZERO ? b : content_any(CONTENT_UNKNOWN);
	case A64_INSERT:
		return content_is_exact(&a, CONTENT_NUMBER) ?
			       content_number((a.offset & second.constant) | third.constant) :
			       content_any(CONTENT_DISTANCE);
	case A64_ADDRESS:
		return content_exact(CONTENT_STATIC, instruction->address);
	default:
		return content_any(CONTENT_UNKNOWN);
	}
}

static void assign(struct execution *execution, struct known_state *state, size_t index, u8 reg,
		   struct content content)
{
	if (reg >= A64_REGISTERS)
		return;
	if (reg != A64_SP) {
		give_origin(&content, step_origin(index, true, reg));
	} else if (content_is_exact(&content, CONTENT_FRAME)) {
		execution->lowest_sp = MIN(execution->lowest_sp, content.offset);
	} else {
		execution->sp_varies |= state->registers[A64_SP].kind == CONTENT_FRAME;
		content = content_any(CONTENT_UNKNOWN);
	}
	state->registers[reg] = content;
}

/* Return: whether it is known where in the frame @variable @starts. */
static bool place_variable(const struct execution *execution, const struct known_state *state,
			   const struct frame_variable *variable, s64 *start)
{
	const struct content *fp = &state->registers[A64_FP];

	*start = variable->offset;
	if (variable->base == BASE_CFA)
		return true;
	/* DWARF means the stack pointer of the body, also in the prologue and the epilogue. */
	*start += variable->base == A64_SP ? execution->lowest_sp : fp->offset;
	return variable->base == A64_SP ? !execution->sp_varies :
					  content_is_exact(fp, CONTENT_FRAME);
}

static bool is_live(const struct frame_variable *variable, size_t index)
{
	return index >= variable->first && index < variable->end;
}

static bool same_scalars(const struct type *a, const struct type *b)
{
	return a->kind == TYPE_ARRAY && b->kind == TYPE_ARRAY && a->element->kind < TYPE_RECORD &&
	       same_type(a->element, b->element);
}

/*
 * Return: whether another variable than that of @pointer could be meant by @address.
 *
 * Variables of different blocks may have one slot. Compilers also merge the code of two blocks where
 * it is the same, and DWARF then gives it to only one of them, so scopes do not tell which is meant.
 */
static bool is_ambiguous(const struct execution *execution, const struct known_state *state,
			 const struct content *address, const struct content *pointer)
{
	const struct a64_function *function = execution->function;

	for (size_t i = 0; i < function->nr_variables; i++) {
		const struct frame_variable *variable = &function->variables[i];
		struct content other;
		s64 start;

		if (!variable->has_slot || variable->indirect ||
		    !place_variable(execution, state, variable, &start))
			continue;
		other = content_within(*address, variable->type, start);
		if ((u64)other.offset < variable->type->size) {
			if (!target_encloses(pointer, &other) && !target_encloses(&other, pointer))
				return true;
		} else if (target_may_index(address, variable->type, start) &&
			   !same_scalars(variable->type, pointer->type)) {
			return true;
		}
	}
	return false;
}

/*
 * Return: a frame @address as a pointer into its variable, or an unknown content. If only the
 * address of a variable is there, @loaded receives that.
 */
static struct content frame_pointer(const struct execution *execution,
				    const struct known_state *state, size_t index,
				    const struct content *address, struct content *loaded)
{
	const struct a64_function *function = execution->function;
	struct content best = content_any(CONTENT_UNKNOWN);

	for (size_t i = 0; i < function->nr_variables; i++) {
		const struct frame_variable *variable = &function->variables[i];
		struct content pointer;
		s64 start;

		if (!is_live(variable, index) ||
		    !place_variable(execution, state, variable, &start))
			continue;
		if (variable->indirect && start == address->offset && !address->stride)
			*loaded = content_pointer(variable->type, true);
		if (variable->indirect || (u64)(address->offset - start) >= variable->type->size)
			continue;
		/* Variables share a place if one is a copy of part of the other, or if one is dead. */
		pointer = content_within(*address, variable->type, start);
		if (best.kind != CONTENT_POINTER || target_encloses(&pointer, &best))
			best = pointer;
		else if (!target_encloses(&best, &pointer))
			return content_any(CONTENT_UNKNOWN);
	}
	if (best.kind == CONTENT_POINTER && is_ambiguous(execution, state, address, &best))
		return content_any(CONTENT_UNKNOWN);
	return best;
}

static struct content load(const struct execution *execution, const struct known_state *state,
			   size_t index, const struct content *address)
{
	struct content pointer = *address, loaded = content_any(CONTENT_UNKNOWN);
	const struct content *spill = NULL;

	if (address->kind == CONTENT_FRAME) {
		pointer = frame_pointer(execution, state, index, address, &loaded);
		spill = address->stride ? NULL : state_spill(state, address->offset);
	} else if (address->kind == CONTENT_STATIC) {
		u64 entry = statics_got_entry(execution->statics, address->offset);

		if (entry && !address->stride)
			return content_exact(CONTENT_STATIC, entry);
		pointer = statics_pointer(execution->statics, *address);
	}
	if (loaded.kind != CONTENT_POINTER)
		loaded = target_load(&pointer);
	if (spill)
		return loaded.kind == CONTENT_POINTER ? refine(spill, &loaded) : *spill;
	return loaded;
}

/* Fortran's ALLOCATE stores what malloc() returned in a descriptor, and goes on using the register. */
static void type_allocation(const struct execution *execution, struct known_state *state,
			    size_t index, struct content address, u8 reg)
{
	struct content was = state->registers[reg], is;

	if (was.kind != CONTENT_UNKNOWN || !was.origin || was.stride != 1)
		return;
	if (address.kind == CONTENT_FRAME)
		address = frame_pointer(execution, state, index, &address, &is);
	else if (address.kind == CONTENT_STATIC)
		address = statics_pointer(execution->statics, address);
	is = target_load(&address);
	if (is.kind == CONTENT_POINTER && is.type->is_described)
		type_copies(state, &was, &is);
}

static void store(struct execution *execution, struct known_state *state,
		  const struct content *address, const struct a64_access *access, u8 reg)
{
	struct content zero = content_number(0);
	const struct content *content = reg < A64_SP	? &state->registers[reg] :
					reg == A64_ZERO ? &zero :
							  NULL;

	if (reg >= A64_FIRST_CALLEE_SAVED && reg < A64_SP && content->origin == entry_origin(reg) &&
	    content_is_exact(address, CONTENT_FRAME))
		execution->saved[reg] = address->offset;
	state_store(state, address,
		    access->vector && access->size != 16 ? LONGEST_STORE : access->size, content);
}

static bool is_saved_register(const struct execution *execution, const struct content *address)
{
	for (int reg = A64_FIRST_CALLEE_SAVED; reg < A64_SP; reg++)
		if (execution->saved[reg] && execution->saved[reg] == address->offset)
			return content_is_exact(address, CONTENT_FRAME);
	return false;
}

/* A static variable is not reported, because the sample's data address tells it exactly. */
static void report_access(const struct execution *execution, const struct known_state *state,
			  size_t index, struct content address)
{
	const struct code_step *step = &execution->function->steps[index];
	struct data_type type;
	struct content unused;

	if (is_saved_register(execution, &address)) {
		execution->found(execution->context, step->address, &stack_operation);
		return;
	}
	if (address.kind == CONTENT_FRAME)
		address = frame_pointer(execution, state, index, &address, &unused);
	if (target_describe(&address, &step->instruction.access, &type))
		execution->found(execution->context, step->address, &type);
}

static void forget_written(struct execution *execution, struct known_state *state, size_t index)
{
	for (u32 left = execution->function->steps[index].instruction.written; left;
	     left &= left - 1)
		assign(execution, state, index, __builtin_ctz(left), content_any(CONTENT_UNKNOWN));
}

static void execute_access(struct execution *execution, struct known_state *state, size_t index)
{
	const struct a64_instruction *instruction = &execution->function->steps[index].instruction;
	const struct a64_access *access = &instruction->access;
	struct content base = evaluate(state, &instruction->sources[0]);
	struct content address = add_operand(state, base, instruction->sources[1]);
	struct content moved = add_operand(state, base, instruction->step);
	struct content loaded[ARRAY_SIZE(instruction->data)];
	bool loads = instruction->operation == A64_LOAD;

	if (execution->found)
		report_access(execution, state, index, address);
	for (size_t i = 0; i < access->count; i++) {
		u8 reg = i < ARRAY_SIZE(loaded) ? instruction->data[i] : A64_OTHER;

		if (!loads && reg < A64_SP)
			type_allocation(execution, state, index, address, reg);
		if (!loads)
			store(execution, state, &address, access, reg);
		else if (reg < A64_SP)
			loaded[i] = load(execution, state, index, &address);
		address = content_add(address, content_number(access->size));
	}
	forget_written(execution, state, index);
	for (size_t i = 0; loads && i < MIN(access->count, ARRAY_SIZE(loaded)); i++)
		if (instruction->data[i] < A64_SP)
			assign(execution, state, index, instruction->data[i], loaded[i]);
	/* What has fewer bits than a pointer is a number. */
	for (u32 left = instruction->written; access->size < POINTER_SIZE && left; left &= left - 1)
		state->registers[__builtin_ctz(left)].kind = CONTENT_NUMBER;
	if (instruction->writeback)
		assign(execution, state, index, instruction->sources[0].reg, moved);
}

static void execute_call(struct execution *execution, struct known_state *state, size_t index)
{
	struct type *returns = execution->function->steps[index].returns;
	struct content result = content_pointer(returns, true);

	forget_written(execution, state, index);
	state_forget_exposed(state);
	if (returns && returns->kind < TYPE_RECORD)
		assign(execution, state, index, 0, target_load(&result));
}

static void execute_arithmetic(struct execution *execution, struct known_state *state, size_t index)
{
	const struct a64_instruction *instruction = &execution->function->steps[index].instruction;
	struct content result = compute(state, instruction);
	u8 reg = instruction->result;

	if (result.kind == CONTENT_FRAME && reg != A64_SP && reg != A64_FP)
		state->exposed = MIN(state->exposed, result.offset);
	assign(execution, state, index, reg, instruction->narrow ? content_narrow(result) : result);
}

void execute_step(struct execution *execution, struct known_state *state, size_t index)
{
	const struct code_step *step = &execution->function->steps[index];
	enum a64_operation operation = step->instruction.operation;

	apply_declarations(execution->function, step, state);
	if (operation == A64_LOAD || operation == A64_STORE)
		execute_access(execution, state, index);
	else if (operation == A64_CALL)
		execute_call(execution, state, index);
	else if (step->instruction.result != A64_ZERO)
		execute_arithmetic(execution, state, index);
	else
		forget_written(execution, state, index);
}
