# SPDX-License-Identifier: GPL-2.0-only
"""The lab command."""

import argparse
import contextlib
import dataclasses
import os
import signal
import sys
import threading
from pathlib import Path

from . import board, demo, kernels, machine, modules, perf, qemu, root, sources, terminal, userland
from .cache import CACHE, LabError, say
from .channel import Frame
from .containers import GRACE_RELEASES
from .guest import Guest
from .one_group import NotInArchive

PATHS = ["linux-source", *(f"headers-{name}" for name in kernels.NAMES),
         *(f"perf-{name}" for name in perf.VERSIONS), "source:PACKAGE"]


def _path(args: argparse.Namespace) -> int:
    kind, _, version = args.name.partition("-")
    if args.name.startswith("source:"):
        print(sources.source(args.name.removeprefix("source:")))
    elif args.name not in PATHS:
        raise LabError(f"nothing is called {args.name}; there are {', '.join(PATHS)}")
    elif kind == "headers":
        print(kernels.headers(version))
    elif kind == "perf":
        print(perf.for_host(version))
    else:
        print(sources.linux())
    return 0


def _exec(args: argparse.Namespace) -> int:
    here = Path.cwd()
    # The host's /usr/bin, say, must not hide the root's.
    inside = root.ROOT / here.relative_to("/")
    visible = [] if inside.is_dir() and any(inside.iterdir()) and here != Path.home() else [here]
    command = [str(word) for word in root.enter(args.command, here, visible)]
    os.execvp(command[0], command)


def _module(args: argparse.Namespace) -> int:
    print(modules.driver(args.kernel, args.sparse))
    return 0


def _setup(args: argparse.Namespace) -> int:
    qemu.program()
    userland.debian()
    userland.programs()
    for kernel in [args.what] if args.what else kernels.SUITES:
        try:
            kernels.boot_files(kernel)
        except NotInArchive as error:
            say(f"{error}; the tests on {kernel} will be skipped")
            continue
        modules.sleep(kernel)
        modules.peer(kernel)
    say(f"ready in {CACHE}")
    return 0


def _boot(args: argparse.Namespace) -> Guest:
    names = [field.name for field in dataclasses.fields(machine.Options)]
    return Guest(**{name: getattr(args, name) for name in names
                    if getattr(args, name) is not None})


def _shell(args: argparse.Namespace) -> int:
    if not sys.stdin.isatty():
        raise LabError("a shell needs a terminal; use 'lab run -- COMMAND'")
    with _boot(args) as guest:
        say(f"an emulated {guest.board.name}; try 'lab-traffic list'. Ctrl-D ends it.")
        return guest.attach(["env", f"PS1={guest.board.name}:\\W\\$ ", "bash", "--norc"])


def _echo(kind: Frame, data: bytes) -> None:
    stream = sys.stdout if kind == Frame.STDOUT else sys.stderr
    with contextlib.suppress(BrokenPipeError):
        while data:
            data = data[os.write(stream.fileno(), data):]


def _run(args: argparse.Namespace) -> int:
    with _boot(args) as guest:
        job = guest.start(args.command if args.command[1:] else args.command[0], echo=_echo)
        try:
            return job.wait(threading.TIMEOUT_MAX).status
        except KeyboardInterrupt:
            job.signal(signal.SIGINT)
            return job.wait().status


def _guest_options() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--board", help=f"{', '.join(board.names())}, or a .toml file")
    parser.add_argument("--kernel", choices=kernels.NAMES)
    parser.add_argument("--driver", choices=machine.DRIVERS)
    parser.add_argument("--module", type=Path, metavar="FILE", help="a ready-made cspmu.ko")
    parser.add_argument("--no-module", dest="module", action="store_const", const=False,
                        help="leave cspmu.ko out of the guest")
    parser.add_argument("--dt", action="store_true", help="boot from a device tree")
    parser.add_argument("--firmware", choices=GRACE_RELEASES,
                        help="group the CPUs as this release of Grace's firmware does")
    parser.add_argument("--append", metavar="ARGS", help="more kernel arguments")
    parser.add_argument("--clock", choices=machine.CLOCKS)
    parser.add_argument("--parallel", action="store_true", help="a host thread for each CPU")
    parser.add_argument("--pauth", action="store_true", help="CPUs that sign return addresses")
    return parser


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lab", description="Emulated Arm servers with "
                                     "CoreSight PMUs; see Documentation/development/lab.rst.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    sub = commands.add_parser("setup", help="fetch and build what guests need")
    sub.add_argument("what", nargs="?", choices=["sanitizer"])
    sub.set_defaults(action=_setup)

    sub = commands.add_parser("shell", parents=[_guest_options()], help="open a shell in a guest")
    sub.set_defaults(action=_shell)

    sub = commands.add_parser("run", parents=[_guest_options()], help="run a command in a guest")
    sub.add_argument("command", nargs="+")
    sub.set_defaults(action=_run)

    sub = commands.add_parser("demo", help="count known traffic with perf and with cspmu")
    sub.set_defaults(action=lambda _: demo.run())

    # What a test's tmux runs.
    sub = commands.add_parser("attach")
    sub.add_argument("relay", type=Path)
    sub.add_argument("command", nargs="+")
    sub.set_defaults(action=lambda args: terminal.attach(args.relay, args.command))

    sub = commands.add_parser("exec", help="run a command in the build root")
    sub.add_argument("command", nargs="+")
    sub.set_defaults(action=_exec)

    sub = commands.add_parser("path", help="print where a cached thing is, making it first")
    sub.add_argument("name", help=", ".join(PATHS))
    sub.set_defaults(action=_path)

    sub = commands.add_parser("module", help="build cspmu.ko and print its path")
    sub.add_argument("--kernel", choices=kernels.NAMES, default=kernels.DEFAULT)
    sub.add_argument("--sparse", action="store_true", help="check every file with sparse")
    sub.set_defaults(action=_module)
    return parser


def main() -> None:
    args = _parser().parse_args()
    # Unwind, so that a guest's directory is removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(args.action(args))
    except (LabError, OSError) as error:
        say(str(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
