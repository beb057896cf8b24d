// SPDX-License-Identifier: GPL-2.0-only
/*
 * Splitting a formatted buffer by trace id. OpenCSD can do this too, but then an error in one CPU's
 * packets resets the decoders of all, and nothing tells how many bytes each CPU lost.
 *
 * A frame is seven pairs of bytes, a single byte and a byte of flags. The first byte of a pair, and
 * the single one, is either data whose lowest bit is in the flags, or (if odd) a new id.
 */
#include "trace/decoder/worker.h"

/* Id 0 marks padding, and those from this one on mark triggers and flushes. */
#define FIRST_RESERVED_ID 0x70

/* The kernel writes this where a buffer has wrapped. */
static const u8 barrier[FRAME_SIZE] = { 0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f,
					0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f };

/* An id is unique only within a sink, and this buffer came from the sink of the fragment's CPU. */
static const struct trace_unit *find_unit(const struct decoding_worker *worker, int id)
{
	const struct trace_metadata *metadata = &worker->job->trace->metadata;
	const struct trace_unit *own = metadata_unit(metadata, worker->fragment->cpu),
				*found = NULL;

	if (own && own->trace_id == id)
		return own;
	for (size_t i = 0; i < metadata->nr_units; i++) {
		const struct trace_unit *unit = &metadata->units[i];

		if (unit->trace_id != id || (own && own->sink >= 0 && unit->sink != own->sink))
			continue;
		if (found)
			return NULL;
		found = unit;
	}
	return found;
}

static void deliver(struct frame_splitter *frames, const u8 *bytes, size_t size)
{
	int id = frames->id;

	if (!size || !id || id >= FIRST_RESERVED_ID)
		return;
	if (id > 0 && !frames->looked_up[id]) {
		const struct trace_unit *unit = find_unit(frames->worker, id);

		frames->streams[id] = unit ? stream_open(frames->worker, unit, unit->cpu) : NULL;
		frames->looked_up[id] = true;
	}
	if (id > 0 && frames->streams[id])
		stream_write(frames->streams[id], bytes, size);
	else
		frames->strays += size;
}

static void unpack(struct frame_splitter *frames, const u8 *frame)
{
	u8 data[FRAME_SIZE], flags = frame[FRAME_SIZE - 1];
	size_t size = 0;

	for (size_t i = 0; i < FRAME_SIZE; i += 2, flags >>= 1) {
		bool paired = i < FRAME_SIZE - 2;

		if (frame[i] & 1) {
			/* For a new id, the flag says that the next byte is still the old id's. */
			if (paired && flags & 1) {
				data[size++] = frame[i + 1];
				paired = false;
			}
			deliver(frames, data, size);
			size = 0;
			frames->id = frame[i] >> 1;
		} else {
			data[size++] = frame[i] | (flags & 1);
		}
		if (paired)
			data[size++] = frame[i + 1];
	}
	deliver(frames, data, size);
}

void frames_write(struct frame_splitter *frames, const u8 *bytes, size_t size)
{
	for (; size >= FRAME_SIZE; bytes += FRAME_SIZE, size -= FRAME_SIZE) {
		if (memcmp(bytes, barrier, FRAME_SIZE)) {
			unpack(frames, bytes);
		} else {
			streams_close(frames->worker);
			*frames = (struct frame_splitter){ frames->worker, -1,
							   .strays = frames->strays };
		}
	}
	frames->strays += size;
}
