// SPDX-License-Identifier: GPL-2.0-only
/* Splitting a file into records, through buffers of fixed size, and unpacking compressed ones. */
#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>

#include "internal.h"

/* Small enough to stay in the second-level cache between the copy and the parse. */
#define BUFFER_SIZE (4 * RECORD_LIMIT)

/* What zstd may produce: this much, and then so many bytes for each compressed one. */
#define UNPACK_ALLOWANCE (64ULL << 20)
#define UNPACK_RATIO 1024

#define SLICE_SIZE (4 << 20)

/**
 * struct walk - one pass over a part
 * @data: the recording
 * @part: the part
 * @fn: takes the records
 * @context: for @fn
 * @index: of the next record
 * @slice_at: the offset from which the next record starts a new slice, or UINT64_MAX
 * @quiet: show no progress
 * @buffer: holds the file from the offset @base up to @filled
 * @base: see @buffer
 * @filled: see @buffer
 * @zstd: all compressed records of a part continue one stream
 * @unpacked: what has come out of it; a record may span several compressed ones
 * @pending: bytes in @unpacked
 * @packed_total: bytes that went in
 * @unpacked_total: bytes that came out
 */
struct walk {
	struct perfdata *data;
	struct part *part;
	record_fn *fn;
	void *context;
	u64 index, slice_at;
	bool quiet;
	u8 *buffer;
	u64 base, filled;
	ZSTD_DStream *zstd;
	u8 *unpacked;
	size_t pending;
	u64 packed_total, unpacked_total;
};

/* Fills in @record from the header at @bytes. Return: the size that it states. */
static inline size_t split(const struct walk *walk, const u8 *bytes, struct record *record)
{
	struct cursor header = { bytes, bytes + RECORD_HEADER_SIZE, record->body.swap, false };
	size_t size;

	record->type = cursor_u32(&header);
	record->misc = cursor_u16(&header);
	size = cursor_u16(&header);
	record->body.at = bytes + RECORD_HEADER_SIZE;
	record->body.end = bytes + size;
	record->index = walk->index;
	return size;
}

static bool is_compressed(u32 type)
{
	return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

/* Such a record is followed by bytes that its size does not include. */
static bool has_payload(const struct record *record)
{
	/* simpleperf keeps its tracing data inside the record. */
	return record->type == RECORD_AUXTRACE ||
	       (record->type == RECORD_TRACING_DATA && cursor_left(&record->body) <= 8);
}

static int too_small(const struct walk *walk, u64 offset, size_t size)
{
	return perfdata_damaged(walk->data, offset, "a record cannot have %zu bytes", size);
}

static int deliver_unpacked(struct walk *walk, u64 offset)
{
	struct record record = { .offset = offset, .body.swap = walk->data->swap };
	size_t used = 0;

	while (walk->pending - used >= RECORD_HEADER_SIZE) {
		size_t size = split(walk, walk->unpacked + used, &record);
		int result;

		if (size < RECORD_HEADER_SIZE)
			return too_small(walk, offset, size);
		if (is_compressed(record.type) || has_payload(&record))
			return perfdata_damaged(walk->data, offset,
						"a compressed record cannot hold a %s record",
						record_name(record.type));
		if (size > walk->pending - used)
			break;
		walk->index++;
		result = walk->fn(walk->context, &record);
		if (result)
			return result;
		used += size;
	}
	walk->pending -= used;
	memmove(walk->unpacked, walk->unpacked + used, walk->pending);
	return 0;
}

static int unpack(struct walk *walk, const struct record *record)
{
	struct cursor body = record->body;
	u64 size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&body) : cursor_left(&body);
	ZSTD_inBuffer in = { .src = cursor_bytes(&body, size), .size = size };
	ZSTD_outBuffer out = { .size = BUFFER_SIZE };
	int result = 0;

	if (body.overrun)
		return perfdata_damaged(walk->data, record->offset,
					"compressed data is longer than its record");
	if (!walk->zstd) {
		walk->zstd = ZSTD_createDStream();
		walk->unpacked = xcalloc(1, BUFFER_SIZE);
	}
	walk->packed_total += size;
	out.dst = walk->unpacked;
	while (!result && (in.pos < in.size || out.pos == out.size)) {
		size_t status;

		out.pos = walk->pending;
		status = ZSTD_decompressStream(walk->zstd, &out, &in);
		if (ZSTD_isError(status))
			return perfdata_damaged(walk->data, record->offset, "zstd says: %s",
						ZSTD_getErrorName(status));
		walk->unpacked_total += out.pos - walk->pending;
		walk->pending = out.pos;
		if (walk->unpacked_total > UNPACK_ALLOWANCE + walk->packed_total * UNPACK_RATIO)
			return perfdata_damaged(
				walk->data, record->offset,
				"compressed records expand beyond the limit of %llu MiB plus %d times their size",
				UNPACK_ALLOWANCE >> 20, UNPACK_RATIO);
		result = deliver_unpacked(walk, record->offset);
	}
	return result;
}

/* Makes the buffer start at @offset, and fills it. */
static int refill(struct walk *walk, u64 offset, u64 end)
{
	size_t kept = walk->filled > offset ? walk->filled - offset : 0;
	size_t size = MIN(end - offset, BUFFER_SIZE);

	if (kept)
		memmove(walk->buffer, walk->buffer + (offset - walk->base), kept);
	walk->base = offset;
	walk->filled = offset + size;
	if (!walk->quiet)
		progress_show(walk->data->path, offset, end);
	return part_read(walk->data, walk->part, offset + kept, walk->buffer + kept, size - kept);
}

