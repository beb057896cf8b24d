# SPDX-License-Identifier: GPL-2.0-only
"""Real traces of all four protocols, judged by OpenCSD's packet lister and by perf."""

import os
import random
import re
from collections import Counter

import pytest
from report_support import counts, report, rows, table_of_ours, table_of_perf
from trace_snapshots import Snapshot
from trace_writer import SYNC

PROTOCOLS = {
    "TC2": {"ETMv3", "PTM"}, "Snowball": {"PTM"}, "tc2-ptm-rstk-t32": {"PTM"},
    "juno_r1_1": {"ETMv4"}, "juno-ret-stck": {"ETMv4"}, "src_addr": {"ETE"},
    "001-ack_test": {"ETE"}, "ete_spec_1": {"ETE"}, "ete_spec_2": {"ETE"}, "ete_spec_3": {"ETE"},
    "q_elem": {"ETE"}, "tme_test": {"ETE"}, "trace_file_cid_vmid": {"ETE"},
}


@pytest.mark.parametrize("name", PROTOCOLS)
def test_totals_equal_the_packet_listers(name, tmp_path):
    snapshot = Snapshot(name)
    path, listing = snapshot.wrap(tmp_path), snapshot.listing()
    header = [row["value"] for row in rows(path, "--header") if row["section"] == "trace"]
    assert {value.split(",")[0] for value in header[2:]} == PROTOCOLS[name]

    assert listing.instructions and counts(path, "cpu") == listing.instructions
    blocks = rows(path, "--total-cycles")
    assert sum(row["instructions"] for row in blocks) == listing.instructions.total()
    assert sum(row["cycles"] or 0 for row in blocks) == listing.cycles.total()


def test_each_cpu_keeps_its_own_cycles(tmp_path):
    snapshot = Snapshot("TC2")
    path, listing = snapshot.wrap(tmp_path), snapshot.listing()
    assert len(listing.cycles) == 4
    for cpu, total in listing.cycles.items():
        assert sum(row["cycles"] for row in rows(path, "--total-cycles", "-C", str(cpu))) == total


@pytest.mark.parametrize("name, instructions", [("Snowball", 7545), ("juno_r1_1", 40246)])
def test_metadata_without_parameter_counts(name, instructions, tmp_path):
    assert counts(Snapshot(name).wrap(tmp_path, version=0), "comm") == {"traced": instructions}


def test_each_t32_instruction_has_the_address_that_the_lister_gives(tmp_path):
    snapshot = Snapshot("TC2")
    # The first three CPUs write ETMv3, of which the lister shows each instruction.
    expected = Counter(start for cpu, start in snapshot.listing().ranges if cpu < 3)
    found = counts(snapshot.wrap(tmp_path), "addr", "-C", "0-2")
    assert len(expected) > 1000
    assert {int(address, 16): count for address, count in found.items()} == expected


# Of most other snapshots, perf decodes less than the lister.
@pytest.mark.parametrize("name, keys", [("bugfix-exact-match", "sym"), ("Snowball", "dso,sym"),
                                        ("Snowball", "symoff")])
def test_counts_equal_perfs(name, keys, tmp_path):
    snapshot = Snapshot(name)
    path = snapshot.wrap(tmp_path, [snapshot.data[:1 << 17]])
    expected = table_of_perf(path, keys, "--itrace=i1i")
    assert len(expected) > 10 and table_of_ours(path, keys) == expected


