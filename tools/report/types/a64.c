// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decoding A64 with Capstone, version 4 or 5. Its lists of written registers are not used, because
 * they have faults: CMP is said to write its first operand, and SVC to write x30 but not x0.
 *
 * The library is loaded only here. Relocating its tables takes 3 MiB, which few reports need.
 */
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <endian.h>
#include <string.h>

#include "common/message.h"
#include "types/a64.h"
#include "types/a64_extensions.h"

#define CALLER_SAVED (((1U << A64_FIRST_CALLEE_SAVED) - 1) | 1U << A64_LR)

#define QUOTED(text) #text
#define LIBRARY_NAME(major) "libcapstone.so." QUOTED(major)

/* The library's function cs_<name>, with its own type. */
#define CAPSTONE(decoder, name) ((typeof(&cs_##name))dlsym((decoder)->library, "cs_" #name))

struct a64_decoder {
	void *library;
	typeof(&cs_disasm_iter) disassemble;
	csh handle;
	cs_insn *decoded;
};

struct a64_decoder *a64_decoder_new(void)
{
	struct a64_decoder *decoder = xcalloc(1, sizeof(*decoder));
	cs_err error;

	decoder->library = dlopen(LIBRARY_NAME(CS_API_MAJOR), RTLD_LAZY);
	if (!decoder->library)
		die("finding data types needs the library Capstone: %s", dlerror());
	error = CAPSTONE(decoder, open)(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &decoder->handle);
	if (error)
		die("Capstone cannot decode A64: %s", CAPSTONE(decoder, strerror)(error));
	CAPSTONE(decoder, option)(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
	decoder->disassemble = CAPSTONE(decoder, disasm_iter);
	decoder->decoded = CAPSTONE(decoder, malloc)(decoder->handle);
	if (!decoder->decoded)
		die("out of memory");
	return decoder;
}

void a64_decoder_free(struct a64_decoder *decoder)
{
	CAPSTONE(decoder, free)(decoder->decoded, 1);
	CAPSTONE(decoder, close)(&decoder->handle);
	dlclose(decoder->library);
	free(decoder);
}

static bool is_narrow(unsigned int reg)
{
	return (reg >= ARM64_REG_W0 && reg <= ARM64_REG_W30) || reg == ARM64_REG_WZR ||
	       reg == ARM64_REG_WSP;
}

static u8 register_number(unsigned int reg)
{
	switch (reg) {
	case ARM64_REG_X0 ... ARM64_REG_X28:
		return reg - ARM64_REG_X0;
	case ARM64_REG_W0 ... ARM64_REG_W30:
		return reg - ARM64_REG_W0;
	case ARM64_REG_X29:
		return A64_FP;
	case ARM64_REG_X30:
		return A64_LR;
	case ARM64_REG_SP:
	case ARM64_REG_WSP:
		return A64_SP;
	case ARM64_REG_XZR:
	case ARM64_REG_WZR:
	case ARM64_REG_INVALID:
		return A64_ZERO;
	default:
		return A64_OTHER;
	}
}

static u32 register_bit(const cs_arm64_op *op)
{
	u8 reg = op->type == ARM64_OP_REG ? register_number(op->reg) : A64_OTHER;

	return reg < A64_REGISTERS ? 1U << reg : 0;
}

static struct a64_operand scaled(struct a64_operand operand, u64 factor)
{
	operand.scale *= factor;
	operand.constant *= factor;
	return operand;
}

/* Return: a register, an immediate or the index of a memory operand, shifted and extended. */
static struct a64_operand source(const cs_arm64_op *op)
{
	unsigned int reg = op->type == ARM64_OP_MEM ? op->mem.index : op->reg;
	struct a64_operand operand = { register_number(reg), is_narrow(reg), 1 };

