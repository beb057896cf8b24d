# SPDX-License-Identifier: GPL-2.0-only
"""Running marked jobs in a guest, and reading their regions' rows."""

import itertools
import shlex
from typing import Any

from cspmu_lab.channel import Job, Result
from cspmu_lab.guest import Guest
from stat_rows import Row, parse

LINE = 64
STAT = "cspmu stat -M dram_read --regions --json"
folders = itertools.count()


class Shell:
    """The guest, in a folder of the test's own."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self.folder = f"/tmp/test{next(folders)}"
        self.prefix = (f"mkdir -pm 777 {self.folder}; cd {self.folder}; "
                       "LD_LIBRARY_PATH=/lab:$LD_LIBRARY_PATH; ")

    def run(self, line: str, **options: Any) -> Result:
        return self.guest.run(self.prefix + line, **options)

    def start(self, line: str, **options: Any) -> Job:
        return self.guest.start(self.prefix + line, **options)

    def output(self, line: str) -> str:
        return self.guest.output(self.prefix + line)

    def measure(self, command: str, options: str = "") -> tuple[dict[str, Row], str]:
        """Run a command under stat; give its regions' rows, and what else it printed."""
        result = self.run(f"{STAT} {options} -- {command}")
        assert result.status == 0, result.stderr
        return regions(result.stdout), result.stderr


def marks(*steps: str) -> str:
    """A step without a colon may be several."""
    return shlex.join(["marks", *(word for step in steps
                                  for word in ([step] if ":" in step else step.split()))])


def regions(text: str) -> dict[str, Row]:
    rows = [row for row in parse(text) if row.get("region") is not None]
    return {row["region"]: row for row in rows if row.get("summary") or not any(
        other.get("summary") for other in rows)}


def lines(rows: dict[str, Row]) -> dict[str, tuple[int, float]]:
    """For each region, its calls and the lines of DRAM that it read."""
    return {name: (row["calls"], row["bytes"] / LINE) for name, row in rows.items()}


def left_open(rows: dict[str, Row]) -> set[str]:
    return {name for name, row in rows.items() if row["left_open"]}
