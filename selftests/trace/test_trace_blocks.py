# SPDX-License-Identifier: GPL-2.0-only
"""--total-cycles, from branch records and from trace."""

import csv
import random
import re
import struct

import pytest
from perfdata_writer import BASIC, BRANCH_ANY, BRANCH_COUNTERS, Branch, Recording, Sample
from report_support import compile_subject, output, perf, report, rows
from trace_writer import (CYCLES, E, MAGIC_V3, N, STAMPS, SYNC, TraceRecording, address, begin,
                          cycles, ete, interrupt, stamp, write_elf)

WITH_BRANCHES = BASIC | Sample.BRANCH_STACK


@pytest.fixture
def path(tmp_path):
    return tmp_path / "perf.data"


def blocks(path, *options, columns=("count", "cycles")):
    return {row["range"]: tuple(row[column] for column in columns)
            for row in rows(path, "--total-cycles", *options)}


def branch_recording(program, stacks, kind=BRANCH_ANY):
    """Each stack is oldest first."""
    recording = Recording(arch="aarch64")
    event = recording.event("cycles", WITH_BRANCHES, branch_sample_type=kind)
    recording.comm(10, "first")
    program.map_into(recording, 10)
    for stack in stacks:
        recording.sample(event, 10, stack[-1].target, branches=stack[::-1])
    return recording


def perfs_blocks(path):
    """Sampled Cycles%, Sampled Cycles and Avg Cycles by range."""
    text = output(perf(), "report", "-i", path, "--total-cycles", "--stdio")
    return {match[3]: (match[0], match[1], match[2])
            for match in re.findall(r"^ +(\S+)% +(\S+) +\S+% +(\S+) .*\[(.* -> .*)\]", text, re.M)}


def our_blocks(path):
    def short(count):
        return f"{count / 1000:.1f}K" if count >= 1000 else str(count)

    return {row["range"]: (f"{row['percent']:.2f}", short(row["cycles"]), str(row["avg_cycles"]))
            for row in rows(path, "--total-cycles") if row["dso"]}


@pytest.mark.parametrize("kind", [BRANCH_ANY, 1 << 4], ids=["any", "calls"])
def test_branch_records_give_perfs_figures(program, path, kind):
    generator = random.Random(1)
    places = [*range(program.start, program.start + program.size, 4), 0x1234]
    stacks = [[Branch(generator.choice(places), generator.choice(places), generator.randrange(40))
               for _ in range(8)] for _ in range(300)]
    expected = perfs_blocks(branch_recording(program, stacks, kind).write(path))
    assert len(expected) == program.size // 4 and our_blocks(path) == expected

    counted = sum(branch.cycles for stack in stacks if stack[-1].cycles for branch in stack)
    left_out = sum(branch.cycles for stack in stacks for branch in stack) - counted
    assert sum(row["cycles"] for row in rows(path, "--total-cycles")) == counted
    assert f" {left_out} cycles are left out" in report("-i", path, "--total-cycles").stderr


def test_a_range_is_source_lines_where_they_are_known(path, tmp_path):
    subject = compile_subject(tmp_path / "subject")
    code = subject.code("main")
    recording = Recording()
    event = recording.event("cycles", WITH_BRANCHES)
    subject.map_into(recording, 10)
    recording.sample(event, 10, code[0], branches=[Branch(code[-1], code[0], 30),
                                                   Branch(code[1], code[2], 10)])
    hottest = rows(recording.write(path), "--total-cycles")[0]
    ends = [hex(code[index] - subject.base) for index in (2, -1)]
    lines = output("addr2line", "-se", subject.path, *ends)
    assert hottest["range"] == " -> ".join(re.findall(r"subject.c:\d+", lines))
    assert hottest["ipc"] == pytest.approx((len(code) - 2) / 30)


