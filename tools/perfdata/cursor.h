/* SPDX-License-Identifier: GPL-2.0-only */
/* Bounds-checked reading of a file's bytes in the byte order of its writer. */
#ifndef PERFDATA_CURSOR_H
#define PERFDATA_CURSOR_H

#include <string.h>

#include "common/containers.h"

/*
 * A read past @end yields zeroes and sets @overrun, so a parser reads every field and checks once.
 * A loop over a count from the file must use cursor_count() or test @overrun as it goes.
 */
struct cursor {
	const u8 *at, *end;
	bool swap;
	bool overrun;
};

static inline size_t cursor_left(const struct cursor *c)
{
	return c->end - c->at;
}

/* Return: the next @size bytes, or NULL if there are fewer. */
static inline const u8 *cursor_bytes(struct cursor *c, u64 size)
{
	const u8 *bytes = c->at;

	if (size > cursor_left(c)) {
		c->overrun = true;
		c->at = c->end;
		return NULL;
	}
	c->at += size;
	return bytes;
}

#define DEFINE_CURSOR_READ(bits)                                       \
	static inline u##bits cursor_u##bits(struct cursor *c)         \
	{                                                              \
		const u8 *bytes = cursor_bytes(c, (bits) / 8);         \
		u##bits value = 0;                                     \
                                                                       \
		if (bytes)                                             \
			memcpy(&value, bytes, sizeof(value));          \
		return c->swap ? __builtin_bswap##bits(value) : value; \
	}

DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)

/* Return: @count if that many items of at least @size bytes can follow, else 0 with an overrun. */
static inline size_t cursor_count(struct cursor *c, u64 count, size_t size)
{
	if (count <= cursor_left(c) / size)
		return count;
	c->overrun = true;
	return 0;
}

/* Return: the text in the next @size bytes, from the string pool; "" after an overrun. */
static inline const char *cursor_text(struct cursor *c, u64 size)
{
	const u8 *bytes = cursor_bytes(c, size);

	return bytes ? intern_n((const char *)bytes, size) : intern("");
}

/* Return: a string as header features store it, a 32-bit length and then the padded text. */
static inline const char *cursor_string(struct cursor *c)
{
	return cursor_text(c, cursor_u32(c));
}

#endif
