/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known of the content of a register, and the arithmetic on that knowledge. */
#ifndef REPORT_TYPES_CONTENT_H
#define REPORT_TYPES_CONTENT_H

#include "types/type.h"

enum content_kind {
	/* A number, or a pointer to something unknown. */
	CONTENT_UNKNOWN,
	CONTENT_NUMBER,
	/*
	 * What may be the distance between two objects. Compilers add that to a pointer into one of
	 * them to reach the other, so no sum with it has a type.
	 */
	CONTENT_DISTANCE,
	/* The kinds from here on are addresses. The offset counts from the start of an object, */
	CONTENT_POINTER,
	/* from the stack pointer at the function's entry, */
	CONTENT_FRAME,
	/* or from link-time address 0. */
	CONTENT_STATIC,
};

/**
 * struct content - the value (@offset + @stride * X), for some integer X
 * @type: the object's type, for a pointer
 * @offset: the value in a loop's first round, or with every index at 0
 * @stride: 0 if the value is @offset exactly
 * @input_stride: the part of @stride that comes from inputs, such as a parameter or a load, and not
 *                from a counter or a mask; 0 if there is none. An input may never come near 0.
 * @below: the value is also known to reach this far below @offset, as by a loop's step; at most 0
 * @above: and this far above
 * @origin: contents with the same origin have the same X; 0 if it has none
 * @kind: &enum content_kind
 * @single: the object is not part of an array of its type
 */
struct content {
	struct type *type;
	s64 offset, stride;
	s32 input_stride, below, above;
	u32 origin;
	u8 kind;
	bool single;
};

static inline struct content content_any(enum content_kind kind)
{
	return (struct content){ .kind = kind, .stride = 1, .input_stride = 1 };
}

static inline struct content content_exact(enum content_kind kind, s64 offset)
{
	return (struct content){ .kind = kind, .offset = offset };
}

static inline bool content_is_exact(const struct content *content, enum content_kind kind)
{
	return content->kind == kind && !content->stride;
}

static inline bool content_is_address(const struct content *content)
{
	return content->kind >= CONTENT_POINTER;
}

s64 greatest_common_divisor(s64 a, s64 b);

struct content content_number(s64 number);
/* Return: the address of an object, or an unknown content if @type is NULL. */
struct content content_pointer(struct type *type, bool single);
/* Return: a frame or static @address as a pointer into the variable that starts at @start. */
struct content content_within(struct content address, struct type *type, s64 start);

struct content content_add(struct content a, struct content b);
struct content content_subtract(struct content a, struct content b);
struct content content_multiply(struct content a, struct content b);
struct content content_and(struct content a, s64 mask);
struct content content_or(struct content a, s64 bits);
/* Return: the lower 32 bits of @a, as an int. */
struct content content_narrow(struct content a);

/**
 * content_merge() - allow for another path
 * @content: what is known on the paths so far
 * @other: what is known on one more
 * @repeated: this will be done again with the result, as round a loop, and must come to an end
 *
 * Return: whether @content has changed.
 */
bool content_merge(struct content *content, const struct content *other, bool repeated);

#endif
