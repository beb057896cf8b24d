// SPDX-License-Identifier: GPL-2.0-only
/* Starting "cspmu-report --archive", and handing it binaries and at last the recording. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "archiver.h"
#include "binary.h"
#include "common/archive-socket.h"
#include "host/privilege.h"
#include "host/reporter.h"

/* @settled has the path and the start of the build id of what was handed over, or need not be. */
struct archiver {
	pid_t pid;
	int socket;
	struct table settled;
};

/* Returns 0 or an errno. */
static int spawn_reporter(pid_t *pid, const char *level, int input)
{
	char *path = reporter_path(), *option = xasprintf("--archive=%s", level);
	char **environment = job_environment(), *argv[] = { REPORTER, option, "-i", "-", NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	/* A terminal or a batch system signals all of the job's processes, and it must outlive them. */
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

	error = posix_spawnp(pid, path, &actions, &attributes, argv, environment);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	free(environment);
	free(option);
	free(path);
	return error;
}

struct archiver *archiver_start(const char *level)
{
	struct archiver *archiver;
	int sockets[2], error, none;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return NULL;
	error = spawn_reporter(&pid, level, sockets[1]);
	close(sockets[1]);
	archiver = xcalloc(1, sizeof(*archiver));
	*archiver = (struct archiver){ .pid = error ? 0 : pid, .socket = sockets[0] };
	if (!error && archive_receive(archiver->socket, &none) == ARCHIVE_READY)
		return archiver;
	archiver_free(archiver);
	errno = error ?: ENOEXEC;
	return NULL;
}

/* Returns whether the reporter has succeeded. */
static bool wait_for_end(struct archiver *archiver)
{
	int status = -1;

	shutdown(archiver->socket, SHUT_WR);
	if (archiver->pid)
		TEMP_FAILURE_RETRY(waitpid(archiver->pid, &status, 0));
	archiver->pid = 0;
	return !status;
}

void archiver_free(struct archiver *archiver)
{
	if (!archiver)
		return;
	wait_for_end(archiver);
	close(archiver->socket);
	table_clear(&archiver->settled, NULL);
	free(archiver);
}

/* Returns the file at @path if it has that @id, or else -1. */
static int open_build(const char *path, const struct build_id *id)
{
	int fd = binary_open(path, 0);
	struct build_id found = binary_build_id(fd);

	if (fd < 0 || build_ids_match(&found, id))
		return fd;
	close(fd);
	return -1;
}

static bool is_system_path(const char *path)
{
	return !strncmp(path, "/usr/", strlen("/usr/")) || !strncmp(path, "/lib", strlen("/lib"));
}

/*
 * This machine's own system files will still be there at the end. Any other may be deleted or built
 * anew by then, and one in a container is in reach only through a process in that container.
 */
void archiver_offer(struct archiver *archiver, s32 pid, const char *path, const struct build_id *id)
{
	u64 name, build;
	bool lasts;
	int fd;

	if (!archiver || !id->size || *path != '/')
		return;
	name = (uintptr_t)intern(path);
	memcpy(&build, id->bytes, sizeof(build));
	if (table_get(&archiver->settled, name, build))
		return;
	fd = open_build(path, id);
	lasts = fd >= 0 && is_system_path(path);
	if (fd < 0) {
		char *inside = xasprintf("/proc/%d/root%s", pid, path);

		fd = open_build(inside, id);
		free(inside);
	}
	if (fd < 0)
		return;
	if (lasts || archive_send(archiver->socket, ARCHIVE_BINARY, fd))
		table_put(&archiver->settled, name, build, archiver);
	close(fd);
}

/* The descriptor, unlike the name, is sure to be our file, and it carries our claim on that. */
bool archiver_store(struct archiver *archiver, int fd)
{
	return archive_send(archiver->socket, ARCHIVE_RECORDING, fd) && wait_for_end(archiver);
}