	if (op->type == ARM64_OP_IMM)
		operand = a64_constant(op->imm);
	if (op->shift.type != ARM64_SFT_INVALID && op->shift.type != ARM64_SFT_LSL)
		return a64_register(A64_OTHER, 1);
	if (op->ext == ARM64_EXT_UXTB || op->ext == ARM64_EXT_UXTH || op->ext == ARM64_EXT_SXTB ||
	    op->ext == ARM64_EXT_SXTH)
		operand = a64_register(A64_OTHER, 1);
	return scaled(operand, op->shift.type ? 1ULL << op->shift.value : 1);
}

static struct a64_operand plus(struct a64_operand operand, u64 constant)
{
	operand.constant += constant;
	return operand;
}

static void set(struct a64_instruction *instruction, enum a64_operation operation,
		struct a64_operand a, struct a64_operand b)
{
	instruction->operation = operation;
	instruction->sources[0] = a;
	instruction->sources[1] = b;
}

static void set_copy(struct a64_instruction *instruction, struct a64_operand a)
{
	set(instruction, A64_ADD, a, a64_constant(0));
}

static void set_product(struct a64_instruction *instruction, const cs_arm64 *detail, s64 sign)
{
	const cs_arm64_op *ops = detail->operands;

	set(instruction, A64_MULTIPLY_ADD, scaled(source(&ops[1]), sign), source(&ops[2]));
	instruction->sources[2] = detail->op_count > 3 ? source(&ops[3]) : a64_constant(0);
}

/* MOVN, MOVZ and MOVK, for which the versions of Capstone give different names and operands. */
static bool decode_wide_move(u32 word, struct a64_instruction *instruction)
{
	unsigned int shift = 16 * a64_bits(word, 22, 21);
	u64 constant = (u64)a64_bits(word, 20, 5) << shift;

	if (a64_bits(word, 28, 23) != 0x25)
		return false;
	if (a64_bits(word, 29, 29)) {
		set(instruction, A64_INSERT, a64_register(instruction->result, 1),
		    a64_constant(~(0xffffULL << shift)));
		instruction->sources[2] = a64_constant(constant);
	} else {
		set_copy(instruction, a64_constant(a64_bits(word, 30, 30) ? constant : ~constant));
	}
	return true;
}

/* The first operand is a general register, which receives the result. */
static void decode_arithmetic(const cs_insn *decoded, struct a64_instruction *instruction)
{
	const cs_arm64 *detail = &decoded->detail->arm64;
	const cs_arm64_op *ops = detail->operands;
	struct a64_operand a = source(&ops[1]), b = source(&ops[2]);

	switch (decoded->id) {
	case ARM64_INS_MOV:
		/* What comes from a vector register can be a pointer. */
		if (a.reg != A64_OTHER)
			set_copy(instruction, a);
		break;
	case ARM64_INS_SXTW:
		set_copy(instruction, a);
		break;
	case ARM64_INS_NEG:
	case ARM64_INS_NEGS:
		set(instruction, A64_ADD, a64_constant(0), scaled(a, -1));
		break;
	case ARM64_INS_ADD:
#if CS_API_MAJOR >= 5
	case ARM64_INS_ADDS:
#endif
		set(instruction, A64_ADD, a, b);
		break;
	case ARM64_INS_SUB:
#if CS_API_MAJOR >= 5
	case ARM64_INS_SUBS:
#endif
		set(instruction, A64_ADD, a, scaled(b, -1));
		break;
	case ARM64_INS_LSL:
		if (ops[2].type == ARM64_OP_IMM)
			set_copy(instruction, scaled(a, 1ULL << ops[2].imm));
		break;
	case ARM64_INS_SBFIZ:
	case ARM64_INS_UBFIZ:
		a.narrow = true;
		/* Dropping bits of an int's value leaves a number that is unrelated to it. */
		if (ops[3].imm < 31)
			a = a64_register(decoded->id == ARM64_INS_UBFIZ ? A64_FEW_BITS : A64_OTHER,
					 1);
		set_copy(instruction, scaled(a, 1ULL << ops[2].imm));
		break;
	case ARM64_INS_UBFX:
		set_copy(instruction, a64_register(ops[3].imm < 31 ? A64_FEW_BITS : A64_OTHER, 1));
		break;
	case ARM64_INS_CSET:
		set_copy(instruction, a64_register(A64_FEW_BITS, 1));
		break;
	case ARM64_INS_LSR:
	case ARM64_INS_ASR:
	case ARM64_INS_SBFX:
	case ARM64_INS_SDIV:
	case ARM64_INS_UDIV:
		set_copy(instruction, a64_register(A64_OTHER, 1));
		break;
	case ARM64_INS_MUL:
	case ARM64_INS_MADD:
	case ARM64_INS_SMULL:
	case ARM64_INS_UMULL:
	case ARM64_INS_SMADDL:
	case ARM64_INS_UMADDL:
		set_product(instruction, detail, 1);
		break;
	case ARM64_INS_MNEG:
	case ARM64_INS_MSUB:
	case ARM64_INS_SMNEGL:
	case ARM64_INS_UMNEGL:
	case ARM64_INS_SMSUBL:
	case ARM64_INS_UMSUBL:
		set_product(instruction, detail, -1);
		break;
	case ARM64_INS_CSEL:
		set(instruction, A64_SELECT, a, b);
		break;
	case ARM64_INS_CSINC:
		set(instruction, A64_SELECT, a, plus(b, 1));
		break;
	case ARM64_INS_CINC:
		set(instruction, A64_SELECT, a, plus(a, 1));
		break;
	case ARM64_INS_AND:
#if CS_API_MAJOR >= 5
	case ARM64_INS_ANDS:
#endif
		set(instruction, A64_AND, a, b);
		break;
	case ARM64_INS_ORR:
		set(instruction, A64_OR, a, b);
		break;
	case ARM64_INS_ADR:
	case ARM64_INS_ADRP:
		instruction->operation = A64_ADDRESS;
		instruction->address = ops[1].imm;
		break;
	}
}

/* Return: the bytes that a load or store moves for its first register, or 0 if it is not one. */
static u8 piece_size(const cs_insn *decoded, u32 word)
{
	bool simd = a64_bits(word, 26, 26);

	if (decoded->id == ARM64_INS_PRFM || decoded->id == ARM64_INS_PRFUM)
		return 0;
	/* LD1 to ST4 of whole registers, and of one lane or to all lanes. */
	if ((word & 0xbf000000) == 0x0c000000)
		return 1 << a64_bits(word, 11, 10);
	if ((word & 0xbf000000) == 0x0d000000 && a64_bits(word, 15, 14) == 3)
		return 1 << a64_bits(word, 11, 10);
	if ((word & 0xbf000000) == 0x0d000000)
		return 1 << (a64_bits(word, 15, 14) +
			     (a64_bits(word, 15, 15) & a64_bits(word, 10, 10)));
	/* Pairs, among which STGP is none of ours. */
	if (a64_bits(word, 29, 28) == 2)
		return (word & 0xc4400000) == 0x40000000 ? 0 : 4 << (word >> (simd ? 30 : 31));
	/* Single registers, but not LDRAA; and the exclusive and ordered ones. */
	if (a64_bits(word, 29, 28) == 3 && (word & 0x01200400) != 0x00200400)
		return simd && a64_bits(word, 23, 23) ? 16 : 1 << a64_bits(word, 31, 30);
	return a64_bits(word, 29, 24) == 8 ? 1 << a64_bits(word, 31, 30) : 0;
}

/* Return: whether it is a load or store of a known kind. */
static bool decode_access(const cs_insn *decoded, u32 word, struct a64_instruction *instruction)
{
	const cs_arm64 *detail = &decoded->detail->arm64;
	const cs_arm64_op *data = detail->operands, *end = data + detail->op_count, *memory = data;
	u8 size = piece_size(decoded, word);
	bool loads = decoded->mnemonic[0] == 'l';

	while (memory < end && memory->type != ARM64_OP_MEM)
		memory++;
	if (!size || memory == end)
		return false;
	/* An exclusive store writes its status to the register that it names first. */
	if (!loads && a64_bits(word, 29, 23) == 0x10)
		instruction->written = register_bit(data++);
	instruction->access = (struct a64_access){ size, memory - data };
	instruction->access.vector = size == 16 || a64_bits(word, 29, 25) == 6;
	for (size_t i = 0; data + i < memory; i++) {
		instruction->written |= loads ? register_bit(&data[i]) : 0;
		if (size == 8 && i < ARRAY_SIZE(instruction->data))
			instruction->data[i] = register_number(data[i].reg);
	}

	set(instruction, loads ? A64_LOAD : A64_STORE,
	    a64_register(register_number(memory->mem.base), 1),
	    plus(source(memory), memory->mem.disp));
	instruction->writeback = detail->writeback || memory + 1 < end;
	instruction->step = memory + 1 < end ? source(memory + 1) : instruction->sources[1];
	return true;
}

/* Return: whether it changes the flow, or is a comparison or a hint that writes nothing. */
static bool decode_control(const cs_insn *decoded, struct a64_instruction *instruction)
{
	const cs_arm64 *detail = &decoded->detail->arm64;

	switch (decoded->id) {
	case ARM64_INS_B:
		instruction->operation = detail->cc == ARM64_CC_INVALID ? A64_JUMP : A64_BRANCH;
		break;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		instruction->operation = A64_BRANCH;
		break;
	case ARM64_INS_BL:
		instruction->operation = A64_CALL;
		break;
	case ARM64_INS_SVC:
	case ARM64_INS_HVC:
	case ARM64_INS_SMC:
		instruction->operation = A64_CALL;
		return true;
	case ARM64_INS_BRK:
		instruction->operation = A64_END;
		return true;
	case ARM64_INS_NOP:
		instruction->operation = A64_PADDING;
		return true;
	case ARM64_INS_CMP:
	case ARM64_INS_CMN:
	case ARM64_INS_TST:
	case ARM64_INS_CCMP:
	case ARM64_INS_CCMN:
	case ARM64_INS_PRFM:
	case ARM64_INS_PRFUM:
		return true;
	default:
		return false;
	}
	instruction->address = detail->operands[detail->op_count - 1].imm;
	return true;
}

/* Return: the registers that any instruction with the group and fields of @word could write. */
static u32 could_write(u32 word)
{
	u32 rd = 1U << a64_bits(word, 4, 0), rn = 1U << a64_bits(word, 9, 5);

	/* Among loads and stores, some write their base, and LD64B writes eight registers. */
	if ((word & 0x0a000000) == 0x08000000)
		return rn | ((rd * 0xff | 3U << a64_bits(word, 20, 16)) & ~(1U << A64_SP)) |
		       a64_field_bit(word, 10);
	/* Of SIMD instructions and those of the system, none has the stack pointer as its result. */
	if (a64_bits(word, 27, 25) == 7 || a64_bits(word, 28, 26) == 5)
		return a64_field_bit(word, 0);
	return rd;
}

static u32 vector_bit(const cs_arm64_op *op)
{
	static const unsigned int banks[] = { ARM64_REG_B0, ARM64_REG_H0, ARM64_REG_S0,
					      ARM64_REG_D0, ARM64_REG_Q0, ARM64_REG_V0 };

	for (size_t i = 0; op->type == ARM64_OP_REG && i < ARRAY_SIZE(banks); i++)
		if (op->reg - banks[i] < 32)
			return 1U << (op->reg - banks[i]);
	return 0;
}

static void decode_vectors(const cs_insn *decoded, struct a64_instruction *instruction)
{
	static const char *const arithmetic[] = { "fadd", "fsub", "fmul", "fdiv",  "fmad", "fmsu",
						  "fmla", "fmls", "fnm",  "fsqrt", "fcmp" };
	const cs_arm64 *detail = &decoded->detail->arm64;

	instruction->first_vector = detail->op_count ? vector_bit(detail->operands) : 0;
	instruction->vectors = 0;
	for (size_t i = 0; i < detail->op_count; i++)
		instruction->vectors |= vector_bit(&detail->operands[i]);
	for (size_t i = 0; decoded->mnemonic[0] == 'f' && i < ARRAY_SIZE(arithmetic); i++)
		instruction->computes_floats |=
			!strncmp(decoded->mnemonic, arithmetic[i], strlen(arithmetic[i]));
}

static void decode(struct a64_decoder *decoder, const u8 *code, u64 address,
		   struct a64_instruction *instruction)
{
	const cs_insn *decoded = decoder->decoded;
	const cs_arm64_op *first = decoded->detail->arm64.operands;
	size_t size = A64_INSTRUCTION_SIZE;
	u32 word;

