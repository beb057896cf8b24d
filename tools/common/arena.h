/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory for many small things that all end together. */
#ifndef COMMON_ARENA_H
#define COMMON_ARENA_H

#include "util.h"

/* A zeroed arena is empty. */
struct arena {
	/* The newest block, which starts with a pointer to the one before. */
	char *block;
	size_t used, size;
};

/* Return: @size zeroed bytes, aligned for pointers and 64-bit numbers. */
void *arena_get(struct arena *arena, size_t size) NEVER_NULL;
void arena_clear(struct arena *arena);

#endif
