# SPDX-License-Identifier: GPL-2.0-only
"""Compile a program for arm64, run it in QEMU, and judge the type given to each of its accesses.

The program announces its objects, and QEMU logs the registers before each load and store. Together
they tell what an instruction really touched, with no use of DWARF or of our decoder.
"""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cspmu_lab import root
from report_support import ENVIRONMENT, Argument, Binary, output, rows
from trace_writer import TraceRecording, spe_record
from types_layout import Layouts, Type, array_of

PROGRAMS = Path(__file__).resolve().parent / "programs"
GRACE, PID, DATA, LOAD = 0x410fd4f0, 10, 2, (1, 0)
VECTOR_BYTES = 16
SIZES = {"b": 1, "h": 2, "w": 4, "s": 4, "d": 8}
UNKNOWN = "(unknown)"


def cross(tool: str, *arguments: Argument, folder: Path) -> str:
    """Run one of the lab's tools for arm64."""
    return output(*root.enter([f"aarch64-linux-gnu-{tool}", *arguments], folder, [folder]))


def compile_program(source: Path, compiler: str, flags: Sequence[str], folder: Path) -> Path:
    """The compiler is gcc or clang, for any of the three languages that it has."""
    driver = {".c": "gcc", ".cc": "g++", ".f90": "gfortran"}[source.suffix]
    options: list[Argument] = ["-g", *flags, "-I", PROGRAMS, "-c", source, "-o", folder / "main.o"]
    if compiler == "clang":
        output("clang", "--target=aarch64-linux-gnu", "-nostdlibinc", *options, *(
            f"-isystem{root.ROOT}/usr/aarch64-linux-gnu/include/{part}"
            for part in ("c++/14", "c++/14/aarch64-linux-gnu", "")))
    else:
        cross(driver, *options, folder=folder)
    cross(driver, "-O1", "-no-pie", "main.o", "-xc", PROGRAMS / "objects.c", "-o", "program",
          folder=folder)
    return folder / "program"


@dataclass
class Instruction:
    """A load or store, and what it was seen to touch."""

    function: str
    text: str
    data_address: int = 0
    # For each different place that it touched, the labels that are true of that place.
    truths: set[frozenset[str]] = field(default_factory=set)

    def address(self, registers: dict[str, int]) -> int | None:
        """By the architecture's rules. A gather or scatter counts as using its index 0."""
        base, _, rest = self.text[self.text.rindex("[") + 1:].partition("]")[0].partition(", ")
        index, _, modifier = rest.partition(", ")
        offset = 0
        if modifier == "mul vl":
            mnemonic, lanes = re.findall(r"^(\w+)\s+{?\w+\.?(\w?)", self.text)[0]
            narrowing = SIZES[lanes] // SIZES[mnemonic[-1]] if lanes else 1
            offset = int(index[1:]) * VECTOR_BYTES // narrowing
        elif index.startswith("#"):
            offset = int(index[1:], 0)
        elif index[:1] in ("x", "w"):
            offset = registers.get(f"x{index[1:]}", 0)
            if index[0] == "w":
                sign = 1 << 31 if "sxtw" in modifier else 0
                offset = (offset % 2**32 ^ sign) - sign
            offset <<= int(modifier.partition("#")[2] or 0)
        return (registers[base] + offset) % 2**64 if base in registers else None


def loads_and_stores(program: Path) -> dict[int, Instruction]:
    found, function = {}, ""
    listing = cross("objdump", "-dC", "--no-show-raw-insn", program, folder=program.parent)
    for name, address, text in re.findall(r"^\w+ <(.*)>:$|^ *(\w+):\t((?:ld|st).*\[[xsz].*)",
                                          listing, re.M):
        function = name or function
        if text:
            found[int(address, 16)] = Instruction(function, text)
    return found


def run(program: Path, watched: Iterable[int]) -> tuple[list[str], Iterator[dict[str, int]]]:
    """What the program prints, and the registers each time that it reaches a watched address."""
    log = program.with_suffix(".log")
    # QEMU 8.1 renamed the setting.
    stepping = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}
    result = subprocess.run(
        ["qemu-aarch64", "-L", root.ROOT / "usr/aarch64-linux-gnu", "-d", "cpu,nochain", "-D", log,
         "-cpu", f"max,pauth=off,sve-default-vector-length={VECTOR_BYTES}",
         "-dfilter", ",".join(f"{address:#x}+4" for address in watched), program],
        env={**ENVIRONMENT, **stepping}, check=True, stdout=subprocess.PIPE, text=True, timeout=300)
    dumps = log.read_text().lower().split(" pc=")[1:]
    log.unlink()
    return result.stdout.splitlines(), (
        {name.replace("x0", "x"): int(value, 16)
         for name, value in re.findall(r"(\w+)=(\w{16})", f"pc={dump}")} for dump in dumps)


