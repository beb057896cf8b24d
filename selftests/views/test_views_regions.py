# SPDX-License-Identifier: GPL-2.0-only
"""Capacities, hosts, regions and disabled time in the reports on one recording."""

import csv
import io

import pytest
from perfdata_writer import CONTEXT_USER, Sample
from record_support import FIELDS, SECOND, START, UNIX_START, Made, Stretch
from report_support import compile_subject, report, rows
from views_support import DRAM, GB, ODD_NAMES, TWO_SOCKETS, pick, solver

HALF = SECOND // 2
EPOCH = UNIX_START // SECOND


@pytest.fixture
def path(tmp_path):
    return tmp_path / "perf.data"


def test_every_view_has_the_capacity_the_host_and_the_time(path):
    solver().write(path)
    keys = "capacity", "capacity_share", "host", "unix_time"
    assert pick(rows(path), *keys, "peak_capacity_share", "capacity_source") == \
        [(400 * GB, pytest.approx(610 / 3 / 400), "n1", EPOCH + 3, 0.75, "firmware")]
    assert pick(rows(path, "--timeline"), *keys) == \
        [(400 * GB, share, "n1", EPOCH + end) for end, share in ((1, 0.025), (2, 0.75), (3, 0.75))]
    for view in ["--peak", "--top", "1"], ["--regions"]:
        assert pick(rows(path, *view), *keys) == [(400 * GB, 0.75, "n1", EPOCH + 3)]
    for view in [], ["--timeline"], ["--peak"], ["--regions"], ["--diff", path], [path]:
        text = report("-i", path, *view).stdout
        assert "75.0%" in text and "from the firmware" in text


def test_what_a_recording_does_not_say_is_null(path):
    made = Made(DRAM)
    made.interval(5)
    assert pick(rows(made.write(path)), "capacity", "capacity_share", "host", "unix_time") == \
        [(None,) * 4]


def test_the_option_overrides_and_completes_the_capacities(path):
    made = Made(TWO_SOCKETS)
    made.capacity("dram_total", 0, 400 * GB)
    made.interval(100 * GB, 50 * GB)
    assert pick(rows(made.write(path)), "capacity_share") == [(0.25,), (None,), (None,)]
    assert pick(rows(path, "--capacity", "200GB/s"), "capacity_share", "capacity_source") == \
        [(0.5, "option"), (0.25, "option"), (0.375, "option")]


def test_a_capacity_that_applies_to_nothing_is_not_silent(path):
    made = Made([("dma_read", 0, None)])
    made.interval(1)
    assert "applies to dram_total" in report("-i", made.write(path), "--capacity", "1GB/s").stderr


LABELS = "metric,socket,pmu,port,device,device_name,range,src,dst,total,"


@pytest.mark.parametrize("view, released", [
    ([], LABELS + "mean,p95,peak,peak_time,unit,bytes,link_share,coverage,confirmed,inferred,"
     "upper_bound,"),
    (["--peak"], LABELS + "rank,begin,time,value,unit,coverage,confirmed,percent,samples,"
     "ranked_by,intervals,bytes,upper_bound,"),
    (["--diff", "perf.data"], LABELS + "mean_before,mean_after,mean_change,p95_before,p95_after,"
     "p95_change,peak_before,peak_after,peak_change,unit,coverage_before,coverage_after,confirmed,"
     "duration_before,duration_after,duration_change,bytes_before,bytes_after,bytes_change,"
     "upper_bound,")])
def test_new_csv_columns_come_last(path, monkeypatch, view, released):
    monkeypatch.chdir(path.parent)
    assert report("-i", solver().write(path), "--csv", *view).stdout.startswith(released)


