/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What to measure, and when: the options that the counting commands share, and the plan that they
 * lead to. A command offers those that it lists for getopt.
 *
 *	static const struct option options[] = { TARGET_LONG_OPTIONS, ... };
 *	struct target target = {};
 *
 *	while ((c = getopt_long(argc, argv, "-:" TARGET_SHORT_OPTIONS "...", options, NULL)) != -1)
 *		... default: status = target_option(&target, c, argv);
 *	status = target_plan(&target);
 *
 * With that leading "-", getopt hands over words such as "dma" as option 1, and stops at "--" with
 * the command at argv + optind. Functions that return an exit status have printed the reason.
 */
#ifndef CSPMU_TARGET_H
#define CSPMU_TARGET_H

#include <getopt.h>

#include "counting/session.h"
#include "metrics/planner.h"
#include "topology/topology.h"

enum {
	TARGET_WORD = 1,
	TARGET_ALL = 0x2000,
	TARGET_BANDWIDTH,
	TARGET_BAR,
	TARGET_BY,
	TARGET_DEV,
	TARGET_DURATION,
	TARGET_INTERVAL_COUNT,
	TARGET_PORT_MAP,
	TARGET_RANGE,
	TARGET_SYSFS,
};

#define TARGET_SHORT_OPTIONS "e:hI:M:"
/* clang-format off */
#define TARGET_LONG_OPTIONS						\
	{ "all", no_argument, NULL, TARGET_ALL },			\
	{ "bandwidth", no_argument, NULL, TARGET_BANDWIDTH },		\
	{ "bar", required_argument, NULL, TARGET_BAR },			\
	{ "by", required_argument, NULL, TARGET_BY },			\
	{ "dev", required_argument, NULL, TARGET_DEV },			\
	{ "event", required_argument, NULL, 'e' },			\
	{ "help", no_argument, NULL, 'h' },				\
	{ "interval", required_argument, NULL, 'I' },			\
	{ "metric", required_argument, NULL, 'M' },			\
	{ "port-map", required_argument, NULL, TARGET_PORT_MAP },	\
	{ "range", required_argument, NULL, TARGET_RANGE },		\
	{ "sysfs", required_argument, NULL, TARGET_SYSFS }

/* For a command that can end by itself. */
#define TARGET_END_OPTIONS						\
	{ "duration", required_argument, NULL, TARGET_DURATION },	\
	{ "interval-count", required_argument, NULL, TARGET_INTERVAL_COUNT }
/* clang-format on */

/* For --help. */
#define TARGET_HELP                                                                    \
	"Targets (with none, all of them):\n"                                          \
	"  mem                DRAM and other memory; latency and cache if they fit\n"  \
	"  dma                what PCIe devices read and write, and their latency\n"   \
	"  mmio               what is read from and written to PCIe devices\n"         \
	"  link               NVLink-C2C, CNVLink and other links between chips\n"     \
	"\n"                                                                           \
	"What to count:\n"                                                             \
	"  --by KEY,...       a row for each socket, pmu, port, device, src or dst\n"  \
	"  --dev DEVICE       a PCI address, or a block, network, InfiniBand or DRM\n" \
	"                     name; it can be repeated\n"                              \
	"  --bar N            mmio: only this BAR of the device\n"                     \
	"  --range BASE+SIZE  mmio: only these addresses, such as 0x4000000000+16M\n"  \
	"  --all              add every other metric, even if they must take turns\n"  \
	"  --bandwidth        only bandwidth, which takes few counters\n"              \
	"  -M, --metric NAME  only these metrics; commas and wildcards are allowed\n"  \
	"  -e, --event EVENT  raw events instead of metrics; it can be repeated\n"     \
	"  --port-map FILE    Grace's port map (" PORT_MAP_PATH ")\n"                  \
	"  --sysfs DIR        read a copy of /sys\n"

/**
 * struct target - zero it, then use target_option() or set the first members yourself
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
 * @timing: -I, --duration and --interval-count
 * @help: --help
 * @topology: set by target_plan()
 * @plan: set by target_plan()
 * @scopes: private
 */
struct target {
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
	struct session_timing timing;
	bool help;
	struct topology *topology;
	struct plan *plan;
	struct scopes *scopes;
};

/* Take one result of getopt, with optarg. Any option that is not ours is a usage error. */
int target_option(struct target *target, int option, char **argv);
/* Look at the machine and make a new plan, with at least one event. Returns an exit status. */
int target_plan(struct target *target);
/* An idle link may slow down to save power: raise the plan's link speeds to what they are now. */
void target_refresh_links(struct target *target);
/* A timer that is ready whenever that is due, to be read and closed; -1 if there are no links. */
int target_watch_links(const struct target *target);
void target_free(struct target *target);

#endif
