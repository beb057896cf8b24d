# SPDX-License-Identifier: GPL-2.0-only
"""Run the driver's kselftests in a guest."""

import re
from pathlib import Path

from cspmu_lab.guest import Guest

TIMEOUT = 1800


def run(guest: Guest, build: Path, program: str, runner: bool = False, **settings: int) -> str:
    """Fail unless the program ran tests and passed them all. Return what it printed.

    The kernel's runner starts some thirty processes of its own, which is slow under emulation.
    """
    variables = " ".join(f"CSPMU_{name.upper()}={value}" for name, value in settings.items())
    command = f"../run_kselftest.sh -t cspmu:{program}" if runner else f"./{program}"
    # From a copy in the guest's memory, as the shared checkout is slow.
    result = guest.run(f"[ -d /tmp/kselftest ] || cp -R {build}/arm64/kselftest /tmp; "
                       f"cd /tmp/kselftest/cspmu && {variables} {command}",
                       timeout=TIMEOUT + settings.get("stress_seconds", 0))
    lines = (line.removeprefix("# ") for line in (result.stdout + result.stderr).splitlines())
    report = "\n".join(line for line in lines if not line.startswith("ok ") or "SKIP" in line)
    totals = re.search(r"^(?:# )?Totals: pass:(\d+) fail:0 xfail:0 xpass:0 skip:0", report, re.M)
    assert totals and int(totals[1]) > 0 and "not ok" not in report and not result.status, report
    return report


class Unsuited:
    """The tests that found no PMU to run on, for each program and board."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _file(self, program: str, board: str) -> Path:
        return self.folder / f"unsuited-{program}-{board}"

    def record(self, program: str, board: str, report: str) -> None:
        partial = self._file(program, board).with_suffix(".partial")
        partial.write_text(" ".join(re.findall(r"no PMU here suits (\w+)$", report, re.M)))
        partial.rename(self._file(program, board))

    def everywhere(self, program: str, boards: list[str]) -> set[str]:
        """Name those that ran on none of the boards, once all of them have been recorded."""
        files = [self._file(program, board) for board in boards]
        if not all(file.exists() for file in files):
            return set()
        return set.intersection(*(set(file.read_text().split()) for file in files))


def check_for_leaks(guest: Guest) -> None:
    """On the sanitizer kernel, unload the module and fail if kmemleak then finds anything."""
    if guest.options.kernel != "sanitizer":
        return
    # An object is reported once it is five seconds old and unchanged between two scans.
    leaks = guest.output("rmmod cspmu && sleep 6 && cd /sys/kernel/debug && echo scan >kmemleak && "
                         "echo scan >kmemleak && cat kmemleak", timeout=TIMEOUT)
    assert not leaks, leaks
