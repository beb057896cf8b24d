// SPDX-License-Identifier: GPL-2.0-only
/*
 * Several users of one PMU. Tests that multiplex send their bursts from the PMU's own CPU, where a
 * burst cannot fall in the middle of a rotation, and so can expect exact counts.
 */
#include <errno.h>
#include <stdio.h>

#include "harness.h"

#define WINDOW "rd_req,dst_addr_en,dst_addr_mask=0xfffffffffffff000,dst_addr_base=0x%x000"
#define PATIENCE_NS (60 * NS_PER_S)

/* Two shared filters, and traffic that only the first lets through. */
static const char *shared_filter(const struct pmu *pmu, int which)
{
	static const char *const devices[] = { "src_bdf=0x108,src_bdf_en", "src_bdf=9,src_bdf_en" };
	static const char *const ranks[] = { "rank=2", "rank=4" };

	return (is_model(pmu, "pcie") ? devices : ranks)[which];
}

static const struct lab_traffic first_filters_traffic = { .size = 64, .bdf = 0x108, .rank = 1 };

static bool has_shared_filter(const struct pmu *pmu)
{
	return is_model(pmu, "pcie") || is_model(pmu, "ampere");
}

/* Send single transactions until each event has had a few turns. Return: how many. */
static uint64_t send_through_turns(const struct pmu *pmu, struct lab_traffic traffic,
				   const int *fds, size_t count)
{
	uint64_t deadline = now_ns() + PATIENCE_NS, sent = 0;

	run_on(pmu_cpu(pmu));
	for (size_t i = 0; i < count; i++) {
		while (count_of(fds[i]) < 20) {
			CHECK(now_ns() < deadline);
			send_traffic(pmu, traffic, 1);
			sent++;
			usleep(200);
		}
	}
	return sent;
}

/* A PMU that ignores writes while it runs has to be stopped for a new setting. */
TEST(a_second_user_costs_the_first_nothing, NEEDS_LAB, pmu->is.counters >= 3 && !pmu->is.lock)
{
	int first = start_event(pmu, "%s", distinct_event(pmu, 2));
	int second = start_group(pmu, 2, NULL);
	int stream = unit_stream(pmu, pmu->is.width < 32 ? 1000000 : 1000000000, 0);
	struct reading reading;
	uint64_t sent;

	for (int round = 0; round < 30; round++) {
		disable(second);
		enable(second);
	}
	sent = lab_stop(stream);
	reading = read_event(first);
	CHECK(sent > 0);
	CHECK_EQUAL(reading.count, sent);
	CHECK_EQUAL(reading.running, reading.enabled);
}

TEST(traffic_between_any_two_accesses_is_counted, NEEDS_LAB, pmu->is.counters >= 2 && !pmu->is.lock)
{
	int first = start_event(pmu, "%s", unit_event(pmu));
	int second = open_event(pmu, NO_GROUP, "%s", distinct_event(pmu, 1));
	uint64_t sent = 0;

	for (unsigned int nth = 1; nth <= 16; nth++) {
		send_units_after(pmu, 100, nth);
		enable(second);
		disable(second);
		sent += lab_cancel(pmu->name) ? 0 : 100;
		CHECK_EQUAL(count_of(first), sent);
	}
	CHECK(sent >= 400);
}

TEST(a_pmu_is_not_stopped_for_a_user_who_leaves, NEEDS_LAB, pmu->is.lock)
{
	int first = start_event(pmu, "%s", unit_event(pmu));
	int second = start_event(pmu, "%s", distinct_event(pmu, 1));
	uint64_t sent = 0;

	for (unsigned int nth = 1; nth <= 8; nth++)
		send_units_after(pmu, 100, nth);
	close_event(second);
	sent += 100 * (8 - lab_cancel(pmu->name));
	/* The counter that was left running wraps too. */
	if (pmu->is.width < 64) {
		send_paced(pmu, 3ULL << pmu->is.width);
		sent += 3ULL << pmu->is.width;
	}
	check_ran_throughout(first, sent);
}

