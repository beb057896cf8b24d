// SPDX-License-Identifier: GPL-2.0-only
/* Sampling what every CPU runs, through libperf's ring buffers. */
#include <errno.h>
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
#include "counting/descriptors.h"
#include "counts.h"
#include "profile.h"

/* With its control page, this is within what any user may lock for each CPU by default. */
#define RING_SIZE (256 * 1024)
/*
 * libperf cannot wait for its rings together with our own descriptors, so a timer drains them. The
 * highest sampling rate fills less than half a ring in this time.
 */
#define DRAIN_NS (20 * NS_PER_MS)

struct lost_record {
	struct perf_event_header header;
	uint64_t id;
	uint64_t lost;
};

struct profile {
	struct perf_evlist *evlist;
	struct perf_evsel *evsel;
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

/* A timer, so that every sample stands for the same time and no CPU counter is taken. */
static struct perf_event_attr sampling_attr(unsigned int hertz)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		/* libperf keeps only as much as its own struct holds, and 5.10's is the shortest. */
		.size = PERF_ATTR_SIZE_VER6,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_freq = hertz,
		.freq = 1,
		.sample_type = SAMPLE_FIELDS,
		.disabled = 1,
		.exclude_idle = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static void explain(int error, unsigned int hertz)
{
	if (error == EACCES || error == EPERM)
		fail("cannot sample the CPUs: run as root or with CAP_PERFMON, or set kernel.perf_event_paranoid to 0");
	else if (error == EINVAL)
		fail("cannot sample the CPUs at %u Hz: %s; compare kernel.perf_event_max_sample_rate",
		     hertz, strerror(error));
	else if (descriptors_shortage(error))
		fail("cannot sample the CPUs, each of which takes an open file: %s",
		     descriptors_shortage(error));
	else
		fail("cannot sample the CPUs: %s", strerror(error));
}

static bool open_rings(struct profile *profile, union padded_attr *padded)
{
	struct perf_thread_map *threads = perf_thread_map__new_dummy();
	struct perf_cpu_map *cpus = perf_cpu_map__new(NULL);
	int result;

	profile->evsel = perf_evsel__new(&padded->attr);
	profile->evlist = perf_evlist__new();
	if (!threads || !cpus || !profile->evsel || !profile->evlist)
		die("out of memory");
	perf_evlist__add(profile->evlist, profile->evsel);
	perf_evlist__set_maps(profile->evlist, cpus, threads);
	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);

	result = perf_evlist__open(profile->evlist);
	/* Before Linux 5.12, a mapping names its file by device and inode only. */
	if (result == -EINVAL) {
		padded->flags &= ~ATTR_BUILD_ID;
		memcpy(perf_evsel__attr(profile->evsel), padded, padded->attr.size);
		result = perf_evlist__open(profile->evlist);
	}
	if (result) {
		explain(-result, padded->attr.sample_freq);
		return false;
	}
	if (perf_evlist__mmap(profile->evlist, MAX(RING_SIZE / sysconf(_SC_PAGESIZE), 1))) {
		fail("cannot map the buffers for samples: %s; raise kernel.perf_event_mlock_kb or \"ulimit -l\"",
		     strerror(errno));
		return false;
	}
	perf_evlist__enable(profile->evlist);
	/* The user's command would inherit libperf's descriptors. A mapped event lives without one. */
	perf_evlist__close(profile->evlist);
	return true;
}

static bool start_timer(struct profile *profile)
{
	static const struct itimerspec period = { { 0, DRAIN_NS }, { 0, DRAIN_NS } };

	profile->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (profile->timer >= 0 && !timerfd_settime(profile->timer, 0, &period, NULL))
		return true;
	fail("cannot start a timer: %s", strerror(errno));
	return false;
}

struct profile *profile_start(struct writer *writer, size_t event, unsigned int hertz)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));
	union padded_attr padded = {};

	padded.attr = sampling_attr(hertz);
	padded.flags |= ATTR_BUILD_ID;
	profile->timer = -1;
	libperf_init(stay_silent);
	if (!open_rings(profile, &padded) || !start_timer(profile)) {
		profile_free(profile);
		return NULL;
	}
	profile->id = writer_event_id(event);
	writer_add_event(writer, padded, "cpu-clock");
	return profile;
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
	perf_evlist__remove(profile->evlist, profile->evsel);
	perf_evsel__delete(profile->evsel);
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
	if (header->type == PERF_RECORD_LOST) {
		memcpy(records->data + start + offsetof(struct lost_record, id), &profile->id,
		       sizeof(profile->id));
		profile->lost += ((const struct lost_record *)header)->lost;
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
