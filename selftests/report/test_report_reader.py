# SPDX-License-Identifier: GPL-2.0-only
"""Every form of perf.data reads the same, and threads and maps are those of each sample's time."""

import json
import os
import random
import threading

import pytest
from perfdata_writer import (BASIC, BRANCH_ANY, BRANCH_COUNTERS, BRANCH_HW_INDEX, READ_GROUP,
                             READ_ID, Branch, Feature, Record, Recording, Sample)
from report_support import counts, report, rows, table_of_ours, table_of_perf

KEYS = "comm,dso,cpu,addr_from,cycles,mispredict"
EXPECTED = {("maker", "a", 1, "0x0000000000000010", 9, "Y"): 1000,
            ("maker", "b", 2, "0x0000000000000020", 700, "N"): 2000}


def workload(**form):
    recording = Recording(**form)
    event = recording.event("cycles", BASIC | Sample.CPU | Sample.BRANCH_STACK)
    recording.comm(10, "maker")
    recording.mmap(10, 0x1000, 0x1000, "/nonexistent/a")
    recording.mmap(10, 0x2000, 0x1000, "/nonexistent/b")
    recording.sample(event, 10, cpu=1, branches=[Branch(0x1010, 0x1080, 9, mispredicted=True)])
    recording.sample(event, 10, cpu=2, branches=[Branch(0x2020, 0x2080, 700, predicted=True)] * 2)
    recording.records += recording.records[-2:] * 999
    return recording


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("form", [{}, {"long_size": 4}, {"order": "big"},
                                  {"order": "big", "long_size": 4}])
def test_byte_orders_and_word_sizes(tmp_path, form, pipe):
    path = workload(**form).write(tmp_path / "perf.data", pipe)
    assert counts(path, KEYS) == EXPECTED
    assert rows(path, "-s", "comm")[0]["event"] == "cycles"
    assert {"section": "machine", "pmu": None, "name": "arch", "value": "x86_64"} in rows(
        path, "--header")


@pytest.mark.parametrize("order", ["little", "big"])
def test_the_magic_of_perf_before_3_4(tmp_path, order):
    (tmp_path / "perf.data").write_bytes(b"PERFFILE" + workload(order=order).as_file()[8:])
    assert counts(tmp_path / "perf.data", KEYS) == EXPECTED


def test_perf_agrees_on_a_big_endian_file(tmp_path):
    path = workload(order="big").write(tmp_path / "perf.data")
    assert table_of_ours(path, "comm,dso,cycles") == table_of_perf(path, "comm,dso,cycles")


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("kind", [Record.COMPRESSED, Record.COMPRESSED2])
def test_records_may_span_compressed_records(tmp_path, kind, pipe):
    recording = workload()
    recording.records += recording.records[-2000:] * 4
    recording.compress(kind, piece=40)
    assert len(recording.records) > 3
    assert counts(recording.write(tmp_path / "perf.data", pipe), KEYS) == {
        values: 5 * samples for values, samples in EXPECTED.items()}


@pytest.mark.parametrize("arguments", [["-i", "-"], []])
@pytest.mark.parametrize("form", ["as_pipe", "as_file"])
def test_standard_input(form, arguments):
    result = report(*arguments, "--stats", "--json", stdin=getattr(workload(), form)())
    assert json.loads(result.stdout)["samples"] == 2000


def test_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    writer = threading.Thread(target=workload().write, args=(tmp_path / "fifo", True), daemon=True)
    writer.start()
    assert counts(tmp_path / "fifo", KEYS) == EXPECTED


def test_directory_of_several_threads(tmp_path):
    recording = workload()
    for index, part in enumerate((recording.records[3:1000], recording.records[1000:])):
        (tmp_path / f"data.{index}").write_bytes(b"".join(part))
    del recording.records[3:]
    recording.write(tmp_path / "data")
    assert counts(tmp_path, KEYS) == EXPECTED


