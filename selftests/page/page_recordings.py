# SPDX-License-Identifier: GPL-2.0-only
"""Made-up recordings with requesters, and with call chains through functions of any name."""

import random
import struct
from pathlib import Path
from typing import Any, Optional, Sequence

from perfdata_writer import CONTEXT_USER, USER, Record, Sample
from record_support import FIELDS, SECOND, START, Made, Stretch, word
from report_support import Binary, output

GB = 10**9
PID = 7
FUNCTION_SIZE = 16


class Program:
    """A binary that has functions of these names."""

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        quoted = ['"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"' for name in names]
        source = path.with_suffix(".s")
        source.write_text(f".text\n.size start, 1\nstart: .skip {FUNCTION_SIZE}\n" + "".join(
            f".type {name}, %function\n.size {name}, {FUNCTION_SIZE}\n"
            f"{name}: .skip {FUNCTION_SIZE}\n" for name in quoted))
        output("gcc", "-shared", "-nostdlib", "-Wl,--build-id", "-o", path, source)
        self.binary = Binary(path, 0x5500_0000_0000)
        self.addresses = {name: self.binary["start"] + FUNCTION_SIZE * (index + 1) + 8
                          for index, name in enumerate(names)}


class Traffic(Made):
    """Each of `events` is a metric, a socket and the requester (or None) that it counts."""

    def __init__(self, events: Sequence[tuple[str, int, Optional[str]]],
                 program: Optional[Program] = None, command: str = "solver",
                 **options: Any) -> None:
        super().__init__([(metric, socket, None) for metric, socket, _ in events], **options)
        self.program = program
        for index, (_, _, source) in enumerate(events, len(self.plan) - 1 - len(events)):
            words = self.plan[index].split(" ")
            words[7] = word(source) if source else "-"
            self.plan[index] = " ".join(words)
        if program:
            self.profile = self.file.event("cpu-clock", FIELDS | Sample.CALLCHAIN, type=1)
            self.file.comm(PID, command, time=0)
            program.binary.map_into(self.file, PID, time=0)
            self.file.build_id(str(program.binary.path), program.binary.build_id)

    def metric(self, name: str, formula: int, *probes: Sequence[int]) -> None:
        """One more metric. Each probe lists the indexes of its events."""
        self.metrics.append(name)
        self.plan.insert(-1, f"metric {word(name)} {formula} 1 1 0 basis help")
        for events in probes:
            self.plan.insert(-1, f"probe {len(self.metrics) - 1:x} "
                                 f"{' '.join(f'{event:x}' for event in events)} 0 - - - - - 0 0")
            self.links.append(0)

    def add_sample(self, event: int, pid: int, address: int, ns: int, rest: bytes) -> None:
        """Many times faster than the general writer, which matters for an hour of them."""
        self.file.records.append(struct.pack("<IHHQQiiQQQ", Record.SAMPLE, USER, 56 + len(rest),
                                             event, address, pid, pid, START + ns, 0, 1) + rest)

    def stack(self, names: Sequence[str], samples: int = 1, after: int = 0) -> None:
        """Samples in the next interval, with the outermost function first."""
        assert self.program and self.profile
        chain = [self.program.addresses[name] for name in reversed(names)]
        rest = struct.pack(f"<{len(chain) + 2}Q", len(chain) + 1, CONTEXT_USER, *chain)
        for index in range(samples):
            self.add_sample(self.profile.id, PID, chain[0], self.now + after + 1 + index, rest)

    def rates(self, *gigabytes_a_second: float) -> None:
        """One interval, counted all the time."""
        length = self.interval_ns
        self.now += length
        for event, rate in zip(self.file.events, gigabytes_a_second):
            self.add_sample(event.id, -1, 0, self.now,
                            struct.pack("<IIQQQ", 28, 0, round(rate * length), length, length))


REQUESTERS = ("cpu", "dma", "c2c0", "c2c1", "cnvlink")
HOUR_FUNCTIONS = ["main", "spike", "half",
                  *(f"fairly::long<int>::function{n}" for n in range(3000))]
SPIKE_INTERVAL = 23456


def an_hour(path: Path, samples: int) -> Path:
    """Two sockets with 90 noisy rows, at 100 ms, with that many samples an interval.

    Each requester of each socket moves 9 to 11 GB/s, except in one interval, in which the CPUs
    of socket 0 move 300 GB/s, the others nothing, and only spike() runs. Half of all other samples
    are below half(). The region "step" is open for the first 40 ms of each interval.
    """
    chance = random.Random(1)
    recording = Traffic([("dram_total", socket, source) for socket in (0, 1)
                         for source in REQUESTERS], Program(path.with_name("hour"), HOUR_FUNCTIONS),
                        interval_ns=SECOND // 10, host="node")
    for index in range(29):
        recording.metric(f"other{index}", 0, [index % 5], [5 + index % 5])
    for socket in 0, 1:
        recording.capacity("dram_total", socket, 384 * GB)
    stacks = [chance.sample(HOUR_FUNCTIONS[3:], chance.randint(3, 12)) for _ in range(20000)]
    for index in range(36000):
        spike = index == SPIKE_INTERVAL
        for sample in range(samples):
            recording.stack(["main", "spike"] if spike else
                            ["main", *["half"] * (sample % 2), *chance.choice(stacks)],
                            after=sample)
        recording.region("step", *[GB // 2] * 10, stretches=[Stretch(0, SECOND // 25)])
        recording.rates(*([300.0] + [0.0] * 9
                          if spike else [chance.uniform(9, 11) for _ in range(10)]))
    return recording.write(path)
