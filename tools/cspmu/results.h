/* SPDX-License-Identifier: GPL-2.0-only */
/* Where "cspmu stat" sends its rows: a standard stream, or a file that a failed start leaves be. */
#ifndef CSPMU_RESULTS_H
#define CSPMU_RESULTS_H

#include <stdio.h>

#include "common/util.h"

/**
 * struct results - zero it, then use results_open()
 * @page: print here; results_send() passes it on in one write
 * @fd: where to
 * @name: what messages call that
 * @is_file: it is a regular file that we opened, and have claimed
 * @created: the file was not there before
 * @begun: its old content is gone
 * @text: the content of @page
 * @size: its length
 */
struct results {
	FILE *page;
	int fd;
	const char *name;
	bool is_file;
	bool created;
	bool begun;
	char *text;
	size_t size;
};

/*
 * These return an exit status, and have printed the reason for a failure.
 *
 * Open @path and change nothing in it. If it is NULL, use the standard stream @stream.
 */
int results_open(struct results *results, const char *path, int stream);
/* Empty the file, now that there will be something to put in it. */
int results_begin(struct results *results);
int results_send(struct results *results);
/* Without results_begin(), all is as it was. */
int results_close(struct results *results);

#endif
