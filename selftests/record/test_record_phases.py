# SPDX-License-Identifier: GPL-2.0-only
"""What a recording keeps of its host, pauses and regions. Its one event counts nanoseconds."""

import platform
import struct
import time

import pytest
from host_recorder import EVENT, REGION, SWITCH, compile_callers, extensions, record
from record_support import PERFS, perf_series
from report_support import BUILD, counts, output, rows

MARKED = f"""
import ctypes, os, sys, time
library = ctypes.CDLL("{BUILD}/libcspmu.so.1")
for _ in range(3):
    assert not library.cspmu_region_begin(b"solve")
    time.sleep(0.02)
    assert not library.cspmu_region_end(b"solve")
assert not library.cspmu_region_begin(b"output")
while open("perf.data", "rb").read().count(b"output\\0") < 2:
    time.sleep(0.02)
if sys.argv[1:]:
    os.kill(os.getppid(), 9)
"""


def switches(path):
    return [struct.unpack_from("<QQ", extension.body) for extension in extensions(path, SWITCH)]


def test_the_name_and_the_rows_have_the_host_and_the_time(tmp_path):
    before = time.time()
    record(tmp_path, "-o", "run.%h.%q{JOB}.data", "--interval-count", "2", environment={"JOB": "7"})
    found = rows(tmp_path / f"run.{platform.node()}.7.data", "--timeline")
    assert [row["host"] for row in found] == [platform.node()] * 2
    assert before < found[0]["unix_time"] < found[1]["unix_time"] < time.time()
    assert "NO_SUCH" in record(tmp_path, "-o", "%q{NO_SUCH}", status=2)


def test_the_nodes_of_one_job_do_not_share_the_default_name(tmp_path):
    record(tmp_path, "--", "true", environment={
        "OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_LOCAL_SIZE": "1",
        "OMPI_COMM_WORLD_LOCAL_RANK": "0"})
    assert [path.name for path in tmp_path.glob("*.data")] == [f"perf.{platform.node()}.data"]


def test_counts_and_profile_pause_together(tmp_path):
    for name in "before", "during", "after":
        compile_callers(tmp_path / name)
    output("mkfifo", tmp_path / "ctl", tmp_path / "ack")
    # "during" starts in a pause, so its maps must have been followed then.
    record(tmp_path, "--profile", "-D", "-1", "--control", "fifo:ctl,ack", "--", "sh", "-ec", """
        say() { echo $1 >ctl; head -c 5 ack >/dev/null; }
        ./before 50; ./during 100000 & until [ /proc/$!/exe -ef during ]; do :; done
        say enable; ./before 0; until [ $(cut -d' ' -f14 /proc/$!/stat) -gt 20 ]; do sleep .05; done
        say disable; kill $!; ./after 50""")
    path = tmp_path / "perf.data"
    (_, off), (start, on), (end, off_again) = switches(path)
    assert (off, on, off_again) == (0, 1, 0)
    assert sum(row["enabled_ns"] for row in rows(path, "--timeline")) == \
        pytest.approx(end - start, rel=0.2)
    assert {binary for binary, name in counts(path, "dso,sym") if name == "relax"
            and binary in ("before", "during", "after")} == {"during"}
    for version in PERFS:
        assert sum(perf_series(path, version)[EVENT]) == rows(path)[0]["count"]


@pytest.mark.parametrize("killed", [False, True])
def test_regions_are_stored_as_they_happen(tmp_path, killed):
    (tmp_path / "marked.py").write_text(MARKED)
    record(tmp_path, "-I", "10", "--", "python3", "marked.py", *["kill"] * killed,
           status=-9 * killed)
    path = tmp_path / "perf.data"
    found = {row["region"]: row for row in rows(path, "--regions")}
    assert {name: (row["calls"], row["left_open"]) for name, row in found.items()} == \
        {"solve": (3, False), "output": (1, True)}
    assert found["solve"]["seconds"] >= 0.06 and found["solve"]["count"] >= 0.06e9

    entries = 0
    for extension in extensions(path, REGION):
        stretches, length = struct.unpack_from("<II", extension.body, 20)
        if extension.body[28:].startswith(b"solve\0"):
            assert len(extension.body) == 28 + length + 24 + 32 * stretches
            entries += sum(stretch[3] for stretch in
                           struct.iter_unpack("<4Q", extension.body[28 + length + 24:]))
    assert entries == 3
    for version in PERFS:
        assert len(perf_series(path, version)[EVENT]) == len(rows(path, "--timeline"))


@pytest.mark.parametrize("options, message", [
    (["--call-graph", "dwarf"], "only fp"), (["--archive=all"], "symbols or debug")])
def test_wrong_usage(tmp_path, options, message):
    assert message in record(tmp_path, *options, status=2)
