// SPDX-License-Identifier: GPL-2.0-only
/* The scopes of --dev, --bar and --range. */
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "internal.h"
#include "host/source.h"

/* Behind a shared switch each function of a card takes a turn, and leaves less for the others. */
#define MOST_TURNS_FOR_A_CARD 8

/* A device that --dev names. */
struct choice {
	const char *text;
	const struct pci_device *device;
	const struct pci_port *port;
};

static int say_no_windows(const struct metric_pmu *pmu)
{
	return fail("%s cannot filter by address: its driver or the firmware offers no windows",
		    pmu->id.name);
}

static int add_chosen_bar(struct request *request, const struct pci_port *port,
			  const struct pci_device *device)
{
	unsigned int bar = strtoul(request->bar, NULL, 10);
	char usable[2 * PCI_BARS + 1] = "", *end = usable;
	uint64_t base, size;

	if (scopes_add_bar(request->scopes, scope_of_device(port->mmio, port, device), port, device,
			   bar))
		return EXIT_DONE;
	for (unsigned int other = 0; other < PCI_BARS; other++)
		if (other != bar && pci_device_bar(device, other, &base, &size))
			end += sprintf(end, " %u", other);
	return fail("%s has no memory BAR %u; it has%s", device->address, bar,
		    *usable ? usable : " none");
}

static bool has_memory_bar(const struct pci_device *device)
{
	uint64_t base, size;

	for (unsigned int bar = 0; bar < PCI_BARS; bar++)
		if (pci_device_bar(device, bar, &base, &size))
			return true;
	return false;
}

static bool within_a_bar(const struct pci_device *device, uint64_t first, uint64_t last)
{
	uint64_t base, size;

	for (unsigned int bar = 0; bar < PCI_BARS; bar++)
		if (pci_device_bar(device, bar, &base, &size) && first >= base &&
		    last - base < size)
			return true;
	return false;
}

/* On the PMU of @device, or on all if that is NULL: only one of them can see a given address. */
static int add_range(struct request *request, const struct pci_port *port,
		     const struct pci_device *device)
{
	struct scopes *scopes = request->scopes;
	struct cspmu_error error;
	uint64_t base, mask;

	if (cspmu_parse_range(request->range, &base, &mask, &error))
		return fail_error(request->range, &error);
	if (device && within_a_bar(device, base, base | ~mask)) {
		scopes_add(scopes,
			   scope_with_window(scopes, scope_of_device(port->mmio, port, device),
					     base, mask),
			   port, device->path);
		return EXIT_DONE;
	}
	if (device)
		warning("%s is in no BAR of %s, so the rows do not name the device", request->range,
			device->address);
	for (size_t i = 0; i < request->topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &request->topology->pmus[i];
		struct metric_scope scope = { .pmu = pmu, .place = PLACE_ANYWHERE };

		if (!metric_pmu_serves(pmu, CSPMU_MMIO) || (port && pmu != port->mmio))
			continue;
		if (!pmu->windows)
			return say_no_windows(pmu);
		scopes_add(scopes, scope_with_window(scopes, scope, base, mask), NULL, NULL);
	}
	return EXIT_DONE;
}

static size_t count_functions(const struct choice *choice)
{
	size_t count = 0;

	for (size_t i = 0; i < choice->port->nr_devices; i++)
		count += pci_same_card(&choice->port->devices[i], choice->device);
	return count;
}

/* A card goes by the address of its first function, less the function, and by that one's name. */
static struct metric_scope scope_of_card(struct scopes *scopes, const struct choice *choice)
{
	const struct pci_device *first = choice->port->devices;
	struct metric_scope scope;

	while (!pci_same_card(first, choice->device))
		first++;
	scope = scope_of_device(choice->port->dma, choice->port, first);
	scope.place.device =
		scopes_keep_label(scopes, xstrndup(first->address, strcspn(first->address, ".")));
	scope.shared_link = CSPMU_OF_CARD;
	return scope;
}

static void add_card(struct scopes *scopes, const struct choice *choice, size_t functions)
{
	const struct pci_port *port = choice->port;
	struct metric_scope scope = scope_of_card(scopes, choice);

	if (functions == port->nr_devices) {
		scopes_add(scopes, scope, port, choice->device->path);
	} else if (functions > MOST_TURNS_FOR_A_CARD) {
		warning("the card of %s has over %d functions and shares a switch, so its traffic shows only within the uplink's",
			choice->text, MOST_TURNS_FOR_A_CARD);
	} else {
		for (size_t i = 0; i < port->nr_devices; i++)
			if (pci_same_card(&port->devices[i], choice->device))
				scopes_add_function(scopes, scope, port, &port->devices[i]);
	}
}

