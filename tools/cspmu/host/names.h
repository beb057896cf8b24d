/* SPDX-License-Identifier: GPL-2.0-only */
/* Within the topology: PCI addresses, and the names that devices go by. */
#ifndef CSPMU_HOST_NAMES_H
#define CSPMU_HOST_NAMES_H

#include "topology.h"

/**
 * struct pci_address - an address as somebody typed it
 * @segment: the segment, or -1 if it was left out
 * @requester: bus << 8 | device << 3 | function
 * @text: as sysfs spells it; it has no segment if that was left out
 */
struct pci_address {
	int64_t segment;
	uint16_t requester;
	char text[PCI_ADDRESS_SIZE];
};

/* Take the spellings of lspci, sysfs, nvidia-smi, lshw, udev, devlink and libvirt. */
bool pci_parse_address(const char *text, struct pci_address *address);

/* Give every device its first name. */
void name_devices(struct topology *topology);

#endif
