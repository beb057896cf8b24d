/* SPDX-License-Identifier: GPL-2.0-only */
/* Build ids, by which a reader knows that it has the very binary that ran. */
#ifndef PERFDATA_BUILD_ID_H
#define PERFDATA_BUILD_ID_H

#include "common/containers.h"

/* @size is 0 if there is none. What an id does not fill is zero. */
struct build_id {
	u8 size;
	u8 bytes[20];
};

/* perf.data holds only the start of a longer one. */
struct build_id build_id_from(const void *bytes, size_t size);

/* An id also matches the same one padded with zeroes, as old files have it. */
bool build_ids_match(const struct build_id *a, const struct build_id *b);

/* Return: the id among the ELF notes, in this machine's byte order, at @offset of a file. */
struct build_id build_id_in_notes(int fd, u64 offset, u64 size);

/* The same for a file of bare notes, as sysfs has for the kernel and for each module. */
struct build_id build_id_in_notes_file(const char *path);

#define KERNEL_NOTES "/sys/kernel/notes"

#endif
