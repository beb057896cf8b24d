// SPDX-License-Identifier: GPL-2.0-only
/* Sending results, an interval at a time, to a standard stream or a file. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/claim.h"
#include "common/message.h"
#include "results.h"

static int say_unwritten(const struct results *results, int error)
{
	/* As after "| head": the reader has had enough. */
	if (error == EPIPE)
		return EXIT_FAILED;
	return fail("cannot write %s: %s", results->name, strerror(error));
}

/* To open /dev/stdout afresh would empty a file that the shell appends to. Returns -1 for none. */
static int stream_named(const char *path)
{
	struct stat file;

	/* With ">/dev/null", a command's output must not come back on standard error. */
	if (!stat(path, &file) && S_ISCHR(file.st_mode))
		return -1;
	for (int fd = STDERR_FILENO; fd >= STDOUT_FILENO; fd--)
		if (is_same_file(path, fd))
			return fd;
	return -1;
}

static int open_file(struct results *results, const char *path)
{
	for (bool again = false;; again = true) {
		int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		bool created = fd >= 0;
		struct stat file;

		if (fd < 0 && errno == EEXIST)
			fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
		if (fd < 0)
			return say_unwritten(results, errno);
		results->fd = fd;
		if (fstat(fd, &file) || !S_ISREG(file.st_mode))
			return EXIT_DONE;
		if (!claim_file(fd))
			return fail_claimed(path);
		/* Another run may have made the file, failed to start, and removed it. */
		if (again || is_same_file(path, fd)) {
			results->is_file = true;
			results->created = created;
			return EXIT_DONE;
		}
		close(fd);
		results->fd = -1;
	}
}

void results_choose(struct results *results, const char *path, int stream)
{
	results->name = path ?: stream == STDOUT_FILENO ? "standard output" : "standard error";
	results->fd = path ? stream_named(path) : stream;
}

int results_open(struct results *results)
{
	results->pending = xopen_memstream(&results->text, &results->size);
	return results->fd < 0 ? open_file(results, results->name) : EXIT_DONE;
}

int results_begin(struct results *results)
{
	if (results->is_file && ftruncate(results->fd, 0))
		return say_unwritten(results, errno);
	results->begun = true;
	return EXIT_DONE;
}

int results_send(struct results *results)
{
	size_t sent = 0;

	if (fflush(results->pending))
		out_of_memory();
	while (sent < results->size) {
		ssize_t length = write(results->fd, results->text + sent, results->size - sent);
		int error = errno;

		if (length >= 0) {
			sent += length;
		} else if (error == EAGAIN) {
			poll(&(struct pollfd){ results->fd, POLLOUT, 0 }, 1, -1);
		} else if (error != EINTR) {
			/* On a full disk, leave whole intervals only. */
			if (results->is_file && sent &&
			    ftruncate(results->fd, lseek(results->fd, 0, SEEK_CUR) - sent))
				note("the last interval in %s is incomplete", results->name);
			return say_unwritten(results, error);
		}
	}
	rewind(results->pending);
	return EXIT_DONE;
}

int results_close(struct results *results)
{
	if (!results->pending)
		return EXIT_DONE;
	fclose(results->pending);
	free(results->text);
	if (results->created && !results->begun)
		unlink(results->name);
	if (results->fd > STDERR_FILENO && close(results->fd))
		return say_unwritten(results, errno);
	return EXIT_DONE;
}
