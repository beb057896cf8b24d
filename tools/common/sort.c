// SPDX-License-Identifier: GPL-2.0-only
/* Sorting numbers. */
#include "containers.h"

static int by_value(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)left, *(const u64 *)right);
}

size_t sort_distinct(u64 *values, size_t count)
{
	size_t kept = 0;

	SORT(values, count, by_value);
	for (size_t i = 0; i < count; i++)
		if (!kept || values[i] != values[kept - 1])
			values[kept++] = values[i];
	return kept;
}
