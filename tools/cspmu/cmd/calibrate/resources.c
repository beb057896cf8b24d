// SPDX-License-Identifier: GPL-2.0-only
/* Finding each socket's CPUs and nodes, within this process's affinity and cpuset. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "host/sockets.h"
#include "resources.h"

#define NODE_FOLDER "/sys/" NODES

/* What /proc/self/status allows. A kernel without cpusets does not list the nodes. */
static bool is_allowed(const char *label, int id)
{
	char *text = sysfs_value("/proc/self", "status", label);
	struct id_list allowed = {};
	bool found = !text || (id_list_parse(text, &allowed) && id_list_has(&allowed, id));

	id_list_free(&allowed);
	free(text);
	return found;
}

/* A cache that several CPUs share is counted with the first of them. */
static uint64_t cache_bytes(int cpu)
{
	char *caches = xasprintf("/sys/devices/system/cpu/cpu%d/cache", cpu);
	char **names = sysfs_list(caches, ".");
	uint64_t sum = 0;

	for (char **name = names; *name; name++) {
		char *folder = xasprintf("%s/%s", caches, *name), type[16], size[32];
		struct id_list sharers;

		if (sysfs_ids(folder, "shared_cpu_list", &sharers) && sharers.count &&
		    sharers.ids[0] == cpu && sysfs_text(folder, "type", type, sizeof(type)) &&
		    strcmp(type, "Instruction") != 0 &&
		    sysfs_text(folder, "size", size, sizeof(size)))
			sum += strtoull(size, NULL, 10) * 1024;
		id_list_free(&sharers);
		free(folder);
	}
	sysfs_list_free(names);
	free(caches);
	return sum;
}

static void add_cpus(struct socket_resources *socket, int node)
{
	char *folder = xasprintf(NODE_FOLDER "/node%d", node);
	struct id_list cpus;

	sysfs_ids(folder, "cpulist", &cpus);
	for (size_t i = 0; i < cpus.count; i++) {
		socket->nr_online++;
		socket->cache_bytes += cache_bytes(cpus.ids[i]);
		if (is_allowed("Cpus_allowed_list:", cpus.ids[i]))
			*ARRAY_APPEND(socket->cpus, socket->nr_cpus) =
				(struct load_place){ cpus.ids[i], node };
	}
	id_list_free(&cpus);
	free(folder);
}

/*
 * The socket that is nearest to a node without CPUs, or -1 if two are as near. A node whose CPUs are
 * only offline still has links to them, and is DRAM.
 */
static int nearest_socket(int node, const struct id_list *with_cpus, const int *sockets)
{
	char *folder = xasprintf(NODE_FOLDER "/node%d", node), **names = sysfs_list(folder, ".");
	char *distances = sysfs_read(folder, "distance", NULL), *next = distances;
	long least = LONG_MAX;
	struct id_list online;
	int nearest = -1;

	sysfs_ids(NODE_FOLDER, "online", &online);
	for (size_t i = 0, j = 0; next && i < online.count && j < with_cpus->count; i++) {
		long distance = strtol(next, &next, 10);

		if (online.ids[i] != with_cpus->ids[j])
			continue;
		if (distance <= least)
			nearest = distance < least || nearest == sockets[j] ? sockets[j] : -1;
		least = MIN(least, distance);
		j++;
	}
	for (char **name = names; *name; name++)
		if (!strncmp(*name, "cpu", 3) && (*name)[3] >= '0' && (*name)[3] <= '9')
			nearest = -1;
	id_list_free(&online);
	sysfs_list_free(names);
	free(distances);
	free(folder);
	return nearest;
}

static void add_memory(struct resources *resources, const struct id_list *with_cpus,
		       const int *sockets)
{
	struct id_list with_memory;

	sysfs_ids(NODE_FOLDER, "has_memory", &with_memory);
	resources->one_node = with_memory.count == 1;
	for (size_t i = 0, j = 0; i < with_memory.count; i++) {
		int node = with_memory.ids[i], socket;
		bool allowed = is_allowed("Mems_allowed_list:", node);
		struct id_list *nodes;

		while (j < with_cpus->count && with_cpus->ids[j] < node)
			j++;
		if (j < with_cpus->count && with_cpus->ids[j] == node) {
			nodes = &resources->sockets[sockets[j]].dram_nodes;
			resources->sockets[sockets[j]].lacks_dram_node |= !allowed;
		} else {
			socket = nearest_socket(node, with_cpus, sockets);
			nodes = socket < 0 ? NULL : &resources->sockets[socket].gpu_nodes;
		}
		if (nodes && allowed)
			*ARRAY_APPEND(nodes->ids, nodes->count) = node;
	}
	id_list_free(&with_memory);
}

int resources_find(struct resources *resources, const struct topology *topology)
{
	int status = EXIT_DONE, *sockets;
	struct id_list nodes;

	*resources = (struct resources){};
	if (!sysfs_ids(NODE_FOLDER, "has_cpu", &nodes) || !nodes.count)
		return fail(NODE_FOLDER
			    " lists no NUMA node, so a socket's memory cannot be found");
	sockets = xcalloc(nodes.count, sizeof(*sockets));
	find_node_sockets(topology, &nodes, sockets);
	for (size_t i = 0; !status && i < nodes.count; i++) {
		if (sockets[i] < 0)
			status = fail(
				"NUMA node %d does not belong to one socket with PMUs, so the sockets cannot be loaded apart; turn NUMA on, and see \"cspmu doctor\"",
				nodes.ids[i]);
		while ((int)resources->nr_sockets <= sockets[i])
			ARRAY_APPEND(resources->sockets, resources->nr_sockets)->nr_cpus = 0;
		if (!status)
			add_cpus(&resources->sockets[sockets[i]], nodes.ids[i]);
	}
	if (!status)
		add_memory(resources, &nodes, sockets);
	free(sockets);
	id_list_free(&nodes);
	return status;
}

void resources_free(struct resources *resources)
{
	for (size_t i = 0; i < resources->nr_sockets; i++) {
		free(resources->sockets[i].cpus);
		id_list_free(&resources->sockets[i].dram_nodes);
		id_list_free(&resources->sockets[i].gpu_nodes);
	}
	free(resources->sockets);
}
