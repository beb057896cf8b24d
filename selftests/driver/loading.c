// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading the module. $CSPMU_LOAD_CYCLES sets the length of the longest test. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "harness.h"

#define PMCNTENCLR 0xc20
#define PMINTENCLR 0xc60

static void check_all_count(void)
{
	for (const struct pmu *pmu = pmus; pmu < pmus + pmu_count; pmu++) {
		int fd = start_event(pmu, "%s", unit_event(pmu));

		test_context("%s", pmu->label);
		send_units(pmu, 42);
		CHECK_EQUAL(count_of(fd), 42);
		close_event(fd);
	}
}

TEST(an_open_event_holds_the_module, NEEDS_LAB | ONCE, true)
{
	int fd = start_event(pmu, "%s", unit_event(pmu));

	CHECK(syscall(SYS_delete_module, "cspmu", O_NONBLOCK) < 0 && errno == EWOULDBLOCK);
	send_units(pmu, 3);
	CHECK_EQUAL(count_of(fd), 3);
}

TEST(registers_left_dirty_do_no_harm, NEEDS_LAB | ONCE, true)
{
	set_driver(false);
	for (size_t i = 0; i < pmu_count; i++) {
		CHECK_EQUAL(lab_peek(pmus[i].name, PMCNTENCLR), 0);
		CHECK_EQUAL(lab_peek(pmus[i].name, PMINTENCLR), 0);
	}
	CHECK(lab_dirty(NULL) == 0);
	set_driver(true);
	check_all_count();

	/* An interrupt that stormed at load would have been shut off. */
	for (pmu = pmus; pmu < pmus + pmu_count; pmu++) {
		uint64_t total = pmu->is.width < 64 ? 3ULL << pmu->is.width : 3;
		int fd = start_event(pmu, "%s", unit_event(pmu));

		send_paced(pmu, total);
		CHECK_EQUAL(count_of(fd), total);
	}
}

static bool is_generic_without_socket(const struct pmu *pmu, uint32_t socket)
{
	return is_model(pmu, "generic") && !(pmu->is.cpus & ~socket);
}

/* In a device tree, generic PMUs are numbered as they appear, so late ones get later numbers. */
TEST(loading_with_a_socket_offline, NEEDS_LAB | ONCE | MAY_LOG, true)
{
	set_driver(false);
	set_online(SOCKET_0, false);
	set_driver(true);
	for (pmu = pmus; pmu < pmus + pmu_count; pmu++) {
		test_context("%s", pmu->label);
		if (is_generic_without_socket(pmu, SOCKET_0))
			continue;
		CHECK_EQUAL(strtoul(pmu_file(pmu, "identifier"), NULL, 16), pmu->is.identifier);
		start_event(pmu, "%s", unit_event(pmu));
	}
	close_events();
	set_online(SOCKET_0, true);
	check_all_count();
}

/* Mappings, address ranges, interrupts and devices. The sanitizer kernel checks the heap. */
static unsigned long resources(void)
{
	FILE *pipe = popen("{ grep ioremap /proc/vmallocinfo; cat /proc/iomem; "
			   "grep cspmu /proc/interrupts; ls /sys/bus/platform/devices " PMU_FOLDER
			   "; } | wc -l",
			   "r");
	char count[32] = "";

	CHECK(pipe && fgets(count, sizeof(count), pipe) && !pclose(pipe));
	return strtoul(count, NULL, 10);
}

TEST(many_loads_keep_the_names_and_leak_nothing, NEEDS_LAB | ONCE, true)
{
	int cycles = strtol(getenv("CSPMU_LOAD_CYCLES") ?: "100", NULL, 10);
	unsigned long before = resources();

	for (int cycle = 0; cycle < cycles; cycle++) {
		set_driver(false);
		set_driver(true);
		for (pmu = pmus; pmu < pmus + pmu_count; pmu++)
			CHECK(has_file(pmu, "type"));
	}
	check_all_count();
	CHECK_EQUAL(resources(), before);
}
