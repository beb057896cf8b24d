// SPDX-License-Identifier: GPL-2.0-only
/* A system suspend, in which the PMUs keep their registers, lose them, or come back with junk. */
#include <stdio.h>

#include "harness.h"

/* A filter that unit traffic passes, and that keeps out other_traffic. */
static const char *filter_of(const struct pmu *pmu)
{
	if (is_model(pmu, "pcie"))
		return "src_bdf_en,src_bdf=0";
	if (is_model(pmu, "pcie-target"))
		return "dst_addr_en,dst_addr_mask=0xf000";
	if (is_model(pmu, "ucf"))
		return "src_loc_cpu";
	if (is_model(pmu, "ampere"))
		return "rank=1";
	return is_model(pmu, "scf") ? "" : "config1=1";
}

static const struct lab_traffic other_traffic = {
	.port = 1,
	.bdf = 0x100,
	.address = 0x1000,
	.source = LAB_FROM_NONCPU,
	.destination = LAB_TO_GMEM,
	.rank = 1,
	.tag = 2,
};

static void check_suspend(const char *level, enum lab_loss loss)
{
	size_t count = pmu_count;
	int fds[count], idle[count];

	for (size_t i = 0; i < count; i++) {
		const struct pmu *pmu = &pmus[i];

		fds[i] = start_event(pmu, "%s,%s", unit_event(pmu), filter_of(pmu));
		idle[i] = open_event(pmu, NO_GROUP, "%s,%s", unit_event(pmu), filter_of(pmu));
		send_units(pmu, 1000);
	}
	CHECK(lab_suspend(level, loss) == 0);

	for (size_t i = 0; i < count; i++) {
		const struct pmu *pmu = &pmus[i];
		/* Enough to need the interrupt or the timer. */
		uint64_t total = pmu->is.width < 64 && !pmu->repeats ? 3ULL << pmu->is.width : 3;

		test_context("%s after %s, loss %d", pmu->label, level, loss);
		enable(idle[i]);
		send_traffic(pmu, other_traffic, 77);
		send_paced(pmu, total);
		check_ran_throughout(fds[i], 1000 + total);
		check_ran_throughout(idle[i], total);
	}
	close_events();
}

TEST(open_events_go_on, NEEDS_LAB | ONCE | MAY_LOG, true)
{
	check_suspend("devices", LAB_LOSS_RESET);
	check_suspend("devices", LAB_LOSS_JUNK);
	check_suspend("platform", LAB_LOSS_NONE);
}

/* The copies of the registers must not outlive them: the same setting is programmed again. */
TEST(new_events_count, NEEDS_LAB | ONCE | MAY_LOG, true)
{
	for (int round = 0; round < 2; round++) {
		for (pmu = pmus; pmu < pmus + pmu_count; pmu++) {
			int fd = start_event(pmu, "%s,%s", unit_event(pmu), filter_of(pmu));

			test_context("%s, round %d", pmu->label, round);
			send_traffic(pmu, other_traffic, 77);
			send_units(pmu, 5);
			check_ran_throughout(fd, 5);
			close_event(fd);
		}
		if (!round)
			CHECK(lab_suspend("platform", LAB_LOSS_RESET) == 0);
	}
}
