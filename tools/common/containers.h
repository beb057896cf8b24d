/* SPDX-License-Identifier: GPL-2.0-only */
/* Integer types, a hash table and a string pool. */
#ifndef COMMON_CONTAINERS_H
#define COMMON_CONTAINERS_H

#include <stdlib.h>

#include "util.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

/* -1, 0 or 1, for qsort(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* qsort() for an array that is NULL while it is empty. */
#define SORT(array, count, compare)                                     \
	do {                                                            \
		if (count)                                              \
			qsort(array, count, sizeof(*(array)), compare); \
	} while (0)

/* Return: the index of the last of @count sorted @values that is at most @key, or else 0. */
static inline size_t last_not_above(const u64 *values, size_t count, u64 key)
{
	size_t low = 0;

	/* This form needs no branch that depends on the data. */
	for (; count > 1; count -= count / 2)
		low = values[low + count / 2] <= key ? low + count / 2 : low;
	return low;
}

/* Sorts @values and drops the repeated ones. Return: how many are left. */
size_t sort_distinct(u64 *values, size_t count);

/* Scrambles one more word into a hash. */
static inline u64 hash_mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

struct table_slot {
	u64 a, b;
	void *value;
};

/* A map from two words to a pointer other than NULL. A zeroed table is empty. */
struct table {
	struct table_slot *slots;
	size_t capacity, count;
};

/* Return: the number of the first slot in which to look for (@a, @b), before it is wrapped. */
static inline size_t table_hash(u64 a, u64 b)
{
	return hash_mix(hash_mix(0, a), b);
}

/* Starts to fetch into the CPU's cache what table_get() will read. */
static inline void table_prefetch(const struct table *table, u64 a, u64 b)
{
	if (table->capacity)
		__builtin_prefetch(&table->slots[table_hash(a, b) & (table->capacity - 1)]);
}

/* Return: the value stored under (@a, @b), or NULL. */
static inline void *table_get(const struct table *table, u64 a, u64 b)
{
	if (!table->capacity)
		return NULL;
	for (size_t i = table_hash(a, b);; i++) {
		const struct table_slot *slot = &table->slots[i & (table->capacity - 1)];

		if (!slot->value || (slot->a == a && slot->b == b))
			return slot->value;
	}
}

/* Stores @value under (@a, @b), in place of any earlier one. */
void table_put(struct table *table, u64 a, u64 b, void *value);

/* Empties the table, and calls @release on each value unless it is NULL. */
void table_clear(struct table *table, void (*release)(void *));

/*
 * The string pool holds one copy of each string until intern_clear(), so that equal strings
 * compare equal as pointers. It is not thread-safe.
 */
const char *intern(const char *text);
/* The same for text that ends at its first NUL or after @limit bytes. */
const char *intern_n(const char *text, size_t limit);
const char *intern_printf(const char *format, ...) PRINTF_LIKE(1, 2);
void intern_clear(void);

#endif
