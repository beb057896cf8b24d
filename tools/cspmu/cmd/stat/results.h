/* SPDX-License-Identifier: GPL-2.0-only */
/* Where "cspmu stat" sends its rows: a standard stream, or a file that a failed start leaves be. */
#ifndef CSPMU_CMD_STAT_RESULTS_H
#define CSPMU_CMD_STAT_RESULTS_H

#include <stdio.h>

#include "common/util.h"

/**
 * struct results - zero it, then use results_choose()
 * @pending: print here; results_send() passes it on in one write
 * @fd: where to
 * @name: what messages call that
 * @is_file: it is a regular file that we opened, and have claimed
 * @created: the file was not there before
 * @begun: its old content is gone
 * @text: the content of @pending
 * @size: its length
 */
struct results {
	FILE *pending;
	int fd;
	const char *name;
	bool is_file;
	bool created;
	bool begun;
	char *text;
	size_t size;
};

/* Decide on @path, or if it is NULL on the standard stream @stream. For a file, fd is -1 so far. */
void results_choose(struct results *results, const char *path, int stream);

/*
 * These return an exit status, and have printed the reason for a failure.
 *
 * Open the file, and change nothing in it.
 */
int results_open(struct results *results);
/* Empty the file, now that there will be something to put in it. */
int results_begin(struct results *results);
int results_send(struct results *results);
/* Without results_begin(), all is as it was. */
int results_close(struct results *results);

#endif
