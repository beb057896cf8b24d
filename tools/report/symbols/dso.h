/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A binary that the recording maps: its bytes, symbols, source lines and data types. Each is found
 * and parsed once, at its first use, however many processes map it. What the recording stores of it
 * makes up for what this machine lacks. One that is missing or has the wrong build id, and is not
 * stored, gets one warning.
 *
 * A place in a binary is an "offset", as in perf: the offset in the file for a program or library,
 * the offset in the text for a kernel module, and the run-time address for the kernel itself and
 * for JIT code. map_offset() makes one from an address.
 *
 * Only dso_bytes() and dso_symbol() are thread-safe, and each only against itself.
 */
#ifndef REPORT_SYMBOLS_DSO_H
#define REPORT_SYMBOLS_DSO_H

#include "perfdata/perfdata.h"

/* An ELF file in memory. Unless it is @whole, it has only its layout, symbols and unwind tables. */
struct binary_copy {
	struct build_id build_id;
	u8 *bytes;
	size_t size;
	bool whole;
};

/* Where to look for binaries. NULL stands for the default. The @copies are tried last. */
struct search_paths {
	const char *symfs, *buildid_dir, *vmlinux, *kallsyms;
	struct binary_copy *copies;
	size_t nr_copies;
};

enum dso_kind {
	DSO_FILE,
	DSO_KERNEL,
	DSO_MODULE,
	/* Anonymous executable memory, described by /tmp/perf-PID.map. */
	DSO_JIT,
	/* The heap, a stack, a BPF program: no file stands behind it. */
	DSO_MEMORY,
};

struct symbol {
	u64 start, end;
	/* Use symbol_name() or symbol_plain_name(). */
	const char *raw_name, *name, *plain_name;
	struct dso *dso;
	bool is_data, overloaded;
};

struct dso_state;

/**
 * struct dso - one binary
 * @path: as recorded
 * @name: as perf shows it: the base name, "[kernel.kallsyms]", "[module]"
 * @kind: what it is
 * @build_id: as recorded; its size is 0 if it was not
 * @problem: once it has been looked for in vain, why ("not found", ...); else NULL
 * @state: private
 */
struct dso {
	const char *path, *name;
	enum dso_kind kind;
	struct build_id build_id;
	const char *problem;
	struct dso_state *state;
};

/* The binaries of one recording. */
struct dsos;

struct dsos *dsos_new(const struct perfdata *data, const struct search_paths *paths);
void dsos_free(struct dsos *dsos);

/* Return: the binary that an MMAP, MMAP2 or KSYMBOL record maps, and in @pgoff from which offset. */
struct dso *dsos_add(struct dsos *dsos, const struct change *change, u64 *pgoff);
struct dso *const *dsos_list(const struct dsos *dsos, size_t *count);

/* Return: the symbol that covers @offset, or NULL. It lasts as long as the machine. */
struct symbol *dso_symbol(struct dso *dso, u64 offset);

/* Return: all symbols. Those of JIT code are in order of age, and the others of their starts. */
const struct symbol *dso_symbols(struct dso *dso, size_t *count);

/* Return: the offset at which dso_symbol() next gives another answer, or UINT64_MAX. */
u64 dso_symbol_limit(struct dso *dso, u64 offset);

/* Return: the demangled name, from the string pool. Only a C++ overload has its parameters. */
const char *symbol_name(struct symbol *symbol);
/* The same, but always without parameters. */
const char *symbol_plain_name(struct symbol *symbol);

/**
 * dso_bytes() - get at a binary's contents
 * @dso: the binary
 * @offset: the first byte
 * @size: receives how many bytes follow without a gap
 *
 * Return: the bytes, which last as long as the machine, or NULL.
 */
const u8 *dso_bytes(struct dso *dso, u64 offset, u64 *size);

/* Return: the ELF machine (EM_*), or 0 if the binary is missing. */
unsigned int dso_machine(struct dso *dso);

/* Return: the address that objdump shows for @offset, or @offset if the binary is missing. */
u64 dso_address(struct dso *dso, u64 offset);

/*
 * Return: how many instructions start at the offsets from @first, where one starts, to @last; 0 if
 * that is unknown. It is known for A64 and x86-64.
 */
u64 dso_instructions(struct dso *dso, u64 first, u64 last);

/* Return: the base name of the source file of @offset, with its @line; NULL if unknown. */
const char *dso_source(struct dso *dso, u64 offset, unsigned int *line);

/*
 * Finds what the loader puts @distance bytes after the code at the offsets from @start up to @end.
 * Return: whether that belongs to the binary, at the offset @offset.
 */
bool dso_offset_after(struct dso *dso, u64 start, u64 end, u64 distance, u64 *offset);

/* Return: libdw's rules for finding the caller of the code at @offset, to be freed; or NULL. */
struct Dwarf_Frame_s *dso_frame(struct dso *dso, u64 offset);

#endif
