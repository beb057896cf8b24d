# SPDX-License-Identifier: GPL-2.0-only
"""Made-up CoreSight traces, whose instructions, threads and times are known."""

import struct

import pytest
from perfdata_writer import BASIC, Record, Sample
from report_support import counts, report, rows, table_of_ours, table_of_perf
from trace_writer import (BARRIER, CONTEXT_EL1, CONTEXT_EL2, CYCLES, E, MAGIC_V3, MAGIC_V4, N,
                          OVERWRITE, RAW, STAMPS, SYNC, TRUNCATED, Program, TraceRecording, address,
                          begin, context, cycles, ete, frames, interrupt, stamp, write_elf)

SECOND = 10**9
KERNEL_TEXT = 0xffff800008000000


def traced(program, units=(ete(),), names={10: "first"}, **options):
    recording = TraceRecording(**options).coresight(units)
    for pid, name in names.items():
        recording.comm(pid, name)
        program.map_into(recording, pid)
    return recording


def spins(program, count, tid=None):
    """Four instructions each."""
    return begin(program["spin"], tid) + E * count


def calls(program, count):
    """Three instructions up to the call, eight in leaf(), and the branch back."""
    return begin(program["caller"]) + (E + E + address(program["call"] + 4) + E) * count


@pytest.fixture
def path(tmp_path):
    return tmp_path / "perf.data"


def test_a_buffers_padding_is_not_taken_for_the_next_fragment(program, path):
    first, short = spins(program, 1), E * 3
    first += E * ((1 - len(first)) % 8)
    recording = traced(program)
    recording.trace(first)
    recording.trace(short)
    # Seven bytes of padding follow the first. The second has no synchronisation packet.
    summary = report("-i", recording.write(path), "-s", "sym").stderr
    assert f"CPU 0: {len(first)} bytes decoded, {len(short)} lost" in summary


def test_a_range_is_split_between_its_symbols(program, path):
    recording = traced(program)
    recording.trace(calls(program, 5), spins(program, 3))
    recording.write(path)
    assert counts(path, "sym") == {"caller": 10, "call": 10, "leaf": 40, "spin": 12}
    assert counts(path, "sym", "-S", "call,spin") == {"call": 10, "spin": 12}
    assert counts(path, "comm", "-S", "caller") == {"first": 10}
    for keys in ("symoff", "comm,dso,sym"):
        assert table_of_ours(path, keys) == table_of_perf(path, keys, "--itrace=i1i")


def test_branch_keys_count_taken_branches(program, path):
    recording = traced(program)
    recording.trace(calls(program, 5) + E, spins(program, 3) + N + interrupt(program["caller"]))
    recording.write(path)
    assert counts(path, "symbol_from,symbol_to") == {
        ("call", "leaf"): 5, ("leaf", "call"): 5, ("call", "caller"): 5, ("spin", "spin"): 3,
        ("call", "0x0000000000000000"): 1}
    assert counts(path, "sym", "-e", "branches") == {"call": 11, "leaf": 5, "spin": 3}


def test_an_interrupt_does_not_become_a_branchs_target(program, path):
    recording = traced(program)
    recording.trace(spins(program, 1) + interrupt(program["spin"]) + address(program["leaf"]) + N)
    assert counts(recording.write(path), "symbol_from,symbol_to") == {("spin", "spin"): 1}


def test_parent_follows_calls_returns_and_gaps(path, tmp_path):
    nested = Program(tmp_path / "nested", 0x400000, main=[("bl", "outer"), ("bl", "leaf"), "ret"],
                     outer=[("bl", "leaf"), ("bl", "leaf"), "ret"], leaf=[4, "ret"])
    main, outer = nested["main"], nested["outer"]
    recording = traced(nested)
    recording.trace(begin(main) + E * 3 + address(outer + 4) + E
                    # The second call of leaf() returns while the trace is off.
                    + interrupt(nested["leaf"] + 8) + b"\x04" + address(outer + 8) + E
                    + address(main + 4) + E * 2)
    assert counts(recording.write(path), "parent,sym", "-p", "^outer") == {
        ("outer", "outer"): 3, ("outer", "leaf"): 7, ("[other]", "main"): 2, ("[other]", "leaf"): 5}
    assert counts(path, "parent", "-p", "main") == {"main": 17}


