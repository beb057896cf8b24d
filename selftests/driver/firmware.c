// SPDX-License-Identifier: GPL-2.0-only
/*
 * Bad firmware nodes, which only the lab's "broken" board has, and Grace's old firmware.
 * $CSPMU_SOCKET_AFFINITY is set if the firmware gives socket numbers in place of containers.
 */
#include <errno.h>
#include <stdio.h>

#include "harness.h"

static bool find_fault(const char *label, struct pmu *pmu)
{
	if (!in_lab() || lab_pmu_find(label, &pmu->is))
		return false;
	memcpy(pmu->name, pmu->is.name, sizeof(pmu->name));
	return true;
}

static bool has_faults(void)
{
	struct pmu pmu;

	return find_fault("truncated", &pmu);
}

TEST(each_fault_costs_one_pmu_and_one_line, NEEDS_LAB | ONCE | MAY_LOG, has_faults())
{
	static const struct {
		const char *label, *line;
		unsigned int lines;
	} faults[] = {
		{ "truncated", "is truncated", 1 },
		{ "absent-companion", "no companion device", 1 },
		{ "pmcfgr-zero", "PMCFGR reads 0x0,", 1 },
		{ "pmcfgr-ones", "PMCFGR reads 0xffffffff,", 1 },
		{ "same-page-twice", "overlaps registers", 2 },
		{ "page-of-first", "", 7 },
	};
	struct pmu broken = {};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		test_context("%s", faults[i].label);
		set_driver(false);
		set_driver(true);
		CHECK_EQUAL(log_lines(faults[i].line), faults[i].lines);
		CHECK(find_fault(faults[i].label, &broken));
		CHECK(!has_file(&broken, "type"));
	}
}

TEST(good_nodes_beside_bad_ones_work, NEEDS_LAB | EVERY_PMU, has_faults())
{
	int fd = start_event(pmu, "%s", unit_event(pmu));

	send_units(pmu, 17);
	CHECK_EQUAL(count_of(fd), 17);
}

TEST(no_window_range_costs_only_the_windows, NEEDS_LAB | ONCE, has_faults())
{
	struct pmu target = {};
	int fd;

	CHECK(find_fault("no-window-range", &target));
	CHECK_TEXT(pmu_file(&target, "caps/windows"), "0");
	CHECK(try_event(&target, NO_GROUP, "rd_req,dst_addr_en,dst_addr_mask=0xf000") == -EINVAL);
	fd = start_event(&target, "rd_req,dst_rp_mask=1");
	send_units(&target, 4);
	CHECK_EQUAL(count_of(fd), 4);
}

/* The sysfs tests check each PMU's name and CPUs. */
TEST(socket_numbers_for_containers_cost_one_line, NEEDS_LAB | ONCE | MAY_LOG,
     is_model(pmu, "grace-pcie") && !has_faults())
{
	set_driver(false);
	set_driver(true);
	CHECK_EQUAL(log_lines(""), !!getenv("CSPMU_SOCKET_AFFINITY"));
}
