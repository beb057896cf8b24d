# SPDX-License-Identifier: GPL-2.0-only
"""A board's NUMA nodes, as the bodies of the SRAT and the HMAT."""

from struct import pack

from . import dsdt, layout
from .board import Board

NODES_PER_GPU = 8
FIRST_GPU_DOMAIN = 8
ENABLED, HOT_PLUGGABLE = 1, 2
READ_LATENCY, WRITE_LATENCY, BANDWIDTH = 1, 2, 3

# Nanoseconds and GB/s from a socket's CPUs, by (to a GPU's memory, on another socket). 160, 360
# and 447 are what one GB300 reports; the rest is made up.
RATINGS = {(False, False): (160, 360), (True, False): (800, 447),
           (False, True): (400, 150), (True, True): (1000, 100)}


def gpu_domains(board: Board, most_nodes: int) -> dict[int, int]:
    """Map the proximity domain of each part of a GPU's memory to the GPU's socket.

    Linux drops NUMA altogether if there are more nodes than it was built for.
    """
    gpus = [device for device in board.devices.values() if device.is_gpu]
    parts = min(NODES_PER_GPU, (most_nodes - board.sockets) // max(len(gpus), 1))
    return {FIRST_GPU_DOMAIN + NODES_PER_GPU * number + part: gpu.root.socket
            for number, gpu in enumerate(gpus) for part in range(parts)}


def _memory(domain: int, start: int, size: int, flags: int) -> bytes:
    return pack("<BBIHQQIIQ", 1, 40, domain, 0, start, size, 0, flags, 0)


def srat(board: Board, gpus: dict[int, int]) -> bytes:
    body = pack("<IQ", 1, 0)
    size = layout.RAM_SIZE // board.sockets
    for socket in range(board.sockets):
        for cpu in board.cpus_of(socket):
            body += pack("<BBIIII", 3, 18, socket, dsdt.cpu_uid(cpu), 1, 0)
        body += _memory(socket, layout.RAM + socket * size, size, ENABLED)
    # Empty until the GPU's driver adds the memory, which here it never does.
    return body + b"".join(_memory(domain, 0, 0, ENABLED | HOT_PLUGGABLE) for domain in gpus)


def hmat(board: Board, gpus: dict[int, int]) -> bytes:
    """Like NVIDIA's, it has a read latency, a write latency, and one bandwidth for both."""
    sockets = range(board.sockets)
    targets = {socket: socket for socket in sockets} | gpus
    body = bytes(4)
    for kind in READ_LATENCY, WRITE_LATENCY, BANDWIDTH:
        table = b"".join(pack("<I", domain) for domain in (*sockets, *targets))
        table += b"".join(pack("<H", RATINGS[domain in gpus, home != socket][kind == BANDWIDTH])
                          for socket in sockets for domain, home in targets.items())
        body += pack("<HHIBBHIIIQ", 1, 0, 32 + len(table), 0, kind, 0, len(sockets), len(targets),
                     0, 1000) + table
    return body
