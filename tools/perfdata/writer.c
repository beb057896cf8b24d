// SPDX-License-Identifier: GPL-2.0-only
/*
 * A perf.data file that is complete at every moment. perf puts the features last and writes them
 * when it ends. Only their table has to follow the records, so here they come first:
 *
 *	header, spare table, ids, attributes, features, records..., table
 */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "writer.h"

/*
 * Attributes are stored at this size (PERF_ATTR_SIZE_VER7), whatever the headers that we were built
 * with, because perf refuses any that is longer than its own.
 */
#define WRITER_ATTR_SIZE 128

/* What a file starts with. The spare table follows. */
struct file_start {
	struct file_header header;
	char spare_magic[MAGIC_SIZE];
	uint64_t spare_features[FEATURE_COUNT / 64];
};

struct writer {
	int fd;
	struct file_header header;
	struct bytes attrs;
	struct bytes features[FEATURE_COUNT];
	uint64_t feature_offsets[FEATURE_COUNT];
	struct bytes table;
	struct bytes records;
};

struct writer *writer_new(void)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	list_begin(&writer->features[FEATURE_EVENT_DESC]);
	put_u32(&writer->features[FEATURE_EVENT_DESC], WRITER_ATTR_SIZE);
	return writer;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		free(writer->features[i].data);
	free(writer->attrs.data);
	free(writer->table.data);
	free(writer->records.data);
	free(writer);
}

struct bytes *writer_feature(struct writer *writer, unsigned int feature)
{
	return &writer->features[feature];
}

struct bytes *writer_records(struct writer *writer)
{
	return &writer->records;
}

void writer_add_event(struct writer *writer, union padded_attr attr, const char *name)
{
	struct bytes *names = &writer->features[FEATURE_EVENT_DESC];
	uint64_t id = writer_event_id(writer->attrs.size / WRITER_ATTR_SIZE);
	size_t record;

	attr.attr.size = WRITER_ATTR_SIZE;
	put(&writer->attrs, &attr, WRITER_ATTR_SIZE);

	list_grow(names, 0);
	put(names, &attr, WRITER_ATTR_SIZE);
	put_u32(names, 1);
	put_string(names, name);
	put_u64(names, id);

	/* This keeps the names for perf in the moment when writer_commit() hides the features. */
	record = record_begin(&writer->records, RECORD_EVENT_UPDATE, 0);
	put_u64(&writer->records, EVENT_UPDATE_NAME);
	put_u64(&writer->records, id);
	put_text(&writer->records, name);
	record_end(&writer->records, record);
}

static int write_at(const struct writer *writer, const void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			pwrite(writer->fd, (const char *)data + done, size - done, offset + done);

		if (written < 0 && errno != EINTR)
			return -1;
		done += MAX(written, 0);
	}
	return 0;
}

static void put_events(struct writer *writer, struct bytes *file)
{
	size_t count = writer->attrs.size / WRITER_ATTR_SIZE, ids = file->size;

	for (size_t i = 0; i < count; i++)
		put_u64(file, writer_event_id(i));
	writer->header.attr_size = WRITER_ATTR_SIZE + sizeof(struct file_section);
	writer->header.attrs =
		(struct file_section){ file->size, count * writer->header.attr_size };
	for (size_t i = 0; i < count; i++) {
		put(file, writer->attrs.data + i * WRITER_ATTR_SIZE, WRITER_ATTR_SIZE);
		put_u64(file, ids + i * sizeof(uint64_t));
		put_u64(file, sizeof(uint64_t));
	}
}

static void put_features(struct writer *writer, struct bytes *file)
{
	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		const struct bytes *feature = &writer->features[i];

		if (!feature->size)
			continue;
		writer->feature_offsets[i] = file->size;
		put_u64(&writer->table, file->size);
		put_u64(&writer->table, feature->size);
		put(file, feature->data, feature->size);
		put(file, NULL, -file->size % 8);
	}
}

/* Ours is the last in the table, and stays in the spare one: it would crash "perf inject". */
static void hide_own_feature(struct writer *writer)
{
	writer->header.features[RECORDING_FEATURE / 64] &= ~(UINT64_C(1) << RECORDING_FEATURE % 64);
	writer->table.size -= sizeof(struct file_section);
}

