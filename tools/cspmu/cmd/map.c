// SPDX-License-Identifier: GPL-2.0-only
/*
 * cspmu map: where root ports do not tell their numbers, find a device's from the traffic that a
 * command causes.
 *
 * A counter for each of ten ports would need multiplexing, and could miss a short load. Instead each
 * port is in the masks of two out of five counters, and no two ports in the same two. One busy port
 * then raises just its pair, equally; a second one would raise a third counter.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "common/message.h"
#include "measure/session.h"
#include "metrics/cells.h"
#include "host/checks/diagnosis.h"
#include "measure/request/request.h"
#include "host/portmap.h"

#define CODE_COUNTERS 5
/* After those, one counter watches the memory that they do not: remote, or with --remote local. */
#define PMU_EVENTS (CODE_COUNTERS + 1)

#define QUIET_NS (500 * NS_PER_MS)
/* A rise must be this many bytes, and this many times any other change, and double the traffic. */
#define LEAST_BYTES 1e6
#define CLEAR_FACTOR 10

enum {
	OPTION_REMOTE = 0x100,
};

struct map {
	struct request request;
	const char *device;
	char **command;
	bool remote;
	bool dry_run;
	const struct pci_port *port;
	double coverage; /* the least share of a measurement for which a PMU was ours */
};

static const char help[] =
	"Usage: cspmu map DEVICE [OPTION...] -- COMMAND...\n"
	"Find which port a device is on, for \"cspmu stat --dev\" on a chip that does not\n"
	"say. COMMAND must load that device alone. The port whose traffic rises goes into\n"
	"the port map, marked as inferred. If the evidence is unclear, nothing is written.\n"
	"\n"
	"  --port-map FILE  the map to update (" PORT_MAP_PATH ")\n"
	"  --remote         the command's memory is on another socket than the device\n"
	"  -n, --dry-run    print the finding, and write nothing\n"
	"\n"
	"Examples:\n"
	"  cspmu map nvme0 -- dd if=/dev/nvme0n1 of=/dev/null bs=1M count=4096 iflag=direct\n"
	"  cspmu map eth0 -- iperf3 -c peer -t 3\n";

static int take_option(struct map *map, int option, char **argv)
{
	switch (option) {
	case REQUEST_WORD:
		if (map->device)
			return fail_usage("name one device, and put -- before the command");
		map->device = optarg;
		return EXIT_DONE;
	case 'n':
		map->dry_run = true;
		return EXIT_DONE;
	case OPTION_REMOTE:
		map->remote = true;
		return EXIT_DONE;
	default:
		return request_option(&map->request, option, argv);
	}
}

