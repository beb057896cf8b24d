# SPDX-License-Identifier: GPL-2.0-only
"""Tables, hierarchies, JSON and CSV, and the command line."""

import csv
import io

import pytest
from perfdata_writer import BASIC, Feature, Recording, Sample
from report_support import Binary, counts, output, report, rows


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    recording = Recording()
    event = recording.event("cycles", BASIC | Sample.CPU)
    recording.comm(10, "small")
    recording.comm(20, "big")
    for pid, cpu, period in ((10, 0, 400), (20, 0, 250), (20, 1, 300), (20, 1, 50)):
        recording.sample(event, pid, cpu=cpu, period=period)
    return recording.write(tmp_path_factory.mktemp("output") / "perf.data")


def lines(*arguments):
    return [line.rstrip() for line in report(*arguments).stdout.splitlines()]


def test_table(data):
    assert lines("-i", data, "-s", "cpu,comm") == [
        "# 4 samples of cycles",
        "Overhead  Samples  Period  CPU  Command",
        "  40.00%        1     400    0  small",
        "  35.00%        2     350    1  big",
        "  25.00%        1     250    0  big"]


def test_hierarchy(data):
    assert lines(data, "-s", "comm,cpu", "--hierarchy")[1:] == [
        "Overhead  Samples  Period  Command / CPU",
        "  60.00%        3     600  big",
        "  35.00%        2     350    1",
        "  25.00%        1     250    0",
        "  40.00%        1     400  small",
        "  40.00%        1     400    0"]
    assert [(row["depth"], row["comm"], row["cpu"], row["period"])
            for row in rows(data, "-s", "comm,cpu", "--hierarchy", "--percent-limit", "30")] == [
        (0, "big", None, 600), (1, "big", 1, 350), (0, "small", None, 400), (1, "small", 0, 400)]


def test_csv(data):
    assert lines("-i", data, "-s", "pid,comm", "--csv") == [
        "pid,comm,samples,period,percent,event", "20,big,3,600,60,cycles",
        "10,small,1,400,40,cycles"]


def test_members_are_named_as_the_keys_were_typed(data):
    assert list(rows(data, "--sort= overhead, Comm ,symbol,,symbol", "-s", "cpu")[0]) == [
        "Comm", "symbol", "cpu", "samples", "period", "percent", "event"]


def test_an_empty_result_says_why(data):
    assert "passes the filters" in report("-i", data, "--comms", "nobody", status=1).stderr


@pytest.mark.parametrize("arguments, words", [
    (["-s", "colour"], "colour is neither a sort key"), (["--bogus"], "--bogus"),
    (["-s"], "-s needs an argument"), (["--json", "--csv"], "cannot be combined"),
    (["--stats", "--header"], "cannot be combined"), (["--cap", "cpu"], "PMU:NAME"),
    (["--cpu", "3-1"], "--cpu"), (["--pid", "ten"], "--pid"), (["--time", "5"], "--time"),
    (["--time-quantum", "0"], "duration"), (["--percent-limit", "many"], "0 to 100"),
    (["-p", "("], "regular expression"), (["--stats", "extra"], "unexpected argument")])
def test_wrong_usage(data, arguments, words):
    assert words in report("-i", data, *arguments, status=2).stderr


def test_help_lists_the_keys():
    assert {"comm", "typecln", "--symfs"} <= set(report("--help").stdout.split())


NASTY = '=\x1b[2J"<b>,\n\x07\u009b'


@pytest.fixture(scope="module")
def nasty(subject, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nasty")
    binary = Binary(folder / NASTY, subject.base)
    output("objcopy", f"--redefine-sym=spin={NASTY}", subject.path, binary.path)
    recording = Recording()
    event = recording.event(NASTY)
    recording.features[Feature.OSRELEASE] = recording.string(NASTY)
    recording.pmu_caps({NASTY: {"name": NASTY}})
    recording.comm(10, NASTY)
    recording.comm(20, "bad\udcff")
    binary.map_into(recording, 10)
    binary.map_into(recording, 20, name="/nonexistent/" + NASTY)
    recording.sample(event, 10, subject["spin"], period=2)
    recording.sample(event, 20, subject["spin"])
    return recording.write(folder / "perf.data")


@pytest.mark.parametrize("mode", [[], ["--hierarchy"], ["--csv"], ["--header"], ["--stats"],
                                  ["--cap", NASTY + ":name"], ["-s", "pid,srcline"]])
def test_control_characters_never_reach_the_terminal(nasty, mode):
    result = report("-i", nasty, *mode)
    assert r"\x1b[2J" in result.stdout
    assert (result.stdout + result.stderr).replace("\n", "").isprintable()
    assert all(line.startswith("cspmu: ") for line in result.stderr.splitlines())


def test_names_survive_json_and_csv(nasty):
    assert next(iter(counts(nasty, "comm,dso,sym"))) == (NASTY, NASTY, NASTY)
    table = list(csv.reader(io.StringIO(report("-i", nasty, "--csv").stdout)))
    assert [len(row) for row in table] == [7, 7, 7]
    assert table[1][0].startswith("'=") and table[2][0] == r"bad\xff"
