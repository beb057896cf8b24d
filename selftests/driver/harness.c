// SPDX-License-Identifier: GPL-2.0-only
/* Running the declared tests and reporting them as KTAP. An argument selects tests by name. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/wait.h>

#include "harness.h"
#include "kselftest.h"

static struct test *tests, **last_test = &tests;
static char context[256];
static int kernel_log;

void test_register(struct test *test)
{
	*last_test = test;
	last_test = &test->next;
}

void test_context(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);
}

void test_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# ");
	vprintf(format, args);
	printf("\n");
	va_end(args);
}

void test_fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("# %s:%d: ", file, line);
	vprintf(format, args);
	printf("%s%s\n", *context ? "; trying " : "", context);
	va_end(args);
	exit(KSFT_FAIL);
}

void test_skip(const char *why)
{
	test_note("%s", why);
	exit(KSFT_SKIP);
}

void test_within(const char *file, int line, const char *what, uint64_t value, uint64_t least,
		 uint64_t most)
{
	if (value < least || value > most)
		test_fail(file, line, "%s is %" PRIu64 ", expected %" PRIu64 " to %" PRIu64, what,
			  value, least, most);
}

void test_same_text(const char *file, int line, const char *text, const char *expected)
{
	if (strcmp(text, expected))
		test_fail(file, line, "got \"%s\", expected \"%s\"", text, expected);
}

unsigned int log_lines(const char *containing)
{
	unsigned int count = 0;
	char line[2048];
	ssize_t length;

	while ((length = read(kernel_log, line, sizeof(line) - 1)) > 0 ||
	       (length < 0 && errno == EPIPE)) {
		line[MAX(length, 0)] = '\0';
		line[strcspn(line, "\n")] = '\0';
		if (!strstr(line, "cspmu") && !strstr(line, "arm-cs-arch-pmu"))
			continue;
		/* Said of any out-of-tree module. */
		if (strstr(line, "taint"))
			continue;
		test_note("log: %s", line);
		count += !!strstr(line, containing);
	}
	return count;
}

static void run_in_child(const struct test *test, const struct pmu *pmu)
{
	struct lab_stats stats;

	kernel_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	lseek(kernel_log, 0, SEEK_END);
	if (in_lab())
		CHECK(lab_reset(NULL) == 0);

	test->run(pmu);

	*context = '\0';
	close_events();
	if (!(test->flags & MAY_LOG))
		CHECK_EQUAL(log_lines(""), 0);
	if (in_lab()) {
		CHECK(lab_get_stats(NULL, &stats) == 0);
		if (stats.forbidden)
			FAIL("forbidden access: %s", stats.first_forbidden);
		/* The kernel's driver makes no such promise. */
		if (!getenv("CSPMU_PEER"))
			CHECK_EQUAL(stats.running_writes, 0);
	}
	exit(KSFT_PASS);
}

static void run(const struct test *test, const struct pmu *pmu)
{
	int status = 0;
	pid_t child;

	if (test->flags & NEEDS_LAB && !in_lab()) {
		ksft_test_result_skip("%s needs the lab\n", test->name);
		return;
	}
	fflush(stdout);
	child = fork();
	if (!child)
		run_in_child(test, pmu);
	if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
		status = KSFT_FAIL;
	else
		status = WEXITSTATUS(status);

	/* A failure must not spoil the tests that follow. */
	if (status == KSFT_FAIL && in_lab())
		restore_machine();
	if (status == KSFT_SKIP)
		ksft_test_result_skip("%s %s\n", test->name, pmu->label);
	else
		ksft_test_result(status == KSFT_PASS, "%s %s\n", test->name, pmu->label);
}

static unsigned int for_each_case(const char *only,
				  void (*visit)(const struct test *test, const struct pmu *pmu))
{
	unsigned int count = 0;

	for (const struct test *test = tests; test; test = test->next) {
		bool once = test->flags & ONCE || (test->flags & NEEDS_LAB && !in_lab());
		unsigned int before = count;

		if (only && !strstr(test->name, only))
			continue;
		for (const struct pmu *pmu = pmus; pmu < pmus + pmu_count; pmu++) {
			if (!test->suits(pmu) ||
			    (pmu->repeats && !(test->flags & (EVERY_PMU | ONCE))))
				continue;
			if (visit)
				visit(test, pmu);
			count++;
			if (once)
				break;
		}
		/* Whoever runs all boards can tell from these which tests never run. */
		if (visit && count == before)
			test_note("no PMU here suits %s", test->name);
	}
	return count;
}

int main(int argc, char **argv)
{
	const char *only = argc > 1 ? argv[1] : NULL;
	unsigned int count;

	ksft_print_header();
	if (geteuid())
		ksft_exit_skip("needs root\n");
	find_pmus();
	count = for_each_case(only, NULL);
	if (!count)
		ksft_exit_skip("no PMU here suits these tests\n");
	ksft_set_plan(count);
	for_each_case(only, run);
	ksft_exit(!ksft_get_fail_cnt());
}
