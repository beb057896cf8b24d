// SPDX-License-Identifier: GPL-2.0-only
/* Finding the PMUs, and switching CPUs and the module. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>

#include "harness.h"

#define MAX_PMUS 256

struct pmu pmus[MAX_PMUS];
size_t pmu_count;

bool in_lab(void)
{
	static int present = -1;

	if (present < 0)
		present = lab_present();
	return present;
}

static const char *path_of(const struct pmu *pmu, const char *file)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), PMU_FOLDER "/%s/%s", pmu->name, file);
	return path;
}

bool has_file(const struct pmu *pmu, const char *file)
{
	return !access(path_of(pmu, file), F_OK);
}

/* The result lasts until the next call. */
const char *pmu_file(const struct pmu *pmu, const char *file)
{
	static char text[256];
	int fd = open(path_of(pmu, file), O_RDONLY);
	ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof(text));

	if (length <= 0 || text[length - 1] != '\n')
		FAIL("cannot read a line from %s", path_of(pmu, file));
	close(fd);
	text[length - 1] = '\0';
	return text;
}

static int number_in(const struct pmu *pmu, const char *file)
{
	return strtol(pmu_file(pmu, file), NULL, 10);
}

int pmu_cpu(const struct pmu *pmu)
{
	return number_in(pmu, "cpumask");
}

bool is_model(const struct pmu *pmu, const char *model)
{
	return !strcmp(pmu->is.model, model);
}

bool stays_powered(const struct pmu *pmu)
{
	return !is_model(pmu, "generic");
}

static void find_in_lab(void)
{
	struct lab_pmu is;

	for (unsigned int i = 0; pmu_count < MAX_PMUS && !lab_pmu_at(i, &is); i++) {
		struct pmu *pmu = &pmus[pmu_count];

		if (is.broken)
			continue;
		*pmu = (struct pmu){ .is = is };
		memcpy(pmu->name, is.name, sizeof(pmu->name));
		memcpy(pmu->label, *is.label ? is.label : is.name, sizeof(pmu->label));
		for (size_t earlier = 0; earlier < pmu_count; earlier++)
			pmu->repeats |= !*is.label && is_model(&pmus[earlier], is.model);
		pmu_count++;
	}
}

static void find_in_sysfs(void)
{
	glob_t found;

	if (glob(PMU_FOLDER "/*/caps/cycle_counter", 0, NULL, &found))
		return;
	for (; pmu_count < MIN(found.gl_pathc, MAX_PMUS); pmu_count++) {
		const char *name = found.gl_pathv[pmu_count] + sizeof(PMU_FOLDER);
		struct pmu *pmu = &pmus[pmu_count];

		snprintf(pmu->name, sizeof(pmu->name), "%.*s", (int)strcspn(name, "/"), name);
		memcpy(pmu->label, pmu->name, sizeof(pmu->label));
		pmu->is.counters = number_in(pmu, "caps/counters");
		pmu->is.cycles = number_in(pmu, "caps/cycle_counter");
		pmu->is.width = number_in(pmu, "caps/width");
		pmu->is.ext64 = !strcmp(pmu_file(pmu, "format/event"), "config:0-63");
	}
	globfree(&found);
}

void find_pmus(void)
{
	if (in_lab())
		find_in_lab();
	else
		find_in_sysfs();
}

/* Return: 0 or the error. */
static int try_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int error = fd < 0 || write(fd, text, strlen(text)) < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	return error;
}

void write_file(const char *path, const char *text)
{
	int error = try_write(path, text);

	if (error)
		FAIL("cannot write %s to %s: %s", text, path, strerror(error));
}

/* Return: 0 or the error. */
int try_choose_cpu(const struct pmu *pmu, const char *text)
{
	return try_write(path_of(pmu, "cpumask"), text);
}

void choose_cpu(const struct pmu *pmu, int cpu)
{
	char text[16];

	snprintf(text, sizeof(text), "%d\n", cpu);
	write_file(path_of(pmu, "cpumask"), text);
}

bool file_contains(const char *path, const char *text)
{
	FILE *file = fopen(path, "r");
	bool found = false;
	char line[512];

	CHECK(file);
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, text);
	fclose(file);
	return found;
}

void run_on(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	CHECK(sched_setaffinity(0, sizeof(set), &set) == 0);
}

void set_online(uint32_t cpus, bool online)
{
	char path[64];

	for (int cpu = 0; cpu < 32; cpu++) {
		snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
		if (cpus >> cpu & 1)
			write_file(path, online ? "1" : "0");
	}
}

void set_driver(bool loaded)
{
	CHECK(system(loaded ? "modprobe cspmu" : "rmmod cspmu") == 0);
}

void restore_machine(void)
{
	uint32_t cpus = 0;

	for (size_t i = 0; i < pmu_count; i++) {
		lab_power(pmus[i].name, true);
		cpus |= pmus[i].is.cpus;
	}
	set_online(cpus, true);
	set_driver(true);
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}
