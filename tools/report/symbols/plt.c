// SPDX-License-Identifier: GPL-2.0-only
/* Symbols such as "memcpy@plt" for the stubs that call into other binaries. */
#include <inttypes.h>

#include "symbols/internal.h"

/* A slot of the global offset table, and the function that the loader puts there. */
struct slot {
	u64 address;
	const char *name;
};

struct slots {
	struct slot *list;
	size_t count;
};

static int by_address(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static int by_start(const void *key, const void *item)
{
	return COMPARE(*(const u64 *)key, ((const struct candidate *)item)->start);
}

/* A relocation without a symbol gives the address of the function that picks the real one. */
static const char *resolver_name(const struct dso_state *state, u64 address)
{
	const struct symtab *symtab = &state->symtab;
	const struct candidate *found;
	u64 offset;

	if (!symtab->nr_candidates || !elf_offset(state, address, &offset))
		return NULL;
	found = bsearch(&offset, symtab->candidates, symtab->nr_candidates, sizeof(*found),
			by_start);
	return found ? found->name : NULL;
}

static bool read_relocation(Elf_Data *data, size_t index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

/* With @unnamed, also the slots that no symbol names. */
static struct slots read_slots(const struct dso_state *state, const char *name, bool unnamed)
{
	Elf *elf = state->image;
	GElf_Shdr header, table_header = { 0 };
	Elf_Data *data = elf_getdata(elf_section(elf, name, &header), NULL), *symbols;
	struct slots slots = { 0 };
	GElf_Rela relocation;

	if (!data)
		return slots;
	symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
	gelf_getshdr(elf_getscn(elf, header.sh_link), &table_header);
	for (size_t i = 0; read_relocation(data, i, &relocation); i++) {
		struct slot slot = { .address = relocation.r_offset };
		size_t index = GELF_R_SYM(relocation.r_info);
		GElf_Sym symbol;

		if (index && gelf_getsym(symbols, index, &symbol))
			slot.name = elf_strptr(elf, table_header.sh_link, symbol.st_name);
		else if (unnamed)
			slot.name = resolver_name(state, relocation.r_addend);
		if (slot.name || unnamed)
			*ARRAY_APPEND(slots.list, slots.count) = slot;
	}
	/* Stubs are in the order of their slots, which relocations need not be. */
	SORT(slots.list, slots.count, by_address);
	return slots;
}

static void add_stub(struct dso_state *state, u64 offset, u64 size, const char *name)
{
	name = name && *name ? intern_printf("%s@plt", name) :
			       intern_printf("offset_%#" PRIx64 "@plt", offset);
	symtab_add(&state->symtab, offset, size, name, STT_FUNC, STB_GLOBAL);
}

/* x86-64 stubs for functions whose address is also taken; each jumps through its slot. */
static void add_got_stubs(struct dso *dso)
{
	struct dso_state *state = dso->state;
	struct slots slots;
	GElf_Shdr header;

	if (!elf_section(state->image, ".plt.got", &header) || header.sh_entsize < 8)
		return;
	slots = read_slots(state, ".rela.dyn", false);
	for (u64 at = 0; slots.count && at < header.sh_size; at += header.sh_entsize) {
		u64 left = 0;
		const u8 *stub = dso_bytes(dso, header.sh_offset + at, &left), *jump;
		const struct slot *slot = NULL;

		if (left < header.sh_entsize)
			break;
		jump = memmem(stub, header.sh_entsize - 4, "\xff\x25", 2);
		if (jump) {
			s32 distance = jump[2] | jump[3] << 8 | jump[4] << 16 | (u32)jump[5] << 24;
			struct slot key = { .address = header.sh_addr + at + (jump + 6 - stub) +
						       distance };

			slot = bsearch(&key, slots.list, slots.count, sizeof(key), by_address);
		}
		add_stub(state, header.sh_offset + at, header.sh_entsize, slot ? slot->name : NULL);
	}
	free(slots.list);
}

/* Return: the size of a stub, or 0 if it is unknown; and in @lead, of what comes before the first. */
static u64 stub_size(const struct dso_state *state, const GElf_Shdr *plt, size_t stubs, u64 *lead)
{
	switch (state->machine) {
	case EM_AARCH64:
		*lead = 32;
		/* Branch protection makes each stub two instructions longer. */
		return plt->sh_size == 32 + stubs * 24 ? 24 : 16;
	case EM_RISCV:
		*lead = 32;
		return 16;
	case EM_ARM:
		*lead = 20;
		return 12;
	case EM_386:
	case EM_X86_64:
		*lead = 16;
		return plt->sh_size == stubs * 8 ? 8 : 16;
	default:
		*lead = plt->sh_entsize;
		return plt->sh_entsize;
	}
}

/* A symbol without a size, such as _init, has been stretched over the stubs. */
static void end_symbols_at(struct symtab *symtab, u64 offset)
{
	for (size_t i = 0; i < symtab->nr_candidates; i++)
		if (symtab->candidates[i].start < offset && symtab->candidates[i].end > offset)
			symtab->candidates[i].end = offset;
}

void plt_read_symbols(struct dso *dso)
{
	struct dso_state *state = dso->state;
	GElf_Shdr plt, second;
	struct slots slots;
	u64 size, lead, first;

	if (!elf_section(state->image, ".plt", &plt))
		return;
	slots = read_slots(state, ".rela.plt", true);
	if (!slots.count)
		slots = read_slots(state, ".rel.plt", true);
	size = stub_size(state, &plt, slots.count, &lead);
	/* A static program binds everything at its start, and needs no code to do it later. */
	if (plt.sh_size == slots.count * size)
		lead = 0;
	first = plt.sh_offset + lead;
	/* With x86's branch tracking, calls go through a second table. */
	if (elf_section(state->image, ".plt.sec", &second)) {
		lead = plt.sh_size;
		first = second.sh_offset;
	}

	end_symbols_at(&state->symtab, plt.sh_offset);
	if (lead)
		symtab_add(&state->symtab, plt.sh_offset, lead, ".plt", STT_FUNC, STB_GLOBAL);
	for (size_t i = 0; size && i < slots.count; i++)
		add_stub(state, first + i * size, size, slots.list[i].name);
	free(slots.list);
	if (state->machine == EM_X86_64)
		add_got_stubs(dso);
}
