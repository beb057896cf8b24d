// SPDX-License-Identifier: GPL-2.0-only
/* Reading the plan, the intervals and the regions of a file from "cspmu record". */
#include <inttypes.h>

#include "common/message.h"
#include "internal.h"
#include "recording.h"

struct interval_walk {
	struct perfdata *data;
	size_t nr_counted;
	bool with_regions;
	recorded_interval_fn *fn;
	void *context;
	struct recorded_interval interval;
	size_t next_event, next_pause;
	u64 passed;
	struct extension extension;
	struct bytes joined;
};

static int refuse(const struct perfdata *data, const char *how)
{
	progress_end();
	fail("%s is damaged: %s", data->path, how);
	return -1;
}

int perfdata_recording(const struct perfdata *data, struct recording_head *head,
		       struct cursor *links, const char **plan)
{
	struct cursor c;

	if (!perfdata_feature(data, RECORDING_FEATURE, &c)) {
		fail("%s has no counts over time: only \"cspmu record\" writes them", data->path);
		return -1;
	}
	head->version = cursor_u32(&c);
	if (head->version > RECORDING_VERSION) {
		fail("%s is a recording of version %" PRIu32 ", and cspmu " CSPMU_VERSION
		     " reads versions up to %d; use a later release",
		     data->path, head->version, RECORDING_VERSION);
		return -1;
	}
	if (!head->version)
		return refuse(data, "its description of the counts has no version");
	head->nr_links = cursor_u32(&c);
	head->interval_ns = cursor_u64(&c);
	head->start_ns = cursor_u64(&c);
	head->finished = cursor_u64(&c);
	*links = c;
	cursor_bytes(&c, head->nr_links * sizeof(u64));
	*plan = cursor_string(&c);
	if (c.overrun)
		return refuse(data, "a length in its description of the counts is too large");
	if (!head->finished)
		warning("%s was not finished: its recorder was killed, ran out of space or is still running; reading its whole intervals",
			data->path);
	return 0;
}

static void parse_count(struct cursor *c, struct recorded_count *count)
{
	count->count = cursor_u64(c);
	count->enabled_ns = cursor_u64(c);
	count->running_ns = cursor_u64(c);
}

static void parse_stretches(struct cursor *c, struct recorded_region *region)
{
	u64 previous_end = 0;

	region->stretches = xcalloc(region->nr_stretches, sizeof(*region->stretches));
	for (size_t i = 0; i < region->nr_stretches; i++) {
		struct recorded_stretch *stretch = &region->stretches[i];

		stretch->start_ns = cursor_u64(c);
		stretch->end_ns = cursor_u64(c);
		stretch->inside_ns = cursor_u64(c);
		stretch->entries = cursor_u64(c);
		c->overrun |=
			stretch->start_ns < previous_end || stretch->end_ns < stretch->start_ns;
		previous_end = stretch->end_ns;
	}
}

static int parse_region(struct interval_walk *walk, struct cursor *c)
{
	struct recorded_region *region =
		ARRAY_APPEND(walk->interval.regions, walk->interval.nr_regions);
	u32 flags, nr_stretches;

	region->calls = cursor_u64(c);
	region->time_ns = cursor_u64(c);
	flags = cursor_u32(c);
	region->left_open = flags & RECORDED_LEFT_OPEN;
	region->active = flags & RECORDED_ACTIVE;
	nr_stretches = cursor_u32(c);
	region->name = cursor_string(c);
	region->counts = xcalloc(walk->nr_counted, sizeof(*region->counts));
	for (size_t i = 0; i < walk->nr_counted; i++)
		parse_count(c, &region->counts[i]);
	region->nr_stretches = cursor_count(c, nr_stretches, sizeof(*region->stretches));
	parse_stretches(c, region);
	if (c->overrun || !*region->name)
		return perfdata_damaged(walk->data, walk->extension.offset,
					"a region is incomplete, or its times are out of order");
	return 0;
}

