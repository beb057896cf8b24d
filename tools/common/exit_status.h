/* SPDX-License-Identifier: GPL-2.0-only */
/* A command's exit status, as a shell gives it. */
#ifndef COMMON_EXIT_STATUS_H
#define COMMON_EXIT_STATUS_H

#include <sys/wait.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL 128

/* @status is from waitpid(). */
static inline int shell_status(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
}

#endif
