// SPDX-License-Identifier: GPL-2.0-only
/* Arithmetic on the contents of registers. It ignores overflow, as compilers do for indexes. */
#include "types/content.h"

/* Larger numbers are not followed, so that no product overflows. */
#define LARGEST (1 << 30)

s64 greatest_common_divisor(s64 a, s64 b)
{
	while (b) {
		s64 rest = a % b;

		a = b;
		b = rest;
	}
	return llabs(a);
}

static bool is_small(s64 number)
{
	return number >= -LARGEST && number <= LARGEST;
}

/* Return: @content with those members, or no knowledge if its numbers have grown too large. */
static struct content bounded(struct content content, s64 input_stride, s64 below, s64 above)
{
	if (!is_small(content.stride) || !is_small(input_stride) || !is_small(below) ||
	    !is_small(above) || (content.kind != CONTENT_STATIC && !is_small(content.offset)))
		return content_any(CONTENT_DISTANCE);
	content.input_stride = content.stride ? llabs(input_stride) : 0;
	if (!content.stride)
		content.origin = 0;
	if (content_is_exact(&content, CONTENT_UNKNOWN))
		content.kind = CONTENT_NUMBER;
	content.below = below;
	content.above = above;
	return content;
}

struct content content_number(s64 number)
{
	/* A large constant is more often an address, a mask or a multiplier than an index. */
	return is_small(number) ? content_exact(CONTENT_NUMBER, number) :
				  content_any(CONTENT_DISTANCE);
}

struct content content_pointer(struct type *type, bool single)
{
	/* An empty C++ class can share its address with anything. */
	if (!type || (type->kind == TYPE_RECORD && !type->nr_members))
		return content_any(CONTENT_UNKNOWN);
	return (struct content){ .kind = CONTENT_POINTER, .type = type, .single = single };
}

struct content content_within(struct content address, struct type *type, s64 start)
{
	address.kind = CONTENT_POINTER;
	address.type = type;
	address.offset = (u64)address.offset - start;
	address.single = true;
	return address;
}

struct content content_add(struct content a, struct content b)
{
	struct content sum = content_is_address(&b) ? b : a;
	s64 input_stride = greatest_common_divisor(a.input_stride, b.input_stride);

	if (a.kind == CONTENT_DISTANCE || b.kind == CONTENT_DISTANCE ||
	    (content_is_address(&a) && content_is_address(&b)))
		return content_any(CONTENT_DISTANCE);
	if (!content_is_address(&sum) && b.kind == CONTENT_UNKNOWN)
		sum.kind = CONTENT_UNKNOWN;
	sum.offset = (u64)a.offset + b.offset;
	if (!a.stride || !b.stride || (a.origin && a.origin == b.origin)) {
		sum.stride = a.stride + b.stride;
		sum.origin = a.origin ?: b.origin;
		if (a.stride && b.stride)
			input_stride = a.input_stride / a.stride * sum.stride;
	} else {
		sum.stride = greatest_common_divisor(a.stride, b.stride);
		sum.origin = 0;
	}
	return bounded(sum, input_stride, (s64)a.below + b.below, (s64)a.above + b.above);
}

static struct content scale(struct content a, s64 factor)
{
	s64 ends[] = { a.below * factor, a.above * factor };

	if (factor == 1)
		return a;
	if (content_is_address(&a))
		return content_any(CONTENT_DISTANCE);
	a.kind = CONTENT_NUMBER;
	a.offset *= factor;
	a.stride *= factor;
	return bounded(a, a.input_stride * factor, ends[factor < 0], ends[factor >= 0]);
}

/* Two objects of one type are taken to be a whole number of such objects apart. */
static struct content distance(struct content a, struct content b)
{
	struct content result = content_exact(CONTENT_NUMBER, (u64)a.offset - b.offset);
	const struct type *type = a.type;

	if (a.kind != b.kind || (type && !same_type(type, b.type)))
		return content_any(CONTENT_DISTANCE);
	while (type && type->kind == TYPE_ARRAY)
		type = type->element;
	result.stride = greatest_common_divisor(greatest_common_divisor(a.stride, b.stride),
						type ? type->size : 0);
	return bounded(result, result.stride, (s64)a.below - b.above, (s64)a.above - b.below);
}

struct content content_subtract(struct content a, struct content b)
{
	struct content negative;

	if (content_is_address(&b))
		return distance(a, b);
	if (b.kind == CONTENT_DISTANCE || (b.kind == CONTENT_UNKNOWN && a.kind != CONTENT_NUMBER))
		return content_any(CONTENT_DISTANCE);
	negative = scale(b, -1);
	/* An index that is taken from a fixed place leads below that place. */
	if (!a.stride)
		negative.below = MIN(negative.below, -llabs(negative.stride));
	return content_add(a, negative);
}