def damaged(data, generator):
    """Yield truncated, zero-filled, shuffled and garbled copies."""
    for _ in range(4):
        at, size = generator.randrange(len(data)), generator.randrange(1, len(data) // 4)
        pieces = [data[start:start + 112] for start in range(0, len(data), 112)]
        generator.shuffle(pieces)
        garbled = bytearray(data)
        for _ in range(len(data) // 200):
            garbled[generator.randrange(len(data))] = generator.randrange(256)
        yield from (data[:at + 1], data[at:], data[:at] + bytes(size) + data[at + size:],
                    b"".join(pieces), bytes(garbled))


@pytest.mark.parametrize("name", ["TC2", "Snowball", "tc2-ptm-rstk-t32", "juno_r1_1", "src_addr",
                                  "q_elem", "ete_spec_1", "ete_spec_2", "ete_spec_3"])
@pytest.mark.parametrize("mode", [("-s", "sym,cpu"), ("--total-cycles",)])
def test_damaged_buffers_are_survived_and_accounted_for(name, mode, tmp_path):
    snapshot = Snapshot(name)
    fragments = list(damaged(snapshot.data, random.Random(name + mode[-1])))
    result = report("-i", snapshot.wrap(tmp_path, fragments), *mode)
    totals = [tuple(map(int, pair))
              for pair in re.findall(r"(\d+) bytes decoded, (\d+) lost", result.stderr)]
    decoded, lost = map(sum, zip(*totals))
    size = sum(map(len, fragments))
    # Frames spend some of their bytes on ids, flags and padding.
    assert decoded and lost
    assert decoded + lost == size if snapshot.flags else decoded + lost < size


def test_damage_leaves_later_fragments_whole(tmp_path):
    snapshot = Snapshot("juno_r1_1")
    wrecks = list(damaged(snapshot.data, random.Random(1)))
    alone = sum(counts(snapshot.wrap(tmp_path, wrecks), "cpu").values())
    mixed = [fragment for wreck in wrecks for fragment in (wreck, snapshot.data)]
    together = sum(counts(snapshot.wrap(tmp_path, mixed), "cpu").values())
    assert together == alone + 40246 * len(wrecks)


# The headers of exception, commit, cancel, mispredict, context, address, Q and atom packets, and
# small counts. Random bytes seldom put these in an order that upsets OpenCSD's stack.
ORDER_SENSITIVE = bytes.fromhex("06 2d 2e 2f 30 34 38 80 90 95 ac af f6 f7 01 02 03")


@pytest.mark.parametrize("name", ["ete_spec_1", "ete_spec_2", "ete_spec_3", "q_elem"])
def test_packets_in_an_impossible_order_are_survived(name, tmp_path):
    snapshot, generator = Snapshot(name), random.Random(name)
    wrecks = [snapshot.data[:generator.randrange(200)]
              + bytes(generator.choices(ORDER_SENSITIVE, k=40)) for _ in range(3000)]
    alone = sum(counts(snapshot.wrap(tmp_path, wrecks), "cpu").values())
    together = sum(counts(snapshot.wrap(tmp_path, [*wrecks, snapshot.data]), "cpu").values())
    assert together == alone + snapshot.listing().instructions.total()


@pytest.fixture
def one_cpu():
    """One thread then decodes all fragments, in the order of the file."""
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    yield
    os.sched_setaffinity(0, cpus)


@pytest.mark.parametrize("name", ["q_elem", "ete_spec_1", "src_addr", "trace_file_cid_vmid",
                                  "juno-ret-stck", "tc2-ptm-rstk-t32", "TC2"])
def test_a_fragments_result_does_not_depend_on_the_one_before(name, tmp_path, one_cpu):
    snapshot, generator = Snapshot(name), random.Random(name)
    if snapshot.flags:
        wrecks = [snapshot.data[:generator.randrange(200)]
                  + bytes(generator.choices(ORDER_SENSITIVE, k=40)) for _ in range(3000)]
    else:
        wrecks = list(damaged(snapshot.data, generator))
    forwards, backwards = (Counter(counts(snapshot.wrap(tmp_path, order), "pid,cpu,sym"))
                           for order in (wrecks, wrecks[::-1]))
    assert forwards and not (forwards - backwards) + (backwards - forwards)


def test_an_impossible_speculation_depth_is_survived(tmp_path):
    snapshot = Snapshot("ete_spec_2")
    # Trace info with 100 uncommitted elements, where the unit allows 6; then an exception.
    wreck = SYNC + bytes.fromhex("01 04 64 06 05")
    found = counts(snapshot.wrap(tmp_path, [wreck, snapshot.data]), "cpu")
    assert found == snapshot.listing().instructions
