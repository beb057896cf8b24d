# SPDX-License-Identifier: GPL-2.0-only
"""Running cspmu export in the lab, and reading its file."""

import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from cspmu_lab.channel import Result
from cspmu_lab.guest import Guest

T = TypeVar("T")
Samples = dict[str, float]

ELAPSED = "cspmu_elapsed_seconds_total"
# Four lanes of 32 GT/s, with 128 bits in every 130.
NVME_LINK = 4 * 32e9 * 128 / 130 / 8


def parse(text: str) -> Samples:
    lines = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    samples = {key: float(value) for key, value in lines}
    assert len(samples) == len(lines), "a series is there twice"
    assert text.endswith("\n") and lines[-1][0] == ELAPSED, "the file is not whole"
    return samples


def eventually(attempt: Callable[[], T]) -> T:
    """What attempt() returns once its assertions hold. A busy host can spoil any one interval."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return attempt()
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.2)


class Exporter:
    def __init__(self, guest: Guest, path: str | Path, options: str) -> None:
        self.guest, self.path, self.stopped = guest, str(path), False
        self.job = guest.start(f"echo pid $$ .; exec cspmu export -o {path} {options}")
        self.job.wait_for(".")
        self.pid = int(self.job.stdout.split()[1])

    def text(self) -> str:
        result = self.guest.run(["cat", self.path])
        assert result.status == 0, self.job.stderr
        return result.stdout

    def fresh(self) -> Samples:
        """The samples of an interval that began after this call."""
        samples = eventually(lambda: parse(self.text()))
        for _ in range(2):
            def newer() -> Samples:
                assert (now := parse(self.text()))[ELAPSED] > samples[ELAPSED], self.job.stderr
                return now
            samples = eventually(newer)
        return samples

    def stop(self, number: int = signal.SIGTERM) -> Result:
        self.stopped = True
        self.job.signal(number)
        return self.job.wait()
