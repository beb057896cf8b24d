// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A process's one exchange with cspmu. It connects by name and keeps no connection, so a launcher or
 * the program itself may close any descriptor at any time.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "attach.h"

/* A cspmu that takes longer than this to answer is stopped, and the program runs on without it. */
#define ANSWER_SECONDS 10

struct answer {
	struct table_layout layout;
	int fds[TABLE_MOST_GROUPS + 1];
	size_t nr_fds;
	bool truncated;
};

static int receive(int connection, struct answer *answer)
{
	union table_descriptors control;
	struct iovec data = { &answer->layout, sizeof(answer->layout) };
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(sizeof(answer->fds)),
	};
	struct cmsghdr *header;
	ssize_t length;

	do
		length = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
	while (length < 0 && errno == EINTR);
	if (length <= 0)
		return ESRCH;
	header = CMSG_FIRSTHDR(&message);
	if (header && header->cmsg_type == SCM_RIGHTS) {
		answer->nr_fds = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(answer->fds, CMSG_DATA(header), answer->nr_fds * sizeof(int));
	}
	answer->truncated = message.msg_flags & MSG_CTRUNC;
	return 0;
}

static int ask(const char *socket_name, struct answer *answer)
{
	int connection = cspmu__socket_connect(socket_name, ANSWER_SECONDS), error;
	uid_t server;

	if (connection < 0)
		return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? errno : ESRCH;
	/* Once cspmu has ended, another user could listen under its name. */
	server = cspmu__socket_peer(connection).uid;
	error = server == geteuid() || server == getuid() || !server ? receive(connection, answer) :
								       ESRCH;
	close(connection);
	return error;
}

static int check(const struct answer *answer)
{
	const struct table_layout *layout = &answer->layout;
	size_t nr_fds = 1;

	if (layout->version != TABLE_VERSION || layout->process >= TABLE_MOST_PROCESSES ||
	    layout->nr_groups > TABLE_MOST_GROUPS)
		return EPROTO;
	if (answer->truncated)
		return EMFILE;
	for (size_t i = 0; i < layout->nr_groups; i++)
		nr_fds += !!layout->groups[i].id;
	return nr_fds == answer->nr_fds ? 0 : EPROTO;
}

/* A number that the program has reused is no longer ours to close. */
static void close_groups(struct table_access *table)
{
	for (size_t i = 0; i < table->layout.nr_groups; i++) {
		struct table_group *group = &table->layout.groups[i];

		if (group->id && cspmu__event_id(group->fd) == group->id)
			close(group->fd);
		group->id = 0;
	}
}

/* A program that has closed a standard stream expects its next open() to get that number. */
static int above_standard_streams(int fd)
{
	int moved = fd > STDERR_FILENO ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

static int take_answer(struct table_access *table, struct answer *answer)
{
	const int *fd = answer->fds + 1;

	table->layout = answer->layout;
	cspmu__table_measure(table);
	for (size_t i = 0; i < table->layout.nr_groups; i++)
		if (table->layout.groups[i].id)
			table->layout.groups[i].fd = above_standard_streams(*fd++);
	answer->nr_fds = 1;
	return table->head || cspmu__table_map(table, answer->fds[0]) ? 0 : errno;
}

int cspmu__attach(struct table_access *table, const char *socket_name)
{
	struct answer answer = {};
	int error;

	close_groups(table);
	error = ask(socket_name, &answer) ?: check(&answer) ?: take_answer(table, &answer);
	/* Tell cspmu that it will miss this process's regions. */
	if (error && answer.nr_fds && pwrite(answer.fds[0], "\1", 1, PROBLEM_PROCESS_LOST) < 0)
		error = errno;
	while (answer.nr_fds)
		close(answer.fds[--answer.nr_fds]);
	return error;
}

void cspmu__detach(struct table_access *table)
{
	close_groups(table);
	cspmu__table_unmap(table);
}
