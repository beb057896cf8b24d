/* SPDX-License-Identifier: GPL-2.0-only */
/* A copy of an ELF file that describes its code, and has neither the code nor the data. */
#ifndef REPORT_ARCHIVE_ELF_EXTRACT_H
#define REPORT_ARCHIVE_ELF_EXTRACT_H

#include <libelf.h>

#include "perfdata/bytes.h"

/*
 * Fills the empty @copy with the layout, symbols and unwind tables of @elf.
 * Return: false unless it is a sound 64-bit file in this machine's byte order.
 */
bool elf_extract(Elf *elf, struct bytes *copy);

#endif
