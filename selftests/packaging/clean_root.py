# SPDX-License-Identifier: GPL-2.0-only
"""A throw-away Debian, in which things are installed as on a user's machine."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from cspmu_lab import apt, kernels, root
from cspmu_lab.cache import CHECKOUT, LabError, output

VERSION = (CHECKOUT / "VERSION").read_text().strip()
ARCHIVES = {11: apt.bullseye, 13: apt.trixie}
OURS_FIRST = ["softdep arm_cspmu_module pre: cspmu"]


def users_environment() -> dict[str, str]:
    """This process's environment, less what "make check" has added."""
    added = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "WERROR", "CSPMU_PACKAGES")
    return {name: value for name, value in os.environ.items() if name not in added}


class CleanRoot:
    """Its user is root only inside a user namespace, and so cannot touch the running kernel."""

    def __init__(self, debian: int, packages: Sequence[str]) -> None:
        template = root.with_packages(ARCHIVES[debian](apt.host_arch()), packages)
        self._home = tempfile.TemporaryDirectory(prefix="cspmu-root-", dir="/tmp")
        self.top = Path(self._home.name) / "root"
        subprocess.run(["cp", "-a", "--reflink=auto", template, self.top], check=True)
        # The lab's roots leave out the manual pages.
        (self.top / "etc/dpkg/dpkg.cfg.d/lab").write_text("force-unsafe-io\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._home.cleanup()

    def run(self, script: str) -> subprocess.CompletedProcess[str]:
        """Run a shell script, with both of its streams in stdout, and none of our cache."""
        command = root.as_installer(
            self.top, f"unset CSPMU_CACHE XDG_CACHE_HOME; export HOME=/root; {script}")
        return subprocess.run(command, env=users_environment(), stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def output(self, script: str) -> str:
        result = self.run(script)
        if result.returncode:
            raise LabError(f"{script} ended with status {result.returncode}:\n{result.stdout}")
        return result.stdout

    def download(self, *files: Path) -> str:
        """Copy files in, and return their paths as shell words."""
        for file in files:
            shutil.copy(file, self.top / "root")
        return " ".join(f"/root/{file.name}" for file in files)

    def apt_install(self, words: str) -> str:
        return self.output(f"apt-get update; apt-get -y install {words}")

    def unpack_source(self, parent: str) -> str:
        """Unpack the checkout's release tarball in a directory, and return the tree's path."""
        output(["make", "-C", CHECKOUT, f"O={self._home.name}", "dist"], users_environment())
        self.output(f"tar -C {parent} -xf {self._home.name}/cspmu-{VERSION}.tar.gz")
        return f"{parent}/cspmu-{VERSION}"

    def add_kernel(self, release: str) -> Path:
        """Give the root a kernel without headers, and return the directory of its modules."""
        tree = self.top / "usr/lib/modules" / release
        (tree / "kernel").mkdir(parents=True)
        for name in ("modules.builtin", "modules.builtin.modinfo", "modules.order", "modules.dep"):
            (tree / name).touch()
        (self.top / "boot").mkdir(exist_ok=True)
        (self.top / "boot" / f"vmlinuz-{release}").touch()
        return tree

    def add_lab_kernel(self, kernel: str) -> str:
        """Give the root a lab kernel with its headers, and return its release."""
        release, headers = kernels.release(kernel), kernels.headers(kernel)
        build = self.add_kernel(release) / "build"
        if kernel not in ("5.10", "6.1"):
            build.symlink_to(headers)
            return release
        # Older headers must be told of the cross compiler, which a server's would not need.
        build.mkdir()
        for entry in headers.iterdir():
            if entry.is_dir():
                (build / entry.name).symlink_to(entry)
            else:
                shutil.copy(entry, build)  # through a link, a build could write in the cache
        settings = "".join(f"export {setting}\n" for setting in root.CROSS)
        (build / "Makefile").write_text(f"{settings}include {headers}/Makefile\n")
        return release

    def add_stand_in_headers(self, release: str, recipe: str) -> None:
        """Give a kernel headers whose whole build of a module is one command, run beside Kbuild."""
        build = self.top / "usr/lib/modules" / release / "build"
        (build / "include").mkdir(parents=True)
        (build / ".config").touch()
        (build / "Makefile").write_text(f"modules:\n\tcd $(M) && {recipe}\nclean:\n")

    def module(self, release: str) -> Path | None:
        """Return a copy of the file that modprobe would load, uncompressed."""
        if self.run(f"modinfo -k {release} -n cspmu >/root/name").returncode:
            return None
        name = (self.top / "root/name").read_text().strip()
        self.output(f"{'xz -dc' if name.endswith('.xz') else 'cat'} {name} >/root/cspmu.ko")
        return self.top / "root/cspmu.ko"

    def modprobe_settings(self) -> list[str]:
        """List what modprobe is told about either driver."""
        lines = self.output("modprobe -c 2>/dev/null || true").splitlines()
        return [line for line in lines if "cspmu" in line and not line.startswith("alias ")]

    def ours(self) -> list[str]:
        """List every file that has the project's name in its path."""
        self.run("find /etc /opt /usr /var/lib/dkms -path '*cspmu*' >/root/ours")
        return sorted((self.top / "root/ours").read_text().splitlines())
