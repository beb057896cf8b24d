/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A plan says which events to count, in which groups, and how their counts become metrics. It is
 * plain data that stands alone: given its text and the counts, another machine computes the same
 * rows. Nothing in this folder reads a file or opens an event.
 *
 * planner.h makes a plan from a request, and table.h makes rows of metrics from a plan and counts.
 */
#ifndef METRICS_PLAN_H
#define METRICS_PLAN_H

#include "common/util.h"
#include "models/model.h"

/* What tells the rows of one metric apart. The socket always does. */
#define BY_SOCKET 0x1U
#define BY_PMU 0x2U
#define BY_PORT 0x4U
#define BY_DEVICE 0x8U
#define BY_SRC 0x10U
#define BY_DST 0x20U
#define BY_ANY 0x3fU

/**
 * struct plan_pmu - a PMU that the plan counts on
 * @name: its sysfs name
 * @type: perf_event_attr.type
 * @socket: the rank of its socket, or -1
 * @runs_on: its counters go on while perf moves its events to another CPU, as under our driver.
 *	A plan's text leaves this out.
 */
struct plan_pmu {
	char *name;
	uint32_t type;
	int socket;
	bool runs_on;
};

/**
 * struct plan_event - one event to open
 * @pmu: index in plan.pmus
 * @leads: it starts a group, which runs up to the next event that does
 * @config: config, config1 and config2
 * @text: the event as perf would take it, such as "nvidia_scf_pmu_0/cmem_rd_data/"
 * @name: what to call it in raw counts
 */
struct plan_event {
	size_t pmu;
	bool leads;
	struct cspmu_config config;
	char *text;
	char *name;
};

/**
 * struct plan_metric - a metric that the plan yields
 * @name: such as "dma_read"
 * @formula: its kind, which also gives its unit
 * @confirmed: its formula is more than a guess
 * @apart: values of different PMUs are never combined
 * @basis: why we believe the formula
 * @help: one line
 */
struct plan_metric {
	char *name;
	enum cspmu_formula formula;
	bool confirmed;
	bool apart;
	char *basis;
	char *help;
};

/**
 * struct plan_place - which traffic is meant; -1 or NULL where that is not narrowed
 * @port: the bit of the port mask
 * @device: a PCI address; several joined by "+" if the hardware cannot tell them apart; or "other"
 *	for the rest of the PMU's traffic
 * @device_name: such as "nvme0"
 * @range: addresses, as "0x4000000000+0x1000000"
 * @src: where it comes from, such as "cpu"
 * @dst: where it goes, such as "dram"
 * @inferred: the device's port is known only from "cspmu map"
 * @link: the bytes a second that the PCIe link carries in each direction, or 0
 */
struct plan_place {
	int port;
	const char *device;
	const char *device_name;
	const char *range;
	const char *src;
	const char *dst;
	bool inferred;
	uint64_t link;
};

#define PLACE_OTHER "other"
#define PLACE_ANYWHERE ((struct plan_place){ .port = -1 })

/**
 * struct plan_meter - one metric, measured at one place of one PMU
 * @metric: index in plan.metrics
 * @terms: indexes in plan.events, as many as the formula has, and all in one group
 * @place: the place; the plan owns its strings
 * @factor: the bytes in each count of a bandwidth
 * @may_overcount: it is an upper bound of the traffic that the metric means
 * @within_other: the same PMU's meter of the device "other" sees this traffic too
 *
 * The meters of a metric see different traffic and can be added, except those with @within_other.
 */
struct plan_meter {
	size_t metric;
	size_t terms[CSPMU_METRIC_TERMS];
	struct plan_place place;
	unsigned int factor;
	bool may_overcount;
	bool within_other;
};

/* The metric that a socket's DRAM capacity is the ceiling of. */
#define DRAM_TOTAL "dram_total"

/* Recordings store these numbers. */
enum capacity_source {
	CAPACITY_FROM_OPTION,
	CAPACITY_FROM_FILE,
	CAPACITY_FROM_FIRMWARE,
	CAPACITY_SOURCES,
};

