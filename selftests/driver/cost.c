// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measure whichever driver is loaded, for bench.py. "cost accesses" prints register accesses, "cost
 * multiplexing" the error of scaled counts, and "cost users" that of a burst which many users count,
 * as lines of "what<TAB>PMU<TAB>value".
 */
#include <stdio.h>

#include "harness.h"

#define ROUNDS 20
#define RATE 1000000000
#define MOST_EVENTS 12
#define USERS 20

static void result(const char *what, const struct pmu *pmu, double value)
{
	printf("%s\t%s\t%g\n", what, pmu->label, value);
}

/* The PCIe target has just four codes, and a port mask would not go with a window. */
static const char *one_of_four(const struct pmu *pmu, unsigned int number)
{
	static const char *const codes[] = { "rd_bytes", "wr_bytes", "rd_req", "wr_req" };

	return is_model(pmu, "pcie-target") ? codes[number] : distinct_event(pmu, number);
}

static int open_four(const struct pmu *pmu, const char *filter)
{
	int leader = open_event(pmu, NO_GROUP, "%s,%s", one_of_four(pmu, 0), filter);

	for (int i = 1; i < 4; i++)
		open_event(pmu, leader, "%s,%s", one_of_four(pmu, i), filter);
	return leader;
}

static void measure_toggle(const struct pmu *pmu, const char *what, const char *filter)
{
	int leader = open_four(pmu, filter);
	uint64_t before = 0;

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
	int leader = open_four(pmu, "");
	uint64_t before;

	enable(leader);
	before = accesses(pmu);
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

/* The mean error of count / running time, in percent, of events that each see RATE. */
static double scaling_error(const int *fds, size_t count)
{
	struct reading before[MOST_EVENTS];
	double error = 0;

	for (size_t i = 0; i < count; i++)
		before[i] = read_event(fds[i]);
	sleep(5);
	for (size_t i = 0; i < count; i++) {
		struct reading now = read_event(fds[i]);
		double rate =
			(now.count - before[i].count) * 1e9 / (now.running - before[i].running);

		error += rate / RATE - 1;
	}
	return 100 * error / count;
}

TEST(multiplexing_twelve_events_on_six_counters, NEEDS_LAB | ONCE, is_model(pmu, "ucf"))
{
	int fds[MOST_EVENTS];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = open_event(pmu, NO_GROUP, "%s", distinct_event(pmu, i));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		enable(fds[i]);
	unit_stream(pmu, RATE, 0);
	result("12 events on 6 counters", pmu, scaling_error(fds, ARRAY_SIZE(fds)));
}

/* The worst case: every counter changes hands at every rotation. */
TEST(multiplexing_two_devices, NEEDS_LAB | ONCE | MAY_LOG, is_model(pmu, "pcie"))
{
	struct lab_traffic traffic = unit_traffic();
	int leaders[2];

	for (size_t i = 0; i < ARRAY_SIZE(leaders); i++) {
		traffic.bdf = 0x100 + i;
		leaders[i] = open_event(pmu, NO_GROUP, "%s,src_bdf=%#x,src_bdf_en", unit_event(pmu),
					traffic.bdf);
		for (int member = 1; member < 4; member++)
			open_event(pmu, leaders[i], "%s", distinct_event(pmu, member));
		CHECK(lab_start(pmu->name, &traffic, RATE, 0) >= 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(leaders); i++)
		enable(leaders[i]);
	result("two device filters", pmu, scaling_error(leaders, ARRAY_SIZE(leaders)));
}

/* The mean size of the error, in percent, of counts scaled as perf stat scales them. */
TEST(users_count_one_burst, NEEDS_LAB | ONCE, is_model(pmu, "ucf"))
{
	int fds[USERS];
	double error = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = start_event(pmu, "%s", unit_event(pmu));
	usleep(500000);
	send_units(pmu, RATE);
	usleep(500000);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		struct reading reading = read_event(fds[i]);
		double share =
			(double)reading.count / RATE * ((double)reading.enabled / reading.running);

		error += share > 1 ? share - 1 : 1 - share;
	}
	result("20 users, one burst", pmu, 100 * error / USERS);
}
