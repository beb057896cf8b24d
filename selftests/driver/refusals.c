// SPDX-License-Identifier: GPL-2.0-only
/* What perf_event_open() must refuse, silently unless dynamic debug is on. */
#include <errno.h>

#include "harness.h"

#define DYNAMIC_DEBUG "/proc/dynamic_debug/control"

static void check_refused(const struct pmu *pmu, int group, const char *terms)
{
	test_context("%s", terms);
	CHECK_EQUAL(-try_event(pmu, group, terms), EINVAL);
}

TEST(sampling, 0, true)
{
	struct perf_event_attr attr = event_attr(pmu, unit_event(pmu));

	attr.sample_period = 1000;
	CHECK_EQUAL(-try_attr(&attr, -1, pmu_cpu(pmu), NO_GROUP), EOPNOTSUPP);
}

TEST(a_task, ONCE, true)
{
	struct perf_event_attr attr = event_attr(pmu, unit_event(pmu));

	CHECK_EQUAL(-try_attr(&attr, 0, -1, NO_GROUP), EINVAL);
	CHECK_EQUAL(-try_attr(&attr, 0, pmu_cpu(pmu), NO_GROUP), EINVAL);
}

TEST(exclusions, ONCE, true)
{
	for (int which = 0; which < 6; which++) {
		struct perf_event_attr attr = event_attr(pmu, unit_event(pmu));

		attr.exclude_user = which == 0;
		attr.exclude_kernel = which == 1;
		attr.exclude_hv = which == 2;
		attr.exclude_idle = which == 3;
		attr.exclude_host = which == 4;
		attr.exclude_guest = which == 5;
		CHECK_EQUAL(-try_attr(&attr, -1, pmu_cpu(pmu), NO_GROUP), EINVAL);
	}
}

TEST(only_cpus_that_are_not_associated, NEEDS_LAB | ONCE, pmu->is.cpus == 0x3)
{
	struct perf_event_attr attr = event_attr(pmu, unit_event(pmu));

	CHECK(try_attr(&attr, -1, 0, NO_GROUP) >= 0);
	CHECK(try_attr(&attr, -1, 1, NO_GROUP) >= 0);
	CHECK_EQUAL(-try_attr(&attr, -1, 2, NO_GROUP), EINVAL);
}

TEST(bits_outside_every_field, 0, !pmu->is.ext64)
{
	check_refused(pmu, NO_GROUP, "config=0x200000000");
	if (has_file(pmu, "format/dst_addr_en")) {
		check_refused(pmu, NO_GROUP, "config=0x1000");
		return;
	}
	check_refused(pmu, NO_GROUP, "config=0x100000001");
	check_refused(pmu, NO_GROUP, "config1=0x100000000000000");
	check_refused(pmu, NO_GROUP, "config2=0x100000000");
	if (has_file(pmu, "format/src_rem"))
		check_refused(pmu, NO_GROUP, "config1=0x8");
}

TEST(cycles_without_the_counter, 0, !pmu->is.cycles && !pmu->is.ext64)
{
	check_refused(pmu, NO_GROUP, "event=0x100000000");
}

TEST(cycles_with_two_filters_in_a_group, 0, has_file(pmu, "format/filter") && pmu->is.cycles)
{
	check_refused(pmu, open_event(pmu, NO_GROUP, "cycles,filter=1"), "cycles,filter=2");
}

TEST(a_group_across_pmus, ONCE, pmu > pmus)
{
	check_refused(pmu, open_event(pmus, NO_GROUP, "%s", unit_event(pmus)), unit_event(pmu));
}

TEST(device_filters_that_miscount, 0, has_file(pmu, "format/src_bdf"))
{
	int leader = open_event(pmu, NO_GROUP, "rd_bytes,src_bdf=0x100,src_bdf_en");

	check_refused(pmu, NO_GROUP, "rd_bytes,src_bdf=0x100");
	check_refused(pmu, NO_GROUP, "rd_bytes,src_bdf=0x100,src_bdf_en,src_rp_mask=1");
	check_refused(pmu, leader, "rd_bytes,src_bdf=0x200,src_bdf_en");
	check_refused(pmu, leader, "rd_bytes,src_rp_mask=1");
	leader = open_event(pmu, NO_GROUP, "rd_bytes");
	check_refused(pmu, leader, "rd_bytes,src_bdf=0x100,src_bdf_en");
}

TEST(windows_that_miscount, 0, has_file(pmu, "format/dst_addr_en"))
{
	check_refused(pmu, NO_GROUP, "rd_bytes,dst_addr_base=0x1000");
	check_refused(pmu, NO_GROUP, "rd_bytes,dst_addr_mask=0xf000");
	check_refused(pmu, NO_GROUP, "rd_bytes,dst_addr_en,dst_addr_base=0x1000");
}

TEST(a_group_with_two_ranks, 0, has_file(pmu, "format/rank"))
{
	int leader = open_event(pmu, NO_GROUP, "rd_sent,rank=1");

	check_refused(pmu, leader, "wr_sent,rank=2");
	check_refused(pmu, leader, "wr_sent");
}

TEST(dynamic_debug_gives_the_reason, ONCE | MAY_LOG, !pmu->is.ext64)
{
	int error;

	if (access(DYNAMIC_DEBUG, W_OK))
		test_skip("this kernel has no dynamic debug");
	write_file(DYNAMIC_DEBUG, "module cspmu +p");
	error = -try_event(pmu, NO_GROUP, "config=0x400000000");
	write_file(DYNAMIC_DEBUG, "module cspmu -p");
	CHECK_EQUAL(error, EINVAL);
	CHECK_EQUAL(log_lines("bits 0x400000000 of config word 0 are outside every field"), 1);
}
