// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Listening on, and connecting to, a name in the abstract namespace. */
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "socket.h"

static socklen_t make_address(struct sockaddr_un *address, const char *name)
{
	size_t length = strnlen(name, sizeof(address->sun_path) - 1);

	*address = (struct sockaddr_un){ AF_UNIX };
	memcpy(address->sun_path + 1, name, length);
	return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

static int close_failed(int fd)
{
	int error = errno;

	close(fd);
	errno = error;
	return -1;
}

int cspmu__socket_listen(const char *name)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	socklen_t size = make_address(&address, name);

	if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, size) || listen(fd, SOMAXCONN)))
		return close_failed(fd);
	return fd;
}

int cspmu__socket_connect(const char *name, int seconds)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct timeval limit = { seconds };
	struct sockaddr_un address;
	socklen_t size = make_address(&address, name);

	if (fd < 0)
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	while (connect(fd, (struct sockaddr *)&address, size))
		if (errno != EINTR)
			return close_failed(fd);
	return fd;
}

struct ucred cspmu__socket_peer(int fd)
{
	struct ucred peer = { 0, -1, -1 };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}