def observe(program: Path, layouts: Layouts) -> dict[int, Instruction]:
    """The loads and stores that ran, by their addresses."""
    instructions, announce = loads_and_stores(program), Binary(program, 0)["announce"]
    lines, states = run(program, [announce, *instructions])
    # The start and type of each, and whether it is on the stack; the newest first.
    objects: list[tuple[int, Type, bool]] = []
    early: list[tuple[Instruction, int]] = []

    def touch(instruction: Instruction, address: int) -> bool:
        for start, array, _ in objects:
            if 0 <= address - start < array.size:
                instruction.truths.add(frozenset(array.labels(address - start)))
                return True
        return False

    for registers in states:
        pc, sp = registers["pc"], registers["sp"]
        objects = [each for each in objects if not each[2] or each[0] >= sp]
        if pc == announce:
            start, size, count, name = lines.pop(0).split(maxsplit=3)
            assert layouts[name].size == int(size)
            objects.insert(0, (int(start), array_of(layouts[name], int(count)),
                               0 <= int(start) - sp < 1 << 16))
            # A constructor fills an object on the heap before the program can announce it.
            early = [access for access in early if not touch(*access)]
        elif address := instructions[pc].address(registers):
            instructions[pc].data_address = address
            if not touch(instructions[pc], address) and not -1024 <= address - sp < 1 << 16:
                early.append((instructions[pc], address))
    return {pc: each for pc, each in instructions.items() if each.data_address}


def spe_recording(binary: Binary, records: Iterable[bytes], path: Path,
                  name: str | None = None) -> Path:
    recording = TraceRecording().spe([GRACE])
    recording.comm(PID, "program")
    binary.map_into(recording, PID, name)
    recording.trace(b"".join(records), flags=0)
    return recording.write(path)


def sample(pc: int, address: int, **details: int) -> bytes:
    return spe_record(pc, LOAD, tid=PID, addresses={DATA: address}, **details)  # type: ignore


@dataclass
class Verdict:
    """The instructions that touched an object, or are said to: as lines for a test's message."""

    right: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)

    @property
    def share(self) -> float:
        return len(self.right) / (len(self.right) + len(self.missed) + len(self.wrong))


def is_true(label: str, truth: frozenset[str]) -> bool:
    name, vague, _ = label.partition(" (unknown member)")
    return any(each.startswith(f"{name} +") for each in truth) if vague else label in truth


def judge(source: Path, compiler: str, flags: Sequence[str], folder: Path) -> Verdict:
    """A label must be true every time that its instruction runs. Naming only the scalar type of a
    structure's member is true, but counts as a miss."""
    layouts = Layouts(source.read_text())
    program = compile_program(source, compiler, flags, folder)
    instructions = observe(program, layouts)
    # Each instruction's latency is its number, which tells the rows apart.
    numbered = dict(enumerate(instructions.items(), 1))
    path = spe_recording(Binary(program, 0), (sample(pc, each.data_address, latency=number)
                                              for number, (pc, each) in numbered.items()),
                         folder / "perf.data")
    labels = defaultdict(str, {int(row["local_weight"]): row["typeoff"]
                               for row in rows(path, "-s", "local_weight,typeoff")})
    assert labels.keys() == numbered.keys()
    verdict = Verdict()
    for number, (pc, each) in numbered.items():
        label = re.sub(r"^(long|short) int\b", r"\1", labels[number])
        line = f"{each.function} {pc:x} {each.text}: {label}"
        is_record = label.startswith(("struct ",
                                      "union ")) and label.partition(" +")[0] in layouts.types
        untrue = [sorted(truth) for truth in each.truths if not is_true(label, truth)]
        if label != UNKNOWN and (untrue or (is_record and not each.truths)):
            verdict.wrong.append(f"{line}, but it touched {untrue[:2] or 'no object'}")
        elif each.truths:
            plain = all(len(truth) == 1 for truth in each.truths)
            good = "(unknown" not in label and (is_record or plain)
            (verdict.right if good else verdict.missed).append(line)
    return verdict
