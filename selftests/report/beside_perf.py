# SPDX-License-Identifier: GPL-2.0-only
"""What the benchmarks of cspmu-report share: recording with perf, measuring, and judging."""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from report_support import ENVIRONMENT, PLAIN, Argument, output, perf


@dataclass(order=True)
class Cost:
    elapsed: float
    cpu: float
    megabytes: float
    # The lines of the table, without any call graphs.
    lines: list[str] = field(repr=False)

    @property
    def rows(self) -> int:
        return len(self.lines)


def record(path: Path, *arguments: Argument, period_ns: int = 10_000) -> int:
    """Sample on a timer, and return the number of samples."""
    output(perf(), "record", "-N", "-c", str(period_ns), "-m", "8M", "-o", path, *arguments)
    return int(json.loads(output(PLAIN, "--stats", "--json", path))["samples"])


def measure(*command: Argument, runs: int) -> Cost:
    """The run with the least elapsed time. It writes to a file, so that no reader holds it up."""
    def once() -> Cost:
        with tempfile.TemporaryFile("w+", errors="replace") as table:
            start = time.monotonic()
            result = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", *command], env=ENVIRONMENT,
                                    stdin=subprocess.DEVNULL, stdout=table, stderr=subprocess.PIPE,
                                    text=True, check=True)
            elapsed = time.monotonic() - start
            user, system, kilobytes = map(float, result.stderr.split()[-3:])
            table.seek(0)
            return Cost(elapsed, user + system, kilobytes / 1024,
                        [line for line in table if "% " in line and "] " in line])

    return min(once() for _ in range(runs))


def show_heading(title: str) -> None:
    print(f"\n{title:<18}{'samples':>12}{'elapsed s':>11}{'CPU s':>9}{'peak MiB':>10}{'rows':>8}",
          flush=True)


def show(name: str, samples: int, cost: Cost) -> None:
    print(f"{name:<18}{samples:>12,}{cost.elapsed:>11.2f}{cost.cpu:>9.2f}{cost.megabytes:>10.1f}"
          f"{cost.rows:>8}", flush=True)


class Limits:
    """Remembers whether any was missed, so that the benchmark still runs to its end."""

    missed = False

    def require(self, met: bool, complaint: str) -> None:
        if not met:
            print(f"FAILED: {complaint}", file=sys.stderr, flush=True)
            self.missed = True

    def compare(self, speed: float, least_speed: float, memory: float, most_memory: float) -> None:
        print(f"{speed:.1f} times as fast as perf (at least {least_speed}), in {memory:.0%} of its "
              f"memory (at most {most_memory:.0%})", flush=True)
        self.require(speed >= least_speed, "too slow")
        self.require(memory <= most_memory, "too much memory")
