/* SPDX-License-Identifier: GPL-2.0-only */
/* Decoding one A64 instruction. */
#ifndef REPORT_TYPES_A64_H
#define REPORT_TYPES_A64_H

#include "types/instruction.h"

struct a64_decoder;

struct a64_decoder *a64_decoder_new(void);
void a64_decoder_free(struct a64_decoder *decoder);

/* Any word can be decoded: one that is not understood writes all the registers that it could. */
void a64_decode(struct a64_decoder *decoder, const u8 *code, u64 address,
		struct a64_instruction *instruction);

#endif
