// SPDX-License-Identifier: GPL-2.0-only
/* Sampling what every CPU runs, through libperf's ring buffers. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <perf/core.h>
#include <perf/cpumap.h>
#include <perf/event.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>
/* Only these give the descriptors, which we must poll with others and keep from the command. */
#include <internal/evsel.h>
#include <internal/xyarray.h>

/* libperf's headers bring the kernel's versions of these. */
#undef ARRAY_SIZE
#undef MAX
#undef MIN
#undef roundup

#include "common/message.h"
#include "counts.h"
#include "profile.h"

/* With its control page, this is within what any user may lock for each CPU by default. */
#define RING_SIZE (256 * 1024)

struct profile {
	struct perf_evlist *evlist;
	struct perf_evsel *evsel;
	uint64_t id;
	uint64_t samples;
	uint64_t lost;
};

static int stay_silent(UNUSED enum libperf_print_level level, UNUSED const char *format,
		       UNUSED va_list arguments)
{
	return 0;
}

/* A timer, so that every sample stands for the same time and no CPU counter is taken. */
static struct perf_event_attr sampling_attr(unsigned int hertz)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = WRITER_ATTR_SIZE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_freq = hertz,
		.freq = 1,
		.sample_type = SAMPLE_FIELDS,
		.disabled = 1,
		.exclude_idle = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = RING_SIZE / 2,
	};
}

static void explain(int error, unsigned int hertz)
{
	if (error == EACCES || error == EPERM)
		fail("cannot sample the CPUs: run as root or with CAP_PERFMON, or set kernel.perf_event_paranoid to 0");
	else if (error == EINVAL)
		fail("cannot sample the CPUs at %u Hz: %s; compare kernel.perf_event_max_sample_rate",
		     hertz, strerror(error));
	else if (error == EMFILE)
		fail("cannot sample the CPUs: each needs a file descriptor; raise \"ulimit -n\"");
	else
		fail("cannot sample the CPUs: %s", strerror(error));
}

size_t profile_rings(const struct profile *profile)
{
	return xyarray__max_x(profile->evsel->fd);
}

int profile_fd(const struct profile *profile, size_t ring)
{
	return *(int *)xyarray__entry(profile->evsel->fd, ring, 0);
}

static bool open_rings(struct profile *profile, struct perf_event_attr *attr)
{
	struct perf_thread_map *threads = perf_thread_map__new_dummy();
	struct perf_cpu_map *cpus = perf_cpu_map__new(NULL);
	int result;

	profile->evsel = perf_evsel__new(attr);
	profile->evlist = perf_evlist__new();
	if (!threads || !cpus || !profile->evsel || !profile->evlist)
		die("out of memory");
	perf_evlist__add(profile->evlist, profile->evsel);
	perf_evlist__set_maps(profile->evlist, cpus, threads);
	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);

	result = perf_evlist__open(profile->evlist);
	if (result) {
		explain(-result, attr->sample_freq);
		return false;
	}
	for (size_t i = 0; i < profile_rings(profile); i++)
		fcntl(profile_fd(profile, i), F_SETFD, FD_CLOEXEC);
	if (perf_evlist__mmap(profile->evlist, MAX(RING_SIZE / sysconf(_SC_PAGESIZE), 1))) {
		fail("cannot map the buffers for samples: %s; raise kernel.perf_event_mlock_kb or \"ulimit -l\"",
		     strerror(errno));
		return false;
	}
	return true;
}

struct profile *profile_start(struct writer *writer, size_t event, unsigned int hertz)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));
	struct perf_event_attr attr = sampling_attr(hertz);

	libperf_init(stay_silent);
	if (!open_rings(profile, &attr)) {
		profile_free(profile);
		return NULL;
	}
	profile->id = writer_event_id(event);
	writer_add_event(writer, &attr, "cpu-clock");
	perf_evlist__enable(profile->evlist);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	perf_evlist__munmap(profile->evlist);
	perf_evlist__close(profile->evlist);
	perf_evlist__remove(profile->evlist, profile->evsel);
	perf_evsel__delete(profile->evsel);
	perf_evlist__delete(profile->evlist);
	free(profile);
}

/* The kernel gives each CPU an id of its choice, which could be that of a count in the file. */
static void keep(struct profile *profile, struct bytes *records, const union perf_event *event)
{
	bool sample = event->header.type == PERF_RECORD_SAMPLE;
	size_t id = sample ? sizeof(event->header) : event->header.size - sizeof(profile->id);
	size_t start = records->size;

	put(records, event, event->header.size);
	memcpy(records->data + start + id, &profile->id, sizeof(profile->id));
	profile->samples += sample;
	if (event->header.type == PERF_RECORD_LOST) {
		memcpy(records->data + start + offsetof(struct perf_record_lost, id), &profile->id,
		       sizeof(profile->id));
		profile->lost += event->lost.lost;
	}
}

void profile_drain(struct profile *profile, struct writer *writer)
{
	struct perf_mmap *ring;
	union perf_event *event;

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
