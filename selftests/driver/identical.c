// SPDX-License-Identifier: GPL-2.0-only
/* Events that would program a counter identically, and so share one. */
#include <errno.h>

#include "harness.h"

#define USERS 20

static uint64_t writes(const struct pmu *pmu)
{
	struct lab_stats stats;

	CHECK(lab_get_stats(pmu->name, &stats) == 0);
	return stats.writes;
}

/* The first to come is the first to go, so the counter outlives the event that started it. */
TEST(each_user_sees_the_traffic_of_its_own_time, NEEDS_LAB, true)
{
	uint64_t sent = 0, before[USERS], after[USERS];
	int fds[USERS];

	for (int i = 0; i < USERS; i++) {
		fds[i] = start_event(pmu, "%s", unit_event(pmu));
		before[i] = sent;
		send_units(pmu, 100 + i);
		sent += 100 + i;
	}
	for (int i = 0; i < USERS; i++) {
		disable(fds[i]);
		after[i] = sent;
		send_units(pmu, 1000 + i);
		sent += 1000 + i;
	}
	for (int i = 0; i < USERS; i++)
		check_ran_throughout(fds[i], after[i] - before[i]);
}

TEST(joining_and_leaving_write_no_register, NEEDS_LAB, pmu->is.counters >= 4)
{
	int first = start_group(pmu, 4, NULL), stream = unit_stream(pmu, 1000, 0);
	uint64_t before = writes(pmu), sent;

	for (int round = 0; round < 5; round++) {
		int fds[4];

		start_group(pmu, ARRAY_SIZE(fds), fds);
		disable(fds[0]);
		for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
			close_event(fds[i]);
	}
	sent = lab_stop(stream);
	CHECK_EQUAL(writes(pmu), before);
	send_units(pmu, 1);
	check_ran_throughout(first, sent + 1);
}

TEST(users_come_and_go_between_wraps, NEEDS_LAB, pmu->is.width < 64)
{
	uint64_t step = (3ULL << pmu->is.width) / 2 + 1;
	int first = start_event(pmu, "%s", unit_event(pmu)), second;

	send_paced(pmu, step);
	second = start_event(pmu, "%s", unit_event(pmu));
	send_paced(pmu, step);
	disable(first);
	send_paced(pmu, step);
	enable(first);
	close_event(start_event(pmu, "%s", unit_event(pmu)));
	send_paced(pmu, step);
	check_ran_throughout(first, 3 * step);
	check_ran_throughout(second, 3 * step);
}

/* Either side may get the burst that falls inside its call, but all of it or none. */
TEST(a_wrap_while_joining_is_counted_once, NEEDS_LAB, pmu->is.width < 64)
{
	for (unsigned int nth = 1; nth <= 3; nth++) {
		int first = start_event(pmu, "%s", unit_event(pmu)), second;
		uint64_t nearly = (1ULL << pmu->is.width) - 3, count;

		send_units(pmu, nearly);
		count_of(first);
		send_units_after(pmu, 10, nth);
		second = start_event(pmu, "%s", unit_event(pmu));
		if (lab_cancel(pmu->name))
			send_units(pmu, 10);
		CHECK_EQUAL(count_of(first), nearly + 10);
		count = count_of(second);
		CHECK(count == 0 || count == 10);
		close_events();
	}
}

TEST(full_groups_of_the_same_events_run_together, NEEDS_LAB, pmu->is.counters <= 32)
{
	int leaders[] = { start_group(pmu, pmu->is.counters, NULL),
			  start_group(pmu, pmu->is.counters, NULL) };
	struct reading readings[MAX_GROUP];

	/* Within a group too, a second such event takes no counter. */
	open_event(pmu, leaders[1], "%s", unit_event(pmu));
	send_units(pmu, 9);
	for (size_t i = 0; i < ARRAY_SIZE(leaders); i++) {
		check_ran_throughout(leaders[i], 9);
		CHECK_EQUAL(read_group(leaders[i], readings), pmu->is.counters + i);
		for (unsigned int member = 0; member < pmu->is.counters + i; member++)
			CHECK_EQUAL(readings[member].count, 9);
	}
}

TEST(cycles_are_shared, 0, pmu->is.cycles)
{
	int first = start_event(pmu, "cycles"), second;
	struct reading readings[2];

	usleep(20000);
	second = open_event(pmu, NO_GROUP, "cycles");
	open_event(pmu, second, "cycles");
	enable(second);
	usleep(20000);
	disable(second);

	read_group(second, readings);
	check_ran_throughout(second, readings[1].count);
	disable(first);
	CHECK(count_of(first) > readings[0].count);
	CHECK_EQUAL(read_event(first).running, read_event(first).enabled);
}

TEST(a_mask_of_all_ports_is_no_mask, NEEDS_LAB, is_model(pmu, "grace-pcie"))
{
	int leader = start_group(pmu, pmu->is.counters, NULL);
	int member = open_event(pmu, leader, "%s,root_port=0x3ff", unit_event(pmu));

	CHECK(try_event(pmu, leader, "rd_req_loc,root_port=0x1ff") == -EINVAL);
	send_traffic(pmu, (struct lab_traffic){ .port = 9 }, 5);
	CHECK_EQUAL(count_of(member), 5);
}

TEST(events_that_differ_in_a_filter_do_not_share, NEEDS_LAB,
     has_file(pmu, "format/filter2") && pmu->is.counters >= 3)
{
	int fds[] = {
		start_event(pmu, "%s,filter=1,filter2=1", unit_event(pmu)),
		start_event(pmu, "%s,filter=2,filter2=1", unit_event(pmu)),
		start_event(pmu, "%s,filter=1,filter2=2", unit_event(pmu)),
	};

	send_traffic(pmu, (struct lab_traffic){ .tag = 1, .tag2 = 1 }, 1);
	send_traffic(pmu, (struct lab_traffic){ .tag = 2, .tag2 = 1 }, 2);
	send_traffic(pmu, (struct lab_traffic){ .tag = 1, .tag2 = 2 }, 3);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		check_ran_throughout(fds[i], i + 1);
}
