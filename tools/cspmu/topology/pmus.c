// SPDX-License-Identifier: GPL-2.0-only
/* Finding the machine's PMUs, what they are, and which socket each is on. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "source.h"
#include "sysfs.h"
#include "topology.h"

/* Their drivers give every event a counter of its own. */
#define COMPANION_COUNTERS 16
#define MOST_CPUS 65536
#define NO_PACKAGE (-1)

static const struct cspmu_companion *find_companion(const char *name, int *socket)
{
	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++) {
		for (const struct cspmu_companion *c = (*chip)->companions; c && c->name; c++) {
			size_t length = strlen(c->name);

			if (!strncmp(name, c->name, length) && name[length] == '_' &&
			    isdigit((unsigned char)name[length + 1])) {
				*socket = (int)strtol(name + length + 1, NULL, 10);
				return c;
			}
		}
	}
	return NULL;
}

/* Which events a companion has depends on what its link leads to. */
static int describe_companion(struct metric_pmu *pmu, struct cspmu_pmu *handle,
			      struct cspmu_error *error)
{
	const struct cspmu_named_event *named;
	struct cspmu_model_event *events = NULL;
	size_t count = 0;

	if (cspmu_pmu_load(handle, error))
		return -1;
	for (size_t i = 0; (named = cspmu_pmu_named_event(handle, i)); i++)
		if (!strncmp(named->terms, "event=", 6) && !strchr(named->terms, ','))
			*ARRAY_APPEND(events, count) = (struct cspmu_model_event){
				.name = named->name,
				.code = strtoull(named->terms + 6, NULL, 0),
			};
	*ARRAY_APPEND(events, count) = (struct cspmu_model_event){};
	pmu->events = events;
	pmu->counters = COMPANION_COUNTERS;
	return 0;
}

static void describe_coresight(struct metric_pmu *pmu, const struct cspmu_pmu *handle)
{
	const struct cspmu_model *model = cspmu_pmu_model(handle);
	const char *path = cspmu_pmu_path(handle);

	pmu->id.socket = cspmu_pmu_socket(handle);
	pmu->root_complex = cspmu_pmu_root_complex(handle);
	pmu->model = model;
	pmu->metrics = model->metrics;
	pmu->events = model->events;
	pmu->windows = model->windows.count;
	if (!path)
		return;
	pmu->generic_fields =
		model->alias && strncmp(pmu->id.name, model->name, strlen(model->name));
	pmu->counters = MAX(0, (int)sysfs_number(path, "caps/counters", 0));
	pmu->no_cycles = !sysfs_exists(path, "events/cycles");
	if (pmu->windows)
		pmu->windows =
			pmu->generic_fields ? 0 : sysfs_number(path, "caps/windows", pmu->windows);
	/* Without a way to program the second filter, counts would depend on what firmware left. */
	if (pmu->generic_fields && model->registers & CSPMU_HAS_FILTER2 &&
	    !sysfs_exists(path, "format/filter2"))
		pmu->metrics = NULL;
}

static int add_pmu(struct topology *topology, struct cspmu_pmu *handle)
{
	struct metric_pmu pmu = { .id.name = (char *)cspmu_pmu_name(handle), .root_complex = -1 };
	const struct cspmu_companion *companion = find_companion(pmu.id.name, &pmu.id.socket);
	struct cspmu_error error;

	if (!companion && !cspmu_pmu_is_coresight(handle))
		return EXIT_DONE;
	if (cspmu_pmu_identify(handle, &error))
		return fail_error(NULL, &error);
	pmu.id.type = cspmu_pmu_type(handle);
	if (companion) {
		pmu.metrics = &companion->metrics;
		if (describe_companion(&pmu, handle, &error))
			return fail_error(NULL, &error);
	} else if (cspmu_pmu_model(handle)) {
		describe_coresight(&pmu, handle);
	}
	*ARRAY_APPEND(topology->pmus, topology->nr_pmus) = pmu;
	return EXIT_DONE;
}

static long long package_of(const char *cpus, long cpu)
{
	char file[64];

	snprintf(file, sizeof(file), "cpu%ld/topology/physical_package_id", cpu);
	return sysfs_number(cpus, file, NO_PACKAGE);
}

/* A CPU that is offline does not say which package it is in. */
static long long package_of_pmu(const char *cpus, const char *folder)
{
	char list[4096], *next = list;

	if (!sysfs_text(folder, "associated_cpus", list, sizeof(list)))
		return NO_PACKAGE;
	while (isdigit((unsigned char)*next)) {
		long cpu = strtol(next, &next, 10);
		long last = *next == '-' ? strtol(next + 1, &next, 10) : cpu;

		for (; cpu <= MIN(last, MOST_CPUS); cpu++) {
			long long package = package_of(cpus, cpu);

			if (package != NO_PACKAGE)
				return package;
		}
		next += *next == ',';
	}
	return NO_PACKAGE;
}

