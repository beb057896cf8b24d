# SPDX-License-Identifier: GPL-2.0-only
"""-g, --children, --inline and --folded: on this machine's perf recordings, and on made-up ones."""

import functools
import random
import re
from collections import Counter

import pytest
from graph_support import (BY_CONSTRUCTION, CALLS, FUNCTIONS, WITH_INLINED, differing, folded,
                           from_main, shares, shares_of_perf, stacks_of_perf, usual)
from perfdata_writer import BASIC, CONTEXT_KERNEL, CONTEXT_USER, KERNEL, Recording, Sample
from report_support import Binary, counts, output, perf_record, report, rows

MODES = ["fp", "fp,defer", "dwarf"]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """With frame pointers, even in a leaf, and without."""
    folder = tmp_path_factory.mktemp("calls")
    for name, level in (("fp", "-O0"), ("dwarf", "-O2")):
        output("gcc", level, "-g", "-fno-optimize-sibling-calls", "-o", folder / name, CALLS)
    return folder


@pytest.fixture(scope="module")
def recorded(programs, tmp_path_factory):
    @functools.cache
    def record(mode, depth=5, version="7.3"):
        return perf_record(tmp_path_factory.mktemp("graph"), "--call-graph", mode, "-F", "1999",
                           programs / mode.split(",")[0], "300", str(depth), version=version)

    return record


@pytest.mark.parametrize("mode", MODES)
def test_the_stacks_are_those_of_the_program_and_of_perf_script(recorded, mode):
    path = recorded(mode)
    ours = folded(path)
    assert sum(ours.values()) == rows(path, "--stats")[0]["samples"]
    assert usual(from_main(ours)) == BY_CONSTRUCTION
    # perf gives up unwinding a few stacks, such as those taken in an epilogue.
    assert differing(from_main(ours), from_main(stacks_of_perf(path, "--no-inline"))) <= (
        0.01 if mode == "dwarf" else 0)


@pytest.mark.parametrize("mode", MODES)
def test_children_are_those_of_perf_report(recorded, mode):
    ours, theirs = shares(recorded(mode)), shares_of_perf(recorded(mode))
    assert set(ours) == set(FUNCTIONS)
    # perf takes the return address after conclude() for one in main(), which changes no share.
    for name in FUNCTIONS:
        assert ours[name] == pytest.approx(theirs[name], abs=1 if mode == "dwarf" else 0.006), name


@pytest.mark.parametrize("mode", MODES)
def test_inlined_functions_are_frames_on_request(recorded, mode):
    assert usual(from_main(folded(recorded(mode), "--inline"))) == WITH_INLINED
    assert folded(recorded(mode), "--inline", "--no-inline") == folded(recorded(mode))


def test_inlined_functions_are_those_of_perf(recorded):
    """Debian's perf 7.3 shows none."""
    path = recorded("dwarf", version="6.1")
    ours = folded(path, "--inline")
    theirs = stacks_of_perf(path, "--inline", version="6.1")
    assert differing(from_main(ours), from_main(theirs)) <= 0.01
    found = {row["sym"]: row for row in rows(path, "-s", "sym", "--children", "--inline")}
    assert found["dot (inlined)"]["children_samples"] == sum(
        samples for stack, samples in ours.items() if "dot" in stack)
    assert found["dot (inlined)"]["samples"] == 0 < found["solve"]["samples"]


@pytest.mark.parametrize("mode", MODES)
def test_parent_agrees_with_the_stacks(recorded, mode):
    stacks, parents = folded(recorded(mode)), counts(recorded(mode), "parent", "-p",
                                                     "^(solve|output)$")
    for name in ("solve", "output"):
        assert parents[name] == sum(n for stack, n in stacks.items() if name in stack) > 0


@pytest.mark.parametrize("mode, reason", [("fp", "perf_event_max_stack"),
                                          ("dwarf,1024", "copy of the stack is too small")])
