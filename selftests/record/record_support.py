# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of recordings share: asking real perf, and writing recordings by the manual."""

import re
import struct
from collections import defaultdict
from pathlib import Path
from typing import Literal, Optional, Sequence

from perfdata_writer import Event, Recording, Sample
from report_support import output, perf

PERFS = ("6.1", "7.3")
FEATURE = 240
START = 1000 * 10**9
SECOND = 10**9
FIELDS = Sample.IDENTIFIER | Sample.IP | Sample.TID | Sample.TIME | Sample.CPU | Sample.PERIOD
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


class Made:
    """A recording that follows Documentation/recording-format.rst, and no code of the recorder.

    Each of `bandwidths` is a metric, a socket and a device (or None), with one event of its own.
    """

    def __init__(self, bandwidths: Sequence[tuple[str, int, Optional[str]]], *, raw: bool = False,
                 by: int = 1, interval_ns: int = SECOND, confirmed: bool = True,
                 order: Literal["little", "big"] = "little") -> None:
        self.file = Recording(order=order)
        self.version, self.finished, self.interval_ns, self.now = 1, 1, interval_ns, 0
        self.profile: Optional[Event] = None
        self.counted = len(bandwidths)
        self.links = [] if raw else [0] * len(bandwidths)
        metrics = list(dict.fromkeys(metric for metric, _, _ in bandwidths))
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

    def interval(self, *counts: "int | Count", length: Optional[int] = None) -> None:
        """A bare count was counted all the time."""
        length = length or self.interval_ns
        self.now += length
        for event, count in zip(self.file.events, counts):
            full = (count, length, length) if isinstance(count, int) else count
            self.file.sample(event, -1, time=START + self.now, period=full[0],
                             raw=self.file.pack("IQQQ", 0, *full))

    def run(self, pid: int, name: str, samples: int) -> None:
        """Samples of a process, at different addresses, in the interval that is added next."""
        self.profile = self.profile or self.file.event("cpu-clock", FIELDS, type=1)
        self.file.comm(pid, name, time=0)
        for index in range(samples):
            self.file.sample(self.profile, pid, 0x1000 + index, time=START + self.now + 1 + index)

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