static int take_extension(struct interval_walk *walk, const struct record *record)
{
	const struct extension *extension = &walk->extension;
	int complete = extension_feed(walk->data, record, &walk->extension);
	const u8 *bytes = record->body.at + sizeof(struct extension_head);
	struct cursor c;

	if (complete <= 0 || extension->kind != EXTENSION_REGION)
		return MIN(complete, 0);
	/* Nearly every region fits in one record, and need not be read again. */
	if (extension->offset != record->offset) {
		if (extension_read(walk->data, extension, extension->size, &walk->joined))
			return -1;
		bytes = walk->joined.data ?: bytes;
	}
	c = cursor_over(walk->data, bytes, extension->size);
	return parse_region(walk, &c);
}

static void drop_regions(struct recorded_interval *interval)
{
	for (size_t i = 0; i < interval->nr_regions; i++) {
		free(interval->regions[i].counts);
		free(interval->regions[i].stretches);
	}
	free(interval->regions);
	interval->regions = NULL;
	interval->nr_regions = 0;
}

static u64 paused_time(struct interval_walk *walk)
{
	const struct recorded_interval *interval = &walk->interval;
	u64 sum = 0;

	for (; walk->next_pause < walk->data->nr_pauses; walk->next_pause++) {
		const struct pause *pause = &walk->data->pauses[walk->next_pause];
		u64 start = MAX(pause->start, interval->start_ns);

		sum += MAX(MIN(pause->end, interval->end_ns), start) - start;
		if (pause->end > interval->end_ns)
			break;
	}
	return sum;
}

static void end_interval(struct interval_walk *walk)
{
	walk->interval.paused_ns = paused_time(walk);
	walk->fn(walk->context, &walk->interval);
	drop_regions(&walk->interval);
	walk->interval.start_ns = walk->interval.end_ns;
	walk->next_event = 0;
	walk->passed++;
}

static int take_count(struct interval_walk *walk, const struct record *record)
{
	struct recorded_interval *interval = &walk->interval;
	struct event *event = NULL;
	struct sample sample;
	struct cursor raw;

	if (sample_event(walk->data, record, &event))
		return -1;
	if (!event || event->index >= walk->nr_counted)
		return 0;
	sample.event = event;
	sample.time = 0;
	sample.raw_size = 0;
	if (sample_parse(walk->data, record, &sample))
		return -1;
	/* A count that slipped into another interval would give a wrong number that looks right. */
	if (event->index != walk->next_event || sample.raw_size < RECORDING_RAW_SIZE ||
	    sample.time < interval->end_ns || (walk->next_event && sample.time != interval->end_ns))
		return refuse(walk->data, intern_printf("count %zu of interval %" PRIu64
							" is missing or out of place",
							walk->next_event + 1, walk->passed + 1));
	raw = cursor_over(walk->data, sample.raw, sample.raw_size);
	cursor_u32(&raw);
	parse_count(&raw, &interval->counts[walk->next_event++]);
	interval->end_ns = sample.time;
	if (walk->next_event == walk->nr_counted)
		end_interval(walk);
	return 0;
}

static int take_record(void *context, const struct record *record)
{
	struct interval_walk *walk = context;

	if (record->type == PERF_RECORD_SAMPLE)
		return take_count(walk, record);
	if (record->type == RECORD_EVENT_TYPE && walk->with_regions)
		return take_extension(walk, record);
	return 0;
}

int perfdata_intervals(struct perfdata *data, size_t nr_counted, bool with_regions,
		       recorded_interval_fn *fn, void *context)
{
	struct interval_walk walk = {
		.data = data,
		.nr_counted = nr_counted,
		.with_regions = with_regions,
		.fn = fn,
		.context = context,
		.interval.start_ns = data->counting_start,
		.interval.end_ns = data->counting_start,
		.interval.counts = xcalloc(nr_counted, sizeof(struct recorded_count)),
	};
	int result = perfdata_walk(data, take_record, &walk);

	drop_regions(&walk.interval);
	free(walk.interval.counts);
	free(walk.joined.data);
	return result;
}
