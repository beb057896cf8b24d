# SPDX-License-Identifier: GPL-2.0-only
"""What the kernel says about a buffer: whose it is, and what it lacks. For SPE and CoreSight."""

import pytest
from perfdata_writer import Record
from report_support import counts, report
from trace_writer import (COLLISION, PARTIAL, RAW, STAMPS, E, TraceRecording, begin, ete,
                          spe_record, stamp)

SECOND = 10**9


@pytest.fixture(params=["spe", "coresight"])
def tracer(request, program):
    """A recording of threads 10 and 11, and a maker of trace with one sample at each time."""
    def spe(*times):
        return b"".join(spe_record(program["leaf"], time=time * SECOND) for time in times)

    def coresight(*times):
        return b"".join(begin(program["call"]) + stamp(time * SECOND) + E for time in times)

    if request.param == "spe":
        recording = TraceRecording().spe([0x410fd4f0])
    else:
        recording = TraceRecording().coresight([ete(STAMPS)])
    program.map_into(recording, 10)
    recording.fork(10, 10, tid=11)
    return recording, spe if request.param == "spe" else coresight


def test_a_buffers_own_thread_outranks_an_earlier_start(tracer, tmp_path):
    recording, trace = tracer
    recording.start(0, 10, 2 * SECOND)
    recording.trace(trace(3), tid=10, time=4 * SECOND)
    recording.start(0, 11, 5 * SECOND)
    recording.trace(trace(6), tid=11, time=7 * SECOND)
    recording.trace(trace(*[8] * 98), tid=10, time=9 * SECOND)
    assert counts(recording.write(tmp_path / "data"), "pid") == {10: 99, 11: 1}


@pytest.mark.parametrize("started", [False, True])
def test_the_first_switch_tells_who_ran_before_it(tracer, tmp_path, started):
    recording, trace = tracer
    if started:
        recording.start(0, 10, 2 * SECOND)
    recording.switch(0, 10, 11, time=4 * SECOND)
    recording.trace(trace(3, 3, 5), tid=11, time=6 * SECOND)
    assert counts(recording.write(tmp_path / "data"), "pid") == {10: 2, 11: 1}


@pytest.mark.parametrize("flag, words", [(COLLISION, "collisions in 2 of 4 buffers"),
                                         (PARTIAL, "gaps in 2 of 4 buffers"), (0, None)])
def test_flags_of_loss_give_a_warning(tracer, tmp_path, flag, words):
    recording, trace = tracer
    for flags in (0, flag, 0):
        recording.trace(trace(3), flags=RAW | flags)
    # A buffer can have lost everything.
    recording.mark(recording.heads[0], 0, RAW | flag, 0, 10)
    errors = report("-i", recording.write(tmp_path / "data")).stderr
    assert f"warning: {words}" in errors if words else "warning" not in errors


def test_patches_to_the_kernel_give_a_warning(program, tmp_path):
    recording = TraceRecording().coresight([ete()])
    program.map_into(recording, 10)
    recording.side_record(Record.TEXT_POKE, recording.pack("QHH12x", 1 << 63, 4, 4))
    recording.trace(begin(program["call"]) + E)
    assert "patched its code" in report("-i", recording.write(tmp_path / "data")).stderr
