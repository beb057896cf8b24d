// SPDX-License-Identifier: GPL-2.0-only
/*
 * The copy of the running kernel's code that "perf record --kcore" keeps in the recording's folder.
 * Unlike vmlinux, it has the branches that the kernel patched into itself.
 */
#include <gelf.h>
#include <unistd.h>

#include "symbols/internal.h"
#include "symbols/kcore.h"

Elf *kcore_open(const struct perfdata *data)
{
	int fd = open_regular(intern_printf("%s/kcore_dir/kcore", data->path));
	Elf *kcore;

	if (fd < 0)
		return NULL;
	kcore = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (kcore && elf_cntl(kcore, ELF_C_FDREAD)) {
		elf_end(kcore);
		kcore = NULL;
	}
	close(fd);
	return kcore;
}

const u8 *kcore_bytes(Elf *kcore, u64 address, u64 *size)
{
	size_t total = 0;
	const u8 *file = kcore ? (const u8 *)elf_rawfile(kcore, &total) : NULL;
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(kcore, i, &segment); i++) {
		u64 distance = address - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || segment.p_offset > total)
			continue;
		*size = MIN(segment.p_filesz, total - segment.p_offset);
		if (distance < *size) {
			*size -= distance;
			return file + segment.p_offset + distance;
		}
	}
	return NULL;
}
