# SPDX-License-Identifier: GPL-2.0-only
"""From a choice of board, kernel and driver to QEMU's command line and the files it names."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from . import acpi, devicetree, kernels, layout, modules, qemu, root, userland
from .board import GPUS, INTERRUPTS, LOCKS, Board, Device, Pmu, Port, check_choices
from .cache import CACHE, CHECKOUT, Command, LabError

DRIVERS = ["cspmu", "arm_cspmu", "auto", "none"]
CLOCKS = ["host", "instructions"]

ARGUMENTS = [
    # The console is the early one throughout: warnings and worse, kept even after a crash.
    f"earlycon=pl011,mmio32,{layout.UART:#x}", "keep_bootcon", "printk.devkmsg=on", "loglevel=5",
    "oops=panic", "panic=-1", "efi=noruntime",
    # A busy host stops CPUs for long, which is no fault of the guest.
    "nosoftlockup", "rcupdate.rcu_cpu_stall_suppress=1", "workqueue.watchdog_thresh=0",
    # Work that is slow under emulation and that no test needs.
    "nokaslr", "mitigations=off", "cryptomgr.notests", "audit=0", "init_on_alloc=0", "lsm=",
    "pcie_ports=compat", "numa_balancing=disable", "swiotlb=noforce", "cma=0",
    "suspend.pm_test_delay=0",
]


@dataclass(frozen=True)
class Options:
    """What a guest is booted with; see Documentation/development/lab.rst."""

    board: str = "tegra410"
    kernel: str = field(default_factory=lambda: os.environ.get("CSPMU_LAB_KERNEL")
                        or kernels.DEFAULT)
    driver: str = "cspmu"
    dt: bool = False
    firmware: str = ""
    append: str = ""
    clock: str = "host"
    parallel: bool = False
    pauth: bool = False
    module: Path | Literal[False] | None = None

    def __post_init__(self) -> None:
        check_choices(self, kernel=kernels.NAMES, driver=DRIVERS, clock=CLOCKS)
        if self.parallel and self.clock == "instructions":
            raise LabError("CPUs cannot run in parallel when the clock counts instructions")
        if self.driver == "cspmu" and self.module is False:
            raise LabError("a guest without cspmu.ko needs another driver, or none")
        if self.driver == "arm_cspmu" and self.kernel not in modules.PEER_KERNELS:
            raise LabError(f"the lab has arm_cspmu only for {', '.join(modules.PEER_KERNELS)}")


def _option(flag: str, kind: str, **properties: object) -> list[str]:
    def text(value: object) -> str:
        return ("off", "on")[value] if isinstance(value, bool) else str(value).replace(",", ",,")

    return [flag, ",".join([kind, *(f"{name.replace('_', '-')}={text(value)}"
                                    for name, value in properties.items() if value is not None)])]


def _device(kind: str, **properties: object) -> list[str]:
    return _option("-device", kind, **properties)


def _pmu(board: Board, pmu: Pmu, dt: bool) -> list[str]:
    cpus = range(board.cpus) if dt and not pmu.dt_cpus else pmu.cpus
    return _device("cspmu", pmu_name=pmu.name, label=pmu.label, model=pmu.model, base=pmu.base,
                   iidr=pmu.iidr, identifier=pmu.override or pmu.iidr, pidr_only=pmu.pidr_only,
                   clock=pmu.clock, counters=pmu.counters, cycles=pmu.cycles, width=pmu.width,
                   atomic=pmu.atomic, dual_page=pmu.dual_page, ext64=pmu.ext64, spi=pmu.spi,
                   interrupt=INTERRUPTS.index(pmu.interrupt), socket=pmu.socket,
                   lock=LOCKS.index(pmu.lock), na=pmu.na, resets=pmu.resets,
                   cpus=sum(1 << cpu for cpu in cpus), pmcfgr=pmu.pmcfgr, broken=bool(pmu.fault))


def _endpoint(device: Device, bus: str) -> list[str]:
    name = device.name
    if device.kind == "nic":
        return _device("virtio-net-pci", bus=bus, romfile="")
    if device.is_gpu:
        return _device("cspmu-gpu", bus=bus, product=GPUS[device.kind])
    controller = f"nvme,id={name},bus={bus},serial={name}"
    args = ["-blockdev", f"null-co,node-name={name}-data,size={layout.GIB},read-zeroes=on"]
    if device.kind == "nvme-sriov":
        args += _device("nvme-subsys", id=f"{name}-subsystem")
        controller += (f",subsys={name}-subsystem,max_ioqpairs=6,msix_qsize=4,sriov_max_vfs=2,"
                       "sriov_vq_flexible=4,sriov_vi_flexible=2")
    else:
        controller += ",max_ioqpairs=1,msix_qsize=2,cmb_size_mb=16"
    return [*args, "-device", controller,
            *_device("nvme-ns", bus=name, drive=f"{name}-data", shared=False)]


def _port(port: Port, devices: list[Device]) -> list[str]:
    name = f"port{port.index}"
    args = _device("cspmu-port", id=name, base=port.base, segment=port.segment, first_bus=port.bus,
                   port=port.port, rc=port.rc, socket=port.socket, dvsec=port.rc is not None,
                   generation=port.generation, width=port.width)
    if len(devices) < 2:
        return args + [arg for device in devices for arg in _endpoint(device, f"{name}.0")]
    args += _device("x3130-upstream", id=f"{name}-switch", bus=f"{name}.0")
    for slot, device in enumerate(devices):
        args += _device("xio3130-downstream", id=f"{name}-{slot}", bus=f"{name}-switch",
                        addr=slot, chassis=port.index + 1, slot=slot, hotplug=False)
        args += _endpoint(device, f"{name}-{slot}")
    return args


def _hardware(board: Board, options: Options) -> list[str]:
    # GICv2's MSI frame serves every PCI segment without an IORT. The usual CPU has no pointer
    # authentication, which is costly to emulate.
    cpu = "neoverse-v1,sve=off,pauth-impdef=on" if options.pauth else "neoverse-n1"
    args = ["-machine", "virt,gic-version=2,acpi=off", "-cpu", cpu,
            "-smp", f"{board.cpus},sockets={board.sockets}",
            "-m", f"{layout.RAM_SIZE // layout.MIB}M",
            "-nodefaults", "-display", "none", "-no-reboot", *_device("cspmu-control")]
    # With a thread each, CPUs wait for one another at every TLB flush, which on a busy host costs
    # several times the work itself.
    args += ["-accel", f"tcg,thread={'multi' if options.parallel else 'single'}"]
    if options.clock == "instructions":
        args += ["-icount", "shift=0,sleep=off"]
    for socket in range(board.sockets):
        cpus = board.cpus_of(socket)
        args += _option("-object", "memory-backend-ram", id=f"ram{socket}",
                        size=layout.RAM_SIZE // board.sockets)
        args += _option("-numa", "node", memdev=f"ram{socket}", cpus=f"{cpus[0]}-{cpus[-1]}")
    for pmu in board.pmus:
        args += _pmu(board, pmu, options.dt)
    for port in board.ports:
        args += _port(port, [device for device in board.devices.values() if device.root is port])
    return args


def _host_links(shares: dict[str, Path], channel: int) -> list[str]:
    args = ["-global", "virtio-mmio.force-legacy=off",
            *_option("-chardev", "socket", id="agent", fd=channel),
            "-device", "virtio-serial-device,bus=virtio-mmio-bus.0,max_ports=2",
            *_device("virtserialport", chardev="agent", nr=1)]
    for slot, (tag, path) in enumerate(shares.items(), 1):
        args += _option("-fsdev", "local,security_model=none", id=tag, path=path,
                        multidevs="remap", readonly=tag == "cache")
        args += _device(f"virtio-9p-device,mount_tag={tag}", fsdev=tag,
                        bus=f"virtio-mmio-bus.{slot}")
    return args


def _modules(options: Options) -> list[Path]:
    found = [modules.sleep(options.kernel), *modules.peer(options.kernel)]
    if options.module:
        found.append(Path(options.module))
    elif options.module is None:
        found.append(modules.driver(options.kernel))
    return found


def prepare(board: Board, options: Options, home: Path, channel: int) -> Command:
    """Fill a guest's directory, and return the command that boots it."""
    shares = {"checkout": CHECKOUT, "cache": CACHE, "shared": home / "shared"}
    disks = [device.address for device in board.devices.values()
             if device.is_disk and options.kernel != "sanitizer"]
    userland.write_initramfs(options.kernel, _modules(options), {
        **{tag.upper(): path for tag, path in shares.items()},
        "USR": userland.debian(), "DISKS": " ".join(disks), "TIME": int(time.time()),
        "BUILD": Path(os.environ.get("CSPMU_BUILD", CHECKOUT / "build")) / "arm64"}, home)
    arguments = [*ARGUMENTS, f"cspmu_lab.board={board.name}"]
    args = [*_hardware(board, options), *_host_links(shares, channel)]
    if options.dt:
        devicetree.write(board, home)
    else:
        devicetree.write_stub(acpi.write(board, kernels.most_nodes(options.kernel), home), home)
        arguments.append("acpi=force")
        args += _device("loader", file="firmware", addr=layout.FIRMWARE, force_raw=True)
    return root.enter([qemu.program(), *args, "-serial", "file:console", "-dtb", "board.dtb",
                       "-kernel", kernels.boot_files(options.kernel) / "Image",
                       "-initrd", "initramfs", "-append", " ".join([*arguments, options.append])],
                      home, [home], packages="qemu")