static long long *list_packages(const char *cpus, size_t *count)
{
	char **names = sysfs_list(cpus, ".");
	long long *packages = NULL;

	for (char **name = names; *name; name++) {
		long long package = NO_PACKAGE;
		size_t i = 0;

		if (!strncmp(*name, "cpu", 3) && isdigit((unsigned char)(*name)[3]))
			package = package_of(cpus, strtol(*name + 3, NULL, 10));
		while (i < *count && packages[i] != package)
			i++;
		if (package != NO_PACKAGE && i == *count)
			*ARRAY_APPEND(packages, *count) = package;
	}
	sysfs_list_free(names);
	return packages;
}

/*
 * Without caps/, the number in a PMU's name is a NUMA node or an index, so rank the package of its
 * CPUs. A socket that is wholly offline would shift the ranks: then names are the better guide.
 */
static void rank_sockets(struct topology *topology)
{
	char *cpus = xasprintf("%s/devices/system/cpu", topology->sysfs);
	long long *own = xcalloc(topology->nr_pmus, sizeof(*own)), *packages = NULL;
	size_t nr_packages = 0;
	bool all_placed = true;

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		char *folder = xasprintf("%s/bus/event_source/devices/%s", topology->sysfs,
					 topology->pmus[i].id.name);

		own[i] = NO_PACKAGE;
		if (!sysfs_exists(folder, "caps/socket")) {
			own[i] = package_of_pmu(cpus, folder);
			all_placed &= own[i] != NO_PACKAGE;
			packages = packages ?: list_packages(cpus, &nr_packages);
		}
		free(folder);
	}
	for (size_t i = 0; all_placed && i < topology->nr_pmus; i++) {
		if (own[i] == NO_PACKAGE)
			continue;
		topology->pmus[i].id.socket = 0;
		for (size_t other = 0; other < nr_packages; other++)
			topology->pmus[i].id.socket += packages[other] < own[i];
	}
	free(packages);
	free(own);
	free(cpus);
}

/* Memory first and the unknown last, which is also the order of the metrics. */
static int kind_of(const struct metric_pmu *pmu)
{
	static const unsigned int targets[] = { CSPMU_LINK, CSPMU_MMIO, CSPMU_DMA, CSPMU_MEM };
	int kind = ARRAY_SIZE(targets);

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (metric_pmu_serves(pmu, targets[i]))
			return 2 * (kind - 1 - (int)i) + !pmu->model;
	return 2 * kind;
}

static int compare_pmus(const void *first, const void *second)
{
	const struct metric_pmu *a = first, *b = second;

	return kind_of(a) - kind_of(b) ?: strverscmp(a->id.name, b->id.name);
}

struct topology *topology_new(const char *sysfs, const char *board)
{
	const struct source source = { .board = board, .sysfs = sysfs };
	struct topology *topology = xcalloc(1, sizeof(*topology));

	topology->sysfs = xstrdup(sysfs ?: "/sys");
	if (!source_open(&source, &topology->set))
		return topology;
	topology_free(topology);
	return NULL;
}

int topology_add_pmus(struct topology *topology,
		      bool (*wanted)(const struct cspmu_pmu *pmu, void *context), void *context)
{
	bool offline = false;

	for (size_t i = 0; i < cspmu_set_count(topology->set); i++) {
		struct cspmu_pmu *handle = cspmu_set_pmu(topology->set, i);

		if ((!wanted || wanted(handle, context)) && add_pmu(topology, handle))
			return EXIT_FAILED;
		offline = !cspmu_pmu_path(handle);
	}
	if (!offline)
		rank_sockets(topology);
	if (topology->nr_pmus)
		qsort(topology->pmus, topology->nr_pmus, sizeof(*topology->pmus), compare_pmus);
	return EXIT_DONE;
}

struct topology *topology_open(const char *sysfs, const char *board)
{
	struct topology *topology = topology_new(sysfs, board);

	if (!topology || !topology_add_pmus(topology, NULL, NULL))
		return topology;
	topology_free(topology);
	return NULL;
}

void topology_free(struct topology *topology)
{
	if (!topology)
		return;
	for (struct pci_port *port = topology->ports; topology->nr_ports--; port++) {
		for (size_t i = 0; i < port->nr_devices; i++) {
			free(port->devices[i].name);
			free(port->devices[i].path);
		}
		free(port->devices);
		free(port->path);
	}
	for (size_t i = 0; i < topology->nr_pmus; i++)
		if (!topology->pmus[i].model)
			free((void *)topology->pmus[i].events);
	free(topology->ports);
	free(topology->pmus);
	free(topology->sysfs);
	cspmu_set_free(topology->set);
	free(topology);
}

const struct metric_pmu *topology_pcie_pmu(const struct topology *topology, unsigned int target,
					   int socket, int root_complex)
{
	for (size_t i = 0; i < topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &topology->pmus[i];

		if (metric_pmu_serves(pmu, target) && !pmu->generic_fields &&
		    (socket < 0 || pmu->id.socket == socket) && pmu->root_complex == root_complex)
			return pmu;
	}
	return NULL;
}

uint64_t topology_all_ports(const struct metric_pmu *pmu)
{
	const struct cspmu_model_field *ports = cspmu_model_role(pmu->model, CSPMU_ROLE_PORTS);

	return cspmu_model_field_mask(ports) >> ports->low;
}
