// SPDX-License-Identifier: GPL-2.0-only
/* CPUs and sockets that go offline under open events. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "harness.h"

#define MANY_GROUPS 300

static void bounce_serving_cpu(const struct pmu *pmu)
{
	int cpu = pmu_cpu(pmu);

	set_online(1 << cpu, false);
	CHECK(pmu_cpu(pmu) != cpu && pmu->is.cpus >> pmu_cpu(pmu) & 1);
	set_online(1 << cpu, true);
}

TEST(ten_moves_lose_no_traffic, NEEDS_LAB | ONCE, pmu->is.cpus == SOCKET_1)
{
	int fds[3], alone = start_event(pmu, "%s", distinct_event(pmu, 3)), twin, stream;
	struct reading readings[ARRAY_SIZE(fds)];
	uint64_t elapsed = now_ns(), sent;

	start_group(pmu, ARRAY_SIZE(fds), fds);
	twin = start_event(pmu, "%s", unit_event(pmu));
	stream = unit_stream(pmu, pmu->is.width < 32 ? 100000000 : 20000000000, 0);
	for (int round = 0; round < 10; round++)
		bounce_serving_cpu(pmu);
	sent = lab_stop(stream);

	check_ran_throughout(alone, sent);
	check_ran_throughout(twin, sent);
	check_ran_throughout(fds[0], sent);
	read_group(fds[0], readings);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		CHECK_EQUAL(readings[i].count, sent);
	/* The pauses are missing from it. */
	CHECK_WITHIN(readings[0].running, 1, (now_ns() - elapsed) * 1.001);
}

/* Some kernels move one group at a call, and each call waits for RCU. */
TEST(many_groups_all_count_after_a_move, NEEDS_LAB | ONCE,
     pmu->is.cpus == SOCKET_1 && pmu->is.counters >= 4)
{
	int fds[MANY_GROUPS], stream, cpu = pmu_cpu(pmu);
	struct perf_event_attr attrs[4];
	uint64_t sent;

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
		attrs[i] = event_attr(pmu, distinct_event(pmu, i));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		attrs[i % 4].disabled = i % 10 == 9;
		attrs[i % 4].pinned = i % 7 == 0;
		fds[i] = try_attr(&attrs[i % 4], -1, cpu, NO_GROUP);
		CHECK(fds[i] >= 0);
	}
	stream = unit_stream(pmu, 1000000, 0);
	bounce_serving_cpu(pmu);
	sent = lab_stop(stream);
	send_units(pmu, 7);

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		test_context("group %zu", i);
		if (i % 10 == 9)
			CHECK_EQUAL(count_of(fds[i]), 0);
		else
			check_ran_throughout(fds[i], sent + 7);
	}
}

TEST(disabled_events_stay_disabled, NEEDS_LAB | ONCE, pmu->is.cpus == SOCKET_1)
{
	int stopped[2], running[2], stream;
	uint64_t enabled, sent;

	disable(start_group(pmu, 2, stopped));
	start_group(pmu, 2, running);
	disable(running[1]);

	stream = unit_stream(pmu, 1000000000, 0);
	bounce_serving_cpu(pmu);
	enabled = read_event(stopped[0]).enabled;
	sent = lab_stop(stream);
	send_units(pmu, 1);
	CHECK_EQUAL(count_of(stopped[0]), 0);
	CHECK_EQUAL(count_of(stopped[1]), 0);
	CHECK_EQUAL(read_event(stopped[0]).enabled, enabled);
	check_ran_throughout(running[0], sent + 1);
	CHECK_EQUAL(count_of(running[1]), 0);

	enable(stopped[0]);
	enable(running[1]);
	send_units(pmu, 2);
	CHECK_EQUAL(count_of(stopped[1]), 2);
	CHECK_EQUAL(count_of(running[1]), 2);
}

