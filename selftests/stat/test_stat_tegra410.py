# SPDX-License-Identifier: GPL-2.0-only
"""cspmu stat on the emulated Tegra410, with known traffic."""

import csv
import re
import signal

import pytest

from stat_rows import (STEADY, check_all_multiplexed, check_each_alone, near, one, parse, send,
                       start_streams, stat, together)

M = 10**6
UCF, PCIE, TARGET = "nvidia_ucf_pmu_0", "nvidia_pcie_pmu_0_rc_1", "nvidia_pcie_tgt_pmu_0_rc_1"
SWITCHED = "nvidia_pcie_pmu_0_rc_4"
# Socket 1 stays idle. The fabric runs at 2 GHz and PCIe at 1.25 GHz.
STREAMS = [
    *[f"{UCF} size={size} write={write} destination={memory} source={source} rate={M}"
      for size, write, memory, source in [
          (64, 0, "cmem", "cpu"), (32, 0, "cmem", "noncpu"), (16, 1, "cmem", "remote"),
          (100, 0, "gmem", "cpu"), (110, 1, "gmem", "cpu"), (120, 0, "cxl", "cpu"),
          (130, 1, "cxl", "cpu"), (140, 0, "remote", "cpu"), (150, 1, "remote", "cpu")]],
    f"{UCF} size=10 hit=1 rate={3 * M}",
    f"{PCIE} port=1 bdf=0x8100 size=256 latency=1000 rate={3 * M}",
    f"{PCIE} port=2 bdf=0xa100 size=128 write=1 destination=gmem rate={2 * M}",
    f"{SWITCHED} port=1 bdf=0x4300 size=64 latency=500 destination=remote rate={M}",
    f"{TARGET} port=1 size=4 rate={5 * M}",
    f"{TARGET} port=2 size=8 write=1 rate={7 * M}",
]
EXPECTED = {
    "dram_total": 112 * M, "dram_read": 96 * M, "dram_write": 16 * M, "gpu_memory_read": 100 * M,
    "gpu_memory_write": 110 * M, "other_memory_read": 120 * M, "other_memory_write": 130 * M,
    "remote_memory_read": 140 * M, "remote_memory_write": 150 * M,
    "cache_read": (64 + 32 + 100 + 120 + 140 + 30) * M, "cache_write": (16 + 110 + 130 + 150) * M,
    "cache_read_hit_rate": 100 * 3 / 8, "fabric_clock": 2e9,
    "dma_read": (3 * 256 + 64) * M, "dma_write": 256 * M, "dma_read_latency": (3 * 800 + 400) / 4,
    "dma_read_request_rate": 4 * M / 1.25e9, "dma_write_request_rate": 2 * M / 1.25e9,
    "dma_clock": 1.25e9, "mmio_read": 20 * M, "mmio_write": 56 * M,
    "mmio_read_request_rate": 5 * M / 1.25e9, "mmio_write_request_rate": 7 * M / 1.25e9,
    "mmio_clock": 1.25e9,
}


@pytest.fixture
def guest(lab):
    booted = lab.boot("tegra410", clock=STEADY)
    yield booted
    booted.output("lab-traffic check && lab-traffic reset")


@pytest.fixture
def busy(guest):
    start_streams(guest, STREAMS)
    return guest


def test_each_metric_alone(busy):
    check_each_alone(busy, EXPECTED, busy_socket=0)


def test_each_metric_multiplexed(busy):
    check_all_multiplexed(busy, EXPECTED, busy_socket=0)


def test_all_defaults_at_once_are_exact_for_a_burst(guest):
    plain, mem, dma, mmio = together(guest, ["mem", "dma", "mmio"], [
        f"{UCF} count=10000000", f"{UCF} count=3 write=1", f"{UCF} count=80 destination=gmem",
        f"{UCF} count=60 destination=remote", f"{SWITCHED} port=1 count=9", f"{TARGET} count=4"])
    assert {row["coverage"] for row in plain + mem + dma + mmio} == {1}
    for rows, metric, count in [(mem, "dram_total", 10000003), (mem, "gpu_memory_read", 80),
                                (mem, "remote_memory_read", 60), (dma, "dma_read", 9),
                                (mmio, "mmio_read", 4)]:
        assert {one(found, metric, socket=0)["bytes"] for found in (plain, rows)} == {64 * count}


