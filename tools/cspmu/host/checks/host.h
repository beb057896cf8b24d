/* SPDX-License-Identifier: GPL-2.0-only */
/* The machine that doctor examines, which may be a copy of its files, and reading those files. */
#ifndef CSPMU_HOST_CHECKS_HOST_H
#define CSPMU_HOST_CHECKS_HOST_H

#include "common/util.h"
#include "cspmu-tools.h"

#define OUR_DRIVER "cspmu"
#define KERNEL_DRIVER "arm-cs-arch-pmu"

/**
 * struct host_device - a platform device that firmware describes as a CoreSight PMU
 * @name: its folder in /sys/bus/platform/devices
 * @driver: the driver that has it, or ""
 */
struct host_device {
	char *name;
	char *driver;
};

/**
 * struct host - the machine
 * @root: what goes before a path outside /sys: "" here, NULL if only /sys was copied
 * @sysfs: what stands for /sys
 * @live: it is this machine, so events can be opened
 * @release: the kernel's release, or ""
 * @architecture: as from "uname -m", or ""
 * @set: owns @pmus
 * @pmus: its CoreSight PMUs
 * @nr_pmus: how many
 * @devices: their devices, with or without a driver
 * @nr_devices: how many
 */
struct host {
	char *root;
	char *sysfs;
	bool live;
	char *release;
	char *architecture;
	struct cspmu_set *set;
	struct cspmu_pmu **pmus;
	size_t nr_pmus;
	struct host_device *devices;
	size_t nr_devices;
};

/* Look at a copy of the whole tree at @root, at a copy of @sysfs, or with neither at this machine. */
void host_open(struct host *host, const char *root, const char *sysfs);
void host_close(struct host *host);

/* These take a path as the machine itself would spell it. */
/* Where the file is from here, to be freed; "", which names no file, if it was not copied. */
char *host_locate(const struct host *host, const char *path);
bool host_has(const struct host *host, const char *path, ...) PRINTF_LIKE(2, 3);
/* A whole file with a null byte after it, to be freed; NULL if it cannot be read. */
char *host_read(const struct host *host, size_t *size, const char *path, ...) PRINTF_LIKE(3, 4);
/* The first line of a file, to be freed; "" if it cannot be read. */
char *host_line(const struct host *host, const char *path, ...) PRINTF_LIKE(2, 3);
bool host_contains(const struct host *host, const char *path, const char *text);
/* The paths that match a shell pattern, and then NULL; for AUTO_FREE_ALL. */
char **host_find_all(const struct host *host, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* The size of a file, which needs no right to read it, or -1. */
int64_t host_size(const struct host *host, const char *path);

/* How many of the devices @driver has. */
size_t host_bound(const struct host *host, const char *driver);
bool host_kernel_driver_owns(const struct host *host);
/* How many of the PMUs pass a test, and the first that does, or NULL. */
size_t host_count(const struct host *host, bool (*test)(const struct cspmu_pmu *pmu));
const struct cspmu_pmu *host_first(const struct host *host,
				   bool (*test)(const struct cspmu_pmu *pmu));
/* The chip that a PMU belongs to, or NULL if cspmu does not know it. */
const struct cspmu_chip *host_pmu_chip(const struct cspmu_pmu *pmu);

#define AUTO_FREE __attribute__((cleanup(free_pointee)))
void free_pointee(void *pointer);
#define AUTO_FREE_ALL __attribute__((cleanup(free_strings)))
void free_strings(void *pointer);

#endif
