# SPDX-License-Identifier: GPL-2.0-only
"""This machine's files name an address only if the recording shows them to be the same ones."""

import os
import platform
import shutil
from pathlib import Path

import pytest
from perfdata_writer import KERNEL, Feature, Recording
from report_support import compile_subject, counts, perf_record, report

HOST, RELEASE = platform.node(), platform.release()


def made_on(host, release=RELEASE):
    recording = Recording(arch=platform.machine())
    recording.event("cycles")
    recording.features[Feature.HOSTNAME] = recording.string(host)
    recording.features[Feature.OSRELEASE] = recording.string(release)
    return recording


def save(recording, folder, how="whole"):
    path = folder / "perf.data"
    records = b"".join(recording.records)
    path.write_bytes({"cut": recording.head(len(records)) + records,
                      "killed": recording.head(0) + records}.get(how) or recording.as_file())
    if how == "before this boot":
        os.utime(path, (10**9, 10**9))
    return path


def is_named(path, *options):
    name, = counts(path, "sym", *options)
    if name.startswith("0x"):
        assert "stay unresolved" in report("-i", path, *options).stderr
    return not name.startswith("0x")


def inode_of(path, shift=0):
    status = os.stat(path)
    return os.major(status.st_dev), os.minor(status.st_dev), status.st_ino + shift, 0


DOUBTFUL = [(HOST, RELEASE, "cut"), (HOST, RELEASE, "killed"), ("not-" + HOST, RELEASE, "whole"),
            (HOST, "0.0-other", "whole"), (HOST, RELEASE, "before this boot")]
CASES = [(HOST, RELEASE, "whole", True), *((*case, False) for case in DOUBTFUL)]


@pytest.mark.parametrize("host, release, how, same", CASES)
def test_a_binary_without_a_build_id(subject, tmp_path, host, release, how, same):
    recording = made_on(host, release)
    subject.map_into(recording, 10)
    recording.sample(recording.events[0], 10, subject["spin"])
    path = save(recording, tmp_path, how)
    assert is_named(path) == same
    assert is_named(path, "--symfs", "/")


def test_a_build_id_is_enough_on_any_host(subject, tmp_path):
    recording = made_on("not-" + HOST)
    recording.mmap(10, subject.base, 1 << 20, str(subject.path), build_id=subject.build_id)
    recording.sample(recording.events[0], 10, subject["spin"])
    assert is_named(save(recording, tmp_path, "cut"))


def test_a_build_id_that_comes_only_with_the_data_serves_the_code(subject, tmp_path):
    recording = made_on("not-" + HOST)
    recording.mmap(10, subject.base, 1 << 20, str(subject.path), inode=(0, 31, 7, 9))
    recording.mmap(10, subject.base + (1 << 20), 4096, str(subject.path), 0x3000, prot=1,
                   build_id=subject.build_id)
    recording.sample(recording.events[0], 10, subject["spin"])
    assert is_named(save(recording, tmp_path))


@pytest.mark.parametrize("how", ["whole", "cut"])
def test_the_inode_tells_two_files_at_one_path_apart(subject, tmp_path, how):
    recording = made_on(HOST)
    for pid, shift in ((10, 0), (20, 1)):
        recording.mmap(pid, subject.base, 1 << 20, str(subject.path),
                       inode=inode_of(subject.path, shift))
        recording.sample(recording.events[0], pid, subject["spin"])
    assert counts(save(recording, tmp_path, how), "pid,sym") == {
        (10, "spin"): 1, (20, f"{subject['spin'] - subject.base:#018x}"): 1}


def test_two_listed_build_ids_for_one_path_prove_nothing(subject, tmp_path):
    recording = made_on("not-" + HOST)
    subject.map_into(recording, 10)
    recording.sample(recording.events[0], 10, subject["spin"])
    for build_id in (b"\x42" * 20, subject.build_id):
        recording.build_id(str(subject.path), build_id)
    assert not is_named(save(recording, tmp_path))


def test_a_program_that_was_built_again_after_a_real_recording(subject, tmp_path):
    shutil.copy(subject.path, tmp_path / "app")
    path = perf_record(tmp_path, "-B", tmp_path / "app", "50", version="6.1")
    assert "spin" in counts(path, "sym")
    compile_subject(tmp_path / "app", "-O0")
    assert all(name.startswith("0x") for name in counts(path, "sym", "-d", "app"))


