# SPDX-License-Identifier: GPL-2.0-only
"""Jobs in a guest: the host's end of the frames that guest/agent.c reads and writes."""

import contextlib
import enum
import itertools
import signal
import socket
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .cache import LabError

HEADER = struct.Struct("<III")
# Generous, since it only has to tell a hang from a busy host.
TIMEOUT = 600.0


class Frame(enum.IntEnum):
    READY = 0
    RUN = 1
    RUN_IN_TERMINAL = 2
    INPUT = 3
    RESIZE = 4
    SIGNAL = 5
    STDOUT = 6
    STDERR = 7
    EXIT = 8


Listener = Callable[[Frame, bytes], None]


def pack(kind: Frame, data: bytes, job: int = 0) -> bytes:
    return HEADER.pack(kind, job, len(data)) + data


def pack_words(words: Sequence[str]) -> bytes:
    return b"".join(word.encode(errors="surrogateescape") + b"\0" for word in words)


def frames(peer: socket.socket) -> Iterator[tuple[Frame, int, bytes]]:
    """Read frames until the other end closes."""
    with contextlib.suppress(OSError), peer.makefile("rb") as file:
        while len(header := file.read(HEADER.size)) == HEADER.size:
            kind, job, length = HEADER.unpack(header)
            yield Frame(kind), job, file.read(length)


class Channel:
    """The connection to one guest's agent."""

    def __init__(self, peer: socket.socket, last_words: Callable[[], str]) -> None:
        self._peer = peer
        self._last_words = last_words
        self._listeners: dict[int, Listener] = {}
        self._ids = itertools.count(1)
        self._changed = threading.Condition()
        self._sending = threading.Lock()
        self.ready = False
        self.closed = False
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        for kind, job, data in frames(self._peer):
            with self._changed:
                self.ready = True
                if listener := self._listeners.get(job):
                    listener(kind, data)
                if kind == Frame.EXIT:
                    del self._listeners[job]
                self._changed.notify_all()
        with self._changed:
            self.closed = True
            self._peer.close()
            for listener in self._listeners.values():
                listener(Frame.EXIT, b"")
            self._changed.notify_all()

    def send(self, kind: Frame, data: bytes, job: int) -> None:
        """Send a frame. If the guest has stopped, whoever waits next is told."""
        with self._sending, contextlib.suppress(OSError):
            self._peer.sendall(pack(kind, data, job))

    def open(self, kind: Frame, data: bytes, listener: Listener) -> int:
        """Start a job. Its listener gets an empty EXIT if the guest stops first."""
        job = next(self._ids)
        with self._changed:
            self._listeners[job] = listener
        self.send(kind, data, job)
        return job

    def wait(self, what: str, done: Callable[[], bool], timeout: float = TIMEOUT) -> None:
        with self._changed:
            self._changed.wait_for(lambda: done() or self.closed, timeout)
            if not done():
                cause = "the guest stopped" if self.closed else f"{timeout:g} s passed"
                raise LabError(f"{cause} while waiting for {what}\n{self._last_words()}")


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str


class Job:
    """A command that is running in a guest."""

    def __init__(self, channel: Channel, words: Sequence[str],
                 echo: Listener | None = None) -> None:
        self._channel = channel
        self._name = " ".join(words)
        self._echo = echo
        self._output = {Frame.STDOUT: bytearray(), Frame.STDERR: bytearray()}
        self.status: int | None = None
        self._id = channel.open(Frame.RUN, pack_words(words), self._listen)

    def _listen(self, kind: Frame, data: bytes) -> None:
        if kind == Frame.EXIT:
            self.status = data[0] if data else None
        elif self._echo:
            self._echo(kind, data)
        else:
            self._output[kind] += data

    @property
    def stdout(self) -> str:
        return self._output[Frame.STDOUT].decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._output[Frame.STDERR].decode(errors="replace")

    def signal(self, number: int = signal.SIGTERM) -> None:
        self._channel.send(Frame.SIGNAL, bytes([number]), self._id)

    def _wait(self, what: str, done: Callable[[], bool], timeout: float) -> None:
        try:
            self._channel.wait(what, lambda: done() or self.status is not None, timeout)
        except LabError as error:
            self.signal(signal.SIGKILL)
            raise LabError(f"{error}\nits output:\n{self.stdout[-4000:]}{self.stderr[-4000:]}") \
                from None

    def wait(self, timeout: float = TIMEOUT) -> Result:
        self._wait(self._name, lambda: False, timeout)
        assert self.status is not None
        return Result(self.status, self.stdout, self.stderr)

    def wait_for(self, text: str, timeout: float = TIMEOUT) -> None:
        """Wait until either output holds the text."""
        def seen() -> bool:
            return text in self.stdout or text in self.stderr

        self._wait(f"{text!r} from {self._name}", seen, timeout)
        if not seen():
            raise LabError(f"{self._name} ended without printing {text!r}:\n"
                           f"{self.stdout}{self.stderr}")
