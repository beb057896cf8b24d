# SPDX-License-Identifier: GPL-2.0-only
"""Write perf.data files with known contents, for tests and benchmarks.

    recording = Recording()
    cycles = recording.event("cycles", BASIC | Sample.CPU)
    recording.comm(10, "worker")
    recording.mmap(10, 0x400000, 0x1000, "/bin/worker")
    recording.sample(cycles, pid=10, ip=0x400010, cpu=3)
    recording.write(path)

Each record gets the next time stamp unless it is given one. Real perf reads the result.
"""

import enum
import struct
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Mapping, Optional, Sequence

KERNEL, USER = 1, 2
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
ATTR_SIZE = 128


class Sample(enum.IntFlag):
    """PERF_SAMPLE_*"""

    IP = 1 << 0
    TID = 1 << 1
    TIME = 1 << 2
    ADDR = 1 << 3
    READ = 1 << 4
    CALLCHAIN = 1 << 5
    ID = 1 << 6
    CPU = 1 << 7
    PERIOD = 1 << 8
    STREAM_ID = 1 << 9
    RAW = 1 << 10
    BRANCH_STACK = 1 << 11
    REGS_USER = 1 << 12
    STACK_USER = 1 << 13
    WEIGHT = 1 << 14
    DATA_SRC = 1 << 15
    IDENTIFIER = 1 << 16
    TRANSACTION = 1 << 17
    REGS_INTR = 1 << 18
    PHYS_ADDR = 1 << 19
    AUX = 1 << 20
    CGROUP = 1 << 21
    DATA_PAGE_SIZE = 1 << 22
    CODE_PAGE_SIZE = 1 << 23
    WEIGHT_STRUCT = 1 << 24


class Record(enum.IntEnum):
    MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, AUX, ITRACE_START = 1, 2, 3, 4, 7, 9, 10, 11, 12
    NAMESPACES, KSYMBOL, CGROUP, ATTR, BUILD_ID, FINISHED_ROUND = 16, 17, 19, 64, 67, 68
    AUXTRACE_INFO, AUXTRACE, FEATURE, COMPRESSED, COMPRESSED2 = 70, 71, 80, 81, 83
    THROTTLE, LOST_SAMPLES, TEXT_POKE, CALLCHAIN_DEFERRED = 5, 13, 20, 22
    TRACING_DATA, AUXTRACE_ERROR = 66, 72


class Feature(enum.IntEnum):
    TRACING_DATA, BUILD_ID, HOSTNAME, OSRELEASE, VERSION, ARCH, NRCPUS = 1, 2, 3, 4, 5, 6, 7
    EVENT_DESC, CPU_TOPOLOGY, BRANCH_STACK, PMU_MAPPINGS, AUXTRACE = 12, 13, 15, 16, 18
    COMPRESSED, CPU_PMU_CAPS, PMU_CAPS = 27, 28, 31


BASIC = Sample.IDENTIFIER | Sample.IP | Sample.TID | Sample.TIME | Sample.PERIOD
# Bits of an attribute's flags, its branch_sample_type and its read_format.
SAMPLE_ID_ALL = 1 << 18
BRANCH_ANY, BRANCH_HW_INDEX, BRANCH_COUNTERS = 1 << 3, 1 << 17, 1 << 19
READ_ID, READ_GROUP = 4, 8


@dataclass
class Event:
    name: str
    id: int
    sample_type: int = BASIC
    type: int = 0
    config: int = 0
    flags: int = SAMPLE_ID_ALL
    period: int = 1
    read_format: int = 0
    branch_sample_type: int = BRANCH_ANY
    registers: int = 0


@dataclass
class Branch:
    source: int
    target: int
    cycles: int = 0
    mispredicted: bool = False
    predicted: bool = False
    in_tx: bool = False
    abort: bool = False
    counters: int = 0


def padded(text: str, unit: int = 8) -> bytes:
    """The text with at least one NUL, up to a multiple of the unit."""
    data = text.encode(errors="surrogateescape")
    return data + bytes(unit - len(data) % unit)


