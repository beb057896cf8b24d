/* SPDX-License-Identifier: GPL-2.0-only */
/* The bandwidths at which the firmware's HMAT rates each NUMA node's memory. */
#ifndef CSPMU_HOST_HMAT_H
#define CSPMU_HOST_HMAT_H

#include "capacity-file.h"
#include "topology.h"

/* Add each socket's DRAM, and its links to GPU memory, where the firmware leaves no doubt. */
void hmat_read(struct capacities *capacities, const struct topology *topology);

#endif
