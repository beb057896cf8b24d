# SPDX-License-Identifier: GPL-2.0-only
"""A board's ACPI namespace: CPUs in containers, the PMUs' companions, PCIe and virtio."""

from pathlib import Path

from . import layout, root
from .board import Board, Pmu, Port
from .cache import output

PROPERTIES_UUID = "daffd814-6eba-4d8c-8a91-bc9bbf4aa301"


def cpu_uid(cpu: int) -> int:
    """Unlike the CPU's number, so that a driver cannot confuse the two unnoticed."""
    return 0x100 + cpu


def _device(name: str, hid: str, uid: int, *body: str) -> str:
    return f'Device ({name}) {{ Name (_HID, "{hid}") Name (_UID, {uid}) {" ".join(body)} }}\n'


def _resources(*items: str) -> str:
    return f'Name (_CRS, ResourceTemplate () {{ {" ".join(items)} }})'


def _memory(start: int, size: int, role: str = "Consumer", translation: int = 0,
            caching: str = "NonCacheable") -> str:
    return (f"QWordMemory (Resource{role}, PosDecode, MinFixed, MaxFixed, {caching}, ReadWrite, "
            f"0, {start:#x}, {start + size - 1:#x}, {translation:#x}, {size:#x})")


def _processors(board: Board) -> list[str]:
    containers = board.containers
    sockets = []
    for socket, uid in enumerate(containers.uids):
        inside = [_device(f"C{cpu:03}", "ACPI0007", cpu_uid(cpu)) for cpu in board.cpus_of(socket)]
        if containers.clusters:
            inside = [_device("CLUS", "ACPI0010", 0x200 + socket, *inside)]
        sockets.append(_device(f"SKT{socket}", "ACPI0010", uid, *inside))
    if containers.root is None:
        return sockets
    return [_device("ROOT", "ACPI0010", containers.root, *sockets)]


def _virtio(slot: int, base: int, spi: int) -> str:
    interrupt = ("Interrupt (ResourceConsumer, Level, ActiveHigh, Exclusive) "
                 f"{{ {layout.FIRST_SPI_ID + spi} }}")
    return _device(f"VIO{slot}", "LNRO0005", slot, "Name (_CCA, 1)",
                   _resources(_memory(base, 0x200), interrupt))


def _companion(pmu: Pmu) -> str:
    body = []
    if pmu.rc is not None:
        body.append(f'Name (_DSD, Package () {{ ToUUID ("{PROPERTIES_UUID}"), '
                    f'Package () {{ Package () {{ "instance_id", {pmu.rc} }} }} }})')
    if pmu.model == "pcie-target" and pmu.fault != "no-window-range":
        body.append(_resources(_memory(pmu.base + 0x2000, 0x1000)))
    return _device(f"PM{pmu.index:02}", *pmu.companion, *body)


def _host_bridge(port: Port) -> str:
    buses, last = 0x20, port.bus + 0x1f
    routes = ", ".join(f"Package () {{ 0xffff, {pin}, 0, {layout.FIRST_SPI_ID + layout.INTX_SPI} }}"
                       for pin in range(4))
    return _device(
        port.bridge or f"HB{port.index:02}", "PNP0A08", port.index,
        'Name (_CID, "PNP0A03") Name (_CCA, 1)',
        f"Name (_SEG, {port.segment}) Name (_BBN, {port.bus}) Name (_PXM, {port.socket})",
        f"Name (_CBA, {port.base:#x}) Name (_PRT, Package () {{ {routes} }})",
        _resources("WordBusNumber (ResourceProducer, MinFixed, MaxFixed, PosDecode, "
                   f"0, {port.bus}, {last}, 0, {buses})",
                   _memory(layout.GIB, 256 * layout.MIB, "Producer", port.base),
                   _memory(port.base + 8 * layout.GIB, 8 * layout.GIB, "Producer",
                           caching="Prefetchable")))


def build(board: Board, into: Path) -> bytes:
    """Write into/dsdt.asl and return it compiled."""
    devices = _processors(board)
    if board.ports:
        # Linux wants configuration space reserved, and searches the namespace in order.
        devices.append(_device("ECAM", "PNP0C02", 0, _resources(*(
            _memory(port.base + port.bus * layout.MIB, 32 * layout.MIB) for port in board.ports))))
    devices += [_virtio(slot, *place) for slot, place in enumerate(layout.VIRTIO)]
    devices += [_companion(pmu) for pmu in board.pmus
                if pmu.type == "acpi" and pmu.fault != "absent-companion"]
    devices += map(_host_bridge, board.ports)
    (into / "dsdt.asl").write_text('DefinitionBlock ("", "DSDT", 2, "CSPMU", "LAB", 1) {\n'
                                   f'Scope (\\_SB) {{\n{"".join(devices)}}}\n}}\n')
    output(root.enter(["iasl", "dsdt.asl"], into, [into], packages="qemu"))
    return (into / "dsdt.aml").read_bytes()
