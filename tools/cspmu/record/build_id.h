/* SPDX-License-Identifier: GPL-2.0-only */
/* Build ids, by which a reader knows that it has the very binary that ran. */
#ifndef RECORD_BUILD_ID_H
#define RECORD_BUILD_ID_H

#include "common/util.h"

/* As an MMAP2 record holds it. @size is 0 if there is none. */
struct build_id {
	uint8_t size;
	uint8_t reserved[3];
	uint8_t bytes[20];
};

/* That of a 64-bit ELF file, if @path is a regular file with this @inode. */
struct build_id build_id_of_file(const char *path, uint64_t inode);
struct build_id build_id_of_kernel(void);

#endif
