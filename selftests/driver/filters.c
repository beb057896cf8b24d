// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every field of every model. Kind number N of some traffic is sent 2^N times, so a count spells out
 * in binary which kinds got through. The kernel's arm_cspmu passes these tests too.
 */
#include <stdio.h>

#include "harness.h"

#define DEVICE_A 0x2709
#define DEVICE_B 0xd808

struct row {
	const char *terms;
	uint64_t kinds;
};

static void check_row(const struct pmu *pmu, struct row row, const struct lab_traffic *kinds,
		      size_t kind_count)
{
	int fd = start_event(pmu, "%s,%s", unit_event(pmu), row.terms);

	test_context("%s", row.terms);
	for (size_t kind = 0; kind < kind_count; kind++)
		send_traffic(pmu, kinds[kind], 1 << kind);
	CHECK_EQUAL(count_of(fd), row.kinds);
	close_event(fd);
}

#define CHECK_ROWS(pmu, rows, kinds)                        \
	for (size_t row = 0; row < ARRAY_SIZE(rows); row++) \
	check_row(pmu, (rows)[row], kinds, ARRAY_SIZE(kinds))

static void check_port_mask(const struct pmu *pmu, const char *field, unsigned int ports)
{
	struct lab_traffic kinds[16] = {};
	unsigned int all = (1 << ports) - 1;
	char terms[64];

	for (unsigned int port = 0; port < ports; port++)
		kinds[port].port = port;
	check_row(pmu, (struct row){ "", all }, kinds, ports);
	for (unsigned int i = 0; i <= ports; i++) {
		unsigned int mask = i < ports ? 1U << i : (0x2d3 & all);

		snprintf(terms, sizeof(terms), "%s=%#x", field, mask);
		check_row(pmu, (struct row){ terms, mask }, kinds, ports);
	}
}

TEST(grace_root_port, NEEDS_LAB, is_model(pmu, "grace-pcie"))
{
	check_port_mask(pmu, "root_port", 10);
}

TEST(grace_src_rp_mask, NEEDS_LAB, is_model(pmu, "grace-pcie") && has_file(pmu, "alias"))
{
	check_port_mask(pmu, "src_rp_mask", 10);
}

TEST(grace_link_port, NEEDS_LAB | EVERY_PMU, is_model(pmu, "c2c"))
{
	check_port_mask(pmu, "port", 2);
}

TEST(grace_remote_socket, NEEDS_LAB, is_model(pmu, "cnvlink"))
{
	check_port_mask(pmu, "rem_socket", 4);
}

TEST(grace_scf_event_codes, NEEDS_LAB, is_model(pmu, "scf"))
{
	int beats = start_event(pmu, "cmem_rd_data");
	int written = start_event(pmu, "cmem_wr_total_bytes");
	int gpu = start_event(pmu, "gmem_rd_access");

	send_traffic(pmu, (struct lab_traffic){ .size = 128 }, 10);
	send_traffic(pmu, (struct lab_traffic){ .size = 64, .write = true }, 7);
	send_traffic(pmu, (struct lab_traffic){ .destination = LAB_TO_GMEM }, 3);
	CHECK_EQUAL(count_of(beats), 10 * 128 / 32);
	CHECK_EQUAL(count_of(written), 7 * 64);
	CHECK_EQUAL(count_of(gpu), 3);
}

TEST(tegra410_ucf_sources_and_destinations, NEEDS_LAB, is_model(pmu, "ucf"))
{
	static const struct lab_traffic kinds[] = {
		{ .source = LAB_FROM_CPU, .destination = LAB_TO_CMEM },
		{ .source = LAB_FROM_NONCPU, .destination = LAB_TO_CMEM },
		{ .source = LAB_FROM_REMOTE, .destination = LAB_TO_CMEM },
		{ .source = LAB_FROM_CPU, .destination = LAB_TO_GMEM },
		{ .source = LAB_FROM_NONCPU, .destination = LAB_TO_CXL },
		{ .source = LAB_FROM_CPU, .destination = LAB_TO_REMOTE },
	};
	static const struct row rows[] = {
		{ "", 0x3f },
		{ "src_loc_cpu", 0x29 },
		{ "src_loc_noncpu", 0x12 },
		{ "src_rem", 0x04 },
		{ "dst_loc_cmem", 0x07 },
		{ "dst_loc_gmem", 0x08 },
		{ "dst_loc_other", 0x10 },
		{ "dst_rem", 0x20 },
		{ "src_loc_cpu,src_rem,dst_loc_cmem,dst_rem", 0x25 },
	};

	CHECK_ROWS(pmu, rows, kinds);
}

TEST(tegra410_pcie_ports, NEEDS_LAB, is_model(pmu, "pcie"))
{
	check_port_mask(pmu, "src_rp_mask", 8);
}

