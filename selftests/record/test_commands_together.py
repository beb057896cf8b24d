# SPDX-License-Identifier: GPL-2.0-only
"""stat, record, export and top at once, with default options, judged by the traffic sent."""

import re
import signal

import pytest
from report_support import rows
from stat_rows import STEADY, one, parse

PCIE = "nvidia_pcie_pmu_0_rc_1"
RATE = 100e6
# Each burst is a PMU of socket 0, its fields, and the metrics that it belongs to.
BURSTS = {
    "grace": [
        ("nvidia_scf_pmu_0", "", "cpu_dram_read dram_read dram_total"),
        ("nvidia_scf_pmu_0", "write=1", "cpu_dram_write dram_write dram_total"),
        ("nvidia_scf_pmu_0", "destination=gmem", "cpu_gpu_memory_read"),
        ("nvidia_scf_pmu_0", "destination=remote write=1", "cpu_remote_memory_write"),
        ("nvidia_nvlink_c2c0_pmu_0", "", "c2c0_read dram_read dram_total"),
        ("nvidia_pcie_pmu_0", "port=2 write=1", "dma_write dram_write dram_total")],
    "tegra410": [
        ("nvidia_ucf_pmu_0", "", "dram_read dram_total"),
        ("nvidia_ucf_pmu_0", "write=1 source=noncpu", "dram_write dram_total"),
        ("nvidia_ucf_pmu_0", "destination=gmem", "gpu_memory_read"),
        ("nvidia_ucf_pmu_0", "destination=remote write=1", "remote_memory_write"),
        (PCIE, "port=1 bdf=0x8100 write=1", "dma_write"),
        ("nvidia_pcie_pmu_0_rc_4", "port=1 bdf=0x4400", "dma_read"),
        ("nvidia_pcie_tgt_pmu_0_rc_1", "port=1", "mmio_read")],
}


def exported(text, name):
    """The values of a family's series, of which there must be some."""
    values = [float(value) for value in re.findall(rf"^cspmu_{name}\b.* (\S+)$", text, re.M)]
    assert values, name
    return values


def stop(job):
    job.signal(signal.SIGINT)
    result = job.wait()
    assert result.status == 0, result.stderr
    return result


@pytest.mark.parametrize("board", BURSTS)
def test_all_are_exact_under_bursts(lab, board):
    guest, sent, script = lab.boot(board), {}, []
    for count, (pmu, fields, metrics) in enumerate(BURSTS[board] * 2, 1000001):
        script.append(f"lab-traffic send {pmu} {fields} size=64 count={count}")
        for metric in metrics.split():
            sent[metric] = sent.get(metric, 0) + 64 * count
    export = guest.start("exec cspmu export -o /tmp/all.prom")
    guest.output("until [ -s /tmp/all.prom ]; do sleep 0.5; done")
    with guest.terminal("cspmu top", rows=50) as top:
        top.wait_for("0 B/s")
        recorded = guest.run(
            "cspmu stat --json -o /tmp/all -- cspmu stat mem --json -o /tmp/mem -- "
            f"cspmu record -o /tmp/all.data -- sh -ec '{'; '.join(script)}'")
        assert recorded.status == 0 and "warning" not in recorded.stderr
        # top shows rates alone, and a percentage on each line that had to take turns.
        with guest.stream(BURSTS[board][0][0].replace("_0", "_1"), size=64, rate=10**6):
            assert "%" not in top.wait_for(" MB/s")
        top.keys("q")
        assert top.wait() == 0
    stop(export)
    text = guest.output(f"cp /tmp/all.data {guest.shared}; cat /tmp/all.prom")
    everything, memory = (parse(guest.output(f"cat /tmp/{name}")) for name in ("all", "mem"))
    summary = [{"summary": False, **row} for row in rows(guest.shared / "all.data")]
    for metric, size in sent.items():
        assert one(everything, metric, socket=0)["bytes"] == size, metric
        assert one(summary, metric, socket=0)["bytes"] == size, metric
        assert sum(exported(text, f'{metric}_bytes_total.*socket="0')) == size, metric
    assert one(memory, "dram_total", socket=0)["bytes"] == sent["dram_total"]
    assert {row["coverage"] for row in everything + memory + summary} == {1}
    assert set(exported(text, "coverage_ratio")) == {1}


