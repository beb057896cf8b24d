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


def check_for_leaks(guest: Guest) -> None:
    """On the sanitizer kernel, unload the module and fail if kmemleak then finds anything."""
    if guest.options.kernel != "sanitizer":
        return
    # An object is reported once it is five seconds old and unchanged between two scans.
    leaks = guest.output("rmmod cspmu && sleep 6 && cd /sys/kernel/debug && echo scan >kmemleak && "
                         "echo scan >kmemleak && cat kmemleak", timeout=TIMEOUT)
    assert not leaks, leaks
