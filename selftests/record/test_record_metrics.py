# SPDX-License-Identifier: GPL-2.0-only
"""The reports on counts, from recordings whose every number the test chose."""

import csv
import random
import re

import pytest
from perfdata_writer import Recording
from record_support import SECOND, Made
from report_support import report, rows

READ = [("dram_read", 0, None)]
BOTH = [("dram_read", 0, None), ("dram_read", 1, None), ("dma_write", 0, None)]
NASTY = "=<script>\x1b[2J\"&"


def made(path, intervals, bandwidths=READ, **options):
    recording = Made(bandwidths, **options)
    for counts in intervals:
        recording.interval(*(counts if isinstance(counts, list) else [counts]))
    return recording.write(path)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "perf.data"


def pick(found, *keys):
    return [tuple(row[key] for key in keys) for row in found]


@pytest.mark.parametrize("count, p95", [(1, 1), (19, 19), (20, 19), (21, 20), (100, 95),
                                        (1013, 963)])
def test_p95_is_the_nearest_rank(path, count, p95):
    values = random.Random(count).sample(range(1, count + 1), count)
    assert pick(rows(made(path, values)), "mean", "p95", "peak", "peak_time", "bytes") == \
        [((count + 1) / 2, p95, count, values.index(count) + 1, sum(values))]


@pytest.mark.parametrize("order", ["little", "big"])
def test_the_mean_is_over_time_and_not_over_intervals(path, order):
    recording = Made(READ, order=order)
    recording.interval(900, length=9 * SECOND)
    recording.interval(1100)
    assert pick(rows(recording.write(path)), "mean", "peak", "peak_time") == [(200, 1100, 10)]


def test_the_peak_of_a_total_is_not_the_sum_of_the_peaks(path):
    found = rows(made(path, [[10, 1, 0], [2, 7, 0]], BOTH), "-M", "DRAM*")
    assert pick(found, "socket", "total", "mean", "peak") == \
        [(0, False, 6, 10), (1, False, 4, 7), (None, True, 10, 11)]


