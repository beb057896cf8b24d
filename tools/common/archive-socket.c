// SPDX-License-Identifier: GPL-2.0-only
/* Passing open files from "cspmu record" to the reporter. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "archive-socket.h"

union rights {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

bool archive_send(int socket, enum archive_message message, int fd)
{
	int flags = MSG_NOSIGNAL | (message == ARCHIVE_BINARY ? MSG_DONTWAIT : 0);
	char byte = message;
	union rights rights = {};
	struct msghdr header = {
		.msg_iov = &(struct iovec){ &byte, 1 },
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = fd < 0 ? 0 : sizeof(rights),
	};

	rights.header.cmsg_level = SOL_SOCKET;
	rights.header.cmsg_type = SCM_RIGHTS;
	rights.header.cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
	return TEMP_FAILURE_RETRY(sendmsg(socket, &header, flags)) == 1;
}

enum archive_message archive_receive(int socket, int *fd)
{
	char byte;
	union rights rights = {};
	struct msghdr header = {
		.msg_iov = &(struct iovec){ &byte, 1 },
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = sizeof(rights),
	};

	*fd = -1;
	if (TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC)) != 1)
		return ARCHIVE_CLOSED;
	if (rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&rights.header), sizeof(*fd));
	return byte;
}
