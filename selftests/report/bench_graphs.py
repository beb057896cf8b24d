# SPDX-License-Identifier: GPL-2.0-only
"""Time and memory of call graphs beside perf report --children, on real recordings."""

import re
import sys
import tempfile
from pathlib import Path

from beside_perf import Cost, Limits, measure, record, show, show_heading
from report_support import BUILD, HERE, PLAIN, Argument, output, perf

SAMPLES = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
# For each way of recording: the compiler's flag, and a little more than the bytes of a sample.
WAYS = {"fp": ("-fno-omit-frame-pointer", 180), "dwarf,1024": ("-fomit-frame-pointer", 1260)}


def inclusive_shares(cost: Cost) -> dict[str, float]:
    found = (re.match(r" *([\d.]+)%.*\] (step\d+|main)\s*$", line) for line in cost.lines)
    return {match[2]: float(match[1]) for match in found if match}


def compare(folder: Path, way: str, limits: Limits) -> None:
    flag, sample_size = WAYS[way]
    program, path = folder / "tangle", folder / "perf.data"
    show_heading(way)
    output("gcc", "-O2", "-g", flag, "-o", program, HERE / "programs/tangle.c")
    samples = record(path, "-e", "cpu-clock:u", "--call-graph", way, "--", program, path,
                     str(SAMPLES * sample_size), period_ns=20_000)
    limits.require(samples >= SAMPLES * 0.95, f"only {samples:,} samples were recorded")
    # Both draw the graphs. perf would also look for inlined functions, which costs it more.
    options: list[Argument] = ["-i", path, "--children", "--stdio", "--no-inline"]
    theirs = measure(perf(), "report", *options, runs=1)
    ours = measure(PLAIN, *options, "-g", runs=3)
    show("perf report 7.3", samples, theirs)
    show("cspmu report", samples, ours)
    limits.compare(theirs.elapsed / ours.elapsed, 10, ours.megabytes / theirs.megabytes, 0.5)
    expected, found = inclusive_shares(theirs), inclusive_shares(ours)
    # perf gives up unwinding a few stacks, such as those taken in an epilogue.
    limits.require(len(expected) == 65 and all(abs(found.get(name, -9) - share) <= 1
                                               for name, share in expected.items()),
                   "the functions' shares differ from perf's")


def main() -> int:
    limits = Limits()
    for way in WAYS:
        with tempfile.TemporaryDirectory(dir=BUILD) as name:
            compare(Path(name), way, limits)
    return limits.missed


if __name__ == "__main__":
    sys.exit(main())
