# SPDX-License-Identifier: GPL-2.0-only
"""Interactive guest programs: on the user's terminal, or in tmux for a test to drive."""

import contextlib
import os
import shlex
import signal
import socket
import struct
import sys
import termios
import threading
import time
import tty
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from .cache import LAB, LabError, need, output
from .channel import TIMEOUT, Channel, Frame, frames, pack, pack_words


def _relay(channel: Channel, client: socket.socket) -> None:
    def listen(kind: Frame, data: bytes) -> None:
        with contextlib.suppress(OSError):
            client.sendall(pack(kind, data))

    job = 0
    with client:
        for kind, _, data in frames(client):
            if job:
                channel.send(kind, data, job)
            else:
                job = channel.open(kind, data, listen)
    channel.send(Frame.SIGNAL, bytes([signal.SIGHUP]), job)


def serve(channel: Channel, path: Path) -> socket.socket:
    """Let attach() in other processes reach the guest, until the result is shut down."""
    def accept() -> None:
        with contextlib.suppress(OSError):
            while True:
                client = server.accept()[0]
                threading.Thread(target=_relay, args=(channel, client), daemon=True).start()

    server = socket.socket(socket.AF_UNIX)
    server.bind(str(path))
    server.listen()
    threading.Thread(target=accept, daemon=True).start()
    return server


def attach(path: Path, words: Sequence[str]) -> int:
    """Run a guest's command on this process's terminal, and return its status."""
    def size() -> bytes:
        return struct.pack("<4H", *termios.tcgetwinsize(0), 0, 0)

    def forward_keys() -> None:
        with contextlib.suppress(OSError):
            while keys := os.read(0, 1024):
                peer.sendall(pack(Frame.INPUT, keys))

    saved = termios.tcgetattr(0)
    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect(str(path))
        peer.sendall(pack(Frame.RUN_IN_TERMINAL, size() + pack_words(words)))
        signal.signal(signal.SIGWINCH, lambda *_: peer.sendall(pack(Frame.RESIZE, size())))
        tty.setraw(0, termios.TCSANOW)
        threading.Thread(target=forward_keys, daemon=True).start()
        try:
            for kind, _, data in frames(peer):
                if kind == Frame.EXIT:
                    return data[0] if data else 1
                sys.stdout.buffer.write(data)
                sys.stdout.flush()
        finally:
            signal.signal(signal.SIGWINCH, signal.SIG_DFL)
            termios.tcsetattr(0, termios.TCSADRAIN, saved)
    return 1


class Terminal:
    """A guest's command in a tmux server of its own."""

    def __init__(self, relay: Path, words: Sequence[str], columns: int, rows: int) -> None:
        need(tmux="tmux")
        self._socket = relay.with_name(f"tmux-{time.monotonic_ns()}")
        self._status = self._socket.with_suffix(".status")
        attach = shlex.join([str(LAB / "lab"), "attach", str(relay), "--", *words])
        # The pane outlives the command, so that its last screen can be read. It ends with this
        # process, even if that is killed.
        script = (f"{attach}; echo $? >{shlex.quote(str(self._status))}; "
                  f"exec tail -f /dev/null --pid={os.getpid()}")
        self._tmux("-f", "/dev/null", "set", "-g", "status", "off", ";", "new-session", "-d",
                   "-x", str(columns), "-y", str(rows), "sh", "-c", script)

    def _tmux(self, *args: str) -> str:
        return output(["tmux", "-u", "-S", self._socket, *args],
                      {**os.environ, "LC_ALL": "C.UTF-8"})

    def _until(self, what: str, done: Callable[[], bool], timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while True:
            ended = self._ended()
            if done():
                return
            if ended or time.monotonic() > deadline:
                raise LabError(f"the terminal never showed {what}:\n{self.screen()}")
            time.sleep(0.1)

    def _ended(self) -> bool:
        return self._status.exists() and self._status.stat().st_size > 0

    def keys(self, *keys: str) -> None:
        """Type text, or keys by tmux's names such as Enter and C-c."""
        self._tmux("send-keys", "--", *keys)

    def screen(self, escapes: bool = False) -> str:
        """Return what is shown; with escapes, also its colours."""
        return self._tmux("capture-pane", "-p", *(["-e"] if escapes else []))

    def resize(self, columns: int, rows: int) -> None:
        self._tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def wait_for(self, text: str, timeout: float = TIMEOUT / 5) -> str:
        """Return the first screen that holds the text."""
        shown = ""

        def seen() -> bool:
            nonlocal shown
            shown = self.screen()
            return text in shown

        self._until(repr(text), seen, timeout)
        return shown

    def wait(self, timeout: float = TIMEOUT / 5) -> int:
        """Return the command's exit status."""
        self._until("the command's end", self._ended, timeout)
        return int(self._status.read_text())

    def close(self) -> None:
        self._tmux("kill-server")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