def test_a_stack_that_is_too_deep_is_marked_and_counted(recorded, mode, reason):
    path = recorded(mode, 300)
    stacks = folded(path)
    deep = {stack: samples for stack, samples in stacks.items()
            if "descend" in stack and stack[-1] == "leaf"}
    assert deep and all(stack[1:3] == ("[incomplete]", "descend") for stack in deep)
    marked = sum(samples for stack, samples in stacks.items() if "[incomplete]" in stack)
    result = report("-i", path, "--children")
    assert f", {marked} with an incomplete stack\n" in result.stdout
    assert int(re.search(rf"(\d+) of \d+ stacks .*{reason}",
                         result.stderr)[1]) >= sum(deep.values())
    assert sum(map(int, re.findall(r"(\d+) of \d+ stacks", result.stderr))) == marked


@pytest.fixture(scope="module")
def calls(programs):
    return Binary(programs / "fp", 0x5500_0000_0000)


def made_up(binary, path, stacks, comm="job"):
    """Each stack is a line of --folded without the command. Every sample has a period of 10."""
    recording = Recording()
    event = recording.event("cycles", BASIC | Sample.CALLCHAIN)
    recording.comm(10, comm)
    binary.map_into(recording, 10)
    for line in stacks:
        names, samples = line.split()
        chain = [binary[name] + 8 for name in reversed(names.split(";"))]
        for _ in range(int(samples)):
            recording.sample(event, 10, chain[0], period=10, callchain=[CONTEXT_USER, *chain])
    return recording.write(path / "perf.data")


@pytest.fixture(scope="module")
def known(calls, tmp_path_factory):
    return made_up(calls, tmp_path_factory.mktemp("known"), [
        "main;solve;leaf 4", "main;output;leaf 1", "main;solve 2",
        "main;descend;descend;descend 3"])


def test_recursion_counts_once(known):
    found = {row["sym"]: (row["samples"], row["children_samples"], row["children_period"])
             for row in rows(known, "--children")}
    assert found == {"main": (0, 10, 100), "solve": (2, 6, 60), "leaf": (5, 5, 50),
                     "descend": (3, 3, 30), "output": (0, 1, 10)}
    assert [row["children_samples"] for row in rows(known, "--children", "-s", "dso")] == [10]


def test_random_stacks_add_up(calls, tmp_path):
    rng = random.Random(1)
    stacks = Counter(("main", *rng.choices(FUNCTIONS, k=rng.randint(1, 9))) for _ in range(500))
    path = made_up(calls, tmp_path, [f"{';'.join(stack)} {n}" for stack, n in stacks.items()])
    assert folded(path) == {("job", *stack): n for stack, n in stacks.items()}
    for row in rows(path, "--children"):
        assert row["children_samples"] == sum(n for s, n in stacks.items() if row["sym"] in s)
        assert row["samples"] == sum(n for s, n in stacks.items() if row["sym"] == s[-1])
    assert shares(path) == {name: pytest.approx(pair, abs=0.006)
                            for name, pair in shares_of_perf(path).items()}


def below(path, symbol, *options):
    """The lines under the row of a function."""
    text = report("-i", path, "-s", "sym", *options).stdout
    lines = re.search(rf"\[\.\] {symbol}\n((?:(?!.*\[\.\]).*\n)*)", text)[1]
    return [line.removeprefix(" " * 10) for line in lines.splitlines() if line]


@pytest.mark.parametrize("symbol, options, lines", [
    ("main", ["-g"], ["`--100.00%--main",
                      "            |--60.00%--solve",
                      "            |          `--40.00%--leaf",
                      "            |--30.00%--descend",
                      "            |          descend",
                      "            |          descend",
                      "            `--10.00%--output",
                      "                       leaf"]),
    ("leaf", ["-g", "--no-children"], ["`--50.00%--leaf",
                                       "           |--40.00%--solve",
                                       "           |          main",
                                       "           `--10.00%--output",
                                       "                      main"]),
    ("leaf", ["-g", "fractal,30,callee", "--no-children"], ["`--100.00%--leaf",
                                                            "            `--80.00%--solve",
                                                            "                       main"]),
    ("leaf", ["-g", "folded,caller,count", "--no-children"], ["4 main;solve;leaf",
                                                              "1 main;output;leaf"]),
    ("leaf", ["--call-graph=flat,0,1,period", "--no-children"], ["40", "    leaf", "    solve",
                                                                 "    main"]),
    ("leaf", ["--children"], []), ("leaf", ["-g", "none"], [])])
