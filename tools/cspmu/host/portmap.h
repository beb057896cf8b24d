/* SPDX-License-Identifier: GPL-2.0-only */
/* The file that says which bit of a PMU's port mask each root port is, where the ports do not. */
#ifndef CSPMU_HOST_PORTMAP_H
#define CSPMU_HOST_PORTMAP_H

#include "topology.h"

/* Whether this machine's root ports do not tell their own numbers. */
bool port_map_applies(const struct topology *topology);

/* These take NULL for PORT_MAP_PATH, and return an exit status. A missing file is an empty map. */
int port_map_load(struct topology *topology, const char *path);
/* Replace the port's entry by an inferred one, keeping every other line. */
int port_map_store(const struct topology *topology, const char *path, const struct pci_port *port,
		   const struct metric_pmu *pmu, int number);

#endif
