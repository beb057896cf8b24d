# SPDX-License-Identifier: GPL-2.0-only
"""cspmu report run.*.data."""

import re
from pathlib import Path

import pytest
from perfdata_writer import Recording
from record_support import SECOND, UNIX_START, Made
from report_support import report
from views_support import DRAM, GB, TWO_SOCKETS, job, json_rows, pick, solver


def totals(found):
    return [row for row in found if row["total"]]


def steady(host, bandwidths, *counts, **options):
    made = Made(bandwidths, host=host, **options)
    made.interval(*counts)
    return made


@pytest.fixture
def three(tmp_path):
    """Each host moves 600 GB in its region; n2 takes 6 s for that, and the others 3."""
    return job(tmp_path, solver(3, 200 * GB, host="n1"), solver(6, 100 * GB, host="n2"),
               solver(3, 200 * GB, host="n3"))


def test_each_host_and_region_has_a_row_and_the_total_names_the_slowest(three):
    found = json_rows(*three)
    assert pick(found, "host", "region", "calls", "seconds", "bytes") == [
        ("n1", None, None, 4, 610 * GB), ("n1", "solve", 1, 3, 600 * GB),
        ("n2", None, None, 7, 610 * GB), ("n2", "solve", 1, 6, 600 * GB),
        ("n3", None, None, 4, 610 * GB), ("n3", "solve", 1, 3, 600 * GB),
        (None, None, None, 7, 1830 * GB), (None, "solve", 3, 6, 1800 * GB)]
    assert pick(found[-1:], "value", "capacity", "capacity_share", "hosts", "slowest", "imbalance",
                "lowest", "lowest_value") == [(300 * GB, 1200 * GB, 0.25, 3, "n2", 0.5, "n2",
                                               100 * GB)]
    result = report(*three)
    assert re.search(r"^solve +n2 +6\.000 +4\.000 +50\.0% ", result.stdout, re.M)
    assert result.stderr == ""


def test_of_hosts_that_took_as_long_the_one_with_the_lowest_rate_is_slowest(tmp_path):
    paths = job(tmp_path, *(steady(f"n{n}", DRAM, rate) for n, rate in enumerate((9, 4, 8))))
    assert pick(totals(json_rows(*paths)), "slowest", "imbalance") == [("n1", 0)]


def test_a_host_is_the_sum_of_its_sockets_and_a_table_has_the_main_metric(tmp_path):
    plan = [*TWO_SOCKETS, ("dram_read", 0, None)]
    paths = job(tmp_path, steady("a", plan, 1, 2, 4), steady("b", plan, 8, 16, 32))
    assert [row["bytes"] for row in json_rows(*paths)] == [3, 4, 24, 32, 27, 36]
    assert "dram_read" not in report(*paths).stdout
    assert "dram_read" in report(*paths, "-M", "dram*").stdout


def out_of_order():
    made = solver(host="bad")
    made.file.records.append(made.file.records[0])
    return made


def from_perf(path):
    recording = Recording()
    recording.sample(recording.event("cycles"))
    recording.write(path)


@pytest.mark.parametrize("spoil", [
    lambda path: path.write_text("slurmstepd: error\n"), lambda path: path.write_bytes(b""),
    Path.unlink, from_perf, lambda path: out_of_order().write(path)],
    ids=["text", "empty", "missing", "perf", "damaged"])
@pytest.mark.parametrize("index", [0, 2])
def test_one_bad_file_is_named_and_the_rest_are_reported(three, spoil, index):
    spoil(three[index])
    assert pick(totals(json_rows(*three, status=1)), "hosts", "bytes") == \
        [(2, 1220 * GB), (2, 1200 * GB)]
    error = report(*three, status=1).stderr
    assert str(three[index]) in error and "1 of 3 files" in error


def test_nothing_is_printed_if_no_file_can_be_read(tmp_path):
    assert report(tmp_path / "a", tmp_path / "b", "--csv", status=1).stdout == ""


