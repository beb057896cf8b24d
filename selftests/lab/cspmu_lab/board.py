# SPDX-License-Identifier: GPL-2.0-only
"""Boards: the files in boards/, expanded to one record a PMU, port and device."""

import itertools
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .cache import LAB, LabError

CPUS = 4
SOCKETS = 2
# Free space and interrupts of QEMU's "virt" machine.
FIRST_PAGE = 0x0b010000
FIRST_SPI = 180
FIRST_BRIDGE = 1 << 40

# In the order of their codes, in the model and in the APMT.
INTERRUPTS = ["none", "level", "edge"]
NODE_TYPES = ["mc", "smmu", "pcie", "acpi", "cache"]
FAULTS = ["", "truncated", "absent-companion", "no-window-range", "pmcfgr", "same-page-twice",
          "page-of-first"]


def cpus_of(socket: int) -> list[int]:
    return [cpu for cpu in range(CPUS) if cpu * SOCKETS // CPUS == socket]


def check_choices(record: object, **fields: Sequence[object]) -> None:
    for name, choices in fields.items():
        if getattr(record, name) not in choices:
            raise LabError(f"the {name} must be one of {', '.join(map(repr, choices))}")


@dataclass(frozen=True)
class Pmu:
    """A PMU and its firmware node. Documentation/lab.rst explains the fields."""

    name: str
    index: int
    label: str = ""
    model: str = "generic"
    iidr: int = 0x0010043B
    pidr_only: bool = False
    override: int = 0
    clock: int = 500_000_000
    counters: int = 7
    cycles: bool = True
    width: int = 32
    atomic: bool = False
    dual_page: bool = False
    ext64: str = ""
    interrupt: str = "level"
    line: str = ""
    spi: int = 0
    socket: int = 0
    cpu: int | None = None
    dt_cpus: bool = True
    rc: int | None = None
    type: str = "mc"
    primary: int = 0
    secondary: int = 0
    fault: str = ""
    pmcfgr: int | None = None

    def __post_init__(self) -> None:
        check_choices(self, interrupt=INTERRUPTS, type=NODE_TYPES, fault=FAULTS,
                      ext64=["", "pmcnten", "af4", "af5"], socket=range(SOCKETS))

    @property
    def base(self) -> int:
        """Page 0. Page 1 and the page of the windows follow it."""
        return FIRST_PAGE + self.index * 0x4000

    @property
    def cpus(self) -> list[int]:
        return cpus_of(self.socket) if self.cpu is None else [self.cpu]


@dataclass(frozen=True)
class Port:
    """A PCIe root port, alone under its own host bridge as on the real machines."""

    address: str
    index: int
    socket: int
    port: int
    rc: int | None = None
    devices: list[str] = field(default_factory=list)
    generation: int = 5
    width: int = 16

    @property
    def segment(self) -> int:
        return int(self.address[:4], 16)

    @property
    def bus(self) -> int:
        return int(self.address[5:], 16)

    @property
    def base(self) -> int:
        """Configuration space. The memory windows are 1 GiB and 8 GiB above."""
        return FIRST_BRIDGE + (self.index << 34)


@dataclass(frozen=True)
class Device:
    """A PCIe endpoint, and where its traffic is counted."""

    name: str
    kind: str
    root: Port
    bus: int

    @property
    def address(self) -> str:
        return f"{self.root.segment:04x}:{self.bus:02x}:00.0"

    @property
    def bdf(self) -> int:
        return self.bus << 8

    @property
    def port(self) -> int:
        return self.root.port

    @property
    def pmu(self) -> str:
        suffix = "" if self.root.rc is None else f"_rc_{self.root.rc}"
        return f"nvidia_pcie_pmu_{self.root.socket}{suffix}"

    @property
    def target_pmu(self) -> str:
        return self.pmu.replace("pcie", "pcie_tgt")


@dataclass(frozen=True)
class Board:
    name: str
    packages: list[int]
    pmus: list[Pmu]
    ports: list[Port]

    def pmu(self, name: str) -> Pmu:
        """Find a PMU by its name or label."""
        for pmu in self.pmus:
            if name in (pmu.name, pmu.label):
                return pmu
        raise LabError(f"board {self.name} has no PMU {name}")

    @property
    def devices(self) -> dict[str, Device]:
        """The endpoints by the name that the guest gives them."""
        numbers = {"nvme": itertools.count(), "eth": itertools.count()}
        found = {}
        for port in self.ports:
            # A switch takes two bus numbers.
            first = port.bus + (1 if len(port.devices) == 1 else 3)
            for bus, kind in enumerate(port.devices, first):
                prefix = "eth" if kind == "nic" else "nvme"
                name = f"{prefix}{next(numbers[prefix])}"
                found[name] = Device(name, kind, port, bus)
        return found


def names() -> list[str]:
    return sorted(path.stem for path in (LAB / "boards").glob("*.toml"))


def _expand(entries: list[dict[str, Any]]) -> list[Pmu]:
    """Make a PMU for each combination of the values in an entry's lists."""
    pmus: list[Pmu] = []
    lines: dict[str, int] = {}
    for entry in entries:
        choices = [value if isinstance(value, list) else [value] for value in entry.values()]
        for values in itertools.product(*choices):
            index = len(pmus)
            fields: dict[str, Any] = {"primary": index, "secondary": index}
            pmu = Pmu(**fields | dict(zip(entry, values)), index=index)
            spi = lines.setdefault(pmu.line or str(index), FIRST_SPI + index)
            pmus.append(replace(pmu, name=pmu.name.format(**vars(pmu)),
                                spi=0 if pmu.interrupt == "none" else spi))
    if len({pmu.name for pmu in pmus}) < len(pmus):
        raise LabError("two PMUs have the same name")
    return pmus


def _for_device_tree(board: Board) -> Board:
    """A device tree numbers generic PMUs in order, and has no override, companion or PCIe."""
    if any(pmu.rc is not None or pmu.fault for pmu in board.pmus):
        raise LabError(f"board {board.name} needs ACPI: a device tree cannot describe it")
    numbers = itertools.count()
    return replace(board, ports=[], pmus=[
        replace(pmu, iidr=pmu.override or pmu.iidr, override=0,
                name=f"arm_cspmu_{next(numbers)}" if pmu.model == "generic" else pmu.name)
        for pmu in board.pmus])


def load(name: str, dt: bool = False) -> Board:
    """Read one of the lab's boards, or the file of that name if it ends in .toml."""
    path = Path(name) if name.endswith(".toml") else LAB / "boards" / f"{name}.toml"
    if not path.exists():
        raise LabError(f"there is no board {name}; choose from {', '.join(names())}")
    try:
        text = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        board = Board(
            path.stem, text.get("packages", list(range(SOCKETS))),
            _expand([text.get("defaults", {}) | entry for entry in text.get("pmus", [])]),
            [Port(**entry, index=index) for index, entry in enumerate(text.get("ports", []))])
    except (LabError, ValueError, TypeError, KeyError) as error:
        raise LabError(f"{path}: {error}") from error
    return _for_device_tree(board) if dt else board
