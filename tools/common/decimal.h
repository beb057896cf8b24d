/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers as text, for output in every interval: there printf() would cost more than counting does. */
#ifndef COMMON_DECIMAL_H
#define COMMON_DECIMAL_H

#include <string.h>

#include "util.h"

/* Any 64-bit number or "%.15g". */
#define DECIMAL_SIZE 32

/* The @length characters before @text[DECIMAL_SIZE]. The rest lets DECIMAL_SIZE bytes be copied. */
struct decimal {
	char text[2 * DECIMAL_SIZE];
	size_t length;
};

/* @value over 10 to the power of @decimals. */
static __always_inline void decimal_set(struct decimal *number, uint64_t value, int decimals,
					bool negative)
{
	char *end = number->text + DECIMAL_SIZE, *start = end;

	for (int i = 0; i < decimals; i++, value /= 10)
		*--start = '0' + value % 10;
	if (decimals)
		*--start = '.';
	do {
		*--start = '0' + value % 10;
		value /= 10;
	} while (value);
	if (negative)
		*--start = '-';
	number->length = end - start;
}

/* Its @length characters, with no NUL after them. */
static inline const char *decimal_text(const struct decimal *number)
{
	return number->text + DECIMAL_SIZE - number->length;
}

/* Returns the end, which has no NUL. @to needs room for DECIMAL_SIZE bytes. */
static __always_inline char *decimal_append(char *to, uint64_t value, int decimals)
{
	struct decimal number;

	decimal_set(&number, value, decimals, false);
	memcpy(to, decimal_text(&number), DECIMAL_SIZE);
	return to + number.length;
}

#endif
