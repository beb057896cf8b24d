# SPDX-License-Identifier: GPL-2.0-only
"""Source code from Debian's packages."""

import re
import shutil
from pathlib import Path

from . import apt, root
from .cache import CACHE, LabError, step, work

STABLE = "linux-source-6.12"
PEER = "drivers/perf/arm_cspmu"
LINUX_PARTS = ["COPYING", "LICENSES", "Makefile", "tools", "scripts", "include", "lib",
               "arch/arm64", "arch/x86", PEER]


def unpack_source(package: str, into: Path) -> None:
    """Fill an empty directory with a trixie source package, patches applied."""
    script = ('mkdir .download; cd .download; apt-get source --download-only "$1"; '
              'dpkg-source -x *.dsc tree; find tree -mindepth 1 -maxdepth 1 -exec mv -t .. {} +; '
              'cd ..; rm -r .download')
    root.refresh()
    work(f"fetching the source of {package}",
         root.enter(["sh", "-ec", script, "sh", package], into, packages="qemu"))


def source(package: str) -> Path:
    if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", package):
        raise LabError(f"{package!r} is not the name of a Debian source package")
    return step(f"source-{package}", lambda into: unpack_source(package, into))


def _unpack_linux(package: str, which: str, into: Path, parts: list[str]) -> None:
    apt.trixie(apt.host_arch()).unpack([package + which], into / ".package")
    work(f"unpacking {package}",
         ["tar", "-C", into, "--strip-components=1", "--no-same-owner", "-xf",
          into / f".package/usr/src/{package}.tar.xz", *(f"{package}/{part}" for part in parts)])
    shutil.rmtree(into / ".package")


def unpack_linux(into: Path, parts: list[str]) -> None:
    """Fill a directory with parts of the newest Linux, or all of it if none is named."""
    package = apt.trixie(apt.host_arch()).depends("linux-source/trixie-backports")[0]
    _unpack_linux(package, "/trixie-backports", into, parts)


def linux() -> Path:
    return step("linux-source", lambda into: unpack_linux(into, LINUX_PARTS))


def stable_versions() -> dict[str, str]:
    """Map each 6.12.N of which trixie has the source to Debian's version, newest first."""
    return {version.partition("-")[0]: version
            for version in apt.trixie(apt.host_arch()).versions(STABLE)}


def stable(version: str) -> Path:
    """Return perf's core and arm_cspmu of a 6.12.N."""
    def unpack(into: Path) -> None:
        if version not in (versions := stable_versions()):
            raise LabError(f"Debian no longer has the source of Linux {version}; remove {CACHE} "
                           "to take its newer kernels")
        _unpack_linux(STABLE, f"={versions[version]}", into, ["kernel/events", PEER])

    return step(f"linux-source-{version}", unpack)