/* The record at @offset goes past the last byte: the file was cut, or else its size is wrong. */
static int overshoot(struct walk *walk, u64 offset)
{
	struct part *part = walk->part;

	if (!part->open_ended && part->end <= part->size)
		return perfdata_damaged(walk->data, offset,
					"a record runs past the end of the data at %" PRIu64,
					part->end);
	part->cut = true;
	return 0;
}

/* Return: the size of what follows the record, as it states it. */
static u64 locate_payload(struct record *record, u64 offset, u64 end)
{
	struct cursor body = record->body;
	u64 size = record->type == RECORD_AUXTRACE ? cursor_u64(&body) : cursor_u32(&body);

	record->payload_offset = offset;
	record->payload_size = MIN(size, end - offset);
	return size;
}

/* A slice is taken to reach the end of its part, until the next one starts. */
static void start_slice(struct walk *walk, u64 offset)
{
	struct reader *reader = walk->data->reader;

	if (offset > walk->part->start)
		reader->slices[reader->nr_slices - 1].end = offset;
	*ARRAY_APPEND(reader->slices, reader->nr_slices) =
		(struct slice){ walk->part, offset, walk->part->end, walk->index };
	walk->slice_at = offset + SLICE_SIZE;
}

/* The quick way for nearly all records: those of the kernel that lie whole in the buffer. */
static int walk_buffered(struct walk *walk, u64 *offset)
{
	struct record record = { .body.swap = walk->data->swap, .offset = *offset };
	u64 end = walk->filled, stop = MIN(end - MIN(end, RECORD_HEADER_SIZE), walk->slice_at);
	int result = 0;

	while (!result && record.offset < stop) {
		size_t size = split(walk, walk->buffer + (record.offset - walk->base), &record);

		if (record.type >= RECORD_FIRST_TOOL || size < RECORD_HEADER_SIZE ||
		    size > end - record.offset)
			break;
		walk->index++;
		result = walk->fn(walk->context, &record);
		record.offset += size;
	}
	*offset = record.offset;
	return result;
}

static int walk_part(struct walk *walk)
{
	struct part *part = walk->part;
	struct record record = { .body.swap = walk->data->swap };
	u64 offset = part->start, end = MIN(part->end, part->size);
	int result = 0;

	part->cut = part->end > part->size;
	for (part->whole = offset; !result && offset < end; part->whole = offset) {
		u64 payload = 0;
		size_t size;

		record.offset = offset;
		record.payload_size = 0;
		if (offset >= walk->slice_at)
			start_slice(walk, offset);

		if (offset + RECORD_LIMIT > walk->filled && walk->filled < end &&
		    refill(walk, offset, end))
			return -1;
		if (end - offset < RECORD_HEADER_SIZE)
			return overshoot(walk, offset);
		size = split(walk, walk->buffer + (offset - walk->base), &record);
		/* After a crash, a file can end in blocks that were never written. */
		if (!size && !record.type && walk->data->reader->unfinished)
			return overshoot(walk, offset);
		if (size < RECORD_HEADER_SIZE)
			return too_small(walk, offset, size);
		if (size > end - offset)
			return overshoot(walk, offset);
		offset += size;
		if (has_payload(&record))
			payload = locate_payload(&record, offset, end);
		if (payload > record.payload_size && overshoot(walk, record.offset))
			return -1;

		walk->index++;
		result = walk->fn(walk->context, &record);
		if (!result && is_compressed(record.type))
			result = unpack(walk, &record);
		if (payload > record.payload_size)
			break;
		offset += payload;
		result = result ?: walk_buffered(walk, &offset);
	}
	part->cut |= !!walk->pending;
	return result;
}

static int walk_parts(struct perfdata *data, bool slice, record_fn *fn, void *context)
{
	u8 *buffer = xreallocarray(NULL, 1, BUFFER_SIZE);
	u64 index = 0;
	int result = 0;

	for (size_t i = 0; !result && i < data->reader->nr_parts; i++) {
		struct walk walk = {
			.data = data,
			.part = &data->reader->parts[i],
			.fn = fn,
			.context = context,
			.index = index,
			.slice_at = slice ? 0 : UINT64_MAX,
			.buffer = buffer,
		};

		result = walk_part(&walk);
		index = walk.index;
		ZSTD_freeDStream(walk.zstd);
		free(walk.unpacked);
	}
	progress_end();
	free(buffer);
	return result;
}

int perfdata_walk(struct perfdata *data, record_fn *fn, void *context)
{
	return walk_parts(data, false, fn, context);
}

/* As perfdata_walk(), and notes where the file can be cut into slices. */
int walk_and_slice(struct perfdata *data, record_fn *fn, void *context)
{
	return walk_parts(data, true, fn, context);
}

/* For a file without compressed records. It changes nothing in @data. */
int walk_slice(struct perfdata *data, size_t slice, record_fn *fn, void *context)
{
	const struct slice *bounds = &data->reader->slices[slice];
	struct part part = *bounds->part;
	struct walk walk = {
		.data = data,
		.part = &part,
		.fn = fn,
		.context = context,
		.index = bounds->index,
		.slice_at = UINT64_MAX,
		.quiet = true,
		.buffer = xreallocarray(NULL, 1, BUFFER_SIZE),
	};
	int result;

	part.start = bounds->start;
	part.end = bounds->end;
	result = walk_part(&walk);
	free(walk.buffer);
	return result;
}
