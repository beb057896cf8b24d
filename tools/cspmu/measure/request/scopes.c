// SPDX-License-Identifier: GPL-2.0-only
/* Scopes: the filters that select a port, a device or a BAR, and what rows call them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"
#include "internal.h"
#include "host/portmap.h"

/* A port can have hundreds of virtual functions. */
#define MOST_IN_LABEL 4

const char *scopes_keep_label(struct scopes *scopes, char *label)
{
	*ARRAY_APPEND(scopes->labels, scopes->nr_labels) = label;
	return label;
}

void scopes_add(struct scopes *scopes, struct metric_scope scope, const struct pci_port *port,
		const char *path)
{
	size_t count = scopes->count;

	for (size_t i = 0; i < count; i++) {
		const struct metric_scope *old = &scopes->list[i];

		if (old->pmu == scope.pmu && old->shared_link == scope.shared_link &&
		    old->filters.requester == scope.filters.requester &&
		    old->filters.window_base == scope.filters.window_base &&
		    (scope.filters.window_mask || old->place.port == scope.place.port))
			return;
	}
	if (port) {
		scope.place.inferred = port->inferred;
		scope.place.link = pci_link_capacity(port, path);
	}
	*ARRAY_APPEND(scopes->links, count) = (struct scope_link){ port, path };
	*ARRAY_APPEND(scopes->list, scopes->count) = scope;
}

struct metric_scope scope_of_device(const struct metric_pmu *pmu, const struct pci_port *port,
				    const struct pci_device *device)
{
	return (struct metric_scope){
		.pmu = pmu,
		.place = { .port = port->number,
			   .device = device->address,
			   .device_name = device->name },
	};
}

static const char *join_devices(struct scopes *scopes, const struct pci_device *devices,
				size_t count, bool names)
{
	char *label = NULL;

	for (size_t i = 0; i < MIN(count, MOST_IN_LABEL + 1); i++) {
		const char *word = names ? devices[i].name : devices[i].address;
		char *shorter = label;

		if (i == MOST_IN_LABEL && label)
			word = "more";
		if (!word)
			continue;
		label = xasprintf("%s%s%s", shorter ?: "", shorter ? "+" : "", word);
		free(shorter);
	}
	return scopes_keep_label(scopes, label);
}

struct metric_scope scope_of_devices(struct scopes *scopes, const struct metric_pmu *pmu, int port,
				     const struct pci_device *devices, size_t count)
{
	return (struct metric_scope){
		.pmu = pmu,
		.place = { .port = port,
			   .device = join_devices(scopes, devices, count, false),
			   .device_name = join_devices(scopes, devices, count, true) },
	};
}

struct metric_scope scope_with_window(struct scopes *scopes, struct metric_scope scope,
				      uint64_t base, uint64_t mask)
{
	scope.filters.window_base = base;
	scope.filters.window_mask = mask;
	scope.place.range =
		scopes_keep_label(scopes, xasprintf("0x%" PRIx64 "+0x%" PRIx64, base, ~mask + 1));
	return scope;
}

void scopes_add_port(struct scopes *scopes, const struct metric_pmu *pmu,
		     const struct pci_port *port)
{
	scopes_add(scopes,
		   scope_of_devices(scopes, pmu, port->number, port->devices, port->nr_devices),
		   port, port->nr_devices == 1 ? port->devices->path : port->path);
}

/* A BAR's size is a power of two to which it is aligned, so one window holds it exactly. */
bool scopes_add_bar(struct scopes *scopes, struct metric_scope scope, const struct pci_port *port,
		    const struct pci_device *device, unsigned int bar)
{
	uint64_t base, size;

	if (!pci_device_bar(device, bar, &base, &size) || (size | base) & (size - 1))
		return false;
	scopes_add(scopes, scope_with_window(scopes, scope, base, -size), port, device->path);
	return true;
}

void scopes_add_function(struct scopes *scopes, struct metric_scope scope,
			 const struct pci_port *port, const struct pci_device *device)
{
	if (scope.pmu->windows) {
		for (unsigned int bar = 0; bar < PCI_BARS; bar++)
			scopes_add_bar(scopes, scope, port, device, bar);
		return;
	}
	scope.filters.by_requester = true;
	scope.filters.requester = device->requester;
	scopes_add(scopes, scope, port, device->path);
}

bool pmu_tells_functions_apart(const struct metric_pmu *pmu)
{
	return pmu->windows || cspmu_model_role(pmu->model, CSPMU_ROLE_DEVICE);
}

bool request_wants_pcie_pmu(const struct request *request, const struct metric_pmu *pmu)
{
	unsigned int targets = request->targets ?: CSPMU_TARGETS;

	return pmu && metric_pmu_serves(pmu, CSPMU_DMA | CSPMU_MMIO) &&
	       metric_pmu_serves(pmu, targets);
}

int say_unplaced(const struct request *request, const struct pci_port *port, const char *text)
{
	if (port_map_applies(request->topology))
		return fail(
			"this chip does not say which port %s is on, and %s has no entry for its root port %s; run \"cspmu map %s -- COMMAND\" with a command that loads it",
			text, request->port_map ?: PORT_MAP_PATH, port->address, text);
	if (port->unreadable)
		return fail(
			"only root can read which PMU watches %s (in the capabilities of root port %s); use sudo, or --by port, or have root run \"cspmu allow GROUP\"",
			text, port->address);
	return fail("no PMU is known to watch root port %s, above %s; see \"cspmu doctor\"",
		    port->address, text);
}

int scopes_choose(struct request *request)
{
	request->scopes = xcalloc(1, sizeof(*request->scopes));
	if (!request->nr_devices && !(request->by & (BY_PORT | BY_DEVICE)))
		return request->range ? scopes_select(request) : EXIT_DONE;
	if (request->port_map && access(request->port_map, F_OK))
		return fail("there is no port map %s", request->port_map);
	if (!request->board && topology_scan_pci(request->topology, request->port_map))
		return EXIT_FAILED;
	return request->nr_devices ? scopes_select(request) : scopes_split(request);
}

void scopes_free(struct scopes *scopes)
{
	if (!scopes)
		return;
	for (size_t i = 0; i < scopes->nr_labels; i++)
		free(scopes->labels[i]);
	free(scopes->labels);
	free(scopes->links);
	free(scopes->list);
	free(scopes);
}
