/* SPDX-License-Identifier: GPL-2.0-only */
/* Records of Arm's Statistical Profiling Extension: one for each sampled operation. */
#ifndef REPORT_TRACE_SPE_H
#define REPORT_TRACE_SPE_H

#include "common/containers.h"

/* The architecture's limit, padding included. */
#define SPE_LONGEST_RECORD 2048

/* Bits of the events packet. */
enum {
	SPE_L1D_ACCESS = 1 << 2,
	SPE_L1D_MISS = 1 << 3,
	SPE_TLB_ACCESS = 1 << 4,
	SPE_TLB_MISS = 1 << 5,
	SPE_MISPREDICTED = 1 << 7,
	SPE_LLC_ACCESS = 1 << 8,
	SPE_LLC_MISS = 1 << 9,
	SPE_REMOTE = 1 << 10,
	SPE_TRANSACTIONAL = 1 << 16,
	SPE_PARTIAL_PREDICATE = 1 << 17,
	SPE_EMPTY_PREDICATE = 1 << 18,
	SPE_L2D_ACCESS = 1 << 19,
	SPE_L2D_MISS = 1 << 20,
	SPE_MODIFIED = 1 << 21,
	SPE_RECENTLY_FETCHED = 1 << 22,
	SPE_SNOOPED = 1 << 23,
};

/* Indexes of address and counter packets. */
enum {
	SPE_PC,
	SPE_TARGET,
	SPE_DATA,
	SPE_PHYSICAL,
	SPE_ADDRESSES
};
enum {
	SPE_TOTAL_LATENCY,
	SPE_ISSUE_LATENCY,
	SPE_COUNTERS
};

enum spe_operation {
	SPE_OTHER,
	SPE_LOAD,
	SPE_STORE,
	SPE_BRANCH
};

/**
 * struct spe_record - one operation; what the hardware left out is 0
 * @addresses: without tags and flags
 * @counters: in cycles
 * @events: SPE_L1D_ACCESS and so on
 * @stamp: the system counter
 * @context: the thread id, with @has_context
 * @has_context: there was a context packet
 * @has_source: there was a data source packet
 * @source: where a load's data came from, in the core's own code
 * @operation: its class
 * @simd_arch: &enum simd_arch
 * @simd_predicate: &enum simd_predicate
 */
struct spe_record {
	u64 addresses[SPE_ADDRESSES];
	u16 counters[SPE_COUNTERS];
	u64 events, stamp;
	u32 context;
	bool has_context, has_source;
	u16 source;
	enum spe_operation operation;
	u8 simd_arch, simd_predicate;
};

enum spe_result {
	SPE_WHOLE,
	SPE_PADDING,
	SPE_DAMAGED,
	SPE_UNFINISHED
};

/**
 * spe_parse() - read the next record
 * @bytes: the buffer
 * @size: its bytes, at least 1
 * @position: the place of @bytes in the hardware's buffer, for alignment packets
 * @record: receives the record
 * @used: receives the length of the record or the padding, or the distance from damage to the
 *        next place where a record may start; never 0, nor more than @size
 *
 * Return: what the @used bytes are. With more bytes, SPE_UNFINISHED could become something else.
 */
enum spe_result spe_parse(const u8 *bytes, size_t size, u64 position, struct spe_record *record,
			  size_t *used);

static inline bool spe_is_memory(const struct spe_record *record)
{
	return record->operation == SPE_LOAD || record->operation == SPE_STORE;
}

/* What is needed to know about the core that wrote a record. */
struct spe_core {
	const struct spe_source *sources;
	bool reports_snoops;
};

/* @filter has the events that the core can filter on, which are those that it reports. */
struct spe_core spe_core(u64 midr, u64 filter);

/* Return: the record's &union perf_mem_data_src. */
u64 spe_data_source(const struct spe_core *core, const struct spe_record *record);

#endif
