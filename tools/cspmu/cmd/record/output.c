// SPDX-License-Identifier: GPL-2.0-only
/* A new file that takes its name only when it is worth having, and never destroys an old one. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/claim.h"
#include "common/message.h"
#include "host/descriptors.h"
#include "output.h"

/* The name to write under: through a symbolic link, and never that of a device or a pipe. */
static char *resolve(const char *path)
{
	struct stat status;
	char *target;

	if (lstat(path, &status)) {
		if (errno == ENOENT && *path)
			return xstrdup(path);
	} else if (!stat(path, &status)) {
		if (!S_ISREG(status.st_mode)) {
			fail("cannot record to %s: it is not a regular file", path);
			return NULL;
		}
		lstat(path, &status);
		target = S_ISLNK(status.st_mode) ? realpath(path, NULL) : xstrdup(path);
		if (target)
			return target;
	}
	fail("cannot record to \"%s\": %s", path, strerror(errno));
	return NULL;
}

int output_create(struct output *output, const char *path)
{
	const char *slash;

	*output = (struct output){ .fd = -1, .path = resolve(path) };
	if (!output->path)
		return EXIT_FAILED;
	slash = strrchr(output->path, '/');
	output->temporary = xasprintf("%.*scspmu-XXXXXX.data",
				      slash ? (int)(slash + 1 - output->path) : 0, output->path);
	/* Its mode is 0600, as perf's is: a profile shows every user's programs. */
	output->fd = mkostemps(output->temporary, strlen(".data"), O_CLOEXEC);
	if (output->fd < 0)
		return fail("cannot create %s: %s", path, descriptors_strerror(errno));
	claim_file(output->fd);
	return EXIT_DONE;
}

/* As rename(), but it fails with EEXIST rather than replace a file. */
static int move(const char *from, const char *to)
{
	int fd, cause;

	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL)
		return -1;
	/* Network file systems lack the flag. There, claim the name first. */
	fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return -1;
	close(fd);
	if (!rename(from, to))
		return 0;
	cause = errno;
	unlink(to);
	errno = cause;
	return -1;
}

static int move_to_free_number(const char *path)
{
	int result = -1;

	errno = EEXIST;
	for (unsigned int number = 1; result && errno == EEXIST; number++) {
		char *numbered = xasprintf("%s.%u", path, number);

		result = move(path, numbered);
		free(numbered);
	}
	return result;
}

/* NAME.old is the previous recording, as with perf; but the one before that is kept too. */
static int move_aside(const char *path)
{
	char *old = xasprintf("%s.old", path);
	int result = move(path, old);

	if (result && errno == EEXIST)
		result = move_to_free_number(old) ?: move(path, old);
	if (!result)
		note("the earlier %s is now %s", path, old);
	free(old);
	return result;
}

void output_publish(struct output *output)
{
	int result = move(output->temporary, output->path);

	if (result && errno == EEXIST)
		result = move_aside(output->path) ?: move(output->temporary, output->path);
	if (result) {
		warning("cannot take the name %s: %s; recording to %s instead", output->path,
			strerror(errno), output->temporary);
		free(output->path);
		output->path = output->temporary;
	} else {
		free(output->temporary);
	}
	output->temporary = NULL;
}

void output_find(struct output *output)
{
	char *link, *path;

	if (is_same_file(output->path, output->fd))
		return;
	link = xasprintf("/proc/self/fd/%d", output->fd);
	path = realpath(link, NULL);
	free(link);
	warning("%s was %s during the recording", output->path, path ? "renamed" : "removed");
	if (path) {
		free(output->path);
		output->path = path;
	}
}

int output_close(struct output *output)
{
	int status = EXIT_DONE;

	if (output->fd >= 0) {
		if (output->temporary)
			unlink(output->temporary);
		else if (fdatasync(output->fd) && errno != EINVAL)
			status = fail("cannot write %s: %s", output->path, strerror(errno));
		close(output->fd);
	}
	free(output->temporary);
	free(output->path);
	return status;
}
