// SPDX-License-Identifier: GPL-2.0-only
/* Where the kernel and its modules are, from /proc. */
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "host/sysfs.h"
#include "kernel.h"
#include "perfdata/recording_write.h"

#define SYSCTL "/proc/sys/kernel"

static void put_map(struct writer *writer, u64 start, u64 size, u64 offset, const char *name)
{
	struct change change = {
		.type = PERF_RECORD_MMAP,
		.misc = PERF_RECORD_MISC_KERNEL,
		.pid = KERNEL_PID,
		.name = name,
		.map = { .start = start, .size = size, .pgoff = offset },
	};

	recording_put_map(writer, &change);
}

/*
 * /proc/kallsyms answers for this process. If cspmu's file gave it privileges that the user lacks,
 * only the rule for a process without any says what the user would see.
 */
static bool is_hidden_from_user(void)
{
	return getauxval(AT_SECURE) && (sysfs_number(SYSCTL, "kptr_restrict", 1) > 0 ||
					sysfs_number(SYSCTL, "perf_event_paranoid", 2) > 1);
}

/* The address of the first of the symbols that mark the kernel's start, or 0 if it is hidden. */
static u64 kernel_start(const char **symbol)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024];
	u64 start = 0;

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

struct module {
	u64 start, size;
	char *name;
};

/* Each line is "NAME SIZE USERS DEPENDENTS STATE 0xADDRESS". */
static struct module *read_modules(size_t *count)
{
	char *text = sysfs_read("/proc", "modules", NULL);
	struct module *modules = NULL;

	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		u64 start = strtoull(strstr(line, " 0x") ?: "", NULL, 16);
		int length = strcspn(line, " ");

		if (start)
			*ARRAY_APPEND(modules, *count) =
				(struct module){ start, strtoull(line + length, NULL, 10),
						 xasprintf("[%.*s]", length, line) };
	}
	free(text);
	return modules;
}

static void put_maps(struct writer *writer, u64 start, const char *symbol)
{
	size_t count = 0;
	struct module *modules = read_modules(&count);
	u64 end = UINT64_MAX;

	/* The kernel ends, at the latest, where the next module starts. */
	for (size_t i = 0; i < count; i++)
		if (modules[i].start > start)
			end = MIN(end, modules[i].start);
	put_map(writer, start, end - start, start, symbol);
	for (size_t i = 0; i < count; i++) {
		put_map(writer, modules[i].start, modules[i].size, 0, modules[i].name);
		free(modules[i].name);
	}
	free(modules);
}

bool kernel_describe(struct writer *writer)
{
	const char *symbol = NULL;
	u64 start = is_hidden_from_user() ? 0 : kernel_start(&symbol);
	struct build_id id;

	if (!start)
		return false;
	id = build_id_in_notes_file(KERNEL_NOTES);
	if (id.size)
		recording_set_kernel_id(writer, &id);
	put_maps(writer, start, symbol);
	return true;
}
