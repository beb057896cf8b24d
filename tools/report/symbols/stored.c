// SPDX-License-Identifier: GPL-2.0-only
/* Using the names and the ELF files that a recording stores. Nothing of them is written to disk. */
#include <elfutils/libdwelf.h>

#include "symbols/dwarf.h"
#include "symbols/internal.h"
#include "symbols/stored.h"

/* One of the recording's lists or files. */
struct store_entry {
	struct stored stored;
	/* The next with the same path and kind. */
	struct store_entry *next;
	/* For debug information that several binaries share, once it has been needed. */
	Elf *elf;
	Dwarf *dwarf;
};

struct store {
	struct store_entry *entries;
	size_t count;
	struct table by_path;
	/* What was unpacked. Names and ELF files point into it. */
	u8 **contents;
	size_t nr_contents;
};

static struct store *store_of(struct dsos *dsos)
{
	struct store *store = dsos->store;
	struct stored *list;

	if (store)
		return store;
	store = xcalloc(1, sizeof(*store));
	list = stored_list(dsos->data, &store->count);
	store->entries = xcalloc(store->count, sizeof(*store->entries));
	for (size_t i = 0; i < store->count; i++) {
		struct store_entry *entry = &store->entries[i];
		u64 path = (uintptr_t)list[i].path;

		entry->stored = list[i];
		entry->next = table_get(&store->by_path, path, list[i].kind);
		table_put(&store->by_path, path, list[i].kind, entry);
	}
	free(list);
	dsos->store = store;
	return store;
}

void store_free(struct store *store)
{
	if (!store)
		return;
	for (size_t i = 0; i < store->count; i++) {
		dwarf_end(store->entries[i].dwarf);
		elf_end(store->entries[i].elf);
	}
	for (size_t i = 0; i < store->nr_contents; i++)
		free(store->contents[i]);
	free(store->contents);
	table_clear(&store->by_path, NULL);
	free(store->entries);
	free(store);
}

struct stored dso_stored_key(const struct dso *dso, enum extension_kind kind)
{
	/* Two vDSOs have one name, and neither has an inode. */
	const char *path = dso->state->narrow_vdso ? intern("[vdso32]") : dso->path;

	return (struct stored){ kind, path, dso->build_id, dso->state->inode, 0, 0 };
}

bool shared_dwarf_key(Dwarf *dwarf, struct stored *key)
{
	const char *name;
	const void *id;
	ssize_t size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) : 0;

	if (size > 0)
		*key = (struct stored){ .kind = EXTENSION_DEBUG_FILE,
					.path = intern(""),
					.build_id = build_id_from(id, size) };
	return size > 0;
}

static struct store_entry *find_entry(struct dsos *dsos, const struct stored *key)
{
	struct store_entry *best = NULL;

	for (struct store_entry *entry =
		     table_get(&store_of(dsos)->by_path, (uintptr_t)key->path, key->kind);
	     entry; entry = entry->next) {
		const struct stored *stored = &entry->stored;

		if (build_ids_match(&stored->build_id, &key->build_id) &&
		    stored->inode.number == key->inode.number &&
		    stored->inode.generation == key->inode.generation &&
		    (!best || stored->detail > best->stored.detail))
			best = entry;
	}
	return best;
}

const struct stored *dso_find_stored(const struct dso *dso, const struct stored *key)
{
	struct store_entry *entry = find_entry(dso->state->dsos, key);

	return entry ? &entry->stored : NULL;
}

/* Return: the content, which lasts as long as the store; or NULL if there is none or it is damaged. */
static u8 *unpack(struct dsos *dsos, const struct stored *stored, size_t *size)
{
	u8 *content = stored ? stored_unpack(dsos->data, stored, size) : NULL;

	if (content)
		*ARRAY_APPEND(dsos->store->contents, dsos->store->nr_contents) = content;
	return content;
}

/* Adds the stored names to the binary's candidates. */
void stored_read_symbols(struct dso *dso)
{
	struct stored key = dso_stored_key(dso, EXTENSION_NAMES);
	struct dsos *dsos = dso->state->dsos;
	struct stored_name name;
	struct cursor c;
	size_t size;
	const u8 *content = unpack(dsos, dso_find_stored(dso, &key), &size);

	if (!content)
		return;
	c = (struct cursor){ content, content + size, dsos->data->swap, false };
	while (stored_name_next(&c, &name))
		if (name.end > name.start)
			symtab_add(&dso->state->symtab, name.start, name.end - name.start,
				   name.name, name.is_data ? STT_OBJECT : STT_FUNC, STB_GLOBAL);
}

static Elf *unpack_elf(struct dsos *dsos, const struct stored *stored)
{
	size_t size;
	u8 *content = unpack(dsos, stored, &size);
	Elf *elf = content ? elf_memory((char *)content, size) : NULL;

	if (elf_kind(elf) == ELF_K_ELF)
		return elf;
	elf_end(elf);
	return NULL;
}

/* Return: a stored file of the binary that is @whole, or that is not, for the caller to end; or NULL. */
Elf *stored_elf(struct dso *dso, enum extension_kind kind, bool whole)
{
	struct stored key = dso_stored_key(dso, kind);
	const struct stored *stored = dso_find_stored(dso, &key);

	return stored && !!stored->detail == whole ? unpack_elf(dso->state->dsos, stored) : NULL;
}

/* Points @dwarf at the stored copy of the part that it shares with other binaries, if there is one. */
void stored_share_dwarf(struct dso *dso, Dwarf *dwarf)
{
	struct dsos *dsos = dso->state->dsos;
	struct stored key;
	struct store_entry *entry = shared_dwarf_key(dwarf, &key) ? find_entry(dsos, &key) : NULL;

	if (entry && !entry->elf) {
		entry->elf = unpack_elf(dsos, &entry->stored);
		entry->dwarf = dwarf_begin_elf(entry->elf, DWARF_C_READ, NULL);
	}
	if (entry && entry->dwarf)
		dwarf_setalt(dwarf, entry->dwarf);
}

struct dso_files dso_files(struct dso *dso, bool with_dwarf)
{
	const struct dso_state *state = dso->state;

	dso_debug_file(dso);
	/* A file that was stored in part cannot be made whole. */
	with_dwarf &= state->image && !state->image_is_extract;
	return (struct dso_files){ state->image, state->debug, with_dwarf ? dso_dwarf(dso) : NULL };
}
