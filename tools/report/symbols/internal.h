/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files that read binaries share with each other. */
#ifndef REPORT_SYMBOLS_INTERNAL_H
#define REPORT_SYMBOLS_INTERNAL_H

#include <elfutils/libdw.h>

#include "symbols/dso.h"
#include "symbols/elf_file.h"

struct store;

struct dsos {
	const struct perfdata *data;
	const struct search_paths *paths;
	struct dso **list;
	size_t count;
	/* By pooled path and a digest of the build id. */
	struct table by_file;
	/* The recording's build ids by pooled path, and the modules by pooled name. */
	struct table build_ids, modules;
	/* By pooled path and inode, the build ids that only a later map gives. */
	struct table late_ids;
	struct dso *kernel;
	/* A kernel symbol and its run-time address, which tell how far the kernel was moved. */
	const char *anchor;
	u64 anchor_address;
	bool kallsyms_read;
	/* The text of kallsyms, which the names of its symbols point into. */
	char *kallsyms;
	/* What the recording stores about binaries, once it has been needed. */
	struct store *store;
};

/* A symbol as it is read, before it is known whether it has a size or a better name. */
struct candidate {
	u64 start, end;
	const char *name;
	u32 order;
	u8 type, binding;
};

/*
 * The symbols cut the offsets into spans, each with one symbol or none. Offsets that agree above
 * the lowest @shift bits share a bucket, which names the first span that they can lie in.
 */
struct symtab {
	struct candidate *candidates;
	size_t nr_candidates, nr_added;
	struct symbol *symbols;
	size_t nr_symbols;
	bool overloads_found;
	u64 *starts;
	struct symbol **owners;
	size_t nr_spans;
	u32 *buckets;
	size_t nr_buckets;
	unsigned int shift;
};

/* The link-time addresses from @address on are the offsets from @offset on. */
struct segment {
	u64 address, offset;
	u64 memory_size;
	/* The first @file_size bytes are in the file, at @file_offset. */
	u64 file_offset, file_size;
	bool executable;
	/* In a module, where every section starts at address 0, its index. */
	size_t section;
};

struct debug_info;

struct dso_state {
	struct dsos *dsos;
	bool executable;
	bool opened, debug_sought, symbols_read;
	/* Without a build id, where the file was stored. */
	struct inode inode;
	/* When it was first mapped, as &struct change.when. */
	u64 first_mapped;
	/* It is the vDSO of a 32-bit program. */
	bool narrow_vdso;
	/* Where a module's text was, and where kallsyms has its first function. */
	u64 base, listed_base;
	/* The binary and its separate debug file; either may be NULL. */
	Elf *image, *debug;
	const char *image_path;
	/* @image is an extract of the binary, which has no code or data. */
	bool image_is_extract;
	/* Instead of @image, a file of plain code: a dump of memory, or a compiler's cache. */
	Elf *plain;
	/* Why there is no @image. */
	const char *absence;
	const u8 *bytes;
	unsigned int machine;
	struct segment *segments;
	size_t nr_segments;
	struct symtab symtab;
	struct debug_info *debug_info;
	Dwarf_CFI *eh_frame;
	bool eh_frame_sought;
};

/* dso.c */
struct dso_state *dso_open(struct dso *dso);
Elf *dso_debug_file(struct dso *dso);
const struct segment *segment_at(const struct dso_state *state, u64 offset);

/* search.c */
int open_regular(const char *path);
const char *cache_entry(const struct dso *dso, const char *leaf);
bool may_read(struct dso *dso, const char *path);
void search_image(struct dso *dso);
void search_debug_file(struct dso *dso);

/* identity.c */
bool is_recorded_boot(const struct dsos *dsos);
bool is_running_kernel(const struct dsos *dsos);
bool is_loaded_module(const struct dso *dso);
/* Return: NULL if this machine's @path may be read as @dso, or else why not. */
const char *doubt_file(const struct dso *dso, const char *path);

/* elf.c */
void elf_read_layout(struct dso *dso);
void elf_read_symbols(struct dso *dso, Elf *elf, unsigned int section_type);
bool elf_offset(const struct dso_state *state, u64 address, u64 *offset);

/* stored.c */
void stored_read_symbols(struct dso *dso);
Elf *stored_elf(struct dso *dso, enum extension_kind kind, bool whole);
void stored_share_dwarf(struct dso *dso, Dwarf *dwarf);
void store_free(struct store *store);

/* plt.c */
void plt_read_symbols(struct dso *dso);

/* text_symbols.c */
void kallsyms_read(struct dsos *dsos);
void jit_read_symbols(struct dso *dso);

/* symtab.c. A symbol of size 0 reaches to the next one. @name must outlive the table. */
void symtab_add(struct symtab *symtab, u64 start, u64 size, const char *name, u8 type, u8 binding);
void symtab_settle(struct symtab *symtab);
void symtab_index(struct symtab *symtab, struct dso *dso);
void symtab_clear(struct symtab *symtab);

static inline size_t symtab_span(const struct symtab *symtab, u64 offset)
{
	u64 bucket = MIN((offset - symtab->starts[0]) >> symtab->shift, symtab->nr_buckets - 1);
	u32 first = symtab->buckets[bucket];

	return first + last_not_above(symtab->starts + first,
				      symtab->buckets[bucket + 1] - first + 1, offset);
}

/* names.c. Return: a pooled name without parameters. */
const char *demangle(const char *name);

/* dwarf.c */
void debug_info_free(struct debug_info *info);

#endif
