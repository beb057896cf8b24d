// SPDX-License-Identifier: GPL-2.0-only
/*
 * SVE, the LSE and RCpc atomics, and branches with pointer authentication. Compilers emit them for
 * Grace, but Capstone 4, which Debian 12 and RHEL 9 have, is older. They are decoded here for every
 * version of Capstone, so that a report does not depend on which one it was built with.
 */
#include "types/a64_extensions.h"

/* An SVE vector is a multiple of this many bytes. */
#define GRANULE 16

static s64 signed_bits(u32 word, unsigned int high, unsigned int low)
{
	return (s32)(word << (31 - high)) >> (31 - high + low);
}

/* Register 31 is the zero register in all but a base, or an operand of ADDVL. */
static u8 register_or_zero(u32 word, unsigned int low)
{
	u8 reg = a64_bits(word, low + 4, low);

	return reg == A64_SP ? A64_ZERO : reg;
}

static struct a64_operand multiple_of(s64 factor)
{
	return factor ? a64_register(A64_OTHER, factor) : a64_constant(0);
}

static void set_access(struct a64_instruction *instruction, u32 word, enum a64_operation operation,
		       struct a64_access access, struct a64_operand offset)
{
	instruction->operation = operation;
	instruction->access = access;
	instruction->sources[0] = a64_register(a64_bits(word, 9, 5), 1);
	instruction->sources[1] = offset;
}

/* What an SVE load or store adds to its base register. */
enum sve_offset {
	/* A register, times the size of an element. */
	BY_REGISTER,
	/* A constant, times the bytes of all elements, of one granule, of one element or of a vector. */
	BY_VECTORS,
	BY_GRANULES,
	BY_ELEMENTS,
	BY_WHOLE_VECTORS,
	/* Each element of a vector, times the size of an element if bit 21 is set. */
	BY_LANES,
	/* It is a prefetch, or its base is not a general register. */
	NO_ACCESS,
};

/* clang-format off */
static const struct sve_form {
	u32 mask, value;
	enum sve_offset offset;
	/* Where the low half of a field "dtype" is, or 0 if bits 24 and 23 alone give the size. */
	u8 dtype;
	/* Bits 22 and 21 say over how many registers the elements are dealt. */
	bool interleaved;
} sve_forms[] = {
	{ 0xfe60e000, 0xa4000000, BY_REGISTER },		/* LD1RQ */
	{ 0xfe70e000, 0xa4002000, BY_GRANULES },
	{ 0xfe00c000, 0xa4004000, BY_REGISTER, 21 },		/* LD1, LDFF1 */
	{ 0xfe00e000, 0xa400a000, BY_VECTORS, 21 },		/* LD1, LDNF1 */
	{ 0xfe00e000, 0xa400c000, BY_REGISTER, 0, true },	/* LDNT1, LD2 to LD4 */
	{ 0xfe10e000, 0xa400e000, BY_VECTORS, 0, true },
	{ 0xfe408000, 0x84408000, BY_ELEMENTS, 13 },		/* LD1R */
	{ 0xffc0e000, 0x85804000, BY_WHOLE_VECTORS },		/* LDR */
	{ 0xff800000, 0x85800000, NO_ACCESS },
	{ 0xbfa00000, 0x84200000, NO_ACCESS },
	{ 0xbe008000, 0x84000000, BY_LANES },			/* gathers */
	{ 0xfe408000, 0xc4408000, BY_LANES },
	{ 0xffc0e000, 0xe5804000, BY_WHOLE_VECTORS },		/* STR */
	{ 0xfe00e000, 0xe4004000, BY_REGISTER },		/* ST1 */
	{ 0xfe10e000, 0xe400e000, BY_VECTORS },
	{ 0xfe00e000, 0xe4006000, BY_REGISTER, 0, true },	/* STNT1, ST2 to ST4 */
	{ 0xfe10e000, 0xe410e000, BY_VECTORS, 0, true },
	{ 0xfe00a000, 0xe4008000, BY_LANES },			/* scatters */
	{ 0xfe40e000, 0xe400a000, BY_LANES },
};
/* clang-format on */

static u8 element_size(u32 word, const struct sve_form *form)
{
	u32 high = a64_bits(word, 24, 23);
	bool extends_sign = form->dtype && a64_bits(word, form->dtype + 1, form->dtype) < high;

	return form->offset == BY_WHOLE_VECTORS ? GRANULE : 1 << (extends_sign ? 3 - high : high);
}

static struct a64_operand sve_offset(u32 word, const struct sve_form *form, s64 size)
{
	s64 registers = form->interleaved ? a64_bits(word, 22, 21) + 1 : 1;

	switch (form->offset) {
	case BY_REGISTER:
		return a64_register(register_or_zero(word, 16), size);
	case BY_VECTORS:
		/* A vector has an even number of elements. */
		return multiple_of(signed_bits(word, 19, 16) * registers * 2 * size);
	case BY_GRANULES:
		return a64_constant(signed_bits(word, 19, 16) * GRANULE);
	case BY_ELEMENTS:
		return a64_constant(a64_bits(word, 21, 16) * size);
	case BY_WHOLE_VECTORS:
		return multiple_of((signed_bits(word, 21, 16) * 8 + a64_bits(word, 12, 10)) * size);
	default:
		return multiple_of(a64_bits(word, 21, 21) ? size : 1);
	}
}

