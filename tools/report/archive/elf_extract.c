// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copying the sections of an ELF file that describe its code. As in a separate debug file, the others
 * keep their headers, so that symbols still point at them. The program headers stay as they are,
 * because the recording's maps give offsets in the original file.
 */
#include <endian.h>
#include <fnmatch.h>
#include <gelf.h>
#include <string.h>

#include "archive/elf_extract.h"

#define OWN_BYTE_ORDER (htole16(1) == 1 ? ELFDATA2LSB : ELFDATA2MSB)

static bool is_kept(const Elf64_Shdr *header, const char *name)
{
	switch (header->sh_type) {
	case SHT_SYMTAB:
	case SHT_DYNSYM:
	case SHT_STRTAB:
	case SHT_NOTE:
		return true;
	case SHT_NOBITS:
		return false;
	}
	return !fnmatch(".eh_frame*", name, 0) || !fnmatch(".*debug_frame", name, 0) ||
	       !strcmp(name, ".gnu_debuglink") || !strcmp(name, ".rela.plt");
}

/* Appends some bytes of the original, and points @offset at them. Return: whether it has them. */
static bool copy_part(struct bytes *copy, Elf *elf, Elf64_Off *offset, u64 size)
{
	Elf_Data *part = elf_getdata_rawchunk(elf, *offset, size, ELF_T_BYTE);

	if (size && !part)
		return false;
	put(copy, NULL, -copy->size % 8);
	*offset = copy->size;
	put(copy, size ? part->d_buf : NULL, size);
	return true;
}

bool elf_extract(Elf *elf, struct bytes *copy)
{
	Elf64_Ehdr header;

	put(copy, NULL, sizeof(header));
	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_ident[EI_DATA] != OWN_BYTE_ORDER || !header.e_shnum ||
	    !copy_part(copy, elf, &header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)) ||
	    !copy_part(copy, elf, &header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)))
		return false;
	memcpy(copy->data, &header, sizeof(header));

	for (size_t i = 1; i < header.e_shnum; i++) {
		size_t place = header.e_shoff + i * sizeof(Elf64_Shdr);
		Elf64_Shdr section;

		memcpy(&section, copy->data + place, sizeof(section));
		if (!is_kept(&section, elf_strptr(elf, header.e_shstrndx, section.sh_name) ?: "")) {
			section.sh_type = SHT_NOBITS;
			/* Under its name, a reader would take it for the debug information. */
			if (!(section.sh_flags & SHF_ALLOC))
				section.sh_name = 0;
		} else if (!copy_part(copy, elf, &section.sh_offset, section.sh_size)) {
			return false;
		}
		memcpy(copy->data + place, &section, sizeof(section));
	}
	return true;
}
