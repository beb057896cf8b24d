# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Marking the phases of a Python program.

    cspmu stat mem --regions -- python3 regions.py [ELEMENTS]
"""

import sys

import cspmu


@cspmu.region
def solve(data: bytearray) -> int:
    return data.count(1)


with cspmu.region("setup"):
    x = bytearray([1]) * int(sys.argv[1] if len(sys.argv) > 1 else 400_000_000)
print(sum(solve(x) for step in range(10)))
