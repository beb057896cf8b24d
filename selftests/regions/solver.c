// SPDX-License-Identifier: GPL-2.0-only
/*
 * The solver of "make demo". The lab's PMUs do not see a guest's own loads, so each phase has the
 * emulator send its traffic. It prints the bytes that each phase has sent.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cspmu.h"
#include "lab.h"

#define PMU "nvidia_scf_pmu_0"
#define LINE 64
#define GB 1000000000ULL
#define STEPS 4

/* Move some gigabytes at a rate in GB/s, and return the bytes. */
static uint64_t phase(const char *name, bool write, uint64_t gigabytes, uint64_t rate)
{
	struct lab_traffic traffic = { .size = LINE, .write = write };
	int64_t lines;

	cspmu_region_begin(name);
	lines = lab_finish(lab_start(PMU, &traffic, rate * GB / LINE, gigabytes * GB / LINE));
	cspmu_region_end(name);
	if (lines < 0) {
		fputs("solver: this runs only as root, in the lab's Grace\n", stderr);
		exit(1);
	}
	return lines * LINE;
}

int main(void)
{
	uint64_t setup = phase("setup", true, 20, 20), solve = 0, output;

	for (int step = 0; step < STEPS; step++)
		solve += phase("solve", false, 45, 300);
	output = phase("output", false, 5, 5);
	printf("sent: setup %" PRIu64 ", solve %" PRIu64 ", output %" PRIu64 " bytes\n", setup,
	       solve, output);
	return 0;
}
