/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declaring driver tests. Each runs in its own process, once for each kind of PMU that suits it.
 * It also fails if it leaves a forbidden access, a write to a running counter or a kernel log line.
 */
#ifndef DRIVER_HARNESS_H
#define DRIVER_HARNESS_H

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util.h"
#include "machine.h"

enum {
	NEEDS_LAB = 1, /* skipped on real hardware */
	EVERY_PMU = 2, /* not just one of each kind */
	ONCE = 4, /* for the first PMU that suits it */
	MAY_LOG = 8,
};

struct test {
	const char *name;
	unsigned int flags;
	bool (*suits)(const struct pmu *pmu);
	void (*run)(const struct pmu *pmu);
	struct test *next;
};

void test_register(struct test *test);

/* @when is a condition on "pmu", which the body that follows can use too. */
#define TEST(name, flags, when)                                                       \
	static void name(const struct pmu *pmu);                                      \
	static bool name##_suits(const struct pmu *pmu UNUSED)                        \
	{                                                                             \
		return when;                                                          \
	}                                                                             \
	static __attribute__((constructor)) void name##_register(void)                \
	{                                                                             \
		static struct test test = { #name, flags, name##_suits, name, NULL }; \
		test_register(&test);                                                 \
	}                                                                             \
	static void name(const struct pmu *pmu UNUSED)

void test_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3, 4)
	__attribute__((noreturn));
void test_skip(const char *why) __attribute__((noreturn));
void test_note(const char *format, ...) PRINTF_LIKE(1, 2);
void test_within(const char *file, int line, const char *what, uint64_t value, uint64_t least,
		 uint64_t most);
void test_same_text(const char *file, int line, const char *text, const char *expected);

/* Say what is being tried, for the message if a check fails. */
void test_context(const char *format, ...) PRINTF_LIKE(1, 2);

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("not true: %s", #condition))
#define CHECK_WITHIN(value, least, most) test_within(__FILE__, __LINE__, #value, value, least, most)
#define CHECK_EQUAL(value, expected)                       \
	({                                                 \
		uint64_t expected_ = (expected);           \
		CHECK_WITHIN(value, expected_, expected_); \
	})
#define CHECK_TEXT(text, expected) test_same_text(__FILE__, __LINE__, text, expected)

/* The driver's lines in the kernel log since the test began or since the last call. */
unsigned int log_lines(const char *containing);

#endif
