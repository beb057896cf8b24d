// SPDX-License-Identifier: GPL-2.0-only
/* Counts that outgrow the hardware's counters, at the worst moments. */
#include "harness.h"

#define PMOVSCLR 0xc80
#define PATIENCE_NS (30 * NS_PER_S)

static uint64_t period_of(const struct pmu *pmu)
{
	return UINT64_C(1) << pmu->is.width;
}

/* Without a read, which would clear the flags itself. */
static void wait_for_flags_to_clear(const struct pmu *pmu)
{
	uint64_t deadline = now_ns() + PATIENCE_NS;

	while (lab_peek(pmu->name, PMOVSCLR)) {
		CHECK(now_ns() < deadline);
		usleep(100);
	}
}

TEST(many_wraps_without_a_read, NEEDS_LAB, pmu->is.width < 64)
{
	uint64_t total = 6 * period_of(pmu) + 12345;
	struct reading readings[MAX_GROUP];
	int leader = start_group(pmu, pmu->is.counters, NULL);

	send_paced(pmu, total);
	read_group(leader, readings);
	for (unsigned int i = 0; i < pmu->is.counters; i++)
		CHECK_EQUAL(readings[i].count, total);
}

/* (now - previous) & mask cannot see a whole period. */
TEST(exactly_one_period_between_reads, NEEDS_LAB, pmu->is.width < 64)
{
	int fd = start_event(pmu, "%s", unit_event(pmu));

	send_units(pmu, 7);
	CHECK_EQUAL(count_of(fd), 7);
	send_units(pmu, period_of(pmu));
	CHECK_EQUAL(count_of(fd), 7 + period_of(pmu));
}

/* Cross @boundary after each access of a group read in turn. */
static void cross_during_reads(const struct pmu *pmu, uint64_t boundary)
{
	unsigned int size = MIN(pmu->is.counters, 2);
	int leader = start_group(pmu, size, NULL);
	struct reading readings[2];
	uint64_t sent = 0;

	for (unsigned int nth = 1; nth <= 6; nth++) {
		uint64_t before = nth * boundary - 3;

		test_context("after access %u", nth);
		send_units(pmu, before - sent);
		CHECK_EQUAL(count_of(leader), before);

		send_units_after(pmu, 10, nth);
		read_group(leader, readings);
		for (unsigned int i = 0; i < size; i++)
			CHECK(readings[i].count == before || readings[i].count == before + 10);
		if (lab_cancel(pmu->name))
			send_units(pmu, 10);

		sent = before + 10;
		read_group(leader, readings);
		for (unsigned int i = 0; i < size; i++)
			CHECK_EQUAL(readings[i].count, sent);
	}
}

TEST(a_wrap_during_a_read, NEEDS_LAB, pmu->is.width < 64)
{
	cross_during_reads(pmu, period_of(pmu));
}

TEST(a_carry_during_a_read, NEEDS_LAB, pmu->is.width > 32)
{
	cross_during_reads(pmu, UINT64_C(1) << 32);
}

TEST(a_wrap_while_stopping_is_not_the_next_owners, NEEDS_LAB, pmu->is.width < 64)
{
	int next = open_event(pmu, NO_GROUP, "%s", unit_event(pmu));

	for (unsigned int nth = 1; nth <= 3; nth++) {
		int fd = start_event(pmu, "%s", unit_event(pmu));
		uint64_t count;

		send_units(pmu, period_of(pmu) - 3);
		count_of(fd);
		send_units_after(pmu, 10, nth);
		disable(fd);
		lab_cancel(pmu->name);
		count = count_of(fd);
		CHECK(count == period_of(pmu) - 3 || count == period_of(pmu) + 7);

		enable(next);
		send_units(pmu, 1);
		disable(next);
		CHECK_EQUAL(count_of(next), nth);
	}
}

/* A flag that is set while the handler clears another raises no new edge. */
TEST(a_wrap_during_the_interrupt, NEEDS_LAB,
     pmu->is.interrupt && pmu->is.width < 64 && pmu->is.counters >= 2)
{
	for (unsigned int nth = 1; nth <= 3; nth++) {
		int early = start_event(pmu, "%s", unit_event(pmu)), late;

		send_units(pmu, 5);
		late = start_event(pmu, "%s", distinct_event(pmu, 1));
		send_units_after(pmu, 10, nth);
		send_units(pmu, period_of(pmu) - 3);
		wait_for_flags_to_clear(pmu);
		if (lab_cancel(pmu->name))
			send_units(pmu, 10);
		wait_for_flags_to_clear(pmu);
		CHECK_EQUAL(count_of(early), period_of(pmu) + 12);
		CHECK_EQUAL(count_of(late), period_of(pmu) + 7);
		close_events();
	}
}

/* The board lists the two PMUs of a line next to each other. */
TEST(pmus_that_share_an_interrupt, NEEDS_LAB,
     !strncmp(pmu->label, "shared-", 7) && pmu->label[strlen(pmu->label) - 1] == 'a')
{
	uint64_t total = 100 * period_of(pmu);
	int fds[2], streams[2];

	for (int i = 0; i < 2; i++)
		fds[i] = start_event(pmu + i, "%s", unit_event(pmu));
	for (int i = 0; i < 2; i++)
		streams[i] = unit_stream(pmu + i, (1000 + 37 * i) * period_of(pmu), total);
	for (int i = 0; i < 2; i++) {
		CHECK_EQUAL(lab_finish(streams[i]), total);
		CHECK_EQUAL(count_of(fds[i]), total);
	}
}
