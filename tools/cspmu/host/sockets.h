/* SPDX-License-Identifier: GPL-2.0-only */
/* Which socket each PMU and each NUMA node is on. */
#ifndef CSPMU_HOST_SOCKETS_H
#define CSPMU_HOST_SOCKETS_H

#include "sysfs.h"
#include "topology.h"

/* Below /sys. */
#define NODES "devices/system/node"

/*
 * Give the PMUs whose driver does not name their socket the rank that ours would. Returns how many
 * packages have a CPU online, or 0 if no PMU needed that.
 */
size_t rank_sockets(struct topology *topology);

/* One more than the highest socket that has a PMU. */
int count_sockets(const struct topology *topology);
/* Fill in @sockets with the socket of each node's CPUs, or -1 where that is not known. */
void find_node_sockets(const struct topology *topology, const struct id_list *nodes, int *sockets);

#endif
