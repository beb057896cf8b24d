// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the loads and the size of their buffers, and running them. */
#include <inttypes.h>
#include <stdlib.h>

#include "calibration.h"
#include "common/message.h"
#include "comparison.h"
#include "host/hmat.h"
#include "resources.h"
#include "room.h"

#define MIB (UINT64_C(1) << 20)
/*
 * Caches can serve no more of a buffer than their own size on each pass: 3% at the size that we
 * want, and 12% at the least.
 */
#define WANTED_TIMES_CACHES 32
#define WANTED_BYTES (1024 * MIB)
#define LEAST_TIMES_CACHES 8

/* What every load needs. @comparison is NULL if nothing can be counted. */
struct calibrator {
	const struct calibration_options *options;
	struct calibration *calibration;
	struct resources resources;
	struct comparison *comparison;
	struct capacities ratings;
};

/* Half of the room is left to whatever else runs. Gives 0 after printing why there is no size. */
static uint64_t choose_size(const struct calibrator *calibrator, const struct load_row *row,
			    const struct id_list *nodes)
{
	uint64_t caches = calibrator->resources.sockets[row->socket].cache_bytes;
	uint64_t least = MAX(LEAST_TIMES_CACHES * caches, LEAST_BUFFER_BYTES);
	uint64_t asked = calibrator->options->size;
	struct memory_room room = find_memory_room(nodes);
	uint64_t size = MIN(MAX(WANTED_TIMES_CACHES * caches, WANTED_BYTES), room.bytes / 2);

	if (asked ? asked <= room.bytes / 10 * 9 : size >= least)
		return asked ?: size;
	note("socket %d needs %" PRIu64 " MiB of %s memory%s, but %s leaves %" PRIu64 " MiB",
	     row->socket, (asked ? asked / 9 * 10 : 2 * least) / MIB, memory_names[row->memory],
	     asked ? " for this --size" : " to get past its caches", room.limit, room.bytes / MIB);
	return 0;
}

/* A CPU takes its own node if that is among @nodes, as with a socket that is split into several. */
static struct load *place_load(const struct resources *resources, int socket,
			       const struct id_list *nodes, uint64_t size)
{
	const struct socket_resources *own = &resources->sockets[socket];
	struct load_place *places = xcalloc(own->nr_cpus, sizeof(*places));
	struct load *load;

	for (size_t i = 0; i < own->nr_cpus; i++) {
		places[i] = own->cpus[i];
		if (resources->one_node)
			places[i].node = -1;
		else if (!id_list_has(nodes, places[i].node))
			places[i].node = nodes->ids[i % nodes->count];
	}
	load = load_new(places, own->nr_cpus, size);
	free(places);
	return load;
}

static int load_memory(struct calibrator *calibrator, struct load_row row,
		       const struct id_list *nodes)
{
	const struct socket_resources *own = &calibrator->resources.sockets[row.socket];
	struct calibration *calibration = calibrator->calibration;
	uint64_t size = choose_size(calibrator, &row, nodes);
	struct load *load =
		size ? place_load(&calibrator->resources, row.socket, nodes, size) : NULL;

	if (!load)
		return EXIT_FAILED;
	row.cpus = own->nr_cpus;
	row.socket_cpus = own->nr_online;
	row.buffer = load_size(load);
	row.cached = size < LEAST_TIMES_CACHES * own->cache_bytes;
	for (row.kind = 0; row.kind < LOAD_KINDS; row.kind++) {
		if (calibrator->comparison)
			comparison_begin(calibrator->comparison);
		if (load_run(load, row.kind, calibrator->options->ns, &row.result))
			break;
		*ARRAY_APPEND(calibration->loads, calibration->nr_loads) = row;
		if (calibrator->comparison)
			comparison_end(calibrator->comparison, calibration);
	}
	load_free(load);
	return row.kind == LOAD_KINDS ? EXIT_DONE : EXIT_FAILED;
}

/* Other memory is loaded only to test formulas, so a failure there is printed and passed over. */
static void load_other_memory(struct calibrator *calibrator, int socket)
{
	const struct resources *resources = &calibrator->resources;
	const struct id_list *gpu_nodes = &resources->sockets[socket].gpu_nodes;
	struct load_row row = { socket, MEMORY_REMOTE };

	for (size_t step = 1; step < resources->nr_sockets; step++) {
		const struct id_list *nodes;

		row.memory_socket = (int)((socket + step) % resources->nr_sockets);
		nodes = &resources->sockets[row.memory_socket].dram_nodes;
		if (nodes->count) {
			load_memory(calibrator, row, nodes);
			break;
		}
	}
	if (gpu_nodes->count && comparison_covers(calibrator->comparison, MEMORY_GPU))
		load_memory(calibrator, (struct load_row){ socket, MEMORY_GPU, socket }, gpu_nodes);
}

static int load_socket(struct calibrator *calibrator, int socket)
{
	const struct socket_resources *own = &calibrator->resources.sockets[socket];
	const struct capacity *rating = capacities_get(&calibrator->ratings, CAPACITY_DRAM, socket);
	struct load_row row = { socket, MEMORY_DRAM, socket, .partial = own->lacks_dram_node,
				.rated = rating ? rating->rate : 0 };

	if (!own->nr_cpus || !own->dram_nodes.count) {
		note("socket %d is left out: it has no %s that this process may use", socket,
		     own->nr_cpus ? "memory" : "CPU");
		return EXIT_DONE;
	}
	if (load_memory(calibrator, row, &own->dram_nodes))
		return EXIT_FAILED;
	if (calibrator->comparison)
		load_other_memory(calibrator, socket);
	return EXIT_DONE;
}

/* Beside CXL memory, a node without CPUs need not be a GPU's. */
static struct comparison *open_comparison(const struct topology *topology,
					  const struct resources *resources)
{
	bool present[MEMORY_KINDS] = { true, resources->nr_sockets > 1 };

	for (size_t i = 0; topology->nr_pmus && i < resources->nr_sockets; i++)
		if (resources->sockets[i].gpu_nodes.count &&
		    topology->pmus->absent & CSPMU_NEEDS_CXL)
			present[MEMORY_GPU] = true;
	return comparison_open(topology, present);
}

int calibration_run(struct calibration *calibration, const struct calibration_options *options)
{
	struct calibrator calibrator = { options, calibration };
	struct topology *topology = topology_open(NULL, NULL);
	int status = topology ? resources_find(&calibrator.resources, topology) : EXIT_FAILED;

	*calibration = (struct calibration){};
	if (!status) {
		hmat_read(&calibrator.ratings, topology);
		calibrator.comparison = open_comparison(topology, &calibrator.resources);
	}
	if (!status && (calibrator.comparison || !options->only_to_compare))
		for (size_t socket = 0; socket < calibrator.resources.nr_sockets; socket++)
			status |= load_socket(&calibrator, (int)socket);
	comparison_close(calibrator.comparison);
	capacities_free(&calibrator.ratings);
	resources_free(&calibrator.resources);
	topology_free(topology);
	return status ?: calibration->nr_loads ? EXIT_DONE : EXIT_FAILED;
}
