# SPDX-License-Identifier: GPL-2.0-only
"""cspmu stat and cspmu map on the emulated Grace, with known traffic."""

import pytest

from stat_rows import (STEADY, check_all_multiplexed, check_each_alone, near, one, send,
                       start_streams, stat, together)

M = 10**6
PCIE = "nvidia_pcie_pmu_0"
MAP = "--port-map /tmp/ports/map"


def known_traffic():
    """Streams on socket 1, and what they amount to. The fabric runs at 2 GHz, links at 1.25."""
    streams, expected = [], {"fabric_clock": 2e9}
    for n, (name, memory) in enumerate(
            [("dram", "cmem"), ("gpu_memory", "gmem"), ("remote_memory", "remote")], 1):
        common = f"nvidia_scf_pmu_1 destination={memory} rate={n * M}"
        streams += [f"{common} size=64 latency={200 * n}", f"{common} size=48 write=1"]
        expected |= {f"cpu_{name}_read": 64 * n * M, f"cpu_{name}_write": 48 * n * M,
                     f"cpu_{name}_read_latency": 100 * n}
    for n, (name, pmu, loc, rem) in enumerate([
            ("dma", "pcie", "local", "remote"), ("c2c0", "nvlink_c2c0", "local", "remote"),
            ("c2c1", "nvlink_c2c1", "local", "remote"), ("cnvlink", "cnvlink", "dram", "gpu")], 1):
        common = f"nvidia_{pmu}_pmu_1 rate={n * M}"
        streams += [f"{common} port=0 size=256 latency={125 * n}",
                    f"{common} port=1 size=128 latency={250 * n} destination=remote",
                    f"{common} port=0 size=64 write=1",
                    f"{common} port=1 size=32 write=1 destination=remote"]
        expected |= {f"{name}_read": 384 * n * M, f"{name}_write": 96 * n * M,
                     f"{name}_{loc}_read_latency": 100 * n, f"{name}_{rem}_read_latency": 200 * n,
                     f"{name}_clock": 1.25e9}
        expected[f"dram_from_{name}"] = (256 + 64) * n * M
    expected |= {"dram_from_cpu": (64 + 48) * M, "dram_read": (64 + 256 * 10) * M,
                 "dram_write": (48 + 64 * 10) * M}
    expected["dram_total"] = expected["dram_read"] + expected["dram_write"]
    return streams, expected


STREAMS, EXPECTED = known_traffic()


@pytest.fixture
def guest(lab):
    booted = lab.boot("grace", clock=STEADY)
    yield booted
    booted.output("rm -rf /tmp/ports; lab-traffic check && lab-traffic reset")


@pytest.fixture
def busy(guest):
    start_streams(guest, STREAMS)
    return guest


def test_each_metric_alone(busy):
    check_each_alone(busy, EXPECTED, busy_socket=1)


def test_each_metric_multiplexed(busy):
    check_all_multiplexed(busy, EXPECTED, busy_socket=1)


def test_gpu_and_pcie_traffic_stand_beside_the_cpus(busy):
    rows = stat(busy, "mem --duration 50ms")
    for metric in ("dram_total", "cpu_dram_read", "cpu_gpu_memory_read", "cpu_remote_memory_read",
                   "c2c0_read", "dma_write"):
        row = one(rows, metric, socket=1)
        assert (row["value"], row["coverage"]) == (near(EXPECTED[metric]), 1)


def test_all_defaults_at_once_are_exact_for_a_burst(guest):
    bursts = ["nvidia_scf_pmu_0 count=10000000", "nvidia_scf_pmu_0 count=80 destination=gmem",
              "nvidia_scf_pmu_0 count=60 destination=remote", "nvidia_nvlink_c2c0_pmu_0 count=500",
              "nvidia_nvlink_c2c0_pmu_0 count=7 destination=remote"]
    exporter = guest.start("exec cspmu export -o - -I 100")
    exporter.wait_for("cspmu_elapsed_seconds_total")
    plain, mem, dma, link = together(guest, ["mem", "dma", "link"], bursts)
    exporter.signal()
    assert {row["coverage"] for row in plain + mem + dma + link} == {1}
    assert one(link, "c2c0_read", socket=0)["bytes"] == 507 * 64
    exported = dict(line.rsplit(" ", 1) for line in exporter.wait().stdout.splitlines())
    for metric, count in [("dram_total", 10000500), ("cpu_gpu_memory_read", 80),
                          ("cpu_remote_memory_read", 60)]:
        assert [one(rows, metric, socket=0)["bytes"] for rows in (plain, mem)] == [64 * count] * 2
        assert sum(int(value) for key, value in exported.items()
                   if key.startswith(f"cspmu_{metric}_bytes_total")) == 64 * count


@pytest.mark.parametrize("pmu, bound", [
    ("nvlink_c2c0", False), ("cnvlink", False), ("nvlink_c2c1", True), ("pcie", True)])
