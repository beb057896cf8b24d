# SPDX-License-Identifier: GPL-2.0-only
"""in_debian_11.py DIR COMMAND...: run a command that writes in DIR, with Debian 11's arm64 tools.

What is built there runs on glibc 2.31 or later.
"""

import subprocess
import sys
from pathlib import Path

from cspmu_lab import apt, root
from cspmu_lab.cache import LabError

LIBRARIES = ["libc6", "libkmod", "libncurses", "libelf", "libdw", "libzstd", "libtraceevent",
             "libiberty", "libopencsd", "libcapstone"]
PACKAGES = ["make", "gcc-aarch64-linux-gnu", "python3-docutils",
            *(f"{name}-dev:arm64" for name in LIBRARIES)]

try:
    top = root.with_packages(apt.bullseye(apt.host_arch()), PACKAGES)
except LabError as error:
    sys.exit(str(error))
sys.exit(subprocess.call(root.inside(top, sys.argv[2:], visible=[Path(sys.argv[1]).resolve()])))
