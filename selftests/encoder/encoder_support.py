# SPDX-License-Identifier: GPL-2.0-only
"""Copies of sysfs made from the tables in selftests/data, and ways to run cspmu and perf."""

import csv
import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CSPMU_BUILD", TOP / "build"))
DATA = TOP / "selftests/data"
BOARDS = ("grace", "tegra410", "ampere")
DEVICES = "bus/event_source/devices"
# Far above any type of the host, so that perf opens nothing real.
FIRST_TYPE = 50000
SANITIZER_STATUS = 99

# A PMU with its config, config1 and config2.
Encoding = tuple[str, int, int, int]


@dataclass
class Pmu:
    """The files of a PMU, and its kind: its name with <socket> and the like."""

    name: str
    files: dict[str, str]
    kind: str = ""

    def folder(self, prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): text for name, text in self.files.items()
                if name.startswith(prefix)}

    @property
    def events(self) -> dict[str, str]:
        return self.folder("events/")

    @property
    def fields(self) -> dict[str, tuple[int, list[int]]]:
        """Each field's word, and its bits from the lowest up."""
        result = {}
        for name, text in self.folder("format/").items():
            word, ranges = text.split(":")
            ends = [[int(end) for end in part.split("-")] for part in ranges.split(",")]
            result[name] = (int(word.removeprefix("config") or 0),
                            sorted(bit for end in ends for bit in range(end[0], end[-1] + 1)))
        return result


def table(name: str) -> list[dict[str, str]]:
    with open(DATA / name, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def board_pmus(board: str, additions: bool = False) -> list[Pmu]:
    """A board as the kernel's driver shows it, or with our driver's aliases and extra field."""
    kinds: dict[str, dict[str, str]] = {}
    for row in table(f"abi/{board}.tsv"):
        kinds.setdefault(row["pmu"], {})[row["file"]] = row["content"]
    pmus = []
    for kind, files in kinds.items():
        for first in range(8 if "<n>" in kind else 2):
            for rc in range(6 if "<rc>" in kind else 1):
                name = re.sub("<n>|<socket>", str(first), kind).replace("<rc>", str(rc))
                pmu = Pmu(name, dict(files), kind)
                if additions:
                    number = 100 * first + rc if "<rc>" in kind else first
                    pmu.files["alias"] = f"{kind.split('_pmu_')[0]}_{number}"
                    if "format/root_port" in files:
                        pmu.files["format/src_rp_mask"] = files["format/root_port"]
                pmus.append(pmu)
    return pmus


def write_sysfs(root: Path, pmus: list[Pmu]) -> Path:
    """Lay PMUs out as sysfs does, links and all, with what perf needs to know of the CPUs."""
    (root / DEVICES).mkdir(parents=True)
    (root / "devices/system/cpu").mkdir(parents=True)
    for name in ("online", "possible", "present"):
        (root / "devices/system/cpu" / name).write_text("0\n")
    for index, pmu in enumerate(pmus):
        for name, text in {"type": str(FIRST_TYPE + index), "cpumask": "0", **pmu.files}.items():
            path = root / "devices" / pmu.name / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")
        (root / DEVICES / pmu.name).symlink_to(f"../../../devices/{pmu.name}")
    return root


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def objects(self) -> list[Any]:
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def encodings(self) -> list[Encoding]:
        return [encoding(item) for item in self.objects]

    @property
    def marked(self) -> str:
        """The part of the input that the first message underlines."""
        echo, marks = self.stderr.splitlines()[1:3]
        return echo[marks.index("^"):len(marks)]


def encoding(item: Any) -> Encoding:
    return item["pmu"], int(item["config"], 16), int(item["config1"], 16), int(item["config2"], 16)


def cspmu(*args: str | bytes | Path, stdin: str | bytes = b"", sanitized: bool = True) -> Result:
    """Run the command, by default the build with ASan and UBSan."""
    done = subprocess.run(
        [BUILD / ("sanitized/cspmu" if sanitized else "cspmu"), *args], capture_output=True,
        input=stdin.encode() if isinstance(stdin, str) else stdin, timeout=300,
        env={**os.environ, "LC_ALL": "C.UTF-8", "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
             "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}"})
    result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert result.status in (0, 1, 2), result.stderr
    return result


@dataclass
class Answer:
    """What became of one line: its objects, or why it was refused."""

    objects: list[Any] = field(default_factory=list)
    refusal: str = ""

    @property
    def encodings(self) -> list[Encoding]:
        return [encoding(item) for item in self.objects]


def encode_each(events: list[str], *source: str | Path) -> list[Answer]:
    """Encode many strings in one run. A named marker after each tells their objects apart."""
    marker = f"{cspmu('list', '--all', '--json', *source).objects[0]['pmu']}/name=marker/"
    result = cspmu("encode", "--json", *source, "-",
                   stdin="".join(f"{event}\n{marker}\n" for event in events))
    answers = [Answer()]
    for item in result.objects:
        if item["name"] == "marker":
            answers.append(Answer())
        else:
            answers[-1].objects.append(item)
    for line, message in re.findall(r"^cspmu: line (\d+): (.*)", result.stderr, re.M):
        answers[int(line) // 2].refusal = message
    assert len(answers) == len(events) + 1
    assert all(bool(answer.objects) != bool(answer.refusal) for answer in answers[:-1])
    return answers[:-1]


def host_perf(version: str) -> Path:
    return Path(subprocess.check_output([TOP / "selftests/lab/lab", "path", f"perf-{version}"],
                                        text=True).strip())


def dumped_attrs(log: str) -> list[dict[str, int]]:
    """Read the numbers of each attribute that perf stat -vv prints."""
    return [{name: int(value, 0)
             for name, value in re.findall(r"(\w+)(?: \})? {2,}(0x[0-9a-f]+|\d+)\b", dump)}
            for dump in re.findall(r"^perf_event_attr:\n(.*?)^-----", log, re.M | re.S)]


def perf_attrs(perf: Path, sysfs: Path, events: list[str]) -> list[dict[str, int]] | None:
    """The attributes that perf tries to open for the events, or None if it refuses one."""
    command = [str(perf), "stat", "-vv", "-a", *(f"--event={event}" for event in events), "true"]
    log = subprocess.run(command, env={**os.environ, "SYSFS_PATH": str(sysfs)}, capture_output=True,
                         text=True, errors="replace", timeout=300).stderr
    if "perf_event_attr:" not in log:
        assert "event syntax error" in log or "Run 'perf list'" in log, log
        return None
    # perf has PMUs of its own, with the highest types, that a glob also finds.
    return [attr for attr in dumped_attrs(log) if FIRST_TYPE <= attr.get("type", 0) < 1 << 31]
