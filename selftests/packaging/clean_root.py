# SPDX-License-Identifier: GPL-2.0-only
"""A throw-away Debian trixie, in which things are installed as on a user's machine."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from cspmu_lab import apt, kernels, root
from cspmu_lab.cache import LabError, key, step, work

# What a kernel's headers package would bring. DKMS is left for our packages to ask for.
TOOL_CHAIN = ["make", "gcc-aarch64-linux-gnu", "gcc-12-aarch64-linux-gnu", "libelf1t64",
              "libdw1t64"]


def _template() -> Path:
    def make(top: Path) -> None:
        root.bootstrap(top)
        # The lab's roots leave out the manual pages.
        (top / "etc/dpkg/dpkg.cfg.d/lab").write_text("force-unsafe-io\n")
        work("installing a tool chain in the clean root",
             root.as_installer(top, 'apt-get update; apt-get -y install "$@"; apt-get clean',
                               *TOOL_CHAIN))

    return step(f"clean-root-{key(apt.mirror(), *TOOL_CHAIN)}", make)


class CleanRoot:
    """Its user is root only inside a user namespace, and so cannot touch the running kernel."""

    def __init__(self) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="cspmu-root-", dir="/tmp")
        self.top = Path(self._home.name) / "root"
        subprocess.run(["cp", "-a", "--reflink=auto", _template(), self.top], check=True)
        self.output("apt-get update")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._home.cleanup()

    def run(self, script: str) -> subprocess.CompletedProcess[str]:
        """Run a shell script, with both of its streams in stdout."""
        command = root.as_installer(self.top, f"unset MAKEFLAGS MFLAGS MAKELEVEL; {script}")
        return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True)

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

    def add_kernel(self, kernel: str) -> str:
        """Give the root the headers of a lab kernel, and return its release."""
        release = kernels.release(kernel)
        tree = self.top / "usr/lib/modules" / release
        (tree / "kernel").mkdir(parents=True)
        (tree / "build").symlink_to(kernels.headers(kernel))
        for name in ("modules.builtin", "modules.builtin.modinfo", "modules.order", "modules.dep"):
            (tree / name).touch()
        (self.top / "boot").mkdir(exist_ok=True)
        (self.top / "boot" / f"vmlinuz-{release}").touch()
        return release

    def ours(self) -> list[str]:
        """List every file that has the project's name in its path."""
        return self.output("find /etc /opt /usr /var/lib/dkms -path '*cspmu*' 2>/dev/null | sort"
                           ).splitlines()
