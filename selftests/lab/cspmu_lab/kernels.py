# SPDX-License-Identifier: GPL-2.0-only
"""Debian's arm64 kernels: headers, image and the modules that a guest uses."""

import contextlib
import gzip
import lzma
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import apt, one_group, root, sanitizer
from .cache import CACHE, LabError, key, need, step

ONE_GROUP = "6.12-one-group"
SUITES = {"5.10": "bullseye", "6.1": "bookworm", "6.12": "trixie", ONE_GROUP: "trixie",
          "7.3": "trixie-backports"}
NAMES = [*SUITES, "sanitizer"]
DEFAULT = "7.3"
MODULES = ["virtio_mmio", "virtio_console", "9pnet_virtio", "9p", "virtio_pci", "virtio_net",
           "nvme"]


def archive(kernel: str, arch: str) -> apt.Archive:
    archives = {"bullseye": apt.bullseye, "bookworm": apt.bookworm}
    return archives.get(SUITES[kernel], apt.trixie)(arch)


def _packages(kernel: str) -> Path:
    """Fetch all of a kernel at once, so that headers and image are of one version."""
    def fetch(into: Path) -> None:
        arm64 = archive(kernel, "arm64")

        def named(package: str, *starts: str) -> list[str]:
            return [name for name in arm64.depends(package) if name.startswith(starts)]

        own = one_group.headers_package() if kernel == ONE_GROUP else \
            named(f"linux-headers-arm64/{SUITES[kernel]}", "linux-headers-")[0]
        image = own.replace("headers", "image")
        arm64.unpack([own, *named(own, "linux-headers-"), image,
                      *named(image, "linux-binary-", "linux-modules-")], into)
        archive(kernel, apt.host_arch()).unpack(named(own, "linux-kbuild-"), into)
        tree = into / "usr/src" / own
        makefile = (tree / "Makefile").read_text()
        (tree / "Makefile").write_text(makefile.replace("/usr/src/", f"{final}/usr/src/"))
        # Without it the build skips BTF, which no test needs.
        (tree / "vmlinux").unlink(missing_ok=True)
        (into / "build").symlink_to(tree.relative_to(into))

    if kernel == ONE_GROUP and one_group.headers_package() == headers("6.12").name:
        return _packages("6.12")
    final = CACHE / f"kernel-{kernel}"
    return step(final.name, fetch)


def headers(kernel: str) -> Path:
    """Return the directory to give to make -C."""
    if kernel == "sanitizer":
        return sanitizer.tree()
    return (_packages(kernel) / "build").resolve()


def release(kernel: str) -> str:
    """Return what uname -r prints."""
    if kernel == "sanitizer":
        return (headers(kernel) / "include/config/kernel.release").read_text().strip()
    return headers(kernel).name.removeprefix("linux-headers-")


def most_nodes(kernel: str) -> int:
    """Return how many NUMA nodes the kernel was built for."""
    config = (headers(kernel) / ".config").read_text()
    return 1 << int(config.partition("\nCONFIG_NODES_SHIFT=")[2].split()[0])


def distinct(names: Sequence[str]) -> list[str]:
    """Leave out ONE_GROUP if "6.12" is named too, and is that very kernel."""
    with contextlib.suppress(one_group.NotInArchive):
        if {"6.12", ONE_GROUP} <= set(names) and release(ONE_GROUP) == release("6.12"):
            return [name for name in names if name != ONE_GROUP]
    return list(names)


def _gcc_10() -> Path:
    """Return the compiler of Debian 11, which runs with the build root's libraries."""
    def fetch(into: Path) -> None:
        apt.bullseye(apt.host_arch()).unpack(root.listed("gcc-10", apt.host_arch()), into)
        # Where it looks for the cross assembler.
        (into / "usr/aarch64-linux-gnu").mkdir(exist_ok=True)
        (into / "usr/aarch64-linux-gnu/bin").symlink_to("/usr/aarch64-linux-gnu/bin")

    return step("gcc-10", fetch) / "usr/bin/aarch64-linux-gnu-gcc-10"


def make_variables(kernel: str) -> list[str]:
    """Return what make needs on its command line to build a module in the build root."""
    # Modules are built without BTF, so pahole's absence deserves no warning.
    no_btf = ["CONFIG_DEBUG_INFO_BTF_MODULES=", "CONFIG_PAHOLE_VERSION=0", "PAHOLE_VERSION=0"]
    return [*root.CROSS, *no_btf, *([f"CC={_gcc_10()}"] if kernel == "5.10" else [])]


def _plain_image(data: bytes) -> bytes:
    """Undo the compression that UEFI firmware would."""
    if data[4:8] == b"zimg":
        offset, size = struct.unpack_from("<II", data, 8)
        data = data[offset:offset + size]
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    elif data.startswith(b"\x28\xb5\x2f\xfd"):
        need(zstd="zstd")
        data = subprocess.run(["zstd", "-d"], input=data, stdout=subprocess.PIPE).stdout
    if data[56:60] != b"ARM\x64":
        raise LabError("Debian's kernel image is in a format that the lab does not know")
    return data


def _plain_module(path: Path) -> bytes:
    """Decompress a module and drop its signature: both are slow under emulation."""
    data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    mark = b"~Module signature appended~\n"
    if data.endswith(mark):
        end = len(data) - len(mark)
        data = data[:end - 12 - int.from_bytes(data[end - 4:end], "big")]
    return data


def _copy_modules(source: Path, into: Path) -> None:
    files = {path.name.split(".")[0].replace("-", "_"): path for path in source.rglob("*.ko*")}
    wanted = [name for name in MODULES if name in files]  # the others are built in
    while wanted:
        name = wanted.pop()
        if not (into / f"{name}.ko").exists():
            data = _plain_module(files[name])
            (into / f"{name}.ko").write_bytes(data)
            depends = data.partition(b"\0depends=")[2].partition(b"\0")[0].decode()
            wanted += depends.replace("-", "_").replace(",", " ").split()


def boot_files(kernel: str) -> Path:
    """Return a directory with Image and modules/."""
    def extract(into: Path) -> None:
        (into / "modules").mkdir()
        if kernel == "sanitizer":
            image = sanitizer.tree() / "arch/arm64/boot/Image"
        else:
            top = _packages(kernel)
            image = next(path for path in top.rglob("vmlinuz*") if path.is_file())
            _copy_modules(top, into / "modules")
        (into / "Image").write_bytes(_plain_image(image.read_bytes()))
        for name in ("modules.builtin", "modules.builtin.modinfo", "modules.order"):
            (into / "modules" / name).touch()

    return step(f"boot-{kernel}-{key(str(headers(kernel)), *MODULES)}", extract)
