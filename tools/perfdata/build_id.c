// SPDX-License-Identifier: GPL-2.0-only
/* Comparing build ids, and finding them in ELF notes without libelf, which cspmu does not load. */
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "build_id.h"
#include "cursor.h"

#define MOST_NOTE_BYTES 4096

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, sizeof(id.bytes)) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_ids_match(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

struct build_id build_id_in_notes(int fd, u64 offset, u64 size)
{
	u8 notes[MOST_NOTE_BYTES];
	ssize_t got = pread(fd, notes, MIN(size, sizeof(notes)), offset);
	struct cursor c = { .at = notes, .end = notes + MAX(got, 0) };

	while (cursor_left(&c)) {
		u64 name_size = cursor_u32(&c), value_size = cursor_u32(&c);
		u32 type = cursor_u32(&c);
		const u8 *name = cursor_bytes(&c, roundup(name_size, 4));
		const u8 *value = cursor_bytes(&c, roundup(value_size, 4));

		if (name && value && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name, ELF_NOTE_GNU, name_size))
			return build_id_from(value, value_size);
	}
	return (struct build_id){};
}

struct build_id build_id_in_notes_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct build_id id = {};

	if (fd < 0)
		return id;
	id = build_id_in_notes(fd, 0, MOST_NOTE_BYTES);
	close(fd);
	return id;
}