def test_a_function_that_was_not_there_at_the_start_is_in_the_total(guest):
    target = SWITCHED.replace("pcie", "pcie_tgt")
    start_streams(guest, [
        f"{SWITCHED} port=1 bdf=0x4300 latency=500 rate={M}", f"{target} port=1 rate={M}",
        f"{SWITCHED} port=1 bdf=0x4401 latency=1000 rate={2 * M}",
        f"{SWITCHED} port=2 bdf=0xc100 latency=1000 rate={M}"])
    for by in "socket", "port", "device":
        rows = stat(guest, f"dma mmio --by {by} --duration 200ms")
        assert one(rows, "dma_read", total=True)["value"] == near(256 * M)
        assert one(rows, "dma_read_latency", total=True)["value"] == near(700)
        assert one(rows, "mmio_read", total=True)["value"] == near(64 * M)
    assert one(rows, "dma_read", device_name="nvme1")["value"] == near(64 * M)
    assert one(rows, "dma_read", pmu=SWITCHED, device="other")["value"] == near(192 * M)
    assert one(rows, "dma_read_latency", pmu=SWITCHED, device="other")["value"] == near(800)


def test_the_card_and_the_uplink_stand_beside_an_idle_function(guest):
    start_streams(guest, [f"nvidia_pcie_pmu_1_rc_5 port=0 bdf=0x0102 write=1 size=1000 rate={M}",
                          f"{SWITCHED} port=1 bdf=0x4300 write=1 size=500 rate={M}"])
    rows = stat(guest, "dma --dev nvme3 --dev eth1 --duration 200ms")
    assert one(rows, "dma_write", total=True)["value"] == 0
    card, uplink = one(rows, "dma_card_write"), one(rows, "dma_uplink_write")
    assert (card["device"], card["value"]) == ("000e:01:00", near(1000 * M))
    assert card["link_share"] == near(1000 * M / (4 * 32e9 / 8 * 128 / 130))
    assert (uplink["device"], uplink["value"]) == ("0005:40:00.0", near(500 * M))
    assert uplink["link_share"] == near(500 * M / (8 * 16e9 / 8 * 128 / 130))


def test_rows_by_source_destination_port_and_device(busy):
    rows = stat(busy, "mem --by src --duration 200ms")
    assert [one(rows, "dram_read", socket=0, src=source)["value"]
            for source in ("cpu", "device", "remote")] == [near(64 * M), near(32 * M), 0]
    rows = stat(busy, "dma --by dst --duration 200ms")
    assert one(rows, "dma_write", socket=0, dst="gpu")["value"] == near(256 * M)
    assert one(rows, "dma_read_latency", socket=0, dst="remote")["value"] == near(400)
    for by, labels in ("pmu", {}), ("port", {"port": 1}), ("device", {"device_name": "nvme1"}):
        rows = stat(busy, f"dma --by {by} --duration 200ms")
        assert one(rows, "dma_read", pmu=SWITCHED, **labels)["value"] == near(64 * M)
        assert one(rows, "dma_read", total=True)["value"] == near(EXPECTED["dma_read"])


def test_a_device_and_its_share_of_the_link(busy):
    rows = stat(busy, "dma --dev nvme0 --dev nvme1n1 --duration 100ms")
    disk = one(rows, "dma_read", device="0002:81:00.0", pmu=PCIE, socket=0)
    assert disk["link_share"] == near(768 * M / (4 * 32e9 / 8 * 128 / 130))
    assert one(rows, "dma_read_latency", device="0002:81:00.0")["value"] == near(800)
    assert one(rows, "dma_read", device="0005:43:00.0")["link_share"] == near(
        64 * M / (8 * 16e9 / 8 * 128 / 130))


def test_the_share_follows_a_link_that_speeds_up_under_load(busy):
    speed = "/sys/bus/pci/devices/0002:81:00.0/current_link_speed"
    row = one(parse(busy.output(
        f"echo 2.5 GT/s >/tmp/speed; unshare -m sh -ec 'mount --bind /tmp/speed {speed};"
        "cspmu stat dma --dev nvme0 --json -- sh -c \"echo 16.0 GT/s >/tmp/speed; sleep 2\"'")),
        "dma_read")
    assert row["link_share"] == near(768 * M / (4 * 16e9 / 8 * 128 / 130))


@pytest.mark.parametrize("name, pmu, port, bdf, neighbour", [
    ("nvme0", PCIE, 1, 0x8100, "port=2 bdf=0xa100"),
    ("eth1", SWITCHED, 1, 0x4400, "port=1 bdf=0x4300"),
    ("nvme2", "nvidia_pcie_pmu_1_rc_1", 3, 0xE100, "port=1 bdf=0x8100"),
    ("e:01:00.2", "nvidia_pcie_pmu_1_rc_5", 0, 0x0102, "port=0 bdf=0x100")])
