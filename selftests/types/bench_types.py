# SPDX-License-Identifier: GPL-2.0-only
"""How many of the loads and stores of Debian's arm64 Python get a type, and what that costs."""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from beside_perf import measure
from cspmu_lab import apt
from cspmu_lab.cache import step
from report_support import PLAIN, Argument, Binary, output
from types_support import UNKNOWN, loads_and_stores, sample, spe_recording

PACKAGES = ["python3.13-minimal", "python3.13-dbg"]
PROGRAM = "usr/bin/python3.13"
HEAP = 0xffff_1000_0000
SAVES = "(stack operation)"
LEAST_SHARE = 0.5


def unpack(top: Path) -> None:
    apt.trixie("arm64").unpack(PACKAGES, top)


def main() -> int:
    top = step("python-arm64-debug", unpack)
    binary = Binary(top / PROGRAM, 0)
    accesses = loads_and_stores(binary.path)
    with tempfile.TemporaryDirectory() as folder:
        path = spe_recording(binary, (sample(pc, HEAP) for pc in accesses),
                             Path(folder) / "perf.data", f"/{PROGRAM}")
        command: list[Argument] = [PLAIN, "-i", path, "--symfs", top, "-e", "memory"]
        kinds: Counter[str] = Counter()
        for row in map(json.loads, output(*command, "-s", "type", "--json").splitlines()):
            kinds[row["type"] if row["type"] in (UNKNOWN, SAVES) else "typed"] += row["samples"]
        typed = measure(*command, "-s", "typeoff", runs=2)
        named = measure(*command, "-s", "sym", runs=2)
    share = kinds["typed"] / (kinds["typed"] + kinds[UNKNOWN])
    print(f"{PROGRAM}: {len(accesses):,} loads and stores; {kinds[SAVES]:,} save or restore a "
          f"register, {kinds['typed']:,} get a type and {kinds[UNKNOWN]:,} are unknown")
    print(f"{share:.1%} of the accesses to data get a type (at least {LEAST_SHARE:.0%})")
    print(f"-s typeoff takes {typed.cpu:.2f} CPU seconds and {typed.megabytes:.0f} MiB; "
          f"-s sym {named.cpu:.2f} and {named.megabytes:.0f}")
    return share < LEAST_SHARE or kinds.total() != len(accesses)


if __name__ == "__main__":
    sys.exit(main())
