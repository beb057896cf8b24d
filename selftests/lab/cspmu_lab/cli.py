# SPDX-License-Identifier: GPL-2.0-only
"""The lab command."""

import argparse
import os
import sys
from pathlib import Path

from . import kernels, modules, perf, root, sources
from .cache import LabError, say

PATHS = ["linux-source", *(f"headers-{name}" for name in kernels.NAMES),
         *(f"perf-{name}" for name in kernels.SUITES), "source:PACKAGE"]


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
    visible = [] if here == Path("/") else [here]
    command = [str(word) for word in root.enter(args.command, here, visible)]
    os.execvp(command[0], command)


def _module(args: argparse.Namespace) -> int:
    print(modules.driver(args.kernel, args.sparse))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lab", description="Emulated Arm servers with "
                                     "CoreSight PMUs; see Documentation/lab.rst.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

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
    try:
        sys.exit(args.action(args))
    except (LabError, OSError) as error:
        say(str(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
