// SPDX-License-Identifier: GPL-2.0-only
/* A hash table from two words to a pointer, with open addressing. */
#include <stdlib.h>

#include "containers.h"

static struct table_slot *find_slot(const struct table *table, u64 a, u64 b)
{
	for (size_t i = table_hash(a, b);; i++) {
		struct table_slot *slot = &table->slots[i & (table->capacity - 1)];

		if (!slot->value || (slot->a == a && slot->b == b))
			return slot;
	}
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->capacity = MAX(old.capacity * 2, 16);
	table->slots = xcalloc(table->capacity, sizeof(*table->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*find_slot(table, old.slots[i].a, old.slots[i].b) = old.slots[i];
	free(old.slots);
}

void table_put(struct table *table, u64 a, u64 b, void *value)
{
	struct table_slot *slot;

	if (table->count * 2 >= table->capacity)
		grow(table);
	slot = find_slot(table, a, b);
	table->count += !slot->value;
	*slot = (struct table_slot){ a, b, value };
}

void table_clear(struct table *table, void (*release)(void *))
{
	for (size_t i = 0; release && i < table->capacity; i++)
		if (table->slots[i].value)
			release(table->slots[i].value);
	free(table->slots);
	*table = (struct table){ 0 };
}
