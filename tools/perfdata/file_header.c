// SPDX-License-Identifier: GPL-2.0-only
/* The start of a file: its byte order, and where its attributes, records and features lie. */
#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/message.h"
#include "internal.h"

#define PIPE_HEADER_SIZE 16
/* Before there were features, and since. */
#define SHORT_HEADER_SIZE 72
#define HEADER_SIZE sizeof(struct file_header)
#define SECTION_SIZE sizeof(struct file_section)
#define SPARE_SIZE (MAGIC_SIZE + FEATURE_COUNT / 8)
#define ATTR_SIZE_LIMIT 4096
#define EVENT_LIMIT 65536
#define ID_LIMIT (1 << 22)
/* No file is this long, so a size beyond it is damage rather than a sign of a cut. */
#define OFFSET_LIMIT (1ULL << 48)
#define FEATURE_LIMIT (1ULL << 30)

bool is_magic(const u8 *bytes)
{
	u64 swapped;

	memcpy(&swapped, bytes, sizeof(swapped));
	swapped = __builtin_bswap64(swapped);
	/* The last is that of perf before 3.4, in either byte order. */
	return !memcmp(bytes, FILE_MAGIC, MAGIC_SIZE) ||
	       !memcmp(&swapped, FILE_MAGIC, MAGIC_SIZE) || !memcmp(bytes, "PERFFILE", MAGIC_SIZE);
}

static struct file_section cursor_section(struct cursor *c)
{
	u64 offset = cursor_u64(c);

	return (struct file_section){ offset, cursor_u64(c) };
}

static bool inside(const struct perfdata *data, struct file_section section)
{
	u64 size = data->reader->parts->size;

	return section.offset <= size && section.size <= size - section.offset;
}

static int ends_early(const struct perfdata *data, const char *what)
{
	fail("%s is truncated or damaged: it ends at offset %" PRIu64 ", before the end of %s",
	     data->path, data->reader->parts->size, what);
	return -1;
}

static int read_ids(struct perfdata *data, struct event *event, struct file_section ids, u64 where)
{
	struct cursor c;
	u8 *bytes;
	int result;

	if (ids.size / 8 + data->reader->events_by_id.count > ID_LIMIT || !inside(data, ids))
		return perfdata_damaged(data, where,
					"an event's ids (%" PRIu64 " bytes at %" PRIu64
					") do not fit in a file that ends at %" PRIu64,
					ids.size, ids.offset, data->reader->parts->size);
	bytes = xcalloc(1, ids.size);
	result = perfdata_read(data, ids.offset, bytes, ids.size);
	for (c = cursor_over(data, bytes, ids.size); !result && cursor_left(&c) >= 8;)
		event_add_id(data, event, cursor_u64(&c));
	free(bytes);
	return result;
}

static int read_attrs(struct perfdata *data, struct file_section attrs, u64 stride)
{
	u64 id_bytes = 0;

	if (stride < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || stride > ATTR_SIZE_LIMIT)
		return perfdata_damaged(data, 16, "an attribute cannot have %" PRIu64 " bytes",
					stride);
	if (attrs.size / stride > EVENT_LIMIT || attrs.offset > OFFSET_LIMIT)
		return perfdata_damaged(data, 24,
					"it cannot have %" PRIu64 " events at %" PRIu64
					" (the limit is %d)",
					attrs.size / stride, attrs.offset, EVENT_LIMIT);
	if (!inside(data, attrs))
		return ends_early(data, "its list of events");

	for (u64 i = 0; i < attrs.size / stride; i++) {
		u64 offset = attrs.offset + i * stride, attr_size = stride - SECTION_SIZE;
		u8 bytes[ATTR_SIZE_LIMIT] = { 0 };
		struct cursor tail = cursor_over(data, bytes + attr_size, SECTION_SIZE);
		struct file_section ids;

		if (perfdata_read(data, offset, bytes, stride))
			return -1;
		ids = cursor_section(&tail);
		if (read_ids(data, event_parse(data, cursor_over(data, bytes, attr_size)), ids,
			     offset + attr_size))
			return -1;
		/* Otherwise many events could make us read the same large list again and again. */
		id_bytes += ids.size;
		if (id_bytes > data->reader->parts->size)
			return perfdata_damaged(data, offset, "the events' lists of ids overlap");
	}
	return 0;
}

/*
 * The set of features is an array of the writer's longs, whose size the file does not give. It
 * only matters with big-endian ones; the host name, which perf always writes, then settles it.
 */
static bool has_feature(const struct reader *reader, const u8 *bits, unsigned int feature)
{
	unsigned int flip = 0;

	if (reader->big_endian)
		flip = bits[3] >> FEATURE_HOSTNAME & 1 && !(bits[7] >> FEATURE_HOSTNAME & 1) ? 3 :
											       7;
	return bits[(feature / 8) ^ flip] >> feature % 8 & 1;
}

/* A finished file without records also has a data size of 0, but its features follow at once. */
static bool features_follow(const struct perfdata *data, u64 offset)
{
	u8 bytes[SECTION_SIZE] = { 0 };
	struct cursor c = cursor_over(data, bytes, sizeof(bytes));
	struct file_section first;

	if (!inside(data, (struct file_section){ offset, sizeof(bytes) }) ||
	    perfdata_read(data, offset, bytes, sizeof(bytes)))
		return false;
	first = cursor_section(&c);
	return first.offset > offset && inside(data, first);
}

