// SPDX-License-Identifier: GPL-2.0-only
/* Reading a build id without libelf, for which cspmu has no other use. */
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary.h"

#define MOST_SEGMENTS 64

struct build_id binary_build_id(int fd)
{
	Elf64_Phdr segments[MOST_SEGMENTS];
	struct build_id id = {};
	Elf64_Ehdr header;
	ssize_t got;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_phentsize != sizeof(*segments))
		return id;
	got = pread(fd, segments, MIN(header.e_phnum, MOST_SEGMENTS) * sizeof(*segments),
		    header.e_phoff);
	for (size_t i = 0; !id.size && i < MAX(got, 0) / sizeof(*segments); i++)
		if (segments[i].p_type == PT_NOTE)
			id = build_id_in_notes(fd, segments[i].p_offset, segments[i].p_filesz);
	return id;
}

int binary_open(const char *path, uint64_t inode)
{
	struct stat status;

	/* Programs map devices too, and merely opening one can have effects. */
	if (stat(path, &status) || !S_ISREG(status.st_mode) || (inode && status.st_ino != inode))
		return -1;
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}
