// SPDX-License-Identifier: GPL-2.0-only
/* Keeping file descriptors for the files that we read and write. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/message.h"
#include "descriptors.h"

int descriptors_reserve(struct descriptor_reserve *reserve)
{
	for (reserve->count = 0; reserve->count < ARRAY_SIZE(reserve->fds); reserve->count++) {
		int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

		if (fd < 0) {
			int error = errno;

			descriptors_release(reserve);
			return error;
		}
		reserve->fds[reserve->count] = fd;
	}
	return 0;
}

void descriptors_release(struct descriptor_reserve *reserve)
{
	while (reserve->count)
		close(reserve->fds[--reserve->count]);
}

const char *descriptors_shortage(int error)
{
	static char text[160];
	struct rlimit limit;

	if (error == ENFILE)
		return "the system has run out of open files; fix: raise fs.file-max";
	if (error != EMFILE)
		return NULL;
	getrlimit(RLIMIT_NOFILE, &limit);
	snprintf(
		text, sizeof(text),
		"file descriptors have run out at the limit of %llu open files; fix: raise \"ulimit -n\"",
		(unsigned long long)limit.rlim_cur);
	return text;
}

const char *descriptors_strerror(int error)
{
	return descriptors_shortage(error) ?: strerror(error);
}

int descriptors_check(void)
{
	struct descriptor_reserve reserve;
	int error;

	/* Else a warning could end up in a recording. A write still fails, as on a closed stream. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
	error = descriptors_reserve(&reserve);
	descriptors_release(&reserve);
	return error == EMFILE ? fail("%s", descriptors_shortage(error)) : EXIT_DONE;
}
