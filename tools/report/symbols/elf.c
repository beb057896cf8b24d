// SPDX-License-Identifier: GPL-2.0-only
/* The build id, layout and symbol tables of an ELF file. */
#include <elfutils/libdwelf.h>

#include "symbols/internal.h"

bool elf_build_id(Elf *elf, struct build_id *id)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	if (size > 0)
		*id = build_id_from(bytes, size);
	return size > 0;
}

/* Fills in @header. Return: the section's name, or "" if it is unreadable. */
static const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	*header = (GElf_Shdr){ 0 };
	if (!gelf_getshdr(section, header) || elf_getshdrstrndx(elf, &names))
		return "";
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (!strcmp(section_name(elf, section, header), name))
			return section;
	return NULL;
}

static void add_segment(struct dso_state *state, struct segment segment, size_t file_size)
{
	segment.file_offset = MIN(segment.file_offset, file_size);
	segment.file_size = MIN(segment.file_size, file_size - segment.file_offset);
	*ARRAY_APPEND(state->segments, state->nr_segments) = segment;
}

/* The kernel puts a module's lasting code sections one after another. */
static void lay_out_module(struct dso_state *state, size_t file_size)
{
	u64 offset = 0;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(state->image, section));) {
		GElf_Shdr header;
		const char *name = section_name(state->image, section, &header);

		if (!(header.sh_flags & SHF_EXECINSTR) || !strncmp(name, ".init", 5))
			continue;
		/* arm64 enlarges this section as it loads the module, which moves all later ones. */
		if (!strcmp(name, ".plt") && state->machine == EM_AARCH64) {
			state->absence = "only kallsyms tells where this module's code was";
			break;
		}
		offset = roundup(offset, MAX(header.sh_addralign, 1));
		add_segment(state,
			    (struct segment){ offset, offset, header.sh_size, header.sh_offset,
					      header.sh_size, true, elf_ndxscn(section) },
			    file_size);
		offset += header.sh_size;
	}
}

/* Return: the first table of that type, with the number of its @entries and its @strings. */
static Elf_Data *symbol_table(Elf *elf, unsigned int type, size_t *entries, size_t *strings)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != type)
			continue;
		data = elf_getdata(section, NULL);
		*entries = data ? data->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT) : 0;
		*strings = header.sh_link;
		return data;
	}
	*entries = 0;
	return NULL;
}

/* Return: how far the kernel ran from the addresses in its vmlinux. */
static u64 kernel_displacement(const struct dso_state *state)
{
	const struct dsos *dsos = state->dsos;
	size_t count, strings;
	Elf_Data *table = symbol_table(state->image, SHT_SYMTAB, &count, &strings);

	for (size_t i = 0; dsos->anchor_address && i < count; i++) {
		GElf_Sym symbol;
		const char *name = gelf_getsym(table, i, &symbol) ?
					   elf_strptr(state->image, strings, symbol.st_name) :
					   NULL;

		if (name && *name && !strcmp(name, dsos->anchor))
			return dsos->anchor_address - symbol.st_value;
	}
	return 0;
}

void elf_read_layout(struct dso *dso)
{
	struct dso_state *state = dso->state;
	u64 displacement = dso->kind == DSO_KERNEL ? kernel_displacement(state) : 0;
	size_t file_size = 0, count = 0;
	GElf_Ehdr header;
	GElf_Phdr load;

	state->bytes = (const u8 *)elf_rawfile(state->image, &file_size);
	if (!state->bytes || !gelf_getehdr(state->image, &header))
		return;
	state->machine = header.e_machine;
	if (state->image_is_extract)
		file_size = 0;
	if (header.e_type == ET_REL) {
		lay_out_module(state, file_size);
		return;
	}
	elf_getphdrnum(state->image, &count);
	for (size_t i = 0; i < count && gelf_getphdr(state->image, i, &load); i++) {
		u64 offset = dso->kind == DSO_KERNEL ? load.p_vaddr + displacement : load.p_offset;

		if (load.p_type == PT_LOAD)
			add_segment(state,
				    (struct segment){ load.p_vaddr, offset, load.p_memsz,
						      load.p_offset, load.p_filesz,
						      load.p_flags & PF_X, 0 },
				    file_size);
	}
}

/* Return: whether the link-time @address is loaded, at @offset. */
bool elf_offset(const struct dso_state *state, u64 address, u64 *offset)
{
	for (size_t i = 0; i < state->nr_segments; i++) {
		const struct segment *segment = &state->segments[i];

		if (address - segment->address < segment->memory_size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}

static bool symbol_offset(const struct dso_state *state, const GElf_Sym *symbol, u64 *offset)
{
	/* The lowest bit of a function's address marks Thumb code. */
	bool thumb = state->machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC;
	u64 value = symbol->st_value & ~(u64)thumb;

	if (!state->nr_segments || !state->segments->section)
		return elf_offset(state, value, offset);
	for (size_t i = 0; i < state->nr_segments; i++) {
		if (state->segments[i].section == symbol->st_shndx) {
			*offset = state->segments[i].offset + value;
			return true;
		}
	}
	return false;
}

/* Functions and variables count; so do visible labels in text and data, as assembly has them. */
static bool is_wanted(Elf *elf, const GElf_Sym *symbol, const char *name)
{
	u8 type = GELF_ST_TYPE(symbol->st_info), visibility = GELF_ST_VISIBILITY(symbol->st_other);
	const char *section;
	GElf_Shdr header;

	if (!name || !*name || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
		return false;
	section = section_name(elf, elf_getscn(elf, symbol->st_shndx), &header);
	if (!(header.sh_flags & SHF_ALLOC))
		return false;
	if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT)
		return true;
	/* "$x", "$d" and the like only tell code from data. */
	return type == STT_NOTYPE && *name != '$' && visibility != STV_HIDDEN &&
	       visibility != STV_INTERNAL && (strstr(section, "text") || strstr(section, "data"));
}

/* @elf is the binary or its debug file, which has the same addresses but not the same offsets. */
void elf_read_symbols(struct dso *dso, Elf *elf, unsigned int section_type)
{
	size_t count, strings;
	Elf_Data *table = symbol_table(elf, section_type, &count, &strings);
	GElf_Sym symbol;

	for (size_t i = 0; i < count && gelf_getsym(table, i, &symbol); i++) {
		const char *name = elf_strptr(elf, strings, symbol.st_name);
		u64 offset;

		if (is_wanted(elf, &symbol, name) && symbol_offset(dso->state, &symbol, &offset))
			symtab_add(&dso->state->symtab, offset, symbol.st_size, name,
				   GELF_ST_TYPE(symbol.st_info), GELF_ST_BIND(symbol.st_info));
	}
}
