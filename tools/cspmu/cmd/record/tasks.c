// SPDX-License-Identifier: GPL-2.0-only
/* What was running before a profile began, from /proc. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary.h"
#include "host/sysfs.h"
#include "perfdata/recording_write.h"
#include "tasks.h"

#define CACHE_SLOTS 1024

/* Most processes map the same few libraries. A clash costs only another look at the file. */
struct cached_id {
	struct inode inode;
	struct build_id id;
};

/* "START-END MODE OFFSET MAJOR:MINOR INODE NAME"; the name points into @line. */
static bool parse_mapping(char *line, struct change *change)
{
	struct inode *inode = &change->map.inode;

	change->map.start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	change->map.size = strtoull(line + 1, &line, 16) - change->map.start;
	if (strlen(line) < strlen(" rwxp "))
		return false;
	change->map.prot = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
			   (line[3] == 'x' ? PROT_EXEC : 0);
	change->map.flags = line[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	change->map.pgoff = strtoull(line + strlen(" rwxp "), &line, 16);
	inode->major = strtoul(line, &line, 16);
	if (*line != ':')
		return false;
	inode->minor = strtoul(line + 1, &line, 16);
	inode->number = strtoull(line, &line, 10);
	line += strspn(line, " ");
	change->name = *line ? line : "//anon";
	return true;
}

static struct build_id find_build_id(struct cached_id *cache, const char *process,
				     const struct change *change)
{
	const struct inode *inode = &change->map.inode;
	struct cached_id *slot = &cache[inode->number % CACHE_SLOTS];
	char *path;
	int fd;

	if (!inode->number)
		return (struct build_id){};
	if (slot->inode.number == inode->number && slot->inode.major == inode->major &&
	    slot->inode.minor == inode->minor)
		return slot->id;
	/* The process may be in a container. */
	path = xasprintf("%s/root%s", process, change->name);
	fd = binary_open(path, inode->number);
	*slot = (struct cached_id){ *inode, binary_build_id(fd) };
	if (fd >= 0)
		close(fd);
	free(path);
	return slot->id;
}

static void put_mappings(struct writer *writer, struct archiver *archiver, struct cached_id *cache,
			 const char *process, s32 pid)
{
	char *text = sysfs_read(process, "maps", NULL);
	struct change change = {
		.type = PERF_RECORD_MMAP2,
		.misc = PERF_RECORD_MISC_USER,
		.pid = pid,
		.tid = pid,
	};

	for (char *rest = text; rest;) {
		if (!parse_mapping(strsep(&rest, "\n"), &change) || !(change.map.prot & PROT_EXEC))
			continue;
		change.map.build_id = find_build_id(cache, process, &change);
		recording_put_map(writer, &change);
		archiver_offer(archiver, pid, change.name, &change.map.build_id);
	}
	free(text);
}

static void put_threads(struct writer *writer, const char *process, s32 pid)
{
	char **threads = sysfs_list(process, "task");
	/* Readers take no more than the kernel's own records hold. */
	char name[16];

	for (char **thread = threads; *thread; thread++) {
		char *folder = xasprintf("%s/task/%s", process, *thread);

		if (sysfs_text(folder, "comm", name, sizeof(name)))
			recording_put_comm(writer, pid, strtol(*thread, NULL, 10), name);
		free(folder);
	}
	sysfs_list_free(threads);
}

void tasks_describe(struct writer *writer, struct archiver *archiver)
{
	struct cached_id *cache = xcalloc(CACHE_SLOTS, sizeof(*cache));
	char **entries = sysfs_list("/proc", ".");

	for (char **entry = entries; *entry; entry++) {
		char *process = xasprintf("/proc/%s", *entry);
		s32 pid = strtol(*entry, NULL, 10);

		if (pid) {
			put_threads(writer, process, pid);
			put_mappings(writer, archiver, cache, process, pid);
		}
		free(process);
	}
	sysfs_list_free(entries);
	free(cache);
}