@pytest.fixture(scope="module")
def text():
    """Where this machine's kernel starts."""
    with open("/proc/kallsyms") as kallsyms:
        address = next(int(line.split()[0], 16) for line in kallsyms if " _stext" in line)
    return address or pytest.skip("this machine hides its kernel's addresses")


@pytest.mark.parametrize("host, release, how, same", CASES)
def test_this_machines_kallsyms(text, tmp_path, host, release, how, same):
    recording = made_on(host, release)
    recording.mmap(-1, text, 1 << 24, "[kernel.kallsyms]_stext", text)
    recording.sample(recording.events[0], 0, text + 0x10000, mode=KERNEL)
    assert is_named(save(recording, tmp_path, how)) == same


@pytest.mark.parametrize("host, release, how, same", CASES)
def test_this_machines_vdso(tmp_path, host, release, how, same):
    maps = Path("/proc/self/maps").read_text().split("\n")
    line = next(line for line in maps if "[vdso]" in line)
    start, end = (int(number, 16) for number in line.split()[0].split("-"))
    recording = made_on(host, release)
    for pid, base in ((10, start), (32, 0xf700_0000)):
        recording.mmap(pid, base, end - start, "[vdso]")
        for offset in range(0, end - start, 16):
            recording.sample(recording.events[0], pid, base + offset)
    found = counts(save(recording, tmp_path, how), "pid,sym")
    assert {pid for pid, name in found if not name.startswith("0x")} == ({10} if same else set())


@pytest.mark.parametrize("host, release, how, same", CASES)
def test_this_machines_jit_map(tmp_path, host, release, how, same):
    jit_map = Path(f"/tmp/perf-{os.getpid()}.map")
    recording = made_on(host, release)
    recording.mmap(os.getpid(), 0x7000, 0x1000, "//anon")
    recording.sample(recording.events[0], os.getpid(), 0x7010)
    try:
        jit_map.write_text("7000 40 draw\n")
        assert is_named(save(recording, tmp_path, how)) == same
    finally:
        jit_map.unlink()


@pytest.mark.parametrize("moved, name", [(0, "pcm_close"), (0x2000, "0x0000000000000044")])
def test_a_cached_list_serves_a_module_only_at_the_same_address(tmp_path, moved, name):
    kernel, module = 0xffff_8000_8000_0000, 0xffff_8000_7000_0000
    folder = tmp_path / ".build-id/42" / ("42" * 19)
    folder.mkdir(parents=True)
    (folder / "kallsyms").write_text(f"{kernel:x} T _text\n{module:x} t pcm_open\t[snd_pcm]\n"
                                     f"{module + 0x40:x} t pcm_close\t[snd_pcm]\n"
                                     f"{module + 0x2000:x} t pcm_read\t[snd_pcm]\n")
    recording = made_on("not-" + HOST)
    recording.mmap(-1, kernel, 1 << 20, "[kernel.kallsyms]_text", kernel, build_id=b"\x42" * 20)
    recording.mmap(-1, module + moved, 0x3000, "/nonexistent/snd-pcm.ko")
    recording.sample(recording.events[0], 0, module + moved + 0x44, mode=KERNEL)
    assert counts(save(recording, tmp_path), "sym", "--buildid-dir", tmp_path) == {name: 1}


@pytest.mark.parametrize("order", ["little", "big"])
def test_build_ids_that_perf_padded_are_all_checked(subject, library, tmp_path, order):
    recording = Recording(order)
    event = recording.event("cycles")
    for binary, build_id, symbol in ((subject, subject.build_id, "spin"),
                                     (library, b"\x42" * 20, "sys_close_door")):
        binary.map_into(recording, 10)
        recording.sample(event, 10, binary[symbol])
        recording.build_id(str(binary.path), build_id)
        recording.features[Feature.BUILD_ID] += bytes(36)
    assert set(counts(recording.write(tmp_path / "perf.data"), "sym")) == {
        "spin", f"{library['sys_close_door'] - library.base:#018x}"}
