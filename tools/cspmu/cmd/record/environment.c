// SPDX-License-Identifier: GPL-2.0-only
/* The features that describe this machine and its PMUs. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "environment.h"
#include "host/sysfs.h"

#define PMUS "bus/event_source/devices"
#define CPUS "devices/system/cpu"
#define LINE_SIZE 4096

/* Gives false, and adds nothing, for a PMU without any: perf 6.1 cannot read an empty list. */
static bool put_caps(struct bytes *feature, const char *pmu_folder)
{
	char *folder = xasprintf("%s/caps", pmu_folder), **names = sysfs_list(pmu_folder, "caps");
	size_t list = list_begin(feature);
	char value[LINE_SIZE];
	bool any = false;

	for (char **name = names; *name; name++) {
		if (!sysfs_text(folder, *name, value, sizeof(value)))
			continue;
		list_grow(feature, list);
		put_string(feature, *name);
		put_string(feature, value);
		any = true;
	}
	sysfs_list_free(names);
	free(folder);
	if (!any)
		feature->size = list;
	return any;
}

static void describe_pmus(struct writer *writer, const char *sysfs)
{
	struct bytes *mappings = writer_feature(writer, FEATURE_PMU_MAPPINGS);
	struct bytes *caps = writer_feature(writer, FEATURE_PMU_CAPS);
	size_t mappings_list = list_begin(mappings), caps_list = list_begin(caps);
	char **names = sysfs_list(sysfs, PMUS);

	for (char **name = names; *name; name++) {
		char *folder = xasprintf("%s/" PMUS "/%s", sysfs, *name);
		long long type = sysfs_number(folder, "type", -1);

		if (type >= 0) {
			list_grow(mappings, mappings_list);
			put_u32(mappings, type);
			put_string(mappings, *name);
		}
		if (!strcmp(*name, "cpu")) {
			put_caps(writer_feature(writer, FEATURE_CPU_PMU_CAPS), folder);
		} else if (put_caps(caps, folder)) {
			list_grow(caps, caps_list);
			put_string(caps, *name);
		}
		free(folder);
	}
	sysfs_list_free(names);
}

/* One more than the highest number that a CPU can have. */
static int cpu_limit(const char *sysfs)
{
	int limit = sysconf(_SC_NPROCESSORS_CONF);
	struct id_list possible;

	if (sysfs_ids(sysfs, CPUS "/possible", &possible) && possible.count)
		limit = MAX(limit, possible.ids[possible.count - 1] + 1);
	id_list_free(&possible);
	return limit;
}

/* Each list of CPUs once: when its first member is reached. */
static void put_siblings(struct bytes *feature, char *const *folders, int cpus, const char *file)
{
	size_t list = list_begin(feature);
	char line[LINE_SIZE];

	for (int cpu = 0; cpu < cpus; cpu++) {
		if (!sysfs_text(folders[cpu], file, line, sizeof(line)) ||
		    strtol(line, NULL, 10) != cpu)
			continue;
		list_grow(feature, list);
		put_string(feature, line);
	}
}

static void describe_cpus(struct writer *writer, const char *sysfs)
{
	struct bytes *topology = writer_feature(writer, FEATURE_CPU_TOPOLOGY);
	int cpus = cpu_limit(sysfs);
	char **folders = xcalloc(cpus, sizeof(*folders));
	char midr[32];

	put_u32(writer_feature(writer, FEATURE_NRCPUS), cpus);
	put_u32(writer_feature(writer, FEATURE_NRCPUS), sysconf(_SC_NPROCESSORS_ONLN));
	if (sysfs_text(sysfs, CPUS "/cpu0/regs/identification/midr_el1", midr, sizeof(midr)))
		put_string(writer_feature(writer, FEATURE_CPUID), midr);

	for (int cpu = 0; cpu < cpus; cpu++)
		folders[cpu] = xasprintf("%s/" CPUS "/cpu%d/topology", sysfs, cpu);
	put_siblings(topology, folders, cpus, "core_siblings_list");
	put_siblings(topology, folders, cpus, "thread_siblings_list");
	for (int cpu = 0; cpu < cpus; cpu++) {
		put_u32(topology, sysfs_number(folders[cpu], "core_id", -1));
		put_u32(topology, sysfs_number(folders[cpu], "physical_package_id", -1));
		free(folders[cpu]);
	}
	free(folders);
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
	put_u32(reference, CLOCK_DATA_VERSION);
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
