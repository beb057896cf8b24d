// SPDX-License-Identifier: GPL-2.0-only
/* Summing the runs of each block, so that symbols and keys are looked up once and not each time. */
#include <stdlib.h>

#include "trace/decoder/worker.h"

#define FIRST_CAPACITY 1024
/* A table that fills at this size, 15 MiB, is handed on and starts again. */
#define LAST_CAPACITY (128 * 1024)

static struct block_runs *find_slot(const struct run_tally *tally, const struct block_key *key)
{
	u64 hash =
		hash_mix(key->start ^ (u64)key->size << 48, key->target + (uintptr_t)key->identity);

	hash = hash_mix(hash ^ (key->time + key->parent), (u64)key->cpu << 32 ^ key->cycle_class);
	for (;; hash++) {
		struct block_runs *slot = &tally->slots[hash & (tally->capacity - 1)];

		if (!slot->count || !memcmp(&slot->key, key, sizeof(*key)))
			return slot;
	}
}

static void grow(struct run_tally *tally)
{
	struct run_tally old = *tally;

	tally->capacity = MAX(old.capacity * 2, FIRST_CAPACITY);
	tally->slots = xcalloc(tally->capacity, sizeof(*tally->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].count)
			*find_slot(tally, &old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void tally_flush(struct decoding_worker *worker)
{
	struct run_tally *tally = &worker->tally;
	struct decoding_job *job = worker->job;

	pthread_mutex_lock(&job->lock);
	for (size_t i = 0; i < tally->capacity; i++) {
		if (tally->slots[i].count)
			job->fn(job->context, &tally->slots[i]);
		tally->slots[i].count = 0;
	}
	pthread_mutex_unlock(&job->lock);
	tally->count = 0;
}

void tally_add(struct decoding_worker *worker, const struct block_runs *runs)
{
	struct run_tally *tally = &worker->tally;
	struct block_runs *slot;

	if (tally->count >= tally->capacity / 2) {
		if (tally->capacity < LAST_CAPACITY)
			grow(tally);
		else
			tally_flush(worker);
	}
	slot = find_slot(tally, &runs->key);
	if (!slot->count) {
		*slot = *runs;
		tally->count++;
		return;
	}
	slot->count += runs->count;
	slot->timed += runs->timed;
	slot->cycles += runs->cycles;
}
