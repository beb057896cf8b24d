# SPDX-License-Identifier: GPL-2.0-only
"""A recording of version 1, which every later release must read. Never record it again.

version1.data was made on the emulated tegra410 board, by

    cspmu record dma --dev nvme0 --dev nvme2 -I 500 -o version1.data -- ./bursts version1.data \\
        "nvidia_pcie_pmu_0_rc_1 port=1 size=256 count=4000 latency=1000" \\
        "nvidia_pcie_pmu_1_rc_1 port=3 size=512 count=30000 write=1" \\
        "nvidia_pcie_pmu_0_rc_1 port=1 size=128 count=1000 latency=500"

The two root complexes run at 1.25 GHz, and both disks have four lanes of 32 GT/s.
"""

import random
import struct
from pathlib import Path

import pytest
from record_support import PERFS, feature_offset, perf_header, perf_totals
from report_support import output, perf, report, rows

RECORDING = Path(__file__).with_name("version1.data")
LINK = 4 * 32e9 / 8 * 128 / 130


def test_summary():
    found = {(row["metric"], row["device_name"]): row for row in rows(RECORDING)}
    assert {key: row["bytes"] for key, row in found.items() if row["unit"] == "B/s"} == {
        ("dma_read", "nvme0"): 1152000, ("dma_read", "nvme2"): 0, ("dma_read", None): 1152000,
        ("dma_write", "nvme0"): 0, ("dma_write", "nvme2"): 15360000, ("dma_write", None): 15360000}
    disk = found["dma_write", "nvme2"]
    assert (disk["socket"], disk["port"], disk["device"]) == (1, 3, "000a:e1:00.0")
    assert disk["link_share"] == pytest.approx(disk["mean"] / LINK, rel=1e-3)
    latency = found["dma_read_latency", "nvme0"]
    assert (latency["mean"], latency["peak"]) == pytest.approx((720, 800), rel=0.01)
    assert found["dma_read_latency", "nvme2"]["mean"] is None


def test_timeline_and_peak():
    busy = [row for row in rows(RECORDING, "--timeline") if row["bytes"] and not row["total"]]
    assert [row["bytes"] for row in busy] == [1024000, 15360000, 128000]
    peaks = rows(RECORDING, "--peak")
    assert [row["time"] for row in peaks] == [busy[index]["time"] for index in (1, 0, 2)]
    assert peaks[0]["value"] * (peaks[0]["time"] - peaks[0]["begin"]) == \
        pytest.approx(15360000, rel=0.02)


@pytest.mark.parametrize("version", PERFS)
def test_perf_reads_it(version):
    assert sorted(total for event, total in perf_totals(RECORDING, version).items()
                  if "bytes" in event) == [0, 0, 1152000, 15360000]
    assert "nvidia_pcie_pmu_1_rc_1 pmu capabilities" in perf_header(RECORDING, version)


@pytest.mark.parametrize("version", PERFS)
def test_perf_can_rewrite_it(tmp_path, version):
    output(perf(version), "inject", "-i", RECORDING, "-o", tmp_path / "copy")
    assert 15360000 in perf_totals(tmp_path / "copy", version).values()


@pytest.mark.parametrize("mode", [[], ["--timeline"], ["--peak"], ["--html", "-"]])
def test_a_later_version_is_refused(tmp_path, mode):
    data = bytearray(RECORDING.read_bytes())
    struct.pack_into("<I", data, feature_offset(data), 3)
    (tmp_path / "later").write_bytes(data)
    result = report("-i", tmp_path / "later", *mode, status=1)
    assert "version 3" in result.stderr and "later release" in result.stderr and not result.stdout


def test_a_copy_that_was_cut_gives_its_whole_intervals():
    data, timeline = RECORDING.read_bytes(), report("-i", RECORDING, "--timeline", "--json").stdout
    start, size = struct.unpack_from("<QQ", data, 40)
    for length in (start + size // 2, start + size - 20, len(data) - 1):
        result = report("-i", "-", "--timeline", "--json", stdin=data[:length])
        assert result.stdout and timeline.startswith(result.stdout)
        assert (result.stdout == timeline) == (length > start + size)
        assert "truncated" in result.stderr or length > start + size


def test_random_damage_never_crashes_a_report(tmp_path):
    data, chance = RECORDING.read_bytes(), random.Random(1)
    for attempt in range(40):
        damaged = bytearray(data)
        for _ in range(3):
            damaged[chance.randrange(feature_offset(data), len(data))] = chance.choice(
                (0, 0xff, ord("1"), ord("f")))
        (tmp_path / "damaged").write_bytes(damaged)
        report("-i", tmp_path / "damaged", "--html" if attempt % 2 else "--diff",
               "-" if attempt % 2 else RECORDING, status=None)
