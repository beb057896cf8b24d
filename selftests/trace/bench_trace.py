# SPDX-License-Identifier: GPL-2.0-only
"""Decode a real ETMv4 trace, repeated, with cspmu-report, perf and OpenCSD alone."""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from report_support import BUILD, ENVIRONMENT, PLAIN, Argument, perf
from trace_snapshots import Snapshot

COPIES = 8
# The total of OpenCSD's packet lister for one copy.
INSTRUCTIONS = 7_581_461


@dataclass
class Run:
    cpu: float
    wall: float
    peak_kib: int
    output: str


def measure(command: Sequence[Argument], repeats: int = 3) -> Run:
    """The best of a few runs. GNU time starts the command, so its peak memory is its own."""
    runs = []
    for _ in range(repeats):
        result = subprocess.run(["/usr/bin/time", "-f", "%U %S %e %M", *command], env=ENVIRONMENT,
                                stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                check=True)
        user, system, wall, peak = map(float, result.stderr.splitlines()[-1].split())
        runs.append(Run(user + system, wall, int(peak), result.stdout))
    return min(runs, key=lambda run: run.cpu)


def bare_command(snapshot: Snapshot, folder: Path) -> list[Argument]:
    (folder / "trace").write_bytes(snapshot.data)
    config, _, *registers = snapshot.units[0][1][:5]
    command: list[Argument] = [BUILD / "bare-decoder", folder / "trace", str(COPIES), str(config),
                               *map(str, registers),
                               ",".join(str(unit[1][1]) for unit in snapshot.units)]
    for start, code in snapshot.images.items():
        (folder / f"{start:x}").write_bytes(code)
        command += [str(start), folder / f"{start:x}"]
    return command


def total(run: Run, member: str) -> int:
    return sum(json.loads(line)[member] for line in run.output.splitlines())


def main(folder: Path) -> int:
    snapshot = Snapshot("bugfix-exact-match")
    path = snapshot.wrap(folder, [snapshot.data] * COPIES)
    ours: list[Argument] = [PLAIN, "-i", path, "--json"]
    runs = {
        "cspmu report -s sym": measure([*ours, "-s", "sym"]),
        "cspmu report --total-cycles": measure([*ours, "--total-cycles"]),
        "OpenCSD, empty callback": measure(bare_command(snapshot, folder)),
        "perf report --itrace=i1i": measure([perf(), "report", "-i", path, "--itrace=i1i",
                                             "--stdio", "-n", "-s", "sym"], repeats=1),
    }
    symbols, blocks, bare, peer = runs.values()
    totals = [total(symbols, "samples"), total(blocks, "instructions"), int(bare.output),
              sum(map(int, re.findall(r"^ +\S+% +(\d+)", peer.output, re.M)))]
    snapshot.wrap(folder, [snapshot.data] * COPIES * 10)
    longer = runs["cspmu report -s sym, 10 times the trace"] = measure([*ours, "-s", "sym"], 1)

    print(f"{COPIES * INSTRUCTIONS:,} instructions, {len(os.sched_getaffinity(0))} CPUs")
    print(f"{'':40}{'CPU s':>8}{'wall s':>8}{'peak MiB':>10}")
    for name, run in runs.items():
        print(f"{name:40}{run.cpu:8.2f}{run.wall:8.2f}{run.peak_kib / 1024:10.1f}")
    checks = {
        f"the same instructions in all four: {totals}": set(totals) == {COPIES * INSTRUCTIONS},
        f"{peer.cpu / symbols.cpu:.1f} times as fast as perf in CPU time (at least 5)":
            peer.cpu >= 5 * symbols.cpu,
        f"{symbols.cpu / bare.cpu:.2f} times OpenCSD's CPU time (at most 1.5)":
            symbols.cpu <= 1.5 * bare.cpu,
        f"{longer.peak_kib / symbols.peak_kib:.2f} times the memory for 10 times the trace":
            longer.peak_kib <= 1.2 * symbols.peak_kib,
    }
    for text, met in checks.items():
        print("ok    " if met else "MISSED", text)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
