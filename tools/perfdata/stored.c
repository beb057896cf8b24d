// SPDX-License-Identifier: GPL-2.0-only
/* Writing and reading the extensions that describe binaries. */
#include <zstd.h>

#include "common/message.h"
#include "internal.h"
#include "stored.h"

/* The fixed fields, and a path of up to PATH_MAX bytes. */
#define LONGEST_HEAD 8192
/* So that a small file cannot ask for any amount of memory: this much, and a multiple of its size. */
#define CONTENT_ALLOWANCE (1 << 20)
#define CONTENT_RATIO 256

void stored_put(struct bytes *records, const struct stored *stored, const void *content,
		size_t size)
{
	size_t room = ZSTD_compressBound(size), packed;
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	struct bytes body = {};

	put_build_id(&body, &stored->build_id);
	put_u64(&body, stored->inode.number);
	put_u32(&body, stored->inode.generation);
	put_u32(&body, stored->detail);
	put_string(&body, stored->path);
	make_room(&body, room);
	if (!zstd)
		die("out of memory");
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	packed = ZSTD_compress2(zstd, body.data + body.size, room, content, size);
	if (ZSTD_isError(packed))
		die("cannot compress the symbols of %s: %s", stored->path,
		    ZSTD_getErrorName(packed));
	body.size += packed;
	/* Padding keeps the rare content that shrinks very far within the reader's limit. */
	if (size > CONTENT_ALLOWANCE + body.size * CONTENT_RATIO)
		put(&body, NULL, size / CONTENT_RATIO);
	put_extension(records, stored->kind, body.data, body.size);
	ZSTD_freeCCtx(zstd);
	free(body.data);
}

/* Reads up to @most bytes into @body, and leaves @c at the content. Return: 0 or -1. */
static int read_head(const struct perfdata *data, struct stored *stored, size_t most,
		     struct bytes *body, struct cursor *c)
{
	const struct extension *extension = &data->reader->stored[stored->index];
	const size_t id_bytes = sizeof(stored->build_id.bytes);
	const u8 *id;

	if (extension_read(data, extension, MIN(extension->size, most), body))
		return -1;
	if (body->size < BUILD_ID_FIELD)
		return perfdata_damaged(data, extension->offset, "stored symbols are too short");
	*c = cursor_over(data, body->data, body->size);
	id = cursor_bytes(c, BUILD_ID_FIELD);
	stored->kind = extension->kind;
	stored->build_id = build_id_from(id, id[id_bytes]);
	stored->inode.number = cursor_u64(c);
	stored->inode.generation = cursor_u32(c);
	stored->detail = cursor_u32(c);
	stored->path = cursor_string(c);
	if (c->overrun)
		return perfdata_damaged(data, extension->offset, "stored symbols are too short");
	return 0;
}

struct stored *stored_list(const struct perfdata *data, size_t *count)
{
	struct stored *list = xcalloc(data->reader->nr_stored, sizeof(*list));
	struct bytes body = {};
	struct cursor c;

	*count = 0;
	for (size_t i = 0; i < data->reader->nr_stored; i++) {
		list[*count].index = i;
		*count += !read_head(data, &list[*count], LONGEST_HEAD, &body, &c);
	}
	free(body.data);
	return list;
}

/* Return: what the zstd frame at @c holds, or NULL. */
static u8 *unpack_frame(const struct cursor *c, size_t *size)
{
	size_t packed = ZSTD_findFrameCompressedSize(c->at, cursor_left(c));
	u64 stated = ZSTD_getFrameContentSize(c->at, cursor_left(c));
	u8 *content;

	if (ZSTD_isError(packed) ||
	    stated > CONTENT_ALLOWANCE + (cursor_left(c) + LONGEST_HEAD) * CONTENT_RATIO)
		return NULL;
	*size = stated;
	content = xreallocarray(NULL, 1, stated + 1);
	if (ZSTD_decompress(content, stated, c->at, packed) == stated)
		return content;
	free(content);
	return NULL;
}

u8 *stored_unpack(const struct perfdata *data, const struct stored *stored, size_t *size)
{
	struct stored again = *stored;
	struct bytes body = {};
	struct cursor c = {};
	u8 *content = NULL;

	if (!read_head(data, &again, SIZE_MAX, &body, &c)) {
		content = unpack_frame(&c, size);
		if (!content)
			perfdata_damaged(data, data->reader->stored[stored->index].offset,
					 "the symbols that it stores there cannot be unpacked");
	}
	free(body.data);
	return content;
}

void stored_name_put(struct bytes *content, const struct stored_name *name)
{
	put_u64(content, name->start);
	put_u64(content, name->end);
	put_u16(content, name->is_data);
	put(content, name->name, strlen(name->name) + 1);
}

bool stored_name_next(struct cursor *content, struct stored_name *name)
{
	name->start = cursor_u64(content);
	name->end = cursor_u64(content);
	name->is_data = cursor_u16(content) & 1;
	name->name = (const char *)content->at;
	return cursor_bytes(content, strnlen(name->name, cursor_left(content)) + 1);
}
