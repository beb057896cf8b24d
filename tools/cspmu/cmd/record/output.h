/* SPDX-License-Identifier: GPL-2.0-only */
/* A new file that takes its name only when it is worth having, and never destroys an old one. */
#ifndef CSPMU_CMD_RECORD_OUTPUT_H
#define CSPMU_CMD_RECORD_OUTPUT_H

#include "common/util.h"

/**
 * struct output - the file
 * @fd: open for writing
 * @path: the name that it is to have
 * @temporary: the name that it has until output_publish(); then NULL
 */
struct output {
	int fd;
	char *path;
	char *temporary;
};

/* These return an exit status, and have printed the reason for a failure. */
int output_create(struct output *output, const char *path);
/* Move any file of that name aside, and take the name. If that fails, @path is the temporary one. */
void output_publish(struct output *output);
/* Update @path if the file has been renamed, as a second recording to the same name does. */
void output_find(struct output *output);
/* A file that was not published is removed. With @fd -1, there need be none. */
int output_close(struct output *output);

#endif
