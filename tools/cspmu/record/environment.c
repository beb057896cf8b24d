// SPDX-License-Identifier: GPL-2.0-only
/* The features that describe this machine and its PMUs. */
#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "environment.h"

#define PMUS "%s/bus/event_source/devices"
#define CPUS "%s/devices/system/cpu"
#define LINE_SIZE 4096

enum {
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_CLOCKID = 23,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_PMU_CAPS = 31,
};

bool read_first_line(char *line, size_t size, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	FILE *file;
	bool found;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	file = fopen(path, "re");
	if (!file)
		return false;
	found = fgets(line, size, file);
	fclose(file);
	if (found)
		line[strcspn(line, "\n")] = '\0';
	return found;
}

static int visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Takes over @path. Gives the number of entries, each of which is to be freed, as is their array. */
static int list_folder(char *path, struct dirent ***entries)
{
	int count = scandir(path, entries, visible, versionsort);

	if (count < 0)
		*entries = NULL;
	free(path);
	return count;
}

/* Gives false, and adds nothing, for a PMU without any: perf 6.1 cannot read an empty list. */
static bool put_caps(struct bytes *feature, const char *sysfs, const char *pmu)
{
	struct dirent **caps;
	int count = list_folder(xasprintf(PMUS "/%s/caps", sysfs, pmu), &caps);
	size_t list = list_begin(feature);
	bool any = false;

	for (int i = 0; i < count; i++) {
		const char *name = caps[i]->d_name;
		char value[LINE_SIZE];

		if (read_first_line(value, sizeof(value), PMUS "/%s/caps/%s", sysfs, pmu, name)) {
			list_grow(feature, list);
			put_string(feature, name);
			put_string(feature, value);
			any = true;
		}
		free(caps[i]);
	}
	free(caps);
	if (!any)
		feature->size = list;
	return any;
}

static void describe_pmus(struct writer *writer, const char *sysfs)
{
	struct bytes *mappings = writer_feature(writer, FEATURE_PMU_MAPPINGS);
	struct bytes *caps = writer_feature(writer, FEATURE_PMU_CAPS);
	size_t mappings_list = list_begin(mappings), caps_list = list_begin(caps);
	struct dirent **pmus;
	int count = list_folder(xasprintf(PMUS, sysfs), &pmus);

	for (int i = 0; i < count; i++) {
		const char *name = pmus[i]->d_name;
		char type[32];

		if (read_first_line(type, sizeof(type), PMUS "/%s/type", sysfs, name)) {
			list_grow(mappings, mappings_list);
			put_u32(mappings, strtoul(type, NULL, 10));
			put_string(mappings, name);
		}
		if (!strcmp(name, "cpu")) {
			put_caps(writer_feature(writer, FEATURE_CPU_PMU_CAPS), sysfs, name);
		} else if (put_caps(caps, sysfs, name)) {
			list_grow(caps, caps_list);
			put_string(caps, name);
		}
		free(pmus[i]);
	}
	free(pmus);
}

/* One more than the highest number that a CPU can have. */
static unsigned int cpu_limit(const char *sysfs)
{
	unsigned int limit = sysconf(_SC_NPROCESSORS_CONF);
	char line[LINE_SIZE], *last;

	if (!read_first_line(line, sizeof(line), CPUS "/possible", sysfs))
		return limit;
	for (last = strchr(line, '\0'); last > line && !strchr(",-", last[-1]); last--)
		;
	return MAX(limit, (uint16_t)strtoul(last, NULL, 10) + 1U);
}

/* Each list of CPUs once: when its first member is reached. */
static void put_siblings(struct bytes *feature, const char *sysfs, unsigned int cpus,
			 const char *file)
{
	size_t list = list_begin(feature);
	char line[LINE_SIZE];

	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		if (!read_first_line(line, sizeof(line), CPUS "/cpu%u/topology/%s", sysfs, cpu,
				     file) ||
		    strtoul(line, NULL, 10) != cpu)
			continue;
		list_grow(feature, list);
		put_string(feature, line);
	}
}

static int topology_id(const char *sysfs, unsigned int cpu, const char *file)
{
	char line[32];

	if (!read_first_line(line, sizeof(line), CPUS "/cpu%u/topology/%s", sysfs, cpu, file))
		return -1;
	return strtol(line, NULL, 10);
}

static void describe_cpus(struct writer *writer, const char *sysfs)
{
	struct bytes *topology = writer_feature(writer, FEATURE_CPU_TOPOLOGY);
	unsigned int cpus = cpu_limit(sysfs);
	char midr[32];

	put_u32(writer_feature(writer, FEATURE_NRCPUS), cpus);
	put_u32(writer_feature(writer, FEATURE_NRCPUS), sysconf(_SC_NPROCESSORS_ONLN));
	if (read_first_line(midr, sizeof(midr), CPUS "/cpu0/regs/identification/midr_el1", sysfs))
		put_string(writer_feature(writer, FEATURE_CPUID), midr);

	put_siblings(topology, sysfs, cpus, "core_siblings_list");
	put_siblings(topology, sysfs, cpus, "thread_siblings_list");
	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		put_u32(topology, topology_id(sysfs, cpu, "core_id"));
		put_u32(topology, topology_id(sysfs, cpu, "physical_package_id"));
	}
}

static void put_time(struct bytes *feature, int (*get)(clockid_t, struct timespec *),
		     clockid_t clock)
{
	struct timespec time = {};

	get(clock, &time);
	put_u64(feature, time.tv_sec * NS_PER_S + time.tv_nsec);
}

static void describe_clock(struct writer *writer)
{
	struct bytes *reference = writer_feature(writer, FEATURE_CLOCK_DATA);

	put_time(writer_feature(writer, FEATURE_CLOCKID), clock_getres, CLOCK_MONOTONIC);
	put_u32(reference, 1); /* the feature's version */
	put_u32(reference, CLOCK_MONOTONIC);
	put_time(reference, clock_gettime, CLOCK_REALTIME);
	put_time(reference, clock_gettime, CLOCK_MONOTONIC);
}

static void describe_command(struct writer *writer, char *const *argv)
{
	struct bytes *feature = writer_feature(writer, FEATURE_CMDLINE);

	put_u32(feature, 1);
	put_string(feature, "cspmu");
	for (; *argv; argv++) {
		list_grow(feature, 0);
		put_string(feature, *argv);
	}
}

void environment_describe(struct writer *writer, const char *sysfs, char *const *argv)
{
	struct utsname system = {};

	uname(&system);
	put_string(writer_feature(writer, FEATURE_HOSTNAME), system.nodename);
	put_string(writer_feature(writer, FEATURE_OSRELEASE), system.release);
	put_string(writer_feature(writer, FEATURE_VERSION), "cspmu " CSPMU_VERSION);
	put_string(writer_feature(writer, FEATURE_ARCH), system.machine);
	put_u64(writer_feature(writer, FEATURE_TOTAL_MEM),
		(uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 1024);
	describe_command(writer, argv);
	describe_cpus(writer, sysfs);
	describe_clock(writer);
	describe_pmus(writer, sysfs);
}
