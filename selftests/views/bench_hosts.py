# SPDX-License-Identifier: GPL-2.0-only
"""Time and memory of cspmu report on ten-minute recordings of many hosts: bench_hosts [HOSTS]."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from record_support import SECOND, Made, Stretch
from report_support import BUILD, ENVIRONMENT, PLAIN

# Ten minutes at the default interval.
INTERVAL, INTERVALS = SECOND // 10, 6000
METRICS = ["dram_total", "dram_read", "dram_write", *(f"dram_from_{n}" for n in range(18))]
SOCKETS = 2
REGIONS = ["assemble", "solve", "exchange", "output"]
BYTES = 1_000_000
MOST_MIB = 200
# How much longer than in proportion ten times the hosts may take.
MOST_GROWTH = 1.5


def write_recording(path: Path) -> Path:
    """Each interval is in the region "step", and in one of the others.

    It names no host, so the report takes each hard link to it for a host of its own.
    """
    made = Made([(metric, socket, None) for metric in METRICS for socket in range(SOCKETS)],
                interval_ns=INTERVAL, host="")
    for socket in range(SOCKETS):
        made.capacity("dram_total", socket, 384 * 10**9)
    counts = [BYTES] * made.counted
    for index in range(INTERVALS):
        made.region("step", *counts)
        made.region(REGIONS[index % len(REGIONS)], *counts,
                    stretches=[Stretch(1000, INTERVAL // 2)])
        made.interval(*counts)
    return made.write(path)


@dataclass
class Cost:
    hosts: int
    seconds: float
    mebibytes: float
    output: str


def measure(paths: list[Path], *options: str) -> Cost:
    result = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", PLAIN, *options, *paths],
                            env=ENVIRONMENT, capture_output=True, text=True, check=True)
    user, system, kibibytes = map(float, result.stderr.split()[-3:])
    return Cost(len(paths), user + system, kibibytes / 1024, result.stdout)


def has_right_totals(cost: Cost) -> bool:
    totals = [(row["hosts"], row["bytes"]) for row in map(json.loads, cost.output.splitlines())
              if row["total"] and row["metric"] == "dram_total" and row["region"] in (None, "step")]
    return totals == [(cost.hosts, cost.hosts * SOCKETS * INTERVALS * BYTES)] * 2


def main() -> int:
    hosts = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        recording = write_recording(Path(name) / "recording")
        size = recording.stat().st_size
        paths = [Path(name) / f"run.{index:05}.data" for index in range(hosts)]
        for path in paths:
            path.hardlink_to(recording)
        few, many = measure(paths[:max(hosts // 10, 2)], "--json"), measure(paths, "--json")
        table = measure(paths)
    print(f"{'recordings':>10}{'GB':>8}  {'output':<8}{'CPU s':>8}{'peak MiB':>10}")
    for form, cost in ("JSON", few), ("JSON", many), ("table", table):
        print(f"{cost.hosts:>10,}{cost.hosts * size / 1e9:>8.2f}  {form:<8}{cost.seconds:>8.2f}"
              f"{cost.mebibytes:>10.1f}")
    scale, growth = many.hosts / few.hosts, many.seconds / few.seconds
    print(f"{scale:g} times the recordings take {growth:.1f} times the time")
    faults = [text for failed, text in (
        (growth > MOST_GROWTH * scale, "the time is not linear"),
        (max(many.mebibytes, table.mebibytes) >= MOST_MIB, f"it needs {MOST_MIB} MiB or more"),
        (not has_right_totals(many), "the totals are wrong")) if failed]
    for fault in faults:
        print(f"FAILED: {fault}", file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
