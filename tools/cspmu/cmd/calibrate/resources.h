/* SPDX-License-Identifier: GPL-2.0-only */
/* Each socket's CPUs, caches and memory, as far as this process may use them. */
#ifndef CSPMU_CMD_CALIBRATE_RESOURCES_H
#define CSPMU_CMD_CALIBRATE_RESOURCES_H

#include "host/sysfs.h"
#include "host/topology.h"
#include "load.h"

/**
 * struct socket_resources - one socket
 * @cpus: the CPUs that this process may run on, each with its own node
 * @nr_cpus: how many
 * @nr_online: how many CPUs it has online, allowed or not
 * @cache_bytes: the size of all its data caches that the kernel knows of
 * @dram_nodes: the nodes of its DRAM that this process may use
 * @lacks_dram_node: it has another node of DRAM, which this process may not use
 * @gpu_nodes: likewise, the nodes without CPUs that are nearer to it than to any other socket
 */
struct socket_resources {
	struct load_place *cpus;
	size_t nr_cpus;
	size_t nr_online;
	uint64_t cache_bytes;
	struct id_list dram_nodes;
	bool lacks_dram_node;
	struct id_list gpu_nodes;
};

/**
 * struct resources - the machine
 * @sockets: by rank
 * @nr_sockets: how many
 * @one_node: all its memory is in one node, so a buffer needs no binding
 */
struct resources {
	struct socket_resources *sockets;
	size_t nr_sockets;
	bool one_node;
};

/* Returns an exit status. Free the result in any case. */
int resources_find(struct resources *resources, const struct topology *topology);
void resources_free(struct resources *resources);

#endif
