// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping our commands from writing one file at once. Only a write lock counts as a claim, since
 * anyone who can read a file can take the other kinds, and could then keep its owner out.
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "claim.h"
#include "message.h"

bool claim_file(int fd)
{
	return !fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) ||
	       !file_is_claimed(fd);
}

bool file_is_claimed(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type == F_WRLCK;
}

bool is_same_file(const char *path, int fd)
{
	struct stat named, opened;

	return !stat(path, &named) && !fstat(fd, &opened) && named.st_dev == opened.st_dev &&
	       named.st_ino == opened.st_ino;
}

int fail_claimed(const char *path)
{
	return fail("another program is writing %s; stop it, or give -o another file", path);
}
