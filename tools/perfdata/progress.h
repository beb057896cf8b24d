/* SPDX-License-Identifier: GPL-2.0-only */
/* Showing how much of a file has been read. These functions are not thread-safe. */
#ifndef PERFDATA_PROGRESS_H
#define PERFDATA_PROGRESS_H

#include "common/containers.h"

/* Shows nothing unless standard error is a terminal and reading has taken a while. */
void progress_show(const char *path, u64 done, u64 total);
/* Erases what was shown. */
void progress_end(void);

#endif