/**
 * struct plan_capacity - the most that one bandwidth of one socket can reach
 * @metric: index in plan.metrics
 * @socket: the rank of the socket
 * @rate: in bytes a second; never 0
 * @source: who says so
 *
 * A PCIe link belongs to one port and can speed up during a run, so it is in plan_place.link.
 */
struct plan_capacity {
	size_t metric;
	int socket;
	uint64_t rate;
	enum capacity_source source;
};

/**
 * struct plan - what to count
 * @by: the rows that were asked for: BY_*
 * @pmus: the PMUs
 * @nr_pmus: how many
 * @events: the events, group by group
 * @nr_events: how many
 * @metrics: the metrics, in the order to show them
 * @nr_metrics: how many
 * @meters: the meters
 * @nr_meters: how many; 0 in a plan of raw events
 * @capacities: those that are known
 * @nr_capacities: how many
 */
struct plan {
	unsigned int by;
	struct plan_pmu *pmus;
	size_t nr_pmus;
	struct plan_event *events;
	size_t nr_events;
	struct plan_metric *metrics;
	size_t nr_metrics;
	struct plan_meter *meters;
	size_t nr_meters;
	struct plan_capacity *capacities;
	size_t nr_capacities;
};

/**
 * struct plan_count - what one event counted in some span of time; arrays follow plan.events
 * @count: the count, not scaled
 * @enabled_ns: how long the span was
 * @running_ns: for how much of it the event had a counter
 */
struct plan_count {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/**
 * struct formula_info - what is common to the metrics of one formula
 * @name: a word for it
 * @unit: "B/s", "ns", "%", "req/cycle" or "Hz"
 * @terms: how many events it takes
 * @adds_up: the values of several places are summed, not averaged
 */
struct formula_info {
	const char *name;
	const char *unit;
	unsigned int terms;
	bool adds_up;
};

extern const struct formula_info formula_info[CSPMU_FORMULAS];

struct plan *plan_new(void);
void plan_free(struct plan *plan);

/* These copy what they are given and return its index. A PMU that is there already is reused. */
size_t plan_add_pmu(struct plan *plan, const struct plan_pmu *pmu);
size_t plan_add_event(struct plan *plan, const struct plan_event *event);
size_t plan_add_metric(struct plan *plan, const struct plan_metric *metric);
size_t plan_add_meter(struct plan *plan, const struct plan_meter *meter);

/*
 * Give a finished plan the capacity of @metric, such as DRAM_TOTAL or "c2c0_read", on one socket.
 * Do so before making a table. The first figure stands, so offer the best source first. Nothing
 * happens if @rate is 0, or the plan has no such bandwidth on that socket.
 */
void plan_set_capacity(struct plan *plan, const char *metric, int socket, uint64_t rate,
		       enum capacity_source source);
/* NULL if it is unknown. */
const struct plan_capacity *plan_find_capacity(const struct plan *plan, size_t metric, int socket);
/*
 * The sentences to show beside shares of capacity: where the figures come from, and that a rated
 * one is out of reach. NULL if the plan knows no capacity; else free it.
 */
char *plan_capacity_note(const struct plan *plan);

static inline const struct plan_pmu *plan_meter_pmu(const struct plan *plan,
						    const struct plan_meter *meter)
{
	return &plan->pmus[plan->events[meter->terms[0]].pmu];
}

/* How many events the group has that the event @leader leads. */
size_t plan_group_size(const struct plan *plan, size_t leader);

/* Add one span's counts to a sum; both have plan.nr_events elements. */
void plan_add_counts(const struct plan *plan, struct plan_count *sum,
		     const struct plan_count *counts);

/* Lines of printable ASCII, to be freed. Documentation/reference/recording-format.rst has the format. */
char *plan_to_text(const struct plan *plan);
/* Safe on any text. NULL if it is damaged or from a later release; then free *@error. */
struct plan *plan_from_text(const char *text, char **error);

#endif
