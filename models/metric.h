/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the counts of a PMU mean: formulas over its events, as data. Only the tools use these, so a
 * chip's file keeps them inside #ifndef __KERNEL__.
 */
#ifndef CSPMU_MODELS_METRIC_H
#define CSPMU_MODELS_METRIC_H

#include "types.h"

#define CSPMU_METRIC_TERMS 3

struct cspmu_model_event;
struct cspmu_model_field;

/**
 * enum cspmu_formula - how the terms a, b and c make a value; t is the time that they counted
 * @CSPMU_FORMULA_BANDWIDTH: factor * a / t
 * @CSPMU_FORMULA_LATENCY: (a / b) / (c / t), from requests in flight, requests and cycles
 * @CSPMU_FORMULA_PERCENT: 100 * a / b
 * @CSPMU_FORMULA_PER_CYCLE: a / b, where b is cycles
 * @CSPMU_FORMULA_CLOCK: a / t, where a is cycles
 * @CSPMU_FORMULAS: how many there are
 */
enum cspmu_formula {
	CSPMU_FORMULA_BANDWIDTH,
	CSPMU_FORMULA_LATENCY,
	CSPMU_FORMULA_PERCENT,
	CSPMU_FORMULA_PER_CYCLE,
	CSPMU_FORMULA_CLOCK,
	CSPMU_FORMULAS,
};

/* The targets of "cspmu stat" that show a metric. */
#define CSPMU_MEM 0x1U
#define CSPMU_DMA 0x2U
#define CSPMU_MMIO 0x4U
#define CSPMU_LINK 0x8U
#define CSPMU_TARGETS 0xfU
/* Never in the default set, even where there are counters to spare. */
#define CSPMU_EXTRA 0x10U
/* It can be split by the sources, or the destinations, of its set. */
#define CSPMU_BY_SRC 0x20U
#define CSPMU_BY_DST 0x40U
/* Its PMUs may be of different kinds, so their values are never combined. */
#define CSPMU_APART 0x80U
/* A term of a socket's DRAM traffic. It is counted for the whole PMU, and shown first. */
#define CSPMU_DRAM_TERM 0x100U
/* Its event can also count traffic that went elsewhere, or that another term has too. */
#define CSPMU_MAY_OVERCOUNT 0x200U
/* Its kind of memory exists only on a machine with several sockets, or with CXL. */
#define CSPMU_NEEDS_SOCKETS 0x400U
#define CSPMU_NEEDS_CXL 0x800U
/* It stands in for the kinds of memory that its dst lists, where they do not fit one by one. */
#define CSPMU_JOINT 0x1000U
/* Shown beside a device that shares a link: all that its card, or its switch, sends over that. */
#define CSPMU_OF_CARD 0x2000U
#define CSPMU_OF_UPLINK 0x4000U
#define CSPMU_SHARED_LINK (CSPMU_OF_CARD | CSPMU_OF_UPLINK)

/**
 * struct cspmu_basis - why we believe a formula
 * @confirmed: the vendor documents it, or another tool uses it on silicon
 * @source: who says so
 */
struct cspmu_basis {
	bool confirmed;
	const char *source;
};

/**
 * struct cspmu_model_metric - one formula
 * @name: its name; NULL ends a table. Neighbours with one name are parts that add up.
 * @flags: CSPMU_MEM and so on
 * @formula: how the terms combine
 * @terms: names of events
 * @factor: the bytes in each count of a bandwidth
 * @dst: the destination that it covers, several joined by "+", or NULL; if the set lists them,
 *	those filters are applied
 * @basis: why we believe it
 * @help: one line
 */
struct cspmu_model_metric {
	const char *name;
	unsigned int flags;
	enum cspmu_formula formula;
	const char *terms[CSPMU_METRIC_TERMS];
	unsigned int factor;
	const char *dst;
	const struct cspmu_basis *basis;
	const char *help;
};

#define CSPMU_METRIC(name, flags, formula, factor, dst, basis, help, ...)                          \
	{                                                                                          \
		name, flags, CSPMU_FORMULA_##formula, { __VA_ARGS__ }, factor, dst, &(basis), help \
	}
#define CSPMU_BANDWIDTH(name, flags, factor, event, dst, basis, help) \
	CSPMU_METRIC(name, flags, BANDWIDTH, factor, dst, basis, help, event)
