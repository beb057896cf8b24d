# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of call graphs share: the stacks of programs/calls.c, and perf's view of them."""

import re
from collections import Counter
from pathlib import Path

from report_support import HERE, Argument, output, perf, report, rows

CALLS = HERE / "programs/calls.c"
FUNCTIONS = ("main", "solve", "output", "descend", "finish", "leaf")
Stack = tuple[str, ...]

# Where calls.c spends its time, as its source says.
BY_CONSTRUCTION: set[Stack] = {
    ("main", "solve"), ("main", "solve", "leaf"), ("main", "output", "leaf"),
    ("main", *["descend"] * 5, "leaf"), ("main", "conclude", "finish", "leaf")}
WITH_INLINED: set[Stack] = {stack for stack in BY_CONSTRUCTION if "solve" not in stack} | {
    ("main", "solve", "sweep", "dot"), ("main", "solve", "sweep", "leaf")}


def folded(path: Path, *options: Argument) -> Counter[Stack]:
    """The samples of each line of --folded, which starts with the command."""
    lines = [line.rsplit(" ", 1) for line in
             report("-i", path, "--folded", *options).stdout.splitlines()]
    assert len(dict(lines)) == len(lines)
    return Counter({tuple(frames.split(";")): int(samples) for frames, samples in lines})


def stacks_of_perf(path: Path, *options: Argument, version: str = "7.3") -> Counter[Stack]:
    """The same from perf script, without the command."""
    found: Counter[Stack] = Counter()
    text = output(perf(version), "script", "-i", path, "-F", "ip,sym", *options)
    for chain in text.split("\n\n"):
        names = re.findall(r"^\s*[0-9a-f]+ (\S+)", chain, re.M)[::-1]
        # perf looks up the return address itself, which for this call lies in the next function.
        if "finish" in names[1:]:
            names[names.index("finish") - 1] = "conclude"
        found[tuple(names)] += bool(names)
    return +found


def from_main(stacks: Counter[Stack]) -> Counter[Stack]:
    """Those that end in the functions of calls.c, from main() on."""
    kept: Counter[Stack] = Counter()
    for stack, samples in stacks.items():
        if "main" in stack and stack[-1] in (*FUNCTIONS, "sweep", "dot"):
            kept[stack[stack.index("main"):]] += samples
    return kept


def usual(stacks: Counter[Stack]) -> set[Stack]:
    """Those with at least 3% of the samples, which must together have nearly all."""
    total = sum(stacks.values())
    kept = {stack: samples for stack, samples in stacks.items() if samples >= total * 0.03}
    assert sum(kept.values()) >= total * 0.95, stacks
    return set(kept)


def differing(ours: Counter[Stack], theirs: Counter[Stack]) -> float:
    """The share of the samples whose stacks differ."""
    return max(sum((ours - theirs).values()), sum((theirs - ours).values())) / sum(theirs.values())


def shares(path: Path, *options: Argument) -> dict[str, tuple[float, float]]:
    """The percentages Children and Self of the functions of calls.c."""
    return {row["sym"]: (row["children_percent"], row["percent"])
            for row in rows(path, "-s", "sym", "--children", *options) if row["sym"] in FUNCTIONS}


def shares_of_perf(path: Path, *options: Argument) -> dict[str, tuple[float, float]]:
    text = output(perf(), "report", "-i", path, "--stdio", "--children", "-s", "sym", "-g", "none",
                  "--no-inline", *options)
    return {name: (float(children), float(own)) for children, own, name
            in re.findall(r"^ *([\d.]+)% +([\d.]+)% +\[\.\] (\S+)", text, re.M)
            if name in FUNCTIONS}
