/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeping our commands from writing one file at once. A claim lasts until its descriptor is closed,
 * however the process ends. On a file system without locks, every claim succeeds.
 */
#ifndef COMMON_CLAIM_H
#define COMMON_CLAIM_H

#include "util.h"

/* Claim a file that is open for writing. False if another process has. */
bool claim_file(int fd);
/* Whether another process has claimed an open file. */
bool file_is_claimed(int fd);
/* Whether @path names the file that @fd has open. */
bool is_same_file(const char *path, int fd);
/* Say that another process has claimed @path, and give EXIT_FAILED. */
int fail_claimed(const char *path);

#endif
