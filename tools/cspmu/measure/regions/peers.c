// SPDX-License-Identifier: GPL-2.0-only
/* A listening socket and the pidfds of its clients, in one epoll set. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/regions/socket.h"
#include "peers.h"

#define LISTENER_TAG UINT32_MAX

bool peers_listen(struct peers *peers, const char *name)
{
	int error;

	peers->events = epoll_create1(EPOLL_CLOEXEC);
	if (peers->events < 0)
		return false;
	peers->listener = peers_watch(peers, cspmu__socket_listen(name), LISTENER_TAG);
	if (peers->listener >= 0)
		return true;
	error = errno;
	close(peers->events);
	errno = error;
	return false;
}

void peers_close(struct peers *peers)
{
	close(peers->listener);
	close(peers->events);
}

int peers_accept(const struct peers *peers)
{
	return accept4(peers->listener, NULL, NULL, SOCK_CLOEXEC);
}

int peers_watch(const struct peers *peers, int fd, uint32_t tag)
{
	struct epoll_event event = { EPOLLIN, { .u32 = tag } };

	if (fd < 0 || !epoll_ctl(peers->events, EPOLL_CTL_ADD, fd, &event))
		return fd;
	close(fd);
	return -1;
}

int peers_watch_process(const struct peers *peers, pid_t pid, uint32_t tag)
{
	return peers_watch(peers, syscall(SYS_pidfd_open, pid, 0), tag);
}

/* Closing is not enough while a child that is about to execute its program still has a copy. */
void peers_unwatch(const struct peers *peers, int fd)
{
	epoll_ctl(peers->events, EPOLL_CTL_DEL, fd, NULL);
	close(fd);
}

size_t peers_ready(const struct peers *peers, uint32_t tags[PEERS_AT_ONCE])
{
	struct epoll_event events[PEERS_AT_ONCE];
	int ready = epoll_wait(peers->events, events, PEERS_AT_ONCE, 0);
	size_t count = 0;

	for (int i = 0; i < ready; i++)
		if (events[i].data.u32 != LISTENER_TAG)
			tags[count++] = events[i].data.u32;
	return count;
}