def test_the_forms_of_a_graph(known, symbol, options, lines):
    assert below(known, symbol, *options) == lines


def test_json_has_each_rows_stacks(known):
    found = {row["sym"]: row["stacks"] for row in rows(known, "-g", "caller", "--no-children")}
    assert found["leaf"] == [{"frames": ["main", "solve", "leaf"], "samples": 4, "period": 40},
                             {"frames": ["main", "output", "leaf"], "samples": 1, "period": 10}]


def test_without_options_the_rows_are_those_of_the_sampled_functions(known):
    assert rows(known) == rows(known, "--no-children")
    assert counts(known, "sym") == {"leaf": 5, "descend": 3, "solve": 2}


def test_a_recording_may_follow_g(known):
    assert report("-g", known).stdout == report("-i", known, "-g").stdout


def test_filters_choose_by_the_sampled_function(known):
    assert folded(known, "-S", "leaf") == {("job", "main", "solve", "leaf"): 4,
                                           ("job", "main", "output", "leaf"): 1}
    assert "passes the filters" in report("-i", known, "--folded", "-c", "other", status=1).stderr


def test_a_name_cannot_add_a_frame_or_a_line(calls, tmp_path):
    path = made_up(calls, tmp_path, ["main;leaf 2"], comm="a;b\nc 9")
    assert report("-i", path, "--folded").stdout == "a:b\\x0ac 9;main;leaf 2\n"


def test_the_kernels_frames_follow_the_programs(calls, tmp_path):
    text = 0xffff_8000_8000_0000
    (tmp_path / "kallsyms").write_text("".join(
        f"{text + 0x100 * i:x} T {name}\n"
        for i, name in enumerate(("_text", "syscall", "copy", "interrupt", "_etext"))))
    recording = Recording()
    event = recording.event("cycles", BASIC | Sample.CALLCHAIN)
    recording.mmap(-1, text, 0x400, "[kernel.kallsyms]_text", text)
    recording.comm(10, "job")
    calls.map_into(recording, 10)
    # The interrupt came at the first byte of copy(), and the system call at that of leaf().
    recording.sample(event, 10, text + 0x310, mode=KERNEL, callchain=[
        CONTEXT_KERNEL, text + 0x310, text + 0x200, text + 0x120,
        CONTEXT_USER, calls["leaf"], calls["main"] + 8])
    assert list(folded(recording.write(tmp_path / "perf.data"), "--kallsyms", tmp_path / "kallsyms")
                ) == [("job", "main", "leaf", "syscall", "copy", "interrupt")]


def test_a_recording_without_stacks_is_told_so(calls, tmp_path):
    recording = Recording()
    event = recording.event("cycles")
    calls.map_into(recording, 10)
    recording.sample(event, 10, calls["leaf"])
    path = recording.write(tmp_path / "perf.data")
    assert '"perf record -g"' in report("-i", path, "--children", status=1).stderr
    result = report("-i", path, "--folded")
    assert result.stdout == ":10;leaf 1\n" and "without -g" in result.stderr


@pytest.mark.parametrize("options, words", [
    (["-g", "tree"], "-g takes"), (["-g", "--csv"], "try --json"),
    (["--folded", "--json"], "one format"),
    (["--folded", "--children"], "cannot be combined"), (["--children", "--stats"], "--stats"),
    (["--children", "--hierarchy"], "cannot be combined")])
def test_wrong_usage(known, options, words):
    assert words in report("-i", known, *options, status=2).stderr
