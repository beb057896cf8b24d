// SPDX-License-Identifier: GPL-2.0-only
/* Reading the HMAT as Linux shows it: access1/ has each node's bandwidth from the nearest CPUs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hmat.h"
#include "sockets.h"

#define BYTES_PER_MB 1000000

/**
 * struct numa_nodes - the machine's nodes
 * @folder: where they are in sysfs
 * @with_cpus: those that have a CPU online
 * @with_memory: those that have memory
 * @sockets: the socket of each of @with_cpus, or -1
 */
struct numa_nodes {
	char *folder;
	struct id_list with_cpus;
	struct id_list with_memory;
	int *sockets;
};

/* Reads and writes share one bus, so their figures are not added. Gives 0 if there is none. */
static uint64_t node_rating(const struct numa_nodes *nodes, int node)
{
	char *folder = xasprintf("%s/node%d/access1/initiators", nodes->folder, node);
	long long reads = sysfs_number(folder, "read_bandwidth", 0);
	long long writes = reads > 0 ? sysfs_number(folder, "write_bandwidth", 0) : 0;

	free(folder);
	if (reads <= 0 || MAX(reads, writes) >= UINT32_MAX)
		return 0;
	return MAX(reads, writes) * BYTES_PER_MB;
}

/* Such a node is DRAM of some socket, and nothing says which. */
static bool has_node_with_offline_cpus(const struct numa_nodes *nodes)
{
	for (size_t i = 0; i < nodes->with_memory.count; i++) {
		int node = nodes->with_memory.ids[i];
		char file[64];

		snprintf(file, sizeof(file), "node%d/access1/initiators/node%d", node, node);
		if (!id_list_has(&nodes->with_cpus, node) && sysfs_exists(nodes->folder, file))
			return true;
	}
	return false;
}

/* A socket that is split into several nodes gives each its own channels, so they add up. */
static uint64_t dram_rating(const struct numa_nodes *nodes, int socket)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < nodes->with_cpus.count; i++) {
		int node = nodes->with_cpus.ids[i];
		uint64_t rating;

		if (nodes->sockets[i] != socket || !id_list_has(&nodes->with_memory, node))
			continue;
		rating = node_rating(nodes, node);
		if (!rating)
			return 0;
		sum += rating;
	}
	return sum;
}

/*
 * The rating of the nodes without CPUs that are nearest to this socket, if they agree. They are the
 * parts of its GPUs' memory, and all repeat the one figure that the firmware has for the way there.
 */
static uint64_t gpu_memory_rating(const struct numa_nodes *nodes, int socket)
{
	uint64_t common = 0;
	bool agree = true;

	for (size_t i = 0; i < nodes->with_cpus.count; i++) {
		char targets[48], **names;

		if (nodes->sockets[i] != socket)
			continue;
		snprintf(targets, sizeof(targets), "node%d/access1/targets",
			 nodes->with_cpus.ids[i]);
		names = sysfs_list(nodes->folder, targets);
		for (char **name = names; agree && *name; name++) {
			int node =
				strncmp(*name, "node", 4) ? -1 : (int)strtol(*name + 4, NULL, 10);
			uint64_t rating;

			if (node < 0 || id_list_has(&nodes->with_cpus, node))
				continue;
			rating = node_rating(nodes, node);
			agree = rating && (!common || rating == common);
			common = rating;
		}
		sysfs_list_free(names);
	}
	return agree ? common : 0;
}

static void add_links(struct capacities *capacities, const struct topology *topology,
		      const struct numa_nodes *nodes, int socket)
{
	uint64_t rating = 0;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &topology->pmus[i];

		/* Beside CXL memory, a node without CPUs need not be a GPU's. */
		if (pmu->id.socket != socket || !pmu->metrics || !pmu->metrics->leads_to_gpu ||
		    !(pmu->absent & CSPMU_NEEDS_CXL))
			continue;
		rating = rating ?: gpu_memory_rating(nodes, socket);
		if (rating)
			capacities_add(capacities, pmu->metrics->requester, socket, rating,
				       CAPACITY_FROM_FIRMWARE);
	}
}

static void add_sockets(struct capacities *capacities, const struct topology *topology,
			struct numa_nodes *nodes)
{
	int last = -1;

	sysfs_ids(nodes->folder, "has_cpu", &nodes->with_cpus);
	if (has_node_with_offline_cpus(nodes))
		return;
	nodes->sockets = xcalloc(nodes->with_cpus.count, sizeof(*nodes->sockets));
	find_node_sockets(topology, &nodes->with_cpus, nodes->sockets);
	for (size_t i = 0; i < nodes->with_cpus.count; i++)
		last = MAX(last, nodes->sockets[i]);
	for (int socket = 0; socket <= last; socket++) {
		uint64_t rating = dram_rating(nodes, socket);

		if (rating)
			capacities_add(capacities, CAPACITY_DRAM, socket, rating,
				       CAPACITY_FROM_FIRMWARE);
		add_links(capacities, topology, nodes, socket);
	}
}

void hmat_read(struct capacities *capacities, const struct topology *topology)
{
	struct numa_nodes nodes = { .folder = xasprintf("%s/" NODES, topology->sysfs) };
	bool rated = false;

	sysfs_ids(nodes.folder, "has_memory", &nodes.with_memory);
	for (size_t i = 0; !rated && i < nodes.with_memory.count; i++)
		rated = node_rating(&nodes, nodes.with_memory.ids[i]);
	if (rated)
		add_sockets(capacities, topology, &nodes);
	id_list_free(&nodes.with_memory);
	id_list_free(&nodes.with_cpus);
	free(nodes.sockets);
	free(nodes.folder);
}
