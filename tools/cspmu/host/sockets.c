// SPDX-License-Identifier: GPL-2.0-only
/* Ranking sockets as the driver does: by the first CPU of each package, whatever its id. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sockets.h"

#define NO_PACKAGE (-1)

static long long cpu_package(const char *sysfs, int cpu)
{
	char file[80];

	snprintf(file, sizeof(file), "devices/system/cpu/cpu%d/topology/physical_package_id", cpu);
	return sysfs_number(sysfs, file, NO_PACKAGE);
}

/* A CPU that is offline does not say which package it is in, so take the first that does. */
static long long cpu_list_package(const char *sysfs, const char *folder, const char *file)
{
	long long package = NO_PACKAGE;
	struct id_list cpus;

	sysfs_ids(folder, file, &cpus);
	for (size_t i = 0; package == NO_PACKAGE && i < cpus.count; i++)
		package = cpu_package(sysfs, cpus.ids[i]);
	id_list_free(&cpus);
	return package;
}

/* In the order of their first CPUs. */
static long long *list_packages(const char *sysfs, size_t *count)
{
	char **names = sysfs_list(sysfs, "devices/system/cpu");
	long long *packages = NULL;

	for (char **name = names; *name; name++) {
		long long package = NO_PACKAGE;
		size_t i = 0;

		if (!strncmp(*name, "cpu", 3) && isdigit((unsigned char)(*name)[3]))
			package = cpu_package(sysfs, (int)strtol(*name + 3, NULL, 10));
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
	long long *own = xcalloc(topology->nr_pmus, sizeof(*own)), *packages = NULL;
	size_t nr_packages = 0;
	bool all_placed = true;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		char *folder = xasprintf("%s/bus/event_source/devices/%s", topology->sysfs,
					 topology->pmus[i].id.name);

		own[i] = NO_PACKAGE;
		if (!sysfs_exists(folder, "caps/socket")) {
			own[i] = cpu_list_package(topology->sysfs, folder, "associated_cpus");
			all_placed &= own[i] != NO_PACKAGE;
			packages = packages ?: list_packages(topology->sysfs, &nr_packages);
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
	return nr_packages;
}

int count_sockets(const struct topology *topology)
{
	int count = 0;

	for (size_t i = 0; i < topology->nr_pmus; i++)
		count = MAX(count, topology->pmus[i].id.socket + 1);
	return count;
}

/* The package that the socket's PMUs belong to. */
static long long socket_package(const struct topology *topology, int socket)
{
	long long package = NO_PACKAGE;

	for (size_t i = 0; package == NO_PACKAGE && i < topology->nr_pmus; i++) {
		char *folder;

		if (topology->pmus[i].id.socket != socket)
			continue;
		folder = xasprintf("%s/bus/event_source/devices/%s", topology->sysfs,
				   topology->pmus[i].id.name);
		package = cpu_list_package(topology->sysfs, folder, "associated_cpus");
		free(folder);
	}
	return package;
}

/* Without PMUs to say so, the sockets are the packages in the order of their first CPUs. */
static long long *list_socket_packages(const struct topology *topology, size_t *count)
{
	long long *packages;

	*count = count_sockets(topology);
	if (!*count)
		return list_packages(topology->sysfs, count);
	packages = xcalloc(*count, sizeof(*packages));
	for (size_t socket = 0; socket < *count; socket++)
		packages[socket] = socket_package(topology, (int)socket);
	return packages;
}

/* With NUMA turned off, or memory interleaved by the firmware, one node has every socket. */
static bool spans_packages(const struct topology *topology, const char *node_folder)
{
	struct id_list cpus;
	bool spans = sysfs_ids(node_folder, "cpulist", &cpus) && cpus.count &&
		     cpu_package(topology->sysfs, cpus.ids[0]) !=
			     cpu_package(topology->sysfs, cpus.ids[cpus.count - 1]);

	id_list_free(&cpus);
	return spans;
}

void find_node_sockets(const struct topology *topology, const struct id_list *nodes, int *sockets)
{
	size_t nr_sockets;
	long long *packages = list_socket_packages(topology, &nr_sockets);

	for (size_t i = 0; i < nodes->count; i++) {
		char *folder = xasprintf("%s/" NODES "/node%d", topology->sysfs, nodes->ids[i]);
		long long package = cpu_list_package(topology->sysfs, folder, "cpulist");
		size_t matches = 0;

		for (size_t socket = 0; package != NO_PACKAGE && socket < nr_sockets; socket++)
			if (packages[socket] == package && !matches++)
				sockets[i] = (int)socket;
		/* Firmware that describes no packages puts every socket in the same one. */
		if (matches != 1 ||
		    (count_sockets(topology) > 1 && spans_packages(topology, folder)))
			sockets[i] = -1;
		free(folder);
	}
	free(packages);
}
