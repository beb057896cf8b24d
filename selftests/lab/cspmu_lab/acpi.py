# SPDX-License-Identifier: GPL-2.0-only
"""A board's ACPI tables, behind the least of EFI that leads Linux to them."""

import uuid
from pathlib import Path
from struct import pack

from . import dsdt, layout, numa
from .board import NODE_TYPES, Board, Pmu

ACPI_GUID = uuid.UUID("8868e871-e4f1-11d3-bc22-0080c73c8881")
EFI_DESCRIPTOR = "<IIQQQQ"
EFI_CONVENTIONAL, EFI_ACPI_RECLAIM, EFI_WRITE_BACK = 7, 9, 8


def _summed(data: bytes, at: int, length: int) -> bytes:
    return data[:at] + bytes([-sum(data[:length]) % 256]) + data[at + 1:]


def _table(signature: bytes, revision: int, body: bytes) -> bytes:
    size = 36 + len(body)
    header = pack("<4sIBB6s8sI4sI", signature, size, revision, 0, b"CSPMU ", b"LAB     ", 1,
                  b"CSPL", 1)
    return _summed(header + body, 9, size)


def _fadt(dsdt_address: int) -> bytes:
    body = bytearray(276)
    body[112:116] = pack("<I", 1 << 20)  # hardware-reduced
    body[129:132] = pack("<HB", 3, 3)  # PSCI, called with HVC; ACPI 6.3
    body[140:148] = pack("<Q", dsdt_address)
    return _table(b"FACP", 6, body[36:])


def _madt(board: Board) -> bytes:
    body = pack("<II", 0, 0) + pack("<BBHIQIB3x", 0xc, 24, 0, 0, layout.GIC_DISTRIBUTOR, 0, 2)
    for cpu in range(board.cpus):
        body += pack("<BBHIIIIIQQQQIQQBBH", 0xb, 80, 0, cpu, dsdt.cpu_uid(cpu), 1, 0,
                     16 + layout.CPU_PMU_PPI, 0, layout.GIC_CPU, 0, 0, 0, 0, cpu, 0, 0, 0)
    return _table(b"APIC", 4, body + pack("<BBHIQIHH", 0xd, 24, 0, 0, layout.GIC_MSI, 0, 0, 0))


def _gtdt() -> bytes:
    always_on, absent = 4, 2**64 - 1
    timers = b"".join(pack("<II", 16 + ppi, always_on) for ppi in layout.TIMER_PPIS)
    return _table(b"GTDT", 2, pack("<QI", absent, 0) + timers + pack("<QII", absent, 0, 0))


def _pptt(board: Board) -> bytes:
    package, has_id, leaf = 1, 2, 8
    containers = board.containers
    body = bytearray()

    def node(flags: int, parent: int, uid: int) -> int:
        offset = 36 + len(body)
        body.extend(pack("<BBHIIII", 0, 20, 0, flags, parent, uid if flags & has_id else 0, 0))
        return offset

    root = 0 if containers.root is None else node(0, 0, 0)
    for socket, uid in enumerate(containers.uids):
        parent = node(package | has_id * containers.uids_in_pptt, root, uid)
        for cpu in board.cpus_of(socket):
            node(has_id | leaf, parent, dsdt.cpu_uid(cpu))
    return _table(b"PPTT", 2, bytes(body))


def _apmt_node(board: Board, pmu: Pmu) -> bytes:
    length = 48 if pmu.fault == "truncated" else 56
    flags = pmu.dual_page | (pmu.cpu is None) << 1 | pmu.atomic << 2
    hid, uid = pmu.companion
    instance = (int.from_bytes(hid.encode(), "little"), uid) if pmu.type == "acpi" \
        else (pmu.primary, pmu.secondary)
    page0 = board.pmus[0].base if pmu.fault == "page-of-first" else pmu.base
    page1 = page0 if pmu.fault == "same-page-twice" else page0 + 0x1000
    affinity = board.containers.affinities[pmu.socket] if pmu.cpu is None else dsdt.cpu_uid(pmu.cpu)
    return pack("<HBBIQIQQIIIII", length, flags, NODE_TYPES.index(pmu.type), pmu.index, *instance,
                page0, page1 if pmu.dual_page else 0,
                pmu.spi and layout.FIRST_SPI_ID + pmu.spi, 0, pmu.interrupt == "edge", affinity,
                pmu.override)[:length]


def write(board: Board, most_nodes: int, into: Path) -> dict[str, int]:
    """Write into/firmware, and return the /chosen properties that point Linux at it."""
    image = bytearray()

    def place(data: bytes) -> int:
        image.extend(bytes(-len(image) % 64) + data)
        return layout.FIRMWARE + len(image) - len(data)

    gpus = numa.gpu_domains(board, most_nodes)
    tables = [_fadt(place(dsdt.build(board, into))), _madt(board), _gtdt(), _pptt(board),
              _table(b"SRAT", 3, numa.srat(board, gpus))]
    if board.hmat:
        tables.append(_table(b"HMAT", 2, numa.hmat(board, gpus)))
    if board.pmus:
        tables.append(_table(b"APMT", 0, b"".join(_apmt_node(board, pmu) for pmu in board.pmus)))
    xsdt = place(_table(b"XSDT", 1, b"".join(pack("<Q", place(table)) for table in tables)))
    rsdp = pack("<8sB6sBIIQB3x", b"RSD PTR ", 0, b"CSPMU ", 2, 0, 36, xsdt, 0)
    configuration = place(ACPI_GUID.bytes_le + pack("<Q", place(_summed(_summed(rsdp, 8, 20),
                                                                        32, 36))))
    vendor = place("cspmu lab\0".encode("utf-16-le"))
    system = place(pack("<8sIIIIQI4x64xQQ", b"IBI SYST", 2 << 16 | 70, 120, 0, 0, vendor, 1, 1,
                        configuration))
    memory = [pack(EFI_DESCRIPTOR, kind, 0, start, 0, size >> 12, EFI_WRITE_BACK)
              for kind, start, size in (
                  (EFI_CONVENTIONAL, layout.RAM, layout.FIRMWARE - layout.RAM),
                  (EFI_ACPI_RECLAIM, layout.FIRMWARE, layout.FIRMWARE_SIZE))]
    chosen = {"system-table": system, "mmap-start": place(b"".join(memory)),
              "mmap-size": len(memory) * len(memory[0]), "mmap-desc-size": len(memory[0]),
              "mmap-desc-ver": 1, "secure-boot": 2}  # Debian's kernels want this; 2 is "off"
    (into / "firmware").write_bytes(image)
    return chosen