def test_scaled_and_missing_values_are_marked(path):
    made(path, [[(100, SECOND, SECOND // 2), (0, SECOND, 0), 0], [(0, SECOND, 0)] * 2 + [0]], BOTH,
         confirmed=False)
    assert pick(rows(path), "mean", "p95", "peak", "coverage") == \
        [(200, 200, 200, 0.25), (None, None, None, 0), (None, None, None, 0), (0, 0, 0, 1)]
    table = report("-i", path).stdout
    assert "scaled from 25.0%, unconfirmed" in table and "not counted" in table


def test_timeline_has_every_interval_and_time_narrows_it(path):
    made(path, [5, 0, 7, 9])
    assert pick(rows(path, "--timeline"), "time", "value") == [(1, 5), (2, 0), (3, 7), (4, 9)]
    assert pick(rows(path, "--time", "1001.5,1003"), "mean", "peak") == [(3.5, 7)]
    assert "from 0 to 4.000 seconds" in report("-i", path, "--time", "5,6", status=1).stderr


@pytest.mark.parametrize("span, values", [("1.5,3", [6, 7]), ("1.000,3.000", [6, 7]), (",1", [5]),
                                          ("3,", [9]), ("2,9999", [7, 9]), ("2.000,2.000", [6]),
                                          (",1002", [5, 6])])
@pytest.mark.parametrize("late", [-300_000, 300_000])
def test_time_takes_the_seconds_that_the_report_prints(path, span, values, late):
    recording = Made(READ)
    recording.interval(5, length=SECOND + late)
    for count in (6, 7, 9):
        recording.interval(count)
    assert [row["bytes"] for row in rows(recording.write(path), "--timeline", "--time", span)] == \
        values


def test_raw_events_have_counts_and_rates(path):
    made(path, [[10, 1, (5, SECOND, SECOND // 2)], [30, 2, (5, SECOND, SECOND // 2)]], BOTH,
         raw=True)
    assert pick(rows(path), "pmu", "count", "mean", "peak", "unit") == \
        [("pmu_0", 40, 20, 30, "1/s"), ("pmu_1", 3, 1.5, 2, "1/s"), ("pmu_2", 10, 10, 10, "1/s")]
    assert pick(rows(path, "--timeline", "-M", "pmu_1/*"), "count") == [(1,), (2,)]


@pytest.mark.parametrize("count, running, note", [
    (5, SECOND // 8, "in 12.5% of the time; scales to 40"),
    (0, SECOND - 1, "in 99.9% of the time; scales to 0"),
    (3, SECOND // 256, "in 0.3% of the time; scales to 768"),
    (2**50, SECOND // 2, f"in 50.0% of the time; scales to {2**51}"),
])
def test_a_raw_count_that_took_turns_says_what_it_scales_to(path, count, running, note):
    made(path, [[(count, SECOND, running)]], raw=True)
    assert report("-i", path, "--timeline").stdout.rstrip().endswith(note)


def test_diff_pairs_rows_by_their_labels(tmp_path):
    before = made(tmp_path / "a", [[100, 0, 8], [300, 0, 8]], BOTH)
    after = made(tmp_path / "b", [[5, 50, 0], [5, 150, 4]],
                 [("dma_read", 0, None), ("dram_read", 0, None), ("dram_read", 1, None)])
    assert pick(rows(before, "--diff", after), "metric", "socket", "mean_before", "mean_after",
                "mean_change", "peak_change") == [
        ("dram_read", 0, 200, 100, -50, -50), ("dram_read", 1, 0, 2, None, None),
        ("dram_read", None, 200, 102, -49, pytest.approx(-146 / 3)),
        ("dma_write", 0, 8, None, None, None), ("dma_read", 0, None, 5, None, None)]
    table = report("--diff", before, after).stdout
    assert "-50.0%" in table and "only before" in table and "only after" in table


def test_diff_shows_a_run_that_became_slower(tmp_path):
    before, after = made(tmp_path / "a", [100] * 5), made(tmp_path / "b", [139] * 10)
    assert pick(rows(before, "--diff", after), "mean_change", "duration_before", "duration_after",
                "duration_change", "bytes_before", "bytes_after", "bytes_change") == \
        [(39, 5, 10, 100, 500, 1390, 178)]
    table = report("--diff", before, after).stdout
    assert "5.000 s before, 10.000 s after, +100.0%" in table
    assert re.search(r"500.00 B +1.39 kB +\+178.0% +100.00 B/s", table)


def test_diff_never_pairs_totals_of_different_devices(tmp_path):
    before, after = (made(tmp_path / other, [[1, 2]],
                          [("dma_read", 0, "0000:01:00.0"), ("dma_read", 0, other)], by=9)
                     for other in ("0000:02:00.0", "0000:03:00.0"))
    totals = [row for row in rows(before, "--diff", after) if row["total"]]
    assert pick(totals, "mean_before", "mean_after") == [(3, None), (None, 3)]


def test_diff_says_what_does_not_compare(tmp_path):
    one = made(tmp_path / "a", [1])
    assert "intervals differ" in report(
        "--diff", one, made(tmp_path / "b", [1], interval_ns=SECOND // 10)).stderr
    assert "no row in common" in report(
        "--diff", one, made(tmp_path / "c", [1], raw=True), status=1).stderr


def profiled(path, name="copier", bandwidths=BOTH):
    recording = Made(bandwidths)
    for counts, ran in (([1, 1, 0], [(7, "idler", 50)]), ([400, 0, 90], [(8, name, 30)]),
                        ([0, 0, 0], [(7, "idler", 9)]),
                        ([300, 300, 5], [(7, "idler", 5), (9, "solver", 15)])):
        for process in ran:
            recording.run(*process)
        recording.interval(*counts)
    return recording.write(path)


def test_peak_lists_the_code_of_each_busy_interval_alone(path):
    found = rows(profiled(path), "--peak")
    assert pick(found, "rank", "time", "value", "socket", "comm", "samples", "percent") == [
        (1, 4, 600, None, "solver", 15, 75), (1, 4, 600, None, "idler", 5, 25),
        (2, 2, 400, 0, "copier", 30, 100), (3, 1, 2, None, "idler", 50, 100)]
    assert pick(rows(path, "--peak", "-M", "dma*", "--top", "1", "-s", "pid,comm"), "value",
                "comm") == [(90, "copier")]
    assert "correlation in time" in report("-i", path, "--peak").stdout
    assert "correlation in time" in report("-i", path, "--peak", "--csv").stderr


def test_the_span_that_peak_prints_selects_its_code(path):
    span = re.search(r"--time (\S+)", report("-i", profiled(path), "--peak").stdout)[1]
    assert span == "3.000,4.000"
    assert pick(rows(path, "-e", "cpu-clock", "-s", "comm", "--time", span), "comm", "samples") == \
        [("solver", 15), ("idler", 5)]


@pytest.mark.parametrize("names, ranked_by", [
    (["dram_total", "dram_read", "dram_write", "cache_read"], "dram_total"),
    ([None, "dram_read", "dram_write", "cache_read"], "dram_read+dram_write"),
    ([None, "dma_read", "dma_write", "dma_card_read"], "dma_read+dma_write")])
def test_peak_ranks_by_all_of_the_traffic_and_says_so(path, names, ranked_by):
    # Cache hits alone, reads alone, and a mixture.
    intervals = [[0, 0, 0, 200], [0] * 4, [100, 100, 0, 100], [0] * 4, [240, 90, 150, 90]]
    made(path, [[count for count, name in zip(counts, names) if name] for counts in intervals],
         [(name, 0, None) for name in names if name])
    assert pick(rows(path, "--peak"), "time", "value", "ranked_by") == \
        [(5, 240, ranked_by), (3, 100, ranked_by)]
    assert f"by {ranked_by}." in report("-i", path, "--peak").stdout
    assert pick(rows(path, "--peak", "--top", "1", "-M", names[3]), "time", "value") == [(1, 200)]


@pytest.mark.parametrize("values, phases", [
    ([0, 100, 110, 90, 0, 0, 50, 50], [(1, 4, 100), (6, 8, 50)]),
    ([100, 100, 240, 240], [(2, 4, 240), (0, 2, 100)]),
    ([0, 60, 100, 100, 100, 40, 0, 30, 0], [(2, 5, 100), (7, 8, 30)]),
    ([7] * 300, [(0, 300, 7)])], ids=["two", "touching", "edges", "steady"])
def test_peak_merges_neighbouring_intervals(path, values, phases):
    assert pick(rows(made(path, values), "--peak"), "begin", "time", "value", "intervals",
                "bytes") == [(begin, end, value, end - begin, sum(values[begin:end]))
                             for begin, end, value in phases]


def test_peak_says_when_a_part_of_its_sum_was_not_counted(path):
    made(path, [[5, (0, SECOND, 0)]], [("dma_read", 0, None), ("dma_write", 0, None)])
    assert pick(rows(path, "--peak"), "value", "coverage") == [(5, 0)]
    assert "some parts not counted" in report("-i", path, "--peak").stdout


def test_an_upper_bound_is_marked_in_every_report(path):
    recording = Made([("dram_total", 0, None)])
    recording.version = 2
    recording.plan[0] = "cspmu-plan 2 1"
    recording.plan[-3] = recording.plan[-3].replace(" 0 1 1 0 ", " 0 1 0 ")
    recording.plan[-2] += " 1 1 0"
    recording.interval(64)
    recording.write(path)
    for mode in ([], ["--peak"], ["--diff", path]):
        assert pick(rows(path, *mode), "upper_bound") == [(True,)]
        assert "upper bound" in report("-i", path, *mode).stdout


def test_peak_without_a_profile_or_without_traffic_says_so(path):
    assert "--profile" in report("-i", made(path, [3, 8]), "--peak").stdout
    assert pick(rows(path, "--peak"), "value", "samples") == [(8, None), (3, None)]
    result = report("-i", made(path, [0, 0]), "--peak")
    assert result.stdout == "" and "zero or missing" in result.stderr


def test_names_stay_text(path):
    profiled(path, NASTY, [(NASTY, 0, NASTY), (NASTY, 1, None), ("other", 0, None)])
    for mode in ([], ["--timeline"], ["--peak"], ["--diff", path]):
        assert "\x1b" not in report("-i", path, *mode).stdout
        assert NASTY in [row["metric"] for row in rows(path, *mode)]
        cells = csv.reader(report("-i", path, "--csv", *mode).stdout.splitlines())
        assert not any(cell.startswith("=") for line in cells for cell in line)


def test_html_never_replaces_a_recording(path):
    before = made(path, [1]).read_bytes()
    assert "is a recording" in report("-i", path, "--html", path, status=1).stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("arguments, status, message", [
    (["--timeline", "--pid", "1"], 2, "belong to no process"),
    (["--top", "3"], 2, "--peak"),
    (["--peak", "--top", "0"], 2, "from 1 to 100"),
    (["--peak", "-e", "x"], 2, "-M"),
    (["--stats", "-M", "x"], 2, "-M goes with"),
    (["--diff", "a", "b"], 2, "unexpected argument b"),
    (["--html", "-", "--json"], 2, "cannot be combined"),
    (["-i", "b"], 2, "--input can be given only once"),
    (["-e", "a", "-e", "b"], 2, "not as both a and b"),
    (["-p", "a", "--parent", "b"], 2, "only once"),
    (["--html", "a", "--html", "b"], 2, "only once"),
    (["--cap", "a:b", "--cap", "a:c"], 2, "only once"),
    (["--symfs", "/", "--symfs", "/tmp"], 2, "only once"),
    (["-M", "nothing"], 1, "no metric"),
])
def test_what_would_be_ignored_is_refused(path, arguments, status, message):
    assert message in report("-i", made(path, [1]), *arguments, status=status).stderr


def test_a_file_from_perf_has_no_metrics(path):
    recording = Recording()
    recording.sample(recording.event("cycles"))
    assert "cspmu record" in report("-i", recording.write(path), "--peak", status=1).stderr


@pytest.mark.parametrize("damage, message", [
    (lambda made: made.file.records.pop(1), "count 2 of interval 1 is missing"),
    (lambda made: made.file.records.extend(made.file.records[:3]), "out of place"),
    (lambda made: made.links.pop(), "link speeds"),
    (lambda made: made.plan.pop(), "cut short"),
    (lambda made: setattr(made.file.events[1], "config", 8), "event 1 is not"),
    (lambda made: made.file.records.clear(), "no whole interval"),
])
def test_damage_gives_an_error_and_no_number(path, damage, message):
    recording = Made(BOTH)
    recording.interval(1, 2, 3)
    recording.interval(4, 5, 6)
    damage(recording)
    result = report("-i", recording.write(path), status=1)
    assert message in result.stderr and result.stdout == ""


def test_later_additions_to_version_1_are_skipped(path):
    recording = Made(READ)
    recording.plan[1] += " more words"
    recording.plan.insert(2, "novelty 1 2")
    recording.interval(42)
    assert pick(rows(recording.write(path)), "mean") == [(42,)]
