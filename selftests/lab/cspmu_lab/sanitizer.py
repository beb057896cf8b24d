# SPDX-License-Identifier: GPL-2.0-only
"""A small kernel with KASAN, UBSAN, lockdep and kmemleak."""

import shutil
from pathlib import Path

from . import root, sources
from .cache import CACHE, JOBS, LAB, LabError, key, lock, step, words, work

CONFIG = LAB / "sanitizer.config"


def tree() -> Path:
    """Return the built kernel's object directory."""
    options = words(CONFIG)
    # Built in place, not as a step: the objects record their path, and an
    # interrupted build resumes.
    objects = CACHE / f"sanitizer-{key(*options)}"
    if (objects / "finished").exists():
        return objects
    with lock(objects.name):
        source = step("linux-full", lambda into: sources.unpack_linux(into, []))
        objects.mkdir(exist_ok=True)

        def make(what: str, *targets: str) -> None:
            work(what, root.enter(["nice", "make", JOBS, "-C", source, f"O={objects}",
                                   *root.CROSS, *targets], packages="sanitizer"))

        shutil.copy(CONFIG, objects / "all.config")
        make("configuring the sanitizer kernel", "KCONFIG_ALLCONFIG=all.config", "allnoconfig")
        chosen = (objects / ".config").read_text().splitlines()
        if lost := [line for line in options if line.endswith("=y") and line not in chosen]:
            raise LabError(f"the kernel did not accept {' '.join(lost)} of {CONFIG}")
        make("building the sanitizer kernel (20 minutes on two cores)", "Image", "modules")
        (objects / "finished").touch()
    return objects
