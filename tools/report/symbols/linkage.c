// SPDX-License-Identifier: GPL-2.0-only
/* The addresses, exception tables and global offset table of a binary. */
#include <endian.h>

#include "symbols/internal.h"
#include "symbols/linkage.h"

bool dso_offset(struct dso *dso, u64 address, u64 *offset)
{
	return elf_offset(dso_open(dso), address, offset);
}

bool dso_has_landing_pads(struct dso *dso)
{
	GElf_Shdr header;

	return elf_section(dso_open(dso)->image, ".gcc_except_table", &header);
}

static void put_entry(struct table *entries, u64 address, u64 target)
{
	if (target)
		table_put(entries, address, 0, (void *)(uintptr_t)target);
}

/* Return: the address that the loader will write, or 0 if that is in another binary. */
static u64 relocated(const GElf_Rela *relocation, Elf_Data *symbols)
{
	GElf_Sym symbol;

	if (GELF_R_TYPE(relocation->r_info) == R_AARCH64_RELATIVE)
		return relocation->r_addend;
	if (GELF_R_TYPE(relocation->r_info) != R_AARCH64_GLOB_DAT ||
	    !gelf_getsym(symbols, GELF_R_SYM(relocation->r_info), &symbol) ||
	    symbol.st_shndx == SHN_UNDEF)
		return 0;
	return symbol.st_value + relocation->r_addend;
}

void dso_read_got(struct dso *dso, struct table *entries)
{
	Elf *elf = dso_open(dso)->image;
	GElf_Shdr got, header;
	Elf_Data *data = elf_rawdata(elf_section(elf, ".got", &got), NULL), *symbols;
	GElf_Rela relocation;
	u64 target;

	if (!data || !data->d_buf)
		return;
	/* The linker fills in the entries that need no relocation. */
	for (size_t at = 0; at + sizeof(target) <= data->d_size; at += sizeof(target)) {
		memcpy(&target, (const u8 *)data->d_buf + at, sizeof(target));
		put_entry(entries, got.sh_addr + at, le64toh(target));
	}
	symbols = elf_getdata(elf_section(elf, ".dynsym", &header), NULL);
	data = elf_getdata(elf_section(elf, ".rela.dyn", &header), NULL);
	for (int i = 0; gelf_getrela(data, i, &relocation); i++)
		if (relocation.r_offset - got.sh_addr < got.sh_size)
			put_entry(entries, relocation.r_offset, relocated(&relocation, symbols));
}
