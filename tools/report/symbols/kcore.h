/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's code as it ran, from a recording made with "perf record --kcore". */
#ifndef REPORT_SYMBOLS_KCORE_H
#define REPORT_SYMBOLS_KCORE_H

#include <libelf.h>

#include "perfdata/perfdata.h"

/* Return: the recording's copy of the code, for elf_end(); or NULL if it has none. */
Elf *kcore_open(const struct perfdata *data);

/* Return: the bytes at @address, of which @size follow without a gap; or NULL. @kcore may be NULL. */
const u8 *kcore_bytes(Elf *kcore, u64 address, u64 *size);

#endif
