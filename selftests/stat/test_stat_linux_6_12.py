# SPDX-License-Identifier: GPL-2.0-only
"""The metrics under Linux 6.12's arm_cspmu, which knows neither C2C's ports nor Tegra410."""

import pytest

import test_stat_grace as grace
import test_stat_other_boards as ampere
from cspmu_lab.cache import LabError
from stat_rows import (STEADY, check_all_multiplexed, check_each_alone, near, one, parse, send,
                       start_streams, stat)

C2C = "nvidia_nvlink_c2c0_pmu_0"


@pytest.fixture
def boot(lab):
    return lambda board: lab.boot(board, kernel="6.12", driver="arm_cspmu", module=False,
                                  clock=STEADY)


def test_a_link_is_counted_once_and_not_for_each_port(boot):
    guest = boot("grace")
    traffic = send(f"{C2C} port=0 count=1500", f"{C2C} port=1 count=500")
    result = guest.run(f"cspmu stat link --by port --json {traffic}")
    rows = parse(result.stdout)
    assert result.status == 0 and "no filter port" in result.stderr
    assert one(rows, "c2c0_read", socket=0, port=None)["bytes"] == 128000
    assert one(rows, "c2c0_read", total=True)["bytes"] == 128000
    text = guest.output("cspmu export --by port -o - --once -I 10")
    assert text.count(f'\ncspmu_c2c0_read_bytes_total{{pmu="{C2C}"') == 1


def test_perf_takes_the_explained_command(boot):
    guest = boot("grace")
    text = guest.output("cspmu stat --explain")
    command = text[text.index("perf stat -a"):].strip()
    result = guest.run(f"{command} -x ';' " + send(f"{C2C} port=1 count=2000"))
    assert f"128000;;{C2C}/rd_bytes_loc/" in result.stderr


def test_every_metric_of_grace(boot):
    guest = boot("grace")
    start_streams(guest, grace.STREAMS)
    check_each_alone(guest, grace.EXPECTED, busy_socket=1)
    check_all_multiplexed(guest, grace.EXPECTED, busy_socket=1)
    assert {row["coverage"] for row in stat(guest, "--duration 50ms")} == {1}
    guest.close()


def test_every_metric_of_ampere(boot):
    guest = boot("ampere")
    start_streams(guest, ampere.STREAMS)
    rows = stat(guest, "--duration 50ms")
    # For cycles, that driver writes a filter register that Ampere lacks.
    guest.output("lab-traffic reset")
    guest.close()
    assert {metric: one(rows, metric, socket=1)["value"] for metric in ampere.EXPECTED} == {
        metric: near(value) for metric, value in ampere.EXPECTED.items()}


def test_tegra410_is_refused_and_never_shown_as_idle(boot):
    guest = boot("tegra410")
    # That driver gives all of a socket's root complexes one name.
    with pytest.raises(LabError, match="duplicate filename"):
        guest.check()
    for command in ("stat -- true", "stat mem -- true", "stat dma --dev nvme0 -- true",
                    "stat mmio -- true", "stat -M dram_read -- true", "export -o - --once",
                    "record -o /tmp/data -- true", "top"):
        result = guest.run(f"cspmu {command}")
        assert result.status == 1 and not result.stdout, command
        assert "too old for NVIDIA Tegra410" in result.stderr, command
