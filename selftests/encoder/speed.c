// SPDX-License-Identifier: GPL-2.0-only
/*
 * speed SYSFS ROUNDS: for some strings on a Tegra410's sysfs, print the string, the attributes made
 * in a second of CPU time, and the calls to the allocator once the PMUs are loaded.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cspmu.h"

#define RUNS 5

static const char *const strings[] = {
	"nvidia_pcie_pmu_0_rc_1/rd_bytes,src_rp_mask=0x3/",
	"nvidia_pcie_pmu_1_rc_5/wr_bytes,bdf=81:00.0,dst_loc_cmem,dst_rem/",
	"nvidia_pcie_tgt_pmu_1_rc_2/rd_req,range=0x4000000000+16M/",
	"nvidia_ucf_pmu_1/mem_bytes_rd,src_loc_cpu=1,src_rem=1,dst_loc_cmem=1,dst_loc_gmem=1,dst_rem=1/",
	"nvidia_pcie/src_rp_mask=0x3/",
	"nvidia_pcie_pmu_*/rd_bytes/",
	"{nvidia_pcie_1/rd_cum_outs/,nvidia_pcie_1/rd_req/,nvidia_pcie_1/cycles/}",
};

static unsigned long allocations;

/* Defined here, these also see what glibc allocates on the library's behalf. */
#define COUNTED(name, parameters, ...)             \
	void *__libc_##name parameters;            \
	void *name parameters                      \
	{                                          \
		allocations++;                     \
		return __libc_##name(__VA_ARGS__); \
	}

COUNTED(malloc, (size_t size), size)
COUNTED(calloc, (size_t count, size_t size), count, size)
COUNTED(realloc, (void *old, size_t size), old, size)

static size_t encode(struct cspmu_set *set, const char *text, struct cspmu_list *list)
{
	struct perf_event_attr attr;
	struct cspmu_error error;

	if (cspmu_encode(set, text, list, &error))
		errx(1, "%s", error.message);
	for (size_t i = 0; i < cspmu_list_count(list); i++)
		if (cspmu_event_attr(cspmu_list_event(list, i), &attr, sizeof(attr), &error))
			errx(1, "%s", error.message);
	return cspmu_list_count(list);
}

/* Other work on the machine can only slow a run, so the fastest is the truest. */
static double best_time(struct cspmu_set *set, const char *text, struct cspmu_list *list,
			size_t rounds)
{
	clock_t best = 0;

	for (int run = 0; run < RUNS; run++) {
		clock_t start = clock(), ticks;

		for (size_t round = 0; round < rounds; round++)
			encode(set, text, list);
		ticks = clock() - start + 1;
		best = run && best < ticks ? best : ticks;
	}
	return (double)best / CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
	struct cspmu_set *set = argc == 3 ? cspmu_set_open(argv[1], NULL) : NULL;
	struct cspmu_list *list = cspmu_list_new();

	if (!set || !list)
		errx(2, "usage: speed SYSFS ROUNDS");
	if (!allocations)
		errx(1, "allocations are not being counted");
	for (size_t i = 0; i < sizeof(strings) / sizeof(strings[0]); i++) {
		size_t each = encode(set, strings[i], list), rounds = atol(argv[2]) / each;
		unsigned long before = allocations;
		double seconds = best_time(set, strings[i], list, rounds);

		printf("%s\t%.0f\t%lu\n", strings[i], (double)(rounds * each) / seconds,
		       allocations - before);
	}
	return 0;
}
