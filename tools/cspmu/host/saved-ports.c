// SPDX-License-Identifier: GPL-2.0-only
/* The file of root ports, with a line "ADDRESS SOCKET ROOT-COMPLEX PORT" for each. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "portmap.h"
#include "saved-ports.h"
#include "settings.h"

#define KIND "a list of root ports"
#define HEADING \
	"# Root port, socket, root complex and port, as root read them. See cspmu-allow(1).\n"

struct saved_port {
	int socket;
	int root_complex;
	int number; /* -1 if no PMU watches it */
};

bool saved_ports_wanted(const struct topology *topology)
{
	for (size_t i = 0; !port_map_applies(topology) && i < topology->nr_ports; i++)
		if (topology->ports[i].number >= 0)
			return true;
	return false;
}

int saved_ports_store(const struct topology *topology)
{
	char *lines = xstrdup("");
	int status;

	for (size_t i = 0; i < topology->nr_ports; i++) {
		const struct pci_port *port = &topology->ports[i];
		const struct metric_pmu *pmu = port->dma ?: port->mmio;

		xappend(&lines, "%s %d %d %d\n", port->address, pmu ? pmu->id.socket : -1,
			pmu ? pmu->root_complex : -1, port->number);
	}
	status = settings_update(SAVED_PORTS_PATH, KIND, HEADING, lines, NULL, NULL);
	free(lines);
	return status;
}

static bool take_number(const char **text, int *number)
{
	char *end;
	long value = strtol(*text, &end, 10);
	bool valid = end != *text && value >= -1 && value < 64;

	*number = (int)value;
	*text = end;
	return valid;
}

/*
 * The file must list the very root ports that the machine has. If firmware has renumbered them, or
 * the file is another machine's, an address could stand for another port.
 */
static bool parse_ports(const struct topology *topology, const char *text, struct saved_port *saved)
{
	size_t count = 0;

	for (; *text; text += settings_line_length(text)) {
		const char *address =
			count < topology->nr_ports ? topology->ports[count].address : NULL;

		if (strchr("#\r\n", *text))
			continue;
		if (!address || strncmp(text, address, strlen(address)))
			return false;
		text += strlen(address);
		if (!take_number(&text, &saved[count].socket) ||
		    !take_number(&text, &saved[count].root_complex) ||
		    !take_number(&text, &saved[count].number))
			return false;
		count++;
	}
	return count == topology->nr_ports;
}

static void place(const struct topology *topology, struct pci_port *port,
		  const struct saved_port *saved)
{
	const struct metric_pmu *dma, *mmio;

	port->unreadable = false;
	if (saved->number < 0 || saved->socket < 0)
		return;
	dma = topology_pcie_pmu(topology, CSPMU_DMA, saved->socket, saved->root_complex);
	mmio = topology_pcie_pmu(topology, CSPMU_MMIO, saved->socket, saved->root_complex);
	if (!(dma || mmio) || !(metric_pmu_all_ports(dma ?: mmio) >> saved->number & 1))
		return;
	port->dma = dma;
	port->mmio = mmio;
	port->number = saved->number;
}

void saved_ports_apply(struct topology *topology)
{
	struct saved_port *saved;
	bool unreadable = false;
	char *text;

	for (size_t i = 0; i < topology->nr_ports; i++)
		unreadable |= topology->ports[i].unreadable;
	/* The file says nothing about a copy of another machine's /sys. */
	if (!unreadable || strcmp(topology->sysfs, "/sys") != 0)
		return;
	text = settings_read(SAVED_PORTS_PATH, KIND);
	saved = xcalloc(topology->nr_ports, sizeof(*saved));
	if (text && parse_ports(topology, text, saved)) {
		for (size_t i = 0; i < topology->nr_ports; i++)
			if (topology->ports[i].unreadable)
				place(topology, &topology->ports[i], &saved[i]);
	} else if (text && *text) {
		warning("%s does not list this machine's root ports; fix: sudo cspmu allow --restore",
			SAVED_PORTS_PATH);
	}
	free(saved);
	free(text);
}
