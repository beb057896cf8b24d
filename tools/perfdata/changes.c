// SPDX-License-Identifier: GPL-2.0-only
/* The records that change threads and maps: reading them, and putting them in order of time. */
#include <sys/mman.h>

#include "internal.h"

#define CGROUP_NAMESPACE 6
#define KSYMBOL_UNREGISTER 1

static void parse_map(const struct record *record, struct cursor *c, struct change *change)
{
	struct build_id *id = &change->map.build_id;
	struct inode *inode = &change->map.inode;

	change->map.start = cursor_u64(c);
	change->map.size = cursor_u64(c);
	change->map.pgoff = cursor_u64(c);
	if (record->type == PERF_RECORD_MMAP) {
		change->map.prot = record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC;
		return;
	}
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		/* The id's size, and three spare bytes, come first. */
		const u8 *field = cursor_bytes(c, BUILD_ID_FIELD);

		if (!field)
			return;
		id->size = MIN(field[0], sizeof(id->bytes));
		memcpy(id->bytes, field + 4, id->size);
	} else {
		inode->major = cursor_u32(c);
		inode->minor = cursor_u32(c);
		inode->number = cursor_u64(c);
		inode->generation = cursor_u64(c);
	}
	change->map.prot = cursor_u32(c);
	change->map.flags = cursor_u32(c);
}

static void parse_namespaces(struct cursor *c, struct change *change)
{
	if (cursor_count(c, cursor_u64(c), 16) <= CGROUP_NAMESPACE)
		return;
	cursor_bytes(c, CGROUP_NAMESPACE * 16);
	change->cgroup_namespace.device = cursor_u64(c);
	change->cgroup_namespace.inode = cursor_u64(c);
}

/* Return: the one copy of @change, whose padding is zero too. */
static const struct change *share(struct reader *reader, const struct change *change)
{
	u64 words[sizeof(*change) / sizeof(u64)], hash = 0, nth = 0;
	struct change *copy;

	memcpy(words, change, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = hash * 31 + words[i];
	for (; (copy = table_get(&reader->change_models, hash, nth)); nth++)
		if (!memcmp((const char *)copy, words, sizeof(words)))
			return copy;
	copy = memcpy(xcalloc(1, sizeof(*copy)), words, sizeof(words));
	table_put(&reader->change_models, hash, nth, copy);
	return copy;
}

void change_keep(struct perfdata *data, const struct record *record, struct cursor *c)
{
	struct packed_change *packed;
	struct change change;
	struct sample id;

	/* A guest's threads have ids of their own, which would be taken for the host's. */
	if (is_guest_mode(record->misc))
		return;
	memset(&change, 0, sizeof(change));
	change.type = record->type;
	change.misc = record->misc;
	if (record->type == PERF_RECORD_CGROUP) {
		change.cgroup_id = cursor_u64(c);
	} else if (record->type == PERF_RECORD_KSYMBOL) {
		change.map.start = cursor_u64(c);
		change.map.size = cursor_u32(c);
		cursor_u16(c); /* its kind */
		change.map.removed = cursor_u16(c) & KSYMBOL_UNREGISTER;
	} else if (record->type == PERF_RECORD_FORK) {
		change.pid = cursor_u32(c);
		change.parent.pid = cursor_u32(c);
		change.tid = cursor_u32(c);
		change.parent.tid = cursor_u32(c);
	} else {
		change.pid = cursor_u32(c);
		change.tid = cursor_u32(c);
	}

	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		parse_map(record, c, &change);
	if (record->type == PERF_RECORD_MMAP2 &&
	    record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT)
		data->reader->unlisted_maps++;
	if (record->type == PERF_RECORD_NAMESPACES)
		parse_namespaces(c, &change);
	else if (record->type != PERF_RECORD_FORK)
		change.name = cursor_text(c, cursor_left(c));
	if (perfdata_record_id(data, record, &id) < 0)
		c->overrun = true;

	packed = ARRAY_APPEND(data->changes, data->nr_changes);
	*packed =
		(struct packed_change){ id.when, change.pid, change.tid, change.first_word, NULL };
	change.pid = change.tid = change.first_word = 0;
	packed->model = share(data->reader, &change);
}

/*
 * A merge sort, which keeps equal moments in the file's order. Each CPU's records are in order
 * already and are written out in turns, so two halves overlap only where they meet, and only that
 * part is moved.
 */
static void sort(struct packed_change *changes, size_t count, struct packed_change *spare)
{
	struct packed_change *right = changes + count / 2, *end = changes + count, *out = right;
	size_t moved;

	if (count < 2)
		return;
	sort(changes, right - changes, spare);
	sort(right, end - right, spare);
	while (out > changes && out[-1].when > right->when)
		out--;
	moved = right - out;
	memcpy(spare, out, moved * sizeof(*out));
	for (size_t i = 0; i < moved; out++)
		*out = right < end && right->when < spare[i].when ? *right++ : spare[i++];
}

void changes_sort(struct perfdata *data)
{
	struct packed_change *spare = xreallocarray(NULL, data->nr_changes / 2, sizeof(*spare));

	if (data->nr_changes)
		sort(data->changes, data->nr_changes, spare);
	free(spare);
}
