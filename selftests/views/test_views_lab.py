# SPDX-License-Identifier: GPL-2.0-only
"""The views of real recordings from an emulated GH200, judged by the traffic that the job sent."""

import json
import shlex

import pytest
from report_support import report, rows
from views_support import GB, json_rows, pick

LINE = 64
# The lines that each host reads in "solve", and the milliseconds that it computes there.
HOSTS = {"fast": (5000, 200), "slow": (6000, 1500)}


@pytest.fixture(scope="module")
def folder(lab, build):
    """A recording of each host, and the times of day before, inside and after its "solve"."""
    guest = lab.boot("gh200")
    guest.output(f"cd {build}/arm64 && cp bin/cspmu lib/libcspmu.so.1 selftests/regions/marks "
                 "selftests/record/callers /lab")
    for host, (lines, milliseconds) in HOSTS.items():
        date = f"sh:date +%s%6N >>{host}.times"
        job = shlex.join(["marks", "+setup", "=100", "-setup", "=7", date, "+solve", date,
                          f"={lines}", f"sh:callers {milliseconds}", "-solve", date])
        guest.output(f"cd /tmp && hostname {host} && LD_LIBRARY_PATH=/lab:$LD_LIBRARY_PATH "
                     f"cspmu record mem --capacity 400GB/s --profile -g -o run.%h.data -- {job} && "
                     f"cp run.{host}.data {host}.times {guest.shared}")
    return guest.shared


def dram(found):
    return [row for row in found if row["metric"] == "dram_total"]


def test_a_region_has_its_bytes_and_its_share_of_capacity(folder):
    found = dram(rows(folder / "run.slow.data", "--regions"))
    assert pick(found, "region", "calls", "bytes", "host", "capacity") == \
        [("setup", 1, 100 * LINE, "slow", 400 * GB), ("solve", 1, 6000 * LINE, "slow", 400 * GB)]
    assert found[1]["capacity_share"] == \
        pytest.approx(6000 * LINE / found[1]["seconds"] / (400 * GB), rel=0.05)
    parts = dram(rows(folder / "run.slow.data", "--timeline", "--region", "solve"))
    assert len(parts) > 1 and sum(row["bytes"] for row in parts) == 6000 * LINE


def test_the_hosts_add_up_and_the_slowest_is_named(folder):
    totals = {row["region"]: row for row in dram(json_rows(*folder.glob("run.*.data")))
              if row["total"]}
    assert {region: row["bytes"] for region, row in totals.items()} == \
        {None: 11214 * LINE, "setup": 200 * LINE, "solve": 11000 * LINE}
    assert totals["solve"]["slowest"] == "slow"


@pytest.mark.parametrize("expression, status", [
    ("solve:dram_total.bytes>=+20%", 3), ("solve:dram_total.bytes>+20%", 0),
    ("setup:dram_*.bytes>+0", 0), ("solve:duration>+5%", 3)])
def test_the_gate_sees_what_changed(folder, expression, status):
    report("--diff", folder / "run.fast.data", folder / "run.slow.data", "--fail-if", expression,
           status=status)


def test_a_phase_has_its_own_call_graph(folder):
    path = folder / "run.slow.data"
    stacks = report("-i", path, "--regions", "--folded", "--comms", "callers").stdout.splitlines()
    assert {stack.split(";")[0] for stack in stacks} == {"solve"}
    assert ";main;solve;sweep;relax " in max(stacks, key=lambda stack: int(stack.split()[-1]))
    assert "solve" in rows(path, "--peak", "--top", "1")[0]["regions"]


def test_perfetto_has_the_jobs_own_time_of_day(folder):
    before, inside, after = map(int, (folder / "slow.times").read_text().split())
    trace = json.loads(report("--perfetto", "-", folder / "run.slow.data").stdout)
    solve, = [event for event in trace["traceEvents"] if event["name"] == "solve"]
    assert before < solve["ts"] < inside < solve["ts"] + solve["dur"] < after