@pytest.fixture
def two_blocks(program, path):
    spin, leaf = program["spin"], program["leaf"]
    stack = [Branch(0x1234, spin, 5), Branch(spin + 12, spin, 2), Branch(spin + 12, leaf, 3),
             Branch(leaf + 28, leaf + 8, 20), Branch(leaf + 28, 0, 70)]
    return branch_recording(program, [stack]).write(path)


def test_json_has_every_figure(two_blocks):
    leaf, spin, rest = rows(two_blocks, "--total-cycles")
    assert leaf == {
        "start": "0x400020", "end": "0x40003c", "dso": "program", "sym": "leaf",
        "range": "leaf+0 -> leaf+28", "count": 2, "cycles": 90, "instructions": None,
        "percent": 90, "avg_cycles": 45, "avg_percent": pytest.approx(100 * 45 / 47),
        "ipc": pytest.approx(14 / 90), "spread": "····█·█·····"}
    assert (spin["cycles"], spin["ipc"], spin["spread"]) == (5, 1.6, "·█··········")
    assert (rest["range"], rest["start"], rest["cycles"]) == ("unattributed", None, 5)


def test_the_table_has_perfs_columns(two_blocks):
    lines = report("-i", two_blocks, "--total-cycles").stdout.splitlines()
    assert [re.split("  +", line.strip()) for line in lines[:3]] == [
        ["# 100 cycles in 2 blocks, from branch records"],
        ["Sampled Cycles%", "Sampled Cycles", "Avg Cycles%", "Avg Cycles", "Count", "IPC", "Spread",
         "[Program Block Range]", "Shared Object"],
        ["90.00%", "90", "95.74%", "45", "2", "0.16", "····█·█·····", "[leaf+0 -> leaf+28]",
         "program"]]


def test_csv_limit_and_filters(two_blocks):
    text = report("-i", two_blocks, "--total-cycles", "--csv", "--percent-limit", "6").stdout
    assert [(row["start"], row["cycles"]) for row in csv.DictReader(text.splitlines())] == [
        ("0x400020", "90")]
    assert blocks(two_blocks, "-S", "spin", columns=["percent"]) == {"spin+0 -> spin+12": (5,)}
    for option in (("-d", "other"), ("-c", "other")):
        assert "filters" in report("-i", two_blocks, "--total-cycles", *option, status=1).stderr


def test_branch_counters_equal_perfs(program, path):
    recording = Recording(arch="aarch64")
    leader, _ = (recording.event(name, WITH_BRANCHES, config=config,
                                 branch_sample_type=BRANCH_ANY | BRANCH_COUNTERS)
                 for name, config in (("branches", 4), ("branch-misses", 5)))
    recording.features[17] = recording.pack("I", 1) + recording.string("g") + recording.pack(
        "II", 0, 2)
    recording.pmu_caps({"cpu": {"branch_counter_nr": "4", "branch_counter_width": "2"}})
    program.map_into(recording, 10)
    spin, leaf = program["spin"], program["leaf"]
    recording.sample(leader, 10, spin, branches=[
        Branch(leaf + 28, spin, 9, counters=0b0111), Branch(spin + 12, leaf, 2, counters=0b0001),
        Branch(spin + 12, spin, 2, counters=0b0010)])
    pattern = r"\|.*\|"
    ours = re.findall(pattern, report("-i", recording.write(path), "--total-cycles").stdout)
    assert ours == ["|AAA+|B   |", "|AA  |-   |"]
    # perf carries one counter's "+" over to the next.
    theirs = output(perf(), "report", "-i", path, "--total-cycles", "--stdio")
    assert re.findall(pattern, theirs.replace("B+", "B "))[:2] == ours
    assert blocks(path, columns=["A=branches", "B=branch-misses"]) == {
        "leaf+0 -> leaf+28": (3, 1), "spin+0 -> spin+12": (3, 0)}


@pytest.mark.parametrize("stack, reason", [
    ([Branch(0x400000, 0x400000)], "have no cycle counts"),
    ([Branch(0x1234, 0x1234, 5)], "lies in a known function")])
