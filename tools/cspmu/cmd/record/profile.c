// SPDX-License-Identifier: GPL-2.0-only
/* Sampling what every CPU runs, through libperf's ring buffers. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include <perf/core.h>
#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>

#include "common/message.h"
#include "host/descriptors.h"
#include "host/sysfs.h"
#include "kernel.h"
#include "perfdata/recording.h"
#include "profile.h"
#include "tasks.h"

/* With its control page, this is within what any user may lock for each CPU by default. */
#define RING_SIZE (256 * 1024)
/*
 * libperf cannot wait for its rings together with our own descriptors, so a timer drains them. The
 * highest sampling rate fills less than half a ring in this time, without call chains.
 */
#define DRAIN_NS (20 * NS_PER_MS)
/* In the kernel's numbering of arm64's registers. */
#define LINK_REGISTER 30
#define EVENT_FILE "anon_inode:[perf_event]"

struct lost_record {
	struct perf_event_header header;
	uint64_t id;
	uint64_t lost;
};

/* The start of a sample with RECORDING_SAMPLE_FIELDS. */
struct sample_start {
	struct perf_event_header header;
	uint64_t id;
	uint64_t ip;
};

/* A PERF_RECORD_MMAP2 with PERF_RECORD_MISC_MMAP_BUILD_ID. */
struct map_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, size, offset;
	uint8_t id_size, reserved[3], id[20];
	uint32_t prot, flags;
	char path[];
};

/* @tracker reports new threads and maps. It is an event of its own, so that no pause stops it. */
struct profile {
	struct perf_evlist *evlist;
	struct perf_evsel *tracker, *sampler;
	struct archiver *archiver;
	bool kernel_hidden;
	int timer;
	uint64_t id;
	uint64_t samples;
	uint64_t lost;
};

static int stay_silent(UNUSED enum libperf_print_level level, UNUSED const char *format,
		       UNUSED va_list arguments)
{
	return 0;
}

static struct perf_event_attr software_attr(uint64_t config)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		/* libperf keeps only as much as its own struct holds, and 5.10's is the shortest. */
		.size = PERF_ATTR_SIZE_VER6,
		.config = config,
		.sample_type = RECORDING_SAMPLE_FIELDS,
		.disabled = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static void ask_for_changes(union padded_attr *padded)
{
	padded->attr.mmap = 1;
	padded->attr.mmap2 = 1;
	padded->attr.comm = 1;
	padded->attr.comm_exec = 1;
	padded->attr.task = 1;
	padded->flags |= ATTR_BUILD_ID;
}

static void ask_for_callers(struct perf_event_attr *attr, bool kernel_hidden)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = kernel_hidden;
	/* From this, a reader can tell a chain that was cut. */
	attr->sample_max_stack =
		MIN(sysfs_number("/proc/sys/kernel", "perf_event_max_stack", 0), UINT16_MAX);
#ifdef __aarch64__
	/* A function that calls nothing makes no frame, and has its caller only in this register. */
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = UINT64_C(1) << LINK_REGISTER;
#endif
}

/* A timer, so that every sample stands for the same time and no CPU counter is taken. */
static struct perf_event_attr sampling_attr(const struct profile_options *options,
					    bool kernel_hidden)
{
	struct perf_event_attr attr = software_attr(PERF_COUNT_SW_CPU_CLOCK);

	attr.sample_freq = options->hertz;
	attr.freq = 1;
	attr.exclude_idle = 1;
	if (options->call_graph)
		ask_for_callers(&attr, kernel_hidden);
	return attr;
}

static void explain(int error, unsigned int hertz)
{
	if (error == EACCES || error == EPERM)
		fail("cannot sample the CPUs: run as root or with CAP_PERFMON, or set kernel.perf_event_paranoid to 0");
	else if (error == EINVAL)
		fail("cannot sample the CPUs at %u Hz: %s; compare kernel.perf_event_max_sample_rate",
		     hertz, strerror(error));
	else if (descriptors_shortage(error))
		fail("cannot sample the CPUs, each of which takes two open files: %s",
		     descriptors_shortage(error));
	else
		fail("cannot sample the CPUs: %s", strerror(error));
}

/* libperf neither sets this flag nor shows its descriptors, and the user's command must get none. */
static void close_events_on_exec(void)
{
	char **names = sysfs_list("/proc/self", "fd");

	for (char **name = names; *name; name++) {
		char *link = xasprintf("/proc/self/fd/%s", *name), target[sizeof(EVENT_FILE)] = "";

		if (readlink(link, target, sizeof(target) - 1) > 0 && !strcmp(target, EVENT_FILE))
			fcntl(strtol(*name, NULL, 10), F_SETFD, FD_CLOEXEC);
		free(link);
	}
	sysfs_list_free(names);
}

static struct perf_evsel *add_event(struct perf_evlist *evlist, union padded_attr *padded)
{
	struct perf_evsel *evsel = perf_evsel__new(&padded->attr);

	if (!evlist || !evsel)
		die("out of memory");
	perf_evlist__add(evlist, evsel);
	return evsel;
}