def test_a_host_counts_once(three):
    found = json_rows(*three, three[0])
    assert [row["in_total"] for row in found if row["host"] == "n1"] == [True, True, False, False]
    assert pick(totals(found), "hosts", "bytes") == [(3, 1830 * GB), (3, 1800 * GB)]
    result = report(*three, three[0])
    assert "both of host n1" in result.stderr and "not in the total" in result.stdout


def test_a_file_of_an_earlier_job_is_pointed_out(tmp_path):
    paths = job(tmp_path, solver(), solver(host="old", unix_start=UNIX_START - 63 * SECOND))
    result = report(*paths)
    assert f"{paths[1]} ended 60.000 s before {paths[0]} began" in result.stderr
    assert "not at the same time" in result.stdout
    assert pick(totals(json_rows(*paths)), "simultaneous", "same_places") == [(False, True)] * 2


@pytest.mark.parametrize("other, counts, warning, note", [
    (TWO_SOCKETS, (2, 4), "different sockets", "hosts measured different places"),
    ([("dma_read", 0, None)], (2,), "is in 1 of 2 recordings", "1 of 2 hosts")])
def test_plans_that_differ_are_pointed_out(tmp_path, other, counts, warning, note):
    result = report(*job(tmp_path, steady("a", DRAM, 1), steady("b", other, *counts)))
    assert warning in result.stderr and note in result.stdout


def test_a_region_that_some_hosts_lack_is_averaged_over_the_others(tmp_path):
    paths = job(tmp_path, solver(0, host="a"), solver(2, host="b"))
    assert pick(totals(json_rows(*paths)), "region", "hosts", "imbalance") == \
        [(None, 2, 0.5), ("solve", 1, 0)]


def test_what_is_unknown_on_one_host_is_unknown_in_the_total(tmp_path):
    paths = job(tmp_path, solver(0), steady("b", DRAM, (0, SECOND, 0)))
    assert pick(totals(json_rows(*paths)), "bytes", "value", "capacity", "coverage") == \
        [(None, None, None, 0)]


def test_a_recording_that_was_cut_short_marks_the_total(tmp_path):
    killed = solver(host="b")
    killed.finished = 0
    assert [row["cut_short"] for row in json_rows(*job(tmp_path, solver(), killed))] == \
        [False, False, True, True, True, True]


def test_raw_events_add_up_for_each_pmu(tmp_path):
    paths = job(tmp_path, steady("a", TWO_SOCKETS, 1, 2, raw=True),
                steady("b", TWO_SOCKETS, 4, 8, raw=True))
    assert pick(totals(json_rows(*paths)), "pmu", "value", "unit") == \
        [("pmu_0", 5, "1/s"), ("pmu_1", 10, "1/s")]


def test_an_event_that_was_given_twice_counts_once(tmp_path):
    def host(name, count):
        made = Made(DRAM * 2, raw=True, host=name)
        made.plan[1:-1] = ["pmu pmu_0 14 1", *["event 0 1 7 0 0 pmu_0/read/ -"] * 2]
        made.file.events[1].type = 20
        made.interval(count, count)
        return made

    found = json_rows(*job(tmp_path, host("a", 1), host("b", 2)))
    assert pick(totals(found), "hosts", "value") == [(2, 3)]


def test_a_latency_is_weighted_by_each_hosts_requests(tmp_path):
    def host(name, nanoseconds, requests):
        made = Made([("latency", 0, None)] * 3, raw=True, host=name)
        made.plan[1:-1] = ["pmu pmu_0 14 1", *(f"event 0 {not n:d} 7 0 0 e{n} -" for n in range(3)),
                           "metric latency 1 1 1 0 basis help", "probe 0 0 1 2 0 - - - - - 0 0"]
        made.links = [0]
        for event in made.file.events:
            event.type = 20
        # The clock runs at 1 GHz.
        made.interval(nanoseconds * requests, requests, SECOND)
        return made

    found = json_rows(*job(tmp_path, host("a", 100, 3), host("b", 500, 1)))
    assert [row["value"] for row in found] == pytest.approx([100, 500, 200])
