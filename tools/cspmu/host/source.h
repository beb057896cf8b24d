/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a command's PMUs come from (this machine, --sysfs or --board), and the library's errors. */
#ifndef CSPMU_HOST_SOURCE_H
#define CSPMU_HOST_SOURCE_H

#include <getopt.h>

#include "cspmu-tools.h"

/* Both are NULL for this machine. */
struct source {
	const char *board;
	const char *sysfs;
};

/* What getopt_long() gives for the two options; clear of a command's own numbers. */
enum {
	OPTION_BOARD = 0x1000,
	OPTION_SYSFS,
};

#define BOARD_OPTION                                           \
	{                                                      \
		"board", required_argument, NULL, OPTION_BOARD \
	}
#define SYSFS_OPTION                                           \
	{                                                      \
		"sysfs", required_argument, NULL, OPTION_SYSFS \
	}

/* For --help: the names that --board takes, as "a, b or c"; and the lines of the two options. */
void print_board_names(void);
void print_source_help(void);
/* Take @option if it is one of the two. */
bool source_option(struct source *source, int option, const char *value);
/* Open the PMUs, or say why not. Gives an exit status. */
int source_open(const struct source *source, struct cspmu_set **set);
/* "/sys" or its copy. */
const char *source_root(const struct source *source);

/* Print an error or warning, and point at its place in @text, which may be NULL. */
void show_error(const char *prefix, const char *text, const struct cspmu_error *error);
/* As show_error() with no prefix, giving EXIT_FAILED. */
int fail_error(const char *text, const struct cspmu_error *error);
/* show_error() for each warning that encoding @text gave. */
void show_warnings(const char *prefix, const char *text, const struct cspmu_list *list);
/* cspmu_event_format() into memory that the caller frees; NULL after printing an error. */
char *event_string(const struct cspmu_event *event);

#endif