static bool open_rings(struct profile *profile, union padded_attr *sampling)
{
	struct perf_thread_map *threads = perf_thread_map__new_dummy();
	struct perf_cpu_map *cpus = perf_cpu_map__new(NULL);
	union padded_attr tracking = {};
	int result;

	if (!threads || !cpus)
		die("out of memory");
	tracking.attr = software_attr(PERF_COUNT_SW_DUMMY);
	ask_for_changes(&tracking);
	profile->evlist = perf_evlist__new();
	profile->tracker = add_event(profile->evlist, &tracking);
	profile->sampler = add_event(profile->evlist, sampling);
	perf_evlist__set_maps(profile->evlist, cpus, threads);
	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);

	result = perf_evlist__open(profile->evlist);
	/* Before Linux 5.12, a mapping names its file by device and inode only. */
	if (result == -EINVAL) {
		tracking.flags &= ~ATTR_BUILD_ID;
		memcpy(perf_evsel__attr(profile->tracker), &tracking, tracking.attr.size);
		result = perf_evlist__open(profile->evlist);
	}
	if (result) {
		explain(-result, sampling->attr.sample_freq);
		return false;
	}
	if (perf_evlist__mmap(profile->evlist, MAX(RING_SIZE / sysconf(_SC_PAGESIZE), 1))) {
		fail("cannot map the buffers for samples: %s; raise kernel.perf_event_mlock_kb or \"ulimit -l\"",
		     strerror(errno));
		return false;
	}
	close_events_on_exec();
	perf_evsel__enable(profile->tracker);
	return true;
}

static bool start_timer(struct profile *profile)
{
	static const struct itimerspec period = { { 0, DRAIN_NS }, { 0, DRAIN_NS } };

	profile->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (profile->timer >= 0 && !timerfd_settime(profile->timer, 0, &period, NULL))
		return true;
	fail("cannot start a timer: %s", descriptors_strerror(errno));
	return false;
}

struct profile *profile_open(struct writer *writer, size_t event,
			     const struct profile_options *options)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));
	union padded_attr padded = {};

	profile->timer = -1;
	profile->archiver = options->archiver;
	profile->id = writer_event_id(event);
	profile->kernel_hidden = !kernel_describe(writer);
	padded.attr = sampling_attr(options, profile->kernel_hidden);
	libperf_init(stay_silent);
	if (!open_rings(profile, &padded) || !start_timer(profile)) {
		profile_free(profile);
		return NULL;
	}
	if (profile->kernel_hidden)
		warning("the kernel hides its addresses from you, so its samples are stored without them; run as root, or see kernel.kptr_restrict");
	/* In the file the two events are one. */
	ask_for_changes(&padded);
	writer_add_event(writer, padded, "cpu-clock");
	/* Now that the tracker runs, a process that starts is described twice, and not never. */
	tasks_describe(writer, profile->archiver);
	return profile;
}

void profile_switch(struct profile *profile, bool sampling)
{
	if (sampling)
		perf_evsel__enable(profile->sampler);
	else
		perf_evsel__disable(profile->sampler);
}

int profile_timer(const struct profile *profile)
{
	return profile->timer;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	if (profile->timer >= 0)
		close(profile->timer);
	perf_evlist__munmap(profile->evlist);
	perf_evlist__close(profile->evlist);
	perf_evlist__remove(profile->evlist, profile->sampler);
	perf_evlist__remove(profile->evlist, profile->tracker);
	perf_evsel__delete(profile->sampler);
	perf_evsel__delete(profile->tracker);
	perf_evlist__delete(profile->evlist);
	free(profile);
}

/* The kernel gives each CPU an id of its choice, which could be that of a count in the file. */
static void keep(struct profile *profile, struct bytes *records,
		 const struct perf_event_header *header)
{
	bool sample = header->type == PERF_RECORD_SAMPLE;
	size_t id = sample ? sizeof(*header) : header->size - sizeof(profile->id);
	size_t start = records->size;

	put(records, header, header->size);
	memcpy(records->data + start + id, &profile->id, sizeof(profile->id));
	profile->samples += sample;
	/* The sample still tells that the CPU was in the kernel, and for which thread. */
	if (sample && profile->kernel_hidden &&
	    (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
		memset(records->data + start + offsetof(struct sample_start, ip), 0,
		       sizeof(uint64_t));
	if (header->type == PERF_RECORD_LOST) {
		memcpy(records->data + start + offsetof(struct lost_record, id), &profile->id,
		       sizeof(profile->id));
		profile->lost += ((const struct lost_record *)header)->lost;
	}
	if (header->type == PERF_RECORD_MMAP2 && header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		const struct map_record *map = (const void *)header;
		struct build_id build_id = build_id_from(map->id, map->id_size);

		archiver_offer(profile->archiver, map->pid, map->path, &build_id);
	}
}

void profile_drain(struct profile *profile, struct writer *writer)
{
	struct perf_mmap *ring;
	uint64_t expirations;
	const void *event;

	(void)!read(profile->timer, &expirations, sizeof(expirations));
	perf_evlist__for_each_mmap(profile->evlist, ring, false)
	{
		if (perf_mmap__read_init(ring))
			continue;
		while ((event = perf_mmap__read_event(ring))) {
			keep(profile, writer_records(writer), event);
			perf_mmap__consume(ring);
		}
		perf_mmap__read_done(ring);
	}
}

uint64_t profile_samples(const struct profile *profile)
{
	return profile->samples;
}

uint64_t profile_lost(const struct profile *profile)
{
	return profile->lost;
}