def test_branch_records_that_give_no_block_say_why(program, path, stack, reason):
    branch_recording(program, [stack]).write(path)
    assert reason in report("-i", path, "--total-cycles", status=1).stderr


def test_plain_samples_are_refused_with_the_options_that_help(path):
    recording = Recording()
    recording.sample(recording.event("cycles"))
    assert "perf record -b" in report("-i", recording.write(path), "--total-cycles",
                                      status=1).stderr


def traced(program, path, data, config=CYCLES):
    recording = TraceRecording().coresight([ete(config)])
    program.map_into(recording, 10)
    recording.trace(data)
    return recording.write(path)


SPIN, CALL = "spin+0 -> spin+12", "caller+0 -> call+0"
LEAF, BACK = "leaf+0 -> leaf+28", "call+4 -> call+4"


def test_a_count_is_divided_by_instructions(program, path):
    turn = E + E + address(program["call"] + 4) + E
    traced(program, path, begin(program["caller"]) + turn + cycles(120) + turn + cycles(13))
    assert blocks(path) == {CALL: (2, 30 + 3), LEAF: (2, 80 + 9), BACK: (2, 10 + 1)}


def test_runs_without_a_count_do_not_lower_the_average(program, path):
    traced(program, path, begin(program["spin"]) + E + cycles(None) + E * 2 + cycles(16) + E * 5)
    assert blocks(path, columns=["count", "cycles", "avg_cycles", "ipc"]) == {SPIN: (8, 16, 8, 0.5)}


@pytest.mark.parametrize("gap", [address(0x1234000) + E, b"\x04"], ids=["no code", "trace off"])
def test_a_count_that_spans_a_gap_is_unattributed(program, path, gap):
    traced(program, path, begin(program["spin"]) + E + cycles(4) + E + gap
           + address(program["spin"]) + E + cycles(1000) + E + cycles(6))
    assert blocks(path) == {SPIN: (4, 10), "unattributed": (0, 1000)}


def test_a_time_stamps_count_is_not_added_twice(program, path):
    traced(program, path, begin(program["spin"]) + E + stamp(2 * 10**9, 30) + E + cycles(50),
           CYCLES | STAMPS)
    assert blocks(path) == {SPIN: (2, 50)}


def test_an_interrupt_ends_a_block(program, path):
    traced(program, path, begin(program["leaf"]) + interrupt(program["leaf"] + 8) + cycles(9)
           + address(program["spin"]) + N + cycles(4))
    assert blocks(path) == {"leaf+0 -> leaf+4": (1, 9), SPIN: (1, 4)}


def test_etmv3_joins_instructions_and_their_waits_into_blocks(path, tmp_path):
    code = struct.pack("<3I", 0xe320f000, 0xe320f000, 0x1afffffc)
    recording = TraceRecording().coresight([(MAGIC_V3, (0x1000, 0x10, 0, 0x410cf250))])
    recording.mmap(10, 0x8000, 12, str(write_elf(tmp_path / "a32", 0x8000, code,
                                                 {"loop": (0x8000, 12)})), 4096)
    # A cycle with an instruction, and five cycles without.
    executed, waits = b"\x84", b"\xb0"
    recording.trace(SYNC[6:] + struct.pack("<BBI", 8, 0x21, 0x8000)
                    + (executed + waits + executed * 2) * 4 + waits)
    assert blocks(recording.write(path)) == {"loop+0 -> loop+8": (4, 32), "unattributed": (0, 5)}


def test_trace_without_cycles_is_ranked_by_instructions_and_says_so(program, path):
    traced(program, path, begin(program["spin"]) + E * 2 + N + E + E, config=0)
    result = report("-i", path, "--total-cycles")
    assert "ranked by instructions" in result.stdout and "ranked by instructions" in result.stderr
    assert list(blocks(path, columns=["count", "instructions", "cycles"]).items()) == [
        (SPIN, (3, 12, None)), (LEAF, (1, 8, None)), (CALL, (1, 3, None))]
