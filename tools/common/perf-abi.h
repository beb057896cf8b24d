/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf's interface to the kernel. Include this instead of <linux/perf_event.h>, which need only be
 * Linux 5.10's: the kernel that runs, and the one that made a recording, may be far newer than the
 * headers that we are built with.
 *
 * The system's header has some of these names as enumerators, which a macro hides, and others as
 * macros, which can only be added where they are missing.
 */
#ifndef COMMON_PERF_ABI_H
#define COMMON_PERF_ABI_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#define PERF_SAMPLE_DATA_PAGE_SIZE (1U << 22)
#define PERF_SAMPLE_CODE_PAGE_SIZE (1U << 23)
#define PERF_SAMPLE_WEIGHT_STRUCT (1U << 24)
#ifndef PERF_SAMPLE_WEIGHT_TYPE
#define PERF_SAMPLE_WEIGHT_TYPE (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#endif

#define PERF_SAMPLE_BRANCH_COUNTERS (1U << 19)
#define PERF_FORMAT_LOST (1U << 4)
#define PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640)

#define PERF_RECORD_AUX_OUTPUT_HW_ID 21
#define PERF_RECORD_CALLCHAIN_DEFERRED 22
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

/* Parts of a sample's data source. */
#ifndef PERF_MEM_BLK_SHIFT
#define PERF_MEM_BLK_SHIFT 40
#define PERF_MEM_BLK_NA 1
#define PERF_MEM_BLK_DATA 2
#define PERF_MEM_BLK_ADDR 4
#endif
#ifndef PERF_MEM_HOPS_SHIFT
#define PERF_MEM_HOPS_SHIFT 43
#endif
#ifndef PERF_MEM_LVLNUM_IO
#define PERF_MEM_LVLNUM_IO 10
#endif
#ifndef PERF_MEM_SNOOPX_PEER
#define PERF_MEM_SNOOPX_PEER 2
#endif

/* Bits of &union padded_attr.flags that have no member in Linux 5.10. */
#define ATTR_BUILD_ID (UINT64_C(1) << 34)

/**
 * union padded_attr - an event's attributes, for code that may know a longer struct than we do
 * @attr: the members that the system's header has
 * @before_flags: the members before the one-bit ones
 * @flags: the one-bit members as a word, in the order of a little-endian machine
 * @room: longer than any kernel's struct; zero it all, and the newer members have their defaults
 */
union padded_attr {
	uint8_t room[512];
	struct perf_event_attr attr;
	struct {
		uint8_t before_flags[offsetof(struct perf_event_attr, wakeup_events) - 8];
		uint64_t flags;
	};
};

#endif
