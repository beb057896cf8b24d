// SPDX-License-Identifier: GPL-2.0-only
/* A plan and its counts as the events, feature and samples of a recording. */
#include <stdlib.h>
#include <time.h>

#include "counts.h"
#include "metrics/recording.h"

/* These PMUs cannot tell whose traffic they count, so no real process may get the blame. */
#define NO_TASK UINT32_MAX
#define NO_TASK_NAME "[uncore]"

void record_end_synthetic(struct bytes *records, size_t record, uint32_t pid, uint32_t tid)
{
	put_u32(records, pid);
	put_u32(records, tid);
	put_u64(records, 0); /* the time */
	put_u64(records, 0); /* the CPU */
	put_u64(records, 0); /* the event */
	record_end(records, record);
}

void put_comm(struct bytes *records, uint32_t pid, uint32_t tid, const char *name)
{
	size_t record = record_begin(records, PERF_RECORD_COMM, 0);

	put_u32(records, pid);
	put_u32(records, tid);
	put_text(records, name);
	record_end_synthetic(records, record, pid, tid);
}

static void describe_event(struct writer *writer, const struct plan *plan,
			   const struct plan_event *event)
{
	union padded_attr padded = {};

	padded.attr = (struct perf_event_attr){
		.type = plan->pmus[event->pmu].type,
		.config = event->config.word[0],
		.config1 = event->config.word[1],
		.config2 = event->config.word[2],
		.sample_period = 1,
		.sample_type = SAMPLE_FIELDS | PERF_SAMPLE_RAW,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	writer_add_event(writer, padded, event->text);
}

void counts_describe(struct writer *writer, const struct plan *plan, uint64_t interval_ns)
{
	struct bytes *feature = writer_feature(writer, RECORDING_FEATURE);
	struct recording_head head = {
		.version = RECORDING_VERSION,
		.nr_links = plan->nr_probes,
		.interval_ns = interval_ns,
	};
	char *text = plan_to_text(plan);

	for (size_t i = 0; i < plan->nr_events; i++)
		describe_event(writer, plan, &plan->events[i]);
	put_comm(writer_records(writer), NO_TASK, NO_TASK, NO_TASK_NAME);

	put(feature, &head, sizeof(head));
	for (size_t i = 0; i < plan->nr_probes; i++)
		put_u64(feature, plan->probes[i].place.link);
	put_string(feature, text);
	free(text);
}

/* perf cannot scale a sample, and would show the part that was counted as if it were the whole. */
static uint64_t period(const struct plan_count *count)
{
	long double scaled;

	if (!count->running_ns || count->running_ns >= count->enabled_ns)
		return count->count;
	scaled = (long double)count->count * count->enabled_ns / count->running_ns + 0.5L;
	return scaled < (long double)UINT64_MAX ? (uint64_t)scaled : UINT64_MAX;
}

static void put_sample(struct bytes *records, size_t event, uint64_t time_ns, int cpu,
		       const struct plan_count *count)
{
	size_t record = record_begin(records, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	put_u64(records, writer_event_id(event));
	put_u64(records, 0); /* the instruction */
	put_u32(records, NO_TASK);
	put_u32(records, NO_TASK);
	put_u64(records, time_ns);
	put_u32(records, MAX(cpu, 0));
	put_u32(records, 0);
	put_u64(records, period(count));

	put_u32(records, RECORDING_RAW_SIZE);
	put_u32(records, 0);
	put_u64(records, count->count);
	put_u64(records, count->enabled_ns);
	put_u64(records, count->running_ns);
	record_end(records, record);
}

int counts_write(struct writer *writer, const struct plan *plan, const struct session *session,
		 const struct session_interval *interval)
{
	if (writer_amend(writer, RECORDING_FEATURE, offsetof(struct recording_head, start_ns),
			 interval->start_ns))
		return -1;
	for (size_t i = 0; i < plan->nr_probes; i++)
		if (writer_amend(writer, RECORDING_FEATURE,
				 sizeof(struct recording_head) + i * sizeof(uint64_t),
				 plan->probes[i].place.link))
			return -1;
	for (size_t i = 0; i < plan->nr_events; i++)
		put_sample(writer_records(writer), i, interval->start_ns + interval->time_ns,
			   session_event_cpu(session, i), &interval->counts[i]);
	return writer_commit(writer);
}

int counts_finish(struct writer *writer)
{
	return writer_amend(writer, RECORDING_FEATURE, offsetof(struct recording_head, finished),
			    1);
}