struct content content_multiply(struct content a, struct content b)
{
	struct content product = { .kind = CONTENT_NUMBER };

	if (content_is_exact(&b, CONTENT_NUMBER))
		return scale(a, b.offset);
	if (content_is_exact(&a, CONTENT_NUMBER))
		return scale(b, a.offset);
	if (content_is_address(&a) || content_is_address(&b))
		return content_any(CONTENT_DISTANCE);
	product.offset = a.offset * b.offset;
	product.stride = greatest_common_divisor(
		greatest_common_divisor(a.offset * b.stride, b.offset * a.stride),
		a.stride * b.stride);
	return bounded(product, a.input_stride || b.input_stride ? product.stride : 0, 0, 0);
}

static s64 lowest_bit(s64 number)
{
	return number & -(u64)number;
}

struct content content_and(struct content a, s64 mask)
{
	/* A mask that keeps the high bits may be aligning a pointer. */
	bool keeps_pointer = a.kind != CONTENT_NUMBER && (u64)mask > UINT32_MAX;
	struct content result = content_any(keeps_pointer ? CONTENT_UNKNOWN : CONTENT_NUMBER);

	if (content_is_exact(&a, CONTENT_NUMBER))
		return content_number(a.offset & mask);
	result.stride = lowest_bit(mask);
	return bounded(result, mask > 0 && is_small(mask) ? 0 : result.stride, 0, 0);
}

struct content content_or(struct content a, s64 bits)
{
	/* The stack pointer is a multiple of 16. */
	s64 unit = lowest_bit(a.kind == CONTENT_FRAME ? a.stride | 16 : a.stride);

	if (content_is_exact(&a, CONTENT_NUMBER))
		return content_number(a.offset | bits);
	/* Compilers add with ORR where they know that the bits are clear. */
	if ((a.kind == CONTENT_NUMBER || a.kind == CONTENT_FRAME) && (u64)bits < (u64)unit &&
	    !(a.offset & bits))
		return content_add(a, content_number(bits));
	return content_any(a.kind == CONTENT_NUMBER ? CONTENT_NUMBER : CONTENT_UNKNOWN);
}

struct content content_narrow(struct content a)
{
	/* In table[c - 'a'], the index starts at 0 like any other, and not at -'a'. */
	if (content_is_address(&a) || (a.input_stride == 1 && a.offset))
		return content_any(CONTENT_NUMBER);
	a.kind = CONTENT_NUMBER;
	return a;
}

static bool is_null(const struct content *content)
{
	return content_is_exact(content, CONTENT_NUMBER) && !content->offset;
}

static bool same_content(const struct content *a, const struct content *b)
{
	return a->kind == b->kind && a->type == b->type && a->offset == b->offset &&
	       a->stride == b->stride && a->below == b->below && a->above == b->above &&
	       a->input_stride == b->input_stride && a->origin == b->origin &&
	       a->single == b->single;
}

static struct content either(struct content a, struct content b, bool repeated)
{
	struct content unknown = content_any(CONTENT_UNKNOWN);
	s64 gap = (u64)b.offset - a.offset, below, above;

	if (a.kind == CONTENT_DISTANCE || b.kind == CONTENT_DISTANCE ||
	    (a.kind == b.kind && !is_small(gap)))
		return content_any(CONTENT_DISTANCE);
	if (!content_is_address(&a) && !content_is_address(&b))
		a.kind = a.kind == b.kind ? a.kind : CONTENT_UNKNOWN;
	else if (a.kind != b.kind || (a.type && !same_type(a.type, b.type)))
		/* What is unknown already must keep its spread, or a loop would never settle. */
		return either(content_is_address(&a) ? unknown : a, unknown, repeated);
	if (gap || a.stride != b.stride || a.origin != b.origin) {
		a.stride =
			greatest_common_divisor(greatest_common_divisor(a.stride, b.stride), gap);
		a.origin = 0;
	}
	a.single |= b.single;
	/* Each round of a loop would reach further, so only the first step in each direction counts. */
	below = repeated && a.below ? a.below : MIN(a.below, gap + b.below);
	above = repeated && a.above ? a.above : MAX(a.above, gap + b.above);
	return bounded(a, greatest_common_divisor(a.input_stride, b.input_stride), below, above);
}

bool content_merge(struct content *content, const struct content *other, bool repeated)
{
	struct content before = *content;

	if (same_content(content, other))
		return false;
	/* Nothing is accessed through a null pointer, so that path does not matter. */
	if (is_null(content) && content_is_address(other))
		*content = *other;
	if (content_is_address(content) && (is_null(other) || is_null(&before)))
		content->origin = 0;
	else
		*content = either(*content, *other, repeated);
	return !same_content(content, &before);
}
