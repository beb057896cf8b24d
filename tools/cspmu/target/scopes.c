// SPDX-License-Identifier: GPL-2.0-only
/* From --dev, --bar, --range and --by to the filters that select them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/message.h"
#include "private.h"
#include "source.h"
#include "topology/portmap.h"

#define BARS 6
/* A port can have hundreds of virtual functions. */
#define MOST_IN_LABEL 4

static const char *keep_label(struct scopes *scopes, char *label)
{
	*ARRAY_APPEND(scopes->labels, scopes->nr_labels) = label;
	return label;
}

/* Scopes must not overlap, so one that is there already, by another name, is not added again. */
static void add_scope(struct scopes *scopes, struct metric_scope scope, const struct pci_port *port,
		      const char *path)
{
	size_t count = scopes->count;

	for (size_t i = 0; i < count; i++) {
		const struct metric_scope *old = &scopes->list[i];

		if (old->pmu == scope.pmu && old->requester == scope.requester &&
		    old->window_base == scope.window_base &&
		    (scope.window_mask || old->place.port == scope.place.port))
			return;
	}
	if (port) {
		scope.place.inferred = port->inferred;
		scope.place.link = pci_link_capacity(port, path);
	}
	*ARRAY_APPEND(scopes->links, count) = (struct scope_link){ port, path };
	*ARRAY_APPEND(scopes->list, scopes->count) = scope;
}

static struct metric_scope device_scope(const struct metric_pmu *pmu, const struct pci_port *port,
					const struct pci_device *device)
{
	return (struct metric_scope){
		.pmu = pmu,
		.place = { .port = port->number,
			   .device = device->address,
			   .device_name = device->name },
	};
}

/* The devices of the port, joined by "+". */
static const char *port_label(struct scopes *scopes, const struct pci_port *port, bool names)
{
	char *label = NULL;

	for (size_t i = 0; i < MIN(port->nr_devices, MOST_IN_LABEL + 1); i++) {
		const char *word = names ? port->devices[i].name : port->devices[i].address;
		char *shorter = label;

		if (i == MOST_IN_LABEL && label)
			word = "more";
		if (!word)
			continue;
		label = xasprintf("%s%s%s", shorter ?: "", shorter ? "+" : "", word);
		free(shorter);
	}
	return keep_label(scopes, label);
}

static void add_port(struct scopes *scopes, const struct metric_pmu *pmu,
		     const struct pci_port *port)
{
	struct metric_scope scope = {
		.pmu = pmu,
		.place = { .port = port->number,
			   .device = port_label(scopes, port, false),
			   .device_name = port_label(scopes, port, true) },
	};

	add_scope(scopes, scope, port, port->nr_devices == 1 ? port->devices->path : port->path);
}

static struct metric_scope with_window(struct scopes *scopes, struct metric_scope scope,
				       uint64_t base, uint64_t mask)
{
	scope.window_base = base;
	scope.window_mask = mask;
	scope.place.range =
		keep_label(scopes, xasprintf("0x%" PRIx64 "+0x%" PRIx64, base, ~mask + 1));
	return scope;
}

/* A BAR's size is a power of two to which it is aligned, so one window holds it exactly. */
static bool add_bar(struct scopes *scopes, const struct pci_port *port,
		    const struct pci_device *device, unsigned int bar)
{
	uint64_t base, size;

	if (!pci_device_bar(device, bar, &base, &size) || (size | base) & (size - 1))
		return false;
	add_scope(scopes, with_window(scopes, device_scope(port->mmio, port, device), base, -size),
		  port, device->path);
	return true;
}

/*
 * A device that is alone on its port takes the port mask, because the PMU has only one device
 * filter. Returns false if the device cannot be told from its neighbours, and has the port's row.
 */
static bool add_device(struct scopes *scopes, const struct metric_pmu *pmu,
		       const struct pci_port *port, const struct pci_device *device)
{
	struct metric_scope scope = device_scope(pmu, port, device);

	if (port->nr_devices == 1) {
		add_scope(scopes, scope, port, device->path);
	} else if (cspmu_model_role(pmu->model, CSPMU_ROLE_DEVICE)) {
		scope.by_requester = true;
		scope.requester = device->requester;
		add_scope(scopes, scope, port, device->path);
	} else if (pmu->windows) {
		for (unsigned int bar = 0; bar < BARS; bar++)
			add_bar(scopes, port, device, bar);
	} else {
		add_port(scopes, pmu, port);
		return false;
	}
	return true;
}