static int locate_features(struct perfdata *data, const u8 *bits, u64 offset)
{
	struct reader *reader = data->reader;
	u64 outside = 0;

	for (unsigned int i = 0; i < FEATURE_COUNT; i++) {
		u8 bytes[SECTION_SIZE] = { 0 };
		struct cursor c = cursor_over(data, bytes, sizeof(bytes));
		struct file_section section;

		if (!has_feature(reader, bits, i))
			continue;
		if (!inside(data, (struct file_section){ offset, sizeof(bytes) })) {
			reader->features_cut = true;
			break;
		}
		if (perfdata_read(data, offset, bytes, sizeof(bytes)))
			return -1;
		section = cursor_section(&c);
		if (section.offset > OFFSET_LIMIT || section.size > FEATURE_LIMIT)
			return perfdata_damaged(data, offset,
						"feature %u cannot have %" PRIu64
						" bytes at %" PRIu64,
						i, section.size, section.offset);
		if (inside(data, section)) {
			/* A cut would have taken this later one too. */
			if (outside && section.size)
				return perfdata_damaged(data, outside,
							"a feature lies outside the file");
			reader->features[i] =
				(struct feature){ true, section.offset, section.size, NULL };
		} else if (!outside) {
			outside = offset;
			reader->features_cut = true;
		}
		offset += sizeof(bytes);
	}
	return 0;
}

/* "cspmu record" keeps a second table of features at the front, where no kill or cut reaches it. */
static bool has_spare_table(const struct perfdata *data, u8 *spare)
{
	return inside(data, (struct file_section){ HEADER_SIZE, SPARE_SIZE }) &&
	       !perfdata_read(data, HEADER_SIZE, spare, SPARE_SIZE) &&
	       !memcmp(spare, SPARE_MAGIC, MAGIC_SIZE);
}

static int read_sections(struct perfdata *data, struct cursor *c)
{
	struct reader *reader = data->reader;
	struct part *part = reader->parts;
	u64 stride = cursor_u64(c);
	struct file_section attrs = cursor_section(c), records = cursor_section(c);
	const u8 *feature_bits;
	u8 spare[SPARE_SIZE];

	cursor_section(c);
	feature_bits = cursor_bytes(c, FEATURE_COUNT / 8);
	if (read_attrs(data, attrs, stride))
		return -1;
	if (records.offset < SHORT_HEADER_SIZE || records.offset > OFFSET_LIMIT ||
	    records.size > OFFSET_LIMIT)
		return perfdata_damaged(data, 40,
					"it cannot have %" PRIu64 " bytes of records at %" PRIu64,
					records.size, records.offset);
	if (records.offset > part->size)
		return ends_early(data, "its header");

	part->start = records.offset;
	reader->unfinished = !records.size && !features_follow(data, records.offset);
	if (reader->unfinished)
		return 0;
	part->end = records.offset + records.size;
	part->open_ended = false;
	if (has_spare_table(data, spare))
		return locate_features(data, spare + MAGIC_SIZE, HEADER_SIZE + SPARE_SIZE);
	return feature_bits ? locate_features(data, feature_bits, part->end) : 0;
}

static int not_a_recording(const struct perfdata *data, const u8 *bytes, size_t size)
{
	if (!size)
		fail("%s is empty", data->path);
	else if (size < MAGIC_SIZE && !memcmp(bytes, FILE_MAGIC, size))
		ends_early(data, "its header");
	else
		fail("%s is not a perf.data file: it does not start with " FILE_MAGIC, data->path);
	return -1;
}

int file_header_read(struct perfdata *data)
{
	struct part *part = data->reader->parts;
	size_t have = MIN(part->size, HEADER_SIZE);
	u8 bytes[HEADER_SIZE] = { 0 };
	struct cursor c;
	u64 size;

	if (perfdata_read(data, 0, bytes, have))
		return -1;
	if (!is_magic(bytes))
		return not_a_recording(data, bytes, have);
	if (have < PIPE_HEADER_SIZE)
		return ends_early(data, "its header");
	/* The old magic does not tell, but the header's size is a small number. */
	data->reader->big_endian = bytes[0] == '2' || (bytes[4] == 'F' && !bytes[8]);
	data->swap = data->reader->big_endian != (BYTE_ORDER == BIG_ENDIAN);

	c = cursor_over(data, bytes + 8, have - 8);
	size = cursor_u64(&c);
	if (size == PIPE_HEADER_SIZE) {
		data->pipe = true;
		part->start = size;
		return 0;
	}
	if (size != SHORT_HEADER_SIZE && (size < HEADER_SIZE || size > ATTR_SIZE_LIMIT))
		return perfdata_damaged(data, 8, "a header cannot have %" PRIu64 " bytes", size);
	if (have < MIN(size, HEADER_SIZE))
		return ends_early(data, "its header");
	c.end = bytes + MIN(size, HEADER_SIZE);
	return read_sections(data, &c);
}