	memcpy(&word, code, sizeof(word));
	word = le32toh(word);
	if (a64_decode_extension(word, instruction))
		return;
	if (!decoder->disassemble(decoder->handle, &code, &size, &address, decoder->decoded)) {
		instruction->written = could_write(word);
		return;
	}
	decode_vectors(decoded, instruction);
	if (decode_control(decoded, instruction))
		return;
	if ((word & 0x3b000000) == 0x18000000) {
		/* A load of a constant that lies beside the code. */
		instruction->written = register_bit(first);
	} else if ((word & 0x0a000000) == 0x08000000) {
		if (!decode_access(decoded, word, instruction))
			instruction->written = could_write(word);
	} else if (decoded->detail->arm64.op_count && register_bit(first)) {
		instruction->written = register_bit(first);
		instruction->result = register_number(first->reg);
		instruction->narrow = is_narrow(first->reg);
		if (!decode_wide_move(word, instruction))
			decode_arithmetic(decoded, instruction);
	}
}

void a64_decode(struct a64_decoder *decoder, const u8 *code, u64 address,
		struct a64_instruction *instruction)
{
	*instruction = (struct a64_instruction){
		.result = A64_ZERO,
		.data = { A64_OTHER, A64_OTHER },
		.vectors = UINT32_MAX,
	};
	decode(decoder, code, address, instruction);
	if (instruction->operation == A64_CALL)
		instruction->written = CALLER_SAVED;
}
