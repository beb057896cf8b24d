# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of recordings share: asking real perf, and writing recordings by the manual."""

import re
import struct
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Optional, Sequence

from perfdata_writer import Event, Feature, Recording, Sample
from report_support import output, perf

PERFS = ("6.1", "7.3")
FEATURE = 240
START = 1000 * 10**9
SECOND = 10**9
FIELDS = Sample.IDENTIFIER | Sample.IP | Sample.TID | Sample.TIME | Sample.CPU | Sample.PERIOD
# The wall clock at START, unless a test chooses another: 2026-01-01 00:00:00 UTC.
UNIX_START = 1_767_225_600 * SECOND
CLOCK_DATA, EXTENSION = 29, 65
BY_OPTION, BY_FILE, BY_FIRMWARE = range(3)
# count, enabled_ns, running_ns
Count = tuple[int, int, int]


def perf_series(path: Path, version: str) -> dict[str, list[int]]:
    """The periods of each event's samples in order, as perf script shows them."""
    series: dict[str, list[int]] = defaultdict(list)
    for line in output(perf(version), "script", "-i", path, "-F", "period,event").splitlines():
        period, event = line.split()
        series[event.removesuffix(":")].append(int(period))
    return series


def perf_totals(path: Path, version: str) -> dict[str, int]:
    text = output(perf(version), "report", "-i", path, "--stdio")
    found = re.findall(r"of event '(.*)'\n# Event count \(approx\.\): (\d+)", text)
    return {event: int(total) for event, total in found}


def perf_header(path: Path, version: str) -> str:
    return output(perf(version), "report", "-i", path, "--header-only")


def word(text: str) -> str:
    return "".join(f"%{byte:02x}" for byte in text.encode())


@dataclass
class Stretch:
    """A time inside a region, in nanoseconds since the start of its interval."""

    start: int
    end: int
    # 0 if it continues the previous interval's, and above 1 if it stands for several.
    entries: int = 1
    # The time inside, where that is not all of it.
    inside: Optional[int] = None

    @property
    def inside_ns(self) -> int:
        return self.end - self.start if self.inside is None else self.inside


class Made:
    """A recording that follows the manual's page on the format, and no code of the recorder.

    Each of `bandwidths` is a metric, a socket and a device (or None), with one event of its own.
    `region`, `switch` and `run` describe the interval that is added next.
    """

    def __init__(self, bandwidths: Sequence[tuple[str, int, Optional[str]]], *, raw: bool = False,
                 by: int = 1, interval_ns: int = SECOND, confirmed: bool = True,
                 order: Literal["little", "big"] = "little", host: Optional[str] = None,
                 unix_start: int = UNIX_START) -> None:
        """Only a recording with a `host` has a wall clock."""
        self.file = Recording(order=order)
        if host is not None:
            self.file.features[Feature.HOSTNAME] = self.file.string(host)
            self.file.features[CLOCK_DATA] = self.file.pack("IIQQ", 1, 1, unix_start, START)
        self.version, self.finished, self.interval_ns, self.now = 1, 1, interval_ns, 0
        self.profile: Optional[Event] = None
        self.counted = len(bandwidths)
        self.links = [] if raw else [0] * len(bandwidths)
        self.metrics = metrics = list(dict.fromkeys(metric for metric, _, _ in bandwidths))
        self.plan = [f"cspmu-plan 1 {by:x}"]
        for index, (metric, socket, _) in enumerate(bandwidths):
            self.plan += [f"pmu pmu_{index} {20 + index:x} {socket + 1:x}",
                          f"event {index:x} 1 7 0 0 {word(f'pmu_{index}/{metric}/')} -"]
            self.file.event(f"pmu_{index}/{metric}/", FIELDS | Sample.RAW, type=20 + index,
                            config=7)
        if not raw:
            self.plan += [f"metric {word(metric)} 0 1 {confirmed:d} 0 basis help"
                          for metric in metrics]
            self.plan += [f"probe {metrics.index(metric):x} {index:x} 0 "
                          f"{word(device) if device else '-'} - - - - 0 0"
                          for index, (metric, _, device) in enumerate(bandwidths)]
        self.plan.append("end")

    def capacity(self, metric: str, socket: int, rate: int, source: int = BY_FIRMWARE) -> None:
        self.plan.insert(-1, f"capacity {self.metrics.index(metric):x} {socket + 1:x} {rate:x} "
                             f"{source:x}")

    def extension(self, kind: int, data: bytes) -> None:
        body = b"CSPMUEXT" + self.file.pack("HHI", kind, 0, len(data)) + data
        self.file.record(EXTENSION, (body + bytes(-len(body) % 8)).ljust(72, b"\0"))

    def region(self, name: str, *counts: "int | Count", stretches: Sequence[Stretch] = (),
               calls: Optional[int] = None, left_open: bool = False, active: bool = False) -> None:
        """By default it is entered once, and lasts for one whole interval."""
        stretches = stretches or [Stretch(0, self.interval_ns)]
        inside, start = sum(each.inside_ns for each in stretches), START + self.now
        calls = sum(each.entries for each in stretches) if calls is None else calls
        self.extension(1, b"".join([
            self.file.pack("QQII", calls, inside, left_open | active << 1, len(stretches)),
            self.file.string(name),
            *(self.file.pack("QQQ", *((count, inside, inside) if isinstance(count, int) else count))
              for count in counts),
            *(self.file.pack("QQQQ", start + each.start, start + each.end, each.inside_ns,
                             each.entries) for each in stretches)]))

    def switch(self, counting: bool, after: int = 0) -> None:
        """Counting is enabled or disabled that many nanoseconds into the interval."""
        self.extension(2, self.file.pack("QQ", START + self.now + after, counting))

    def interval(self, *counts: "int | Count", length: Optional[int] = None) -> None:
        """A bare count was counted all the time."""
        length = length or self.interval_ns
        self.now += length
        for event, count in zip(self.file.events, counts):
            full = (count, length, length) if isinstance(count, int) else count
            self.file.sample(event, -1, time=START + self.now, period=full[0],
                             raw=self.file.pack("IQQQ", 0, *full))

    def run(self, pid: int, name: str, samples: int, after: int = 0) -> None:
        """Samples of a process, at different addresses, from `after` nanoseconds on."""
        self.profile = self.profile or self.file.event("cpu-clock", FIELDS, type=1)
        self.file.comm(pid, name, time=0)
        for index in range(samples):
            self.file.sample(self.profile, pid, 0x1000 + index,
                             time=START + self.now + after + 1 + index)

    def write(self, path: Path) -> Path:
        head = self.file.pack(f"IIQQQ{len(self.links)}Q", self.version, len(self.links),
                              self.interval_ns, START, self.finished, *self.links)
        self.file.features[FEATURE] = head + self.file.string("\n".join(self.plan) + "\n")
        return self.file.write(path)


def feature_offset(data: bytes) -> int:
    """Where the description of the counts is in a little-endian file from the recorder."""
    bits = int.from_bytes(data[112:144], "little")
    before = bin(bits & (1 << FEATURE) - 1).count("1")
    return int(struct.unpack_from("<Q", data, 144 + 16 * before)[0])
