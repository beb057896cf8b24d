# SPDX-License-Identifier: GPL-2.0-only
"""The command builds, and samples, with libperf in each shape that a distribution gives it."""

import os
import shutil
import subprocess
import tarfile

import pytest
from cspmu_lab import sources
from record_support import perf_series
from stat_machine import GENERIC, Machine, fill

PARTS = ["lib", "include", "arch/x86", "arch/arm64"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """One build folder, in which only what depends on libperf is built again."""
    return tmp_path_factory.mktemp("build")


def make(top, out, *settings, **environment):
    shutil.rmtree(out / "libperf", ignore_errors=True)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    return subprocess.run(
        ["make", "-C", top, f"O={out}", "CFLAGS=-O0", "WERROR=-Werror", *settings, out / "cspmu",
         out / "examples/count"], env={**inherited, **environment}, text=True, capture_output=True)


def check_sampling(cspmu, folder):
    """The host's software clock stands in for a PMU."""
    fill(Machine(folder / "sys").pmu("arm_cspmu_0", 0, "00000000", GENERIC), {"type": "1"})
    result = subprocess.run(
        [cspmu, "record", "--sysfs", "sys", "-e", "arm_cspmu_0/event=0/", "--profile", "--", "sh",
         "-c", "ls -l /proc/$$/fd; i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"],
        cwd=folder, text=True, capture_output=True)
    if "perf_event_paranoid" in result.stderr:
        pytest.skip("it builds, but this user may not sample the host's CPUs")
    assert result.returncode == 0, result.stderr
    assert " 1 -> " in result.stdout and "anon_inode" not in result.stdout
    assert perf_series(folder / "perf.data", "7.3")["cpu-clock"]


@pytest.mark.parametrize("name, options", [
    ("linux-source-6.1.tar.xz", {"preset": 0}),
    ("linux-source-5.15.0/linux-source-5.15.0.tar.bz2", {"compresslevel": 1}),
], ids=["debian", "ubuntu"])
def test_source_as_the_distribution_ships_it(top, out, tmp_path, name, options):
    path = tmp_path / "src" / name
    path.parent.mkdir(parents=True)
    with tarfile.open(path, "w:" + path.suffix[1:], **options) as archive:
        for part in PARTS:
            archive.add(sources.linux() / "tools" / part,
                        f"{path.name.split('.tar')[0]}/tools/{part}")
    result = make(top, out, LIBPERF_SOURCE=str(tmp_path / "src"))
    assert result.returncode == 0, result.stderr
    check_sampling(out / "cspmu", tmp_path)


def test_library_as_libperf_installs_it(top, out, tmp_path):
    """That includes headers in internal/ which need others from the kernel's tree."""
    subprocess.run(["make", "-s", "-C", sources.linux() / "tools/lib/perf", f"OUTPUT={tmp_path}/",
                    f"DESTDIR={tmp_path}", "prefix=/usr", "libdir_relative=lib", "WERROR=0",
                    "EXTRA_CFLAGS=-O0 -w", "install_lib", "install_headers"], check=True)
    usr = tmp_path / "usr"
    assert (usr / "include/internal/evsel.h").exists()
    result = make(top, out, f"CPPFLAGS=-isystem {usr}/include",
                  f"LDFLAGS=-L{usr}/lib -Wl,-rpath,{usr}/lib", LIBPERF_SOURCE="")
    assert result.returncode == 0, result.stderr
    assert f"{usr}/lib/libperf.so" in subprocess.check_output(["ldd", out / "cspmu"], text=True)
    check_sampling(out / "cspmu", tmp_path)


def test_a_folder_without_source_names_the_packages(top, out, tmp_path):
    result = make(top, out, LIBPERF_SOURCE=str(tmp_path))
    assert result.returncode and "libperf-devel" in result.stderr
    assert "linux-source" in result.stderr
