# SPDX-License-Identifier: GPL-2.0-only
"""Time and memory of cspmu-report beside perf report, on generated recordings of a busy server."""

import os
import random
import subprocess
import sys
import tempfile
from array import array
from dataclasses import dataclass
from pathlib import Path

from perfdata_writer import USER, Record, Recording, Sample
from report_support import (BUILD, ENVIRONMENT, PLAIN, Argument, Binary, compile_subject, output,
                            perf)

SAMPLES, PROCESSES, COMMANDS = 5_000_000, 4000, 20
# Samples in a round, about what 144 CPUs deliver when their buffers are read.
ROUND = 50_000
WORDS = 5


def generate(path: Path, binaries: list[Binary], samples: int) -> None:
    """Samples in the functions of the binaries, a few of them hot, from processes in turn."""
    rng, recording = random.Random(1), Recording()
    recording.event("cycles", Sample.IP | Sample.TID | Sample.TIME | Sample.PERIOD)
    for pid in range(1, PROCESSES + 1):
        recording.comm(pid, f"service{pid % COMMANDS}")
        for binary in binaries:
            binary.map_into(recording, pid, data=False)
    functions = []
    for binary, table in zip(binaries, ("-S", "-SD")):
        lines = map(str.split, output("nm", table, binary.path).splitlines())
        functions += [(binary.base + int(f[0], 16), int(f[1], 16))
                      for f in lines if len(f) == 4 and f[2] == "T"]
    rng.shuffle(functions)
    weights = [1 / (rank + 1) for rank in range(len(functions))]

    rounds = [array("Q") for _ in range(10)]
    for words in rounds:
        for start, size in rng.choices(functions, weights, k=ROUND):
            pid = rng.randint(1, PROCESSES)
            words.extend((Record.SAMPLE | USER << 32 | 8 * WORDS << 48, start + rng.randrange(size),
                          pid << 32 | pid, 0, rng.randrange(100_000, 200_000)))
    opening, marker = b"".join(recording.records), recording.encode(Record.FINISHED_ROUND, b"")
    with path.open("wb") as file:
        file.write(recording.head(len(opening) + samples * 8 * WORDS + samples // ROUND * 8))
        file.write(opening)
        for index in range(samples // ROUND):
            words, first = rounds[index % len(rounds)], recording.time + (index + 1) * ROUND
            words[3::WORDS] = array("Q", range(first, first + ROUND))
            file.write(words.tobytes() + marker)
        file.write(recording.tail(file.tell()))


@dataclass(order=True)
class Cost:
    seconds: float
    megabytes: float
    rows: int


def measure(*command: Argument) -> Cost:
    """The better of two runs, by CPU time."""
    def once() -> Cost:
        result = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", *command], env=ENVIRONMENT,
                                capture_output=True, text=True, check=True)
        user, system, kilobytes = map(float, result.stderr.split()[-3:])
        rows = sum("%" in line for line in result.stdout.splitlines())
        return Cost(user + system, kilobytes / 1024, rows)

    return min(once() for _ in range(2))


def show(name: str, samples: int, cost: Cost) -> None:
    print(f"{name:<18}{samples:>12,}{cost.seconds:>9.2f}{cost.megabytes:>10.1f}{cost.rows:>8}",
          flush=True)


def main() -> int:
    libc = Path(os.path.realpath(output("gcc", "-print-file-name=libc.so.6").strip()))
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        path = Path(name) / "perf.data"
        binaries = [compile_subject(Path(name) / "subject"), Binary(libc, 0x7f00_0000_0000)]
        arguments: list[Argument] = ["-i", path, "--stdio", "-s", "comm,dso,sym"]
        print(f"{'-s comm,dso,sym':<18}{'samples':>12}{'CPU s':>9}{'peak MiB':>10}{'rows':>8}")
        generate(path, binaries, SAMPLES)
        ours, theirs = measure(PLAIN, *arguments), measure(perf(), "report", *arguments)
        show("perf report 7.3", SAMPLES, theirs)
        show("cspmu report", SAMPLES, ours)
        generate(path, binaries, 10 * SAMPLES)
        tenfold = measure(PLAIN, *arguments)
        show("cspmu report", 10 * SAMPLES, tenfold)
    print(f"{theirs.seconds / ours.seconds:.1f} times as fast as perf, in "
          f"{ours.megabytes / theirs.megabytes:.0%} of its memory; ten times the samples take "
          f"{tenfold.seconds / ours.seconds:.1f} times the time and "
          f"{tenfold.megabytes / ours.megabytes:.2f} times the memory")
    if ours.rows != theirs.rows:
        print("the two programs disagree about the number of rows", file=sys.stderr)
    return ours.rows != theirs.rows


if __name__ == "__main__":
    sys.exit(main())