TEST(multiplexed_events_keep_every_counter_busy, NEEDS_LAB | ONCE, pmu->is.counters == 6)
{
	uint64_t sent, total = 0;
	int fds[12];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = start_event(pmu, "%s", distinct_event(pmu, i));
	sent = send_through_turns(pmu, (struct lab_traffic){}, fds, ARRAY_SIZE(fds));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		total += count_of(fds[i]);
	CHECK_EQUAL(total, 6 * sent);
}

TEST(a_group_that_is_rolled_back_disturbs_nobody, NEEDS_LAB | ONCE, pmu->is.counters == 6)
{
	struct perf_event_attr attr = event_attr(pmu, distinct_event(pmu, 6));
	int pinned, group, stream;
	uint64_t sent;

	attr.pinned = 1;
	pinned = try_attr(&attr, -1, pmu_cpu(pmu), NO_GROUP);
	CHECK(pinned >= 0);
	group = start_group(pmu, 6, NULL);
	stream = unit_stream(pmu, 1000000, 0);
	usleep(50000);
	sent = lab_stop(stream);
	CHECK_EQUAL(count_of(pinned), sent);
	CHECK_EQUAL(count_of(group), 0);
	close_event(pinned);
	while (!count_of(group))
		send_units(pmu, 1);
}

TEST(no_filter_and_a_shared_filter_take_turns, NEEDS_LAB, has_shared_filter(pmu))
{
	int fds[] = {
		start_event(pmu, "%s,%s", unit_event(pmu), shared_filter(pmu, 0)),
		start_group(pmu, 2, NULL),
	};
	uint64_t sent = send_through_turns(pmu, first_filters_traffic, fds, 2);
	uint64_t filtered = count_of(fds[0]);

	CHECK_EQUAL(filtered + count_of(fds[1]), sent);

	/* Neither event's setting leaks into the other's turn. */
	close_event(fds[1]);
	fds[1] = start_event(pmu, "%s", unit_event(pmu));
	send_through_turns(pmu, (struct lab_traffic){}, &fds[1], 1);
	CHECK_EQUAL(count_of(fds[0]), filtered);
}

TEST(two_shared_filters_take_turns_and_scale, NEEDS_LAB, has_shared_filter(pmu))
{
	int first = open_event(pmu, NO_GROUP, "%s,%s", unit_event(pmu), shared_filter(pmu, 0));
	int other = start_event(pmu, "%s,%s", unit_event(pmu), shared_filter(pmu, 1));
	uint64_t deadline = now_ns() + PATIENCE_NS;
	struct reading reading;
	double rate;

	open_event(pmu, first, "%s,%s", distinct_event(pmu, 1), shared_filter(pmu, 0));
	CHECK(lab_start(pmu->name, &first_filters_traffic, 1000000, 0) >= 0);
	enable(first);
	/* The host can pause us inside a rotation, and only a longer run averages that out. */
	do {
		CHECK(now_ns() < deadline);
		usleep(200000);
		reading = read_event(first);
		rate = reading.count * 1e9 / reading.running;
	} while (!(rate > 800000 && rate < 1200000 && reading.running > reading.enabled / 4 &&
		   reading.running < reading.enabled / 4 * 3));
	CHECK(read_event(other).running > 0);
	CHECK_EQUAL(count_of(other), 0);
}

static void check_shared_filter_ends(const struct pmu *pmu)
{
	int leader = open_event(pmu, NO_GROUP, "%s,%s", unit_event(pmu), shared_filter(pmu, 0));
	int next;

	open_event(pmu, leader, "%s,%s", distinct_event(pmu, 1), shared_filter(pmu, 0));
	enable(leader);
	disable(leader);
	next = start_event(pmu, "%s", unit_event(pmu));
	send_units(pmu, 11);
	CHECK_EQUAL(count_of(next), 11);
	close_event(next);
}

TEST(a_shared_filter_ends_with_its_last_user, NEEDS_LAB, has_shared_filter(pmu))
{
	check_shared_filter_ends(pmu);
	test_context("while cycles run on");
	start_event(pmu, "cycles");
	check_shared_filter_ends(pmu);
}

