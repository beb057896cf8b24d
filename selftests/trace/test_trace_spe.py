# SPDX-License-Identifier: GPL-2.0-only
"""Arm SPE: made-up records, judged by perf 7.3 and by what went into them."""

import functools
import random
import re
import struct
from collections import Counter

import pytest
from report_support import counts, output, perf, report, rows, table_of_ours, table_of_perf
from trace_writer import TRUNCATED, TraceRecording, ete, spe_record

SECOND = 10**9
GRACE, AMPEREONE, UNKNOWN = 0x410fd4f0, 0xc00fac40, 0x410fd080
CORES = {"N1": 0x413fd0c1, "N2": 0x410fd490, "V1": 0x411fd401, "V2": GRACE, "V3": 0x410fd840,
         "Olympus": 0x4e0f0100, "AmpereOne": AMPEREONE, "HIP12": 0x480fd060, "unknown": UNKNOWN}
LOAD, STORE, BRANCH = (1, 0), (1, 1), (2, 1)
TARGET, DATA, PHYSICAL, PREVIOUS = 1, 2, 3, 4
SNOOPED = 1 << 23
FUNCTIONS = ("spin", "caller", "call", "leaf")


def sampled(program, midrs=(GRACE,), **options):
    recording = TraceRecording().spe(midrs, **options)
    for pid, name in ((10, "first"), (20, "second")):
        recording.comm(pid, name)
        program.map_into(recording, pid)
    return recording


def random_records(program, count, seed, vectors=False):
    """Every class and subclass of operation, data source and event.

    perf takes arithmetic on vectors for an access to memory, so that is there only on request.
    """
    generator = random.Random(seed)
    for index in range(count):
        operation = generator.choice([LOAD, LOAD, STORE, (generator.randrange(3), index % 256)])
        addresses = {DATA: 0x7f00_0000 + 32 * generator.randrange(9) | 0x2a << 56,
                     PHYSICAL: 0x8000_0000 + 4096 * generator.randrange(5) | 1 << 63}
        if operation[0] == 0 and not vectors:
            operation = 0, index % 4
        if operation[0] == 2:
            # perf 7.3 mistakes the bits for a call or a return for those of a vector operation.
            operation = 2, index % 8
            addresses = {TARGET: program[generator.choice(FUNCTIONS)] | 1 << 63}
        yield spe_record(program[generator.choice(FUNCTIONS)], operation,
                         events=generator.getrandbits(26) & generator.getrandbits(26),
                         latency=generator.choice([4, 11, 90, 400]), tid=generator.choice([10, 20]),
                         source=generator.randrange(20), addresses=addresses,
                         time=2 * SECOND + index * 200_000, extra=bytes(index % 4))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "perf.data"


@pytest.mark.parametrize("core", CORES)
def test_data_sources_equal_perfs(program, path, core):
    recording = sampled(program, [CORES[core]], events=SNOOPED if core in ("V3", "HIP12") else 0)
    recording.trace(b"".join(random_records(program, 3000, core)), flags=0)
    text = output(perf(), "script", "-i", recording.write(path), "--itrace=M", "-F", "data_src")
    # perf's report puts remote and local accesses in one row, so count its samples here.
    samples = re.findall(r"(\w+) \|OP .*\|LVL (.*?) ?\|SNP (.*)\|TLB (.*)\|LCK", text)
    expected = Counter((*names, "NY"[int(word, 16) >> 37 & 1]) for word, *names in samples)
    assert len(expected) > 30 and counts(path, "mem,snoop,tlb,remote") == expected


@pytest.fixture(scope="module")
def mixture(program, tmp_path_factory):
    recording = sampled(program, [GRACE, AMPEREONE])
    for cpu in (0, 1):
        recording.trace(b"".join(random_records(program, 3000, cpu)), cpu=cpu, flags=0)
    return recording.write(tmp_path_factory.mktemp("spe") / "perf.data")


@pytest.mark.parametrize("keys, options", [
    *((keys, ("--itrace=i1i",)) for keys in ("comm,sym", "pid,cpu", "local_weight")),
    *((keys, ("--itrace=M", "--mem-mode"))
      for keys in ("tlb,sym", "symbol_daddr", "phys_daddr", "dcacheline")),
    *((keys, ("--itrace=bl2", "-b"))
      for keys in ("symbol_from,symbol_to", "in_tx", "cycles"))])
def test_rows_equal_perfs(mixture, keys, options):
    expected = merged(table_of_perf(mixture, keys, *options))
    assert len(expected) > 1 and merged(table_of_ours(mixture, keys)) == expected


def test_kinds_of_vector_operation_equal_perfs(program, path):
    recording = sampled(program)
    recording.trace(b"".join(random_records(program, 6000, 0, vectors=True)), flags=0)
    expected = merged(table_of_perf(recording.write(path), "simd", "--itrace=i1i"))
    assert len(expected) > 5 and merged(table_of_ours(path, "simd")) == expected


