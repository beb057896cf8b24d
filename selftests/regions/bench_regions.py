# SPDX-License-Identifier: GPL-2.0-only
"""What a region marker costs: on this machine when nothing measures, and in an emulated GH200."""

import argparse
import os
import subprocess
from pathlib import Path

from cspmu_lab.cache import CHECKOUT
from cspmu_lab.guest import Guest

BUILD = Path(os.environ.get("CSPMU_BUILD", CHECKOUT / "build"))
COST = "selftests/regions/cost"
ONE_GROUP = "-e nvidia_scf_pmu_0/cmem_rd_data/"
PROGRAMS = ["cspmu", BUILD / "arm64" / COST, BUILD / "arm64/selftests/regions/marks"]


def show(what: str, value: float, unit: str, limit: float) -> bool:
    print(f"{what:<68} {value:>8.2f} {unit:<5} {limit:>6g}{'' if value <= limit else '  MISSED'}",
          flush=True)
    return value <= limit


def idle_ns() -> float:
    """The least of some runs, through the shared library."""
    return min(float(subprocess.check_output([BUILD / COST, "100000000"],
                                             env={"LD_LIBRARY_PATH": str(BUILD)}))
               for _ in range(5))


def system_calls(guest: Guest, steps: str) -> int:
    """Without munmap(), which the loader calls more or less often by chance."""
    return int(guest.output(guest.into_memory(*PROGRAMS) +
                            f"strace -e '!munmap' -o /tmp/calls marks {steps} && "
                            "wc -l </tmp/calls"))


def measured(guest: Guest, request: str, pairs: int) -> tuple[list[float], int]:
    """Return what the program prints, and the peak KiB of cspmu."""
    *figures, peak = guest.output(
        guest.into_memory(*PROGRAMS) +
        f"cspmu stat {request} --regions -I 100 -o /dev/null -- sh -c "
        f"'cost {pairs} && awk \"/VmHWM/ {{print \\$2}}\" /proc/$PPID/status'",
        timeout=3600).split()
    return [float(figure) for figure in figures], int(peak)


def against_reads(guest: Guest, name: str, request: str) -> bool:
    (call, reads, groups, *_), _ = measured(guest, request, 2000)
    return show(f"{name}, {groups:.0f} group(s): {call:.0f} ns against {reads:.0f} of reads",
                call / reads, "times", 1.5)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000, help="of the long run")
    calls = parser.parse_args().calls
    print(f"{'On this machine':<68} {'':>8} {'':<5} {'limit':>6}")
    met = [show("a call, with nothing measuring", idle_ns(), "ns", 10)]
    with Guest("gh200", clock="instructions") as guest:
        print("Emulated GH200, where an instruction takes 1 ns")
        met.append(show("system calls of 2,000 calls, with nothing measuring",
                        system_calls(guest, "repeat:1000:+a,-a")
                        - system_calls(guest, "repeat:1:names:0"), "", 0))
        met += [against_reads(guest, "one event", ONE_GROUP),
                against_reads(guest, "stat mem", "mem"), against_reads(guest, "plain stat", "")]
        _, short_peak = measured(guest, ONE_GROUP, 20_000)
        (*_, first, last), long_peak = measured(guest, ONE_GROUP, calls // 2)
        met += [show(f"the program's memory, {calls:,} calls against 2,000", last / first, "times",
                     1.02),
                show(f"cspmu's peak memory, {calls:,} calls against 40,000",
                     long_peak / short_peak, "times", 1.1)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
