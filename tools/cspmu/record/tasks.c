// SPDX-License-Identifier: GPL-2.0-only
/* What was running before a profile began, from /proc. */
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "build_id.h"
#include "common/message.h"
#include "common/perf-abi.h"
#include "counts.h"
#include "environment.h"
#include "tasks.h"

#define FEATURE_BUILD_ID 2
#define MISC_BUILD_ID_SIZE (1 << 15)
#define KERNEL_PID UINT32_MAX
#define KERNEL_NAME "[kernel.kallsyms]"
#define CACHE_SLOTS 1024

struct mapping {
	uint64_t start, end, offset, inode;
	unsigned int major, minor;
	const char *mode, *name;
};

/* Most processes map the same few libraries. A clash costs only another look at the file. */
struct cached_id {
	uint64_t inode;
	unsigned int major, minor;
	struct build_id id;
};

static void put_kernel_map(struct bytes *records, uint64_t start, uint64_t size, uint64_t offset,
			   const char *name)
{
	size_t record = record_begin(records, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);

	put_u32(records, KERNEL_PID);
	put_u32(records, 0);
	put_u64(records, start);
	put_u64(records, size);
	put_u64(records, offset);
	put_text(records, name);
	record_end_synthetic(records, record, KERNEL_PID, 0);
}

/* The address of the first of the symbols that mark the kernel's start, or 0 if it is hidden. */
static uint64_t kernel_start(const char **symbol)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	uint64_t start = 0;
	char line[1024];

	*symbol = NULL;
	while (file && !*symbol && fgets(line, sizeof(line), file)) {
		const char *name = strrchr(line, ' ') ?: "";

		start = strtoull(line, NULL, 16);
		if (!strcmp(name, " _text\n"))
			*symbol = KERNEL_NAME "_text";
		else if (!strcmp(name, " _stext\n"))
			*symbol = KERNEL_NAME "_stext";
	}
	if (file)
		fclose(file);
	return *symbol ? start : 0;
}

/* Gives the lowest address of a module above @kernel, where the kernel must end at the latest. */
static uint64_t put_modules(struct bytes *records, uint64_t kernel)
{
	FILE *file = fopen("/proc/modules", "re");
	uint64_t limit = UINT64_MAX;
	char *line = NULL;
	size_t room = 0;

	while (file && getline(&line, &room, file) > 0) {
		const char *address = strstr(line, " 0x");
		uint64_t start = address ? strtoull(address, NULL, 16) : 0;
		int length = strcspn(line, " ");
		char *name = xasprintf("[%.*s]", length, line);

		if (start)
			put_kernel_map(records, start, strtoull(line + length, NULL, 10), 0, name);
		if (start > kernel)
			limit = MIN(limit, start);
		free(name);
	}
	if (file)
		fclose(file);
	free(line);
	return limit;
}

static void put_kernel_build_id(struct bytes *feature)
{
	struct build_id id = build_id_of_kernel();
	size_t record;

	if (!id.size)
		return;
	record = record_begin(feature, 0, PERF_RECORD_MISC_KERNEL | MISC_BUILD_ID_SIZE);
	put_u32(feature, KERNEL_PID);
	put(feature, id.bytes, sizeof(id.bytes));
	put(feature, &id.size, sizeof(id.size));
	put(feature, NULL, sizeof(id.reserved));
	put_text(feature, KERNEL_NAME);
	record_end(feature, record);
}

static void describe_kernel(struct writer *writer)
{
	struct bytes *records = writer_records(writer), modules = {};
	const char *name;
	uint64_t start = kernel_start(&name);

	if (!start) {
		warning("the kernel hides its addresses, so its code will have no names; run as root, or see kernel.kptr_restrict");
		return;
	}
	put_kernel_build_id(writer_feature(writer, FEATURE_BUILD_ID));
	put_kernel_map(records, start, put_modules(&modules, start) - start, start, name);
	put(records, modules.data, modules.size);
	free(modules.data);
}