def test_only_a_real_data_source_makes_a_hit_in_the_first_cache(program, path):
    recording = sampled(program)
    sve_arithmetic, missed_all_caches = (0, 0x08), 0x30e
    recording.trace(spe_record(program["spin"], sve_arithmetic) * 9
                    + spe_record(program["call"], LOAD, events=missed_all_caches)
                    + spe_record(program["leaf"], LOAD, source=0), flags=0)
    assert counts(recording.write(path), "sym,mem") == {("leaf", "L1 hit"): 1,
                                                        ("call", "L3 miss"): 1}


def test_the_previous_target_is_no_branch(program, path):
    recording = sampled(program)
    recording.trace(spe_record(program["call"], BRANCH, addresses={TARGET: program["leaf"],
                                                                   PREVIOUS: program["caller"]}),
                    flags=0)
    assert counts(recording.write(path), "symbol_from,symbol_to") == {("call", "leaf"): 1}


@pytest.mark.parametrize("longest", [4095, 9000])
def test_latencies_at_the_counters_limit_are_called_lower_bounds(program, path, longest):
    recording = sampled(program)
    recording.trace(b"".join(spe_record(program["leaf"], LOAD, latency=latency)
                             for latency in (90, 4095, longest)), flags=0)
    errors = report("-i", recording.write(path), "-s", "mem").stderr
    assert ("2 samples reached the counter's limit" in errors) == (longest == 4095)
    assert ("lower bounds" in errors) == (longest == 4095)


def merged(table):
    """perf can give rows that look the same."""
    samples, period = Counter(), Counter()
    for row in table.elements():
        samples[row[2]] += row[0]
        period[row[2]] += row[1]
    return {text: (samples[text], period[text]) for text in samples}


def test_mispredicted_branches(program, path):
    recording = sampled(program)
    recording.trace(b"".join(spe_record(program["call"], BRANCH, events=events,
                                        addresses={TARGET: program["leaf"]})
                             for events in (0x82, 2, 2)), flags=0)
    assert counts(recording.write(path), "symbol_to,mispredict") == {("leaf", "Y"): 1,
                                                                     ("leaf", "N"): 2}


def test_first_version_of_the_metadata_takes_the_core_from_the_header(program, path):
    recording = sampled(program, [AMPEREONE], version=1)
    recording.trace(spe_record(program["leaf"], LOAD, source=7, tid=10), flags=0)
    assert counts(recording.write(path), "mem") == {"RAM hit": 1}


def test_the_code_that_goes_to_dram_or_the_other_socket_is_named(program, path):
    recording = sampled(program)
    record = functools.partial(spe_record, tid=10, time=2 * SECOND)
    recording.trace(record(program["leaf"], LOAD, source=0xe, latency=400) * 3
                    + record(program["spin"], LOAD, source=0xd, latency=900)
                    + record(program["call"], LOAD, source=0, latency=4) * 2
                    + record(program["call"], BRANCH), flags=0)
    assert [(row["mem"], row["remote"], row["sym"], row["samples"], row["period"])
            for row in rows(recording.write(path), "-s", "mem,sym")] == [
        ("RAM hit", "N", "leaf", 3, 1200), ("N/A", "Y", "spin", 1, 900),
        ("L1 hit", "N", "call", 2, 8)]
    assert (table_of_perf(path, "mem,sym", "--itrace=M", "--mem-mode")
            == {(3, 1200, "RAM hit leaf"): 1, (1, 900, "N/A spin"): 1, (2, 8, "L1 hit call"): 1})


def test_each_event_selects_its_records(program, path):
    bits = {"l1d-access": 2, "l1d-miss": 3, "tlb-access": 4, "tlb-miss": 5, "branch-miss": 7,
            "llc-access": 8, "llc-miss": 9, "remote-access": 10}
    recording = sampled(program)
    recording.trace(b"".join(spe_record(program["leaf"], LOAD, events=1 << bit) * bit
                             for bit in bits.values()) + spe_record(program["leaf"], BRANCH),
                    flags=0)
    recording.write(path)
    for event, count in {**bits, "memory": 48, "branch": 1, "instructions": 49}.items():
        assert counts(path, "sym", "-e", event) == {"leaf": count}


def test_latencies(program, path):
    recording = sampled(program)
    recording.trace(spe_record(program["leaf"], latency=300, issue=7) * 2
                    + spe_record(program["leaf"], latency=12, issue=9), flags=0)
    assert counts(recording.write(path), "local_weight,local_ins_lat,local_p_stage_cyc") == {
        (300, 300, 7): 2, (12, 12, 9): 1}


def test_every_form_of_packet(program, path):
    pc = struct.pack("<Q", program["leaf"] | 1 << 63)
    recording = sampled(program)
    recording.trace(b"".join([
        # Extended headers, and the shortest events and source.
        b"\x20\xb0" + pc + b"\x20\x98\x05\x00\x49\x00\x42\x16\x43\x08\x64\x14\0\0\0\x01",
        # Alignment to 16 bytes, whatever it skips.
        b"\x23\x00" + b"\xee" * 4,
        # An address and a counter of a later version, the translation latency, the longest events.
        spe_record(program["spin"], LOAD, tid=10, source=0xe, latency=6,
                   extra=b"\x21\xb1" + pc + b"\x23\x9f\x01\x00\x9a\x02\x00").replace(
                       b"\x52\x02\x00", b"\x72\x22" + bytes(7))]), flags=0)
    assert counts(recording.write(path), "comm,sym,mem,tlb,local_weight") == {
        ("second", "leaf", "L2 hit", "Walker hit", 5): 1,
        ("first", "spin", "RAM hit", "Walker miss", 6): 1}
    assert report("-i", path).stderr.endswith(" 0 lost\n")


