# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of version 2, which every later release must read. Never record them again.

version2-grace.data was made on the emulated grace board by "cspmu record -M 'dram_*'", around
bursts of 64-byte requests. On socket 0 the CPUs read 1000, C2C0 read 200 and PCIe wrote 30; on
socket 1 the CPUs wrote 4.

version2-tegra410.data was made on the emulated tegra410 board by "cspmu record -M dma_read --by
device". Behind one switch, nvme1 read 64 MB/s and a function that Linux did not know 128 MB/s.

version2-regions.data was made on the emulated gh200 board, named node1, by "cspmu record -M
dram_total -g". The CPUs read 1 line outside any region, 20 in "setup", 100 in each of 300 calls of
"solve", and 4 in "output", which the program did not end.
"""

import subprocess
from pathlib import Path

import pytest

from stat_rows import near, parse


@pytest.fixture
def summary(build):
    def run(board, *options):
        path = Path(__file__).with_name(f"version2-{board}.data")
        return parse(subprocess.run([build / "cspmu-report", "-i", path, "--json", *options],
                                    check=True, capture_output=True, text=True).stdout)
    return run


def test_terms_keep_their_factors_and_their_bounds(summary):
    found = {(row["metric"], row["socket"]): (row["bytes"] / 64, row["upper_bound"])
             for row in summary("grace") if row["bytes"] and not row["total"]}
    assert found == {
        ("dram_total", 0): (1230, True), ("dram_read", 0): (1200, False),
        ("dram_write", 0): (30, True), ("dram_from_cpu", 0): (1000, False),
        ("dram_from_c2c0", 0): (200, False), ("dram_from_dma", 0): (30, True),
        ("dram_total", 1): (4, False), ("dram_write", 1): (4, False),
        ("dram_from_cpu", 1): (4, False)}


def test_a_function_is_counted_once_in_the_total(summary):
    assert {row["device"]: row["mean"] for row in summary("tegra410") if row["mean"]} == {
        "0005:43:00.0": near(64e6), "other": near(128e6), None: near(192e6)}


def test_regions_capacities_and_names_are_kept(summary):
    whole, = summary("regions")
    assert (whole["bytes"] / 64, whole["capacity"], whole["host"]) == (30025, 360e9, "node1")
    assert {row["region"]: (row["calls"], row["bytes"] / 64, row["left_open"])
            for row in summary("regions", "--regions")} == {
        "setup": (1, 20, False), "solve": (300, 30000, False), "output": (1, 4, True)}
    # Every system call of an arm64 kernel passes through this function.
    assert "el0_svc" in {row["sym"] for row in summary("regions", "-s", "sym", "--children")}
