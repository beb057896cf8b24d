# SPDX-License-Identifier: GPL-2.0-only
"""QEMU, built from Debian's source with the devices in qemu/."""

import shutil
from pathlib import Path

from . import root, sources
from .cache import CACHE, JOBS, LAB, key, lock, step, update, work

DEVICES = ["ARM_VIRT", "VIRTIO_PCI", "VIRTIO_9P", "VIRTIO_SERIAL", "VIRTIO_NET", "PCIE_PORT",
           "XIO3130", "NVME_PCI", "GENERIC_LOADER"]
OPTIONS = ["--target-list=aarch64-softmmu", "--without-default-features",
           "--without-default-devices", "--with-devices-aarch64=lab", "--enable-tcg",
           "--enable-fdt=system", "--enable-attr", "--enable-virtfs", "--disable-download",
           "--disable-debug-info", "--disable-qom-cast-debug", "--disable-install-blobs",
           "--disable-werror"]
PROGRAM = "qemu-system-aarch64"


def _model() -> list[Path]:
    return [*sorted((LAB / "qemu").glob("*.[ch]")), *sorted(LAB.glob("guest/lab*.h"))]


def _configure(tree: Path) -> None:
    """Prepare the one mutable tree, which every version of the model is built in."""
    if not tree.exists():
        step(tree.name, lambda partial: sources.unpack_source("qemu", partial))
    hardware = (tree / "hw/meson.build").read_text()
    if "cspmu-lab" not in hardware:
        update(tree / "hw/meson.build", f"{hardware}subdir('cspmu-lab')\n".encode())
    update(tree / "configs/devices/aarch64-softmmu/lab.mak",
           "".join(f"CONFIG_{device}=y\n" for device in DEVICES).encode())
    for path in _model():
        update(tree / "hw/cspmu-lab" / path.name, path.read_bytes())
    files = [path.name for path in _model() if path.suffix == ".c"]
    update(tree / "hw/cspmu-lab/meson.build", f"arm_ss.add(files({files}))\n".encode())
    if not (tree / "out/configured").exists():
        (tree / "out").mkdir(exist_ok=True)
        work("configuring QEMU",
             root.enter(["../configure", *OPTIONS], tree / "out", packages="qemu"))
        (tree / "out/configured").touch()


def program() -> Path:
    """Return the emulator for this checkout's model. It runs in the build root."""
    tree = CACHE / f"qemu-tree-{key(*OPTIONS)}"

    def build(into: Path) -> None:
        with lock("qemu-tree"):
            _configure(tree)
            work("building QEMU (some minutes the first time)",
                 root.enter(["ninja", JOBS, PROGRAM], tree / "out", packages="qemu"))
            shutil.copy(tree / "out" / PROGRAM, into)

    return step(f"qemu-{key(*OPTIONS, *DEVICES, *_model())}", build) / PROGRAM