static int parse_options(struct map *map, int argc, char **argv)
{
	static const struct option options[] = {
		{ "dry-run", no_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{ "port-map", required_argument, NULL, REQUEST_PORT_MAP },
		{ "remote", no_argument, NULL, OPTION_REMOTE },
		{ "sysfs", required_argument, NULL, REQUEST_SYSFS },
		{},
	};
	int option, status = EXIT_DONE;

	while (!status && !map->request.help &&
	       (option = getopt_long(argc, argv, "-:hn", options, NULL)) != -1)
		status = take_option(map, option, argv);
	if (status || map->request.help)
		return status;
	map->command = argv + optind;
	if (!map->device || !*map->command)
		return fail_usage(
			"give a device, then -- and a command that loads it; see \"cspmu map --help\"");
	return EXIT_DONE;
}

/* The counters whose masks hold a port, as a mask. */
static unsigned int pair_of(int port)
{
	unsigned int pair = 0;

	while (port >= 0)
		port -= __builtin_popcount(++pair) == 2;
	return pair;
}

static void add_event(struct plan *plan, const struct metric_pmu *pmu, bool remote, uint64_t ports)
{
	/* One group for each PMU: beside another user, its counters still see the same moments. */
	plan_add_named_event(plan, pmu, remote ? pmu->metrics->all_remote : pmu->metrics->all_local,
			     &(struct event_filters){ .ports = ports },
			     !(plan->nr_events % PMU_EVENTS));
}

static struct plan *make_plan(const struct map *map)
{
	const struct topology *topology = map->request.topology;
	struct plan *plan = plan_new();

	for (size_t i = 0; i < topology->nr_pmus; i++) {
		const struct metric_pmu *pmu = &topology->pmus[i];

		if (!pmu->metrics || !pmu->metrics->all_local)
			continue;
		for (int counter = 0; counter < CODE_COUNTERS; counter++) {
			uint64_t ports = 0;

			for (int port = 0; metric_pmu_all_ports(pmu) >> port; port++)
				ports |= (uint64_t)(pair_of(port) >> counter & 1) << port;
			add_event(plan, pmu, map->remote, ports);
		}
		add_event(plan, pmu, !map->remote, metric_pmu_all_ports(pmu));
	}
	return plan;
}

/* Count for @timing or @command, giving each event's rate. A signal is a failure. */
static int measure(struct map *map, struct session_timing timing, char **command, double *rates,
		   double *seconds)
{
	const struct plan *plan = map->request.plan;
	struct session *session = session_open(plan, map->request.sysfs);
	const struct session_command load = { .words = command };
	int status =
		session ? session_start(session, &timing, command ? &load : NULL) : EXIT_FAILED;
	int own;

	if (!status) {
		const struct session_interval *interval;

		while (session_wait(session, NULL, 0) != SESSION_END)
			;
		interval = session_read(session);
		for (size_t i = 0; i < plan->nr_events; i++) {
			const struct plan_count *count = &interval->counts[i];

			rates[i] = 1e9 * count->count / (double)count->running_ns;
			map->coverage =
				fmin(map->coverage, (double)count->running_ns / count->enabled_ns);
		}
		*seconds = (double)interval->time_ns / NS_PER_S;
		if (interval->time_ns < timing.duration_ns)
			status = fail("interrupted, so nothing was written");
	}
	own = session_close(session);
	if (own)
		note("%s ended with status %d, so nothing was written", *map->command, own);
	return status ?: own;
}

static int refuse(const struct map *map, const char *reason)
{
	return fail("cannot tell which port %s is on: %s. Nothing was written.", map->device,
		    reason);
}

static int refuse_shared(const struct map *map)
{
	char *reason = xasprintf(
		"another program, such as cspmu export or perf, shared the counters, so the ports were watched for only %.0f%% of the time; stop it, or keep the load up for longer",
		floor(100 * map->coverage));
	int status = refuse(map, reason);

	free(reason);
	return status;
}

static int record(const struct map *map, int socket, int number, double rise)
{
	const struct topology *topology = map->request.topology;
	const struct metric_pmu *pmu = topology_pcie_pmu(topology, CSPMU_DMA, socket, -1);
	const char *path = map->request.port_map ?: PORT_MAP_PATH;
	bool agrees = map->port->dma == pmu && map->port->number == number;
	char rate[METRIC_VALUE_SIZE];

	for (size_t i = 0; i < topology->nr_ports; i++) {
		const struct pci_port *port = &topology->ports[i];

		if (port != map->port && port->dma == pmu && port->number == number)
			return fail(
				"traffic rose on port %d of socket %d, which %s gives to root port %s; load %s alone, or remove that line",
				number, socket, path, port->address, map->device);
	}
	if (map->port->dma && !map->port->inferred && !agrees)
		return fail(
			"traffic rose on port %d of socket %d, but %s says port %d of socket %d, and that was not inferred; remove the line if it is wrong",
			number, socket, path, map->port->number, map->port->dma->id.socket);
	if (!agrees && !map->dry_run && port_map_store(topology, path, map->port, pmu, number))
		return EXIT_FAILED;
	/* Standard output is the command's. */
	fprintf(stderr,
		"Root port %s is port %d of socket %d (inferred: its traffic rose by %s).\n",
		map->port->address, number, socket,
		metric_format_value(rate, CSPMU_FORMULA_BANDWIDTH, rise));
	if (!map->dry_run)
		note(agrees ? "%s says so already" : "written to %s", path);
	return EXIT_DONE;
}

static int judge(const struct map *map, const double *before, const double *during, double seconds)
{
	const struct plan *plan = map->request.plan;
	double most = 0, elsewhere = 0;
	unsigned int pair = 0;
	size_t top = 0;
	int number = 0;
	bool weak;

	for (size_t i = 0; i < plan->nr_events; i++) {
		double rise = during[i] - before[i];

		if (isnan(rise))
			return refuse_shared(map);
		if (i % PMU_EVENTS == CODE_COUNTERS) {
			elsewhere = MAX(elsewhere, rise);
		} else if (rise > most) {
			most = rise;
			top = i;
		}
	}
	weak = most * seconds < LEAST_BYTES || most < before[top];
	if (elsewhere > CLEAR_FACTOR * most && elsewhere * seconds >= LEAST_BYTES)
		return refuse(map,
			      map->remote ?
				      "the traffic went to local memory; leave out --remote" :
				      "the traffic went to another socket's memory; add --remote");
	if (weak && map->coverage < 1)
		return refuse_shared(map);
	if (weak)
		return refuse(
			map,
			"no port's traffic rose clearly; load the device harder, or stop other work");
	for (size_t i = 0; i < plan->nr_events; i++) {
		double rise = during[i] - before[i];

		if (i % PMU_EVENTS == CODE_COUNTERS || fabs(rise) <= most / CLEAR_FACTOR)
			continue;
		/* Anything but the top counter's partner spoils the pair. */
		pair |= i / PMU_EVENTS == top / PMU_EVENTS && rise > most / 2 ?
				1U << i % PMU_EVENTS :
				~0U;
	}
	if (__builtin_popcount(pair) != 2)
		return refuse(map, "the traffic of several ports changed; load this device alone");
	while (pair_of(number) != pair)
		number++;
	return record(map, plan->pmus[plan->events[top].pmu].socket, number, most);
}

static int find_port(struct map *map)
{
	const struct source source = { .sysfs = map->request.sysfs };
	struct topology *topology = topology_open(source.sysfs, NULL);
	double *before, *during, seconds = 0;
	int status;

	map->request.topology = topology;
	if (!topology || source_need_coresight(&source, topology->set))
		return EXIT_FAILED;
	if (!port_map_applies(topology))
		return fail(
			"this machine needs no port map: \"cspmu stat --dev\" asks the root ports, where PMUs watch them");
	if (topology_scan_pci(topology, map->request.port_map) ||
	    !topology_find_device(topology, map->device, &map->port))
		return EXIT_FAILED;
	map->request.plan = make_plan(map);
	before = xcalloc(map->request.plan->nr_events, sizeof(*before));
	during = xcalloc(map->request.plan->nr_events, sizeof(*during));
	status = measure(map, (struct session_timing){ .duration_ns = QUIET_NS }, NULL, before,
			 &seconds);
	if (!status)
		status = measure(map, (struct session_timing){}, map->command, during, &seconds);
	if (!status)
		status = judge(map, before, during, seconds);
	free(before);
	free(during);
	return status;
}

static int map_main(int argc, char **argv)
{
	struct map map = { .coverage = 1 };
	int status = parse_options(&map, argc, argv);

	if (map.request.help)
		fputs(help, stdout);
	else if (!status)
		status = find_port(&map);
	request_free(&map.request);
	return status;
}

COMMAND(map, 60, map_main, "find which PCIe port a device is on");
