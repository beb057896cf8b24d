# SPDX-License-Identifier: GPL-2.0-only
"""Time and memory of a histogram beside perf report, on a real recording and on generated ones."""

import os
import random
import sys
import tempfile
from array import array
from pathlib import Path

from beside_perf import Limits, measure, record, show, show_heading
from perfdata_writer import USER, Record, Recording, Sample
from report_support import BUILD, HERE, PLAIN, Argument, Binary, compile_subject, output, perf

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


def histogram(path: Path) -> list[Argument]:
    return ["-i", path, "--stdio", "-s", "comm,dso,sym"]


def short_processes(folder: Path, limits: Limits) -> None:
    path = folder / "real.data"
    show_heading("short processes")
    # A sample has 32 bytes, and the processes' other records add up to half as much.
    samples = record(path, "-e", "cpu-clock", "--", HERE / "programs/short-jobs", path,
                     str(SAMPLES * 48))
    limits.require(samples >= SAMPLES * 0.95, f"only {samples:,} samples were recorded")
    theirs = measure(perf(), "report", *histogram(path), runs=2)
    ours = measure(PLAIN, *histogram(path), runs=5)
    show("perf report 7.3", samples, theirs)
    show("cspmu report", samples, ours)
    limits.compare(theirs.elapsed / ours.elapsed, 10, ours.megabytes / theirs.megabytes, 0.5)
    # The two divide a few addresses that have no symbol differently.
    limits.require(abs(ours.rows - theirs.rows) <= theirs.rows // 100,
                   "the rows differ from perf's")


def busy_server(folder: Path, limits: Limits) -> None:
    libc = Path(os.path.realpath(output("gcc", "-print-file-name=libc.so.6").strip()))
    binaries = [compile_subject(folder / "subject"), Binary(libc, 0x7f00_0000_0000)]
    path = folder / "generated.data"
    show_heading("busy server")
    generate(path, binaries, SAMPLES)
    theirs = measure(perf(), "report", *histogram(path), runs=1)
    ours = measure(PLAIN, *histogram(path), runs=3)
    show("perf report 7.3", SAMPLES, theirs)
    show("cspmu report", SAMPLES, ours)
    generate(path, binaries, 10 * SAMPLES)
    tenfold = measure(PLAIN, *histogram(path), runs=2)
    show("cspmu report", 10 * SAMPLES, tenfold)
    limits.compare(theirs.elapsed / ours.elapsed, 4, ours.megabytes / theirs.megabytes, 0.5)
    print(f"ten times the samples take {tenfold.elapsed / ours.elapsed:.1f} times the time and "
          f"{tenfold.megabytes / ours.megabytes:.2f} times the memory")
    limits.require(tenfold.megabytes <= ours.megabytes * 1.1, "memory grows with the samples")
    limits.require(ours.rows == theirs.rows, "the rows differ from perf's")


def main() -> int:
    limits = Limits()
    for benchmark in (short_processes, busy_server):
        with tempfile.TemporaryDirectory(dir=BUILD) as name:
            benchmark(Path(name), limits)
    return limits.missed


if __name__ == "__main__":
    sys.exit(main())
