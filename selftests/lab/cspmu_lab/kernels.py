# SPDX-License-Identifier: GPL-2.0-only
"""Debian's arm64 kernels: headers, image and the modules that a guest uses."""

import gzip
import lzma
import struct
import subprocess
from pathlib import Path

from . import apt, sanitizer
from .cache import CACHE, LabError, key, need, step

SUITES = {"6.1": "bookworm", "6.12": "trixie", "7.3": "trixie-backports"}
NAMES = [*SUITES, "sanitizer"]
DEFAULT = "7.3"
MODULES = ["virtio_mmio", "virtio_console", "9pnet_virtio", "9p", "virtio_pci", "virtio_net",
           "nvme"]


def archive(kernel: str, arch: str) -> apt.Archive:
    return apt.bookworm(arch) if SUITES[kernel] == "bookworm" else apt.trixie(arch)


def _packages(kernel: str) -> Path:
    """Fetch all of a kernel at once, so that headers and image are of one version."""
    def fetch(into: Path) -> None:
        arm64 = archive(kernel, "arm64")

        def named(package: str, *starts: str) -> list[str]:
            return [name for name in arm64.depends(package) if name.startswith(starts)]

        own = named(f"linux-headers-arm64/{SUITES[kernel]}", "linux-headers-")[0]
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
