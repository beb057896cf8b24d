/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Sockets in Linux's abstract namespace, which leave nothing behind when a process is killed. Any
 * user can connect to one, or take a free name, so each end must check who the other is.
 */
#ifndef LIB_REGIONS_SOCKET_H
#define LIB_REGIONS_SOCKET_H

#include <sys/socket.h>

/* Both return a descriptor, or -1 with errno set. A listener does not block. */
int cspmu__socket_listen(const char *name);
/* Connecting, and each receive after it, gives up with EAGAIN after @seconds. */
int cspmu__socket_connect(const char *name, int seconds);
/* The process at the other end. Its pid is 0 and its uid -1 if @fd is no socket. */
struct ucred cspmu__socket_peer(int fd);

#endif
