// SPDX-License-Identifier: GPL-2.0-only
/*
 * Replacing a file atomically. Another user may own its folder, so no symbolic link in there is
 * followed.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/claim.h"
#include "common/message.h"
#include "textfile.h"

#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

/* @temporary has a fixed name, so kills leave at most one behind. The collector ignores it. */
struct textfile {
	char *path;
	char *temporary;
	int lock;
	int claim; /* on the file as we last wrote it, or -1 */
};

static char *hidden_neighbour(const char *path, const char *suffix)
{
	const char *name = basename(path);

	return xasprintf("%.*s.%s.%s", (int)(name - path), path, name, suffix);
}

static int take_lock(const char *path)
{
	char *name = hidden_neighbour(path, "lock");
	int fd = open(name, O_RDONLY | O_CREAT | OPEN_FLAGS, 0600);

	if (fd < 0 && errno == ENOENT) {
		fail("cannot write %s: its folder does not exist; give -o a file in the folder that "
		     "node_exporter's --collector.textfile.directory names",
		     path);
	} else if (fd < 0) {
		fail("cannot write %s: cannot open %s: %s", path, name, strerror(errno));
	} else if (flock(fd, LOCK_EX | LOCK_NB)) {
		if (errno == EWOULDBLOCK)
			fail("another \"cspmu export\" is writing %s; stop it, or give -o another file",
			     path);
		else
			fail("cannot write %s: cannot lock %s: %s", path, name, strerror(errno));
		close(fd);
		fd = -1;
	}
	free(name);
	return fd;
}

static bool is_claimed(const struct textfile *file)
{
	FILE *previous = textfile_previous(file);
	bool claimed = previous && file_is_claimed(fileno(previous));

	if (previous)
		fclose(previous);
	return claimed;
}

struct textfile *textfile_open(const char *path)
{
	struct textfile *file;
	struct stat status;
	int lock;

	if (!*basename(path) || (!lstat(path, &status) && !S_ISREG(status.st_mode))) {
		fail("cannot replace \"%s\": -o needs a regular file, or - for standard output",
		     path);
		return NULL;
	}
	lock = take_lock(path);
	if (lock < 0)
		return NULL;
	file = xcalloc(1, sizeof(*file));
	*file = (struct textfile){ xstrdup(path), hidden_neighbour(path, "new"), lock, -1 };
	if (!is_claimed(file))
		return file;
	fail_claimed(path);
	textfile_close(file);
	return NULL;
}

void textfile_close(struct textfile *file)
{
	if (!file)
		return;
	if (file->claim >= 0)
		close(file->claim);
	close(file->lock);
	free(file->temporary);
	free(file->path);
	free(file);
}

FILE *textfile_previous(const struct textfile *file)
{
	int fd = open(file->path, O_RDONLY | OPEN_FLAGS);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

static int fill(int fd, const char *text, size_t size)
{
	while (size) {
		ssize_t written = write(fd, text, size);

		if (written < 0)
			return errno;
		text += written;
		size -= written;
	}
	/* The collector is another user. Without the sync, a power cut could leave an empty file. */
	return fchmod(fd, 0644) || fdatasync(fd) ? errno : 0;
}

int textfile_replace(struct textfile *file, const char *text, size_t size)
{
	int fd, error;

	unlink(file->temporary);
	fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | OPEN_FLAGS, 0600);
	if (fd < 0)
		return errno;
	claim_file(fd);
	error = fill(fd, text, size);
	if (!error && rename(file->temporary, file->path))
		error = errno;
	if (error) {
		unlink(file->temporary);
		close(fd);
		return error;
	}
	if (file->claim >= 0)
		close(file->claim);
	file->claim = fd;
	return 0;
}
