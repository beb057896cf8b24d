// SPDX-License-Identifier: GPL-2.0-only
/*
 * The command's only direct calls of the kernel's perf interface. libperf's public functions read
 * just the leader of a group, and keep the descriptor to themselves.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/perf-abi.h"
#include "group.h"

struct group_reading {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t values[];
};

struct event_group {
	uint32_t type;
	int cpu;
	struct group_reading *reading;
	size_t count;
	int fds[];
};

struct event_group *event_group_new(uint32_t type, int cpu, size_t most)
{
	struct event_group *group = xcalloc(1, sizeof(*group) + most * sizeof(*group->fds));

	group->type = type;
	group->cpu = cpu;
	group->reading = xcalloc(1, sizeof(*group->reading) + most * sizeof(uint64_t));
	return group;
}

void event_group_free(struct event_group *group)
{
	if (!group)
		return;
	/* The leader goes last: without it, each member would become a group of its own. */
	while (group->count--)
		close(group->fds[group->count]);
	free(group->reading);
	free(group);
}

int event_group_fd(const struct event_group *group)
{
	return group->fds[0];
}

int event_group_add(struct event_group *group, const struct cspmu_config *config)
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
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, group->cpu,
			      group->count ? group->fds[0] : -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return -errno;
	group->fds[group->count++] = fd;
	return 0;
}

int event_group_enable(struct event_group *group)
{
	return ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0) ? -errno : 0;
}

int event_group_read(struct event_group *group, struct plan_count *counts)
{
	const struct group_reading *reading = group->reading;
	size_t size = sizeof(*reading) + group->count * sizeof(uint64_t);
	ssize_t length = read(group->fds[0], group->reading, size);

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
