// SPDX-License-Identifier: GPL-2.0-only
/* The scopes of --by port and --by device, which together cover all of each PCIe PMU's traffic. */
#include <stdlib.h>

#include "common/message.h"
#include "internal.h"
#include "host/portmap.h"

static bool is_watched_by(const struct pci_port *port, const struct metric_pmu *pmu)
{
	return port->dma == pmu || port->mmio == pmu;
}

/* Count the PMU whole, under the names of its devices. A port map may not list them all. */
static void name_pmu(struct request *request, const struct metric_pmu *pmu)
{
	const struct topology *topology = request->topology;
	const struct pci_port *last = NULL;
	struct pci_device *devices = NULL;
	size_t count = 0;

	for (size_t i = 0; !port_map_applies(topology) && i < topology->nr_ports; i++) {
		const struct pci_port *port = &topology->ports[i];

		for (size_t j = 0; is_watched_by(port, pmu) && j < port->nr_devices; j++) {
			*ARRAY_APPEND(devices, count) = port->devices[j];
			last = port;
		}
	}
	if (last) {
		bool one_port = last->nr_devices == count;
		struct metric_scope scope = scope_of_devices(
			request->scopes, pmu, one_port ? last->number : -1, devices, count);

		scope.filters.ports = metric_pmu_all_ports(pmu);
		scopes_add(request->scopes, scope, one_port ? last : NULL,
			   count == 1 ? last->devices->path : last->path);
	}
	free(devices);
}

/*
 * Functions come and go, so their sum is not the port's traffic. The port stays in the scope of the
 * device "other", and they are taken out of that.
 */
static void add_functions(struct scopes *scopes, const struct metric_pmu *pmu,
			  const struct pci_port *port)
{
	for (size_t i = 0; i < port->nr_devices; i++) {
		struct metric_scope scope = scope_of_device(pmu, port, &port->devices[i]);

		scope.within_other = true;
		scopes_add_function(scopes, scope, port, &port->devices[i]);
	}
}

static void split_pmu(struct request *request, const struct metric_pmu *pmu)
{
	const struct topology *topology = request->topology;
	struct metric_scope rest = { .pmu = pmu,
				     .place = { .port = -1, .device = PLACE_OTHER },
				     .filters.ports = metric_pmu_all_ports(pmu) };
	bool by_device = request->by & BY_DEVICE, placed = false, rest_is_used = false;
	/* A port map need not be complete, whereas every port that tells its number was found. */
	bool mapped = port_map_applies(topology);

	for (size_t i = 0; i < topology->nr_ports; i++) {
		const struct pci_port *port = &topology->ports[i];
		bool shared = by_device && port->nr_devices > 1;

		if (!is_watched_by(port, pmu) || (by_device && !port->nr_devices))
			continue;
		placed = true;
		if (shared && pmu_tells_functions_apart(pmu) && !pmu->logs_filter_turns) {
			add_functions(request->scopes, pmu, port);
			rest_is_used = true;
			continue;
		}
		if (shared && pmu->logs_filter_turns && !request->lenient)
			warning("the devices of root port %s have one row: " NO_FILTER_TURNS,
				port->address);
		scopes_add_port(request->scopes, pmu, port);
		rest.filters.ports &= ~(UINT64_C(1) << port->number);
	}
	if (request->by & BY_PORT && (!placed || mapped)) {
		for (int bit = 0; rest.filters.ports >> bit; bit++)
			if (rest.filters.ports >> bit & 1)
				scopes_add(request->scopes,
					   (struct metric_scope){ pmu, .place.port = bit }, NULL,
					   NULL);
	} else if (rest.filters.ports && (placed || !request->lenient)) {
		rest.sums_only = !rest_is_used && !mapped;
		scopes_add(request->scopes, rest, NULL, NULL);
	}
}

int scopes_split(struct request *request)
{
	const struct topology *topology = request->topology;
	const struct pci_port *unplaced = NULL;
	bool placed = false, any = false;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		if (!request_wants_pcie_pmu(request, &topology->pmus[i]))
			continue;
		if (request->whole_pmus)
			name_pmu(request, &topology->pmus[i]);
		else
			split_pmu(request, &topology->pmus[i]);
		any = true;
	}
	for (size_t i = 0; i < topology->nr_ports; i++) {
		const struct pci_port *port = &topology->ports[i];

		if (port->nr_devices && port->number >= 0)
			placed = true;
		else if (port->nr_devices && !unplaced)
			unplaced = port;
	}
	if (any && unplaced && !placed && request->by & BY_DEVICE && !request->lenient)
		return say_unplaced(request, unplaced,
				    unplaced->devices->name ?: unplaced->devices->address);
	return EXIT_DONE;
}