TEST(tegra410_pcie_devices_and_destinations, NEEDS_LAB, is_model(pmu, "pcie"))
{
	static const struct lab_traffic kinds[] = {
		{ .bdf = DEVICE_A, .destination = LAB_TO_CMEM },
		{ .bdf = DEVICE_A, .destination = LAB_TO_GMEM },
		{ .bdf = DEVICE_B, .destination = LAB_TO_P2P, .port = 1 },
		{ .bdf = DEVICE_B, .destination = LAB_TO_CXL, .port = 1 },
		{ .bdf = 0, .destination = LAB_TO_REMOTE, .port = 1 },
	};
	static const struct row rows[] = {
		{ "dst_loc_cmem", 0x01 },
		{ "dst_loc_gmem", 0x02 },
		{ "dst_loc_pcie_p2p", 0x04 },
		{ "dst_loc_pcie_cxl", 0x08 },
		{ "dst_rem", 0x10 },
		{ "src_bdf=0x2709,src_bdf_en", 0x03 },
		{ "src_bdf=0xd808,src_bdf_en", 0x0c },
		{ "src_bdf=0,src_bdf_en", 0x10 },
		{ "src_bdf=0x2709,src_bdf_en,dst_loc_gmem,dst_rem", 0x02 },
		{ "src_rp_mask=2,dst_loc_cmem,dst_rem", 0x10 },
		{ "", 0x1f },
	};

	CHECK_ROWS(pmu, rows, kinds);
}

TEST(tegra410_target_ports, NEEDS_LAB, is_model(pmu, "pcie-target"))
{
	check_port_mask(pmu, "dst_rp_mask", 8);
}

TEST(tegra410_target_windows, NEEDS_LAB, is_model(pmu, "pcie-target"))
{
	static const struct lab_traffic kinds[] = {
		{ .address = 0x4000000000 },
		{ .address = 0x4000ffffc0 },
		{ .address = 0x4001000000, .port = 1 },
		{ .address = 0x5000000000, .port = 2 },
		{ .address = 0x5000010040, .cxl = true },
	};
	static const struct row rows[] = {
		{ "", 0x0f },
		{ "dst_addr_en,dst_addr_base=0x4000000000,dst_addr_mask=0xffffffffff000000", 0x03 },
		{ "dst_addr_en,dst_addr_base=0x4001000040,dst_addr_mask=0xffffffffff000000", 0x04 },
		{ "dst_addr_en,dst_addr_base=0x5000000000,dst_addr_mask=0xffffffff00000000", 0x18 },
		{ "dst_addr_en,dst_addr_base=0x10000,dst_addr_mask=0xfff00", 0x10 },
		{ "dst_addr_en,dst_addr_base=0x10000,dst_addr_mask=0xfff00,dst_rp_mask=2", 0x14 },
	};

	CHECK_ROWS(pmu, rows, kinds);
}

/* What the three fields mean is the lab's guess. That each reaches its own register is not. */
TEST(ampere_threshold_rank_and_bank, NEEDS_LAB, is_model(pmu, "ampere"))
{
	static const struct lab_traffic kinds[] = {
		{ .rank = 0, .bank = 0, .queue = 0 },
		{ .rank = 15, .bank = 0, .queue = 200 },
		{ .rank = 0, .bank = 31, .queue = 255 },
		{ .rank = 1, .bank = 2, .queue = 3 },
	};
	static const struct row rows[] = {
		{ "rank=0x8000", 0x2 },
		{ "bank=0x80000000", 0x4 },
		{ "threshold=200", 0x6 },
		{ "rank=3,bank=5,threshold=2", 0x8 },
		{ "", 0xf },
	};

	CHECK_ROWS(pmu, rows, kinds);
}

TEST(generic_filters, NEEDS_LAB, is_model(pmu, "generic") || is_model(pmu, "nvidia"))
{
	static const struct lab_traffic kinds[] = {
		{ .tag = 1, .tag2 = 1 },
		{ .tag = 0x80000000, .tag2 = 1 },
		{ .tag = 1, .tag2 = 0x80000000 },
	};
	static const struct row rows[] = {
		{ "filter=0x80000000", 0x2 },
		{ "filter2=0x80000000", 0x4 },
		{ "filter=1,filter2=1", 0x1 },
		{ "", 0x7 },
	};

	CHECK_ROWS(pmu, rows, kinds);
}

TEST(ext64_codes_and_filters, NEEDS_LAB, pmu->is.ext64)
{
	static const struct lab_traffic kinds[] = {
		{ .tag = 1, .tag2 = 1 },
		{ .tag = 1ULL << 63, .tag2 = 1 },
		{ .tag = 1, .tag2 = 1ULL << 32 },
	};
	static const struct row rows[] = {
		{ "filter=0x8000000000000000", 0x2 },
		{ "filter2=0x100000000", 0x4 },
	};
	int wide = start_event(pmu, "event=0x100000000");

	CHECK_ROWS(pmu, rows, kinds);
	send_traffic(pmu, (struct lab_traffic){ .event = 1ULL << 32 }, 9);
	CHECK_EQUAL(count_of(wide), 9);
}

/* The lab's generic cycle counter passes a filter that has bit 0. */
TEST(generic_cycle_filter, NEEDS_LAB | ONCE, is_model(pmu, "generic") && pmu->is.cycles)
{
	int fd = start_event(pmu, "cycles,filter=2");

	usleep(1000);
	CHECK_EQUAL(count_of(fd), 0);
	close_event(fd);
	fd = start_event(pmu, "cycles,filter=3");
	usleep(1000);
	CHECK(count_of(fd) > 0);
}
