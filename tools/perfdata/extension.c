// SPDX-License-Identifier: GPL-2.0-only
/* Finding our extensions among a file's records, and joining their pieces. */
#include "internal.h"

/* Return: false if the record is not one of ours. Otherwise @body is left at the piece's bytes. */
static bool parse_head(struct cursor *body, struct extension_head *head)
{
	const u8 *magic = cursor_bytes(body, MAGIC_SIZE);

	head->kind = cursor_u16(body);
	head->continues = cursor_u16(body);
	head->size = cursor_u32(body);
	return magic && !memcmp(magic, EXTENSION_MAGIC, MAGIC_SIZE);
}

/*
 * Takes each EVENT_TYPE record of a walk in turn. @extension starts zeroed.
 * Return: 1 if @record completes @extension, -1 if it is damaged, and otherwise 0.
 */
int extension_feed(const struct perfdata *data, const struct record *record,
		   struct extension *extension)
{
	struct cursor body = record->body;
	struct extension_head head;

	if (!parse_head(&body, &head))
		return 0;
	if (body.overrun || head.size > cursor_left(&body))
		return perfdata_damaged(data, record->offset,
					"an extension is longer than its record");
	if (!extension->next)
		*extension = (struct extension){ .kind = head.kind, .offset = record->offset };
	else if (extension->next != record->offset || extension->kind != head.kind)
		return perfdata_damaged(data, extension->offset, "an extension lacks its end");
	extension->size += head.size;
	extension->next = record->offset + RECORD_HEADER_SIZE + cursor_left(&record->body);
	if (!head.continues)
		extension->next = 0;
	return !head.continues;
}

/* Replaces what @out holds by the first @size bytes of a complete extension. Return: 0 or -1. */
int extension_read(const struct perfdata *data, const struct extension *extension, size_t size,
		   struct bytes *out)
{
	u64 offset = extension->offset;

	for (out->size = 0; out->size < size;) {
		u8 bytes[RECORD_HEADER_SIZE + sizeof(struct extension_head)];
		struct cursor c = cursor_over(data, bytes, sizeof(bytes));
		size_t record_size, wanted;
		struct extension_head head;

		if (perfdata_read(data, offset, bytes, sizeof(bytes)))
			return -1;
		cursor_bytes(&c, offsetof(struct perf_event_header, size));
		record_size = cursor_u16(&c);
		/* The offset of an extension inside a compressed record leads elsewhere. */
		if (!parse_head(&c, &head) || sizeof(bytes) + head.size > record_size)
			return perfdata_damaged(data, offset, "an extension is not where it was");
		wanted = MIN(head.size, size - out->size);
		put(out, NULL, wanted);
		if (wanted && perfdata_read(data, offset + sizeof(bytes),
					    out->data + out->size - wanted, wanted))
			return -1;
		offset += record_size;
	}
	return 0;
}
