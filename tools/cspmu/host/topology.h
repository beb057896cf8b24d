/* SPDX-License-Identifier: GPL-2.0-only */
/* The machine: its PMUs, and the PCIe root ports and devices that they watch. */
#ifndef CSPMU_TOPOLOGY_H
#define CSPMU_TOPOLOGY_H

#include "metrics/planner.h"

#define PORT_MAP_PATH "/etc/cspmu/port-map"
#define PCI_ADDRESS_SIZE 20
#define PCI_BARS 6

struct cspmu_pmu;
struct cspmu_set;

/**
 * struct pci_device - a PCI function below a root port, other than a bridge
 * @address: such as "0002:81:00.0"
 * @requester: bus << 8 | device << 3 | function
 * @name: its first block, network, InfiniBand or DRM name, or NULL
 * @path: its folder in sysfs
 */
struct pci_device {
	char address[PCI_ADDRESS_SIZE];
	uint16_t requester;
	char *name;
	char *path;
};

/**
 * struct pci_port - a root port. Those with one @dma make up a root complex.
 * @address: such as "0002:80:00.0"
 * @path: its folder in sysfs
 * @number: its bit in the PMUs' port masks, or -1 if that is not known
 * @inferred: @number comes from "cspmu map"
 * @unreadable: its capabilities are hidden from this user
 * @dma: the PMU that counts what its devices request, or NULL if that is not known
 * @mmio: the PMU that counts what is sent to them, or NULL
 * @devices: all functions below it, by address, also behind switches
 * @nr_devices: how many
 */
struct pci_port {
	char address[PCI_ADDRESS_SIZE];
	char *path;
	int number;
	bool inferred;
	bool unreadable;
	const struct metric_pmu *dma;
	const struct metric_pmu *mmio;
	struct pci_device *devices;
	size_t nr_devices;
};

/**
 * struct topology - the machine
 * @sysfs: "/sys", or the copy
 * @set: the library's view of it
 * @pmus: its CoreSight PMUs and their companions, by kind, socket and root complex
 * @nr_pmus: how many; it may be 0
 * @ports: its root ports, by address, once topology_scan_pci() has run
 * @nr_ports: how many
 */
struct topology {
	char *sysfs;
	struct cspmu_set *set;
	struct metric_pmu *pmus;
	size_t nr_pmus;
	struct pci_port *ports;
	size_t nr_ports;
};

/* Find the PMUs in @sysfs (NULL for /sys), or those of @board. NULL after printing the reason. */
struct topology *topology_open(const char *sysfs, const char *board);
void topology_free(struct topology *topology);

/* topology_open() in two steps, to spare reading the files of PMUs that are not @wanted. */
struct topology *topology_new(const char *sysfs, const char *board);
int topology_add_pmus(struct topology *topology,
		      bool (*wanted)(const struct cspmu_pmu *pmu, void *context), void *context);

/* Find the root ports and their devices. @port_map may be NULL. Returns an exit status. */
int topology_scan_pci(struct topology *topology, const char *port_map);

/* After the scan: the device that a user means, and its root port. NULL after printing why not. */
const struct pci_device *topology_find_device(const struct topology *topology, const char *text,
					      const struct pci_port **port);

/* Bytes a second, each way, of the narrowest link from a root port down to @path; 0 if unknown. */
uint64_t pci_link_capacity(const struct pci_port *port, const char *path);

/* Whether two functions, physical or virtual, are below one bridge and so share its link. */
bool pci_same_card(const struct pci_device *a, const struct pci_device *b);
bool pci_has_virtual_functions(const struct pci_device *device);

/* Where a memory BAR lies. False if the device has no such BAR, or it has no address. */
bool pci_device_bar(const struct pci_device *device, unsigned int bar, uint64_t *base,
		    uint64_t *size);

/* The device with this address, or NULL. *@port is its root port, the port so named, or NULL. */
const struct pci_device *topology_lookup(const struct topology *topology, const char *address,
					 struct pci_port **port);

/* The PMU for @target at a socket (-1: any) and root complex (-1: the socket has one), or NULL. */
const struct metric_pmu *topology_pcie_pmu(const struct topology *topology, unsigned int target,
					   int socket, int root_complex);

#endif
