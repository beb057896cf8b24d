// SPDX-License-Identifier: GPL-2.0-only
/* The string pool. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "containers.h"

/* Keyed by the text's hash and by a number that tells colliding texts apart. */
static struct table pool;

static u64 hash_text(const char *text, size_t length)
{
	u64 hash = length;

	for (size_t i = 0; i < length; i += sizeof(u64)) {
		u64 word = 0;

		memcpy(&word, text + i, MIN(length - i, sizeof(word)));
		hash = hash_mix(hash, word);
	}
	return hash;
}

const char *intern_n(const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);
	u64 hash = hash_text(text, length), nth = 0;
	char *copy;

	for (; (copy = table_get(&pool, hash, nth)); nth++)
		if (!strncmp(copy, text, length) && !copy[length])
			return copy;
	copy = xstrndup(text, length);
	table_put(&pool, hash, nth, copy);
	return copy;
}

const char *intern(const char *text)
{
	return intern_n(text, strlen(text));
}

const char *intern_printf(const char *format, ...)
{
	const char *pooled;
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	pooled = intern(text);
	free(text);
	return pooled;
}

void intern_clear(void)
{
	table_clear(&pool, free);
}
