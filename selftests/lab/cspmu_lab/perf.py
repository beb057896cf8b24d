# SPDX-License-Identifier: GPL-2.0-only
"""Debian's unmodified perf of each version, with the libraries of its own suite."""

import shlex
from pathlib import Path

from . import apt, kernels
from .cache import CACHE, step

VERSIONS = ["6.1", "6.12", "7.3"]


def program(version: str, arch: str) -> Path:
    """Return a script that runs that perf on any system of the architecture."""
    top = CACHE / f"perf-{version}-{arch}"

    def fetch(into: Path) -> None:
        kernels.archive(version, arch).unpack([f"linux-perf/{kernels.SUITES[version]}"], into,
                                              closure=True)
        loader = next(into.glob("**/lib/*-linux-gnu/ld-linux-*.so.?")).relative_to(into)
        libraries = ":".join(f"{top}/{part}/{loader.parent.name}" for part in ("lib", "usr/lib"))
        command = [str(top / loader), "--library-path", libraries, str(top / "usr/bin/perf")]
        (into / "perf").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (into / "perf").chmod(0o755)

    return step(top.name, fetch) / "perf"


def for_host(version: str) -> Path:
    return program(version, apt.host_arch())