def test_branches_have_cycles_and_functions_an_ipc(program, path):
    recording = traced(program, [ete(CYCLES)])
    recording.trace(begin(program["spin"]) + E + cycles(None) + (E + cycles(8)) * 6 + N)
    recording.write(path)
    assert counts(path, "cycles") == {None: 1, 8: 6}
    assert counts(path, "sym,ipc_lbr") == {("spin", "0.50 [100.0%]"): 7}


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("fields", [BASIC | Sample.CPU, Sample.IDENTIFIER | Sample.TID])
def test_maps_may_follow_the_trace(program, path, fields, order, pipe):
    recording = TraceRecording(order, per_thread=True).coresight([ete()], fields=fields)
    recording.trace(spins(program, 3))
    recording.comm(10, "late")
    program.map_into(recording, 10)
    assert counts(recording.write(path, pipe), "comm,sym") == {("late", "spin"): 12}


def test_cpus_share_a_formatted_buffer(program, path):
    recording = traced(program, [ete(trace_id=0x10 + 2 * cpu) for cpu in range(3)])
    streams = [spins(program, 100), calls(program, 7), spins(program, 50)]
    pieces = [(0x10 + 2 * cpu, data[at:at + 5])
              for at in range(0, 200, 5) for cpu, data in enumerate(streams)]
    recording.trace(frames(pieces + [(0x20, b"other")]), flags=0)
    assert counts(recording.write(path), "cpu") == {0: 400, 1: 84, 2: 200}
    assert table_of_ours(path, "cpu,sym") == table_of_perf(path, "cpu,sym", "--itrace=i1i")
    assert report("-i", path).stderr.splitlines() == [
        *(f"cspmu: CPU {cpu}: {len(data)} bytes decoded, 0 lost"
          for cpu, data in enumerate(streams)),
        "cspmu: no known CPU: 0 bytes decoded, 5 lost"]