def test_a_device_is_counted_exactly_without_its_neighbour(guest, name, pmu, port, bdf, neighbour):
    rows = stat(guest, f"dma --dev {name} -M dma_write " + send(
        f"{pmu} port={port} bdf={bdf} write=1 size=256 count=1001",
        f"{pmu} {neighbour} write=1 count=77"))
    assert one(rows, "dma_write", pmu=pmu)["bytes"] == 256 * 1001


def test_a_bar_and_a_range(guest):
    resources = guest.output("cat /sys/bus/pci/devices/0002:81:00.0/resource").splitlines()
    base, last = (int(word, 16) for word in resources[2].split()[:2])
    traffic = send(*[f"{TARGET} port=1 address={address} size=4 count={count}" for address, count
                     in [(base, 1), (last - 3, 10), (last + 1, 100), (base + 2**47, 1000)]])
    for options, count in [("--dev 0002:81:00.0 --bar 2", 11), (f"--range {base:#x}+4K", 1),
                           ("--dev nvme0", 1111)]:
        assert one(stat(guest, f"mmio {options} {traffic}"), "mmio_read", socket=0)["bytes"] == (
            4 * count)


def test_raw_events_have_a_row_for_each_pmu_and_no_totals(guest):
    rows = stat(guest, "-e nvidia_pcie/rd_bytes/ -e nvidia_pcie_1/rd_req,name=reads/ -I 10 "
                + send(f"{PCIE} size=100 count=7"))
    last = [row for row in rows if row["time"] == rows[-1]["time"]]
    assert len(last) == 13 and all(row["enabled_ns"] == row["running_ns"] > 0 for row in rows)
    assert sum(row["count"] for row in rows if row["event"] == "nvidia_pcie/rd_bytes/") == 700
    assert sum(row["count"] for row in rows if row["event"] == "reads") == 7


def test_a_raw_count_is_not_scaled(busy):
    rows = stat(busy, "".join(f"-e {PCIE}/rd_bytes,src_rp_mask={4 * n + 2:#x}/ " for n in range(9))
                + "--duration 200ms")
    assert len(rows) == 9
    for row in rows:
        assert row["running_ns"] < 0.9 * row["enabled_ns"]
        assert row["count"] / row["running_ns"] * 1e9 == near(768 * M)


def test_perf_takes_the_explained_command_and_counts_the_same(guest):
    text = guest.output("cspmu stat dma --dev eth1 -M dma_read --explain")
    command = text[text.index("perf stat -a"):].strip()
    result = guest.run(f"{command} -x ';' " + send(f"{SWITCHED} port=1 bdf=0x4400 count=9"))
    assert re.search("^576;;nvidia_pcie_pmu_0_rc_4/rd_bytes", result.stderr, re.M), result.stderr


def test_intervals_do_not_drift(guest):
    times = [row["time"] for row in stat(guest, f"-e {UCF}/cycles/ -I 5 --interval-count 200")]
    late = sorted(time % 0.005 for time in times[100:])
    assert len(times) == 200 and late[75] < 0.002


def test_ctrl_c_prints_the_totals(guest):
    job = guest.start("exec cspmu stat dma --dev nvme0 --csv -I 500")
    job.wait_for("dma_read")
    sent = guest.send(PCIE, port=1, size=256, count=1000)
    job.signal(signal.SIGINT)
    result = job.wait()
    rows = [row for row in csv.DictReader(result.stdout.splitlines())
            if row["metric"] == "dma_read"]
    assert result.status == 0 and rows[-1]["summary"] == "true"
    assert int(rows[-1]["bytes"]) == sum(int(row["bytes"]) for row in rows[:-1]) == sent


@pytest.mark.parametrize("tail, status", [
    ("-- sh -c 'exit 7'", 7), ("-- sh -c 'kill -9 $$'", 137), ("-- /no/such", 127),
    ("-- /etc", 126), ("--duration 10ms -- sleep 1000", 143), ("-o /dev/full -- true", 1),
    ("-- sh -c 'kill $PPID; exec sleep 1000'", 143)])
def test_exit_status(guest, tail, status):
    assert guest.run(f"cspmu stat mem {tail}").status == status


# The file is furthest behind just before a write, so end in each interval of the longest batch.
@pytest.mark.parametrize("ms", range(3000, 3170, 10))
def test_short_intervals_reach_a_file_within_a_tenth_of_a_second(guest, ms):
    # The kernel gives up a write at the next page on SIGKILL, but finishes it before a stop.
    job = (f"sleep {ms / 1000}; printf $EPOCHREALTIME >/tmp/end; kill -STOP $PPID; "
           "until read _ _ state _ </proc/$PPID/stat; [ $state = T ]; do :; done; kill -KILL $PPID")
    guest.run(guest.into_memory("cspmu", "sleep") + "cd /tmp; unset OLDPWD; "
              f"cspmu stat -M dram_read --json -I 10 -o /tmp/killed -- bash -c '{job}'")
    rows = parse(guest.output("cat /tmp/killed"))
    assert len(rows) % 3 == 0 and len(rows) > 600
    assert float(guest.output("cat /tmp/end")) - rows[-1]["unix_time"] < 0.11