static int say_unplaced(const struct target *target, const struct pci_port *port, const char *text)
{
	if (port_map_applies(target->topology))
		return fail(
			"Grace does not say which port %s is on, and %s has no entry for its root port %s; run \"cspmu map %s -- COMMAND\" with a command that loads it",
			text, target->port_map ?: PORT_MAP_PATH, port->address, text);
	if (port->unreadable)
		return fail(
			"only root can read which PMU watches %s (in the capabilities of root port %s); use sudo, or --by port",
			text, port->address);
	return fail("no PMU is known to watch root port %s, above %s; see \"cspmu doctor\"",
		    port->address, text);
}

static int say_no_windows(const struct metric_pmu *pmu)
{
	return fail("%s cannot filter by address: its driver or the firmware offers no windows",
		    pmu->id.name);
}

static int add_chosen_bar(struct target *target, const struct pci_port *port,
			  const struct pci_device *device)
{
	unsigned int bar = strtoul(target->bar, NULL, 10);
	char usable[2 * BARS + 1] = "", *end = usable;
	uint64_t base, size;

	if (add_bar(target->scopes, port, device, bar))
		return EXIT_DONE;
	for (unsigned int other = 0; other < BARS; other++)
		if (other != bar && pci_device_bar(device, other, &base, &size))
			end += sprintf(end, " %u", other);
	return fail("%s has no memory BAR %u; it has%s", device->address, bar,
		    *usable ? usable : " none");
}

static bool has_memory_bar(const struct pci_device *device)
{
	uint64_t base, size;

	for (unsigned int bar = 0; bar < BARS; bar++)
		if (pci_device_bar(device, bar, &base, &size))
			return true;
	return false;
}

static bool within_a_bar(const struct pci_device *device, uint64_t first, uint64_t last)
{
	uint64_t base, size;

	for (unsigned int bar = 0; bar < BARS; bar++)
		if (pci_device_bar(device, bar, &base, &size) && first >= base &&
		    last - base < size)
			return true;
	return false;
}

/* On the PMU of @device, or on all if that is NULL: only one of them can see a given address. */
static int add_range(struct target *target, const struct pci_port *port,
		     const struct pci_device *device)
{
	struct scopes *scopes = target->scopes;
	struct cspmu_error error;
	uint64_t base, mask;

	if (cspmu_parse_range(target->range, &base, &mask, &error))
		return fail_error(target->range, &error);
	if (device && within_a_bar(device, base, base | ~mask)) {
		add_scope(scopes,
			  with_window(scopes, device_scope(port->mmio, port, device), base, mask),
			  port, device->path);
		return EXIT_DONE;
	}
	if (device)
		warning("%s is in no BAR of %s, so the rows do not name the device", target->range,
			device->address);
	for (size_t i = 0; i < target->topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &target->topology->pmus[i];
		struct metric_scope scope = { .pmu = pmu, .place = PLACE_ANYWHERE };

		if (!metric_pmu_serves(pmu, CSPMU_MMIO) || (port && pmu != port->mmio))
			continue;
		if (!pmu->windows)
			return say_no_windows(pmu);
		add_scope(scopes, with_window(scopes, scope, base, mask), NULL, NULL);
	}
	return EXIT_DONE;
}

static bool wants(const struct target *target, const struct metric_pmu *pmu)
{
	unsigned int targets = target->targets ?: CSPMU_TARGETS;

	return pmu && metric_pmu_serves(pmu, CSPMU_DMA | CSPMU_MMIO) &&
	       metric_pmu_serves(pmu, targets);
}

static int add_named_device(struct target *target, const char *text)
{
	const struct pci_port *port;
	const struct pci_device *device = topology_find_device(target->topology, text, &port);
	bool alone = true;

	if (!device)
		return EXIT_FAILED;
	if (port->number < 0)
		return say_unplaced(target, port, text);
	if (wants(target, port->dma))
		alone = add_device(target->scopes, port->dma, port, device);
	if (wants(target, port->mmio)) {
		if ((target->bar || target->range) && !port->mmio->windows)
			return say_no_windows(port->mmio);
		if (target->bar)
			return add_chosen_bar(target, port, device);
		if (target->range)
			return add_range(target, port, device);
		if (port->nr_devices > 1 && port->mmio->windows && !has_memory_bar(device))
			warning("%s has no memory BAR, so it has no mmio rows", text);
		alone &= add_device(target->scopes, port->mmio, port, device);
	}
	if (!alone)
		warning("%s shares root port %s, and the PMU cannot tell its devices apart; the rows cover them all",
			text, port->address);
	return EXIT_DONE;
}

