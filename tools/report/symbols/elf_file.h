/* SPDX-License-Identifier: GPL-2.0-only */
/* Looking into any ELF file. */
#ifndef REPORT_SYMBOLS_ELF_FILE_H
#define REPORT_SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "perfdata/build_id.h"

/* Return: whether the file has a build id. */
bool elf_build_id(Elf *elf, struct build_id *id);

/* Return: the first section of that name, with its @header; or NULL. */
Elf_Scn *elf_section(Elf *elf, const char *name, GElf_Shdr *header);

#endif
