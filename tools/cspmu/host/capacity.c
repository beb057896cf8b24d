// SPDX-License-Identifier: GPL-2.0-only
/* Choosing among the sources of capacity, and giving the figures to a plan. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capacity.h"
#include "common/message.h"
#include "common/rate.h"
#include "cspmu-tools.h"
#include "hmat.h"
#include "sockets.h"

/* "384GB/s" has a slash too, so a path is what does not start as a number does. */
static bool names_file(const char *option)
{
	if (option[0] == '/' || !strncmp(option, "./", 2) || !strncmp(option, "../", 3))
		return true;
	return !strchr("0123456789.+- ", option[0]) && !access(option, F_OK);
}

static int take_rate(struct capacities *capacities, const char *option)
{
	uint64_t rate;
	const char *fault = parse_rate(option, &rate);

	if (fault)
		return fail_usage(
			"--capacity takes a rate such as 384GB/s, or a file, not \"%s\": %s",
			option, fault);
	capacities_add(capacities, CAPACITY_DRAM, EVERY_SOCKET, rate, CAPACITY_FROM_OPTION);
	return EXIT_DONE;
}

static bool is_offline_board(const struct topology *topology)
{
	return cspmu_set_count(topology->set) && !cspmu_pmu_path(cspmu_set_pmu(topology->set, 0));
}

int capacities_find(struct capacities *capacities, const struct topology *topology,
		    const char *option, const char *path)
{
	int sockets = count_sockets(topology);

	*capacities = (struct capacities){};
	if (option && names_file(option)) {
		if (access(option, F_OK))
			return fail("cannot read %s: %m", option);
		if (capacity_file_read(capacities, option, sockets, CAPACITY_FROM_OPTION))
			return EXIT_FAILED;
		if (!capacities->count)
			return fail("%s gives no capacity; write a line such as 384GB/s", option);
	} else if (option && take_rate(capacities, option)) {
		return EXIT_USAGE;
	}
	if (is_offline_board(topology))
		return EXIT_DONE;
	if (path && capacity_file_read(capacities, path, sockets, CAPACITY_FROM_FILE))
		warning("until %s is mended, only --capacity gives a capacity", path);
	else
		hmat_read(capacities, topology);
	return EXIT_DONE;
}

static void set_capacity(struct plan *plan, const char *metric, const struct capacity *capacity,
			 int sockets)
{
	for (int socket = 0; socket < sockets; socket++)
		if (capacity->socket == socket || capacity->socket == EVERY_SOCKET)
			plan_set_capacity(plan, metric, socket, capacity->rate, capacity->source);
}

int capacity_add_to_plan(struct plan *plan, const struct topology *topology, const char *option)
{
	static const char *const directions[] = { "read", "write" };
	int sockets = count_sockets(topology), status;
	struct capacities capacities;

	if (!plan->nr_meters)
		return option ? fail_usage("--capacity applies to metrics, not to -e") : EXIT_DONE;
	status = capacities_find(&capacities, topology, option, CAPACITY_PATH);
	for (size_t i = 0; i < capacities.count; i++) {
		const struct capacity *capacity = &capacities.items[i];

		if (!strcmp(capacity->name, CAPACITY_DRAM)) {
			set_capacity(plan, DRAM_TOTAL, capacity, sockets);
			continue;
		}
		for (size_t j = 0; j < ARRAY_SIZE(directions); j++) {
			char *metric = xasprintf("%s_%s", capacity->name, directions[j]);

			set_capacity(plan, metric, capacity, sockets);
			free(metric);
		}
	}
	capacities_free(&capacities);
	return status;
}
