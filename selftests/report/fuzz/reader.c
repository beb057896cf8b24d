// SPDX-License-Identifier: GPL-2.0-only
/* A libFuzzer target: read the input as a recording, and touch all that the reader hands out. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "perfdata/perfdata.h"

static volatile u64 sink;

static int touch_sample(void *context UNUSED, const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_branches; i++)
		sink += sample->branches[i].to;
	for (size_t i = 0; i < sample->nr_callchain; i++)
		sink += sample->callchain[i];
	for (size_t i = 0; i < sample->raw_size; i++)
		sink += sample->raw[i];
	sink += strlen(sample->event->name);
	return 0;
}

static int touch_record(void *context, const struct record *record)
{
	struct sample id;
	u8 last;

	perfdata_record_id(context, record, &id);
	/* The reader promises that the file holds the whole payload. */
	if (record->payload_size &&
	    perfdata_read(context, record->payload_offset + record->payload_size - 1, &last, 1))
		abort();
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	int fd = memfd_create("recording", 0);
	struct perfdata *data;
	struct cursor feature;
	char path[32];

	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	data = perfdata_open(path);
	if (data) {
		perfdata_samples(data, touch_sample, NULL);
		perfdata_walk(data, touch_record, data);
		for (unsigned int i = 0; i < FEATURE_COUNT; i++)
			if (perfdata_feature(data, i, &feature))
				sink += cursor_u64(&feature);
	}
	perfdata_close(data);
	intern_clear();
	close(fd);
	return 0;
}