@pytest.mark.parametrize("per_thread", [False, True])
def test_144_cpus_reuse_trace_ids_across_sinks(program, path, per_thread):
    recording = traced(program, [ete()] * 144, per_thread=per_thread)
    for cpu in range(144):
        recording.hardware_id(cpu, 1 + cpu % 36, sink=0xabc0 + cpu // 36)
    for first in range(0, 144, 36):
        recording.trace(frames((1 + cpu % 36, spins(program, cpu + 1))
                               for cpu in range(first, first + 36)), cpu=first + 5, flags=0)
    assert counts(recording.write(path), "cpu") == {cpu: 4 * (cpu + 1) for cpu in range(144)}
    header = {row["name"]: row["value"] for row in rows(path, "--header")}
    assert header["cpu143"].startswith("ETE, trace id 0x24, sink 0xabc3, TRCCONFIGR=0x1,")


def test_144_unformatted_buffers_have_one_trace_id(program, path):
    recording = traced(program, [ete()] * 144)
    recording.topology([cpu // 72 for cpu in range(144)])
    for cpu in range(144):
        recording.hardware_id(cpu, 1, sink=cpu)
        recording.trace(spins(program, cpu + 1), cpu=cpu)
    assert counts(recording.write(path), "cpu") == {cpu: 4 * (cpu + 1) for cpu in range(144)}
    assert counts(path, "socket") == {0: 2 * 72 * 73, 1: 2 * (144 * 145 - 72 * 73)}
    assert counts(path, "sym", "-C", "1,3") == {"spin": 24}


def test_reported_ids_replace_those_of_the_metadata(program, path):
    recording = traced(program, [ete(trace_id=0x10), ete(trace_id=0x12)])
    recording.hardware_id(0, 0x12)
    recording.hardware_id(1, 0x10)
    recording.trace(frames([(0x10, spins(program, 1)), (0x12, spins(program, 2))]), flags=0)
    assert counts(recording.write(path), "cpu") == {0: 8, 1: 4}


@pytest.fixture
def twin(tmp_path):
    """Other code at the same address."""
    return Program(tmp_path / "twin", 0x400000, whirl=[9, ("b.ne", "whirl")])


@pytest.mark.parametrize("el2_host", [False, True])
def test_context_ids_choose_the_process(program, twin, path, el2_host):
    recording = traced(program, [ete(CONTEXT_EL2 if el2_host else CONTEXT_EL1)])
    recording.comm(20, "second")
    twin.map_into(recording, 20)
    recording.fork(10, 10, tid=11)
    recording.switch(0, 0, 10)
    recording.trace(begin(0x400000, 10, 0, el2_host) + E + b"".join(
        context(0x400000, tid, 0, el2_host) + E * 2 for tid in (20, 11, 20, 99, 10)))
    assert counts(recording.write(path), "pid,sym") == {
        (10, "spin"): 12, (11, "spin"): 8, (20, "whirl"): 40}
    assert counts(path, "sym", "--pid", "10") == {"spin": 20}
    assert counts(path, "sym", "--tid", "11") == {"spin": 8}
    assert counts(path, "sym", "-c", "second") == {"whirl": 40}
    assert "addresses that no map covers: reached 1 time;" in report("-i", path).stderr


def test_ptm_context_ids_choose_the_process(path, tmp_path):
    recording = TraceRecording().coresight([(MAGIC_V3, (0xc000, 0x10, 0, 0x411cf312))])
    for pid, nops in ((10, 2), (20, 6)):
        code = struct.pack(f"<{nops + 1}I", *[0xe320f000] * nops, 0x1afffffe - nops)
        image = write_elf(tmp_path / f"a32-{pid}", 0x8000, code, {f"in{pid}": (0x8000, len(code))})
        recording.mmap(pid, 0x8000, len(code), str(image), 4096)
    taken = b"\x84"
    recording.trace(SYNC[6:] + b"".join(struct.pack("<BIBI", 8, 0x8000, 0x21, pid << 8 | 7)
                                        + taken * 3 for pid in (10, 20, 10)))
    assert counts(recording.write(path), "sym") == {"in10": 18, "in20": 21}


def test_an_id_from_another_pid_namespace_is_the_traced_thread(program, path):
    recording = traced(program, [ete(CONTEXT_EL1)], per_thread=True)
    recording.trace(spins(program, 3, tid=40010))
    assert counts(recording.write(path), "pid") == {10: 12}


def test_switch_records_stand_in_for_context_ids(program, path):
    recording = traced(program, [ete(STAMPS)], {10: "first", 20: "second"})
    recording.switch(0, 0, 10, time=2 * SECOND)
    recording.switch(0, 10, 20, time=4 * SECOND)
    recording.trace(spins(program, 0) + stamp(3 * SECOND) + E * 2 + stamp(5 * SECOND) + E * 5,
                    tid=20, time=6 * SECOND)
    assert counts(recording.write(path), "comm") == {"first": 8, "second": 20}


def test_time_stamps_date_instructions_and_choose_maps(program, twin, path):
    recording = traced(program, [ete(STAMPS | CONTEXT_EL1)])
    recording.comm(10, "replaced", time=4 * SECOND)
    twin.map_into(recording, 10, time=4 * SECOND)
    recording.trace(spins(program, 0, 10) + stamp(3 * SECOND) + E * 3 + stamp(5 * SECOND)
                    + context(0x400000, 10) + E * 2, time=9 * SECOND)
    assert counts(recording.write(path), "time,comm,sym") == {
        (3.0, "first", "spin"): 12, (5.0, "replaced", "whirl"): 20}
    assert counts(path, "sym", "--time", "4,6") == {"whirl": 20}


def test_instructions_before_the_first_time_stamp_get_its_time(program, path):
    recording = traced(program, [ete(STAMPS)])
    recording.trace(spins(program, 2) + stamp(3 * SECOND) + E, time=9 * SECOND)
    assert counts(recording.write(path), "time") == {3.0: 12}


def test_without_time_stamps_the_buffers_time_is_used_and_said_to_be(program, path):
    recording = traced(program)
    recording.trace(spins(program, 2), time=7 * SECOND)
    assert counts(recording.write(path), "time") == {7.0: 8}
    assert "no time stamps" in report("-i", path, "-s", "time").stderr


def test_kernel_code_but_not_a_guests_is_read_from_vmlinux(program, path, tmp_path):
    kernel = Program(tmp_path / "vmlinux", KERNEL_TEXT, _text=[1], handler=[4, "ret"])
    recording = traced(program, [ete(CONTEXT_EL2)])
    recording.mmap(-1, KERNEL_TEXT, kernel.size, "[kernel.kallsyms]_text", KERNEL_TEXT)
    recording.trace(begin(program["spin"], 10, 0, True) + E + interrupt(program["spin"] + 8)
                    + context(kernel["handler"], 10, 2, True) + E
                    + context(kernel["handler"], 10, 1, True) + E)
    recording.write(path)
    assert counts(path, "dso,sym", "-k", kernel.path) == {
        ("program", "spin"): 6, ("[kernel.kallsyms]", "handler"): 5}
    assert "missing binary [kernel.kallsyms]" in report("-i", path).stderr


def test_vmlinux_is_decoded_only_on_request_and_with_a_warning(program, path, tmp_path):
    kernel = Program(tmp_path / "vmlinux", KERNEL_TEXT, _text=[1], handler=[4, "ret"])
    recording = traced(program)
    recording.build_id(str(kernel.path), b"", mode=1)
    recording.mmap(-1, KERNEL_TEXT, kernel.size, "[kernel.kallsyms]_text", KERNEL_TEXT)
    recording.trace(spins(program, 1), begin(kernel["handler"], level=1) + E)
    assert counts(recording.write(path), "sym") == {"spin": 4}
    assert 'needs "perf record --kcore"' in report("-i", path).stderr
    result = report("-i", path, "-k", kernel.path)
    assert "handler" in result.stdout and "can be wrong" in result.stderr


def test_the_recordings_own_kcore_has_the_kernel_as_it_ran(program, path, tmp_path):
    vmlinux = Program(tmp_path / "vmlinux", KERNEL_TEXT, _text=[1], patched=[9, "ret"])
    (path / "kcore_dir").mkdir(parents=True)
    kcore = Program(path / "kcore_dir/kcore", KERNEL_TEXT, _text=[1], patched=[2, "ret", 7])
    (path / "kcore_dir/kallsyms").write_text(f"{KERNEL_TEXT:x} T _text\n"
                                             f"{kcore['patched']:x} T patched\n")
    recording = traced(program)
    recording.mmap(-1, KERNEL_TEXT, kcore.size, "[kernel.kallsyms]_text", KERNEL_TEXT)
    recording.trace(begin(kcore["patched"], level=1) + E)
    recording.write(path / "data")
    assert counts(path, "sym") == counts(path, "sym", "-k", vmlinux.path) == {"patched": 3}


def test_code_may_be_a_plain_file(program, path, tmp_path):
    (tmp_path / "dump").write_bytes(program.code)
    recording = TraceRecording().coresight([ete()])
    recording.mmap(10, program.start, program.size, str(tmp_path / "dump"))
    recording.trace(calls(program, 2))
    assert counts(recording.write(path), "dso") == {"dump": 24}


@pytest.mark.parametrize("damage", [b"\x08", bytes(40), b"\x9d\x01", b"\x00\x05",
                                    address(0x400000) + b"\x30"],
                         ids=["reserved", "zeroes", "cut", "overflow", "mispredict"])
@pytest.mark.parametrize("length", [10, 4058, 4064])
def test_decoding_resumes_at_the_next_synchronisation_point(program, path, damage, length):
    recording = traced(program)
    recording.trace(spins(program, length) + damage + spins(program, 7))
    assert counts(recording.write(path), "sym") == {"spin": 4 * (length + 7)}


def test_lost_bytes_are_counted(program, path):
    recording = traced(program, [ete()] * 2)
    good = spins(program, 3)
    recording.trace(E * 100 + good + b"\x08" + E * 49 + good)
    recording.trace(good, cpu=1, flags=RAW | TRUNCATED)
    recording.mark(len(good), 4000, RAW, 1, 10)
    assert report("-i", recording.write(path)).stderr.splitlines() == [
        f"cspmu: CPU 0: {2 * len(good)} bytes decoded, 150 lost",
        f"cspmu: CPU 1: {len(good)} bytes decoded, 4000 lost",
        'cspmu: a full buffer stopped the trace 1 time; "perf record -m ,SIZE" makes it larger']


def test_bytes_after_a_damaged_trace_info_packet_are_lost(program, path):
    recording = traced(program)
    good = spins(program, 3)
    recording.trace(SYNC + E * 50 + good)
    summary = report("-i", recording.write(path)).stderr
    assert f"{len(SYNC + good)} bytes decoded, 50 lost" in summary


def test_nothing_is_decoded_across_a_break(program, path):
    recording = traced(program, [ete()] * 2)
    recording.trace(spins(program, 1), E * 9)
    recording.trace(frames([(0x10, spins(program, 2))]) + BARRIER + frames([(0x10, E * 9)]),
                    cpu=1, flags=0)
    assert counts(recording.write(path), "cpu") == {0: 4, 1: 8}


def test_an_exception_before_any_address_ends_no_range(program, path):
    recording = traced(program)
    without_address = SYNC + b"\x01\x00" + interrupt(program["leaf"] + 20) + b"\x04"
    # The first fragment leaves the decoder at the start of leaf().
    recording.trace(*[begin(program["call"]) + E, without_address] * 64)
    assert counts(recording.write(path), "sym") == {"call": 64}


def test_a_context_id_does_not_outlast_its_fragment(program, path):
    recording = traced(program, [ete(CONTEXT_EL1)], {10: "first", 20: "second"})
    recording.trace(*[spins(program, 1, tid=20), spins(program, 2)] * 64, tid=10)
    assert counts(recording.write(path), "comm") == {"second": 64 * 4, "first": 64 * 8}


def test_buffers_without_aux_records_are_decoded(program, path):
    recording = traced(program, [ete()] * 2)
    recording.auxtrace(spins(program, 1), cpu=0, tid=10)
    recording.auxtrace(frames([(0x10, spins(program, 2))]), cpu=1, tid=10)
    assert counts(recording.write(path), "cpu") == {0: 4, 1: 8}


def test_overlapping_snapshots_are_decoded_once(program, path):
    recording = traced(program)
    one, two = spins(program, 5), spins(program, 13)
    recording.mark(len(one), len(one), RAW | OVERWRITE, 0, 10)
    recording.auxtrace(one, cpu=0, tid=10)
    recording.mark(len(one + two), len(two), RAW | OVERWRITE, 0, 10)
    recording.auxtrace(one + two, cpu=0, tid=10)
    assert counts(recording.write(path), "sym") == {"spin": 4 * 18}


def test_a_cut_file_gives_the_trace_that_it_has(program, path):
    recording = traced(program)
    recording.trace(spins(program, 1005))
    path.write_bytes(recording.as_pipe()[:-600])
    assert counts(path, "sym") == {"spin": 4 * 405}
    assert "600 lost" in report("-i", path).stderr


def test_a_missing_binary_is_named_in_the_summary(program, path):
    recording = traced(program)
    recording.mmap(10, 0x7000_0000, 4096, "/gone/libgone.so")
    recording.trace(spins(program, 1) + (address(0x7000_0040) + E + address(0x400000) + E) * 3)
    result = report("-i", recording.write(path))
    assert "# 16 samples" in result.stdout
    assert result.stderr.splitlines()[-1] == ("cspmu: missing binary /gone/libgone.so (not found): "
                                              "reached 3 times; what ran there is not counted")


@pytest.mark.parametrize("mode", [(), ("--total-cycles",)])
@pytest.mark.parametrize("data, reason", [
    (b"", "the hardware wrote none"), (E * 64, "reaches a synchronisation point"),
    (begin(0x1234000) + E, "none of the code that ran is at hand"),
    (begin(0x400000), "packets that run no code")], ids=["none", "adrift", "unmapped", "idle"])
def test_an_empty_result_says_why(program, path, data, reason, mode):
    recording = traced(program)
    recording.trace(data)
    result = report("-i", recording.write(path), *mode, status=1)
    assert reason in result.stderr and not result.stdout


def test_the_header_shows_each_cpus_parameters(path):
    recording = TraceRecording().coresight([
        (MAGIC_V3, (0x1000, 0x10, 0x8f2, 0x410cf250)), (MAGIC_V3, (0x2000, 0x11, 1, 0x411cf312)),
        (MAGIC_V4, (1, 0x12, 2, 3, 4, 5, 6)), (ete()[0], (*ete()[1], 77, 78))], version=2)
    found = {row["name"]: row["value"] for row in rows(recording.write(path), "--header")}
    assert [found[name] for name in ("metadata", "cpu0", "cpu1", "cpu2", "cpu3")] == [
        "version 2",
        "ETMv3, trace id 0x10, ETMCR=0x1000, ETMTRACEIDR=0x10, ETMCCER=0x8f2, ETMIDR=0x410cf250",
        "PTM, trace id 0x11, ETMCR=0x2000, ETMTRACEIDR=0x11, ETMCCER=0x1, ETMIDR=0x411cf312",
        "ETMv4, trace id 0x12, TRCCONFIGR=0x1, TRCTRACEIDR=0x12, TRCIDR0=0x2, TRCIDR1=0x3, "
        "TRCIDR2=0x4, TRCIDR8=0x5, TRCAUTHSTATUS=0x6",
        "ETE, trace id 0x10, TRCCONFIGR=0x1, TRCTRACEIDR=0x10, TRCIDR0=0x28000ea1, "
        "TRCIDR1=0x4100fff0, TRCIDR2=0xc0001088, TRCIDR8=0x0, TRCAUTHSTATUS=0xcc, "
        "TRCDEVARCH=0x47705a13, TS_SOURCE=0x1"]


@pytest.mark.parametrize("words, reason", [
    ((1, 1), "ends early"), ((3, 1, 0), "newer than version 2"), ((1, 0, 0), "describes no CPU"),
    ((1, 2**32 - 1, 0), "ends early"), ((1, 1, 0, 7), "unknown protocol"),
    ((1, 1, 0, MAGIC_V4, 0, 2**61), "ends early"), ((1, 1, 0, MAGIC_V4, 0, 1, 0), "lacks some"),
    ((1, 1, 0, MAGIC_V3, 2**40, 4, 0, 0, 0, 0), "impossible CPU")])
def test_damaged_metadata_is_refused_with_its_offset(path, words, reason):
    recording = TraceRecording()
    recording.event("cs_etm//")
    recording.record(Record.AUXTRACE_INFO, struct.pack(f"<II{len(words)}Q", 3, 0, *words))
    error = report("-i", recording.write(path), status=1).stderr
    offset = len(recording.head(0))
    assert reason in error and (str(offset) in error or hex(offset) in error)


def test_another_kind_of_trace_leaves_the_samples_readable(program, path):
    recording = TraceRecording()
    event = recording.event("cycles")
    recording.record(Record.AUXTRACE_INFO, struct.pack("<IIQ", 1, 0, 0))
    recording.auxtrace(bytes(64))
    program.map_into(recording, 10)
    recording.sample(event, 10, program["leaf"])
    assert counts(recording.write(path), "sym") == {"leaf": 1}
    assert "is left out" in report("-i", path).stderr