static void split_pmu(struct target *target, const struct metric_pmu *pmu)
{
	const struct topology *topology = target->topology;
	struct scopes *scopes = target->scopes;
	struct metric_scope rest = { .pmu = pmu, .place = { .port = -1, .device = PLACE_OTHER } };
	uint64_t left = topology_all_ports(pmu);
	bool by_device = target->by & BY_DEVICE, placed = false, filtered = false;

	for (size_t i = 0; i < topology->nr_ports; i++) {
		const struct pci_port *port = &topology->ports[i];

		if ((port->dma != pmu && port->mmio != pmu) || (by_device && !port->nr_devices))
			continue;
		placed = true;
		left &= ~(UINT64_C(1) << port->number);
		for (size_t j = 0; by_device && j < port->nr_devices; j++)
			add_device(scopes, pmu, port, &port->devices[j]);
		if (!by_device)
			add_port(scopes, pmu, port);
		filtered |= scopes->count && scopes->list[scopes->count - 1].by_requester;
	}
	/* The other ports are empty, and beside the device filter would need a turn of their own. */
	if (filtered)
		return;
	/* A port map need not be complete, whereas every port that tells its number was found. */
	if (target->by & BY_PORT && (!placed || port_map_applies(topology))) {
		for (int bit = 0; left >> bit; bit++)
			if (left >> bit & 1)
				add_scope(scopes, (struct metric_scope){ pmu, .place.port = bit },
					  NULL, NULL);
	} else if (left && (!target->lenient || (placed && port_map_applies(topology)))) {
		rest.other_ports = left;
		add_scope(scopes, rest, NULL, NULL);
	}
}

static int split_pmus(struct target *target)
{
	const struct topology *topology = target->topology;
	const struct pci_port *unplaced = NULL;
	bool placed = false, any = false;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		if (wants(target, &topology->pmus[i])) {
			split_pmu(target, &topology->pmus[i]);
			any = true;
		}
	}
	for (size_t i = 0; i < topology->nr_ports; i++) {
		const struct pci_port *port = &topology->ports[i];

		if (port->nr_devices && port->number >= 0)
			placed = true;
		else if (port->nr_devices && !unplaced)
			unplaced = port;
	}
	if (any && unplaced && !placed && target->by & BY_DEVICE && !target->lenient)
		return say_unplaced(target, unplaced,
				    unplaced->devices->name ?: unplaced->devices->address);
	return EXIT_DONE;
}

int scopes_choose(struct target *target)
{
	int status = EXIT_DONE;

	target->scopes = xcalloc(1, sizeof(*target->scopes));
	if (target->range && !target->nr_devices)
		return add_range(target, NULL, NULL);
	if (!target->nr_devices && !(target->by & (BY_PORT | BY_DEVICE)))
		return EXIT_DONE;
	if (target->port_map && access(target->port_map, F_OK))
		return fail("there is no port map %s", target->port_map);
	if (!target->board)
		status = topology_scan_pci(target->topology, target->port_map);
	for (size_t i = 0; !status && i < target->nr_devices; i++)
		status = add_named_device(target, target->devices[i]);
	return status || target->nr_devices ? status : split_pmus(target);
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

static bool is_in_scope(const struct plan *plan, const struct plan_probe *probe,
			const struct metric_scope *scope)
{
	return probe->place.link && probe->place.port == scope->place.port &&
	       plan->pmus[plan->events[probe->terms[0]].pmu].type == scope->pmu->id.type &&
	       !strcmp(probe->place.device ?: "", scope->place.device ?: "");
}

void target_refresh_links(struct target *target)
{
	struct plan *plan = target->plan;

	for (size_t i = 0; target->scopes && i < target->scopes->count; i++) {
		const struct scope_link *link = &target->scopes->links[i];
		struct metric_scope *scope = &target->scopes->list[i];
		uint64_t capacity = link->port ? pci_link_capacity(link->port, link->path) : 0;

		if (capacity <= scope->place.link)
			continue;
		scope->place.link = capacity;
		for (size_t j = 0; j < plan->nr_probes; j++)
			if (is_in_scope(plan, &plan->probes[j], scope))
				plan->probes[j].place.link = capacity;
	}
}

/* A GPU's link is slow until it has work, so look at the links while the measurement runs. */
int target_watch_links(const struct target *target)
{
	const struct plan *plan = target->plan;
	const struct itimerspec period = { .it_interval.tv_sec = 1, .it_value.tv_nsec = 2e8 };

	for (size_t i = 0; i < plan->nr_probes; i++) {
		if (plan->probes[i].place.link) {
			int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

			timerfd_settime(fd, 0, &period, NULL);
			return fd;
		}
	}
	return -1;
}