def test_unknown_records_and_features_are_skipped_and_counted(tmp_path):
    recording = workload()
    for kind in (55, 55, 200, 40000):
        recording.records.insert(5, recording.encode(kind, b"\xff" * 24))
    recording.auxtrace(b"\xff" * 300000)
    recording.record(Record.FINISHED_ROUND)
    recording.features.update({77: b"\xff" * 9, 255: b"?"})
    path = recording.write(tmp_path / "perf.data")
    assert counts(path, KEYS) == EXPECTED
    assert rows(path, "--stats") == [{
        "samples": 2000, "comm": 1, "mmap2": 2, "finished_round": 1, "auxtrace": 1,
        "unknown_55": 2, "unknown_200": 1, "unknown_40000": 1, "truncated": False}]
    assert ["TOTAL", "2009"] in map(str.split, report("-i", path, "--stats").stdout.split("\n"))


@pytest.mark.parametrize("order", ["little", "big"])
def test_the_last_field_is_found_after_all_others(tmp_path, order):
    recording = Recording(order)
    event = recording.event("all", (1 << 25) - 1 & ~Sample.WEIGHT, registers=0b10110,
                            branch_sample_type=BRANCH_ANY | BRANCH_HW_INDEX | BRANCH_COUNTERS)
    recording.sample(event, 10, read=[5], callchain=[1, 2, 3], raw=b"abcde", weights=(3, 4, 5),
                     branches=[Branch(1, 2, counters=3)] * 2, page_sizes=(4096, 65536))
    assert counts(recording.write(tmp_path / "perf.data"), "local_ins_lat,code_page_size",
                  "--no-branch-stack") == {(4, "64K"): 1}


@pytest.mark.parametrize("identifier", [Sample.IDENTIFIER, Sample.ID])
def test_events_stay_apart(tmp_path, identifier):
    recording = Recording()
    fields = BASIC & ~Sample.IDENTIFIER | identifier
    cycles, misses = recording.event("cycles:u", fields), recording.event("misses", fields)
    recording.comm(10, "one")
    for event, period in ((cycles, 100), (misses, 7), (cycles, 200)):
        recording.sample(event, 10, period=period)
    path = recording.write(tmp_path / "perf.data")
    both = [{"comm": "one", "samples": 2, "period": 300, "percent": 100, "event": "cycles:u"},
            {"comm": "one", "samples": 1, "period": 7, "percent": 100, "event": "misses"}]
    assert rows(path, "-s", "comm") == both
    assert rows(path, "-s", "comm", "-e", "cycles") == both[:1]
    assert table_of_ours(path, "comm") == table_of_perf(path, "comm")
    assert "it has cycles:u, misses" in report("-i", path, "-e", "bogus", status=1).stderr


def test_a_key_that_only_one_event_has_is_missing_for_the_other(tmp_path):
    recording = Recording()
    recording.sample(recording.event("plain"))
    recording.sample(recording.event("placed", BASIC | Sample.CPU), cpu=3)
    assert [(row["event"], row["cpu"]) for row in rows(recording.write(tmp_path / "perf.data"),
                                                       "-s", "cpu")] == [("plain", None),
                                                                         ("placed", 3)]


def test_a_leaders_samples_carry_its_groups_counts(tmp_path):
    recording = Recording()
    leader, member = (recording.event(name, BASIC | Sample.READ, read_format=READ_ID | READ_GROUP)
                      for name in ("leader", "member"))
    for first, second in ((100, 5), (250, 5), (300, 12)):
        recording.sample(leader, 10, read=[2, first, leader.id, second, member.id])
    path = recording.write(tmp_path / "perf.data")
    assert [(row["event"], row["samples"], row["period"]) for row in rows(path)] == [
        ("leader", 3, 300), ("member", 2, 12)]
    assert table_of_ours(path, "pid") == table_of_perf(path, "pid")


def test_a_fixed_period_comes_from_the_event(tmp_path):
    recording = Recording()
    event = recording.event("cycles", BASIC & ~Sample.PERIOD, period=5000)
    recording.sample(event)
    recording.sample(event)
    assert rows(recording.write(tmp_path / "perf.data"))[0]["period"] == 10000


def history(recording, event):
    """A shell forks; the child runs another program at the same address; its id is used again."""
    def sample(pid, count):
        for _ in range(count):
            recording.sample(event, pid, 0x1800)

    recording.comm(10, "shell")
    recording.mmap(10, 0x1000, 0x3000, "/nonexistent/shell")
    recording.fork(20, 10)
    recording.mmap(10, 0x1400, 0x800, "/nonexistent/plugin")
    sample(20, 1)
    sample(10, 2)
    recording.comm(20, "tool")
    recording.mmap(20, 0x1000, 0x1000, "/nonexistent/tool")
    sample(20, 4)
    recording.fork(20, 10)
    sample(20, 8)
    return {("shell", "shell"): 1, ("shell", "plugin"): 10, ("tool", "tool"): 4}


