// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measure whichever driver is loaded, for bench.py. "cost accesses" prints register accesses and
 * "cost multiplexing" the error of scaled counts, as lines of "what<TAB>PMU<TAB>value".
 */
#include <stdio.h>

#include "harness.h"

#define ROUNDS 20
#define RATE 1000000000

static void result(const char *what, const struct pmu *pmu, double value)
{
	printf("%s\t%s\t%g\n", what, pmu->label, value);
}

static void measure_toggle(const struct pmu *pmu, const char *what, const char *filter)
{
	int leader = NO_GROUP;
	uint64_t before = 0;

	for (int i = 0; i < 4; i++) {
		int fd = open_event(pmu, leader, "%s,%s", unit_event(pmu), filter);

		leader = i ? leader : fd;
	}
	for (int round = -1; round < ROUNDS; round++) {
		if (!round)
			before = accesses(pmu);
		enable(leader);
		disable(leader);
	}
	result(what, pmu, (double)(accesses(pmu) - before) / ROUNDS);
	close_events();
}

TEST(accesses_of_a_group_of_four, NEEDS_LAB,
     !*pmu->is.label || !strcmp(pmu->label, "plain") || !strncmp(pmu->label, "64-bit", 6))
{
	int leader = start_group(pmu, 4, NULL);
	uint64_t before = accesses(pmu);

	for (int round = 0; round < ROUNDS; round++) {
		send_units(pmu, 1000);
		count_of(leader);
	}
	result("read", pmu, (double)(accesses(pmu) - before) / ROUNDS);
	close_events();

	measure_toggle(pmu, "toggle", "");
	if (is_model(pmu, "pcie"))
		measure_toggle(pmu, "toggle, device filter", "src_bdf=0x108,src_bdf_en");
	if (is_model(pmu, "pcie-target"))
		measure_toggle(pmu, "toggle, window", "dst_addr_en,dst_addr_mask=0xfff000");
	if (is_model(pmu, "ampere"))
		measure_toggle(pmu, "toggle, rank filter", "rank=1");

	before = accesses(pmu);
	usleep(100000);
	result("idle", pmu, accesses(pmu) - before);
}

TEST(multiplexing_twelve_events_on_six_counters, NEEDS_LAB | ONCE, pmu->is.counters == 6)
{
	struct reading before[12];
	double error = 0;
	int fds[12];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = open_event(pmu, NO_GROUP, "%s", unit_event(pmu));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		enable(fds[i]);
	unit_stream(pmu, RATE, 0);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		before[i] = read_event(fds[i]);
	sleep(5);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		struct reading now = read_event(fds[i]);

		error += (now.count - before[i].count) * 1e9 / (now.running - before[i].running) /
				 RATE -
			 1;
	}
	result("multiplexing error, %", pmu, 100 * error / 12);
}
