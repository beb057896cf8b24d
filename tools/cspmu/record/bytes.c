// SPDX-License-Identifier: GPL-2.0-only
/* A growing buffer, and the encodings of perf.data in this machine's byte order. */
#include <string.h>

#include "bytes.h"
#include "common/perf-abi.h"

void put(struct bytes *bytes, const void *data, size_t size)
{
	if (!size)
		return;
	if (size > bytes->room - bytes->size) {
		bytes->room = MAX(2 * bytes->room, bytes->size + size);
		bytes->data = xreallocarray(bytes->data, bytes->room, 1);
	}
	if (data)
		memcpy(bytes->data + bytes->size, data, size);
	else
		memset(bytes->data + bytes->size, 0, size);
	bytes->size += size;
}

void put_u32(struct bytes *bytes, uint32_t value)
{
	put(bytes, &value, sizeof(value));
}

void put_u64(struct bytes *bytes, uint64_t value)
{
	put(bytes, &value, sizeof(value));
}

static size_t padded_size(const char *text)
{
	return roundup(strlen(text) + 1, 8);
}

void put_text(struct bytes *bytes, const char *text)
{
	put(bytes, text, strlen(text));
	put(bytes, NULL, padded_size(text) - strlen(text));
}

void put_string(struct bytes *bytes, const char *text)
{
	put_u32(bytes, padded_size(text));
	put_text(bytes, text);
}

size_t list_begin(struct bytes *bytes)
{
	put_u32(bytes, 0);
	return bytes->size - sizeof(uint32_t);
}

void list_grow(struct bytes *bytes, size_t list)
{
	uint32_t count;

	memcpy(&count, bytes->data + list, sizeof(count));
	count++;
	memcpy(bytes->data + list, &count, sizeof(count));
}

size_t record_begin(struct bytes *bytes, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	put(bytes, &header, sizeof(header));
	return bytes->size - sizeof(header);
}

void record_end(struct bytes *bytes, size_t record)
{
	size_t size = bytes->size - record;
	uint16_t field = size;

	/* Only an absurd name is this long, and a wrong size would spoil the rest of the file. */
	if (size > UINT16_MAX)
		bytes->size = record;
	else
		memcpy(bytes->data + record + offsetof(struct perf_event_header, size), &field,
		       sizeof(field));
}