static void decode_sve_access(u32 word, struct a64_instruction *instruction)
{
	const struct sve_form *form = sve_forms, *end = form + ARRAY_SIZE(sve_forms);
	struct a64_access access = { .count = 1, .vector = true };

	while (form < end && (word & form->mask) != form->value)
		form++;
	if (form == end || form->offset == NO_ACCESS)
		return;
	access.size = element_size(word, form);
	set_access(instruction, word, a64_bits(word, 31, 29) == 7 ? A64_STORE : A64_LOAD, access,
		   sve_offset(word, form, access.size));
}

static void set_sum(struct a64_instruction *instruction, u8 result, u8 source, s64 factor)
{
	instruction->operation = A64_ADD;
	instruction->result = result;
	instruction->written = result < A64_REGISTERS ? 1U << result : 0;
	instruction->sources[0] = a64_register(source, 1);
	instruction->sources[1] = multiple_of(factor);
}

/* CNTB to CNTD, and INC and DEC of a general register. */
static void decode_element_count(u32 word, struct a64_instruction *instruction)
{
	bool all_elements = a64_bits(word, 9, 5) == 31, adds = a64_bits(word, 20, 20);
	s64 factor = all_elements ? GRANULE >> a64_bits(word, 23, 22) : 1;
	u8 reg = register_or_zero(word, 0);

	factor *= a64_bits(word, 19, 16) + 1;
	set_sum(instruction, reg, adds ? reg : A64_ZERO, a64_bits(word, 10, 10) ? -factor : factor);
}

static void decode_sve(u32 word, struct a64_instruction *instruction)
{
	s64 vectors = signed_bits(word, 10, 5);

	if (a64_bits(word, 31, 31))
		decode_sve_access(word, instruction);
	else if ((word & 0xffa0f000) == 0x04205000) /* ADDVL, ADDPL */
		set_sum(instruction, a64_bits(word, 4, 0), a64_bits(word, 20, 16),
			vectors * (a64_bits(word, 22, 22) ? GRANULE / 8 : GRANULE));
	else if ((word & 0xffa0f000) == 0x04a05000) /* RDVL */
		set_sum(instruction, register_or_zero(word, 0), A64_ZERO, vectors * GRANULE);
	else if ((word & 0xff20f800) == 0x0420e000)
		decode_element_count(word, instruction);
	else if ((word & 0xff20f000) == 0x0420f000 || /* SQINCB and the like */
		 (word & 0xff38c000) == 0x25208000 || /* CNTP */
		 (word & 0xff38f800) == 0x25288800 || /* INCP and the like */
		 (word & 0xff3ee000) == 0x0520a000 || /* LASTA, LASTB */
		 (word & 0xff3ee000) == 0x0530a000) /* CLASTA, CLASTB */
		instruction->written = a64_field_bit(word, 0);
}

/* One that both reads and writes memory counts as a store whose result is not followed. */
static bool decode_atomic(u32 word, struct a64_instruction *instruction)
{
	struct a64_access access = { 1 << a64_bits(word, 31, 30), 1 };
	u32 opcode = a64_bits(word, 15, 12);
	bool loads = false;
	s64 offset = 0;

	if ((word & 0x3f200c00) == 0x38200000 && (opcode <= 8 || opcode == 12)) {
		/* LDADD to LDUMIN, SWP, and LDAPR */
		loads = opcode == 12;
		instruction->written = a64_field_bit(word, 0);
	} else if ((word & 0x3fa07c00) == 0x08a07c00) { /* CAS */
		instruction->written = a64_field_bit(word, 16);
	} else if ((word & 0xbfa07c00) == 0x08207c00) { /* CASP */
		access = (struct a64_access){ 4 << a64_bits(word, 30, 30), 2 };
		instruction->written = a64_field_bit(word, 16) | a64_field_bit(word | 1 << 16, 16);
	} else if ((word & 0x3f200c00) == 0x19000000) { /* LDAPUR, STLUR */
		loads = a64_bits(word, 23, 22);
		offset = signed_bits(word, 20, 12);
		instruction->written = loads ? a64_field_bit(word, 0) : 0;
	} else {
		return false;
	}
	set_access(instruction, word, loads ? A64_LOAD : A64_STORE, access, a64_constant(offset));
	if (loads && access.size == 8)
		instruction->data[0] = register_or_zero(word, 0);
	return true;
}

bool a64_decode_extension(u32 word, struct a64_instruction *instruction)
{
	static const enum a64_operation by_register[] = { A64_INDIRECT_JUMP, A64_CALL };

	if (a64_bits(word, 28, 25) == 2) {
		decode_sve(word, instruction);
		return true;
	}
	/* BR, BLR and RET, with or without authentication. */
	if (a64_bits(word, 31, 25) == 0x6b) {
		u32 kind = a64_bits(word, 23, 21);

		instruction->operation =
			kind < ARRAY_SIZE(by_register) ? by_register[kind] : A64_END;
		return true;
	}
	return decode_atomic(word, instruction);
}
