# SPDX-License-Identifier: GPL-2.0-only
"""A board's device tree. QEMU adds the memory, PSCI and the kernel's arguments."""

from pathlib import Path

from . import layout, root
from .board import Board, Pmu
from .cache import output

LEVEL, EDGE = 4, 1


def _node(name: str, *body: str) -> str:
    return f"{name} {{\n" + "".join(f"{line};\n" for line in body) + "}"


def _reg(*ranges: tuple[int, int]) -> str:
    return "reg = " + ", ".join(f"<0 {start:#x} 0 {size:#x}>" for start, size in ranges)


def _cpus(board: Board) -> str:
    cpus, sockets = [], []
    for socket in range(board.sockets):
        cpus += [_node(f"cpu{cpu}: cpu@{cpu}", 'device_type = "cpu"', f"reg = <{cpu}>",
                       'compatible = "arm,neoverse-n1"', 'enable-method = "psci"',
                       f"numa-node-id = <{socket}>") for cpu in board.cpus_of(socket)]
        cores = [_node(f"core{core}", f"cpu = <&cpu{cpu}>")
                 for core, cpu in enumerate(board.cpus_of(socket))]
        sockets.append(_node(f"socket{socket}", _node("cluster0", *cores)))
    return _node("cpus", "#address-cells = <1>", "#size-cells = <0>", *cpus,
                 _node("cpu-map", *sockets))


def _pmu(pmu: Pmu) -> str:
    pages = [(pmu.base + 0x1000 * page, 0x1000) for page in range(1 + pmu.dual_page)]
    body = ['compatible = "arm,coresight-pmu"', _reg(*pages)]
    if pmu.spi:
        body.append(f"interrupts = <0 {pmu.spi} {EDGE if pmu.interrupt == 'edge' else LEVEL}>")
    if pmu.dt_cpus:
        body.append("cpus = " + ", ".join(f"<&cpu{cpu}>" for cpu in pmu.cpus))
    if pmu.atomic:
        body.append("reg-io-width = <8>")
    return _node(f"pmu@{pmu.base:x}", *body)


def _machine(board: Board) -> list[str]:
    every_cpu = (1 << board.cpus) - 1 << 8
    timers = ", ".join(f"<1 {ppi} {every_cpu | LEVEL}>" for ppi in layout.TIMER_PPIS)
    return [
        'compatible = "linux,dummy-virt"', "interrupt-parent = <&gic>", _node("chosen"),
        _cpus(board),
        _node("gic: interrupt-controller", 'compatible = "arm,cortex-a15-gic"',
              "interrupt-controller", "#interrupt-cells = <3>",
              _reg((layout.GIC_DISTRIBUTOR, 0x10000), (layout.GIC_CPU, 0x10000))),
        _node("timer", 'compatible = "arm,armv8-timer"', "always-on", f"interrupts = {timers}"),
        _node("cpu-pmu", 'compatible = "arm,armv8-pmuv3"',
              f"interrupts = <1 {layout.CPU_PMU_PPI} {every_cpu | LEVEL}>"),
        *(_node(f"virtio@{base:x}", 'compatible = "virtio,mmio"', "dma-coherent",
                _reg((base, 0x200)), f"interrupts = <0 {spi} {LEVEL}>")
          for base, spi in layout.VIRTIO),
        *map(_pmu, board.pmus)]


def _compile(body: list[str], into: Path) -> None:
    top = _node("/", "#address-cells = <2>", "#size-cells = <2>", *body)
    (into / "board.dts").write_text(f"/dts-v1/;\n{top};\n")
    output(root.enter(["dtc", "-q", "-o", "board.dtb", "board.dts"], into, [into],
                      packages="qemu"))


def write(board: Board, into: Path) -> None:
    """Write into/board.dtb."""
    _compile(_machine(board), into)


def write_stub(chosen: dict[str, int], into: Path) -> None:
    """Write the into/board.dtb that a UEFI boot loader would hand to Linux."""
    _compile([_node("chosen", *(f"linux,uefi-{name} = <{value:#x}>"
                                for name, value in chosen.items()))], into)
