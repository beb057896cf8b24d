# SPDX-License-Identifier: GPL-2.0-only
"""Call graphs across architectures, with an emulated arm64 CPU that signs return addresses."""

import re
import shutil
from array import array

import pytest
from cspmu_lab import root
from graph_support import (BY_CONSTRUCTION, CALLS, FUNCTIONS, WITH_INLINED, differing, folded,
                           from_main, shares, shares_of_perf, stacks_of_perf, usual)
from report_support import Binary, counts, output, perf_record, report

FLAGS = ["-O2", "-g", "-static", "-fno-optimize-sibling-calls"]
SIGNED = "-mbranch-protection=pac-ret"
BUILDS = {"fp": ["-fno-omit-frame-pointer", SIGNED], "dwarf": ["-fomit-frame-pointer", SIGNED],
          "dwarf-unsigned": ["-fomit-frame-pointer", "-mbranch-protection=none"]}


@pytest.fixture(scope="module")
def guest(lab):
    """On this clock, a sample is due after so many instructions however busy the host is."""
    return lab.boot("tegra410", pauth=True, clock="instructions")


@pytest.fixture(scope="module")
def programs(guest):
    """As gcc builds for arm64, a leaf makes no frame even where there are frame pointers."""
    for name, flags in BUILDS.items():
        output(*root.enter(["aarch64-linux-gnu-gcc", *FLAGS, *flags, "-o", guest.shared / name,
                            CALLS]))
    return guest.shared


@pytest.fixture(scope="module", params=["fp", "dwarf"])
def by_perf(request, guest, programs):
    name = request.param
    guest.output(f"perf record -N --no-buildid-mmap -e cpu-clock:u -F 2000 -o /tmp/{name}.data "
                 f"--call-graph {name.partition('-')[0]} {programs / name} 150 && "
                 f"cp /tmp/{name}.data {programs}")
    return programs / f"{name}.data"


def test_leaves_and_signed_returns_give_the_programs_stacks(by_perf):
    stacks = folded(by_perf)
    assert usual(from_main(stacks)) == BY_CONSTRUCTION
    assert sum(from_main(stacks).values()) > 0.9 * sum(stacks.values())
    assert all(stack[1] == "_start" for stack in stacks if stack[-1] == "leaf")
    assert usual(from_main(folded(by_perf, "--inline"))) == WITH_INLINED
    assert counts(by_perf, "parent", "-p", "^output$")["output"] == sum(
        samples for stack, samples in stacks.items() if "output" in stack)


@pytest.mark.parametrize("by_perf", ["fp", "dwarf-unsigned"], indirect=True)
def test_perf_agrees(by_perf):
    """perf cannot unwind through a signed return address."""
    assert differing(from_main(folded(by_perf)),
                     from_main(stacks_of_perf(by_perf, "--no-inline"))) <= 0.02
    ours, theirs = shares(by_perf), shares_of_perf(by_perf)
    for name in FUNCTIONS:
        assert ours[name] == pytest.approx(theirs[name], abs=2), name


@pytest.mark.parametrize("by_perf", ["dwarf"], indirect=True)
def test_the_recorded_stacks_do_hold_signed_addresses(by_perf):
    start, size = Binary(by_perf.with_suffix(""), 0).symbols["main"]
    data = by_perf.read_bytes()
    words = set(array("Q", data[:len(data) // 8 * 8]))
    assert any(word >> 48 and start < word % 2**48 < start + size for word in words)


def test_our_own_recording(guest, programs):
    guest.output(f"cspmu record --profile -g -o /tmp/own.data -- {programs / 'fp'} 600 && "
                 f"cp /tmp/own.data {programs}")
    path = programs / "own.data"
    stacks = folded(path, "-c", "fp")
    assert usual(from_main(stacks)) == BY_CONSTRUCTION
    assert differing(from_main(stacks), from_main(stacks_of_perf(path, "--no-inline"))) <= 0.02
    # The profile is the only table: the counters' readings belong to no code.
    text = report("-i", path, "-s", "sym").stdout
    assert re.findall(r"^# \d+ samples of (\S+)", text, re.M) == ["cpu-clock"]
    assert "[.] leaf" in text


def test_arm64_reads_this_machines_stacks(guest, tmp_path):
    program = guest.shared / "foreign"
    output("gcc", *FLAGS, "-fomit-frame-pointer", "-o", program, CALLS)
    path = shutil.copy(perf_record(tmp_path, "--call-graph", "dwarf,2048", "-F", "999", program,
                                   "200"),
                       guest.shared / "foreign.data")
    assert usual(from_main(folded(path, "--inline"))) == WITH_INLINED
    for options in ("--folded --inline", "-g -s sym --json"):
        assert guest.output(f"cspmu-report -i {path} -S leaf,solve {options}") == report(
            "-i", path, "-S", "leaf,solve", *options.split()).stdout