def test_records_take_effect_in_order_of_time(tmp_path):
    recording = Recording()
    expected = history(recording, recording.event("cycles"))
    recording.records.reverse()
    path = recording.write(tmp_path / "perf.data")
    assert counts(path, "comm,dso") == expected
    assert table_of_ours(path, "comm,dso") == table_of_perf(path, "comm,dso")


def test_without_time_stamps_the_order_is_that_of_the_file(tmp_path):
    recording = Recording()
    expected = history(recording, recording.event("cycles", Sample.IP | Sample.TID, flags=0))
    assert counts(recording.write(tmp_path / "perf.data"), "comm,dso") == expected


def test_a_random_history_resolves_as_in_perf(tmp_path):
    rng, recording, pids = random.Random(1), Recording(), [1]
    event = recording.event("cycles")
    recording.comm(1, "init")
    for step in range(6000):
        pid, action = rng.choice(pids), rng.random()
        if action < 0.02:
            pids.append(max(pids) + 1)
            recording.fork(pids[-1], pid)
        elif action < 0.04:
            recording.comm(pid, f"name{step}")
        elif action < 0.2:
            recording.mmap(pid, rng.randrange(1, 64) << 12, rng.randrange(1, 20) << 12,
                           f"/nonexistent/{step % 37}", rng.randrange(8) << 12)
        else:
            recording.sample(event, pid, rng.randrange(1, 90) << 12, period=step)
    rng.shuffle(recording.records)
    path = recording.write(tmp_path / "perf.data")
    ours = table_of_ours(path, "comm,dso,sym")
    assert len(ours) > 1000
    assert ours == table_of_perf(path, "comm,dso,sym")


def test_simpleperfs_ids_and_names(tmp_path):
    recording = Recording()
    recording.event("")
    second = recording.event("")
    second.id = 555
    recording.record(32774, recording.pack("QQQ", 1, 1, 555))
    recording.sample(second)
    second.id = 101
    recording.features[129] = b"event_type_info\0cpu-clock,1,0\npage-faults,1,2\0"
    assert rows(recording.write(tmp_path / "perf.data"))[0]["event"] == "page-faults"


def test_lost_samples_are_reported(tmp_path):
    recording = workload()
    recording.side_record(Record.LOST, recording.pack("QQ", 100, 42))
    assert "lost 42 samples" in report("-i", recording.write(tmp_path / "perf.data")).stderr


CAPS = {"cpu": {"branches": "32", "branch_counter_nr": "4", "branch_counter_width": "2"},
        "armv8_pmuv3_0": {"branches": "64"}, "nvidia_ucf_pmu_0": {"counters": "8", "socket": "0"}}


@pytest.mark.parametrize("pipe", [False, True])
def test_header_and_capabilities(tmp_path, pipe):
    recording = workload()
    recording.pmu_caps(CAPS)
    recording.pmu_mappings({"cpu": 4, "nvidia_ucf_pmu_0": 23})
    recording.features[Feature.HOSTNAME] = recording.string("rack7")
    path = recording.write(tmp_path / "perf.data", pipe)
    facts = {(row["section"], row["pmu"], row["name"]): row["value"]
             for row in rows(path, "--header")}
    assert {key[1:]: value for key, value in facts.items() if key[0] == "capability"} == {
        (pmu, name): value for pmu in CAPS for name, value in CAPS[pmu].items()}
    assert facts["pmu", "nvidia_ucf_pmu_0", "type"] == "23"
    assert facts["machine", None, "hostname"] == "rack7"
    assert report("-i", path, "--cap", "cpu:branch_counter_width").stdout == "2\n"
    assert "it has counters socket" in report("-i", path, "--cap", "nvidia_ucf_pmu_0:width",
                                              status=1).stderr
    assert "armv8_pmuv3_0" in report("-i", path, "--cap", "gpu:width", status=1).stderr
