# SPDX-License-Identifier: GPL-2.0-only
"""Builds of the checkout's driver, of the kernel's own as its peer, and of the lab's module."""

import shutil
import subprocess
import sys
from pathlib import Path

from . import kernels, root, sources
from .cache import CHECKOUT, JOBS, LAB, Command, LabError, key, lock, say, step, work

PEER_KERNELS = ["7.3", "6.12", kernels.ONE_GROUP, "sanitizer"]
SPARSE_KERNELS = ["6.12", "6.1"]


def _kbuild(kernel: str, directory: Path, *options: str) -> Command:
    return root.enter(["make", "-s", JOBS, "-C", kernels.headers(kernel), f"M={directory}",
                       *kernels.make_variables(kernel), *options, "modules"])


def _link_sources(files: list[Path], into: Path) -> None:
    """Older kernels build only beside the source, so mirror it in links."""
    for link in list(into.rglob("*")):
        if link.is_symlink() and not link.exists():
            link.unlink()
    for path in files:
        link = into / path.relative_to(CHECKOUT)
        if not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)


def driver(kernel: str, sparse: bool = False) -> Path:
    """Build cspmu.ko if its source has changed."""
    if not (CHECKOUT / "Kbuild").exists():
        raise LabError(f"{CHECKOUT} has no Kbuild, so there is no cspmu.ko to build")
    if sparse and kernel not in SPARSE_KERNELS:
        raise LabError(f"Linux {kernel} would skip sparse, which Debian's headers cannot run; "
                       f"use --kernel {SPARSE_KERNELS[0]}")
    files = [CHECKOUT / "Kbuild", *CHECKOUT.glob("VERSION"),
             *sorted(path for folder in ("driver", "models")
                     for path in (CHECKOUT / folder).rglob("*")
                     if path.is_file() and path.suffix in ("", ".c", ".h", ".sh")
                     and not path.name.endswith(".mod.c"))]
    directory = CHECKOUT / "build/module" / kernel
    module, stamp = directory / "cspmu.ko", directory / "inputs"
    inputs = key(str(kernels.headers(kernel)), *files)
    with lock(f"module-{kernel}-{key(str(CHECKOUT))}"):
        if sparse or not (module.exists() and stamp.exists() and stamp.read_text() == inputs):
            say(f"building cspmu.ko for {kernel}")
            stamp.unlink(missing_ok=True)
            _link_sources(files, directory)
            checks = ["C=2", "CF=-Wsparse-error"] if sparse else []
            if subprocess.run(_kbuild(kernel, directory, "W=1", "KCFLAGS=-Werror", *checks),
                              stdout=sys.stderr).returncode:
                raise LabError(f"cspmu.ko does not build cleanly for {kernel}")
            stamp.write_text(inputs)
    return module


def sleep(kernel: str) -> Path:
    """Return the module that lets a guest suspend."""
    files = [LAB / "module/Kbuild", LAB / "module/lab_sleep.c", LAB / "guest/lab-control.h"]

    def build(into: Path) -> None:
        for path in files:
            shutil.copy(path, into)
        work(f"building lab_sleep.ko for {kernel}", _kbuild(kernel, into))

    name = f"sleep-{kernel}-{key(str(kernels.headers(kernel)), *files)}"
    return step(name, build) / "lab_sleep.ko"


def peer(kernel: str) -> list[Path]:
    """Return the kernel's three arm_cspmu modules, which Debian does not build."""
    def build(into: Path) -> None:
        version = kernels.release(kernel).partition("+")[0]
        source = sources.stable(version) if kernel.startswith("6.12") else sources.linux()
        shutil.copytree(source / sources.PEER, into, dirs_exist_ok=True)
        options = [f"CONFIG_{vendor}_CORESIGHT_PMU_ARCH_SYSTEM_PMU=m"
                   for vendor in ("ARM", "NVIDIA", "AMPERE")]
        work(f"building the kernel's arm_cspmu for {kernel}", _kbuild(kernel, into, *options))

    if kernel not in PEER_KERNELS:
        return []
    return sorted(step(f"peer-{kernel}-{key(str(kernels.headers(kernel)))}", build).glob("*.ko"))
