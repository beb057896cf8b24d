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

static int describe_coresight(struct metric_pmu *pmu, struct cspmu_error *error)
{
	struct cspmu_support support;

	if (cspmu_pmu_support(pmu->handle, &support, error))
		return -1;
	pmu->root_complex = cspmu_pmu_root_complex(pmu->handle);
	pmu->identifier = cspmu_pmu_identifier(pmu->handle);
	pmu->counters = support.resources.counters;
	/* Only our driver says how many counters there are. */
	pmu->id.runs_on = pmu->counters;
	pmu->no_cycles = !support.resources.cycle_counter;
	pmu->windows = support.resources.windows;
	pmu->generic_fields = support.raw_registers;
	pmu->lacking = support.lacking;
	pmu->logs_filter_turns = support.logs_filter_turns;
	/* A driver leaves a filter that it does not know at zero, which mostly counts nothing. */
	if (!pmu->lacking || pmu->model->metrics->all_ports_without_field)
		pmu->metrics = pmu->model->metrics;
	return 0;
}

static int add_pmu(struct topology *topology, struct cspmu_pmu *handle)
{
	struct metric_pmu pmu = { .id.name = (char *)cspmu_pmu_name(handle),
				  .handle = handle,
				  .root_complex = -1 };
	const struct cspmu_companion *companion = cspmu_pmu_companion(handle);
	struct cspmu_error error;

	if (!companion && !cspmu_pmu_is_coresight(handle))
		return EXIT_DONE;
	if (cspmu_pmu_identify(handle, &error))
		return fail_error(NULL, &error);
	pmu.id.type = cspmu_pmu_type(handle);
	pmu.id.socket = cspmu_pmu_socket(handle);
	pmu.model = cspmu_pmu_model(handle);
	if (companion) {
		pmu.metrics = &companion->metrics;
		pmu.counters = companion->counters;
	}
	if (pmu.model ? describe_coresight(&pmu, &error) : cspmu_pmu_load(handle, &error))
		return fail_error(NULL, &error);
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
