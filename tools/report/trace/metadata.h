/* SPDX-License-Identifier: GPL-2.0-only */
/* What an AUXTRACE_INFO record says about each CPU's trace or sampling unit. */
#ifndef REPORT_TRACE_METADATA_H
#define REPORT_TRACE_METADATA_H

#include "perfdata/cursor.h"

/* Numbered as in the record. */
enum trace_kind {
	TRACE_CORESIGHT = 3,
	TRACE_SPE = 4,
};

enum protocol {
	PROTOCOL_ETMV3,
	PROTOCOL_PTM,
	PROTOCOL_ETMV4,
	PROTOCOL_ETE,
	PROTOCOL_SPE,
};

enum parameter {
	ETMCR,
	ETMTRACEIDR,
	ETMCCER,
	ETMIDR,
	TRCCONFIGR,
	TRCTRACEIDR,
	TRCIDR0,
	TRCIDR1,
	TRCIDR2,
	TRCIDR8,
	TRCAUTHSTATUS,
	TRCDEVARCH,
	TS_SOURCE,
	SPE_MIDR,
	SPE_PMU_TYPE,
	SPE_MIN_INTERVAL,
	SPE_EVENT_FILTER,
	PARAMETERS,
};

/**
 * struct trace_unit - one CPU's unit
 * @cpu: the CPU
 * @protocol: what it writes
 * @values: by &enum parameter; 0 for those that were not recorded
 * @recorded: how many of its protocol's parameters were
 * @trace_id: what marks its bytes in a formatted buffer, or -1
 * @sink: where that id is unique, or -1 if everywhere
 */
struct trace_unit {
	s32 cpu;
	enum protocol protocol;
	u64 values[PARAMETERS];
	size_t recorded;
	int trace_id;
	s64 sink;
};

struct trace_metadata {
	u32 kind;
	u64 version;
	u32 pmu_type;
	bool snapshot;
	struct trace_unit *units;
	size_t nr_units;
};

/**
 * metadata_parse() - read the body of an AUXTRACE_INFO record
 * @metadata: zeroed; free its units afterwards, whatever the result
 * @body: the record
 *
 * Of a kind that is not an &enum trace_kind, only &struct trace_metadata.kind is filled in.
 *
 * Return: NULL, or what is wrong with the record.
 */
const char *metadata_parse(struct trace_metadata *metadata, struct cursor body);

const char *protocol_name(enum protocol protocol);

/* Return: the name of one of the &struct trace_unit.recorded parameters, and in @value its value. */
const char *unit_parameter(const struct trace_unit *unit, size_t index, u64 *value);

/* Return: the unit of @cpu, or NULL. */
struct trace_unit *metadata_unit(const struct trace_metadata *metadata, s32 cpu);

/* ETMv4 and ETE share their registers and most of their packets; so do ETMv3 and PTM. */
static inline bool unit_is_v4(const struct trace_unit *unit)
{
	return unit->protocol == PROTOCOL_ETMV4 || unit->protocol == PROTOCOL_ETE;
}

static inline bool unit_counts_cycles(const struct trace_unit *unit)
{
	return unit_is_v4(unit) ? unit->values[TRCCONFIGR] & 1 << 4 : unit->values[ETMCR] & 1 << 12;
}

/* Return: whether its time stamps are on, and come from the counter behind the kernel's clock. */
static inline bool unit_tells_time(const struct trace_unit *unit)
{
	return unit->values[TRCCONFIGR] & 1 << 11 && unit->values[TS_SOURCE] == 1;
}

/* A kernel that runs at EL2 keeps the thread id in CONTEXTIDR_EL2, which is traced as the VMID. */
static inline bool unit_traces_el2_host(const struct trace_unit *unit)
{
	return unit->values[TRCCONFIGR] & 1 << 15;
}

#endif
