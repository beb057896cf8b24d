// SPDX-License-Identifier: GPL-2.0-only
/* Ranking sockets as the driver does: by the first CPU of each package, whatever its id. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sockets.h"
#include "sysfs.h"

#define MOST_CPUS 65536
#define NO_PACKAGE (-1)

static long long package_of(const char *cpus, long cpu)
{
	char file[64];

	snprintf(file, sizeof(file), "cpu%ld/topology/physical_package_id", cpu);
	return sysfs_number(cpus, file, NO_PACKAGE);
}

/* A CPU that is offline does not say which package it is in. */
static long long package_of_pmu(const char *cpus, const char *folder)
{
	char list[4096], *next = list;

	if (!sysfs_text(folder, "associated_cpus", list, sizeof(list)))
		return NO_PACKAGE;
	while (isdigit((unsigned char)*next)) {
		long cpu = strtol(next, &next, 10);
		long last = *next == '-' ? strtol(next + 1, &next, 10) : cpu;

		for (; cpu <= MIN(last, MOST_CPUS); cpu++) {
			long long package = package_of(cpus, cpu);

			if (package != NO_PACKAGE)
				return package;
		}
		next += *next == ',';
	}
	return NO_PACKAGE;
}

/* In the order of their first CPUs. */
static long long *list_packages(const char *cpus, size_t *count)
{
	char **names = sysfs_list(cpus, ".");
	long long *packages = NULL;

	for (char **name = names; *name; name++) {
		long long package = NO_PACKAGE;
		size_t i = 0;

		if (!strncmp(*name, "cpu", 3) && isdigit((unsigned char)(*name)[3]))
			package = package_of(cpus, strtol(*name + 3, NULL, 10));
		while (i < *count && packages[i] != package)
			i++;
		if (package != NO_PACKAGE && i == *count)
			*ARRAY_APPEND(packages, *count) = package;
	}
	sysfs_list_free(names);
	return packages;
}

/*
 * Without caps/, the number in a PMU's name is a NUMA node or an index, so rank the package of its
 * CPUs. A socket that is wholly offline would shift the ranks: then names are the better guide.
 */
size_t rank_sockets(struct topology *topology)
{
	char *cpus = xasprintf("%s/devices/system/cpu", topology->sysfs);
	long long *own = xcalloc(topology->nr_pmus, sizeof(*own)), *packages = NULL;
	size_t nr_packages = 0;
	bool all_placed = true;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		char *folder = xasprintf("%s/bus/event_source/devices/%s", topology->sysfs,
					 topology->pmus[i].id.name);

		own[i] = NO_PACKAGE;
		if (!sysfs_exists(folder, "caps/socket")) {
			own[i] = package_of_pmu(cpus, folder);
			all_placed &= own[i] != NO_PACKAGE;
			packages = packages ?: list_packages(cpus, &nr_packages);
		}
		free(folder);
	}
	for (size_t i = 0; all_placed && i < topology->nr_pmus; i++) {
		struct plan_pmu *pmu = &topology->pmus[i].id;

		/* Firmware that describes no packages leaves only the nodes to go by. */
		if (nr_packages == 1 && pmu->socket >= 0)
			continue;
		for (size_t rank = 0; rank < nr_packages; rank++)
			if (packages[rank] == own[i])
				pmu->socket = rank;
	}
	free(packages);
	free(own);
	free(cpus);
	return nr_packages;
}