#define CSPMU_LATENCY(name, flags, in_flight, requests, dst, basis, help) \
	CSPMU_METRIC(name, flags, LATENCY, 1, dst, basis, help, in_flight, requests, "cycles")
#define CSPMU_PERCENT(name, flags, part, whole, basis, help) \
	CSPMU_METRIC(name, flags, PERCENT, 1, NULL, basis, help, part, whole)
#define CSPMU_PER_CYCLE(name, flags, requests, basis, help)                                  \
	CSPMU_METRIC(name, (flags) | CSPMU_EXTRA, PER_CYCLE, 1, NULL, basis, help, requests, \
		     "cycles")
#define CSPMU_CLOCK(name, flags, basis, help) \
	CSPMU_METRIC(name, (flags) | CSPMU_EXTRA, CLOCK, 1, NULL, basis, help, "cycles")

#define CSPMU_DRAM_PART(name, flags, factor, event, basis, help)                                   \
	CSPMU_BANDWIDTH(name, (flags) | CSPMU_MEM | CSPMU_DRAM_TERM, factor, event, "dram", basis, \
			help)
#define CSPMU_DRAM_SUM(name, flags, read_factor, reads, write_factor, writes, basis, help) \
	CSPMU_DRAM_PART(name, flags, read_factor, reads, basis, help),                     \
		CSPMU_DRAM_PART(name, flags, write_factor, writes, basis, help)
/* A PMU's terms of its socket's dram_total, dram_read and dram_write. */
#define CSPMU_DRAM(flags, read_factor, reads, write_factor, writes, basis)                   \
	CSPMU_DRAM_SUM("dram_total", flags, read_factor, reads, write_factor, writes, basis, \
		       "reads of and writes to local DRAM, by anybody"),                     \
		CSPMU_DRAM_PART("dram_read", flags, read_factor, reads, basis,               \
				"reads of local DRAM, by anybody"),                          \
		CSPMU_DRAM_PART("dram_write", flags, write_factor, writes, basis,            \
				"writes to local DRAM, by anybody")

/**
 * struct cspmu_metric_label - what rows call a one-bit filter
 * @label: the word; NULL ends a table
 * @field: the filter
 */
struct cspmu_metric_label {
	const char *label;
	const char *field;
};

/**
 * struct cspmu_metric_set - the metrics of one kind of PMU
 * @metrics: the formulas, at most 64
 * @sources: the filters of --by src, or NULL
 * @destinations: the filters of --by dst, or NULL
 * @ports_are_sockets: the bits of the port mask are the sockets that traffic comes from
 * @all_ports_without_field: a driver that lacks the port field counts every port, and not none
 * @leads_to_gpu: it watches the link to the GPU's memory, whose capacity firmware may give
 * @requester: whose DRAM traffic it sees, on a chip where no PMU sees everybody's; or NULL
 * @all_local: the event for all bytes to and from local memory, where "cspmu map" needs it; or NULL
 * @all_remote: the same for other sockets' memory
 */
struct cspmu_metric_set {
	const struct cspmu_model_metric *metrics;
	const struct cspmu_metric_label *sources;
	const struct cspmu_metric_label *destinations;
	bool ports_are_sockets;
	bool all_ports_without_field;
	bool leads_to_gpu;
	const char *requester;
	const char *all_local;
	const char *all_remote;
};

/**
 * struct cspmu_port_capability - where a root port says which PMUs watch it
 * @vendor: the vendor of this designated vendor-specific capability
 * @id: its id
 * @port: the offset, within it, of the byte that holds the port's bit in the port masks
 * @root_complex: of the byte that holds its root complex
 * @socket: of the byte that holds its socket
 */
struct cspmu_port_capability {
	__u16 vendor;
	__u16 id;
	__u8 port;
	__u8 root_complex;
	__u8 socket;
};

/**
 * struct cspmu_companion - a PMU of the chip that is no CoreSight PMU and has another driver
 * @name: its sysfs name without "_<socket>"; NULL ends a table
 * @help: one line
 * @fields: format/, for offline boards
 * @events: events/, likewise: all that it can have
 * @counters: how many events its driver can count at once
 * @metrics: its metrics; sysfs says which of their events it has, and their codes
 */
struct cspmu_companion {
	const char *name;
	const char *help;
	const struct cspmu_model_field *fields;
	const struct cspmu_model_event *events;
	unsigned int counters;
	struct cspmu_metric_set metrics;
};

#endif
