/* SPDX-License-Identifier: GPL-2.0-only */
/* Waiting, on one descriptor, for processes to connect to a socket and later to end. */
#ifndef CSPMU_MEASURE_REGIONS_PEERS_H
#define CSPMU_MEASURE_REGIONS_PEERS_H

#include "common/util.h"

/**
 * struct peers - a listening socket, and the processes that are watched
 * @listener: the socket
 * @events: an epoll descriptor, readable when somebody connects or a watched process has ended
 */
struct peers {
	int listener;
	int events;
};

/* False, with errno set and nothing open, if the name is taken or descriptors have run out. */
bool peers_listen(struct peers *peers, const char *name);
void peers_close(struct peers *peers);
/* The next connection, or -1 if none is waiting. */
int peers_accept(const struct peers *peers);
/* Add a descriptor to @peers->events. Returns it, or closes it and returns -1. */
int peers_watch(const struct peers *peers, int fd, uint32_t tag);
/* Watch a process. Returns a descriptor that is readable once it has ended, or -1 with errno set. */
int peers_watch_process(const struct peers *peers, pid_t pid, uint32_t tag);
/* Stop watching a descriptor, and close it. */
void peers_unwatch(const struct peers *peers, int fd);

#define PEERS_AT_ONCE 64
/* The tags of the watched descriptors that are readable. Returns how many. */
size_t peers_ready(const struct peers *peers, uint32_t tags[PEERS_AT_ONCE]);

#endif
