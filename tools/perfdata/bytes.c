// SPDX-License-Identifier: GPL-2.0-only
/* A growing buffer, and the encodings of perf.data in this machine's byte order. */
#include <string.h>

#include "bytes.h"

/* perf 7 refuses an EVENT_TYPE record whose body is shorter than this. */
#define SHORTEST_EXTENSION_BODY 72
#define LONGEST_EXTENSION_PIECE (RECORD_LIMIT - 32)

void make_room(struct bytes *bytes, size_t size)
{
	if (size > bytes->room - bytes->size) {
		bytes->room = MAX(2 * bytes->room, bytes->size + size);
		bytes->data = xreallocarray(bytes->data, bytes->room, 1);
	}
}

void put(struct bytes *bytes, const void *data, size_t size)
{
	if (!size)
		return;
	make_room(bytes, size);
	if (data)
		memcpy(bytes->data + bytes->size, data, size);
	else
		memset(bytes->data + bytes->size, 0, size);
	bytes->size += size;
}

void put_u16(struct bytes *bytes, uint16_t value)
{
	put(bytes, &value, sizeof(value));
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

void put_build_id(struct bytes *bytes, const struct build_id *id)
{
	put(bytes, id->bytes, sizeof(id->bytes));
	put(bytes, &id->size, 1);
	put(bytes, NULL, 3);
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

void put_extension(struct bytes *bytes, enum extension_kind kind, const void *data, size_t size)
{
	struct extension_head head = { .kind = kind, .continues = true };

	memcpy(head.magic, EXTENSION_MAGIC, MAGIC_SIZE);
	for (size_t done = 0; head.continues; done += head.size) {
		size_t record = record_begin(bytes, RECORD_EVENT_TYPE, 0), body;

		head.size = MIN(size - done, LONGEST_EXTENSION_PIECE);
		head.continues = done + head.size < size;
		body = sizeof(head) + head.size;
		put(bytes, &head, sizeof(head));
		put(bytes, (const u8 *)data + done, head.size);
		put(bytes, NULL, MAX(roundup(body, 8), SHORTEST_EXTENSION_BODY) - body);
		record_end(bytes, record);
	}
}
