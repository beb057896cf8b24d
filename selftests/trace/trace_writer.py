# SPDX-License-Identifier: GPL-2.0-only
"""Write recordings of CoreSight trace and Arm SPE that real perf reads, and their programs."""

import struct
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Mapping, Optional, Sequence, Union

from perfdata_writer import BASIC, Feature, Record, Recording, Sample

PMU_TYPE = 9
CORESIGHT, SPE = 3, 4
SWITCH_CPU_WIDE, HW_ID, TIME_CONV = 15, 21, 79
TRUNCATED, OVERWRITE, PARTIAL, COLLISION, RAW = 0x1, 0x2, 0x4, 0x8, 0x100
MAGIC_V3, MAGIC_V4, MAGIC_ETE = (int(digit * 8, 16) for digit in ("30", "40", "50"))

# Bits of TRCCONFIGR.
CYCLES, CONTEXT_EL1, STAMPS, CONTEXT_EL2 = 1 << 4, 1 << 6, 1 << 11, 1 << 7 | 1 << 15

SYNC = bytes(11) + b"\x80"
BARRIER = b"\xff\xff\xff\x7f" * 4
E, N = b"\xf7", b"\xf6"
NOP, RET = 0xd503201f, 0xd65f03c0

# A magic number and the registers, in the order of the metadata.
Unit = tuple[int, Sequence[int]]
Instruction = Union[str, tuple[str, str]]


def ete(config: int = 0, trace_id: int = 0x10) -> Unit:
    return MAGIC_ETE, (config | 1, trace_id, 0x28000ea1, 0x4100fff0, 0xc0001088, 0, 0xcc,
                       0x47705a13, 1)


@dataclass
class TraceRecording(Recording):
    arch: str = "aarch64"
    per_thread: bool = False
    heads: Counter[int] = field(default_factory=Counter)

    def describe(self, name: str, kind: int, words: Sequence[int], fields: int) -> None:
        self.event(f"{name}//", fields, type=PMU_TYPE)
        self.pmu_mappings({name: PMU_TYPE})
        # One tick of the counter is two nanoseconds.
        self.record(TIME_CONV, self.pack("5QBB6x", 10, 2048, 0, 0, 0, 1, 0))
        self.record(Record.AUXTRACE_INFO, self.pack(f"II{len(words)}Q", kind, 0, *words))

    def coresight(self, units: Sequence[Unit], version: int = 1,
                  fields: int = BASIC | Sample.CPU) -> "TraceRecording":
        words = [version, PMU_TYPE << 32 | len(units), 0]
        for cpu, (magic, registers) in enumerate(units):
            words += [magic, cpu, *([len(registers)] if version else []), *registers]
        self.describe("cs_etm", CORESIGHT, words, fields)
        return self

    def spe(self, midrs: Sequence[int], version: int = 2, events: int = 0) -> "TraceRecording":
        words = [PMU_TYPE, 1] if version == 1 else [2, 4, PMU_TYPE, len(midrs)]
        for cpu, midr in enumerate(midrs if version > 1 else ()):
            words += [0x1010101010101010, cpu, 4, midr, PMU_TYPE, 1024, events]
        self.features[9] = self.string(f"0x{midrs[0]:016x}")
        self.topology([0] * len(midrs))
        self.describe("arm_spe_0", SPE, words, BASIC | Sample.CPU | Sample.PHYS_ADDR)
        return self

    def hardware_id(self, cpu: int, trace_id: int, sink: Optional[int] = None) -> None:
        value = trace_id if sink is None else 1 << 56 | sink << 8 | trace_id
        self.side_record(HW_ID, self.pack("Q", value), cpu=cpu)

    def switch(self, cpu: int, previous: int, following: int, time: Optional[int] = None) -> None:
        self.side_record(SWITCH_CPU_WIDE, self.pack("ii", following, following), 1 << 13,
                         previous, previous, time, cpu)

    def start(self, cpu: int, tid: int, time: int) -> None:
        """The first time that a thread is traced on a CPU."""
        self.side_record(Record.ITRACE_START, self.pack("ii", tid, tid), 0, tid, tid, time, cpu)

    def mark(self, position: int, size: int, flags: int, cpu: int, tid: int,
             time: Optional[int] = None) -> None:
        self.side_record(Record.AUX, self.pack("3Q", position, size, flags), 0, tid, tid, time, cpu)

    def trace(self, *fragments: bytes, cpu: int = 0, tid: int = 10, flags: int = RAW,
              time: Optional[int] = None) -> None:
        """An AUX record for each fragment, and one buffer that holds them all."""
        queue = tid if self.per_thread else cpu
        start = self.heads[queue]
        for fragment in fragments:
            self.mark(self.heads[queue], len(fragment), flags, cpu, tid, time)
            self.heads[queue] += len(fragment)
        self.auxtrace(b"".join(fragments), -1 if self.per_thread else cpu, tid,
                      0 if self.per_thread else cpu, start)

    def as_file(self) -> bytes:
        """perf finds the buffers through an index."""
        offset, entries = len(self.head(0)), []
        for record in self.records:
            if record[:4] == self.pack("I", Record.AUXTRACE):
                entries.append(self.pack("QQ", offset, 48))
            offset += len(record)
        self.features[Feature.AUXTRACE] = self.pack("Q", len(entries)) + b"".join(entries)
        return super().as_file()


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def address(value: int) -> bytes:
    return b"\x9d" + struct.pack("<BBHI", value >> 2 & 0x7f, value >> 9 & 0x7f,
                                 value >> 16 & 0xffff, value >> 32)


