/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening a program or library that a process has mapped, and reading its build id. */
#ifndef CSPMU_CMD_RECORD_BINARY_H
#define CSPMU_CMD_RECORD_BINARY_H

#include "perfdata/build_id.h"

/* Returns -1 unless @path is a regular file, with this @inode if that is not 0. */
int binary_open(const char *path, uint64_t inode);
/* The id is empty unless @fd, which may be -1, is a 64-bit ELF file that has one. */
struct build_id binary_build_id(int fd);

#endif