def test_the_table_leads_with_the_total_and_says_who_makes_it_up(guest, pmu, bound):
    guest.output("cspmu stat mem -o /tmp/table " + send(
        "nvidia_scf_pmu_0 count=1000", f"nvidia_{pmu}_pmu_0 count=500 write=1"))
    lines = guest.output("cat /tmp/table").splitlines()
    assert lines[1].split()[1:3] == ["dram_total", "0"] and ("upper bound" in lines[1]) == bound
    assert {line.split()[1] for line in lines if "dram_from" in line} == {
        "dram_from_cpu", "dram_from_" + pmu.replace("nvlink_c", "c").replace("pcie", "dma")}


def test_totals_are_the_same_under_every_key(busy):
    for by in "pmu", "port", "src", "dst":
        rows = stat(busy, f"mem --bandwidth --by {by} --duration 200ms")
        for metric in "dram_total", "dma_read", "cnvlink_write":
            assert one(rows, metric, total=True)["value"] == near(EXPECTED[metric]), (by, metric)
        if by == "src":
            assert one(rows, "dram_read", socket=1, src="c2c0")["value"] == near(512 * M)


def test_links_by_port_source_and_destination(busy):
    rows = stat(busy, "link --bandwidth --by port,src,dst --duration 200ms")
    assert one(rows, "c2c0_read", socket=1, port=1, dst="remote")["value"] == near(256 * M)
    assert one(rows, "c2c0_read", socket=1, port=1, dst="local")["value"] == 0
    assert one(rows, "cnvlink_write", socket=1, src="socket1", dst="gpu")["value"] == near(128 * M)
    assert one(rows, "cnvlink_write", total=True)["value"] == near(EXPECTED["cnvlink_write"])


def test_map_finds_each_of_the_ten_ports(guest):
    text = guest.output(f"for port in $(seq 0 9); do cspmu map nvme0 -n {MAP} -- "
                        f"lab-traffic send {PCIE} port=$port count=100000; done 2>&1")
    assert [line.split(" (")[0] for line in text.splitlines() if line.startswith("Root")] == [
        f"Root port 0002:00:00.0 is port {port} of socket 0" for port in range(10)]
    assert guest.run("ls /tmp/ports").status


def test_a_mapped_device_can_be_measured_and_is_marked_as_inferred(guest):
    traffic = send("nvidia_pcie_pmu_1 port=4 size=256 count=100000")
    with guest.stream("nvidia_pcie_pmu_1", port=7, rate=10000):
        guest.output(f"cspmu map nvme1 {MAP} {traffic}")
        guest.output("printf '# mine\\r\\n0006:00:00.0 0 6' >>/tmp/ports/map")
        guest.output(f"cspmu map nvme0 {MAP} " + send(f"{PCIE} port=2 write=1 count=100000"))
        rows = stat(guest, f"dma --dev nvme1 --dev eth0 {MAP} {traffic}")
    assert guest.output("cat /tmp/ports/map").endswith(
        "0014:00:00.0 1 4 inferred\n# mine\r\n0006:00:00.0 0 6\n0002:00:00.0 0 2 inferred\n")
    disk = one(rows, "dma_read", device="0014:01:00.0", socket=1, port=4)
    assert (disk["bytes"], disk["inferred"], disk["confirmed"]) == (25600000, True, False)
    assert not one(rows, "dma_read", device="0006:01:00.0")["inferred"]


@pytest.mark.parametrize("command, status, message", [
    ("-- true", 1, "no port's traffic rose"),
    (send(f"{PCIE} port=2 count=100"), 1, "no port's traffic rose"),
    (send(f"{PCIE} port=2 count=100000", f"{PCIE} port=3 count=30000"), 1, "several ports"),
    (send(f"{PCIE} port=2 count=100000", "nvidia_pcie_pmu_1 port=2 count=100000"), 1, "several"),
    (send(f"{PCIE} port=2 count=100000 destination=remote"), 1, "add --remote"),
    (send(f"{PCIE} port=6 count=100000"), 1, "gives to root port 0006:00:00.0"),
    (f"-- sh -c 'lab-traffic send {PCIE} port=2 count=100000; exit 3'", 3, "status 3")],
    ids=["idle", "faint", "two-ports", "two-sockets", "remote", "taken", "failed"])
def test_map_refuses_unclear_evidence(guest, command, status, message):
    guest.output("mkdir /tmp/ports; echo 0006:00:00.0 0 6 >/tmp/ports/map")
    result = guest.run(f"cspmu map nvme0 {MAP} {command}")
    assert result.status == status and message in result.stderr
    assert guest.output("cat /tmp/ports/*") == "0006:00:00.0 0 6\n"


def test_map_with_remote_memory(guest):
    assert "port 2 of socket 0" in guest.output(f"cspmu map nvme0 --remote {MAP} 2>&1 " + send(
        f"{PCIE} port=2 count=100000 destination=remote"))


def test_the_kernels_driver_gives_the_same_counts_and_sockets(guest):
    options = "mem " + send("nvidia_scf_pmu_1 count=7", f"{PCIE} port=9 write=1 count=5")

    def measure():
        return [(row["metric"], row["socket"], row["bytes"], row["coverage"])
                for row in stat(guest, options)]
    ours = measure()
    guest.output("lab-driver arm_cspmu")
    try:
        assert measure() == ours
    finally:
        guest.output("lab-driver cspmu")
    assert ("cpu_dram_read", 1, 7 * 64, 1) in ours and ("dma_write", 0, 5 * 64, 1) in ours
