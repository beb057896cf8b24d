/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How "cspmu record" talks to the "cspmu-report --archive" that it starts. The reporter's standard
 * input is a SOCK_SEQPACKET socket, on which each message is one byte and one open file.
 */
#ifndef CSPMU_COMMON_ARCHIVE_SOCKET_H
#define CSPMU_COMMON_ARCHIVE_SOCKET_H

#include "util.h"

/**
 * enum archive_message - the byte
 * @ARCHIVE_CLOSED: the other side has gone
 * @ARCHIVE_READY: the reporter's only message, without a file: it has started
 * @ARCHIVE_BINARY: a program or library that may be out of reach when the recording ends
 * @ARCHIVE_RECORDING: the finished recording; this comes last
 */
enum archive_message {
	ARCHIVE_CLOSED,
	ARCHIVE_READY,
	ARCHIVE_BINARY,
	ARCHIVE_RECORDING,
};

/* @fd is -1 for no file, and stays the caller's. An ARCHIVE_BINARY does not wait for room. */
bool archive_send(int socket, enum archive_message message, int fd);
/* Waits for a message. *@fd is its file, or -1. */
enum archive_message archive_receive(int socket, int *fd);

#endif