def context(value: int, tid: Optional[int] = None, level: int = 0, el2_host: bool = False) -> bytes:
    """An address in 64-bit, non-secure code, with its exception level and thread."""
    flags = 0x30 | level | (0 if tid is None else 0x40 if el2_host else 0x80)
    return (b"\x85" + address(value)[1:] + bytes([flags])
            + (b"" if tid is None else struct.pack("<I", tid)))


def begin(value: int, tid: Optional[int] = None, level: int = 0, el2_host: bool = False) -> bytes:
    """Synchronisation, trace info with a cycle threshold of 1, trace on, and the first address."""
    return SYNC + b"\x01\x09\x01\x01\x04" + context(value, tid, level, el2_host)


def cycles(count: Optional[int]) -> bytes:
    return b"\x0f" if count is None else b"\x0e" + varint(count - 1)


def stamp(nanoseconds: int, count: Optional[int] = None) -> bytes:
    ticks = nanoseconds // 2
    data = bytes(ticks >> shift & 127 | 128 for shift in range(0, 56, 7)) + bytes([ticks >> 56])
    return b"\x02" + data if count is None else b"\x03" + data + varint(count)


def interrupt(returns_to: int) -> bytes:
    return b"\x06\x1d" + address(returns_to)


def frames(pieces: Iterable[tuple[int, bytes]]) -> bytes:
    """Format (trace id, bytes) pairs as a sink does."""
    todo = [(source, byte) for source, data in pieces for byte in data]
    out, current, at = bytearray(), -1, 0
    while at < len(todo):
        frame = bytearray(16)
        for slot in range(8):
            (source, byte), (following, _) = (todo[at:at + 2] + [(0, 0)] * 2)[:2]
            if source != current:
                frame[2 * slot], current = source << 1 | 1, source
                if slot < 7:
                    frame[2 * slot + 1], at = byte, at + 1
            elif slot < 7 and following != current:
                # The new id comes first, and the flag gives the byte to the old one.
                frame[2 * slot:2 * slot + 2] = following << 1 | 1, byte
                frame[15] |= 1 << slot
                current, at = following, at + 1
            else:
                frame[2 * slot], at = byte & 0xfe, at + 1
                frame[15] |= (byte & 1) << slot
                if slot < 7:
                    frame[2 * slot + 1], at = (todo[at:at + 1] + [(0, 0)])[0][1], at + 1
        out += frame
    return bytes(out)