def test_kernel_addresses_get_their_top_byte_back(program, path, tmp_path):
    start = 0xffff800008000000
    (tmp_path / "kallsyms").write_text(f"{start:x} T _text\n{start + 64:x} T copy_page\n"
                                       f"{start + 4096:x} T _etext\n")
    recording = sampled(program)
    recording.mmap(-1, start, 4096, "[kernel.kallsyms]_text", start)
    recording.trace(spe_record(start + 72, LOAD, addresses={DATA: 0xf3ff0000c0001000}), flags=0)
    assert counts(recording.write(path), "sym,symbol_daddr", "--kallsyms",
                  tmp_path / "kallsyms") == {("copy_page", "0xffff0000c0001000"): 1}


def test_switch_records_stand_in_for_context_packets(program, path):
    recording = sampled(program)
    recording.switch(0, 0, 10, time=2 * SECOND)
    recording.switch(0, 10, 20, time=4 * SECOND)
    recording.trace(spe_record(program["leaf"], time=3 * SECOND) * 2
                    + spe_record(program["leaf"], time=5 * SECOND), flags=0, time=6 * SECOND)
    assert counts(recording.write(path), "time,comm") == {(3.0, "first"): 2, (5.0, "second"): 1}
    assert table_of_ours(path, "comm") == table_of_perf(path, "comm", "--itrace=i1i")


def test_a_record_may_span_buffers_but_not_an_overflow(program, path):
    recording, record = sampled(program, [GRACE] * 2), spe_record(program["leaf"])
    data = record * 5000
    for cpu, flags in ((0, 0), (1, TRUNCATED)):
        recording.trace(data[:70008], cpu=cpu, flags=flags)
        recording.trace(data[70008:], cpu=cpu, flags=0)
    assert counts(recording.write(path), "cpu") == {0: 5000, 1: 4999}


@pytest.mark.parametrize("damage", [b"\xff" * 5, spe_record(4)[:11], spe_record(4)[9:],
                                    spe_record(4)[:4] + bytes(3000), spe_record(4, (3, 0))],
                         ids=["garbage", "head", "tail", "zeroes", "class"])
def test_damage_costs_only_its_own_bytes(program, path, damage):
    recording, record = sampled(program), spe_record(program["leaf"])
    recording.trace(record * 2 + damage + record * 3, flags=0)
    assert counts(recording.write(path), "sym") == {"leaf": 5}
    assert report("-i", path).stderr == (f"cspmu: CPU 0: {5 * len(record)} bytes decoded, "
                                         f"{len(damage)} lost\n")


def test_truncated_zero_filled_and_shuffled_buffers(program, path):
    recording, generator = sampled(program), random.Random(1)
    data = b"".join(random_records(program, 500, 1))
    pieces = [data[at:at + 97] for at in range(0, len(data), 97)]
    fragments = [data[:1001], data[:777] + bytes(5000) + data[5777:], generator.randbytes(9000),
                 b"".join(generator.sample(pieces, len(pieces)))]
    recording.trace(*fragments, flags=TRUNCATED)
    error = report("-i", recording.write(path), "-s", "mem,sym,simd").stderr
    decoded, lost = map(int, re.search(r"(\d+) bytes decoded, (\d+) lost", error).groups())
    assert decoded and lost and decoded + lost == sum(map(len, fragments))


def test_a_buffer_without_records_says_so(program, path):
    recording = sampled(program)
    recording.trace(bytes(4096), flags=0)
    assert "no whole SPE record" in report("-i", recording.write(path), status=1).stderr


def test_the_header_shows_each_core(mixture):
    found = {row["name"]: row["value"] for row in rows(mixture, "--header")}
    assert found["cpu1"].startswith("SPE, MIDR=0xc00fac40, PMU_TYPE=0x9, MIN_INTERVAL=0x400")


def test_fuzzing_the_parsers_finds_nothing(build, program, tmp_path):
    """The seeds are whole metadata records and SPE buffers; see fuzz_trace.c."""
    for name, recording in (("spe", TraceRecording().spe([GRACE] * 2)),
                            ("ete", TraceRecording().coresight([ete()] * 2))):
        (tmp_path / name).write_bytes(recording.records[-1][8:])
    (tmp_path / "records").write_bytes(b"".join(random_records(program, 8, 0)))
    output(build / "fuzz-trace", "-seed=1", "-runs=30000", f"-artifact_prefix={tmp_path}/",
           tmp_path)
    assert len(list(tmp_path.iterdir())) > 50
