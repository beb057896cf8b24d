// SPDX-License-Identifier: GPL-2.0-only
/* Root ports, the devices below them, and the PMUs that watch them. */
#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "cspmu-tools.h"
#include "names.h"
#include "portmap.h"
#include "saved-ports.h"
#include "sysfs.h"

#define CLASS_BRIDGE 0x0604
#define RESOURCE_MEMORY 0x200
#define RESOURCE_UNSET 0x20000000

#define FIRST_CAPABILITY 0x100
#define CONFIG_SIZE 0x1000
#define DESIGNATED_VENDOR 0x23

/* A designated vendor-specific capability: a header, the vendor, a length, an id and its content. */
union capability {
	struct {
		uint32_t header;
		uint16_t vendor;
		uint16_t length;
		uint16_t id;
	};
	uint8_t bytes[UINT8_MAX + 1];
};

/* Returns 1 if it was found, 0 if the port has none, and -1 if this user may not look. */
static int find_capability(int fd, const struct cspmu_port_capability *wanted,
			   union capability *found)
{
	ssize_t size = MAX(MAX(wanted->port, wanted->root_complex), wanted->socket) + 1;
	size_t offset = FIRST_CAPABILITY;

	/* A damaged list can be a ring. */
	for (int steps = 0; offset >= FIRST_CAPABILITY && steps < CONFIG_SIZE / 4; steps++) {
		ssize_t length = pread(fd, found, size, offset);
		struct stat file;

		/* Others than root get 64 bytes of a file that says that it is longer. */
		if (length <= 0)
			return !fstat(fd, &file) && file.st_size == 256 ? 0 : -1;
		if (length == size && (le32toh(found->header) & 0xffff) == DESIGNATED_VENDOR &&
		    le16toh(found->vendor) == wanted->vendor && le16toh(found->id) == wanted->id)
			return 1;
		offset = le32toh(found->header) >> 20 & ~3U;
	}
	return 0;
}

static void place_by_capability(const struct topology *topology,
				const struct cspmu_port_capability *layout, struct pci_port *port)
{
	char *path = xasprintf("%s/config", port->path);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	union capability capability = {};
	int found = fd < 0 ? -1 : find_capability(fd, layout, &capability);
	int socket = capability.bytes[layout->socket], number = capability.bytes[layout->port];
	int root_complex = capability.bytes[layout->root_complex];

	free(path);
	if (fd >= 0)
		close(fd);
	port->unreadable = found < 0;
	if (found <= 0)
		return;
	port->dma = topology_pcie_pmu(topology, CSPMU_DMA, socket, root_complex);
	port->mmio = topology_pcie_pmu(topology, CSPMU_MMIO, socket, root_complex);
	if ((port->dma || port->mmio) && number < 64 &&
	    metric_pmu_all_ports(port->dma ?: port->mmio) >> number & 1)
		port->number = number;
	else
		port->dma = port->mmio = NULL;
}

/* How this machine's root ports tell their numbers, or NULL. */
static const struct cspmu_port_capability *port_capability(const struct topology *topology)
{
	for (size_t i = 0; i < topology->nr_pmus; i++) {
		const struct cspmu_model *model = topology->pmus[i].model;

		if (model && cspmu_model_chip(model)->port_capability)
			return cspmu_model_chip(model)->port_capability;
	}
	return NULL;
}

static bool is_bridge(const char *path)
{
	return sysfs_number(path, "class", 0) >> 8 == CLASS_BRIDGE;
}

static bool is_on_root_bus(const char *path)
{
	const char *last = strrchr(path, '/');
	const char *parent = memrchr(path, '/', last - path);

	return parent && !strncmp(parent, "/pci", 4);
}

static struct pci_port *port_above(const struct topology *topology, const char *path)
{
	for (size_t i = 0; i < topology->nr_ports; i++) {
		size_t length = strlen(topology->ports[i].path);

		if (!strncmp(path, topology->ports[i].path, length) && path[length] == '/')
			return &topology->ports[i];
	}
	return NULL;
}