static void open_until_ended(const struct pmu *pmu, pid_t mover)
{
	struct perf_event_attr attr = event_attr(pmu, unit_event(pmu));
	int fds[16] = {}, stream = unit_stream(pmu, 1000000000, 0);
	unsigned int checked = 0;
	bool moving = true;

	attr.disabled = 1;
	for (size_t i = 0; moving || checked < ARRAY_SIZE(fds); i = (i + 1) % ARRAY_SIZE(fds)) {
		moving = !kill(mover, 0);
		if (fds[i] > 0) {
			CHECK_EQUAL(count_of(fds[i]), 0);
			close_event(fds[i]);
			checked++;
		}
		/* perf refuses a CPU that is offline, or that the event's context has just left. */
		fds[i] = try_attr(&attr, -1, pmu_cpu(pmu), NO_GROUP);
		CHECK(fds[i] >= 0 || (moving && (fds[i] == -ENODEV || fds[i] == -EINVAL)));
	}
	CHECK(lab_stop(stream) > 0);
}

/* A race: opens queue up on perf's lock while one PMU moves, and meet the start of the next move. */
TEST(an_event_opened_during_a_move_stays_disabled, NEEDS_LAB | ONCE, pmu->is.cpus == SOCKET_1)
{
	int status, openers = 0, failures = 0;
	pid_t mover;

	run_on(1);
	fflush(stdout);
	mover = fork();
	CHECK(mover >= 0);
	if (!mover) {
		for (int round = 0; round < 4; round++)
			bounce_serving_cpu(pmu);
		exit(0);
	}
	for (; pmu < pmus + pmu_count && openers < 5; pmu++) {
		if (pmu->is.cpus != SOCKET_1)
			continue;
		openers++;
		if (!fork()) {
			run_on(0);
			open_until_ended(pmu, mover);
			exit(0);
		}
	}
	while (wait(&status) > 0)
		failures += status != 0;
	CHECK_EQUAL(failures, 0);
}

TEST(a_sockets_pmu_counts_without_its_cpus, NEEDS_LAB | ONCE,
     stays_powered(pmu) && pmu->is.cpus == SOCKET_1)
{
	int fd = start_event(pmu, "%s", unit_event(pmu)), late;
	int stream = unit_stream(pmu, 20000000000, 0);
	uint64_t sent;

	set_online(SOCKET_1, false);
	CHECK(pmu_cpu(pmu) < 2);
	late = start_event(pmu, "%s", unit_event(pmu));
	set_online(SOCKET_1, true);
	CHECK(pmu_cpu(pmu) >= 2);
	sent = lab_stop(stream);

	check_ran_throughout(fd, sent);
	sent = count_of(late);
	send_units(pmu, 9);
	check_ran_throughout(late, sent + 9);
}

TEST(a_generic_pmu_is_left_alone_without_its_cpus, NEEDS_LAB,
     !stays_powered(pmu) && pmu->is.socket == 1 && pmu->label[strlen(pmu->label) - 1] != 'a')
{
	int fd = start_event(pmu, "%s,filter=1", unit_event(pmu));
	struct reading reading;
	uint64_t away;

	send_units(pmu, 5);
	set_online(pmu->is.cpus, false);
	CHECK(lab_power(pmu->name, false) == 0);
	away = now_ns();
	usleep(20000);
	CHECK_EQUAL(count_of(fd), 5);
	close_event(start_event(pmu, "%s", unit_event(pmu)));
	away = now_ns() - away;
	CHECK(lab_power(pmu->name, true) == 0);
	set_online(pmu->is.cpus, true);

	send_traffic(pmu, (struct lab_traffic){ .tag = 2 }, 100);
	send_paced(pmu, 3ULL << pmu->is.width);
	reading = read_event(fd);
	CHECK_EQUAL(reading.count, 5 + (3ULL << pmu->is.width));
	CHECK(reading.enabled - reading.running >= away);
}

TEST(a_shared_interrupt_outlives_the_other_socket, NEEDS_LAB,
     !strcmp(pmu->label, "shared-sockets-a"))
{
	int fd = start_event(pmu, "%s", unit_event(pmu));

	set_online(SOCKET_1, false);
	CHECK(lab_power(pmu[1].name, false) == 0);
	send_paced(pmu, 5ULL << 32);
	CHECK(lab_power(pmu[1].name, true) == 0);
	set_online(SOCKET_1, true);
	check_ran_throughout(fd, 5ULL << 32);
}
