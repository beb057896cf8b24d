// SPDX-License-Identifier: GPL-2.0-only
/* Telling the user what a report of the samples lacks, and what in the file was not understood. */
#include <inttypes.h>

#include "common/message.h"
#include "internal.h"

/* Every bit up to the newest that the parser knows. Any later one may move the fields. */
#define KNOWN(newest) (2 * (u64)(newest)-1)

static void warn_of_unknown_records(const struct perfdata *data)
{
	u64 records = 0;
	u32 first = 0;

	for (size_t i = data->nr_counts; i--;) {
		if (record_name(data->counts[i].type))
			continue;
		records += data->counts[i].count;
		first = data->counts[i].type;
	}
	if (records)
		warning("%s has %" PRIu64
			" records of unknown kinds, such as %u (see --stats); whatever they say is left out",
			data->path, records, first);
}

static void warn_of_fields(const struct event *event)
{
	u64 type = event->sample_type;

	if (!event->samples)
		return;
	if (type > KNOWN(PERF_SAMPLE_WEIGHT_STRUCT) ||
	    (type & PERF_SAMPLE_READ && event->read_format > KNOWN(PERF_FORMAT_LOST)) ||
	    (type & PERF_SAMPLE_BRANCH_STACK &&
	     event->branch_sample_type > KNOWN(PERF_SAMPLE_BRANCH_COUNTERS)))
		warning("the samples of %s have fields that are newer than this program; what follows their period may be misread",
			event->name);
	if (type & PERF_SAMPLE_AUX)
		warning("the pieces of trace in the samples of %s (--aux-sample) are not decoded",
			event->name);
}

void perfdata_caveats(const struct perfdata *data)
{
	const struct reader *reader = data->reader;
	u64 throttles = perfdata_count(data, PERF_RECORD_THROTTLE);
	u64 errors = perfdata_count(data, RECORD_AUXTRACE_ERROR);

	if (data->lost)
		warning("the kernel lost %" PRIu64 " samples or other records while recording",
			data->lost);
	if (throttles)
		warning("the kernel paused sampling %" PRIu64
			" times because it was too frequent, so the totals are too low",
			throttles);
	if (errors)
		warning("perf met %" PRIu64
			" errors in the trace that it made these samples from; what ran there is missing",
			errors);
	if (reader->unlisted_maps)
		warning("perf ran out of time listing the maps of %" PRIu64
			" processes, so some of their addresses stay unresolved (see perf record --proc-map-timeout)",
			reader->unlisted_maps);
	if (reader->guest_samples)
		note("%" PRIu64 " samples taken in virtual machines (guests) are left out",
		     reader->guest_samples);
	warn_of_unknown_records(data);
	for (size_t i = 0; i < data->nr_events; i++)
		warn_of_fields(data->events[i]);
}
