/* SPDX-License-Identifier: GPL-2.0-only */
/* Within the topology: which socket each PMU is on. */
#ifndef CSPMU_TOPOLOGY_SOCKETS_H
#define CSPMU_TOPOLOGY_SOCKETS_H

#include "topology.h"

/*
 * Give the PMUs whose driver does not name their socket the rank that ours would. Returns how many
 * packages have a CPU online, or 0 if no PMU needed that.
 */
size_t rank_sockets(struct topology *topology);

#endif
