# SPDX-License-Identifier: GPL-2.0-only
"""Samples that are not what their fields say, and records that make a report incomplete."""

import pytest
from perfdata_writer import (BASIC, CONTEXT_USER, KERNEL, READ_ID, USER, Record, Recording, Sample,
                             padded)
from report_support import counts, report, rows, table_of_ours, table_of_perf

HYPERVISOR, GUEST_KERNEL, GUEST_USER = 3, 4, 5
SUMS_TIME = 2**64 - 2**32


def sleeps(subject, order="little", name="offcpu-time"):
    """Thread 11 of process 10 sleeps twice, and thread 20 wakes it."""
    recording = Recording(order)
    event = recording.event(name, BASIC | Sample.CPU | Sample.RAW, type=1, config=10)
    subject.map_into(recording, 10)
    recording.fork(10, 10, tid=11)
    chain = [CONTEXT_USER, subject["spin"] + 4, subject["main"] + 4]
    # The BPF program writes the thread's id first, and perf at its end the process's.
    for ids, slept, time in (((11, 10), 600_000_000, None), ((10, 11), 900_000_000, SUMS_TIME)):
        recording.sample(event, 20, 0xffff_8000_8000_0000, mode=KERNEL, time=time,
                         raw=recording.pack("iiQQ3QQ", *ids, slept, len(chain), *chain, 1))
    return recording


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("how", ["file", "pipe", "killed"])
def test_off_cpu_samples_describe_the_sleeper(subject, tmp_path, order, how):
    recording, path = sleeps(subject, order), tmp_path / "perf.data"
    path.write_bytes({"file": recording.as_file(), "pipe": recording.as_pipe(),
                      "killed": recording.head(0) + b"".join(recording.records)}[how])
    row, = rows(path, "-s", "pid,tgid,sym,parent", "-p", "main", "--symfs", "/")
    assert row == {"pid": 11, "tgid": 10, "sym": "spin", "parent": "main", "samples": 2,
                   "period": 1_500_000_000, "percent": 100, "event": "offcpu-time"}


def test_the_sums_of_short_sleeps_have_no_time_or_cpu(subject, tmp_path):
    path = sleeps(subject).write(tmp_path / "perf.data")
    assert counts(path, "time,cpu") == {(1.0, 0): 1, (None, None): 1}
    assert {row["name"]: row["value"] for row in rows(path, "--header")}["last_sample"][:2] == "1."


def test_another_bpf_programs_output_is_left_alone(subject, tmp_path):
    assert counts(sleeps(subject, name="mine").write(tmp_path / "perf.data"), "pid") == {20: 2}


def test_an_off_cpu_stack_longer_than_its_sample_is_damage(subject, tmp_path):
    recording = sleeps(subject)
    recording.sample(recording.events[0], 20, raw=recording.pack("iiQQQ", 10, 10, 5, 2**61, 0))
    assert "damaged" in report("-i", recording.write(tmp_path / "perf.data"), status=1).stderr


def test_guests_samples_are_left_out_and_counted(tmp_path):
    recording = Recording()
    event = recording.event("cycles")
    recording.comm(10, "qemu")
    for mode in (USER, USER, GUEST_KERNEL, GUEST_KERNEL, GUEST_KERNEL, GUEST_USER, HYPERVISOR):
        recording.sample(event, 10, 0x1000, mode=mode)
    path = recording.write(tmp_path / "perf.data")
    assert counts(path, "comm") == {"qemu": 3}
    assert table_of_ours(path, "comm") == table_of_perf(path, "comm")
    assert "4 samples taken in virtual machines" in report("-i", path).stderr


def test_what_a_counter_gained_in_a_guest_is_not_the_hosts(tmp_path):
    recording = Recording()
    event = recording.event("cycles", BASIC | Sample.READ, read_format=READ_ID)
    recording.comm(10, "qemu")
    recording.side_record(Record.COMM, recording.pack("ii", 10, 10) + padded("inner"), GUEST_USER)
    for mode, value in ((USER, 5), (GUEST_KERNEL, 1000), (USER, 1002)):
        recording.sample(event, 10, mode=mode, read=[value, event.id])
    row, = rows(recording.write(tmp_path / "perf.data"), "-s", "comm")
    assert (row["comm"], row["period"]) == ("qemu", 7)


@pytest.mark.parametrize("kind, misc, fields, words", [
    (55, 0, 0, "1 records of unknown kinds, such as 55"),
    (Record.THROTTLE, 0, 0, "paused sampling 1 times"),
    (Record.AUXTRACE_ERROR, 0, 0, "1 errors in the trace"),
    (Record.MMAP2, USER | 1 << 12, 0, "--proc-map-timeout"),
    (Record.LOST_SAMPLES, 0, 0, "lost 3 samples"),
    (Record.LOST_SAMPLES, 1 << 15, 0, None),
    (Record.EXIT, 0, Sample.AUX, "--aux-sample"),
    (Record.EXIT, 0, 1 << 25, "newer than this program"),
    (Record.EXIT, 0, 0, None)])
def test_what_makes_a_report_incomplete_gives_a_warning(tmp_path, kind, misc, fields, words):
    recording = Recording()
    event = recording.event("cycles", int(BASIC) | int(fields))
    recording.side_record(kind, recording.pack("Q72x", 3), misc)
    recording.sample(event, 10)
    errors = report("-i", recording.write(tmp_path / "perf.data"), "-s", "pid").stderr
    assert words in errors if words else not errors
