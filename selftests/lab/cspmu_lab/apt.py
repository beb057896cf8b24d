# SPDX-License-Identifier: GPL-2.0-only
"""Debian packages, fetched by the host's apt with private sources and state."""

import functools
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cache import CACHE, LabError, lock, need, output, work

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# Older lists may name files that the mirror has dropped.
LIST_SECONDS = 6 * 3600


@functools.cache
def host_arch() -> str:
    return output(["dpkg", "--print-architecture"]).strip()


@functools.cache
def mirror() -> str:
    """Find the Debian archive among the host's sources."""
    if chosen := os.environ.get("CSPMU_MIRROR"):
        return chosen
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)"]
    found = output([*query, "Origin: Debian", "Label: Debian"]).split()
    # Until the first "apt-get update" only the address tells which source it is.
    found += [uri for uri in output([*query, "--no-release-info"]).split()
              if re.search(r"/debian(\.list)?/?$", uri)]
    if not found:
        raise LabError("apt's sources name no Debian mirror: set CSPMU_MIRROR to one")
    uri = found[0].rstrip("/")
    if uri.startswith("mirror+file:"):
        lines = Path(uri.removeprefix("mirror+file:")).read_text().splitlines()
        return next(line.split()[0] for line in lines if line.strip() and line[0] != "#")
    return uri


def settings() -> str:
    """The host's way to the mirror, as apt configuration."""
    wanted = re.compile(r"Acquire::(https?::|Check-Valid-Until|Check-Date|ForceIPv)", re.I)
    lines = [line for line in output(["apt-config", "dump"]).splitlines() if wanted.match(line)]
    lines += ['Acquire::Languages "none";', 'Acquire::Retries "3";',
              'APT::Install-Recommends "false";', 'APT::Sandbox::User "root";']
    return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Archive:
    """Some suites of Debian for one architecture."""

    suites: tuple[str, ...]
    arch: str

    @property
    def _home(self) -> Path:
        return CACHE / "apt" / f"{self.suites[0]}-{self.arch}"

    @property
    def _env(self) -> dict[str, str]:
        return {**os.environ, "APT_CONFIG": str(self._home / "apt.conf"), "LC_ALL": "C"}

    def _refresh(self) -> None:
        home = self._home
        stamp = home / "updated"
        if stamp.exists() and time.time() - stamp.stat().st_mtime < LIST_SECONDS:
            return
        for part in ("etc/apt/apt.conf.d", "etc/apt/preferences.d", "var/lib/apt/lists/partial",
                     "var/cache/apt/archives/partial"):
            (home / part).mkdir(parents=True, exist_ok=True)
        (home / "status").touch()
        (home / "apt.conf").write_text(
            f'{settings()}Dir "{home}";\nDir::State::status "{home}/status";\n'
            f'APT::Architecture "{self.arch}";\nAPT::Architectures "{self.arch}";\n')
        (home / "etc/apt/sources.list").write_text(
            "".join(f"deb [signed-by={KEYRING}] {mirror()} {suite} main\n"
                    for suite in self.suites))
        work(f"reading the package lists of {self._home.name}",
             ["apt-get", "update", "--error-on=any"], self._env)
        stamp.touch()

    def _query(self, *words: str) -> str:
        with lock(self._home.name):
            self._refresh()
            return output(["apt-cache", *words], self._env)

    def depends(self, package: str) -> list[str]:
        """Name what a package, which may be NAME/SUITE, depends on directly."""
        return re.findall(r"Depends: ([^\s<:]+)", self._query("depends", "--important", package))

    def versions(self, package: str) -> list[str]:
        """List the versions of a package that the archive still has, newest first."""
        return re.findall(r"^ *\S+ \| +(\S+) \|", self._query("madison", package), re.M)

    def names(self, pattern: str) -> list[str]:
        """List the packages whose names match a regular expression."""
        return re.findall(r"^\S+", self._query("search", "--names-only", pattern), re.M)

    def download(self, packages: Sequence[str], closure: bool = False) -> list[Path]:
        """Fetch packages, and with closure all that they depend on but for any -NAME among them."""
        pool = self._home / "pool"
        with lock(self._home.name):
            self._refresh()
            pool.mkdir(exist_ok=True)
            names = [name for name in packages if not name.startswith("-")]
            if closure:
                plan = output(["apt-get", "install", "--simulate", *names], self._env)
                names = [f"{name}={version}"
                         for name, version in re.findall(r"^Inst (\S+) \((\S+)", plan, re.M)
                         if f"-{name}" not in packages]
            # apt lists only the files that the current directory lacks.
            uris = output(["env", "-C", "/", "apt-get", "download", "--print-uris", *names],
                          self._env)
            work(f"downloading {' '.join(packages)} ({self._home.name})",
                 ["apt-get", "download", *names], self._env, pool)
        return [pool / line.split()[1] for line in uris.splitlines()]

    def unpack(self, packages: Sequence[str], into: Path, closure: bool = False) -> list[Path]:
        """Fetch packages and extract their files, running none of their scripts."""
        need(xz="xz-utils")
        debs = self.download(packages, closure)
        script = 'to=$1; shift; for deb; do echo "${deb##*/}"; dpkg-deb -x "$deb" "$to"; done'
        work(f"unpacking {len(debs)} packages", ["sh", "-ec", script, "sh", into, *debs])
        return debs


def trixie(arch: str) -> Archive:
    return Archive(("trixie", "trixie-backports"), arch)


def bookworm(arch: str) -> Archive:
    return Archive(("bookworm",), arch)


def bullseye(arch: str) -> Archive:
    return Archive(("bullseye",), arch)
