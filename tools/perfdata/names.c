// SPDX-License-Identifier: GPL-2.0-only
/* The names of record types and features, as perf and simpleperf spell them. */
#include "perfdata.h"

/* clang-format off */
static const char *const kernel_records[] = {
	NULL, "MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE", "FORK", "READ", "SAMPLE",
	"MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH", "SWITCH_CPU_WIDE", "NAMESPACES",
	"KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE", "AUX_OUTPUT_HW_ID", "CALLCHAIN_DEFERRED",
};

static const char *const tool_records[] = {
	"ATTR", "EVENT_TYPE", "TRACING_DATA", "BUILD_ID", "FINISHED_ROUND", "ID_INDEX",
	"AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR", "THREAD_MAP", "CPU_MAP", "STAT_CONFIG",
	"STAT", "STAT_ROUND", "EVENT_UPDATE", "TIME_CONV", "FEATURE", "COMPRESSED", "FINISHED_INIT",
	"COMPRESSED2", "BPF_METADATA", "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
};

static const char *const simpleperf_records[] = {
	NULL, "SIMPLEPERF_KERNEL_SYMBOL", "SIMPLEPERF_DSO", "SIMPLEPERF_SYMBOL", "SIMPLEPERF_SPLIT",
	"SIMPLEPERF_SPLIT_END", "SIMPLEPERF_EVENT_ID", "SIMPLEPERF_CALLCHAIN",
	"SIMPLEPERF_UNWINDING_RESULT", "SIMPLEPERF_TRACING_DATA", "SIMPLEPERF_DEBUG",
};

static const char *const features[] = {
	NULL, "TRACING_DATA", "BUILD_ID", "HOSTNAME", "OSRELEASE", "VERSION", "ARCH", "NRCPUS",
	"CPUDESC", "CPUID", "TOTAL_MEM", "CMDLINE", "EVENT_DESC", "CPU_TOPOLOGY", "NUMA_TOPOLOGY",
	"BRANCH_STACK", "PMU_MAPPINGS", "GROUP_DESC", "AUXTRACE", "STAT", "CACHE", "SAMPLE_TIME",
	"MEM_TOPOLOGY", "CLOCKID", "DIR_FORMAT", "BPF_PROG_INFO", "BPF_BTF", "COMPRESSED",
	"CPU_PMU_CAPS", "CLOCK_DATA", "HYBRID_TOPOLOGY", "PMU_CAPS", "CPU_DOMAIN_INFO", "E_MACHINE",
	"CLN_SIZE",
};

/* clang-format on */

#define LOOK_UP(names, index) ((index) < ARRAY_SIZE(names) ? (names)[index] : NULL)

const char *record_name(u32 type)
{
	if (type >= RECORD_FIRST_SIMPLEPERF)
		return LOOK_UP(simpleperf_records, type - RECORD_FIRST_SIMPLEPERF);
	if (type >= RECORD_FIRST_TOOL)
		return LOOK_UP(tool_records, type - RECORD_FIRST_TOOL);
	return LOOK_UP(kernel_records, type);
}

const char *feature_name(unsigned int feature)
{
	return feature == FEATURE_SIMPLEPERF_META_INFO ? "META_INFO" : LOOK_UP(features, feature);
}
