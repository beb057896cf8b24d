# SPDX-License-Identifier: GPL-2.0-only
"""Running cspmu record on the host, with its software clock as the PMU, and reading its files.

The reading follows Documentation/reference/recording-format.rst, and no code of the reporter.
"""

import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Optional

import pytest
from report_support import BUILD, ENVIRONMENT, Argument, output
from stat_machine import GENERIC, Machine, fill

CALLERS = Path(__file__).resolve().parent / "callers.c"
EVENT = "arm_cspmu_0/event=0/"
SAMPLE, EVENT_TYPE = 9, 65
REGION, SWITCH, NAMES, IMAGE, DEBUG_FILE = range(1, 6)


def compile_callers(path: Path, *flags: str) -> Path:
    output("gcc", "-O0", "-g", "-fPIE", "-pie", "-Wl,--build-id", *flags, "-o", path, CALLERS)
    return path


def command(folder: Path, *arguments: Argument, cspmu: Path = BUILD / "cspmu") -> list[Argument]:
    """The event counts nanoseconds."""
    if not (folder / "sys").exists():
        fill(Machine(folder / "sys").pmu("arm_cspmu_0", 0, "00000000", GENERIC), {"type": "1"})
    return [cspmu, "record", "--sysfs", folder / "sys", "-e", EVENT, *arguments]


def record(folder: Path, *arguments: Argument, status: int = 0, cspmu: Path = BUILD / "cspmu",
           environment: Optional[dict[str, str]] = None) -> str:
    """Record in `folder`, and return the messages."""
    result = subprocess.run(command(folder, *arguments, cspmu=cspmu), cwd=folder, text=True,
                            env={**ENVIRONMENT, **(environment or {})}, stdin=subprocess.DEVNULL,
                            capture_output=True, timeout=300)
    if result.returncode == 1 and "perf_event_paranoid" in result.stderr:
        pytest.skip("this user may not count or sample on the host's CPUs")
    assert result.returncode == status, result.stderr
    return result.stderr


def records(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """The offset, type and body of each."""
    data = path.read_bytes()
    offset, size = struct.unpack_from("<QQ", data, 40)
    end = offset + size
    while offset < end:
        kind, _, size = struct.unpack_from("<IHH", data, offset)
        yield offset, kind, data[offset + 8:offset + size]
        offset += size


@dataclass
class Extension:
    offset: int
    kind: int
    body: bytes


def extensions(path: Path, *kinds: int) -> list[Extension]:
    found: list[Extension] = []
    continues = False
    for offset, record_type, body in records(path):
        if record_type == EVENT_TYPE and body.startswith(b"CSPMUEXT"):
            assert len(body) >= 72 and len(body) % 8 == 0
            kind, more, size = struct.unpack_from("<HHI", body, 8)
            if not continues:
                found.append(Extension(offset, kind, b""))
            found[-1].body += body[16:16 + size]
            continues = more
    return [extension for extension in found if extension.kind in kinds]


def stored_path(extension: Extension) -> str:
    return extension.body[44:].split(b"\0")[0].decode(errors="replace")


def stored_content(extension: Extension) -> bytes:
    length, = struct.unpack_from("<I", extension.body, 40)
    return subprocess.run(["zstd", "-d"], input=extension.body[44 + length:], check=True,
                          stdout=subprocess.PIPE).stdout


def stored_names(path: Path, binary: Argument) -> dict[str, tuple[int, int]]:
    """The first offset of each, and the one after its last."""
    names = {}
    for extension in extensions(path, NAMES):
        content = stored_content(extension) if stored_path(extension) == str(binary) else b""
        at = 0
        while at < len(content):
            end = content.index(b"\0", at + 18)
            start, stop = struct.unpack_from("<QQ", content, at)
            names[content[at + 18:end].decode()] = start, stop
            at = end + 1
    return names
