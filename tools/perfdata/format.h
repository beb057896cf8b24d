/* SPDX-License-Identifier: GPL-2.0-only */
/* The numbers of the perf.data format that are not the kernel's. */
#ifndef PERFDATA_FORMAT_H
#define PERFDATA_FORMAT_H

#include "common/containers.h"
#include "common/perf-abi.h"

/* A file starts with this as a 64-bit number, so the letters also tell its byte order. */
#define FILE_MAGIC "PERFILE2"
#define MAGIC_SIZE 8

/* In a file from "cspmu record", this follows the header and precedes a spare table of features. */
#define SPARE_MAGIC "CSPMUREC"

#define RECORD_HEADER_SIZE 8
/* The size of a record is a 16-bit number. */
#define RECORD_LIMIT 65536

/* Records that tools add to those of the kernel (PERF_RECORD_*). */
enum {
	RECORD_FIRST_TOOL = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	/* simpleperf numbers its own from here. */
	RECORD_FIRST_SIMPLEPERF = 32768,
	RECORD_SIMPLEPERF_SPLIT = 32772,
	RECORD_SIMPLEPERF_SPLIT_END = 32773,
	RECORD_SIMPLEPERF_EVENT_ID = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
};

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_CLOCKID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_PMU_CAPS = 31,
	FEATURE_CLN_SIZE = 34,
	FEATURE_SIMPLEPERF_META_INFO = 129,
	/* Ours, far from perf's numbers, which grow from 1, and simpleperf's, which grow from 128. */
	RECORDING_FEATURE = 240,
	FEATURE_COUNT = 256,
};

struct file_section {
	u64 offset, size;
};

struct file_header {
	u64 magic, size;
	u64 attr_size;
	struct file_section attrs, data, event_types;
	u64 features[FEATURE_COUNT / 64];
};

/*
 * perf stops at a record of a type that it does not know, but skips the obsolete EVENT_TYPE. So what
 * we add to a file travels in those records, as "extensions". A long one continues in the records
 * that directly follow it.
 */
#define EXTENSION_MAGIC "CSPMUEXT"

enum extension_kind {
	EXTENSION_REGION = 1,
	EXTENSION_SWITCH = 2,
	EXTENSION_NAMES = 3,
	EXTENSION_IMAGE = 4,
	EXTENSION_DEBUG_FILE = 5,
};

/* Each of those records starts with this, and then has @size bytes of the extension. */
struct extension_head {
	char magic[MAGIC_SIZE];
	u16 kind;
	u16 continues;
	u32 size;
};

/* The version of the feature CLOCK_DATA. */
#define CLOCK_DATA_VERSION 1

/* An EVENT_UPDATE record that gives an event's name. */
#define EVENT_UPDATE_NAME 2

/* What records call the kernel, and the process that they say it is. */
#define KERNEL_NAME "[kernel.kallsyms]"
#define KERNEL_PID (-1)

/* On a BUILD_ID record: the byte after the id gives its size. */
#define MISC_BUILD_ID_SIZE (1 << 15)
/* The bytes that a build id and its size take in BUILD_ID and MMAP2 records. */
#define BUILD_ID_FIELD 24

/* On a LOST_SAMPLES record: a filter dropped them, as the user had asked. */
#define MISC_LOST_SAMPLES_FILTERED (1 << 15)

/* When it ends, "perf record --off-cpu" writes the sums of the short sleeps with times from here. */
#define OFF_CPU_SUMS_TIME (~0ULL << 32)

static inline bool is_guest_mode(unsigned int misc)
{
	misc &= PERF_RECORD_MISC_CPUMODE_MASK;
	return misc == PERF_RECORD_MISC_GUEST_KERNEL || misc == PERF_RECORD_MISC_GUEST_USER;
}

/* Bits of &struct event.flags, numbered as in &struct perf_event_attr. */
#define ATTR_INHERIT (1ULL << 1)
#define ATTR_EXCLUDE_USER (1ULL << 4)
#define ATTR_EXCLUDE_KERNEL (1ULL << 5)
#define ATTR_EXCLUDE_HV (1ULL << 6)
#define ATTR_FREQ (1ULL << 10)
#define ATTR_PRECISE_SHIFT 15
#define ATTR_SAMPLE_ID_ALL (1ULL << 18)
#define ATTR_USE_CLOCKID (1ULL << 25)
#define ATTR_CONTEXT_SWITCH (1ULL << 26)

#endif