def write_elf(path: Path, start: int, code: bytes, symbols: Mapping[str, tuple[int, int]]) -> Path:
    """A program with that code at that address and at the offset 4096, and functions in it."""
    names, table = bytearray(b"\0.text\0.symtab\0.strtab\0"), bytearray(24)
    for name, (value, size) in symbols.items():
        table += struct.pack("<IBBHQQ", len(names), 0x12, 0, 1, value, size)
        names += name.encode() + b"\0"
    body = code + bytes(-len(code) % 8)
    sections = [(0,) * 10, (1, 1, 6, start, 4096, len(code), 0, 0, 4, 0),
                (7, 2, 0, 0, 4096 + len(body), len(table), 3, 1, 8, 24),
                (15, 3, 0, 0, 4096 + len(body) + len(table), len(names), 0, 0, 1, 0)]
    body += table + names + bytes(-len(names) % 8)
    head = (b"\x7fELF\x02\x01\x01" + bytes(9)
            + struct.pack("<HHIQQQI6H", 2, 183, 1, start, 64, 4096 + len(body), 0, 64, 56, 1, 64,
                          len(sections), 3)
            + struct.pack("<II6Q", 1, 5, 4096, start, start, len(code), len(code), 4))
    path.write_bytes(head.ljust(4096, b"\0") + body
                     + b"".join(struct.pack("<IIQQQQIIQQ", *entry) for entry in sections))
    return path


class Program:
    """A64 functions, one after another. A number stands for that many NOPs.

    ("b", NAME), ("bl", NAME) and ("b.ne", NAME) go to the start of a function.
    """

    def __init__(self, path: Path, start: int,
                 **functions: Sequence[int | Instruction]) -> None:
        def expand(item: int | Instruction) -> Sequence[Instruction]:
            return ["nop"] * item if isinstance(item, int) else (item,)

        flat = {name: [part for item in items for part in expand(item)]
                for name, items in functions.items()}
        self.start, self.size = start, 0
        self.symbols: dict[str, tuple[int, int]] = {}
        for name, items in flat.items():
            self.symbols[name] = start + self.size, 4 * len(items)
            self.size += 4 * len(items)
        words = [self.encode(item, start + 4 * index)
                 for index, item in enumerate(item for items in flat.values() for item in items)]
        self.code = struct.pack(f"<{len(words)}I", *words)
        self.path = write_elf(path, start, self.code, self.symbols)

    def __getitem__(self, name: str) -> int:
        return self.symbols[name][0]

    def encode(self, item: Instruction, at: int) -> int:
        if isinstance(item, str):
            return {"nop": NOP, "ret": RET}[item]
        distance = (self[item[1]] - at) // 4
        if item[0] == "b.ne":
            return 0x54000001 | (distance & 0x7ffff) << 5
        return {"b": 0x14000000, "bl": 0x94000000}[item[0]] | distance & 0x3ffffff

    def map_into(self, recording: Recording, pid: int, time: Optional[int] = None) -> None:
        recording.mmap(pid, self.start, self.size, str(self.path), 4096, time=time)


def spe_record(pc: int, operation: tuple[int, int] = (0, 0), *, events: int = 2,
               latency: int = 1, issue: int = 0, tid: Optional[int] = None,
               source: Optional[int] = None, addresses: Optional[Mapping[int, int]] = None,
               time: Optional[int] = None, extra: bytes = b"") -> bytes:
    """`operation` is a class and a subclass; `addresses` has payloads by packet index."""
    level = 0b101 if pc >> 63 else 0b100
    data = struct.pack("<BQ", 0xb0, pc & (1 << 56) - 1 | level << 61)
    if tid is not None:
        data += struct.pack("<BI", 0x65, tid)
    data += bytes([0x48 | operation[0], operation[1]])
    data += struct.pack("<BH", 0x52, events) if events < 65536 else struct.pack("<BI", 0x62, events)
    data += struct.pack("<BHBH", 0x99, issue, 0x98, latency)
    for index, payload in (addresses or {}).items():
        data += struct.pack("<BQ", 0xb0 | index, payload)
    if source is not None:
        data += struct.pack("<BH", 0x53, source)
    return data + extra + (b"\x01" if time is None else struct.pack("<BQ", 0x71, time // 2))
