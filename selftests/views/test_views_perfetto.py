# SPDX-License-Identifier: GPL-2.0-only
"""report --perfetto: the Trace Event format, read with Python's strict JSON parser."""

import json
from pathlib import Path

import pytest
from record_support import SECOND, START, UNIX_START, Made, Stretch
from report_support import report
from views_support import DRAM, GB, ODD_NAMES, job, solver

US = 10**6
UNIX_US = UNIX_START // 1000
TOTAL = "dram_total (socket 0)"
# The members that the format requires of each kind of event, besides ph, name, pid and tid.
REQUIRED = {"M": {"args": dict}, "C": {"ts": int, "args": dict}, "X": {"ts": int, "dur": int}}


def trace(*arguments, status=0):
    text = report("--perfetto", "-", *arguments, status=status).stdout
    found = json.loads(text, parse_constant=pytest.fail)
    for event in found["traceEvents"]:
        for member, kind in {"name": str, "pid": int, "tid": int, **REQUIRED[event["ph"]]}.items():
            assert type(event[member]) is kind
        assert event["ts"] >= 0 and event.get("dur", 0) >= 0
    return found


def events(found, phase, name):
    return [event for event in found["traceEvents"]
            if (event["ph"], event["name"]) == (phase, name)]


def counter(found, name):
    return [((event["ts"] - UNIX_US) / US, event["args"]) for event in events(found, "C", name)]


def slices(found, name):
    return [((event["ts"] - UNIX_US) / US, event["dur"] / US) for event in events(found, "X", name)]


def test_a_counter_changes_where_its_interval_begins_and_a_region_is_one_slice(tmp_path):
    found = trace(*job(tmp_path, solver()))
    assert counter(found, TOTAL) == \
        [(0, {"B/s": 10 * GB}), (1, {"B/s": 300 * GB}), (3, {"B/s": 0})]
    assert [args["%"] for _, args in counter(found, TOTAL + ", of capacity")] == [2.5, 75, 0]
    assert slices(found, "solve") == [(1, 2)]


def test_regions_that_overlap_have_threads_of_their_own(tmp_path):
    made = Made(DRAM, host="n1")
    for index, name in enumerate(ODD_NAMES):
        made.region(name, 1, stretches=[Stretch(index * 1000, SECOND // 2 + index * 1000)])
    made.region("tiny", 1, stretches=[Stretch(0, SECOND, entries=500, inside=SECOND // 4)])
    made.region("crashed", 1, left_open=True)
    made.interval(1)
    found = trace(*job(tmp_path, made))
    threads = {event["tid"]: event["args"]["name"] for event in events(found, "M", "thread_name")}
    assert [threads[events(found, "X", name)[0]["tid"]] for name in ODD_NAMES] == ODD_NAMES
    assert threads[events(found, "X", "crashed")[0]["tid"]] == "crashed (left open)"
    assert events(found, "X", "tiny (merged)")[0]["args"] == {"entries": 500, "inside_us": US // 4}


def test_time_that_was_not_counted_is_marked(tmp_path):
    made = Made(DRAM, host="n1")
    made.switch(False)
    made.interval((0, 0, 0))
    made.switch(True)
    made.interval((0, SECOND, 0))
    made.interval(8)
    found = trace(*job(tmp_path, made))
    assert (slices(found, "counting disabled"), slices(found, "not counted")) == \
        ([(0, 1)], [(1, 1)])
    assert counter(found, "dram_total (socket 0; scaled from 50.0%)") == \
        [(0, {"B/s": 0}), (2, {"B/s": 8}), (3, {"B/s": 0})]


def test_hosts_are_processes_on_one_wall_clock_and_a_bad_file_is_left_out(tmp_path):
    paths = job(tmp_path, solver(), solver(host="n2", unix_start=UNIX_START + SECOND // 4))
    found = trace(paths[0], tmp_path / "missing", paths[1], status=1)
    hosts = {event["pid"]: event["args"]["name"] for event in events(found, "M", "process_name")}
    assert [hosts[event["pid"]] for event in events(found, "X", "solve")] == \
        [f"cspmu n1, {paths[0]}", f"cspmu n2, {paths[1]}"]
    assert slices(found, "solve") == [(1, 2), (1.25, 2)]


# The start, 1767225600 s, is 36288 s after 224 periods of 7889238 s.
@pytest.mark.parametrize("clock, base, start_us", [
    ("unix", 0, UNIX_US), ("PyTorch", 224 * 7889238 * SECOND, 36288 * US),
    (str(UNIX_START - 5 * SECOND), UNIX_START - 5 * SECOND, 5 * US),
    ("monotonic", None, START // 1000)])
def test_the_clock_can_be_that_of_another_trace(tmp_path, clock, base, start_us):
    found = trace(*job(tmp_path, solver()), "--clock", clock)
    assert (found.get("baseTimeNanoseconds"), events(found, "X", "solve")[0]["ts"]) == \
        (base, start_us + US)


def test_a_recording_of_the_first_release_has_its_bytes_under_the_curve():
    found = trace(Path(__file__).parent.parent / "record/version1.data")
    steps = [event for event in found["traceEvents"]
             if event["ph"] == "C" and event["name"].startswith("dma_write (total")]
    assert sum(step["args"]["B/s"] * (after["ts"] - step["ts"]) / US
               for step, after in zip(steps, steps[1:])) == pytest.approx(15360000, rel=0.02)


@pytest.mark.parametrize("arguments, status, message", [
    (["--clock", "boot"], 2, "--clock takes"),
    (["--clock", "1767225600"], 2, "nanoseconds since 1970"),
    (["--clock", str(UNIX_START + SECOND)], 1, "1.000 s before time 0"),
    (["--clock", "monotonic", "other"], 2, "each host's own"),
    (["--json"], 2, "cannot be combined"),
    (["-M", "nothing"], 1, "no metric")])
def test_a_refusal_leaves_an_earlier_trace_alone(tmp_path, arguments, status, message):
    target = tmp_path / "trace.json"
    target.write_text("earlier")
    assert message in report("--perfetto", target, *job(tmp_path, solver()), *arguments,
                             status=status).stderr
    assert target.read_text() == "earlier"


def test_a_forgotten_name_never_replaces_a_recording(tmp_path):
    paths = job(tmp_path, solver(), solver(host="n2"))
    before = paths[0].read_bytes()
    assert "is a recording" in report("--perfetto", *paths, status=1).stderr
    assert paths[0].read_bytes() == before


@pytest.mark.parametrize("target", ["/dev/full", "/dev/null/trace.json"])
def test_a_file_that_cannot_be_written_is_an_error(tmp_path, target):
    assert f"cannot write {target}" in report("--perfetto", target, *job(tmp_path, solver()),
                                              status=1).stderr
