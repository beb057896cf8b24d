# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of the views of counts share."""

import json
from pathlib import Path
from typing import Any, Optional, Sequence

from record_support import SECOND, UNIX_START, Made, Stretch
from report_support import Argument, Row, report

GB = 10**9
DRAM: list[tuple[str, int, Optional[str]]] = [("dram_total", 0, None)]
TWO_SOCKETS: list[tuple[str, int, Optional[str]]] = [("dram_total", 0, None),
                                                     ("dram_total", 1, None)]
ODD_NAMES = ["ns::solve", "a.b", "x>y", "f<int>", "[0]*", " padded ", "1,2", "größe", "50%",
             "=cmd\x1b[2J\"\n;"]


def pick(found: Sequence[Row], *keys: str) -> list[tuple[Any, ...]]:
    return [tuple(row[key] for key in keys) for row in found]


def json_rows(*arguments: Argument, status: int = 0) -> list[Row]:
    text = report("--json", *arguments, status=status).stdout
    return [json.loads(line) for line in text.split("\n") if line]


def solver(seconds: int = 2, rate: int = 300 * GB, name: str = "solve", host: str = "n1",
           unix_start: int = UNIX_START) -> Made:
    """A second of set-up at 10 GB/s, then a region of some seconds, on a socket of 400 GB/s."""
    made = Made(DRAM, host=host, unix_start=unix_start)
    made.capacity("dram_total", 0, 400 * GB)
    made.interval(10 * GB)
    for second in range(seconds):
        made.region(name, rate, stretches=[Stretch(0, SECOND, entries=not second)],
                    active=second + 1 < seconds)
        made.interval(rate)
    return made


def job(folder: Path, *recordings: Made) -> list[Path]:
    return [made.write(folder / f"run.{index}.data") for index, made in enumerate(recordings)]