def test_a_full_disk_leaves_whole_intervals(guest):
    result = guest.run("ulimit -f 24; cspmu stat mem --json -I 1 -o /tmp/full")
    rows = parse(guest.output("cat /tmp/full"))
    assert result.status == 1 and "cannot write /tmp/full" in result.stderr
    assert rows and len(rows) % 21 == 0


def test_the_file_limit_is_raised_for_us_and_not_for_the_command(guest):
    text = guest.output("ulimit -Sn 32; cspmu stat -o /dev/null -- "
                        "sh -c 'ulimit -n; ls -l /proc/self/fd; grep SigBlk /proc/self/status'")
    assert text.startswith("32\n") and "anon_inode" not in text and "0" * 16 in text
    result = guest.run("ulimit -n 32; cspmu stat -- true")
    assert result.status == 1 and "ulimit" in result.stderr and not result.stdout


def test_a_user_without_the_right_gets_the_diagnosis(guest):
    result = guest.run("cspmu stat -- true", user=True)
    assert result.status == 1 and "CAP_PERFMON" in result.stderr and not result.stdout


def test_counting_goes_on_when_the_pmus_cpu_goes_offline(guest):
    pmu, online = "nvidia_pcie_pmu_1_rc_1", "/sys/devices/system/cpu/cpu$cpu/online"
    rows = stat(guest, f"-e {pmu}/rd_req/ -e {pmu}/wr_req/ -- sh -ec '"
                f"cpu=$(cat /sys/bus/event_source/devices/{pmu}/cpumask);"
                f"lab-traffic send {pmu} count=5; echo 0 >{online};"
                f"lab-traffic send {pmu} count=30 write=1; echo 1 >{online}'")
    assert [row["count"] for row in rows] == [5, 30]


def check_that_device_filters_never_take_turns(guest):
    """The kernel's driver logs each turn that it cannot give, and each trial that it refuses."""
    def complaints():
        return guest.log().count("only one BDF value")
    for options in "--by device", "--dev nvme1 --dev eth1":
        rows = stat(guest, f"dma {options} --duration 200ms")
        assert one(rows, "dma_read", device="0005:43:00.0+0005:44:00.0")["value"] == near(64 * M)
    assert not complaints()
    filtered, whole = "cspmu stat --dev eth1 -M dma_read", "cspmu stat -M dma_read"
    result = guest.run(f"{whole} -o /dev/null -- {filtered} --json -o /tmp/port --duration 200ms")
    assert result.status == 0 and "somebody else" in result.stderr
    assert one(parse(guest.output("cat /tmp/port")), "dma_read")["value"] == near(64 * M)
    result = guest.run(f"{filtered} -- {whole} --duration 200ms")
    assert result.status == 1 and "another device filter" in result.stderr
    assert complaints() < 10


def test_the_kernels_driver_gives_the_same_counts(guest):
    traffic = send(f"{UCF} count=11", f"{UCF} count=5 write=1", "nvidia_ucf_pmu_1 count=3 hit=1",
                   f"{SWITCHED} port=1 bdf=0x4400 count=13", f"{TARGET} port=1 count=17",
                   f"{SWITCHED} port=1 bdf=0x4300 count=19")

    def measure():
        return [(row["metric"], row["socket"], row["bytes"], row["coverage"])
                for options in ("mem dma mmio", "-M cache_read", "--dev eth1 -M dma_read")
                for row in stat(guest, f"{options} {traffic}")]
    ours = measure()
    guest.output("lab-traffic check && lab-driver arm_cspmu")
    try:
        assert measure() == ours
        # This takes several groups, whose size must be found by trial.
        start_streams(guest, STREAMS)
        rows = stat(guest, "mem --all --duration 200ms")
        assert one(rows, "other_memory_write", socket=0)["value"] == near(130 * M)
        check_that_device_filters_never_take_turns(guest)
    finally:
        # On stopping cycles, that driver clears event filters that the cycle counter lacks.
        guest.output("lab-traffic reset; lab-driver cspmu")
    for row in [("dram_read", 0, 11 * 64, 1), ("cache_read", 1, 3 * 64, 1),
                ("dma_read", 0, 32 * 64, 1), ("dma_read", 0, 13 * 64, 1)]:
        assert row in ours
