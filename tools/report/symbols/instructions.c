// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counting instructions. Only their lengths are needed, which on x86-64 follow from the layout of
 * the opcode maps (Intel's manual, volume 2, appendix A), also for instructions newer than any
 * disassembler.
 */
#include "symbols/internal.h"

#define X86_LONGEST 15

/*
 * What follows each opcode:
 *   .  nothing          b  8 bits         w  16 bits         e  24 bits        j  32 bits
 *   z  16 or 32 bits    q  16, 32 or 64   a  an address
 *   m  a ModRM operand  B  one, 8 bits    Z  one, 16 or 32   t, T  as B and Z for TEST, else as m
 * or what it is instead: p a prefix, r a REX prefix, 0 the escape, v a VEX or EVEX prefix.
 */
static const char one_byte_map[16][17] = {
	"mmmmbz..mmmmbz.0", "mmmmbz..mmmmbz..", "mmmmbzp.mmmmbzp.", "mmmmbzp.mmmmbzp.",
	"rrrrrrrrrrrrrrrr", "................", "..vmppppzZbB....", "bbbbbbbbbbbbbbbb",
	"BZ.Bmmmmmmmmmmmm", "................", "aaaa....bz......", "bbbbbbbbqqqqqqqq",
	"BBw.vvBZe.w..b..", "mmmm....mmmmmmmm", "bbbbbbbbjj.b....", "p.pp..tT......mm",
};

/* After the escape. 0x38 and 0x3a are followed by one more opcode byte. */
static const char two_byte_map[16][17] = {
	"mmmm.........m.B", "mmmmmmmmmmmmmmmm", "mmmm....mmmmmmmm", "........m.B.....",
	"mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmmmmmmm",
	"jjjjjjjjjjjjjjjj", "mmmmmmmmmmmmmmmm", "...mBm.....mBmmm", "mmmmmmmmmmBmmmmm",
	"mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm",
};

#define FORM(map, opcode) ((map)[(opcode) >> 4][(opcode) % 16])

static size_t modrm_length(const u8 *modrm)
{
	u8 mode = *modrm >> 6, base = *modrm & 7;
	bool scaled = base == 4;

	if (mode == 3)
		return 1;
	if (scaled)
		base = modrm[1] & 7;
	return 1 + scaled + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

/* Moves @at from a VEX or EVEX prefix to after the opcode. Return: what follows. */
static char skip_vector_opcode(const u8 **at)
{
	const u8 *prefix = *at;
	u8 map = *prefix == 0xc5 ? 1 : prefix[1] & 7;

	*at += *prefix == 0xc5 ? 3 : *prefix == 0xc4 ? 4 : 5;
	return map == 1 ? FORM(two_byte_map, (*at)[-1]) : map == 3 ? 'B' : 'm';
}

/* @code must have twice X86_LONGEST bytes. */
static size_t x86_length(const u8 *code)
{
	bool narrow = false, wide = false, short_address = false;
	const u8 *at = code;
	size_t operand;
	char form;

	for (; at < code + X86_LONGEST && strchr("pr", FORM(one_byte_map, *at)); at++) {
		narrow |= *at == 0x66;
		short_address |= *at == 0x67;
		wide = (*at & 0xf8) == 0x48;
	}
	operand = narrow && !wide ? 2 : 4;
	form = FORM(one_byte_map, *at);
	if (form == 'v') {
		form = skip_vector_opcode(&at);
	} else if (form == '0') {
		form = FORM(two_byte_map, at[1]);
		at += at[1] == 0x38 || at[1] == 0x3a ? 3 : 2;
	} else {
		at++;
	}
	if (form == 't' || form == 'T')
		form = (*at >> 3 & 7) > 1 ? 'm' : form == 't' ? 'B' : 'Z';
	if (strchr("mBZ", form))
		at += modrm_length(at);

	switch (form) {
	case 'b':
	case 'B':
		return at - code + 1;
	case 'w':
		return at - code + 2;
	case 'e':
		return at - code + 3;
	case 'j':
		return at - code + 4;
	case 'z':
	case 'Z':
		return at - code + operand;
	case 'q':
		return at - code + (wide ? 8 : operand);
	case 'a':
		return at - code + (short_address ? 4 : 8);
	default:
		return at - code;
	}
}

static u64 count_x86(const u8 *code, u64 size, u64 last)
{
	u64 count = 0;

	for (u64 at = 0; at <= last; count++) {
		u8 window[2 * X86_LONGEST] = { 0 };

		memcpy(window, code + at, MIN(size - at, X86_LONGEST));
		at += x86_length(window);
	}
	return count;
}

u64 dso_instructions(struct dso *dso, u64 first, u64 last)
{
	unsigned int machine = dso_machine(dso);
	const u8 *code;
	u64 size;

	if (last < first || !machine)
		return 0;
	if (machine == EM_AARCH64)
		return (last - first) / 4 + 1;
	code = machine == EM_X86_64 ? dso_bytes(dso, first, &size) : NULL;
	return code && last - first < size ? count_x86(code, size, last - first) : 0;
}
