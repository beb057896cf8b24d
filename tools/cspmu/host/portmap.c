// SPDX-License-Identifier: GPL-2.0-only
/* Reading and updating the port map, whose lines are "ADDRESS SOCKET PORT [inferred]". */
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "names.h"
#include "portmap.h"
#include "settings.h"

#define SEPARATORS " \t,;"
#define HEADING "# Root port, socket, and bit of the PCIe PMU's port mask. See cspmu-map(1).\n"

struct entry {
	struct pci_port *port; /* NULL for a line that names nothing on this machine */
	int socket;
	int number;
	bool inferred;
};

bool port_map_applies(const struct topology *topology)
{
	return topology_pcie_pmu(topology, CSPMU_DMA, -1, -1);
}

static bool parse_small(const char *word, int *value)
{
	if (strlen(word) > 4 || word[strspn(word, "0123456789")])
		return false;
	*value = (int)strtol(word, NULL, 10);
	return true;
}

static bool parse_line(const struct topology *topology, const char *text, struct entry *entry)
{
	char *line = settings_line(text), *words[5], *rest;
	struct pci_address address;
	bool valid;
	size_t count = 0;

	while (count < ARRAY_SIZE(words) &&
	       (words[count] = strtok_r(count ? NULL : line, SEPARATORS, &rest)))
		count++;
	*entry = (struct entry){ .inferred = count == 4 };
	valid = (count == 3 || (count == 4 && !strcasecmp(words[3], "inferred"))) &&
		pci_parse_address(words[0], &address) && address.segment >= 0 &&
		parse_small(words[1], &entry->socket) && parse_small(words[2], &entry->number);
	if (valid)
		topology_lookup(topology, address.text, &entry->port);
	free(line);
	return valid || !count;
}

/* Returns what is wrong with the entry, or NULL. */
static char *apply(struct topology *topology, const struct entry *entry)
{
	const struct metric_pmu *pmu = topology_pcie_pmu(topology, CSPMU_DMA, entry->socket, -1);
	struct pci_port *port = entry->port;

	if (!pmu)
		return xasprintf("socket %d has no PCIe PMU; sockets count from 0", entry->socket);
	if (entry->number > 63 || !(metric_pmu_all_ports(pmu) >> entry->number & 1))
		return xasprintf("%s has no port %d; its last is %d", pmu->id.name, entry->number,
				 __builtin_popcountll(metric_pmu_all_ports(pmu)) - 1);
	for (size_t i = 0; i < topology->nr_ports; i++) {
		const struct pci_port *other = &topology->ports[i];
		bool same_bit = other->dma == pmu && other->number == entry->number;

		if (other->dma && same_bit != (other == port))
			return xasprintf("an earlier line makes root port %s port %d of socket %d",
					 other->address, other->number, other->dma->id.socket);
	}
	port->dma = pmu;
	port->number = entry->number;
	port->inferred = entry->inferred;
	return NULL;
}

int port_map_load(struct topology *topology, const char *path)
{
	char *text, *fault = NULL;
	size_t number = 0;
	int status;

	path = path ?: PORT_MAP_PATH;
	text = settings_read(path, "a port map");
	if (!text)
		return EXIT_FAILED;
	for (const char *line = text; *line && !fault;
	     line += settings_line_length(line), number++) {
		struct entry entry;

		if (!parse_line(topology, line, &entry))
			fault = xstrdup("expected a PCI address, a socket and a port, "
					"such as \"0002:00:00.0 0 2\"");
		else if (entry.port)
			fault = apply(topology, &entry);
	}
	status = fault ? fail("%s:%zu: %s", path, number, fault) : EXIT_DONE;
	free(fault);
	free(text);
	return status;
}

struct map_change {
	const struct topology *topology;
	const struct pci_port *port;
};

static bool is_replaced(const char *line, const void *context)
{
	const struct map_change *change = context;
	struct entry entry;

	return parse_line(change->topology, line, &entry) && entry.port == change->port;
}

int port_map_store(const struct topology *topology, const char *path, const struct pci_port *port,
		   const struct metric_pmu *pmu, int number)
{
	const struct map_change change = { topology, port };
	char *line = xasprintf("%s %d %d inferred\n", port->address, pmu->id.socket, number);
	int status = settings_update(path ?: PORT_MAP_PATH, "a port map", HEADING, line,
				     is_replaced, &change);

	free(line);
	return status;
}
