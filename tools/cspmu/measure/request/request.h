/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What to measure, and when: the options that the counting commands share, and the plan that they
 * lead to. A command offers those that it lists for getopt.
 *
 *	static const struct option options[] = { REQUEST_LONG_OPTIONS, ... };
 *	struct request request = {};
 *
 *	while ((c = getopt_long(argc, argv, "-:" REQUEST_SHORT_OPTIONS "...", options, NULL)) != -1)
 *		... default: status = request_option(&request, c, argv);
 *	status = request_plan(&request);
 *
 * With that leading "-", getopt hands over words such as "dma" as option 1, and stops at "--" with
 * the command at argv + optind. Functions that return an exit status have printed the reason.
 */
#ifndef CSPMU_MEASURE_REQUEST_REQUEST_H
#define CSPMU_MEASURE_REQUEST_REQUEST_H

#include <getopt.h>

#include "measure/session.h"
#include "metrics/planner.h"
#include "host/topology.h"

enum {
	REQUEST_WORD = 1,
	REQUEST_ALL = 0x2000,
	REQUEST_BANDWIDTH,
	REQUEST_BAR,
	REQUEST_BY,
	REQUEST_CAPACITY,
	REQUEST_CONTROL,
	REQUEST_DEV,
	REQUEST_DURATION,
	REQUEST_INTERVAL_COUNT,
	REQUEST_PORT_MAP,
	REQUEST_RANGE,
	REQUEST_SYSFS,
};

#define REQUEST_SHORT_OPTIONS "e:hI:M:"
/* clang-format off */
#define REQUEST_LONG_OPTIONS						\
	{ "all", no_argument, NULL, REQUEST_ALL },			\
	{ "bandwidth", no_argument, NULL, REQUEST_BANDWIDTH },		\
	{ "bar", required_argument, NULL, REQUEST_BAR },			\
	{ "by", required_argument, NULL, REQUEST_BY },			\
	{ "capacity", required_argument, NULL, REQUEST_CAPACITY },	\
	{ "dev", required_argument, NULL, REQUEST_DEV },			\
	{ "event", required_argument, NULL, 'e' },			\
	{ "help", no_argument, NULL, 'h' },				\
	{ "interval", required_argument, NULL, 'I' },			\
	{ "metric", required_argument, NULL, 'M' },			\
	{ "port-map", required_argument, NULL, REQUEST_PORT_MAP },	\
	{ "range", required_argument, NULL, REQUEST_RANGE },		\
	{ "sysfs", required_argument, NULL, REQUEST_SYSFS }

/* For a command that can end by itself. */
#define REQUEST_END_OPTIONS						\
	{ "duration", required_argument, NULL, REQUEST_DURATION },	\
	{ "interval-count", required_argument, NULL, REQUEST_INTERVAL_COUNT }

/* For a command that can measure a part of a run. */
#define REQUEST_PHASE_SHORT_OPTIONS "D:"
#define REQUEST_PHASE_OPTIONS						\
	{ "control", required_argument, NULL, REQUEST_CONTROL },		\
	{ "delay", required_argument, NULL, 'D' }
/* clang-format on */

/* For --help. */
#define REQUEST_HELP                                                                     \
	"Targets (with none, all of them):\n"                                            \
	"  mem                DRAM and other memory; latency and cache if they fit\n"    \
	"  dma                what PCIe devices read and write, and their latency\n"     \
	"  mmio               what is read from and written to PCIe devices\n"           \
	"  link               links between chips, such as to a GPU or a socket\n"       \
	"\n"                                                                             \
	"What to count:\n"                                                               \
	"  --by KEY,...       a row for each socket, pmu, port, device, src or dst\n"    \
	"  --dev DEVICE       a PCI address, or a block, network, InfiniBand or DRM\n"   \
	"                     name; it can be repeated\n"                                \
	"  --bar N            mmio: only this BAR of the device\n"                       \
	"  --range BASE+SIZE  mmio: only these addresses, such as 0x4000000000+16M\n"    \
	"  --all              add every other metric, even if they must take turns\n"    \
	"  --bandwidth        only bandwidth, which takes few counters\n"                \
	"  -M, --metric NAME  only these metrics; commas and wildcards are allowed\n"    \
	"  -e, --event EVENT  raw events instead of metrics; it can be repeated\n"       \
	"  --capacity RATE    each socket's DRAM capacity, such as 384GB/s, or a file\n" \
	"  --port-map FILE    what cspmu map found (" PORT_MAP_PATH ")\n"                \
	"  --sysfs DIR        read a copy of /sys\n"

#define REQUEST_PHASE_HELP                                                                   \
	"  -D, --delay TIME     start after TIME; a bare number is ms; -1 starts disabled\n" \
	"  --control fifo:CTL[,ACK], --control fd:CTL[,ACK]\n"                               \
	"                       take commands such as enable and disable, as perf does\n"

/**
 * struct request - zero it, then use request_option() or set the first members yourself
 * @targets: CSPMU_MEM and so on; 0 for all of them, and the clocks
 * @latency: add the latencies and cache metrics for which the default set has no counters
 * @all: --all
 * @bandwidth_only: --bandwidth
 * @by: --by, as BY_*
 * @lenient: do not refuse a key of @by that splits nothing here, and let BY_DEVICE fall back on
 *	ports, or on whole PMUs, where devices cannot be placed
 * @whole_pmus: let BY_DEVICE only name the devices of each PMU, which takes no more counters
 * @offline: open no event, not even to find the number of counters
 * @board: plan for this board, not for this machine; it implies @offline
 * @sysfs: --sysfs, or NULL
 * @port_map: --port-map, or NULL
 * @bar: --bar, or NULL
 * @range: --range, or NULL
 * @devices: each --dev
 * @nr_devices: how many
 * @patterns: each name of -M
 * @nr_patterns: how many
 * @events: each -e
 * @nr_events: how many
 * @capacity: --capacity, or NULL
 * @timing: -I, --duration, --interval-count, -D and --control
 * @help: --help
 * @topology: set by request_plan()
 * @plan: set by request_plan()
 * @scopes: private
 */
struct request {
	unsigned int targets;
	bool latency;
	bool all;
	bool bandwidth_only;
	unsigned int by;
	bool lenient;
	bool whole_pmus;
	bool offline;
	const char *board;
	const char *sysfs;
	const char *port_map;
	const char *bar;
	const char *range;
	char **devices;
	size_t nr_devices;
	char **patterns;
	size_t nr_patterns;
	char **events;
	size_t nr_events;
	const char *capacity;
	struct session_timing timing;
	bool help;
	struct topology *topology;
	struct plan *plan;
	struct scopes *scopes;
};

/* Take one result of getopt, with optarg. Any option that is not ours is a usage error. */
int request_option(struct request *request, int option, char **argv);
/* "mem" for CSPMU_MEM, and so on; NULL unless @bit is one target. */
const char *request_target_name(unsigned int bit);
/* Look at the machine and make a new plan, with at least one event. Returns an exit status. */
int request_plan(struct request *request);
/* An idle link may slow down to save power: raise the plan's link speeds to what they are now. */
void request_refresh_links(struct request *request);
/* A timer to poll, and at last to close, for request_follow_links(); -1 if there are no links. */
int request_watch_links(const struct request *request);
/* Refresh the links if polling has found that timer ready. */
void request_follow_links(struct request *request, const struct pollfd *timer);
void request_free(struct request *request);

#endif
