// SPDX-License-Identifier: GPL-2.0-only
/* All use of libperf for counting. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
/* libperf's own read of a group gives only the leader's value, so we need the descriptor. */
#include <internal/evsel.h>
#include <internal/xyarray.h>

/* libperf's headers bring the kernel's versions of these. */
#undef ARRAY_SIZE
#undef MAX
#undef MIN

#include "common/message.h"
#include "group.h"

struct group_reading {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t values[];
};

struct group {
	uint32_t type;
	struct perf_cpu_map *cpus;
	struct perf_thread_map *threads;
	struct group_reading *reading;
	size_t count;
	struct perf_evsel *events[];
};

struct group *group_new(uint32_t type, int cpu, size_t most)
{
	struct group *group = xcalloc(1, sizeof(*group) + most * sizeof(*group->events));
	char list[16];

	snprintf(list, sizeof(list), "%d", cpu);
	group->type = type;
	group->reading = xcalloc(1, sizeof(*group->reading) + most * sizeof(uint64_t));
	group->cpus = perf_cpu_map__new(list);
	group->threads = perf_thread_map__new_dummy();
	if (!group->cpus || !group->threads)
		die("libperf cannot count on CPU %d", cpu);
	return group;
}

void group_free(struct group *group)
{
	if (!group)
		return;
	/* The leader goes last: without it, each member would become a group of its own. */
	while (group->count--) {
		perf_evsel__close(group->events[group->count]);
		perf_evsel__delete(group->events[group->count]);
	}
	perf_cpu_map__put(group->cpus);
	perf_thread_map__put(group->threads);
	free(group->reading);
	free(group);
}

static int descriptor(const struct perf_evsel *event)
{
	return *(int *)xyarray__entry(event->fd, 0, 0);
}

int group_add(struct group *group, const struct cspmu_config *config)
{
	struct perf_event_attr attr = {
		.type = group->type,
		.size = sizeof(attr),
		.config = config->word[0],
		.config1 = config->word[1],
		.config2 = config->word[2],
		.disabled = !group->count,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	struct perf_evsel *event = perf_evsel__new(&attr);
	int error;

	if (!event)
		return -ENOMEM;
	if (group->count)
		event->leader = group->events[0];
	error = perf_evsel__open(event, group->cpus, group->threads);
	if (error) {
		perf_evsel__delete(event);
		return error;
	}
	fcntl(descriptor(event), F_SETFD, FD_CLOEXEC);
	group->events[group->count++] = event;
	return 0;
}

int group_enable(struct group *group)
{
	return perf_evsel__enable(group->events[0]) ? -errno : 0;
}

int group_read(struct group *group, struct plan_count *counts)
{
	const struct group_reading *reading = group->reading;
	size_t size = sizeof(*reading) + group->count * sizeof(uint64_t);
	ssize_t length = read(descriptor(group->events[0]), group->reading, size);

	if (length < 0)
		return -errno;
	/* The kernel takes a group apart when its CPU goes offline. */
	if ((size_t)length != size)
		return -ENODEV;
	for (size_t i = 0; i < group->count; i++)
		counts[i] = (struct plan_count){ reading->values[i], reading->enabled_ns,
						 reading->running_ns };
	return 0;
}