@pytest.fixture
def slow_moves(lab):
    """A guest in which each move to another CPU stops perf's clocks for a tenth of a second."""
    guest = lab.boot("tegra410", clock=STEADY, append="rcutree.jiffies_till_first_fqs=25")
    yield guest
    guest.output("lab-traffic check && lab-traffic reset")


def measure(guest, script):
    """The rows of stat and of report, and the exporter's file, for the time of a script."""
    guest.output("rm -f /tmp/m.*; cspmu export -M dma_read -I 20 -o /tmp/m.prom & "
                 "until [ -s /tmp/m.prom ]; do sleep 0.1; done; "
                 "cspmu stat -M dma_read --json -I 20 -o /tmp/m.json -- "
                 f"cspmu record -M dma_read -I 20 -o /tmp/m.data -- sh -ec '{script}' && "
                 f"kill $! && wait $! && cp /tmp/m.data {guest.shared}")
    reported = rows(guest.shared / "m.data", "--timeline")
    return ([[row for row in found if row["socket"] == 0 and not row["summary"]]
             for found in (parse(guest.output("cat /tmp/m.json")), reported)],
            guest.output("cat /tmp/m.prom"))


def test_rates_stay_right_while_the_pmu_moves(slow_moves):
    cpumask, online = f"/sys/bus/event_source/devices/{PCIE}/cpumask", "/sys/bus/cpu/devices/cpu0"
    steps = [f"echo 1 >{cpumask}", f"echo 0 >{cpumask}", f"echo 0 >{online}/online",
             f"echo 1 >{online}/online"]
    with slow_moves.stream(PCIE, size=100, rate=int(RATE / 100)):
        timelines, text = measure(slow_moves, "".join(f"{step}; sleep 0.05; " for step in steps))
    for timeline in timelines:
        lengths = [row["time"] - last["time"] for last, row in zip(timeline, timeline[1:])]
        assert sum(length > 0.08 for length in lengths) >= 3, "the moves made no pause"
        for row, length in zip(timeline[1:-1], lengths):
            assert (row["value"], row["coverage"]) == (pytest.approx(RATE, rel=0.02), 1)
            if length > 0.08:
                assert row["bytes"] == pytest.approx(RATE * length, rel=0.1)
    assert sum(exported(text, "dma_read_bytes_total")) == pytest.approx(
        RATE * exported(text, "elapsed_seconds_total")[0], rel=0.01)
    assert set(exported(text, "coverage_ratio")) == {1}


def test_totals_stay_exact_through_a_move_and_a_suspend(slow_moves):
    burst, cpumask = f"lab-traffic send {PCIE} size=64", f"/sys/bus/event_source/devices/{PCIE}"
    timelines, text = measure(
        slow_moves, f"{burst} count=1; echo 1 >{cpumask}/cpumask & sleep 0.05; {burst} count=20; "
        f"wait; lab-traffic suspend platform reset; {burst} count=300")
    for timeline in timelines:
        assert sum(row["bytes"] for row in timeline) == 64 * 321
    assert sum(exported(text, "dma_read_bytes_total")) == 64 * 321


def test_a_move_under_the_kernels_driver_shows_as_not_counted(slow_moves):
    """That driver stops its counters for the move."""
    slow_moves.output("lab-driver arm_cspmu")
    try:
        with slow_moves.stream(PCIE, size=100, rate=int(RATE / 100)):
            found = parse(slow_moves.output(
                f"cspmu stat --json -e {PCIE}/rd_bytes/ -- sh -ec 'sleep 0.1; "
                f"cd /sys/bus/cpu/devices/cpu$(cat /sys/bus/event_source/devices/{PCIE}/cpumask); "
                "echo 0 >online; echo 1 >online'"))[0]
    finally:
        slow_moves.output("lab-traffic reset; lab-driver cspmu")
    assert found["enabled_ns"] == pytest.approx(found["time"] * 1e9, rel=0.01)
    assert found["enabled_ns"] - found["running_ns"] > 0.08e9
    assert found["count"] / found["running_ns"] * 1e9 == pytest.approx(RATE, rel=0.02)
