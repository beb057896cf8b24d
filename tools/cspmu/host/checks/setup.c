// SPDX-License-Identifier: GPL-2.0-only
/* What an administrator sets up in /etc/cspmu: the capacity, and the root ports for --dev. */
#include <stdlib.h>
#include <string.h>

#include "checks.h"
#include "host/hmat.h"
#include "host/sockets.h"

#define CALIBRATE "sudo cspmu calibrate --save"

static void describe_capacity(const struct capacities *capacities, int socket,
			      struct findings *findings)
{
	AUTO_FREE char *text =
		xstrdup(capacities_get(capacities, CAPACITY_DRAM, socket) ?
				"" :
				", " CAPACITY_DRAM " unknown (\"" CALIBRATE "\" measures it)");

	for (size_t i = 0; i < capacities->count; i++) {
		const struct capacity *capacity = &capacities->items[i];

		if (capacities_get(capacities, capacity->name, socket) == capacity)
			xappend(&text, ", %s %g GB/s (%s)", capacity->name, capacity->rate / 1e9,
				capacity->source == CAPACITY_FROM_FILE ? CAPACITY_PATH :
									 "firmware's rating");
	}
	found_ok(findings, "capacity", "socket %d:%s", socket, text + strlen(","));
}

static void check_capacity(const struct host *host, const struct topology *topology,
			   struct findings *findings)
{
	AUTO_FREE char *path = host_locate(host, CAPACITY_PATH);
	struct capacities capacities = {};
	int sockets = count_sockets(topology);

	if (capacity_file_read(&capacities, path, sockets, CAPACITY_FROM_FILE)) {
		found_fault(findings, "capacity", FINDING_WARNING, "bad-capacity-file",
			    "sudoedit " CAPACITY_PATH ", or remove it and run: " CALIBRATE,
			    CAPACITY_PATH " cannot be used, so no share of capacity is shown");
	} else {
		hmat_read(&capacities, topology);
		for (int socket = 0; socket < sockets; socket++)
			describe_capacity(&capacities, socket, findings);
	}
	capacities_free(&capacities);
}

static void check_ports(struct topology *topology, struct findings *findings)
{
	AUTO_FREE char *fix = NULL;
	bool unreadable = false;

	if (!topology_pcie_pmu(topology, CSPMU_DMA, -1, 0) || topology_scan_pci(topology, NULL))
		return;
	for (size_t i = 0; i < topology->nr_ports; i++)
		unreadable |= topology->ports[i].unreadable;
	if (!unreadable)
		return;
	fix = allow_command(true, 0);
	found_fault(findings, "ports", FINDING_WARNING, "ports-unreadable", fix,
		    "only root can read which PMU watches each root port, so --dev does not work");
}

void check_setup(const struct host *host, struct findings *findings)
{
	struct topology *topology = topology_open(host->live ? NULL : host->sysfs, NULL);

	if (!topology)
		return;
	check_capacity(host, topology, findings);
	if (host->live)
		check_ports(topology, findings);
	topology_free(topology);
}
