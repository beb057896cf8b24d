// SPDX-License-Identifier: GPL-2.0-only
/* Telling the test where a program's objects are. */
#include <stdio.h>
#include <stdlib.h>

#include "objects.h"

long length = 43;

APART void announce(const void *address, const char *type, long size, long count)
{
	printf("%lu %ld %ld %s\n", (unsigned long)address, size, count, type);
}

void *allocate(const char *type, long size, long count)
{
	void *objects = calloc(count, size);

	announce(objects, type, size, count);
	return objects;
}

void escape(const void *address)
{
}
