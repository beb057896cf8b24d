# SPDX-License-Identifier: GPL-2.0-only
"""The arithmetic and the output of the metrics engine, on plans and counts written by hand."""

import csv
import json
import random
import subprocess

import pytest

SECOND = 10**9
# Two PMUs on socket 0 and one on socket 1, each with bytes, reads in flight, reads and cycles.
PLAN = "\n".join([
    "cspmu-plan 1 1", "pmu a a 1", "pmu b b 1", "pmu c c 2",
    *[f"event {pmu} {int(not code)} {code} 0 0 {'abc'[pmu]}/event={code}/ -"
      for pmu in range(3) for code in range(4)],
    "metric read 0 20 1 0 basis help", "metric latency 1 1 0 0 basis help",
    "metric clock 4 1 1 0 basis help",
    *[f"probe {metric} {' '.join(f'{4 * pmu + term:x}' for term in terms)} 0 - - - - - 0 0"
      for pmu in range(3) for metric, terms in enumerate([[0], [1, 2, 3], [3]])],
    "end", ""])
IDLE = ([0, 0, 0, SECOND], SECOND)
# Version 2, by device, with a group for each event. "sum" has a term of 32-byte beats and one that
# may overcount. "dma" has a lone device, two functions, and the other traffic with theirs in it.
SUMS = "\n".join([
    "cspmu-plan 2 9", "pmu a a 1", "pmu b b 1",
    *[f"event {int(code > 0)} 1 {code} 0 0 x/event={code}/ -" for code in range(6)],
    "metric sum 0 1 0 basis help", "metric dma 0 1 0 basis help",
    "probe 0 0 0 - - - - - 0 0 20 0 0", "probe 0 1 0 - - - - - 0 0 1 1 0",
    "probe 1 2 1 alone - - - - 0 0 1 0 0", "probe 1 3 2 first - - - - 0 0 1 0 1",
    "probe 1 4 2 second - - - - 0 0 1 0 1", "probe 1 5 0 other - - - - 0 0 1 0 0", "end", ""])


@pytest.fixture
def replay(build):
    def run(mode, *intervals, plan=PLAN):
        lines = "".join(" ".join(f"{count} {SECOND} {running}" for counts, running in interval
                                 for count in counts) + "\n" for interval in intervals)
        result = subprocess.run([build / "sanitized/selftests/stat/replay", plan, mode],
                                input=lines, text=True, capture_output=True, timeout=300)
        assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
        return result
    return run


@pytest.fixture
def rows(replay):
    def run(*groups):
        found = map(json.loads, replay("json", groups).stdout.splitlines())
        return {(row["metric"], row["socket"]): row for row in found}
    return run


def test_bandwidth_adds_up_and_a_sum_is_not_named_after_a_member(rows):
    found = rows(([100, 0, 0, 1], SECOND), ([20, 0, 0, 1], SECOND), ([3, 0, 0, 1], SECOND))
    assert [(found["read", socket]["value"], found["read", socket]["pmu"])
            for socket in (0, 1, None)] == [(32 * 120, None), (32 * 3, "c"), (32 * 123, None)]
    assert found["read", None]["total"]