/* A function can be idle while its link is full of the traffic of those that share it. */
static void add_shared_links(struct scopes *scopes, const struct choice *choice)
{
	const struct pci_port *port = choice->port;
	size_t functions = count_functions(choice);
	struct metric_scope uplink = {
		.pmu = port->dma,
		.place = { .port = port->number, .device = port->address },
		.shared_link = CSPMU_OF_UPLINK,
	};

	if (functions > 1)
		add_card(scopes, choice, functions);
	if (functions < port->nr_devices)
		scopes_add(scopes, uplink, port, port->path);
}

/* Under a driver whose device filters must not take turns: why @choice cannot have the filter. */
static const char *filter_obstacle(const struct request *request, const struct choice *choices,
				   const struct choice *choice)
{
	for (size_t i = 0; i < request->nr_devices; i++)
		if (choices[i].port->dma == choice->port->dma &&
		    choices[i].device != choice->device)
			return "another --dev is on the same PMU";
	if (pci_has_virtual_functions(choice->device))
		return "its virtual functions would be missed";
	if (device_filter_is_taken(request, choice->port->dma, &choice->device->requester))
		return "somebody else is counting on its PMU";
	return NULL;
}

/* A device that is alone on its port takes the port mask, because a PMU has one device filter. */
static void add_device(struct request *request, const struct choice *choices,
		       const struct choice *choice, const struct metric_pmu *pmu)
{
	const struct pci_port *port = choice->port;
	const char *obstacle = NULL;

	if (port->nr_devices == 1) {
		scopes_add_port(request->scopes, pmu, port);
		return;
	}
	if (pmu->logs_filter_turns)
		obstacle = filter_obstacle(request, choices, choice);
	if (obstacle) {
		warning("%s shares root port %s, and the rows cover all devices there: %s, and " NO_FILTER_TURNS,
			choice->text, port->address, obstacle);
		scopes_add_port(request->scopes, pmu, port);
		return;
	}
	if (!pmu_tells_functions_apart(pmu)) {
		warning("%s shares root port %s, and the PMU cannot tell its devices apart; the rows cover them all",
			choice->text, port->address);
		scopes_add_port(request->scopes, pmu, port);
		return;
	}
	scopes_add_function(request->scopes, scope_of_device(pmu, port, choice->device), port,
			    choice->device);
	if (pmu->logs_filter_turns)
		note("%s shares its link with other functions, whose load only --by port can show: " NO_FILTER_TURNS,
		     choice->text);
	else if (pmu == port->dma)
		add_shared_links(request->scopes, choice);
}

static int add_choice(struct request *request, const struct choice *choices,
		      const struct choice *choice)
{
	const struct pci_port *port = choice->port;

	if (request_wants_pcie_pmu(request, port->dma))
		add_device(request, choices, choice, port->dma);
	if (!request_wants_pcie_pmu(request, port->mmio))
		return EXIT_DONE;
	if ((request->bar || request->range) && !port->mmio->windows)
		return say_no_windows(port->mmio);
	if (request->bar)
		return add_chosen_bar(request, port, choice->device);
	if (request->range)
		return add_range(request, port, choice->device);
	if (port->nr_devices > 1 && port->mmio->windows && !has_memory_bar(choice->device))
		warning("%s has no memory BAR, so it has no mmio rows", choice->text);
	add_device(request, choices, choice, port->mmio);
	return EXIT_DONE;
}

static int find_choice(const struct request *request, const char *text, struct choice *choice)
{
	choice->text = text;
	choice->device = topology_find_device(request->topology, text, &choice->port);
	if (!choice->device)
		return EXIT_FAILED;
	if (choice->port->number >= 0)
		return EXIT_DONE;
	say_unplaced(request, choice->port, text);
	return EXIT_FAILED;
}

int scopes_select(struct request *request)
{
	const size_t count = request->nr_devices;
	struct choice *choices;
	int status = EXIT_DONE;

	if (!count)
		return add_range(request, NULL, NULL);
	choices = xcalloc(count, sizeof(*choices));
	for (size_t i = 0; !status && i < count; i++)
		status = find_choice(request, request->devices[i], &choices[i]);
	for (size_t i = 0; !status && i < count; i++)
		status = add_choice(request, choices, &choices[i]);
	free(choices);
	return status;
}
