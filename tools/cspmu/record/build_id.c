// SPDX-License-Identifier: GPL-2.0-only
/* Finding build ids in ELF notes. It is all that cspmu would need libelf for. */
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "build_id.h"

#define NOTES_SIZE 4096
#define MOST_SEGMENTS 64

static struct build_id search_notes(int fd, uint64_t offset, uint64_t size)
{
	uint8_t notes[NOTES_SIZE];
	ssize_t got = pread(fd, notes, MIN(size, sizeof(notes)), offset);
	uint64_t at = 0, end = MAX(got, 0);
	struct build_id id = {};
	Elf64_Nhdr note;

	while (at + sizeof(note) <= end) {
		uint64_t name = at + sizeof(note), value;

		memcpy(&note, notes + at, sizeof(note));
		value = name + roundup((uint64_t)note.n_namesz, 4);
		at = value + roundup((uint64_t)note.n_descsz, 4);
		if (at <= end && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
		    !memcmp(notes + name, "GNU", sizeof("GNU"))) {
			id.size = MIN(note.n_descsz, sizeof(id.bytes));
			memcpy(id.bytes, notes + value, id.size);
			break;
		}
	}
	return id;
}

static struct build_id search_segments(int fd)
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
			id = search_notes(fd, segments[i].p_offset, segments[i].p_filesz);
	return id;
}

struct build_id build_id_of_file(const char *path, uint64_t inode)
{
	struct build_id id = {};
	struct stat status;
	int fd;

	/* Programs map devices too, and merely opening one can have effects. */
	if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_ino != inode)
		return id;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return id;
	id = search_segments(fd);
	close(fd);
	return id;
}

struct build_id build_id_of_kernel(void)
{
	int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	struct build_id id = {};

	if (fd < 0)
		return id;
	id = search_notes(fd, 0, NOTES_SIZE);
	close(fd);
	return id;
}
