/* SPDX-License-Identifier: GPL-2.0-only */
/* A growing buffer, and the encodings of perf.data in this machine's byte order. */
#ifndef PERFDATA_BYTES_H
#define PERFDATA_BYTES_H

#include "build_id.h"
#include "format.h"

/* A zeroed one is empty. Free @data. */
struct bytes {
	uint8_t *data;
	size_t size;
	size_t room;
};

/* Make room for @size more bytes. */
void make_room(struct bytes *bytes, size_t size);
/* @data may be NULL, for zeroes. */
void put(struct bytes *bytes, const void *data, size_t size);
void put_u16(struct bytes *bytes, uint16_t value);
void put_u32(struct bytes *bytes, uint32_t value);
void put_u64(struct bytes *bytes, uint64_t value);
/* As records hold text: terminated, and padded to a multiple of 8 bytes. */
void put_text(struct bytes *bytes, const char *text);
/* As features hold it: the same after its 32-bit length. */
void put_string(struct bytes *bytes, const char *text);
/* As BUILD_ID records hold it, with its size last. */
void put_build_id(struct bytes *bytes, const struct build_id *id);

/* Begin a list with a count of 0, and give the count's place for list_grow(). */
size_t list_begin(struct bytes *bytes);
void list_grow(struct bytes *bytes, size_t list);

/* Begin a record, and give its place for record_end(), which fills in its size. */
size_t record_begin(struct bytes *bytes, uint32_t type, uint16_t misc);
void record_end(struct bytes *bytes, size_t record);

/* Add an extension, in as many records as it takes. */
void put_extension(struct bytes *bytes, enum extension_kind kind, const void *data, size_t size);

#endif
