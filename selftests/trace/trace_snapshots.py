# SPDX-License-Identifier: GPL-2.0-only
"""The real traces in OpenCSD's source, as perf.data files and as its packet lister sees them."""

import configparser
import functools
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence

from trace_writer import (MAGIC_ETE, MAGIC_V3, MAGIC_V4, RAW, TraceRecording, Unit, write_elf)

PID = 10
FUNCTION_SIZE = 256
V3 = "ETMCR ETMTRACEIDR ETMCCER ETMIDR"
V4 = "TRCCONFIGR TRCTRACEIDR TRCIDR0 TRCIDR1 TRCIDR2 TRCIDR8 TRCAUTHSTATUS"
LAYOUTS = {"ETM3": (MAGIC_V3, V3), "PTM": (MAGIC_V3, V3), "PFT": (MAGIC_V3, V3),
           "ETM4": (MAGIC_V4, V4), "ETE": (MAGIC_ETE, V4 + " TRCDEVARCH")}


@functools.cache
def tests_folder() -> Path:
    lab = Path(__file__).resolve().parent.parent / "lab/lab"
    source = subprocess.check_output([lab, "path", "source:libopencsd"], text=True)
    return Path(source.strip()) / "decoder/tests"


def read_ini(path: Path) -> configparser.ConfigParser:
    ini = configparser.ConfigParser(delimiters="=", strict=False)
    ini.read(path)
    return ini


@dataclass
class Listing:
    """Totals by CPU, and the CPU and first address of each range."""

    instructions: Counter[int]
    cycles: Counter[int]
    ranges: list[tuple[int, int]]


class Snapshot:
    """The first trace buffer of a snapshot, the units that wrote it, and the code that they ran."""

    def __init__(self, name: str) -> None:
        self.folder = next(tests_folder().glob(f"snapshots*/{name}"))
        files = read_ini(self.folder / "snapshot.ini")["device_list"].values()
        devices = {ini["device"]["name"].lower(): ini
                   for ini in (read_ini(self.folder / file) for file in files)}
        trace = read_ini(self.folder / "trace.ini")
        buffer = trace[trace["trace_buffers"]["buffers"].split(",")[0]]
        self.data = (self.folder / buffer["file"]).read_bytes()
        self.flags = 0 if buffer["format"] == "coresight" else RAW
        self.units: list[Unit] = []
        self.images: dict[int, bytes] = {}
        for core, source in trace["core_trace_sources"].items():
            if trace["source_buffers"].get(source) == buffer["name"]:
                self.add_unit(devices[source.lower()])
                self.add_images(devices[core])

    def add_unit(self, ini: configparser.ConfigParser) -> None:
        values = {key.split("(")[0].upper(): int(value, 0) for key, value in ini["regs"].items()}
        magic, names = next(layout for prefix, layout in LAYOUTS.items()
                            if ini["device"]["type"].startswith(prefix))
        self.units.append((magic, [values.get(name, 0) for name in names.split()]))

    def add_images(self, core: configparser.ConfigParser) -> None:
        for dump in (core[name] for name in core.sections() if name.startswith("dump")):
            code = (self.folder / dump["file"]).read_bytes()[int(dump.get("offset", "0"), 0):]
            self.images[int(dump["address"], 0)] = code[:int(dump.get("length", "0"), 0) or None]

    def programs(self, folder: Path) -> dict[int, Path]:
        """The images have no symbols, so each is divided into functions of equal size."""
        return {start: write_elf(folder / f"image-{start:x}", start, code,
                                 {f"f{start + at:x}": (start + at,
                                                       min(FUNCTION_SIZE, len(code) - at))
                                  for at in range(0, len(code), FUNCTION_SIZE)})
                for start, code in self.images.items()}

    def wrap(self, folder: Path, fragments: Optional[Sequence[bytes]] = None,
             version: int = 1) -> Path:
        recording = TraceRecording(per_thread=True).coresight(self.units, version)
        recording.comm(PID, "traced")
        for start, path in self.programs(folder).items():
            recording.mmap(PID, start, len(self.images[start]), str(path), 4096)
        for fragment in [self.data] if fragments is None else fragments:
            recording.trace(fragment, tid=PID, flags=self.flags)
        return recording.write(folder / f"{self.folder.name}.data")

    def listing(self) -> Listing:
        with tempfile.TemporaryDirectory() as place_for_its_log:
            text = subprocess.run(["trc_pkt_lister", "-ss_dir", self.folder, "-decode_only"],
                                  cwd=place_for_its_log, capture_output=True, errors="replace",
                                  check=True).stdout
        cpus = {registers[1] & 0x7f: cpu for cpu, (_, registers) in enumerate(self.units)}
        result = Listing(Counter(), Counter(), [])
        for source, element in re.findall(r"ID:(\w+); OCSD_GEN_TRC_ELEM_(.*)", text):
            result.ranges += [(cpus[int(source, 16)], int(start, 16))
                              for start in re.findall(r"exec range=(\w+)", element)]
            for totals, pattern in ((result.instructions, r"num_i\((\d+)"),
                                    (result.cycles, r"CC=(\d+)")):
                for number in re.findall(pattern, element):
                    totals[cpus[int(source, 16)]] += int(number)
        return result
