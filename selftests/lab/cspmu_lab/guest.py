# SPDX-License-Identifier: GPL-2.0-only
"""A running guest."""

import contextlib
import re
import shlex
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from . import board as boards
from . import machine
from .cache import LabError
from .channel import TIMEOUT, Channel, Job, Listener, Result
from .terminal import Terminal, attach, serve

# A bash command line, or the words of a command.
Line = str | Sequence[object]
Field = int | str

TROUBLE = re.compile(r"WARNING:|BUG:|\bOops\b|Internal error|Kernel panic|Call trace:|UBSAN:|"
                     r"nobody cared|blocked for more than|new suspected memory leak")
SHUTDOWNS = {"kexec": ["lab-kexec"], "reboot": ["/busybox/busybox", "reboot", "-f"]}
MEMORY = "/lab/memory"
# What is opened by a fixed path gets its copy mounted over it.
INTO_MEMORY = f"""set -e
if [ ! -e {MEMORY} ]; then
    mkdir {MEMORY}
    for path in $(realpath -e /bin/{{bash,sh}} /lib/ld-* /usr/lib/{{locale,*/gconv}} | sort -u); do
        copy=$(mktemp -up /lab); cp -r $path $copy; mount --bind $copy $path
    done
fi
program=$(type -P "$1")
libraries=$(ldd /bin/bash $program 2>/dev/null | grep -o '=> /[^ ]*' | cut -c 4- | sort -u)
cp -Lu $program $libraries {MEMORY}"""


def _words(command: Line, user: bool = False) -> list[str]:
    words = ["bash", "-c", command] if isinstance(command, str) else list(map(str, command))
    return ["lab-user", *words] if user else words


def _totals(text: str) -> dict[str, int]:
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", text)}


def _fields(fields: dict[str, Field]) -> list[str]:
    return [f"{name}={value if isinstance(value, str) else int(value)}"
            for name, value in fields.items()]


class Stream:
    """Steady traffic. Its totals are in bytes."""

    def __init__(self, guest: "Guest", pmu: str, fields: dict[str, Field]) -> None:
        self._guest = guest
        self._size = int(fields.get("size", 64))
        self._total: int | None = None
        self.id = int(guest.output(["lab-traffic", "start", pmu, *_fields(fields)]))

    def _ask(self, verb: str) -> int:
        if self._total is not None:
            return self._total
        return self._size * int(self._guest.output(["lab-traffic", verb, self.id]))

    def sent(self) -> int:
        return self._ask("sent")

    def stop(self) -> int:
        self._total = self._ask("stop")
        return self._total

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._guest.alive:
            self.stop()


