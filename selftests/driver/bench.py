# SPDX-License-Identifier: GPL-2.0-only
"""Count the register accesses of both drivers, and their multiplexing error, in the same guests."""

import sys
from pathlib import Path

from cspmu_lab.guest import Guest

DRIVERS = ["arm_cspmu", "cspmu"]
BOARDS = ["grace", "grace32", "tegra410", "ampere", "generic",
          str(Path(__file__).with_name("wide.toml"))]


def compare(program: Path, board: str, measure: str, clock: str) -> None:
    values: dict[tuple[str, str], list[float]] = {}
    with Guest(board, driver="none", clock=clock) as guest:
        for driver in DRIVERS:
            guest.output(f"lab-driver {driver}")
            for line in guest.output(f"CSPMU_PEER=1 {program} {measure}", timeout=900).splitlines():
                if "\t" in line:
                    what, pmu, value = line.split("\t")
                    values.setdefault((pmu, what), []).append(float(value))
    for (pmu, what), (theirs, ours) in values.items():
        ratio = f"{abs(ours / theirs):.2f}" if theirs else "-"
        print(f"{Path(board).stem:9}{pmu:28}{what:24}{theirs:10.3g}{ours:10.3g}{ratio:>7}",
              flush=True)


def main() -> None:
    program = Path(sys.argv[1], "arm64/kselftest/cspmu/cost").resolve()
    print("Register accesses for a group of four (emulated; a toggle is an enable and a disable)")
    print(f"{'board':9}{'PMU':28}{'operation':24}{DRIVERS[0]:>10}{DRIVERS[1]:>10}{'ratio':>7}")
    for board in BOARDS:
        compare(program, board, "accesses", "host")
    for clock in ["host", "instructions"]:
        print(f"\nError of scaled counts, % (emulated; the guest's clock follows: {clock})")
        compare(program, "tegra410", "multiplexing", clock)
    print("\nSize of the error of scaled counts, %, with one event on six counters (emulated)")
    compare(program, "tegra410", "users", "host")


if __name__ == "__main__":
    main()
