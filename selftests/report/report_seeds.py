# SPDX-License-Identifier: GPL-2.0-only
"""Small recordings to damage: report_seeds.py FOLDER writes the fuzzer's first inputs."""

import sys
from pathlib import Path
from typing import Literal

from perfdata_writer import (KERNEL, READ_GROUP, READ_ID, Branch, Record, Recording, Sample, padded)


def simple() -> Recording:
    """Ten samples of one process."""
    recording = Recording()
    event = recording.event("cycles")
    recording.comm(10, "maker")
    recording.mmap(10, 0x1000, 0x1000, "/nonexistent/maker")
    for _ in range(10):
        recording.sample(event, 10, 0x1010)
    return recording


def rich(order: Literal["little", "big"] = "little") -> Recording:
    """One of everything that the reader looks into."""
    recording = Recording(order)
    plain = recording.event("cycles")
    full = recording.event("all", (1 << 25) - 1 & ~Sample.WEIGHT, registers=5,
                           read_format=READ_ID | READ_GROUP)
    recording.topology([0, 1])
    recording.pmu_mappings({"cpu": 4})
    recording.pmu_caps({"cpu": {"branches": "32"}, "uncore": {"width": "48"}})
    recording.build_id("/nonexistent/maker", bytes(range(20)))
    recording.mmap(-1, 1 << 63, 1 << 20, "[kernel.kallsyms]_text", build_id=b"\1" * 20)
    recording.side_record(Record.KSYMBOL, recording.pack("QIHH", 3 << 62, 64, 1, 0)
                          + padded("bpf_prog"), KERNEL)
    recording.comm(10, "maker")
    recording.mmap(10, 0x1000, 0x1000, "/nonexistent/maker")
    recording.fork(11, 10)
    recording.cgroup(5, "/web")
    recording.cgroup_namespace(10, 4, 9)
    recording.sample(plain, 10, 0x1010)
    recording.sample(full, 11, 0x1020, read=[1, 50, full.id], callchain=[0x1020, 0x1030],
                     raw=b"data", branches=[Branch(0x1010, 0x1020, 3)] * 2)
    return recording


def seeds(folder: Path) -> None:
    recordings = [simple(), rich(), rich("big"), rich(), rich()]
    recordings[1].auxtrace(b"trace")
    recordings[3].compress(Record.COMPRESSED, piece=100)
    recordings[4].compress(Record.COMPRESSED2)
    folder.mkdir(parents=True, exist_ok=True)
    for index, recording in enumerate(recordings):
        recording.write(folder / f"file{index}")
        recording.write(folder / f"pipe{index}", pipe=True)


if __name__ == "__main__":
    seeds(Path(sys.argv[1]))