def test_latency_is_weighted_by_requests_in_each_pmus_own_clock(rows):
    # 3000 reads a second of 100 ns at 2 GHz, seen a third of the time; 1000 of 500 ns at 1 GHz.
    found = rows(([0, 1000 * 200, 1000, 2 * SECOND // 3], SECOND // 3),
                 ([0, 1000 * 500, 1000, SECOND], SECOND), IDLE)
    assert found["latency", 0]["value"] == pytest.approx((3 * 100 + 500) / 4)
    assert found["latency", None]["value"] == pytest.approx(200)
    assert found["clock", 0]["value"] == pytest.approx(1.5e9)


def test_a_multiplexed_count_is_scaled_once(rows):
    row = rows(([1000, 0, 0, 1], SECOND // 4), IDLE, IDLE)["read", 0]
    assert (row["value"], row["bytes"], row["coverage"]) == (128000, 128000, 0.25)


def test_an_hour_of_dram_traffic_is_a_whole_number_of_bytes(rows):
    beats = 3600 * 384 * 10**9 // 32 + 1
    found = rows(([beats, 0, 0, 1], SECOND), IDLE, IDLE)["read", 0]["bytes"]
    assert found == 32 * beats and isinstance(found, int)


def test_idle_is_zero_and_not_counted_is_null_and_spoils_the_total(rows):
    found = rows(([5, 0, 0, 1], SECOND), ([0] * 4, 0), IDLE)
    assert [(found["read", socket]["value"], found["read", socket]["coverage"])
            for socket in (0, 1, None)] == [(None, 0), (0, 1), (None, 0)]
    assert (found["latency", 1]["value"], found["latency", 1]["coverage"]) == (None, 1)


def test_the_table_marks_what_is_scaled_missing_or_unconfirmed(replay):
    text = replay("table", [([10**8, 8, 1, SECOND // 2], SECOND - 1), IDLE, ([0] * 4, 0)]).stdout
    assert text.splitlines()[:5] == [
        "    TIME  METRIC   SOCKET     VALUE  UNIT  NOTE",
        "   1.000  read          0      3.20  GB/s  scaled from 99.9%",
        "   1.000  read          1         -  B/s   not counted",
        "   1.000  read      total         -  B/s   not counted",
        "   1.000  latency       0      16.0  ns    scaled from 99.9%, unconfirmed"]


def test_an_interval_that_was_missed_is_made_up_for(replay):
    intervals = [[(counts, running), IDLE, IDLE] for counts, running in (
        ([10, 0, 0, 0], SECOND), ([0] * 4, 0), ([5, 0, 0, 0], SECOND // 2))]
    found = replay("cumulative", *intervals).stdout.splitlines()
    assert [line.split()[0] for line in found] == ["320", "320", "960"]


def whole_time(*counts):
    return [([count], SECOND) for count in counts]


@pytest.mark.parametrize("doubtful, marked", [(0, False), (10, False), (400, True)])
def test_a_sum_is_an_upper_bound_when_its_doubtful_term_matters(replay, doubtful, marked):
    interval = whole_time(1000, doubtful, 0, 0, 0, 0)
    row = json.loads(replay("json", interval, plan=SUMS).stdout.splitlines()[0])
    assert (row["bytes"], row["pmu"], row["upper_bound"]) == (32000 + doubtful, None, marked)
    assert ("upper bound" in replay("table", interval, plan=SUMS).stdout) == marked
    assert replay("csv", interval, plan=SUMS).stdout.splitlines()[0].endswith(
        ",coverage,summary,upper_bound,capacity,capacity_share,capacity_source,host,unix_time")


@pytest.mark.parametrize("ports, other", [(100, 70), (29, 0)])
def test_functions_come_out_of_the_other_traffic_and_not_on_top_of_it(replay, ports, other):
    interval = whole_time(0, 0, 1000, 10, 20, ports)

    def values(plan):
        found = map(json.loads, replay("json", interval, plan=plan).stdout.splitlines())
        return {row["device"]: row["value"] for row in found if row["metric"] == "dma"}
    assert values(SUMS) == {"alone": 1000, "first": 10, "second": 20, "other": other,
                            None: 1000 + ports}
    assert values(SUMS.replace("plan 2 9", "plan 2 1")) == {None: 1000 + ports}


def test_a_remainder_never_counts_backwards(replay):
    plan = "\n".join(line for line in SUMS.split("\n") if not line.startswith("probe 0"))
    intervals = [whole_time(0, 0, 0, first, 0, ports)
                 for first, ports in [(0, 50), (30, 0), (0, 40)]]
    found = replay("cumulative", *intervals, plan=plan).stdout.splitlines()
    assert [line.split()[3] for line in found] == ["50", "50", "60"]


def test_names_stay_text_in_every_format(replay):
    plan = PLAN.replace("0 - - - - - 0 0", "0 - =1+1,%22x%22%0a%1b[2J - - - 0 0")
    interval = [IDLE] * 3
    row = json.loads(replay("json", interval, plan=plan).stdout.splitlines()[0])
    assert row["device_name"] == '=1+1,"x"\n\x1b[2J'
    table = list(csv.DictReader(replay("csv", interval, interval, plan=plan).stdout.splitlines()))
    assert len(table) == 18 and table[0]["device_name"].startswith('\'=1+1,"x"')
    assert (table[0]["value"], table[3]["value"], table[0]["unit"]) == ("0", "", "B/s")
    text = replay("table", interval, plan=plan).stdout
    assert r"\x1b[2J" in text and len(text.splitlines()) == 10


def test_a_plan_survives_the_round_trip(replay):
    plan = SUMS.replace("0 - - - - - 0 0", "3 %2d %20%25%ff  cpu dram 1 3ab")
    assert replay("text", plan=plan).stdout == plan
    later = plan.replace("pmu a a 1", "pmu a a 1 more\nnews 1 2")
    assert replay("text", plan=later).stdout == plan


@pytest.mark.parametrize("old, new, message", [
    ("plan 1", "plan 3", "version 3"), ("cspmu-plan", "", "not a plan"), ("end\n", "", "cut short"),
    ("event 2 1", "event 3 1", "line 13"), ("event 0 1", "event 0 0", "line 5"),
    ("pmu b", "pmu a", "line 3"), ("probe 2 b", "probe 2 c", "line 28"),
    ("clock 4", "clock 5", "line 19"), ("pmu c", "pmu %c", "line 4")])
def test_a_damaged_plan_is_refused(replay, old, new, message):
    result = replay("json", plan=PLAN.replace(old, new))
    assert result.returncode == 1 and message in result.stderr


@pytest.mark.parametrize("plan", [PLAN, SUMS], ids=["version-1", "version-2"])
def test_no_damage_crashes_the_engine(replay, plan):
    generator = random.Random(1)
    statuses = set()
    for _ in range(60):
        words = plan.split(" ")
        words[generator.randrange(len(words))] = generator.choice(
            ["", "-", "0", "1", "2", "b", "%", "f" * 16, "f" * 17, "\n", "7fffffff"])
        statuses.add(replay(generator.choice(["json", "table"]), [([2**64 - 1] * 4, 1)] * 3,
                            plan=" ".join(words)).returncode)
    assert statuses == {0, 1}
