// SPDX-License-Identifier: GPL-2.0-only
/* The free memory of NUMA nodes, and the limits that a batch system sets. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "host/sockets.h"
#include "room.h"

/**
 * struct cgroup_files - where one version of cgroups has its memory controller
 * @mount: its root folder
 * @marker: what comes before the group's path in /proc/self/cgroup
 * @limits: the files with limits, then NULL
 * @usage: the file with the bytes in use
 * @idle_cache: the entry of memory.stat for the part of those that the kernel would soon drop
 */
static const struct cgroup_files {
	const char *mount;
	const char *marker;
	const char *limits[3];
	const char *usage;
	const char *idle_cache;
} cgroup_versions[] = {
	{ "/sys/fs/cgroup",
	  "0::",
	  { "memory.max", "memory.high" },
	  "memory.current",
	  "inactive_file " },
	{ "/sys/fs/cgroup/memory",
	  ":memory:",
	  { "memory.limit_in_bytes" },
	  "memory.usage_in_bytes",
	  "total_inactive_file " },
};

static void tighten(struct memory_room *room, uint64_t bytes, const char *limit)
{
	if (bytes < room->bytes)
		*room = (struct memory_room){ bytes, limit };
}

static long long labelled_number(const char *folder, const char *file, const char *label)
{
	char *value = sysfs_value(folder, file, label);
	long long number = value ? strtoll(value, NULL, 10) : 0;

	free(value);
	return number;
}

static void apply_cgroup(struct memory_room *room, const struct cgroup_files *files,
			 const char *folder)
{
	long long used = sysfs_number(folder, files->usage, 0) -
			 labelled_number(folder, "memory.stat", files->idle_cache);

	for (const char *const *file = files->limits; *file; file++) {
		long long limit = sysfs_number(folder, *file, -1);

		if (limit >= 0)
			tighten(room, MAX(limit - MAX(used, 0), 0), "the job's memory cgroup");
	}
}

/* Slurm sets its limit some levels above the group that a task is in. */
static void apply_cgroups(struct memory_room *room, const struct cgroup_files *files)
{
	char *path = sysfs_value("/proc/self", "cgroup", files->marker);
	char *folder = xasprintf("%s%s", files->mount, path ?: "");

	while (path && strlen(folder) >= strlen(files->mount)) {
		apply_cgroup(room, files, folder);
		*strrchr(folder, '/') = '\0';
	}
	free(folder);
	free(path);
}

struct memory_room find_memory_room(const struct id_list *nodes)
{
	struct memory_room room = { .bytes = UINT64_MAX };
	struct rlimit limit;

	for (size_t i = 0; i < nodes->count; i++) {
		char *folder = xasprintf("/sys/" NODES "/node%d", nodes->ids[i]);
		uint64_t kib = labelled_number(folder, "meminfo", "MemFree:") +
			       labelled_number(folder, "meminfo", "Inactive(file):");

		tighten(&room, kib * 1024 * nodes->count, "the free memory");
		free(folder);
	}
	for (size_t i = 0; i < ARRAY_SIZE(cgroup_versions); i++)
		apply_cgroups(&room, &cgroup_versions[i]);
	if (!getrlimit(RLIMIT_AS, &limit))
		tighten(&room, limit.rlim_cur, "ulimit -v");
	if (!getrlimit(RLIMIT_DATA, &limit))
		tighten(&room, limit.rlim_cur, "ulimit -d");
	return room;
}
