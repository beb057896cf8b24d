// SPDX-License-Identifier: GPL-2.0-only
/* Which CPU serves a PMU: not an isolated one, unless root chooses it. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "harness.h"

/* Well within the time for which the driver holds a move back. */
#define PROMPT_NS (150 * NS_PER_MS)

static bool cpu_2_is_isolated(void)
{
	return file_contains("/sys/devices/system/cpu/isolated", "2");
}

/* Of the CPUs' timers and of the PMUs, while all four CPUs are online. */
static uint64_t interrupts_on(int cpu)
{
	FILE *file = fopen("/proc/interrupts", "r");
	uint64_t total = 0;
	char line[512];

	CHECK(file);
	while (fgets(line, sizeof(line), file)) {
		char *rest = strchr(line, ':');

		if (!strstr(line, "arch_timer") && !strstr(line, "cspmu"))
			continue;
		rest++;
		for (int column = 0; column < cpu; column++)
			strtoull(rest, &rest, 10);
		total += strtoull(rest, NULL, 10);
	}
	fclose(file);
	return total;
}

TEST(an_isolated_cpu_is_left_in_peace, NEEDS_LAB | ONCE,
     pmu->is.cpus == SOCKET_1 && pmu->is.width == 32 && cpu_2_is_isolated())
{
	uint64_t isolated, serving;

	run_on(0);
	CHECK_EQUAL(pmu_cpu(pmu), 3);
	for (unsigned int i = 0; i < 2 * pmu->is.counters; i++)
		start_event(pmu, "%s", distinct_event(pmu, i));
	unit_stream(pmu, 1ULL << 40, 0);

	isolated = interrupts_on(2);
	serving = interrupts_on(3);
	while (interrupts_on(3) - serving < 200)
		usleep(100000);
	/* The kernel has its own reasons to wake a CPU now and then. */
	CHECK_WITHIN(interrupts_on(2) - isolated, 0, (interrupts_on(3) - serving) / 4);
}

TEST(an_isolated_cpu_serves_only_while_it_is_the_sockets_last, NEEDS_LAB | ONCE,
     pmu->is.cpus == SOCKET_1 && cpu_2_is_isolated())
{
	int fd = start_event(pmu, "%s", unit_event(pmu)), stream = unit_stream(pmu, 1000000, 0);

	set_online(1 << 3, false);
	CHECK_EQUAL(pmu_cpu(pmu), 2);
	set_online(1 << 3, true);
	CHECK_EQUAL(pmu_cpu(pmu), 3);
	check_ran_throughout(fd, lab_stop(stream));
}

/* A choice lasts as long as the module. */
static void forget_choices(void)
{
	close_events();
	set_driver(false);
	set_driver(true);
}

TEST(root_moves_a_pmu_and_its_events, NEEDS_LAB | ONCE, pmu->is.cpus == SOCKET_1)
{
	int fd = start_event(pmu, "%s", unit_event(pmu));
	int stream = unit_stream(pmu, pmu->is.width < 32 ? 100000000 : 20000000000, 0);
	int first = pmu_cpu(pmu), other = first ^ 1;

	choose_cpu(pmu, other);
	CHECK_EQUAL(pmu_cpu(pmu), other);
	/* The kernel may refuse to take an isolated CPU offline. */
	if (!cpu_2_is_isolated()) {
		set_online(1 << other, false);
		CHECK_EQUAL(pmu_cpu(pmu), first);
		CHECK_EQUAL(try_choose_cpu(pmu, other == 2 ? "2" : "3"), EINVAL);
		set_online(1 << other, true);
		CHECK_EQUAL(pmu_cpu(pmu), other);
	}

	/* For a socket that is isolated as a whole. */
	CHECK_EQUAL(try_choose_cpu(pmu, "1"), stays_powered(pmu) ? 0 : EINVAL);
	CHECK_EQUAL(pmu_cpu(pmu), stays_powered(pmu) ? 1 : other);
	close_event(start_event(pmu, "%s", unit_event(pmu)));
	check_ran_throughout(fd, lab_stop(stream));
	forget_choices();
}

/* Return: whether the host let us enable the events promptly. Otherwise nothing is promised. */
static bool enable_as_a_move_begins(const struct pmu *pmu)
{
	struct perf_event_attr attr = event_attr(pmu, unit_event(pmu));
	int status, cpu = pmu_cpu(pmu), fds[8];
	uint64_t elapsed;
	pid_t mover;

	fflush(stdout);
	mover = fork();
	CHECK(mover >= 0);
	if (!mover) {
		run_on(1);
		raise(SIGSTOP);
		choose_cpu(pmu, cpu ^ 1);
		exit(0);
	}
	CHECK(waitpid(mover, &status, WUNTRACED) == mover && WIFSTOPPED(status));

	attr.disabled = 1;
	elapsed = now_ns();
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = try_attr(&attr, -1, cpu, NO_GROUP);
	kill(mover, SIGCONT);
	while (pmu_cpu(pmu) == cpu && now_ns() - elapsed < PROMPT_NS)
		usleep(100);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		enable(fds[i]);
	elapsed = now_ns() - elapsed;
	CHECK(waitpid(mover, &status, 0) == mover && !status);

	send_units(pmu, 3);
	for (size_t i = 0; elapsed < PROMPT_NS && i < ARRAY_SIZE(fds); i++)
		CHECK_EQUAL(count_of(fds[i]), 3);
	close_events();
	return elapsed < PROMPT_NS;
}

/* As perf stat does, with a move that begins between its opens and its enables. */
TEST(events_enabled_as_a_move_begins_count, NEEDS_LAB | ONCE, pmu->is.cpus == SOCKET_1)
{
	run_on(0);
	for (int tries = 0, prompt = 0; prompt < 3; tries++) {
		CHECK(tries < 200);
		prompt += enable_as_a_move_begins(pmu);
	}
	forget_choices();
}

TEST(anything_but_one_online_cpu_is_refused, ONCE, true)
{
	static const char *const texts[] = { "\n", "0-1", "0,1", "-1", "100000", "0x1", "first" };
	int cpu = pmu_cpu(pmu);

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		test_context("%s", texts[i]);
		CHECK_EQUAL(try_choose_cpu(pmu, texts[i]), EINVAL);
		CHECK_EQUAL(pmu_cpu(pmu), cpu);
	}
}
