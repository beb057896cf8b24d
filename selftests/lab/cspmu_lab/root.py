# SPDX-License-Identifier: GPL-2.0-only
"""The build root: Debian trixie with the arm64 tool chain, entered by bubblewrap.

Every file in it belongs to the user, and dpkg runs under fakeroot, so root
and ordinary users take the same path and need no subordinate user ids.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import apt
from .cache import CACHE, CHECKOUT, LAB, SHARED, Command, key, lock, need, step, words, work

ROOT = CACHE / "root"
CROSS = ["ARCH=arm64", "CROSS_COMPILE=aarch64-linux-gnu-"]
BASE = ["?essential", "apt", "fakeroot", "mawk", "ca-certificates"]
PATH = "/usr/local/bin:/usr/bin:/usr/sbin"


def _read_only(top: Path, name: Path, visible: Sequence[Path]) -> list[str | Path]:
    """Show part of a root, piece by piece where a host directory needs a mount point in it."""
    source = top / name.relative_to("/")
    if source.is_symlink():
        return ["--symlink", source.readlink(), name]
    if not any(path.is_relative_to(name) for path in visible):
        return ["--ro-bind", source, name]
    return [arg for child in source.iterdir()
            for arg in _read_only(top, name / child.name, visible)]


def _bwrap(top: Path, writable: bool, visible: Sequence[Path] = ()) -> list[str | Path]:
    need(bwrap="bubblewrap")
    args: list[str | Path] = ["bwrap", "--die-with-parent"]
    if writable:
        args += ["--unshare-user", "--uid", "0", "--gid", "0", "--bind", top, "/"]
    else:
        for name in ("/usr", "/etc", "/var"):
            args += _read_only(top, Path(name), [SHARED, *visible])
        for name in ("bin", "sbin", "lib", "lib64"):
            args += ["--symlink", f"usr/{name}", f"/{name}"]
    args += ["--dev", "/dev", "--bind", "/proc", "/proc", "--ro-bind", "/sys", "/sys",
             "--bind", "/tmp", "/tmp", "--bind", SHARED, SHARED]
    for path in visible:
        args += ["--bind", path, path]
    for name in ("/etc/resolv.conf", "/etc/hosts"):
        args += ["--ro-bind-try", name, name]
    # A make that calls the lab would pass on its own O= and compiler, which suit only the host.
    for name in ("MAKEFLAGS", "CC", "AR", "TMPDIR"):
        args += ["--unsetenv", name]
    return args + ["--setenv", "PATH", PATH, "--setenv", "LC_ALL", "C.UTF-8",
                   "--setenv", "CSPMU_CACHE", SHARED, "--setenv", "CSPMU_BUILD_ROOT", "1"]


def as_installer(top: Path, script: str, *args: str | Path) -> Command:
    """Wrap a shell script so that it runs as the root user of a root, which it may change."""
    return [*_bwrap(top, True), "--chdir", "/", "--setenv", "FAKEROOTDONTTRYCHOWN", "1",
            "--setenv", "DEBIAN_FRONTEND", "noninteractive",
            "fakeroot-sysv", "sh", "-ec", script, "sh", *args]


def _merge_usr(top: Path) -> None:
    """Make /bin and its like links into /usr, as the installer of an older Debian does."""
    for name in ("bin", "sbin", "lib", "lib64"):
        if (top / name).exists() and not (top / name).is_symlink():
            shutil.copytree(top / name, top / "usr" / name, symlinks=True, dirs_exist_ok=True)
            shutil.rmtree(top / name)
            (top / name).symlink_to(f"usr/{name}")


def bootstrap(top: Path, archive: apt.Archive | None = None) -> None:
    """Install a minimal Debian, by default trixie, in an empty directory."""
    archive = archive or apt.trixie(apt.host_arch())
    debs = archive.unpack(BASE, top, closure=True)
    _merge_usr(top)
    (top / "etc/apt/apt.conf.d/50lab").write_text(apt.settings())
    (top / "etc/apt/sources.list").write_text(
        "".join(f"deb {apt.mirror()} {suite} main\n" for suite in archive.suites)
        + f"deb-src {apt.mirror()} {archive.suites[0]} main\n")
    (top / "etc/dpkg/dpkg.cfg.d/lab").write_text(
        "force-unsafe-io\npath-exclude=/usr/share/man/*\npath-include=/usr/share/man/man[1-9]\n"
        "path-exclude=/usr/share/locale/*\n")
    for name in ("passwd", "group"):
        shutil.copy(top / f"usr/share/base-passwd/{name}.master", top / "etc" / name)
    (top / "usr/bin/awk").symlink_to("mawk")
    work(f"installing a minimal Debian {archive.suites[0]} in {top}",
         as_installer(top, 'dpkg --force-depends --install "$@"; dpkg --add-architecture arm64',
                      *debs))


def with_packages(archive: apt.Archive, packages: Sequence[str]) -> Path:
    """Return another root, which has only these packages beside a minimal Debian."""
    def make(top: Path) -> None:
        bootstrap(top, archive)
        work(f"installing {' '.join(packages)}",
             as_installer(top, 'apt-get update; apt-get -y install "$@"; apt-get clean', *packages))

    return step(f"root-{archive.suites[0]}-{key(apt.mirror(), *packages)}", make)


def install(packages: Sequence[str]) -> None:
    """Make the root if need be, and add the packages that it lacks."""
    step(ROOT.name, bootstrap)
    record = ROOT / "lab-packages"

    def missing() -> list[str]:
        present = words(record) if record.exists() else []
        return [package for package in packages if package not in present]

    if not missing():
        return
    with lock(ROOT.name):
        if wanted := missing():
            # The first two commands finish what an interrupted run left.
            script = ('dpkg --configure -a || true; apt-get update; apt-get -y -f install; '
                      'apt-get -y install "$@"; apt-get clean')
            work(f"installing in the build root: {' '.join(wanted)}",
                 as_installer(ROOT, script, *wanted))
            with open(record, "a") as file:
                file.write("\n".join(wanted) + "\n")


def refresh() -> None:
    """Renew the root's package lists, which name files that the mirror drops in time."""
    install([])
    with lock(ROOT.name):
        work("reading the build root's package lists", as_installer(ROOT, "apt-get update"))


def listed(name: str, arch: str) -> list[str]:
    """Read a file of packages/, in which NAME[ARCH] and NAME[!ARCH] depend on the host."""
    entries = [word.rstrip("]").partition("[") for word in words(LAB / "packages" / name)]
    return [package for package, _, only in entries
            if not only or (only.lstrip("!") == arch) != only.startswith("!")]


def inside(top: Path, command: Command, cwd: Path | None = None,
           visible: Sequence[Path] = ()) -> Command:
    """Wrap a command so that it runs in any root, which it cannot change, with the checkout."""
    return [*_bwrap(top, False, [CHECKOUT, *visible]), "--chdir", cwd or CHECKOUT, "--", *command]


def enter(command: Command, cwd: Path | None = None, visible: Sequence[Path] = (),
          packages: str = "build") -> Command:
    """Wrap a command so that it runs in the root, with a list's packages installed."""
    if os.environ.get("CSPMU_BUILD_ROOT"):
        return ["env", "-C", cwd or Path.cwd(), *command]
    install(listed(packages, apt.host_arch()))
    return inside(ROOT, command, cwd, visible)
