# SPDX-License-Identifier: GPL-2.0-only
"""The guest's files: Debian's /usr, which stays in the cache, and the initramfs."""

import os
import shlex
import shutil
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import apt, kernels, perf, root
from .cache import LAB, key, output, step, words, work

GUEST = LAB / "guest"
PROGRAMS = {"lab-agent": ["agent.c"], "lab-traffic": ["traffic.c", "library.c"],
            "lab-kexec": ["kexec.c"]}
SCRIPTS = ["lab-driver", "lab-user"]
# Unless QEMU runs as root, every file that a guest makes on the host belongs to the host's user.
USER = os.getuid() or 1000
FILES = {
    "etc/passwd": f"root:x:0:0::/root:/bin/bash\nuser:x:{USER}:{USER}::/home/user:/bin/bash\n",
    "etc/group": f"root:x:0:\nuser:x:{USER}:\n",
    "etc/modprobe.d/lab.conf": "blacklist arm_cspmu_module\n",
}
DIRECTORIES = ["proc", "sys", "dev", "tmp", "run", "root", "modules", "home/user", "var/tmp"]
# Debian's busybox shell runs its own applets without links; these serve other callers.
APPLETS = ["sh", "awk", "find", "xargs", "ps", "pgrep", "cmp", "diff", "tar", "gzip", "vi", "less",
           "which", "free", "usleep", "devmem", "hexdump", "hostname", "ip", "mount", "umount",
           "sysctl", "clear", "watch", "top", "kill"]


def debian() -> Path:
    """Return the directory that the guest mounts as /usr."""
    packages = words(LAB / "packages/guest")

    def unpack(into: Path) -> None:
        apt.trixie("arm64").unpack(packages, into, closure=True)
        for mount_point in ("lib/modules", "local", "src"):
            (into / "usr" / mount_point).mkdir(exist_ok=True)
        if not (into / "usr/bin/sh").is_symlink():
            (into / "usr/bin/sh").symlink_to("bash")

    return step(f"guest-{key(*packages)}", unpack) / "usr"


def programs() -> Path:
    """Return a directory of the lab's own programs, and the older versions of perf."""
    def build(into: Path) -> None:
        for name, sources in PROGRAMS.items():
            work(f"building {name}",
                 root.enter(["aarch64-linux-gnu-gcc", "-O2", "-static", "-s", "-Wall", "-Wextra",
                             "-Werror", "-D_GNU_SOURCE", "-o", into / name, *sources], GUEST))
        for version in ("6.1", "6.12"):
            shutil.copy(perf.program(version, "arm64"), into / f"perf-{version}")

    return step(f"programs-{key(*sorted(GUEST.glob('*.[ch]')))}", build)


class _Archive:
    """A cpio archive in the kernel's "newc" format."""

    def __init__(self) -> None:
        self._entries: dict[str, bytes] = {}

    def _add(self, name: str, mode: int, data: bytes = b"", owner: int = 0) -> None:
        if "/" in name:
            self.directory(name.rpartition("/")[0])
        fields = [len(self._entries) + 1, mode, owner, owner, 1, 0, len(data), 0, 0, 0, 0,
                  len(name) + 1, 0]
        head = f"070701{''.join(f'{field:08x}' for field in fields)}{name}\0".encode()
        self._entries.setdefault(name, head + bytes(-len(head) % 4) + data + bytes(-len(data) % 4))

    def directory(self, name: str) -> None:
        self._add(name, stat.S_IFDIR | 0o755, owner=USER if name == "home/user" else 0)

    def file(self, name: str, data: bytes, mode: int = 0o644) -> None:
        self._add(name, stat.S_IFREG | mode, data)

    def link(self, name: str, target: str) -> None:
        self._add(name, stat.S_IFLNK | 0o777, target.encode())

    def finish(self) -> bytes:
        self._add("TRAILER!!!", 0)
        return b"".join(self._entries.values())


def _add_modules(archive: _Archive, kernel: str, extra: Sequence[Path], scratch: Path) -> None:
    release = kernels.release(kernel)
    directory = scratch / "usr/lib/modules" / release
    shutil.copytree(kernels.boot_files(kernel) / "modules", directory)
    for module in extra:
        shutil.copy(module, directory)
    (scratch / "lib").symlink_to("usr/lib")
    # Debugging data is most of a module, and the guest would copy it several times.
    script = ('release=$1; shift; for module; do aarch64-linux-gnu-strip -g "$module"; done; '
              'depmod -b . "$release"')
    output(root.enter(["sh", "-ec", script, "sh", release,
                       *(directory / module.name for module in extra)], scratch, [scratch]))
    for path in directory.iterdir():
        archive.file(str(path.relative_to(scratch)), path.read_bytes())
    shutil.rmtree(scratch / "usr")


def write_initramfs(kernel: str, modules: Sequence[Path], settings: Mapping[str, object],
                    into: Path) -> None:
    """Write into/initramfs. The settings become variables of guest/init."""
    archive = _Archive()
    for name in DIRECTORIES:
        archive.directory(name)
    for name in ("bin", "sbin", "lib"):
        archive.link(name, f"usr/{name}")
    for name, text in FILES.items():
        archive.file(name, text.encode())
    archive.file("etc/lab", "".join(f"LAB_{name}={shlex.quote(str(value))}\n"
                                    for name, value in settings.items()).encode())
    archive.file("init", (GUEST / "init").read_bytes(), 0o755)
    archive.file("busybox/busybox", (debian() / "bin/busybox").read_bytes(), 0o755)
    for name in APPLETS:
        archive.link(f"busybox/{name}", "busybox")
    for path in (*programs().iterdir(), *(GUEST / name for name in SCRIPTS)):
        archive.file(f"lab/{path.name}", path.read_bytes(), 0o755)
    _add_modules(archive, kernel, modules, into)
    (into / "initramfs").write_bytes(archive.finish())
