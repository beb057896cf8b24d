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


def test_twenty_runs_of_perf_on_six_counters_are_all_exact(lab):
    guest = lab.boot("gh200", firmware="202405", driver="auto")
    # Each run's command is the next run, so the burst falls inside all of them.
    runs = "perf stat -a -x ';' --log-fd 1 -e nvidia_pcie/src_rp_mask=0x3/ -- " * 20
    output = guest.output(f"{runs} sh -c 'lab-traffic send nvidia_pcie_pmu_0 port=1 size=256 "
                          "count=1000 >/dev/null'", timeout=kselftests.TIMEOUT)
    rows = [line.split(";") for line in output.splitlines() if line.strip()]
    assert [(row[0], row[4]) for row in rows] == [("256000", "100.00")] * 20
    guest.close()


@pytest.mark.parametrize("kernel", ["7.3", "5.10"])
def test_kexec_finds_the_pmus_quiet(lab, kernel):
    guest = lab.boot("tegra410", kernel=kernel)
    guest.start("perf stat -a -e nvidia_ucf_pmu_1/mem_bytes_rd/ -e nvidia_pcie_tgt_pmu_1_rc_0/"
                "rd_bytes,dst_addr_en,dst_addr_mask=0xf000/ -- sh -c 'echo on; sleep 1000'"
                ).wait_for("on")
    left = guest.shut_down("kexec")
    assert len(left) == len(guest.board.pmus)
    assert {name: state for name, state in left.items() if any(state.values())} == {}


def test_a_jetsons_pmus_are_left_to_nvidias_driver(lab):
    guest = lab.boot("jetson", dt=True)
    assert guest.output("cd /sys/bus/event_source/devices; ls -d *cspmu* nvidia* 2>/dev/null; :"
                        ).split() == ["arm_cspmu_0"]
    jetsons = [pmu for pmu in guest.board.pmus if pmu.label != "plain"]
    assert [guest.stats(pmu.label)["writes"] for pmu in jetsons] == [0] * 5
    assert guest.log().count("left to NVIDIA's driver") == 5

    # The devices are free: another driver takes them while ours is loaded.
    guest.output("modprobe -a arm_cspmu_module nvidia_cspmu")
    assert len(guest.output("cat /sys/bus/event_source/devices/nvidia*/identifier").split()) == 5
    guest.close()
