/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A root port says which PMU watches it in its PCI capabilities, which Linux shows only to
 * CAP_SYS_ADMIN. So root saves what it read, and --dev needs no more than CAP_PERFMON.
 */
#ifndef CSPMU_HOST_SAVED_PORTS_H
#define CSPMU_HOST_SAVED_PORTS_H

#include "topology.h"

#define SAVED_PORTS_PATH "/etc/cspmu/root-ports"

/* Whether, after topology_scan_pci(), some PMU's root ports told their own numbers. */
bool saved_ports_wanted(const struct topology *topology);
/* Returns an exit status. */
int saved_ports_store(const struct topology *topology);
/* Place the root ports that this user could not read, if the file is that of this machine. */
void saved_ports_apply(struct topology *topology);

#endif