TEST(cycles_can_lead_a_filtered_member, NEEDS_LAB, has_shared_filter(pmu))
{
	int leader = open_event(pmu, NO_GROUP, "cycles");
	int member = open_event(pmu, leader, "%s,%s", unit_event(pmu), shared_filter(pmu, 0));

	enable(leader);
	send_traffic(pmu, first_filters_traffic, 5);
	send_units(pmu, 100);
	CHECK_EQUAL(count_of(member), 5);
	CHECK(count_of(leader) > 0);
}

TEST(a_member_keeps_the_device_of_its_leader, NEEDS_LAB, is_model(pmu, "pcie"))
{
	int leader = open_event(pmu, NO_GROUP, "wr_req,%s", shared_filter(pmu, 0));
	int member = open_event(pmu, leader, "rd_req,dst_loc_cmem");

	enable(leader);
	send_traffic(pmu, first_filters_traffic, 1);
	send_units(pmu, 100);
	close_event(leader);
	disable(member);
	enable(member);
	send_traffic(pmu, first_filters_traffic, 2);
	send_units(pmu, 100);
	CHECK_EQUAL(count_of(member), 3);
}

TEST(windows_open_and_close_in_any_order, NEEDS_LAB, is_model(pmu, "pcie-target"))
{
	struct {
		int fd;
		unsigned int page;
		uint64_t expected;
	} users[6] = {};
	unsigned int seed = 1;

	for (int round = 0; round < 80; round++) {
		__auto_type user = &users[rand_r(&seed) % ARRAY_SIZE(users)];

		if (user->fd) {
			CHECK_EQUAL(count_of(user->fd), user->expected);
			close_event(user->fd);
		}
		/* Few enough pages that users often share a window, and more than there are. */
		user->page = rand_r(&seed) % 10;
		user->fd = rand_r(&seed) % 4 ? start_event(pmu, WINDOW, user->page) : 0;
		user->expected = 0;

		for (unsigned int page = 0; page < 10; page++)
			send_traffic(pmu, (struct lab_traffic){ .address = page << 12 }, 1 << page);
		for (size_t i = 0; i < ARRAY_SIZE(users); i++)
			users[i].expected += 1 << users[i].page;
	}
}

static bool has_more_counters_than_windows(const struct pmu *pmu)
{
	return is_model(pmu, "pcie-target") && pmu->is.counters > 8;
}

TEST(a_ninth_window_waits_for_its_turn, NEEDS_LAB, has_more_counters_than_windows(pmu))
{
	int fds[9];

	for (unsigned int page = 0; page < ARRAY_SIZE(fds); page++)
		fds[page] = start_event(pmu, WINDOW, page);
	for (unsigned int page = 0; page < ARRAY_SIZE(fds); page++) {
		CHECK_EQUAL(count_of(fds[page]), 0);
		send_through_turns(pmu, (struct lab_traffic){ .address = page << 12 }, &fds[page],
				   1);
	}
	for (unsigned int page = 0; page < ARRAY_SIZE(fds); page++) {
		struct reading reading = read_event(fds[page]);

		CHECK_EQUAL(reading.count, 20);
		CHECK(reading.running < reading.enabled);
	}
}

TEST(a_group_has_eight_distinct_windows, NEEDS_LAB, has_more_counters_than_windows(pmu))
{
	int leader = open_event(pmu, NO_GROUP, WINDOW, 0), twin;
	char terms[128];

	for (unsigned int page = 1; page < 8; page++)
		open_event(pmu, leader, WINDOW, page);
	snprintf(terms, sizeof(terms), WINDOW, 8);
	CHECK(try_event(pmu, leader, terms) == -EINVAL);
	twin = open_event(pmu, leader, WINDOW, 7);
	enable(leader);
	send_traffic(pmu, (struct lab_traffic){ .address = 0x7040 }, 3);
	CHECK_EQUAL(count_of(twin), 3);
}
