/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a recording stores about the binaries that ran: lists of names, and ELF files.
 * These are compressed, so only cspmu-report writes them. They are unpacked into memory only.
 */
#ifndef PERFDATA_STORED_H
#define PERFDATA_STORED_H

#include "bytes.h"
#include "perfdata.h"

/**
 * struct stored - one stored list or file
 * @kind: EXTENSION_NAMES, EXTENSION_IMAGE or EXTENSION_DEBUG_FILE
 * @path: of the binary, as its maps give it
 * @build_id: likewise
 * @inode: its number and generation, for a binary without a build id; else 0
 * @detail: for a list, how many names it has; for a file, 1 if it is whole, and 0 if it has
 *	only its layout, symbols and unwind tables
 * @index: for stored_unpack(), which of the file's it is
 */
struct stored {
	enum extension_kind kind;
	const char *path;
	struct build_id build_id;
	struct inode inode;
	u32 detail;
	size_t index;
};

/* A symbol that covers the offsets from @start up to @end of its binary. */
struct stored_name {
	u64 start, end;
	const char *name;
	bool is_data;
};

/* Return: all that @data stores, to be freed. What is damaged is left out, after a message. */
struct stored *stored_list(const struct perfdata *data, size_t *count);

/* Return: the content, to be freed, with its @size; or NULL after a message. */
u8 *stored_unpack(const struct perfdata *data, const struct stored *stored, size_t *size);

void stored_put(struct bytes *records, const struct stored *stored, const void *content,
		size_t size);

/* The content of a list of names is one of these after another. */
void stored_name_put(struct bytes *content, const struct stored_name *name);
/* Return: false at the end. The name's text stays in the content. */
bool stored_name_next(struct cursor *content, struct stored_name *name);

#endif
