// SPDX-License-Identifier: GPL-2.0-only
/* Questions about one binary, which is found and read when the first of them needs it. */
#include <pthread.h>

#include "common/message.h"
#include "common/text.h"
#include "symbols/internal.h"

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

/* Return: the state, with the binary's image and layout if there is one. */
struct dso_state *dso_open(struct dso *dso)
{
	struct dso_state *state = dso->state;

	if (state->opened)
		return state;
	state->opened = true;
	if (dso->kind == DSO_JIT || dso->kind == DSO_MEMORY)
		return state;
	search_image(dso);
	if (state->image)
		elf_read_layout(dso);
	return state;
}

/* Return: the file that has the DWARF and the full symbol table, if any has; NULL without one. */
Elf *dso_debug_file(struct dso *dso)
{
	struct dso_state *state = dso_open(dso);
	GElf_Shdr header;

	if (state->image && !state->debug_sought &&
	    !elf_section(state->image, ".debug_info", &header))
		search_debug_file(dso);
	state->debug_sought = true;
	return state->debug ?: state->image;
}

static void report_missing(struct dso *dso)
{
	const char *remedy = dso->kind == DSO_FILE ? "--symfs and --buildid-dir" :
			     dso->kind == DSO_JIT  ? "--symfs" :
						     "--kallsyms and --vmlinux";
	char *what;

	if (dso->problem || !dso->state->absence)
		return;
	dso->problem = dso->state->absence;
	/* Messages keep their new lines, but one in a name must not start a line. */
	what = text_escape(TEXT_TERMINAL, intern_printf("%s: %s", dso->path, dso->problem));
	warning("%s; its addresses stay unresolved (see %s)", what, remedy);
	free(what);
}

static void read_elf_symbols(struct dso *dso)
{
	Elf *full = dso_debug_file(dso);
	struct dso_state *state = dso->state;

	if (!full)
		return;
	elf_read_symbols(dso, full, SHT_SYMTAB);
	if (!state->symtab.nr_candidates && full != state->image)
		elf_read_symbols(dso, state->image, SHT_SYMTAB);
	symtab_settle(&state->symtab);
	elf_read_symbols(dso, state->image, SHT_DYNSYM);
	symtab_settle(&state->symtab);
	if (dso->kind == DSO_FILE)
		plt_read_symbols(dso);
}

static void read_symbols(struct dso *dso)
{
	struct dso_state *state = dso->state;
	const struct search_paths *paths = state->dsos->paths;

	/* kallsyms describes the kernel as it ran, so only a vmlinux that was named comes first. */
	if (dso->kind == DSO_MODULE || (dso->kind == DSO_KERNEL && !paths->vmlinux))
		kallsyms_read(state->dsos);
	if (dso->kind == DSO_JIT)
		jit_read_symbols(dso);
	else if (!state->symtab.nr_candidates)
		read_elf_symbols(dso);
	if (dso->kind == DSO_KERNEL && !state->symtab.nr_candidates && paths->kallsyms)
		kallsyms_read(state->dsos);
	stored_read_symbols(dso);
	if (!state->symtab.nr_candidates)
		report_missing(dso);
	symtab_index(&state->symtab, dso);
	__atomic_store_n(&state->symbols_read, true, __ATOMIC_RELEASE);
}

static inline const struct symtab *symtab_of(struct dso *dso)
{
	static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;

	if (!__atomic_load_n(&dso->state->symbols_read, __ATOMIC_ACQUIRE)) {
		pthread_mutex_lock(&reading);
		if (!dso->state->symbols_read)
			read_symbols(dso);
		pthread_mutex_unlock(&reading);
	}
	return &dso->state->symtab;
}

struct symbol *dso_symbol(struct dso *dso, u64 offset)
{
	const struct symtab *symtab = symtab_of(dso);

	if (!symtab->nr_spans || offset < symtab->starts[0])
		return NULL;
	return symtab->owners[symtab_span(symtab, offset)];
}

const struct symbol *dso_symbols(struct dso *dso, size_t *count)
{
	const struct symtab *symtab = symtab_of(dso);

	*count = symtab->nr_symbols;
	return symtab->symbols;
}

u64 dso_symbol_limit(struct dso *dso, u64 offset)
{
	const struct symtab *symtab = symtab_of(dso);
	size_t next;

	if (!symtab->nr_spans)
		return UINT64_MAX;
	next = offset < symtab->starts[0] ? 0 : symtab_span(symtab, offset) + 1;
	return next < symtab->nr_spans ? symtab->starts[next] : UINT64_MAX;
}

/* The zero-filled end of one segment can have the same offsets as the start of the next. */
const struct segment *segment_at(const struct dso_state *state, u64 offset)
{
	const struct segment *found = NULL;

	for (size_t i = 0; i < state->nr_segments; i++) {
		const struct segment *segment = &state->segments[i];

		if (offset - segment->offset < segment->file_size)
			return segment;
		if (offset - segment->offset < segment->memory_size)
			found = segment;
	}
	return found;
}

static const u8 *plain_bytes(Elf *file, u64 offset, u64 *size)
{
	size_t total = 0;
	const u8 *bytes = (const u8 *)elf_rawfile(file, &total);

	if (!bytes || offset >= total)
		return NULL;
	*size = total - offset;
	return bytes + offset;
}

const u8 *dso_bytes(struct dso *dso, u64 offset, u64 *size)
{
	const struct segment *segment;
	struct dso_state *state;

	pthread_mutex_lock(&opening);
	state = dso_open(dso);
	if (!state->image && !state->plain)
		report_missing(dso);
	pthread_mutex_unlock(&opening);
	if (!state->image && state->plain)
		return plain_bytes(state->plain, offset, size);

	segment = segment_at(state, offset);
	if (!segment || offset - segment->offset >= segment->file_size)
		return NULL;
	*size = segment->file_size - (offset - segment->offset);
	return state->bytes + segment->file_offset + (offset - segment->offset);
}

unsigned int dso_machine(struct dso *dso)
{
	return dso_open(dso)->machine;
}

u64 dso_address(struct dso *dso, u64 offset)
{
	const struct segment *segment = segment_at(dso_open(dso), offset);

	return segment ? offset - segment->offset + segment->address : offset;
}

bool dso_offset_after(struct dso *dso, u64 start, u64 end, u64 distance, u64 *offset)
{
	const struct dso_state *state = dso_open(dso);

	for (size_t i = 0; i < state->nr_segments; i++) {
		const struct segment *code = &state->segments[i];

		if (code->executable && code->offset < end &&
		    start < code->offset + code->file_size)
			return elf_offset(state, start - code->offset + code->address + distance,
					  offset);
	}
	return false;
}
