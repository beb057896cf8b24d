// SPDX-License-Identifier: GPL-2.0-only
/*
 * The user parts of call chains from "--call-graph fp,defer". The kernel writes one when the thread
 * returns to user space, perhaps into another CPU's buffer, so it can lie anywhere in the file. A
 * cookie ties it to all the samples since the thread entered the kernel.
 */
#include "callchain/internal.h"

struct gatherer {
	struct deferred *deferred;
	const struct perfdata *data;
};

/* Takes over @chain. Return: the one copy of it; most of a program's chains are alike. */
static struct deferred_chain *share(struct deferred *deferred, struct deferred_chain *chain)
{
	u64 hash = chain->count, nth = 0;
	struct deferred_chain *copy;

	for (size_t i = 0; i < chain->count; i++)
		hash = hash_mix(hash, chain->addresses[i]);
	for (; (copy = table_get(&deferred->copies, hash, nth)); nth++) {
		if (copy->count == chain->count &&
		    !memcmp(copy->addresses, chain->addresses, chain->count * sizeof(u64))) {
			free(chain);
			return copy;
		}
	}
	table_put(&deferred->copies, hash, nth, chain);
	return chain;
}

static int gather(void *context, const struct record *record)
{
	const struct gatherer *gatherer = context;
	struct cursor c = record->body;
	struct deferred_chain *chain;
	struct sample id;
	size_t count;
	u64 cookie;

	if (record->type != PERF_RECORD_CALLCHAIN_DEFERRED)
		return 0;
	cookie = cursor_u64(&c);
	count = cursor_count(&c, cursor_u64(&c), sizeof(u64));
	if (c.overrun || perfdata_record_id(gatherer->data, record, &id) < 0)
		return perfdata_damaged(gatherer->data, record->offset,
					"a deferred call chain does not fit in its record");
	chain = xcalloc(1, sizeof(*chain) + count * sizeof(u64));
	while (chain->count < count)
		chain->addresses[chain->count++] = cursor_u64(&c);
	table_put(&gatherer->deferred->by_cookie, cookie, id.tid, share(gatherer->deferred, chain));
	return 0;
}

/* Return: 0, or -1 after a message. */
int deferred_read(struct deferred *deferred, struct perfdata *data)
{
	if (!perfdata_count(data, PERF_RECORD_CALLCHAIN_DEFERRED))
		return 0;
	return perfdata_walk(data, gather, &(struct gatherer){ deferred, data });
}

const struct deferred_chain *deferred_find(const struct deferred *deferred, u64 cookie, s32 tid)
{
	/* Without sample_id_all, the records name no thread. */
	return table_get(&deferred->by_cookie, cookie, tid) ?:
		       table_get(&deferred->by_cookie, cookie, -1);
}

void deferred_clear(struct deferred *deferred)
{
	table_clear(&deferred->by_cookie, NULL);
	table_clear(&deferred->copies, free);
}
