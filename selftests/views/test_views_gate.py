# SPDX-License-Identifier: GPL-2.0-only
"""report --diff A B --fail-if EXPR."""

import pytest
from record_support import SECOND, Made
from report_support import report
from views_support import DRAM, GB, ODD_NAMES, TWO_SOCKETS, job, solver


def gate(paths, *expressions, status):
    options = [word for expression in expressions for word in ("--fail-if", expression)]
    return report("--diff", *paths, *options, status=status)


def one_interval(bandwidths, *counts, **options):
    made = Made(bandwidths, **options)
    made.interval(*counts)
    return made


@pytest.fixture(scope="module")
def slower(tmp_path_factory):
    """solve: 600 GB in 2 s, then 720 GB in 3 s. The run: 610 GB in 3 s, then 730 GB in 4 s."""
    return job(tmp_path_factory.mktemp("gate"), solver(2, 300 * GB), solver(3, 240 * GB))


@pytest.mark.parametrize("true, false", [
    ("solve:dram_total.bytes>+5%", "solve:dram_total.bytes>+25%"),
    ("solve:dram_total.bytes>=+20%", "solve:dram_total.bytes>+20%"),
    ("solve:dram_total.bytes>+19.9%", "dram_total.bytes>+19.9%"),
    ("solve:dram_total.mean<-19%", "solve:dram_total.mean<-20%"),
    ("solve:dram_total.mean<=-20%", "solve:dram_total.mean>+0%"),
    ("solve:duration>+49%", "duration>+49%"),
    ("solve:dram_total.duration>+49%", "dram_total.duration>+34%"),
    ("solve:seconds>+999ms", "solve:seconds>+1s"),
    ("duration>3.5s", "duration>1m"),
    ("dram_total.bytes>+119GB", "dram_total.bytes>+112GiB"),
    ("dram_total.bytes>0.7TB", "dram_total.bytes>730GB"),
    ("solve:dram_total.mean<250GB/s", "solve:dram_total.mean<240000MB/s"),
    ("solve:dram_total.mean<-59GB/s", "solve:dram_total.mean<-61GB/s"),
    ("dram_total.peak<-19%", "dram_total.p95>+0"),
    ("*:dram_*.bytes>5%", "s*:*.bytes>21%"),
    (" solve : DRAM_TOTAL.Bytes > + 5 % \r\n", "solve:dram_total.bytes\t>\t800 gb"),
])
def test_a_true_expression_exits_3(slower, true, false):
    assert "is true" in gate(slower, true, status=3).stderr
    assert gate(slower, false, status=0).stderr == ""


def test_the_comparison_is_printed_and_each_true_expression_is_named(slower):
    result = gate(slower, "duration>+50%", "solve:dram_total.bytes>+5%", "duration>+5%", status=3)
    assert "# region solve" in result.stdout
    assert result.stderr.splitlines() == [
        "cspmu: 'solve:dram_total.bytes>+5%' is true: dram_total (socket 0) in region \"solve\" "
        "went from 600.00 GB to 720.00 GB, +20.00%",
        "cspmu: 'duration>+5%' is true: the run went from 3 s to 4 s, +33.33%"]


@pytest.mark.parametrize("expression, status, message", [
    ("slove:dram_total.bytes>+5%", 1, 'no region matches "slove"; the report has "solve"'),
    ("slove:duration>+5%", 1, "no region matches"),
    ("dram.bytes>+5%", 1, 'no metric matches "dram"; the report has "dram_total"'),
    ("solve:dram.duration>+5%", 1, "no metric matches"),
    ("solve.duration>+5%", 1, "a colon follows"),
    ("solve:dram_total.peak>+5%", 1, "no p95 or peak"),
    ("dram_total.count>+5%", 1, "no raw event"),
    ("dram_total.bytes", 2, "put it in quotes"),
    ("", 2, "no > or <"),
    ("dram_total>+5%", 2, ".bytes"),
    ("dram_total.byte>+5%", 2, ".bytes"),
    (":duration>+5%", 2, "no region precedes"),
    ("duration>", 2, "the limit is neither"),
    ("duration>+5%%", 2, "the limit is neither"),
    ("duration>nan", 2, "the limit is neither"),
    ("duration>\N{MINUS SIGN}5%", 2, "the limit is neither"),
    ("duration>+5GB", 2, "the limit is neither"),
    ("duration>+5,5%", 2, "no comma"),
    ("duration>+5%,dram_total.bytes>+5%", 1, "no metric matches"),
    ("duration>+5% || solve:duration>+500%", 1, "no region matches"),
    ("dram_total.mean<5%", 2, "needs its sign"),
    ("dram_total.mean<-5Gb/s", 2, "the limit is neither"),
    ("dram_total.bytes>+5", 2, "a unit of size"),
    ("dram_total.bytes>5GB/s", 2, "a unit of size"),
    ("dram_total.mean>5s", 2, "a rate"),
    ("duration>5", 2, "a unit of time"),
])
def test_an_expression_that_cannot_be_decided_never_passes(slower, expression, status, message):
    assert message in gate(slower, expression, status=status).stderr


