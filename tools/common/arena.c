// SPDX-License-Identifier: GPL-2.0-only
/* Handing out memory from blocks that double in size. */
#include "arena.h"

#include <stdlib.h>

#define ALIGNMENT sizeof(uint64_t)
#define FIRST_BLOCK 4096

void *arena_get(struct arena *arena, size_t size)
{
	size = roundup(size, ALIGNMENT);
	if (size > arena->size - arena->used) {
		char *older = arena->block;

		arena->size = MAX(2 * arena->size, FIRST_BLOCK + size);
		arena->block = xcalloc(1, arena->size);
		arena->used = ALIGNMENT;
		*(char **)arena->block = older;
	}
	arena->used += size;
	return arena->block + arena->used - size;
}

void arena_clear(struct arena *arena)
{
	while (arena->block) {
		char *older = *(char **)arena->block;

		free(arena->block);
		arena->block = older;
	}
	*arena = (struct arena){ 0 };
}