class Guest:
    """Boots at once, with the keywords of machine.Options."""

    def __init__(self, board: str = "tegra410", **options: Any) -> None:
        self.options = machine.Options(board, **options)
        self.board = boards.load(board, self.options.dt, self.options.firmware)
        self.unchecked = False
        self._closed = False
        self._checked_bytes = 0
        self._in_memory: set[str] = set()
        with contextlib.ExitStack() as cleanup:
            self._cleanup = cleanup
            # Not under TMPDIR, which may be too long for a socket's name.
            self._home = Path(self._cleanup.enter_context(
                tempfile.TemporaryDirectory(prefix="cspmu-lab-", dir="/tmp")))
            self.shared = self._home / "shared"
            self.shared.mkdir()
            self.shared.chmod(0o777)
            self._boot()
            self._cleanup = self._cleanup.pop_all()

    def _boot(self) -> None:
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours, self._last_words)
        with theirs, open(self._home / "qemu.log", "w") as log:
            command = machine.prepare(self.board, self.options, self._home, theirs.fileno())
            # Its own session, so that Ctrl-C is for the guest's command and not for QEMU.
            qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                    pass_fds=[theirs.fileno()], start_new_session=True)
        self._cleanup.callback(qemu.wait)
        self._cleanup.callback(qemu.kill)
        server = self._cleanup.enter_context(serve(self._channel, self._home / "relay"))
        self._cleanup.callback(server.shutdown, socket.SHUT_RDWR)
        self._channel.wait("the guest to boot", lambda: self._channel.ready)
        if self.options.driver != "none":
            self.output(["lab-driver", self.options.driver])

    def _file(self, name: str) -> bytes:
        path = self._home / name
        return path.read_bytes().replace(b"\r", b"") if path.exists() else b""

    def _last_words(self) -> str:
        return (self._file("qemu.log") + self._file("console")[-12000:]).decode(errors="replace")

    @property
    def alive(self) -> bool:
        return not self._closed and not self._channel.closed

    def start(self, command: Line, user: bool = False, echo: Listener | None = None) -> Job:
        if self._closed:
            raise LabError("this guest was closed; boot another")
        self.unchecked = True
        return Job(self._channel, _words(command, user), echo)

    def run(self, command: Line, user: bool = False, input: str | bytes | None = None,
            timeout: float = TIMEOUT) -> Result:
        if input is None:
            return self.start(command, user).wait(timeout)
        with tempfile.NamedTemporaryFile(dir=self.shared) as file:
            file.write(input.encode() if isinstance(input, str) else input)
            file.flush()
            return self.run(f"cat {file.name} | {shlex.join(_words(command, user))}",
                            timeout=timeout)

    def output(self, command: Line, **options: Any) -> str:
        result = self.run(command, **options)
        if result.status:
            raise LabError(f"{command} ended with status {result.status}:\n"
                           f"{result.stdout}{result.stderr}")
        return result.stdout

    def into_memory(self, *programs: object) -> str:
        """Copy programs, by name or path, so that starting them opens no file of the host's.

        Return the line after which a shell finds the copies by their names.
        """
        for program in set(map(str, programs)) - self._in_memory:
            self.output(["bash", "-c", INTO_MEMORY, "bash", program])
            self._in_memory.add(program)
        return f"export PATH={MEMORY}:$PATH LD_LIBRARY_PATH={MEMORY}:$LD_LIBRARY_PATH\n"

    def attach(self, command: Line) -> int:
        """Run a command on this process's terminal."""
        return attach(self._home / "relay", _words(command))

    def terminal(self, command: Line, columns: int = 80, rows: int = 24,
                 user: bool = False) -> Terminal:
        self.unchecked = True
        return Terminal(self._home / "relay",
                        ["env", "TERM=tmux-256color", *_words(command, user)], columns, rows)

    def send(self, pmu: str, **fields: Field) -> int:
        return int(self.output(["lab-traffic", "send", pmu, *_fields(fields)]))

    def stream(self, pmu: str, **fields: Field) -> Stream:
        return Stream(self, pmu, fields)

    def stats(self, pmu: str | None = None) -> dict[str, int]:
        return _totals(self.output(["lab-traffic", "stats", *([pmu] if pmu else [])]))

    def suspend(self, level: str = "devices", loss: str = "reset") -> None:
        self.output(["lab-traffic", "suspend", level, loss])

    def shut_down(self, how: str = "kexec") -> dict[str, dict[str, int]]:
        """End the guest with its jobs still running, and return how each PMU was left."""
        job = self.start(SHUTDOWNS[how])
        self._channel.wait(f"the guest's {how}", lambda: not self.alive or job.status is not None)
        if self.alive:
            raise LabError(f"the guest could not {how}: {job.stderr}")
        rows = [line.split("\t") for line in self._file("final").decode().splitlines()]
        found = [f"a forbidden access, such as {access}" for _, _, access in rows if access]
        if not (self._home / "final").exists():
            found.append(f"the emulator ended without a shutdown:\n{self._last_words()}")
        self._fail_on(found)
        return {name: _totals(state) for name, state, _ in rows}

    def log(self) -> str:
        return self.output(["/busybox/busybox", "dmesg"])

    def console(self) -> str:
        """Return the kernel's warnings and worse, which outlast the guest's shutdown."""
        return self._file("console").decode(errors="replace")

    def check(self) -> None:
        """Fail if the kernel has warned, or an access was forbidden, since the last check."""
        found = []
        if not self.alive:
            found.append("the guest has stopped")
        elif (result := self.run(["lab-traffic", "check"])).status:
            found.append(result.stderr)
            self.run(["lab-traffic", "reset"])
        self._fail_on(found)

    def _fail_on(self, found: list[str]) -> None:
        """Raise these complaints, and any new ones of the kernel's."""
        console = self._file("console")
        news = console[self._checked_bytes:].decode(errors="replace")
        self._checked_bytes = len(console)
        self.unchecked = False
        if TROUBLE.search(news):
            found.append(f"the kernel complained:\n{news[-20000:]}")
        if found:
            raise LabError("\n".join(found))

    def close(self) -> None:
        """Check what has not been checked, and end the guest."""
        with self._cleanup:
            try:
                if self.unchecked:
                    self.check()
            finally:
                self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        # A failed check must not hide the exception that is on its way.
        self.unchecked &= kind is None
        self.close()
