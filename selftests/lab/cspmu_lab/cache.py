# SPDX-License-Identifier: GPL-2.0-only
"""The cache that checkouts share: locked, atomic steps keyed by their inputs."""

import contextlib
import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

LAB = Path(__file__).resolve().parents[1]
CHECKOUT = LAB.parents[1]
_CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
SHARED = Path(os.environ.get("CSPMU_CACHE") or _CACHES / "cspmu").resolve()
CACHE = SHARED / "lab"
JOBS = f"-j{len(os.sched_getaffinity(0))}"
PROGRESS_SECONDS = 15

Command = Sequence[str | Path]


class LabError(Exception):
    """A failure whose text tells the user the cause."""


def say(text: str) -> None:
    print(f"lab: {text}", file=sys.stderr, flush=True)


def key(*inputs: str | Path) -> str:
    """Digest strings, and the names and contents of files."""
    digest = hashlib.sha256()
    for item in inputs:
        if isinstance(item, Path):
            digest.update(item.name.encode() + b"\0" + item.read_bytes() + b"\0")
        else:
            digest.update(item.encode() + b"\0")
    return digest.hexdigest()[:12]


def words(path: Path) -> list[str]:
    """Read a list of names in which # starts a comment."""
    return shlex.split(path.read_text(encoding="utf-8-sig"), comments=True)


@contextlib.contextmanager
def lock(name: str) -> Iterator[None]:
    """Exclude other processes. The kernel frees the lock of one that dies."""
    (CACHE / "locks").mkdir(parents=True, exist_ok=True)
    with open(CACHE / "locks" / name, "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another process that is making {name}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def step(name: str, make: Callable[[Path], None]) -> Path:
    """Return a cached directory, which make() fills on first use.

    It appears whole or not at all and never changes afterwards, so a running
    guest is safe from other checkouts. The name must cover the inputs.
    """
    done = CACHE / name
    if not done.exists():
        with lock(name):
            if not done.exists():
                partial = CACHE / f"{name}.partial"
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                make(partial)
                partial.rename(done)
    return done


def update(path: Path, content: bytes) -> None:
    """Write a file unless it is up to date, so that builds stay incremental."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def output(command: Command, env: Mapping[str, str] | None = None) -> str:
    """Run a short command and return what it prints."""
    result = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True,
                            text=True)
    if result.returncode:
        raise LabError(f"{shlex.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def work(what: str, command: Command, env: Mapping[str, str] | None = None,
         cwd: Path | None = None) -> None:
    """Run a long command into a log, showing its latest line now and then."""
    say(what)
    log = CACHE / "logs" / f"{os.getpid()}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    start = time.monotonic()
    with open(log, "w") as file, subprocess.Popen(command, env=env, cwd=cwd, stdout=file,
                                                  stderr=file, stdin=subprocess.DEVNULL) as child:
        while child.returncode is None:
            try:
                child.wait(PROGRESS_SECONDS)
            except subprocess.TimeoutExpired:
                say(f"  {time.monotonic() - start:.0f} s: {_tail(log, 1)[:80]}")
    if child.returncode:
        raise LabError(f"{what} failed; {log} ends with:\n{_tail(log, 30)}")
    log.unlink()


def _tail(log: Path, lines: int) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-lines:])


def need(**programs: str) -> None:
    """Install the host's package of each program=package that is missing."""
    missing = [package for program, package in programs.items() if not shutil.which(program)]
    if missing and subprocess.run([CHECKOUT / "scripts/need", *missing],
                                  stdout=sys.stderr).returncode:
        raise LabError(f"the lab needs these Debian packages: {' '.join(missing)}")
