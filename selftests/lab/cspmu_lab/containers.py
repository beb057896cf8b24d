# SPDX-License-Identifier: GPL-2.0-only
"""How firmware groups CPUs in processor containers, and how a PMU's node refers to one."""

from dataclasses import dataclass

# One release of NVIDIA's edk2-nvidia for each layout that it has had.
GRACE_RELEASES = ["202402", "202404", "202405", "202409"]
GRACE_MOST_SOCKETS = 4


@dataclass(frozen=True)
class Containers:
    uids: list[int]  # of each socket's container
    affinities: list[int]  # what the APMT gives for a PMU of each socket
    root: int | None = None  # the UID of a container that holds all sockets
    clusters: bool = True  # a further container lies between a socket and its CPUs
    uids_in_pptt: bool = True  # or else Linux takes an offset in the PPTT as the package id


def of_grace(release: str, sockets: int) -> Containers:
    numbers = list(range(sockets))
    uids = numbers if release < "202405" else [0x1000_0000 + (socket << 24) for socket in numbers]
    root = {"202402": None, "202404": GRACE_MOST_SOCKETS}.get(release, 0)
    mended = release >= "202409"
    return Containers(uids, uids if mended else numbers, root if sockets > 1 else None,
                      clusters=False, uids_in_pptt=mended)
