/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known of the registers and the stack before an instruction. */
#ifndef REPORT_TYPES_STATE_H
#define REPORT_TYPES_STATE_H

#include "types/instruction.h"
#include "types/content.h"

/* A register that has been stored in the frame, at an offset as in a %CONTENT_FRAME. */
struct spill {
	s64 offset;
	struct content content;
};

/**
 * struct known_state - the knowledge at one point
 * @registers: the general registers
 * @spills: the words of the frame of which something is known
 * @nr_spills: entries in @spills
 * @exposed: the lowest offset in the frame whose address has been taken
 */
struct known_state {
	struct content registers[A64_REGISTERS];
	struct spill *spills;
	size_t nr_spills;
	s64 exposed;
};

/* Return: a state in which nothing is known. */
struct known_state *state_new(void);
struct known_state *state_copy(const struct known_state *state);
/* @state may be NULL. */
void state_free(struct known_state *state);

/* As content_merge(). If *@state is NULL, it becomes a copy of @other. */
bool state_merge(struct known_state **state, const struct known_state *other, bool repeated);

/* Return: what was stored at @offset in the frame, or NULL. */
const struct content *state_spill(const struct known_state *state, s64 offset);

/* Stores @size bytes at @address, of any kind. @content is NULL unless they are one register. */
void state_store(struct known_state *state, const struct content *address, s64 size,
		 const struct content *content);

/* Forgets what other code can reach, through an address in the frame that has been taken. */
void state_forget_exposed(struct known_state *state);

#endif
