// SPDX-License-Identifier: GPL-2.0-only
/* One user's events and groups, and what they cost. */
#include <errno.h>
#include <sys/ioctl.h>

#include "harness.h"

#define TIMER_LIST "/proc/timer_list"
#define TIMER_NAME "cspmu_timer"

TEST(each_pmu_counts_its_own_traffic, NEEDS_LAB | ONCE, true)
{
	size_t count = pmu_count;
	int fds[count];

	for (size_t i = 0; i < count; i++)
		fds[i] = start_event(&pmus[i], "%s", unit_event(&pmus[i]));
	for (size_t i = 0; i < count; i++)
		send_units(&pmus[i], 1000 + i);
	for (size_t i = 0; i < count; i++)
		CHECK_EQUAL(count_of(fds[i]), 1000 + i);
}

TEST(every_counter_works_at_once, NEEDS_LAB, true)
{
	struct reading readings[MAX_GROUP];
	int leader = start_group(pmu, pmu->is.counters, NULL);

	if (pmu->is.cycles)
		open_event(pmu, leader, "cycles");
	send_units(pmu, 777);
	CHECK_EQUAL(read_group(leader, readings), pmu->is.counters + pmu->is.cycles);
	for (unsigned int i = 0; i < pmu->is.counters; i++)
		CHECK_EQUAL(readings[i].count, 777);
	CHECK_EQUAL(readings[0].running, readings[0].enabled);
	CHECK(try_event(pmu, leader, distinct_event(pmu, pmu->is.counters)) == -EINVAL);
}

TEST(cycles_follow_the_clock, 0, pmu->is.cycles)
{
	int fd = open_event(pmu, NO_GROUP, "cycles");
	uint64_t outer = now_ns(), inner;

	enable(fd);
	inner = now_ns();
	usleep(10000);
	inner = now_ns() - inner;
	disable(fd);
	outer = now_ns() - outer;

	if (in_lab())
		CHECK_WITHIN(count_of(fd), inner * 1e-9 * pmu->is.clock_hz - 2,
			     outer * 1e-9 * pmu->is.clock_hz + 2);
	else
		CHECK(count_of(fd) > 0);
}

TEST(only_enabled_events_count, NEEDS_LAB, pmu->is.counters >= 2)
{
	int leader = open_event(pmu, NO_GROUP, "%s", unit_event(pmu));
	int member = open_event(pmu, leader, "%s", distinct_event(pmu, 1));

	send_units(pmu, 1);
	enable(leader);
	send_units(pmu, 2);
	disable(member);
	send_units(pmu, 4);
	enable(member);
	send_units(pmu, 8);
	disable(leader);
	send_units(pmu, 16);
	enable(leader);
	send_units(pmu, 32);
	CHECK_EQUAL(count_of(leader), 2 + 4 + 8 + 32);
	CHECK_EQUAL(count_of(member), 2 + 8 + 32);

	CHECK(ioctl(leader, PERF_EVENT_IOC_RESET, 0) == 0);
	send_units(pmu, 64);
	CHECK_EQUAL(count_of(leader), 64);
	close_event(leader);
	enable(member);
	send_units(pmu, 128);
	CHECK_EQUAL(count_of(member), 2 + 8 + 32 + 64 + 128);
}

TEST(a_software_event_can_join_a_group, NEEDS_LAB | ONCE, true)
{
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(clock),
		.config = PERF_COUNT_SW_CPU_CLOCK,
	};
	int leader = open_event(pmu, NO_GROUP, "%s", unit_event(pmu));

	CHECK(try_attr(&clock, -1, pmu_cpu(pmu), leader) >= 0);
	open_event(pmu, leader, "%s", unit_event(pmu));
	enable(leader);
	send_units(pmu, 5);
	CHECK_EQUAL(count_of(leader), 5);
}

/* Access counts are exact, unlike times. The timer of a polled PMU would add to them. */
TEST(a_group_of_four_is_cheap, NEEDS_LAB,
     pmu->is.counters >= 4 && pmu->is.interrupt && !pmu->is.lock && pmu->is.resets)
{
	unsigned int per_counter = pmu->is.width > 32 && !pmu->is.atomic ? 2 : 1;
	unsigned int read_cost = 4 * per_counter + (pmu->is.width < 64);
	int leader = start_group(pmu, 4, NULL);
	uint64_t before = accesses(pmu);

	count_of(leader);
	CHECK_WITHIN(accesses(pmu) - before, 4, read_cost);

	/* The kernel's driver needs 35 or more, and 3 more for each counter that is read in halves. */
	before = accesses(pmu);
	disable(leader);
	enable(leader);
	CHECK_WITHIN(accesses(pmu) - before, 4, (per_counter == 2 ? 35 + 4 * 3 : 35) / 3);
}

TEST(an_idle_pmu_costs_nothing, NEEDS_LAB, true)
{
	bool polled = !pmu->is.interrupt && pmu->is.width < 64;
	int fd = start_event(pmu, "%s", unit_event(pmu));
	bool seen = false;
	uint64_t before;

	/* A timer is out of the list while it runs. */
	for (int look = 0; polled && !seen && look < 100; look++)
		seen = file_contains(TIMER_LIST, TIMER_NAME);
	CHECK(seen == polled);

	disable(fd);
	before = accesses(pmu);
	/* The timer ends when it finds no counter running. */
	for (int look = 0; polled && file_contains(TIMER_LIST, TIMER_NAME); look++) {
		CHECK(look < 1000);
		usleep(5000);
	}
	usleep(10000);
	CHECK_EQUAL(accesses(pmu), before);
}

/* The kernel's driver stops the PMU for every change. Ours must where writes are ignored otherwise. */
TEST(a_counter_starts_beside_a_running_one, NEEDS_LAB, pmu->is.counters >= 2)
{
	int first = start_event(pmu, "%s", unit_event(pmu)), second;

	for (unsigned int round = 1; round <= 3; round++) {
		send_units(pmu, 100);
		second = start_event(pmu, "%s", distinct_event(pmu, round));
		send_units(pmu, round);
		check_ran_throughout(second, round);
		close_event(second);
	}
	check_ran_throughout(first, 300 + 1 + 2 + 3);
}
