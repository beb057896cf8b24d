# SPDX-License-Identifier: GPL-2.0-only
"""Boards: the files in boards/, expanded to one record a PMU, port and device."""

import itertools
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .cache import LAB, LabError
from .containers import GRACE_RELEASES, Containers, of_grace

# All that the emulated interrupt controller serves.
MOST_CPUS = 8
# Free space and interrupts of QEMU's "virt" machine.
FIRST_PAGE = 0x0b010000
FIRST_SPI = 180
FIRST_BRIDGE = 1 << 40

# In the order of their codes, in the model and in the APMT.
INTERRUPTS = ["none", "level", "edge"]
LOCKS = ["nothing", "programming", "enables"]
NODE_TYPES = ["mc", "smmu", "pcie", "acpi", "cache"]
FAULTS = ["", "truncated", "absent-companion", "no-window-range", "pmcfgr", "same-page-twice",
          "page-of-first"]
# The PCI device id of each kind of GPU.
GPUS = {"hopper": 0x2342, "blackwell": 0x2941}
# What the guest calls a device of each kind, less its number.
PREFIXES = {"nvme": "nvme", "nvme-sriov": "nvme", "nic": "eth", **dict.fromkeys(GPUS, "gpu")}


def check_choices(record: object, **fields: Sequence[object]) -> None:
    for name, choices in fields.items():
        if getattr(record, name) not in choices:
            raise LabError(f"the {name} must be one of {', '.join(map(repr, choices))}")


@dataclass(frozen=True)
class Pmu:
    """A PMU and its firmware node. Documentation/development/lab.rst explains the fields."""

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
    lock: str = "nothing"
    na: bool = False
    resets: bool = True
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
    chiplet: int | None = None
    fault: str = ""
    pmcfgr: int | None = None
    cpus: list[int] = field(default_factory=list)  # follows from socket and cpu

    def __post_init__(self) -> None:
        check_choices(self, interrupt=INTERRUPTS, type=NODE_TYPES, fault=FAULTS,
                      ext64=["", "pmcnten", "af4", "af5"], lock=LOCKS)

    @property
    def base(self) -> int:
        """Page 0. Page 1 and the page of the windows follow it."""
        return FIRST_PAGE + self.index * 0x4000

    @property
    def companion(self) -> tuple[str, int]:
        """The _HID and _UID of the device that a node of type "acpi" names."""
        if self.chiplet is None:
            return "CSPL0001", self.secondary
        return "NVDA1180", 16 * self.socket + self.chiplet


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
    bridge: str = ""

    def __post_init__(self) -> None:
        if unknown := set(self.devices) - set(PREFIXES):
            raise LabError(f"a device must be one of {', '.join(PREFIXES)}, not {min(unknown)}")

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
    def is_gpu(self) -> bool:
        return self.kind in GPUS

    @property
    def is_disk(self) -> bool:
        return PREFIXES[self.kind] == "nvme"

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
    pmus: list[Pmu]
    ports: list[Port]
    sockets: int = 2
    cpus: int = 4
    packages: list[int] = field(default_factory=list)
    firmware: str = ""
    hmat: bool = False

    def __post_init__(self) -> None:
        check_choices(self, sockets=[1, 2, 4], firmware=["", *GRACE_RELEASES])
        check_choices(self, cpus=range(self.sockets, MOST_CPUS + 1, self.sockets))
        for part in (*self.pmus, *self.ports):
            check_choices(part, socket=range(self.sockets))
        if self.packages and len(self.packages) != self.sockets:
            raise LabError(f"packages must have one id for each of the {self.sockets} sockets")

    def cpus_of(self, socket: int) -> list[int]:
        return [cpu for cpu in range(self.cpus) if cpu * self.sockets // self.cpus == socket]

    @property
    def containers(self) -> Containers:
        if self.firmware:
            return of_grace(self.firmware, self.sockets)
        uids = self.packages or list(range(self.sockets))
        return Containers(uids, uids)

    def pmu(self, name: str) -> Pmu:
        """Find a PMU by its name or label."""
        for pmu in self.pmus:
            if name in (pmu.name, pmu.label):
                return pmu
        raise LabError(f"board {self.name} has no PMU {name}")

    @property
    def devices(self) -> dict[str, Device]:
        """The endpoints by the name that the guest gives them."""
        numbers = {prefix: itertools.count() for prefix in PREFIXES.values()}
        found = {}
        for port in self.ports:
            # A switch takes two bus numbers.
            first = port.bus + (1 if len(port.devices) == 1 else 3)
            for bus, kind in enumerate(port.devices, first):
                name = f"{PREFIXES[kind]}{next(numbers[PREFIXES[kind]])}"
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


def _path(name: str) -> Path:
    path = Path(name) if name.endswith(".toml") else LAB / "boards" / f"{name}.toml"
    if not path.exists():
        raise LabError(f"there is no board {name}; choose from {', '.join(names())}")
    return path


def _read(path: Path) -> dict[str, Any]:
    """Read a board's file, over that of the lab's board which it is "like"."""
    text = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if "like" not in text:
        return text
    other = text.pop("like")
    if other not in names():
        raise LabError(f"like must be one of {', '.join(names())}")
    base = _read(_path(other))
    return base | text | {"defaults": base.get("defaults", {}) | text.get("defaults", {})}


def load(name: str, dt: bool = False, firmware: str = "") -> Board:
    """Read one of the lab's boards, or the file of that name if it ends in .toml."""
    path = _path(name)
    if dt and firmware:
        raise LabError("a firmware release decides the ACPI tables, so it excludes a device tree")
    try:
        text = _read(path)
        if firmware:
            text["firmware"] = firmware
        defaults = text.pop("defaults", {})
        pmus = _expand([defaults | entry for entry in text.pop("pmus", [])])
        ports = [Port(**entry, index=index) for index, entry in enumerate(text.pop("ports", []))]
        board = Board(path.stem, pmus, ports, **text)
    except (LabError, ValueError, TypeError, KeyError) as error:
        raise LabError(f"{path}: {error}") from error
    board = replace(board, pmus=[
        replace(pmu, cpus=board.cpus_of(pmu.socket) if pmu.cpu is None else [pmu.cpu])
        for pmu in pmus])
    return _for_device_tree(board) if dt else board