def overlapping(order="little"):
    made = Made(TWO_SOCKETS, order=order)
    made.region("outer", 70, 7, stretches=[Stretch(HALF, SECOND)], active=True)
    made.interval(100, 10)
    made.region("outer", 200, 20, stretches=[Stretch(0, SECOND, entries=0)])
    made.region("inner", 30, 0, stretches=[Stretch(0, SECOND // 8), Stretch(HALF, 5 * SECOND // 8)],
                calls=8)
    made.interval(200, 20)
    made.interval(1, 0)
    return made


@pytest.mark.parametrize("order", ["little", "big"])
def test_a_region_has_its_own_bytes_and_time(path, order):
    totals = [row for row in rows(overlapping(order).write(path), "--regions") if row["total"]]
    assert pick(totals, "region", "calls", "seconds", "bytes", "value", "left_open") == \
        [("outer", 1, 1.5, 297, 198, False), ("inner", 8, 0.25, 30, 120, False)]


def test_options_narrow_the_regions(path):
    overlapping().write(path)
    assert pick(rows(path, "--region", "inner"), "region", "bytes") == \
        [("inner", 30), ("inner", 0), ("inner", 30)]
    assert pick(rows(path, "--regions", "--time", ",1"), "bytes", "left_open") == \
        [(70, False), (7, False), (77, False)]


def test_a_region_of_raw_events_follows_the_selection(path):
    made = Made(TWO_SOCKETS, raw=True)
    made.region("solve", 3, 4)
    made.interval(5, 6)
    assert pick(rows(made.write(path), "--regions", "-M", "pmu_1/*"), "pmu", "count") == \
        [("pmu_1", 4)]


@pytest.mark.parametrize("killed", [False, True])
def test_a_region_that_was_not_ended_is_marked(path, killed):
    made = Made(DRAM)
    made.region("solve", 5, left_open=not killed, active=killed)
    made.interval(5)
    made.finished = int(not killed)
    assert pick(rows(made.write(path), "--regions"), "bytes", "left_open") == [(5, True)]
    assert "left open" in report("-i", path, "--regions").stdout


def test_the_timeline_names_the_regions_or_shows_their_parts(path):
    overlapping().write(path)
    assert [row["regions"] for row in rows(path, "--timeline") if row["total"]] == \
        [["outer"], ["outer", "inner"], []]
    assert "# in regions outer, inner\n" in report("-i", path, "--timeline").stdout
    assert pick([row for row in rows(path, "--timeline", "--regions") if row["total"]], "time",
                "region", "seconds", "bytes") == \
        [(1, "outer", 0.5, 77), (2, "outer", 1, 220), (2, "inner", 0.25, 30)]


def test_a_peak_names_its_regions(path):
    overlapping().write(path)
    assert pick(rows(path, "--peak"), "time", "regions") == \
        [(2, ["outer", "inner"]), (1, ["outer"]), (3, [])]
    assert "outer (100.0% of the time), inner (25.0% of the time)" in \
        report("-i", path, "--peak").stdout
    assert pick(rows(path, "--peak", "--region", "inner"), "time") == [(2,)]


def test_diff_pairs_regions_by_name(tmp_path):
    after = solver(3, 100 * GB)
    after.region("new", 7)
    after.interval(7)
    paths = solver().write(tmp_path / "a"), after.write(tmp_path / "b")
    assert pick(rows(paths[0], "--diff", paths[1]), "region", "duration_before", "duration_after",
                "bytes_before", "bytes_after", "calls_before", "capacity_share_before") == [
        (None, 3, 5, 610 * GB, 310 * GB + 7, None, pytest.approx(610 / 1200)),
        ("solve", 2, 3, 600 * GB, 300 * GB, 1, 0.75), ("new", None, 1, None, 7, None, None)]
    assert pick(rows(paths[0], "--diff", paths[1], "--region", "solve"), "region") == [("solve",)]
    assert "solve: 1 call in 2.000 s before, 1 call in 3.000 s after, +50.0%" in \
        report("--diff", *paths).stdout


@pytest.mark.parametrize("view", [[], ["--timeline"], ["--peak"], ["--diff", "perf.data"],
                                  ["perf.data"], ["--perfetto", "-"]])
def test_asking_for_regions_that_are_not_there_fails(path, monkeypatch, view):
    monkeypatch.chdir(path.parent)
    solver().write(path)
    assert 'no region "slove"' in report("-i", path, "--region", "slove", *view, status=1).stderr
    solver(0).write(path)
    assert "cspmu_region_begin" in report("-i", path, "--regions", *view, status=1).stderr


def test_more_regions_than_a_program_can_mark_are_damage(path):
    made = Made(DRAM)
    for index in range(1025):
        made.region(str(index), 1)
    made.interval(1)
    assert "more than 1024 regions" in report("-i", made.write(path), status=1).stderr


def test_names_of_regions_and_hosts_stay_text(path):
    made = Made(DRAM, host=ODD_NAMES[-1])
    for name in ODD_NAMES:
        made.region(name, 1)
    made.interval(1)
    assert [row["region"] for row in rows(made.write(path), "--regions")] == ODD_NAMES
    for view in (["--regions"], ["--timeline"], ["--timeline", "--regions"], ["--peak"],
                 ["--diff", path], [path]):
        result = report("-i", path, *view)
        assert "\x1b" not in result.stdout + result.stderr and "\n;" not in result.stdout
        lines = list(csv.reader(io.StringIO(report("-i", path, "--csv", *view).stdout)))
        assert len({len(line) for line in lines}) == 1
        assert not any(cell.startswith("=") for line in lines for cell in line)


def paused(**options):
    """100 B/s whenever counting is enabled: from 1.5 to 3 s, and from 4 to 5 s."""
    made = Made(DRAM, **options)
    made.switch(False)
    made.interval((0, 0, 0))
    made.switch(True, HALF)
    made.interval((50, HALF, HALF))
    made.interval(100)
    made.switch(False)
    made.interval((0, 0, 0))
    made.switch(True)
    made.interval(100)
    return made


def test_disabled_time_is_neither_idle_nor_in_a_mean(path):
    paused().write(path)
    assert pick(rows(path), "mean", "p95", "bytes", "coverage") == [(100, 100, 250, 1)]
    assert "in 5.000 s (-I 1s), counting for 2.500 s" in report("-i", path).stdout
    assert pick(rows(path, "--timeline"), "time", "value") == [(2, 100), (3, 100), (5, 100)]
    assert pick(rows(path, "--peak"), "begin", "time", "value") == [(1, 3, 100), (4, 5, 100)]
    assert pick(rows(path, "--diff", path), "duration_after") == [(2.5,)]
    assert "kept counting disabled" in report("-i", path, "--time", ",1", status=1).stderr
    assert pick(rows(paused(raw=True).write(path)), "count", "mean") == [(250, 100)]


@pytest.fixture(scope="module")
def stacks(tmp_path_factory):
    """3 samples in "first", 2 in no region, and 4 in "second", all in functions that main calls."""
    folder = tmp_path_factory.mktemp("stacks")
    binary, made = compile_subject(folder / "subject"), Made(DRAM)
    one, other = sorted(name for name in binary.symbols
                        if name != "main" and name[0] != "_" and binary.code(name))[:2]
    event = made.file.event("cpu-clock", FIELDS | Sample.CALLCHAIN, type=1)
    made.file.comm(9, "solver", time=0)
    binary.map_into(made.file, 9, time=0)
    made.file.build_id(str(binary.path), binary.build_id)

    def sample(function, count, after):
        for index in range(count):
            made.file.sample(event, 9, binary[function], time=START + after + index + 1,
                             callchain=[CONTEXT_USER, binary[function], binary["main"] + 1])

    sample(one, 3, 0)
    sample(other, 2, HALF)
    made.region("first", 1, stretches=[Stretch(0, HALF)])
    made.interval(1)
    sample(other, 4, SECOND)
    made.region("second", 9)
    made.interval(9)
    return made.write(folder / "perf.data"), one, other


def test_a_region_has_only_the_code_that_ran_inside_it(stacks):
    path, one, other = stacks
    assert pick(rows(path, "--regions", "-s", "sym"), "region", "sym", "samples") == \
        [("first", one, 3), ("second", other, 4)]
    assert pick(rows(path, "--region", "first", "--children", "-s", "sym"), "sym", "samples",
                "children_samples") == [(one, 3, 3), ("main", 0, 3)]
    graph = report("-i", path, "--region", "first", "-g").stdout
    assert "correlation in time" in graph and other not in graph and graph.count("main") == 2


def test_folded_stacks_have_a_root_for_each_of_several_phases(stacks):
    path, one, other = stacks

    def folded(*options):
        return report("-i", path, "--folded", *options).stdout.splitlines()

    assert folded("--regions") == [f"first;solver;main;{one} 3", f"second;solver;main;{other} 4"]
    assert folded("--region", "first") == [f"solver;main;{one} 3"]
    assert folded("--peak", "--top", "1") == [f"solver;main;{other} 4"]
    assert f"peak 2;solver;main;{other} 2" in folded("--peak")


def test_a_peak_has_its_call_graph(stacks):
    path, one, other = stacks
    assert pick(rows(path, "--peak", "--top", "1", "--children"), "sym", "children_samples") == \
        [(other, 4), ("main", 4)]
    graph = report("-i", path, "--peak", "--top", "1", "-g").stdout
    assert one not in graph and graph.count("main") == 2


def test_code_from_merged_stretches_is_said_to_be_inexact(path):
    made = Made(DRAM)
    made.run(7, "solver", 3)
    made.region("tiny", 1, stretches=[Stretch(0, SECOND, entries=500, inside=SECOND // 4)])
    made.interval(1)
    assert "only 25.0% was inside" in report("-i", made.write(path), "--regions", "-s",
                                             "comm").stderr


@pytest.mark.parametrize("arguments, status, message", [
    (["--regions", "-g"], 1, "no samples of code"),
    (["--peak", "--folded"], 1, "no samples of code"),
    (["--timeline", "-g"], 2, "belong to no process"),
    (["--peak", "-g", "--json"], 2, "--folded are for programs"),
    (["--stats", "--regions"], 2, "--regions goes with"),
    (["--header", "--capacity", "1GB/s"], 2, "--capacity goes with"),
    (["--fail-if", "duration>1s"], 2, "goes with --diff"),
    (["--clock", "unix"], 2, "goes with --perfetto"),
    (["b", "-s", "sym"], 2, "take one recording"),
])
def test_what_cannot_be_shown_is_refused(path, arguments, status, message):
    assert message in report("-i", solver().write(path), *arguments, status=status).stderr