/* "START-END MODE OFFSET MAJOR:MINOR INODE NAME"; the result points into @line. */
static bool parse_mapping(char *line, struct mapping *map)
{
	map->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	map->end = strtoull(line + 1, &line, 16);
	if (strlen(line) < strlen(" rwxp "))
		return false;
	map->mode = line + 1;
	map->offset = strtoull(line + strlen(" rwxp "), &line, 16);
	map->major = strtoul(line, &line, 16);
	if (*line != ':')
		return false;
	map->minor = strtoul(line + 1, &line, 16);
	map->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	line[strcspn(line, "\n")] = '\0';
	map->name = *line ? line : "//anon";
	return true;
}

static struct build_id find_build_id(struct cached_id *cache, uint32_t pid,
				     const struct mapping *map)
{
	struct cached_id *slot = &cache[map->inode % CACHE_SLOTS];
	char *path;

	if (!map->inode)
		return (struct build_id){};
	if (slot->inode == map->inode && slot->major == map->major && slot->minor == map->minor)
		return slot->id;
	/* The process may be in a container. */
	path = xasprintf("/proc/%" PRIu32 "/root%s", pid, map->name);
	*slot = (struct cached_id){ map->inode, map->major, map->minor,
				    build_id_of_file(path, map->inode) };
	free(path);
	return slot->id;
}

static void put_mapping(struct bytes *records, uint32_t pid, const struct mapping *map,
			struct build_id id)
{
	size_t record = record_begin(records, PERF_RECORD_MMAP2,
				     PERF_RECORD_MISC_USER |
					     (id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));

	put_u32(records, pid);
	put_u32(records, pid);
	put_u64(records, map->start);
	put_u64(records, map->end - map->start);
	put_u64(records, map->offset);
	if (id.size) {
		put(records, &id, sizeof(id));
	} else {
		put_u32(records, map->major);
		put_u32(records, map->minor);
		put_u64(records, map->inode);
		put_u64(records, 0); /* the inode's generation */
	}
	put_u32(records, PROT_EXEC | (map->mode[0] == 'r' ? PROT_READ : 0) |
				 (map->mode[1] == 'w' ? PROT_WRITE : 0));
	put_u32(records, map->mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE);
	put_text(records, map->name);
	record_end_synthetic(records, record, pid, pid);
}

static void put_mappings(struct bytes *records, struct cached_id *cache, uint32_t pid)
{
	char *path = xasprintf("/proc/%" PRIu32 "/maps", pid), *line = NULL;
	FILE *file = fopen(path, "re");
	struct mapping map;
	size_t room = 0;

	while (file && getline(&line, &room, file) > 0)
		if (parse_mapping(line, &map) && map.mode[2] == 'x')
			put_mapping(records, pid, &map, find_build_id(cache, pid, &map));
	if (file)
		fclose(file);
	free(line);
	free(path);
}

/* The next entry of a folder in /proc that is a process or a thread, or 0. */
static uint32_t next_task(DIR *folder)
{
	const struct dirent *entry;
	uint32_t id = 0;

	while (folder && !id && (entry = readdir(folder)))
		id = strtoul(entry->d_name, NULL, 10);
	return id;
}

static void put_threads(struct bytes *records, uint32_t pid)
{
	char *path = xasprintf("/proc/%" PRIu32 "/task", pid);
	DIR *folder = opendir(path);
	/* Readers take no more than the kernel's own records hold. */
	char name[16];

	for (uint32_t tid; (tid = next_task(folder));)
		if (read_first_line(name, sizeof(name), "%s/%" PRIu32 "/comm", path, tid))
			put_comm(records, pid, tid, name);
	if (folder)
		closedir(folder);
	free(path);
}

void tasks_describe(struct writer *writer)
{
	struct cached_id *cache = xcalloc(CACHE_SLOTS, sizeof(*cache));
	DIR *folder = opendir("/proc");

	describe_kernel(writer);
	for (uint32_t pid; (pid = next_task(folder));) {
		put_threads(writer_records(writer), pid);
		put_mappings(writer_records(writer), cache, pid);
	}
	if (folder)
		closedir(folder);
	free(cache);
}
