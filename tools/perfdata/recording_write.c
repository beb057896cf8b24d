// SPDX-License-Identifier: GPL-2.0-only
/* Writing the events, the feature and the records of a file from "cspmu record". */
#include <time.h>

#include "recording_write.h"

/* These PMUs cannot tell whose traffic they count, so no real process may get the blame. */
#define NO_TASK (-1)
#define NO_TASK_NAME "[uncore]"

/* Ends a record of the kernel's kind with the fields of RECORDING_SAMPLE_FIELDS, at the time 0. */
static void end_initial_record(struct bytes *records, size_t record, s32 pid, s32 tid)
{
	put_u32(records, pid);
	put_u32(records, tid);
	put_u64(records, 0); /* the time */
	put_u64(records, 0); /* the CPU */
	put_u64(records, 0); /* the event */
	record_end(records, record);
}

void recording_put_comm(struct writer *writer, s32 pid, s32 tid, const char *name)
{
	struct bytes *records = writer_records(writer);
	size_t record = record_begin(records, PERF_RECORD_COMM, 0);

	put_u32(records, pid);
	put_u32(records, tid);
	put_text(records, name);
	end_initial_record(records, record, pid, tid);
}

void recording_put_map(struct writer *writer, const struct change *change)
{
	const struct build_id *id = &change->map.build_id;
	const struct inode *inode = &change->map.inode;
	struct bytes *records = writer_records(writer);
	size_t record =
		record_begin(records, change->type,
			     change->misc | (id->size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));

	put_u32(records, change->pid);
	put_u32(records, change->tid);
	put_u64(records, change->map.start);
	put_u64(records, change->map.size);
	put_u64(records, change->map.pgoff);
	if (change->type == PERF_RECORD_MMAP2) {
		if (id->size) {
			put(records, &id->size, 1);
			put(records, NULL, 3);
			put(records, id->bytes, sizeof(id->bytes));
		} else {
			put_u32(records, inode->major);
			put_u32(records, inode->minor);
			put_u64(records, inode->number);
			put_u64(records, inode->generation);
		}
		put_u32(records, change->map.prot);
		put_u32(records, change->map.flags);
	}
	put_text(records, change->name);
	end_initial_record(records, record, change->pid, change->tid);
}

void recording_set_kernel_id(struct writer *writer, const struct build_id *id)
{
	struct bytes *feature = writer_feature(writer, FEATURE_BUILD_ID);
	size_t record = record_begin(feature, 0, PERF_RECORD_MISC_KERNEL | MISC_BUILD_ID_SIZE);

	put_u32(feature, KERNEL_PID);
	put_build_id(feature, id);
	put_text(feature, KERNEL_NAME);
	record_end(feature, record);
}

void recording_describe(struct writer *writer, u64 interval_ns, size_t nr_links, const char *plan)
{
	struct bytes *feature = writer_feature(writer, RECORDING_FEATURE);
	struct recording_head head = {
		.version = RECORDING_VERSION,
		.nr_links = nr_links,
		.interval_ns = interval_ns,
	};

	put(feature, &head, sizeof(head));
	put(feature, NULL, nr_links * sizeof(u64));
	put_string(feature, plan);
	recording_put_comm(writer, NO_TASK, NO_TASK, NO_TASK_NAME);
}

void recording_add_event(struct writer *writer, u32 type, const __u64 config[3], const char *name)
{
	union padded_attr padded = {};

	padded.attr = (struct perf_event_attr){
		.type = type,
		.config = config[0],
		.config1 = config[1],
		.config2 = config[2],
		.sample_period = 1,
		.sample_type = RECORDING_SAMPLE_FIELDS | PERF_SAMPLE_RAW,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	writer_add_event(writer, padded, name);
}

/* perf cannot scale a sample, and would show the part that was counted as if it were the whole. */
static u64 period(struct recorded_count count)
{
	long double scaled;

	if (!count.running_ns || count.running_ns >= count.enabled_ns)
		return count.count;
	scaled = (long double)count.count * count.enabled_ns / count.running_ns + 0.5L;
	return scaled < (long double)UINT64_MAX ? (u64)scaled : UINT64_MAX;
}

void recording_put_count(struct writer *writer, size_t event, u64 end_ns, int cpu,
			 struct recorded_count count)
{
	struct bytes *records = writer_records(writer);
	size_t record = record_begin(records, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	put_u64(records, writer_event_id(event));
	put_u64(records, 0); /* the instruction */
	put_u32(records, NO_TASK);
	put_u32(records, NO_TASK);
	put_u64(records, end_ns);
	put_u32(records, MAX(cpu, 0));
	put_u32(records, 0);
	put_u64(records, period(count));

	put_u32(records, RECORDING_RAW_SIZE);
	put_u32(records, 0);
	put(records, &count, sizeof(count));
	record_end(records, record);
}

void recording_put_region(struct writer *writer, const struct recorded_region *region,
			  size_t nr_counts)
{
	struct bytes body = {};

	put_u64(&body, region->calls);
	put_u64(&body, region->time_ns);
	put_u32(&body, (region->left_open ? RECORDED_LEFT_OPEN : 0) |
			       (region->active ? RECORDED_ACTIVE : 0));
	put_u32(&body, region->nr_stretches);
	put_string(&body, region->name);
	put(&body, region->counts, nr_counts * sizeof(*region->counts));
	put(&body, region->stretches, region->nr_stretches * sizeof(*region->stretches));
	put_extension(writer_records(writer), EXTENSION_REGION, body.data, body.size);
	free(body.data);
}

void recording_put_switch(struct writer *writer, u64 time_ns, bool counting)
{
	u64 body[] = { time_ns, counting };

	put_extension(writer_records(writer), EXTENSION_SWITCH, body, sizeof(body));
}

int recording_set_start(struct writer *writer, u64 start_ns)
{
	return writer_amend(writer, RECORDING_FEATURE, offsetof(struct recording_head, start_ns),
			    start_ns);
}

int recording_set_link(struct writer *writer, size_t meter, u64 speed)
{
	return writer_amend(writer, RECORDING_FEATURE,
			    sizeof(struct recording_head) + meter * sizeof(speed), speed);
}

int recording_finish(struct writer *writer)
{
	return writer_amend(writer, RECORDING_FEATURE, offsetof(struct recording_head, finished),
			    1);
}
