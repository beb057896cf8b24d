// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copying binaries into memory. To hold them open would not do: a container's image may be served
 * by a process that ends with it, and an open file keeps a job from removing its folder on NFS.
 */
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/copies.h"
#include "archive/elf_extract.h"
#include "common/archive-socket.h"
#include "symbols/elf_file.h"

/* The copies together take no more. Further binaries are looked for only at the end. */
#define COPIES_LIMIT (1024 << 20)

static bool has_changed(int fd, const struct stat *before)
{
	struct stat now;

	return fstat(fd, &now) || now.st_ctim.tv_sec != before->st_ctim.tv_sec ||
	       now.st_ctim.tv_nsec != before->st_ctim.tv_nsec;
}

/* The file is read and not mapped, since somebody may be overwriting it. Return: the bytes kept. */
static size_t add_copy(struct search_paths *paths, int fd, bool with_dwarf, size_t room)
{
	struct binary_copy copy = {};
	struct bytes content = {};
	struct stat before;
	Elf *elf = fstat(fd, &before) ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	bool copied = elf_kind(elf) == ELF_K_ELF && elf_build_id(elf, &copy.build_id);
	GElf_Shdr header;

	copy.whole = copied && with_dwarf && elf_section(elf, ".debug_info", &header) &&
		     (size_t)before.st_size <= room;
	if (copy.whole) {
		put(&content, NULL, before.st_size);
		copied = pread(fd, content.data, content.size, 0) == before.st_size;
	} else {
		copied = copied && elf_extract(elf, &content);
	}
	elf_end(elf);
	if (!copied || content.size > room || has_changed(fd, &before)) {
		free(content.data);
		return 0;
	}
	copy.bytes = content.data;
	copy.size = content.size;
	*ARRAY_APPEND(paths->copies, paths->nr_copies) = copy;
	return copy.size;
}

/* The signals so far were meant for the job. From now on, one cuts a long archive short. */
static void accept_signal(int number)
{
	sigset_t set;

	signal(number, signal(number, SIG_IGN));
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

bool copies_receive(struct search_paths *paths, bool with_dwarf)
{
	size_t room = COPIES_LIMIT;
	enum archive_message message;
	int fd;

	elf_version(EV_CURRENT);
	archive_send(STDIN_FILENO, ARCHIVE_READY, -1);
	while ((message = archive_receive(STDIN_FILENO, &fd)) == ARCHIVE_BINARY) {
		room -= add_copy(paths, fd, with_dwarf, room);
		close(fd);
	}
	if (message != ARCHIVE_RECORDING || dup2(fd, STDIN_FILENO) < 0)
		return false;
	close(fd);
	accept_signal(SIGINT);
	accept_signal(SIGTERM);
	return true;
}

void copies_free(struct search_paths *paths)
{
	for (size_t i = 0; i < paths->nr_copies; i++)
		free(paths->copies[i].bytes);
	free(paths->copies);
}