/* It takes over @path. A root port's address is lower than that of anything below it. */
static void add_function(struct topology *topology, const struct pci_address *address, char *path)
{
	struct pci_port *port = port_above(topology, path);
	struct pci_device *device;

	if (!port && is_on_root_bus(path) && is_bridge(path)) {
		port = ARRAY_APPEND(topology->ports, topology->nr_ports);
		*port = (struct pci_port){ .path = path, .number = -1 };
		memcpy(port->address, address->text, sizeof(port->address));
	} else if (port && !is_bridge(path)) {
		device = ARRAY_APPEND(port->devices, port->nr_devices);
		*device = (struct pci_device){ .requester = address->requester, .path = path };
		memcpy(device->address, address->text, sizeof(device->address));
	} else {
		free(path);
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

int topology_scan_pci(struct topology *topology, const char *port_map)
{
	const struct cspmu_port_capability *layout;
	char *folder = xasprintf("%s/bus/pci/devices", topology->sysfs);
	char **names = sysfs_list(folder, ".");
	size_t count = 0;

	while (names[count])
		count++;
	qsort(names, count, sizeof(*names), compare_names);
	for (char **name = names; *name; name++) {
		struct pci_address address = {};
		char *path =
			pci_parse_address(*name, &address) ? sysfs_resolve(folder, *name) : NULL;

		if (path)
			add_function(topology, &address, path);
	}
	sysfs_list_free(names);
	free(folder);
	name_devices(topology);

	if (port_map_applies(topology))
		return port_map_load(topology, port_map);
	layout = port_capability(topology);
	for (size_t i = 0; layout && i < topology->nr_ports; i++)
		place_by_capability(topology, layout, &topology->ports[i]);
	saved_ports_apply(topology);
	return EXIT_DONE;
}

const struct pci_device *topology_lookup(const struct topology *topology, const char *address,
					 struct pci_port **port)
{
	for (size_t i = 0; i < topology->nr_ports; i++) {
		*port = &topology->ports[i];
		if (!strcmp((*port)->address, address))
			return NULL;
		for (size_t j = 0; j < (*port)->nr_devices; j++)
			if (!strcmp((*port)->devices[j].address, address))
				return &(*port)->devices[j];
	}
	*port = NULL;
	return NULL;
}

/* After line coding: 8b/10b, then 128b/130b from 8 GT/s, then 242 of a flit's 256 bytes from 64. */
static uint64_t link_capacity(const char *path)
{
	long long lanes = sysfs_number(path, "current_link_width", 0);
	double speed, coding;
	char text[32];

	if (lanes < 1 || lanes > 32 || !sysfs_text(path, "current_link_speed", text, sizeof(text)))
		return 0;
	speed = strtod(text, NULL);
	if (!(speed > 0 && speed < 10000))
		return 0;
	coding = speed < 8 ? 8.0 / 10 : speed < 64 ? 128.0 / 130 : 242.0 / 256;
	return speed * 1e9 * lanes * coding / 8;
}

/*
 * Both ends of a link describe it. A virtual function says nothing, but the bridge above it does.
 */
uint64_t pci_link_capacity(const struct pci_port *port, const char *path)
{
	char *step = xstrdup(path);
	uint64_t least = 0;

	while (strlen(step) >= strlen(port->path)) {
		uint64_t capacity = link_capacity(step);

		if (capacity && (!least || capacity < least))
			least = capacity;
		*strrchr(step, '/') = '\0';
	}
	free(step);
	return least;
}

bool pci_same_card(const struct pci_device *a, const struct pci_device *b)
{
	size_t length = strrchr(a->path, '/') + 1 - a->path;

	return !strncmp(a->path, b->path, length) && !strchr(b->path + length, '/');
}

bool pci_has_virtual_functions(const struct pci_device *device)
{
	return sysfs_exists(device->path, "virtfn0");
}

bool pci_device_bar(const struct pci_device *device, unsigned int bar, uint64_t *base,
		    uint64_t *size)
{
	char text[1024], *next = text;
	uint64_t end = 0, flags = 0;

	if (!sysfs_text(device->path, "resource", text, sizeof(text)))
		return false;
	for (unsigned int line = 0; line <= bar; line++) {
		*base = strtoull(next, &next, 16);
		end = strtoull(next, &next, 16);
		flags = strtoull(next, &next, 16);
	}
	*size = end - *base + 1;
	return *base && end > *base && flags & RESOURCE_MEMORY && !(flags & RESOURCE_UNSET);
}
