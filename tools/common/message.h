/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Messages on standard error, and exit statuses. A message may quote any text: control characters
 * other than a new line are escaped. The closing new line is added.
 */
#ifndef COMMON_MESSAGE_H
#define COMMON_MESSAGE_H

#include <stdio.h>

#include "util.h"

enum {
	EXIT_DONE,
	EXIT_FAILED,
	EXIT_USAGE,
};

/* "cspmu: ..." */
void note(const char *format, ...) PRINTF_LIKE(1, 2);
/* "cspmu: warning: ..." */
void warning(const char *format, ...) PRINTF_LIKE(1, 2);
/* "cspmu: ...", giving EXIT_FAILED for the caller to return. */
int fail(const char *format, ...) PRINTF_LIKE(1, 2);
/* "cspmu: ...", giving EXIT_USAGE. */
int fail_usage(const char *format, ...) PRINTF_LIKE(1, 2);
/* As fail(), and exit. */
void die(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((noreturn));

int flush_output(FILE *out, const char *name);

#endif
