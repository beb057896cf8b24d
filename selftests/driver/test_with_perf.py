# SPDX-License-Identifier: GPL-2.0-only
"""The driver under Debian's unmodified perf, and beside the kernel's own driver."""

import pytest

import kselftests

TRAFFIC = ("for port in 0 1 2; do for write in 0 1; do lab-traffic send {pmu} port=$port "
           "write=$write bdf=0x10$port address=0x${{port}}000 rank=$port size=128 latency=300 "
           "count=$((1000 << port)); done; done")

# Each event, with the count that follows from TRAFFIC: 1000, 2000 and 4000 transactions each way.
EVENTS = {
    "tegra410": {
        "nvidia_ucf_pmu_1": {"mem_bytes_rd": 7000 * 128, "slc_access_wr,src_loc_cpu=1": 7000},
        "nvidia_pcie_pmu_1_rc_3": {"wr_bytes,src_rp_mask=5": 5000 * 128, "rd_cum_outs": 7000 * 300},
        "nvidia_pcie_pmu_0_rc_2": {"rd_req,src_bdf=0x101,src_bdf_en=1": 2000},
        "nvidia_pcie_tgt_pmu_0_rc_5": {
            "wr_req,dst_rp_mask=6": 6000,
            "rd_bytes,dst_addr_en=1,dst_addr_base=0x2000,dst_addr_mask=0xf000": 4000 * 128},
    },
    "grace": {
        "nvidia_scf_pmu_1": {"cmem_rd_data": 7000 * 4, "cmem_wr_total_bytes": 7000 * 128},
        "nvidia_pcie_pmu_0": {"total_bytes_loc,root_port=4": 8000 * 128},
        "nvidia_cnvlink_pmu_1": {"rd_cum_outs_loc,rem_socket=3": 3000 * 300},
    },
    "ampere": {"ampere_mcu_pmu_5": {"rd_rda_sent,rank=2": 2000 * 2, "act_sent,rank=2": 4000}},
}


def perf_counts(guest, events, command, perf="perf"):
    output = guest.output(f"{perf} stat -a -x ';' --log-fd 1 "
                          + " ".join(f"-e '{event}'" for event in events)
                          + f" -- bash -c '{{ {command}; }} >/dev/null'")
    return [int(line.split(";")[0]) for line in output.splitlines() if line.strip()]


@pytest.mark.parametrize("board", EVENTS)
def test_both_drivers_count_the_traffic(lab, build, board):
    guest = lab.boot(board, driver="arm_cspmu")
    expected = {f"{pmu}/{terms}/": count
                for pmu, events in EVENTS[board].items() for terms, count in events.items()}
    traffic = "; ".join(TRAFFIC.format(pmu=pmu) for pmu in EVENTS[board])
    listing = "cd /sys/bus/event_source/devices; grep . [an][mv]*/{identifier,*cpus,cpumask}"

    theirs = guest.output(listing)
    assert perf_counts(guest, expected, traffic) == list(expected.values())
    # The one check that the lab and our driver do not share a misreading of a filter.
    guest.output(f"cd {build}/arm64/kselftest/cspmu && CSPMU_PEER=1 ./filters",
                 timeout=kselftests.TIMEOUT)

    guest.output("lab-driver cspmu")
    assert guest.output(listing) == theirs
    assert perf_counts(guest, expected, traffic) == list(expected.values())
    guest.close()


@pytest.mark.parametrize("kernel, perf, board, pmu, target", [
    ("7.3", "perf", "tegra410", "nvidia_pcie", "nvidia_pcie_pmu_1_rc_4"),
    ("7.3", "perf", "grace", "nvidia_pcie", "nvidia_pcie_pmu_1"),
    ("6.12", "perf-6.12", "tegra410", "nvidia_pcie", "nvidia_pcie_pmu_1_rc_4"),
    ("6.1", "perf-6.1", "tegra410", "nvidia_pcie_pmu_1_rc", "nvidia_pcie_pmu_1_rc_4"),
])
def test_it_loads_by_itself_and_perf_counts_two_ports(lab, kernel, perf, board, pmu, target):
    guest = lab.boot(board, kernel=kernel, driver="auto")
    counts = perf_counts(guest, [f"{pmu}/src_rp_mask=0x3/"], TRAFFIC.format(pmu=target), perf)
    assert sum(counts) == 3000 * 128
    guest.close()


def test_it_loads_by_itself_from_a_device_tree(lab):
    guest = lab.boot("grace", dt=True, driver="auto")
    traffic = TRAFFIC.format(pmu="nvidia_pcie_pmu_1")
    assert perf_counts(guest, ["nvidia_pcie_pmu_1/root_port=4/"], traffic) == [4000 * 128]
