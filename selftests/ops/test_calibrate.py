# SPDX-License-Identifier: GPL-2.0-only
"""Calibrate's load, on this machine's real memory, which no PMU watches."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path

import pytest

MIB = 1 << 20
CPU = min(os.sched_getaffinity(0))
# One CPU, so that the figures are the same on a machine of any size.
ONE_CPU = ["taskset", "-c", str(CPU)]


@pytest.fixture
def calibrate(build, tmp_path):
    def run(*words, before=ONE_CPU, program="cspmu", status=0):
        result = subprocess.run([*before, build / program, "calibrate", "--json", *words],
                                capture_output=True, text=True, cwd=tmp_path, timeout=300)
        assert result.returncode == status, result.stderr
        rows = [row for row in map(json.loads, result.stdout.splitlines())
                if row["kind"] == "load" and row["memory"] == "dram"]
        return rows, result.stderr
    return run


def cache_bytes():
    """The data caches that CPU reaches."""
    return sum(int((index / "size").read_text()[:-2]) << 10
               for index in Path(f"/sys/devices/system/cpu/cpu{CPU}/cache").glob("index*")
               if (index / "size").exists() and (index / "type").read_text() != "Instruction\n")


def test_one_pass_moves_the_buffer_once(calibrate):
    (reads, copy), _ = calibrate("--size", "16MiB", "--time", "0", program="sanitized/cspmu")
    assert (reads["load"], reads["read"], reads["written"]) == ("read", 16 * MIB, 0)
    assert (copy["load"], copy["read"], copy["written"]) == ("copy", 8 * MIB, 8 * MIB)
    for row in reads, copy:
        assert row["value"] == pytest.approx(16 * MIB / row["seconds"])


def test_a_load_lasts_its_time(calibrate):
    rows, _ = calibrate("--size", "1MiB", "--time", "50ms")
    assert [row["seconds"] >= 0.05 for row in rows] == [True, True]


def test_valgrind_sees_the_reads_as_vectors(calibrate, tmp_path):
    """An independent count: 4 MiB more of buffer takes one load for every 16 bytes of it."""
    def loads(size):
        calibrate("--size", size, "--time", "0", before=[
            *ONE_CPU, "valgrind", "-q", "--tool=cachegrind", "--cache-sim=yes",
            "--cachegrind-out-file=counts"])
        text = (tmp_path / "counts").read_text()
        column = re.search("^events: (.*)", text, re.M)[1].split().index("Dr") + 1
        return sum(int(line.split()[column])
                   for part in re.findall(r"^fn=(?:move|read_step)\n((?:\d.*\n)+)", text, re.M)
                   for line in part.splitlines())
    assert loads("8MiB") - loads("4MiB") == pytest.approx(4 * MIB / 16, rel=0.01)


def test_each_allowed_cpu_gets_a_thread(calibrate, tmp_path):
    def pinned(before):
        rows, _ = calibrate("--size", "1MiB", "--time", "0", before=[
            *before, "strace", "-o", "calls", "-e", "trace=sched_setaffinity"])
        cpus = set(map(int, re.findall(r"\[(\d+)\]", (tmp_path / "calls").read_text())))
        assert sum(row["cpus"] for row in rows if row["load"] == "read") == len(cpus)
        return cpus
    assert pinned([]) == os.sched_getaffinity(0)
    assert pinned(ONE_CPU) == {CPU}


def test_the_default_buffer_is_far_beyond_the_caches_and_is_really_used(calibrate):
    (reads, _), _ = calibrate("--time", "0")
    assert reads["buffer"] >= max(8 * cache_bytes(), 256 * MIB)
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss << 10 >= reads["buffer"]


def test_too_little_memory_is_refused_before_any_is_taken(calibrate):
    limited = ["prlimit", f"--as={200 * MIB}"]
    for words in [], ["--size", "190MiB"]:
        rows, said = calibrate(*words, before=limited, status=1)
        assert not rows and "ulimit -v leaves 200 MiB" in said


def test_saving_keeps_other_lines_and_needs_force_for_a_doubtful_figure(calibrate, tmp_path):
    if not cache_bytes():
        pytest.skip("the kernel knows of no cache here")
    file = tmp_path / "capacity"
    words = "--size", "64KiB", "--time", "0", "-o", "capacity"
    _, said = calibrate(*words, status=1)
    assert "8 times its caches" in said and "--force" in said and not file.exists()
    file.write_text("# ours\n" + "".join(f"{n} 1GB/s\n" for n in range(8)) + "c2c 450GB/s")
    rows, _ = calibrate(*words, "--force", program="sanitized/cspmu")
    *kept, new = file.read_text().splitlines()
    socket, best = rows[0]["socket"], max(row["value"] for row in rows)
    assert kept == ["# ours", *(f"{n} 1GB/s" for n in range(8) if n != socket), "c2c 450GB/s"]
    saved = re.match(rf"{socket} ([\d.]+)GB/s", new)
    assert float(saved[1]) == pytest.approx(best / 1e9, abs=0.011)


def test_each_host_can_save_a_file_of_its_own(calibrate, tmp_path):
    calibrate("--size", "1MiB", "--time", "0", "--force", "-o", "capacity.%h")
    assert "GB/s" in (tmp_path / f"capacity.{os.uname().nodename}").read_text()


def test_only_a_regular_file_is_replaced(calibrate, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    _, said = calibrate("--size", "1MiB", "--time", "0", "--force", "-o", "pipe", status=1)
    assert "not a regular file" in said and (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("words, status, text", [
    (["--size", "big"], 2, "4GiB"),
    (["--size", "900TB"], 1, "for this --size"),
    (["--time", "soon"], 2, "--time takes a time"),
    (["--time", "2h"], 2, "1h"),
    (["word"], 2, "word"),
    (["-o", "-"], 2, "needs a file"),
    (["--size", "1MiB", "--time", "0", "--force", "-o", "/dev/null/file"], 1, "cannot"),
])
def test_refusals(calibrate, words, status, text):
    assert text in calibrate(*words, status=status)[1]