def test_an_error_outranks_a_regression(slower):
    assert "is true" in gate(slower, "x.bytes>+5%", "duration>+5%", status=1).stderr


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_region_can_have_any_name(tmp_path, name):
    before, after = solver(2, name=name), solver(3, name=name)
    # As a pattern, or without its blanks, the name would mean one of these.
    for made in before, after:
        made.region("0 decoy", 1)
        made.region("padded", 1)
        made.interval(1)
    paths = job(tmp_path, before, after)
    assert "\x1b" not in gate(paths, f"{name}:dram_total.bytes>+49%", status=3).stderr
    gate(paths, f"{name}:duration<+50%", status=0)


def crashed():
    made = solver(0)
    made.region("solve", 1, left_open=True)
    made.interval(1)
    return made


def killed():
    made = solver(1)
    made.finished = 0
    return made


def uncounted():
    made = solver(0)
    made.region("solve", (0, SECOND, 0))
    made.interval(1)
    return made


@pytest.mark.parametrize("make, message", [
    (crashed, "was left open"), (killed, "cut short"), (uncounted, "was not counted"),
    (lambda: solver(0), "is missing")])
def test_a_figure_that_is_missing_on_either_side_is_an_error(tmp_path, make, message):
    paths = job(tmp_path, solver(), make())
    for order in paths, paths[::-1]:
        error = gate(order, "solve:dram_total.bytes>+5%", status=1).stderr.splitlines()[-1]
        assert message in error and "run.1.data" in error


def test_traffic_that_moves_to_the_other_socket_is_no_regression(tmp_path):
    paths = job(tmp_path, one_interval(TWO_SOCKETS, 100, 1), one_interval(TWO_SOCKETS, 1, 104))
    gate(paths, "dram_total.bytes>+5%", status=0)
    gate(paths, "dram_total.bytes>+3%", status=3)


def test_totals_of_different_sockets_are_not_judged(tmp_path):
    three = [*TWO_SOCKETS, ("dram_total", 2, None)]
    for fewer in one_interval(DRAM, 5), one_interval(TWO_SOCKETS, 5, 5):
        paths = job(tmp_path, one_interval(three, 5, 5, 5), fewer)
        assert "is missing" in gate(paths, "dram_total.bytes>+5%", status=1).stderr


def test_peaks_of_different_intervals_are_not_judged(tmp_path):
    paths = job(tmp_path, one_interval(DRAM, 5), one_interval(DRAM, 5, interval_ns=2 * SECOND))
    assert "depends on -I" in gate(paths, "dram_total.peak>+5%", status=1).stderr
    gate(paths, "dram_total.bytes>+5%", status=0)


def test_a_rise_from_nothing_exceeds_every_percentage(tmp_path):
    idle, busy = job(tmp_path, one_interval(DRAM, 0), one_interval(DRAM, 1))
    gate([idle, busy], "dram_total.bytes>+1000%", status=3)
    gate([idle, idle], "dram_total.bytes>=+5%", status=0)


def test_raw_events_have_counts(tmp_path):
    paths = job(tmp_path, *(one_interval(DRAM, count, raw=True) for count in (100, 111)))
    gate(paths, "pmu_0/dram_total/.count>+10", status=3)
    gate(paths, "*.count>111", status=0)
    assert "has no bytes" in gate(paths, "*.bytes>+5%", status=1).stderr
