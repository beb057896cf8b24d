# SPDX-License-Identifier: GPL-2.0-only
"""Copies of /sys as the kernel's arm_cspmu would leave them, with PCIe devices to order."""

import os
import re
import struct
from collections.abc import Sequence
from pathlib import Path

ABI = Path(__file__).resolve().parent.parent / "data/abi"
IDENTIFIERS = {
    "nvidia_ucf_pmu": "2cf2036b", "nvidia_pcie_pmu_rc": "1030136b",
    "nvidia_pcie_tgt_pmu_rc": "1070036b", "nvidia_scf_pmu": "2cf0036b",
    "nvidia_pcie_pmu": "1030036b", "nvidia_nvlink_c2c0_pmu": "1050036b",
    "nvidia_nvlink_c2c1_pmu": "1040036b", "nvidia_cnvlink_pmu": "1060036b",
}
GENERIC = {"format/event": "config:0-32", "format/filter": "config1:0-31",
           "format/filter2": "config2:0-31", "events/cycles": "event=0x100000000"}
BRIDGE, ENDPOINT = "0x060400", "0x010802"
MEMORY, IO = 0x140204, 0x40101


def fill(folder: Path, files: dict[str, str]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    return folder


def link(name: Path, target: Path) -> None:
    name.parent.mkdir(parents=True, exist_ok=True)
    name.symlink_to(os.path.relpath(target, name.parent))


class Machine:
    """CPUs 0-1 are in the first package and 2-3 in the second."""

    def __init__(self, root: Path, packages: Sequence[int] = (36, 2364)) -> None:
        self.root = root
        self.pmus = root / "bus/event_source/devices"
        self.pmus.mkdir(parents=True)
        for cpu in range(4):
            fill(root / f"devices/system/cpu/cpu{cpu}",
                 {"topology/physical_package_id": str(packages[cpu // 2])})

    def pmu(self, name: str, socket: int, identifier: str, files: dict[str, str]) -> Path:
        number = 10 + len(list(self.pmus.iterdir()))
        return fill(self.pmus / name, {
            "type": str(number), "identifier": identifier, "cpumask": str(2 * socket),
            "associated_cpus": f"{2 * socket}-{2 * socket + 1}", **files})

    def chip(self, board: str, nodes: Sequence[int] = (0, 1), complexes: int = 2) -> None:
        """The kernel names each PMU after its socket's NUMA node."""
        kinds: dict[str, dict[str, str]] = {}
        for line in (ABI / f"{board}.tsv").read_text().splitlines()[1:]:
            pattern, file, content = line.split("\t")
            kinds.setdefault(pattern, {})[file] = content
        for pattern, files in kinds.items():
            for socket, node in enumerate(nodes):
                for rc in range(complexes if "<rc>" in pattern else 1):
                    self.pmu(pattern.replace("<socket>", str(node)).replace("<rc>", str(rc)),
                             socket, IDENTIFIERS[re.sub("_<.*?>", "", pattern)], files)

    def chip_before_6_14(self) -> None:
        """A Grace whose C2C PMUs have no port field."""
        self.chip("grace")
        for port in self.pmus.glob("*c2c*/format/port"):
            port.unlink()

    def load_our_driver(self, counters: int = 6) -> None:
        for pmu in self.pmus.iterdir():
            fill(pmu, {"caps/counters": str(counters)})

    def function(self, parent: Path, address: str, kind: str = ENDPOINT, speed: str = "32.0",
                 lanes: int = 4, bars: Sequence[tuple[int, int, int]] = ()) -> Path:
        resources = [f"{base:#018x} {base + size - 1 if size else 0:#018x} {flags:#018x}"
                     for base, size, flags in [*bars, *[(0, 0, 0)] * (7 - len(bars))]]
        folder = fill(parent / address, {
            "class": kind, "current_link_speed": f"{speed} GT/s PCIe",
            "current_link_width": str(lanes), "resource": "\n".join(resources)})
        link(self.root / "bus/pci/devices" / address, folder)
        return folder

    def root_port(self, address: str, place: tuple[int, int, int] | None = None) -> Path:
        """With a socket, root complex and port, it has NVIDIA's capability, after two others."""
        folder = self.function(self.root / f"devices/pci{address[:7]}", address, BRIDGE)
        config = bytearray(4096)
        if place:
            socket, rc, port = place
            struct.pack_into("<I", config, 0x100, 0x148 << 20 | 0x10001)
            struct.pack_into("<IHHH", config, 0x148, 0x2F0 << 20 | 0x10023, 0x10DE, 0x140, 1)
            struct.pack_into("<IHHH2x5B", config, 0x2F0, 0x10023, 0x10DE, 0x140, 4,
                             int(address[5:7], 16), int(address[:4], 16), port, rc, socket)
        (folder / "config").write_bytes(config)
        return folder

    def name(self, parent: Path, kind: str, name: str) -> Path:
        folder = fill(parent / kind / name, {})
        link(self.root / "class" / kind / name, folder)
        return folder