/* The features are taken from the spare table, since a kill may have left the header without any. */
struct writer *writer_resume(int fd)
{
	struct file_start start;
	struct writer *writer;

	if (pread(fd, &start, sizeof(start), 0) != sizeof(start) ||
	    start.header.size != sizeof(start.header) ||
	    memcmp(start.spare_magic, SPARE_MAGIC, MAGIC_SIZE) ||
	    start.spare_features[RECORDING_FEATURE / 64] >> RECORDING_FEATURE % 64 != 1)
		return NULL;
	writer = xcalloc(1, sizeof(*writer));
	writer->fd = fd;
	writer->header = start.header;
	for (size_t i = 0; i < ARRAY_SIZE(start.spare_features); i++) {
		writer->header.features[i] = start.spare_features[i];
		put(&writer->table, NULL,
		    __builtin_popcountll(start.spare_features[i]) * sizeof(struct file_section));
	}
	if (pread(fd, writer->table.data, writer->table.size, sizeof(start)) !=
	    (ssize_t)writer->table.size) {
		writer_free(writer);
		return NULL;
	}
	hide_own_feature(writer);
	return writer;
}

int writer_begin(struct writer *writer, int fd)
{
	struct file_header *header = &writer->header;
	struct bytes file = {};
	size_t spare_table;
	int result;

	writer->fd = fd;
	memcpy(&header->magic, FILE_MAGIC, MAGIC_SIZE);
	header->magic = le64toh(header->magic);
	header->size = sizeof(*header);
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		header->features[i / 64] |= (uint64_t) !!writer->features[i].size << i % 64;

	put(&file, NULL, sizeof(*header));
	put(&file, SPARE_MAGIC, MAGIC_SIZE);
	put(&file, header->features, sizeof(header->features));
	spare_table = file.size;
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		put(&file, NULL, writer->features[i].size ? sizeof(struct file_section) : 0);
	put_events(writer, &file);
	put_features(writer, &file);
	header->data = (struct file_section){ file.size, writer->records.size };
	memcpy(file.data + spare_table, writer->table.data, writer->table.size);
	hide_own_feature(writer);
	put(&file, writer->records.data, writer->records.size);
	put(&file, writer->table.data, writer->table.size);
	memcpy(file.data, header, sizeof(*header));

	result = write_at(writer, file.data, file.size, 0);
	writer->records.size = 0;
	free(file.data);
	return result;
}

/*
 * The new records must start where the table is. All that lies beyond the table is written first:
 * only that needs room on the disk, and no reader looks at it yet. The header then disowns the
 * table while it is overwritten. A kill cannot split a write of the header, which is within a page.
 */
int writer_commit(struct writer *writer)
{
	struct file_header bare = writer->header, next = writer->header;
	uint64_t end = next.data.offset + next.data.size;
	struct bytes *tail = &writer->records;
	size_t overlap = writer->table.size;

	/* Without this mark, perf would hold the whole file in memory to sort it. */
	record_end(tail, record_begin(tail, RECORD_FINISHED_ROUND, 0));
	next.data.size += tail->size;
	put(tail, writer->table.data, writer->table.size);
	memset(bare.features, 0, sizeof(bare.features));

	if (write_at(writer, tail->data + overlap, tail->size - overlap, end + overlap) ||
	    write_at(writer, &bare, sizeof(bare), 0) ||
	    write_at(writer, tail->data, overlap, end) ||
	    write_at(writer, &next, sizeof(next), 0)) {
		int cause = errno;

		/* This only gives back space, so its own failure changes nothing. */
		(void)!ftruncate(writer->fd, end + overlap);
		tail->size = 0;
		errno = cause;
		return -1;
	}
	writer->header = next;
	tail->size = 0;
	return 0;
}

int writer_amend(struct writer *writer, unsigned int feature, size_t offset, uint64_t value)
{
	uint8_t *word = writer->features[feature].data + offset;

	if (!memcmp(word, &value, sizeof(value)))
		return 0;
	memcpy(word, &value, sizeof(value));
	return write_at(writer, &value, sizeof(value), writer->feature_offsets[feature] + offset);
}