@dataclass
class Recording:
    """A recording in the making. `records` and `features` may also be changed directly."""

    order: Literal["little", "big"] = "little"
    # Bytes in the writer's long, which shapes the set of features.
    long_size: int = 8
    arch: str = "x86_64"
    time: int = 10**9
    events: list[Event] = field(default_factory=list)
    records: list[bytes] = field(default_factory=list)
    features: dict[int, bytes] = field(default_factory=dict)

    def pack(self, layout: str, *values: object) -> bytes:
        return struct.pack(("<" if self.order == "little" else ">") + layout, *values)

    def string(self, text: str) -> bytes:
        data = padded(text, 64)
        return self.pack("I", len(data)) + data

    def bit_fields(self, *fields: tuple[int, int]) -> bytes:
        """A word of (value, width) pairs as a C compiler of this byte order lays them out."""
        word = used = 0
        for value, width in fields:
            word |= value << (used if self.order == "little" else 64 - used - width)
            used += width
        return self.pack("Q", word)

    def encode(self, kind: int, body: bytes, misc: int = 0) -> bytes:
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def record(self, kind: int, body: bytes = b"", misc: int = 0, payload: bytes = b"") -> None:
        self.records.append(self.encode(kind, body, misc) + payload)

    def stamp(self, time: Optional[int]) -> int:
        self.time += 1000
        return self.time if time is None else time

    def event(self, name: str, sample_type: int = BASIC, **attributes: int) -> Event:
        self.events.append(Event(name, 100 + len(self.events), sample_type, **attributes))
        if sample_type & Sample.BRANCH_STACK:
            self.features[Feature.BRANCH_STACK] = b""
        return self.events[-1]

    def side_record(self, kind: int, body: bytes, misc: int = 0, pid: int = 0, tid: int = 0,
                    time: Optional[int] = None, cpu: int = 0,
                    event: Optional[Event] = None) -> None:
        """A kernel record other than a sample, with the identifying fields at its end."""
        event = event or self.events[0]
        fields = ((Sample.TID, self.pack("ii", pid, tid)),
                  (Sample.TIME, self.pack("Q", self.stamp(time))),
                  (Sample.ID, self.pack("Q", event.id)), (Sample.STREAM_ID, bytes(8)),
                  (Sample.CPU, self.pack("iI", cpu, 0)),
                  (Sample.IDENTIFIER, self.pack("Q", event.id)))
        if event.flags & SAMPLE_ID_ALL:
            body += b"".join(data for bit, data in fields if event.sample_type & bit)
        self.record(kind, body, misc)

    def comm(self, pid: int, name: str, tid: Optional[int] = None,
             time: Optional[int] = None) -> None:
        tid = pid if tid is None else tid
        self.side_record(Record.COMM, self.pack("ii", pid, tid) + padded(name), 0, pid, tid, time)

    def fork(self, pid: int, parent: int, tid: Optional[int] = None,
             time: Optional[int] = None) -> None:
        tid, time = pid if tid is None else tid, self.stamp(time)
        body = self.pack("iiiiQ", pid, parent, tid, parent, time)
        self.side_record(Record.FORK, body, 0, pid, tid, time)

    def mmap(self, pid: int, start: int, size: int, path: str, pgoff: int = 0, prot: int = 5,
             build_id: bytes = b"", time: Optional[int] = None,
             inode: tuple[int, int, int, int] = (0, 0, 0, 0)) -> None:
        """A map of a process, or of the kernel if pid is -1.

        `inode` has the device's two numbers, the inode's number and its generation.
        """
        misc = (KERNEL if pid == -1 else USER) | (1 << 14 if build_id else 0)
        file = (self.pack("B3x20s", len(build_id), build_id) if build_id
                else self.pack("IIQQ", *inode))
        body = (self.pack("iiQQQ", pid, pid, start, size, pgoff) + file
                + self.pack("II", prot, 2) + padded(path))
        self.side_record(Record.MMAP2, body, misc, pid, pid, time)

    def cgroup(self, number: int, path: str) -> None:
        self.side_record(Record.CGROUP, self.pack("Q", number) + padded(path))

    def cgroup_namespace(self, pid: int, device: int, inode: int) -> None:
        body = self.pack("iiQ96xQQ", pid, pid, 7, device, inode)
        self.side_record(Record.NAMESPACES, body, 0, pid, pid)

    def branch_stack(self, event: Event, branches: Sequence[Branch]) -> bytes:
        data = self.pack("Q", len(branches))
        if event.branch_sample_type & BRANCH_HW_INDEX:
            data += bytes(8)
        for b in branches:
            data += self.pack("QQ", b.source, b.target) + self.bit_fields(
                (b.mispredicted, 1), (b.predicted, 1), (b.in_tx, 1), (b.abort, 1), (b.cycles, 16))
        if event.branch_sample_type & BRANCH_COUNTERS:
            data += b"".join(self.pack("Q", b.counters) for b in branches)
        return data

    def sample(self, event: Event, pid: int = 0, ip: int = 0, *, tid: Optional[int] = None,
               time: Optional[int] = None, period: int = 1, cpu: int = 0, mode: int = USER,
               addr: int = 0, read: Sequence[int] = (), callchain: Sequence[int] = (),
               raw: bytes = b"", branches: Sequence[Branch] = (),
               weights: tuple[int, int, int] = (0, 0, 0), data_src: int = 0, transaction: int = 0,
               phys_addr: int = 0, cgroup: int = 0, page_sizes: tuple[int, int] = (0, 0),
               regs: Optional[Mapping[int, int]] = None, stack: Sequence[int] = (1, 2)) -> None:
        """A sample with those of the fields that its event records. Branches go newest first."""
        def words(*values: int) -> bytes:
            return self.pack(f"{len(values)}Q", *values)

        raw += bytes(-(len(raw) + 4) % 8)
        registers = words(2, *((regs or {}).get(bit, bit) for bit in range(64)
                               if event.registers >> bit & 1)) if event.registers else words(2)
        fields = (
            (Sample.IDENTIFIER, words(event.id)), (Sample.IP, words(ip)),
            (Sample.TID, self.pack("ii", pid, pid if tid is None else tid)),
            (Sample.TIME, words(self.stamp(time))), (Sample.ADDR, words(addr)),
            (Sample.ID, words(event.id)), (Sample.STREAM_ID, words(0)),
            (Sample.CPU, self.pack("iI", cpu, 0)), (Sample.PERIOD, words(period)),
            (Sample.READ, words(*read)), (Sample.CALLCHAIN, words(len(callchain), *callchain)),
            (Sample.RAW, self.pack("I", len(raw)) + raw),
            (Sample.BRANCH_STACK, self.branch_stack(event, branches)),
            (Sample.REGS_USER, registers),
            (Sample.STACK_USER, words(8 * len(stack), *stack, 8 * len(stack))),
            (Sample.WEIGHT, words(weights[0])),
            (Sample.WEIGHT_STRUCT, words(weights[0] | weights[1] << 32 | weights[2] << 48)),
            (Sample.DATA_SRC, words(data_src)), (Sample.TRANSACTION, words(transaction)),
            (Sample.REGS_INTR, registers), (Sample.PHYS_ADDR, words(phys_addr)),
            (Sample.CGROUP, words(cgroup)), (Sample.DATA_PAGE_SIZE, words(page_sizes[0])),
            (Sample.CODE_PAGE_SIZE, words(page_sizes[1])), (Sample.AUX, words(8, 0)))
        wanted = int(event.sample_type)
        self.record(Record.SAMPLE, b"".join(data for bit, data in fields if wanted & int(bit)),
                    mode)

    def deferred_chain(self, pid: int, cookie: int, chain: Sequence[int],
                       tid: Optional[int] = None) -> None:
        body = self.pack(f"{len(chain) + 2}Q", cookie, len(chain), *chain)
        self.side_record(Record.CALLCHAIN_DEFERRED, body, USER, pid, pid if tid is None else tid)

    def auxtrace(self, trace: bytes, cpu: int = -1, tid: int = -1, index: int = 0,
                 offset: int = 0) -> None:
        trace += bytes(-len(trace) % 8)
        body = self.pack("QQQIiiI", len(trace), offset, 0, index, tid, cpu, 0)
        self.record(Record.AUXTRACE, body, payload=trace)

    def build_id(self, path: str, build_id: bytes, mode: int = USER) -> None:
        body = self.pack("i20sB3x", -1, build_id, len(build_id)) + padded(path, 64)
        entry = self.encode(0, body, mode | 1 << 15)
        self.features[Feature.BUILD_ID] = self.features.get(Feature.BUILD_ID, b"") + entry

    def topology(self, sockets: Sequence[int]) -> None:
        """Give the socket of each CPU."""
        def lists(groups: Sequence[str]) -> bytes:
            return self.pack("I", len(groups)) + b"".join(map(self.string, groups))

        cpus = range(len(sockets))
        packages = [",".join(str(cpu) for cpu in cpus if sockets[cpu] == socket)
                    for socket in sorted(set(sockets))]
        self.features[Feature.NRCPUS] = self.pack("II", len(cpus), len(cpus))
        self.features[Feature.CPU_TOPOLOGY] = (
            lists(packages) + lists([str(cpu) for cpu in cpus])
            + b"".join(self.pack("II", cpu, sockets[cpu]) for cpu in cpus))

    def pmu_mappings(self, types: Mapping[str, int]) -> None:
        self.features[Feature.PMU_MAPPINGS] = self.pack("I", len(types)) + b"".join(
            self.pack("I", number) + self.string(name) for name, number in types.items())

    def pmu_caps(self, pmus: Mapping[str, Mapping[str, str]]) -> None:
        """The PMU called "cpu" has a feature of its own."""
        def caps(name: str) -> bytes:
            return self.pack("I", len(pmus[name])) + b"".join(
                self.string(key) + self.string(value) for key, value in pmus[name].items())

        others = [caps(name) + self.string(name) for name in pmus if name != "cpu"]
        self.features[Feature.PMU_CAPS] = self.pack("I", len(others)) + b"".join(others)
        if "cpu" in pmus:
            self.features[Feature.CPU_PMU_CAPS] = caps("cpu")

    def tracepoint_formats(self, system: str, formats: Sequence[str]) -> None:
        """Each format is the text of a tracepoint's file "format" in tracefs."""
        def sized(text: str) -> bytes:
            return self.pack("Q", len(text)) + text.encode()

        page = ("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
                "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n")
        data = (b"\x17\x08Dtracing0.6\0" + self.pack("BBI", self.order == "big", 8, 4096)
                + b"header_page\0" + sized(page) + b"header_event\0" + sized("")
                + self.pack("II", 0, 1) + padded(system, 1) + self.pack("I", len(formats))
                + b"".join(map(sized, formats)) + self.pack("IIQ", 0, 0, 0))
        self.features[Feature.TRACING_DATA] = data + bytes(-len(data) % 8)

    def compress(self, kind: int = Record.COMPRESSED2, piece: int = 30000) -> None:
        """Replace the records so far by one zstd stream, cut into records of that kind."""
        stream = subprocess.run(["zstd", "-q", "--no-check"], input=b"".join(self.records),
                                stdout=subprocess.PIPE, check=True).stdout
        self.features[Feature.COMPRESSED] = self.pack("5I", 1, 1, 3, 1, 1 << 24)
        self.records = []
        for start in range(0, len(stream), piece):
            data = stream[start:start + piece]
            if kind == Record.COMPRESSED2:
                data = self.pack("Q", len(data)) + data + bytes(-len(data) % 8)
            self.record(kind, data)

    def attr(self, event: Event) -> bytes:
        branches = event.branch_sample_type if event.sample_type & Sample.BRANCH_STACK else 0
        return (self.pack("IIQQQQ", event.type, ATTR_SIZE, event.config, event.period,
                          event.sample_type, event.read_format)
                + self.bit_fields(*((event.flags >> bit & 1, 1) for bit in range(64)))
                + self.pack("24xQQ8xQ24x", branches, event.registers, event.registers))

    def all_features(self) -> dict[int, bytes]:
        names = self.pack("II", len(self.events), ATTR_SIZE) + b"".join(
            self.attr(event) + self.pack("I", 1) + self.string(event.name)
            + self.pack("Q", event.id) for event in self.events)
        # perf tells the size of a big-endian long from where the bit of the host name is.
        usual: dict[int, bytes] = {Feature.HOSTNAME: self.string(""), Feature.EVENT_DESC: names,
                                   Feature.ARCH: self.string(self.arch)}
        return dict(sorted({**usual, **self.features}.items()))

    def as_pipe(self) -> bytes:
        data = self.pack("QQ", int.from_bytes(b"PERFILE2", "little"), 16)
        for event in self.events:
            data += self.encode(Record.ATTR, self.attr(event) + self.pack("Q", event.id))
        for number, body in self.all_features().items():
            if number == Feature.TRACING_DATA:
                data += self.encode(Record.TRACING_DATA, self.pack("II", len(body), 0)) + body
            elif number != Feature.BUILD_ID:
                data += self.encode(Record.FEATURE,
                                    self.pack("Q", number) + body + bytes(-len(body) % 8))
        return data + b"".join(self.records)

    def head(self, data_size: int) -> bytes:
        """All that comes before the records of a file."""
        count, bits = len(self.events), sum(1 << number for number in self.all_features())
        attrs, stride, width = 104 + 8 * count, ATTR_SIZE + 16, 8 * self.long_size
        return (self.pack("9Q", int.from_bytes(b"PERFILE2", "little"), 104, stride, attrs,
                          stride * count, attrs + stride * count, data_size, 0, 0)
                + b"".join((bits >> shift & (1 << width) - 1).to_bytes(self.long_size, self.order)
                           for shift in range(0, 256, width))
                + b"".join(self.pack("Q", event.id) for event in self.events)
                + b"".join(self.attr(event) + self.pack("QQ", 104 + 8 * index, 8)
                           for index, event in enumerate(self.events)))

    def tail(self, offset: int) -> bytes:
        """The features of a file whose records end at that offset."""
        bodies, table = list(self.all_features().values()), b""
        offset += 16 * len(bodies)
        for body in bodies:
            table += self.pack("QQ", offset, len(body))
            offset += len(body)
        return table + b"".join(bodies)

    def as_file(self) -> bytes:
        records = b"".join(self.records)
        data = self.head(len(records)) + records
        return data + self.tail(len(data))

    def write(self, path: Path, pipe: bool = False) -> Path:
        path.write_bytes(self.as_pipe() if pipe else self.as_file())
        return path
