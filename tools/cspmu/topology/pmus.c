// SPDX-License-Identifier: GPL-2.0-only
/* Finding the machine's PMUs, what they are, and which socket each is on. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "sockets.h"
#include "source.h"
#include "sysfs.h"
#include "topology.h"

/* Their drivers give every event a counter of its own. */
#define COMPANION_COUNTERS 16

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

/* The model's first filter that the PMU's driver does not have, or NULL. */
static const struct cspmu_model_field *find_lacking(const struct cspmu_model *model,
						    const char *path)
{
	for (const struct cspmu_model_field *field = model->fields + 1; field->name; field++) {
		char file[64];

		/* Of two names for the same bits, only the first is ever used. */
		if (field->word == field[-1].word && field->low == field[-1].low)
			continue;
		snprintf(file, sizeof(file), "format/%s", field->name);
		if (!sysfs_exists(path, file))
			return field;
	}
	return NULL;
}

/*
 * The kernel's driver, depending on its age, knows the model, passes raw values to the filter
 * registers, or drops filters in silence. A filter that is left at zero counts nothing.
 */
static void describe_foreign_driver(struct metric_pmu *pmu, const char *path)
{
	const struct cspmu_model *model = pmu->model;

	if (sysfs_exists(path, "format/filter") &&
	    (!(model->registers & CSPMU_HAS_FILTER2) || sysfs_exists(path, "format/filter2"))) {
		pmu->generic_fields = true;
		pmu->windows = 0;
		return;
	}
	pmu->lacking = find_lacking(model, path);
	if (pmu->lacking && !model->metrics->all_ports_without_field)
		pmu->metrics = NULL;
	pmu->logs_filter_turns = !pmu->lacking && cspmu_model_role(model, CSPMU_ROLE_DEVICE);
}

static void describe_coresight(struct metric_pmu *pmu, const struct cspmu_pmu *handle)
{
	const struct cspmu_model *model = cspmu_pmu_model(handle);
	const char *path = cspmu_pmu_path(handle);

	pmu->root_complex = cspmu_pmu_root_complex(handle);
	pmu->identifier = cspmu_pmu_identifier(handle);
	pmu->model = model;
	pmu->metrics = model->metrics;
	pmu->events = model->events;
	pmu->windows = model->windows.count;
	if (!path)
		return;
	pmu->counters = MAX(0, (int)sysfs_number(path, "caps/counters", 0));
	pmu->no_cycles = !sysfs_exists(path, "events/cycles");
	if (pmu->windows)
		pmu->windows = sysfs_number(path, "caps/windows", pmu->windows);
	if (!pmu->counters && cspmu_model_chip(model) != &cspmu_generic)
		describe_foreign_driver(pmu, path);
}

static int add_pmu(struct topology *topology, struct cspmu_pmu *handle)
{
	struct metric_pmu pmu = { .id.name = (char *)cspmu_pmu_name(handle), .root_complex = -1 };
	const struct cspmu_companion *companion = cspmu_pmu_companion(handle);
	struct cspmu_error error;

	if (!companion && !cspmu_pmu_is_coresight(handle))
		return EXIT_DONE;
	if (cspmu_pmu_identify(handle, &error))
		return fail_error(NULL, &error);
	pmu.id.type = cspmu_pmu_type(handle);
	pmu.id.socket = cspmu_pmu_socket(handle);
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

/*
 * GPU memory is never ruled out: nothing that firmware must provide tells of it. CXL is, without the
 * table of its host bridges.
 */
static void rule_out_memories(struct topology *topology, size_t nr_packages, bool offline)
{
	unsigned int absent = nr_packages > 1 ? 0 : CSPMU_NEEDS_SOCKETS;

	if (offline || !sysfs_exists(topology->sysfs, "firmware/acpi/tables/CEDT"))
		absent |= CSPMU_NEEDS_CXL;
	for (size_t i = 0; i < topology->nr_pmus; i++)
		if (topology->pmus[i].id.socket > 0)
			absent &= ~CSPMU_NEEDS_SOCKETS;
	for (size_t i = 0; i < topology->nr_pmus; i++)
		topology->pmus[i].absent = absent;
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
	rule_out_memories(topology, offline ? 0 : rank_sockets(topology), offline);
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
