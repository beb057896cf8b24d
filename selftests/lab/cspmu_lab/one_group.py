# SPDX-License-Identifier: GPL-2.0-only
"""Find a kernel whose perf_pmu_migrate_context() moves one group a call, as vendors' kernels do."""

import re
from pathlib import Path

from . import apt, sources
from .cache import LabError, step


class NotInArchive(LabError):
    """Debian has dropped the last such kernel."""


def moves_one_group(core: str) -> bool:
    """Does this kernel/events/core.c remove events while it walks the tree of groups?

    A removed event has no successor in that tree, so the walk ends after the first group.
    """
    body = re.search(r"^static void __perf_pmu_remove\(.*?^}", core, re.M | re.S)
    return bool(body and re.search(
        r"perf_event_groups_for_cpu_pmu\((\w+),[^)]*\) {\s*perf_remove_from_context\(\1,", body[0]))


def headers_package() -> str:
    """Name the headers of the newest 6.12 of trixie that has the fault."""
    def choose(into: Path) -> None:
        for version in sources.stable_versions():
            found = apt.trixie("arm64").names(
                rf"^linux-headers-{re.escape(version)}\+deb[0-9]+-arm64$")
            if found and moves_one_group(
                    (sources.stable(version) / "kernel/events/core.c").read_text()):
                (into / "package").write_text(found[0])
                return

    choice = step("one-group", choose) / "package"
    if not choice.exists():
        raise NotInArchive("Debian trixie no longer has a Linux 6.12 whose "
                           "perf_pmu_migrate_context() moves one group a call")
    return choice.read_text()
