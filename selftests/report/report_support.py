# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of cspmu-report share: running it and perf, and binaries with known symbols."""

import functools
import json
import os
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence, Union

import pytest
from perfdata_writer import Recording

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CSPMU_BUILD", HERE.parent.parent / "build"))
PLAIN, SANITIZED = BUILD / "cspmu-report", BUILD / "sanitized/cspmu-report"
# No build-id cache or settings of the user's, no symbol server, and no doubt what a crash is.
ENVIRONMENT = {**os.environ, "HOME": "/dev/null", "DEBUGINFOD_URLS": "", "LC_ALL": "C.UTF-8",
               "PERF_CONFIG": "/dev/null", "ASAN_OPTIONS": "exitcode=99",
               "UBSAN_OPTIONS": "exitcode=99"}
Argument = Union[str, Path]
Row = dict[str, Any]


def output(*command: Argument) -> str:
    result = subprocess.run(command, env=ENVIRONMENT, stdin=subprocess.DEVNULL,
                            capture_output=True, errors="replace")
    assert result.returncode == 0, result.stderr
    return result.stdout


def report(*arguments: Argument, status: Optional[int] = 0, stdin: Optional[bytes] = None,
           program: Path = SANITIZED) -> "subprocess.CompletedProcess[str]":
    """Run cspmu-report, by default under the sanitizers, and check its exit status."""
    result = subprocess.run([program, *arguments], env=ENVIRONMENT, input=stdin, timeout=300,
                            stdin=subprocess.DEVNULL if stdin is None else None,
                            capture_output=True)
    text = subprocess.CompletedProcess(result.args, result.returncode, result.stdout.decode(),
                                       result.stderr.decode())
    assert text.returncode in ((0, 1) if status is None else (status,)), text.stderr
    return text


def rows(path: Path, *arguments: Argument) -> list[Row]:
    return [json.loads(line) for line in report("-i", path, "--json", *arguments).stdout.split("\n")
            if line]


def counts(path: Path, keys: str, *arguments: Argument) -> dict[Any, int]:
    """The samples for each value of one key, or for each tuple of values of several."""
    result: Counter[Any] = Counter()
    for row in rows(path, "-s", keys, *arguments):
        values = tuple(row[key] for key in keys.split(","))
        result[values if len(values) > 1 else values[0]] += row["samples"]
    return dict(result)


@functools.cache
def perf(version: str = "7.3") -> str:
    """The lab's build of perf, from the user's own cache."""
    return subprocess.run([HERE.parent / "lab/lab", "path", f"perf-{version}"], check=True,
                          stdout=subprocess.PIPE, text=True).stdout.strip()


def perf_record(folder: Path, *arguments: Argument, version: str = "7.3") -> Path:
    """Have real perf sample user space on this machine."""
    path = folder / "perf.data"
    result = subprocess.run([perf(version), "record", "-N", "-e", "cpu-clock:u", "-o", path,
                             *arguments], env=ENVIRONMENT, capture_output=True)
    if result.returncode and b"perf_event_paranoid" in result.stderr:
        pytest.skip("this machine does not allow perf record")
    assert result.returncode == 0, result.stderr
    if result.stdout:
        path.write_bytes(result.stdout)
    return path


def tidy(cells: Sequence[str]) -> str:
    """A line of either program's table, without the differences that are only of form."""
    text = " ".join(" ".join(cells).split())
    # Whether perf shows a C++ function's parameters depends on how it was built.
    text = re.sub(r"\[[.kH]\] |(?<=area)\(int\)", "", text)
    return re.sub(r"\b(0x)?0+(?=[0-9a-f]+\b)", "", text).replace("0x", "")


def table_of_perf(path: Path, keys: str, *options: Argument,
                  version: str = "7.3") -> Counter[tuple[int, int, str]]:
    """The (samples, period, values) of each row that real perf reports."""
    text = output(perf(version), "report", "-i", path, "--stdio", "--no-children", "-g", "none",
                  "-n", "--show-total-period", "-t", "\x01", "-w", "0,0,0" + ",200" * 8, "-s", keys,
                  *options)
    lines = [line.split("\x01") for line in text.split("\n") if "\x01" in line and line[0] != "#"]
    return Counter((int(cells[1]), int(cells[2]),
                    tidy([cell.strip() or "-" for cell in cells[3:4 + keys.count(",")]]))
                   for cells in lines)


def table_of_ours(path: Path, keys: str, *options: Argument) -> Counter[tuple[int, int, str]]:
    lines = [line.split() for line in report("-i", path, "-s", keys, *options).stdout.split("\n")]
    return Counter((int(cells[1]), int(cells[2]), tidy(cells[3:]))
                   for cells in lines if cells and cells[0].endswith("%"))


@dataclass
class Binary:
    """An ELF file as binutils describe it, loaded at `base`."""

    path: Path
    base: int

    def __getitem__(self, symbol: str) -> int:
        return self.symbols[symbol][0]

    @functools.cached_property
    def symbols(self) -> dict[str, tuple[int, int]]:
        """The run-time address and the size of each."""
        lines = [line.split() for line in output("nm", "-S", self.path).splitlines()]
        return {f[3]: (self.base + int(f[0], 16), int(f[1], 16)) for f in lines if len(f) == 4}

    @functools.cached_property
    def build_id(self) -> bytes:
        return bytes.fromhex(output("readelf", "-n", self.path).split("Build ID:")[1].split()[0])

    @functools.cached_property
    def segments(self) -> list[tuple[int, int, int, bool]]:
        """The offset, address and size in the file of each, and whether it is code."""
        lines = [line.split() for line in output("readelf", "-lW", self.path).splitlines()]
        return [(int(f[1], 16), int(f[2], 16), int(f[4], 16), "E" in f[6:-1] or "RWE" in f)
                for f in lines if f[:1] == ["LOAD"]]

    def instructions(self, *selection: str) -> list[tuple[int, str]]:
        """The run-time address and text of each instruction that objdump shows."""
        text = output("objdump", "-d", "--no-show-raw-insn", *selection, self.path)
        return [(self.base + int(address, 16), rest)
                for address, rest in re.findall(r"^ *([0-9a-f]+):\t(.*)", text, re.M)]

    def code(self, function: str) -> list[int]:
        return [address for address, _ in self.instructions(f"--disassemble={function}")]

    def map_into(self, recording: Recording, pid: int, name: Optional[str] = None,
                 data: bool = True, time: Optional[int] = None) -> None:
        """Add the maps that the kernel would report."""
        for offset, address, size, is_code in self.segments:
            slack = address % 4096
            if is_code or data:
                recording.mmap(pid, self.base + address - slack, (size + slack + 4095) & ~4095,
                               name or str(self.path), offset - slack, 5 if is_code else 3,
                               time=time)


def compile_subject(path: Path, *flags: str, base: int = 0x5500_0000_0000) -> Binary:
    output("gcc", "-O1", "-g", "-fPIE", "-pie", "-Wl,--build-id", *flags, "-o", path,
           HERE / "programs/subject.c")
    return Binary(path, base)


def compile_library(path: Path, base: int = 0x7f00_0000_0000) -> Binary:
    output("gcc", "-O1", "-g", "-fPIC", "-shared", "-Wl,--build-id", "-o", path,
           HERE / "programs/library.c")
    return Binary(path, base)
