# SPDX-License-Identifier: GPL-2.0-only
"""make install and make uninstall into a staging directory, and the packages' descriptions."""

import os
import shutil
import subprocess

import pytest

from clean_root import users_environment
from cspmu_lab import kernels, root
from cspmu_lab.cache import JOBS

SYSTEM_COMMANDS = ["dkms", "depmod", "modprobe", "rmmod", "ldconfig", "systemctl",
                   "update-initramfs", "dracut"]


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def files(stage):
    return {f"/{path.relative_to(stage)}" for path in stage.rglob("*")
            if path.is_symlink() or path.is_file()}


@pytest.fixture(scope="module")
def version(top):
    return (top / "VERSION").read_text().strip()


@pytest.fixture
def stage(tmp_path):
    return tmp_path / "a user's stage"


@pytest.fixture(scope="module")
def own_build(build, tmp_path_factory):
    """A copy of the objects, since another PREFIX changes files that other tests read."""
    copy = tmp_path_factory.mktemp("build")
    for name in ("need", "obj", "libperf"):
        if (build / name).exists():
            shutil.copytree(build / name, copy / name, symlinks=True)
    return copy


@pytest.fixture
def make(top, own_build, stage, tmp_path):
    """Run make with DESTDIR, and fail if it calls anything that changes the system."""
    traps, calls = tmp_path / "traps", tmp_path / "calls"
    traps.mkdir()
    for name in SYSTEM_COMMANDS:
        (traps / name).write_text(f"#!/bin/sh\necho {name} >>{calls}\n")
        (traps / name).chmod(0o755)

    def run(*words):
        result = subprocess.run(
            ["make", "-C", top, f"O={own_build}", f"DESTDIR={stage}", *words],
            env={**users_environment(), "PATH": f"{traps}:{os.environ['PATH']}"},
            capture_output=True, text=True, umask=0o077)
        assert not calls.exists(), calls.read_text()
        return result

    return run


def test_install_follows_prefix_and_uninstall_undoes_it(make, stage, version):
    result = make("install", "PREFIX=/opt/pmu")
    assert result.returncode == 0, result.stderr
    staged = files(stage)
    assert staged >= {f"/opt/pmu/{name}" for name in (
        "bin/cspmu", "bin/cspmu-report", "include/cspmu.h", "lib/libcspmu.so", "lib/libcspmu.so.1",
        "lib/pkgconfig/libcspmu.pc", "share/man/man1/cspmu.1", "share/man/man1/cspmu-report.1",
        "share/bash-completion/completions/cspmu")}
    source = f"/usr/src/cspmu-{version}/"
    assert f'PACKAGE_VERSION="{version}"\n' in (stage / source[1:] / "dkms.conf").read_text()
    assert {name for name in staged if not name.startswith(("/opt/pmu/", source))} == {
        "/etc/modprobe.d/cspmu.conf"}
    unit = (stage / "opt/pmu/lib/systemd/system/cspmu-export.service").read_text()
    assert "\nExecStart=/opt/pmu/bin/cspmu export" in unit
    assert version in output(stage / "opt/pmu/bin/cspmu", "--version")

    (stage / "opt/pmu/bin/other").touch()
    assert make("uninstall", "PREFIX=/opt/pmu").returncode == 0
    assert files(stage) == {"/opt/pmu/bin/other"}
    assert not list(stage.rglob("*cspmu*"))


def test_uninstall_removes_only_what_install_put_there(make, stage):
    theirs = stage / "usr/bin/cspmu"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("a package's")
    assert make("install", "PARTS=command driver").returncode == 0
    unit = stage / "usr/local/lib/systemd/system/cspmu-export.service"
    unit.write_text("edited")

    result = make("uninstall", "PREFIX=/usr")
    assert "another PREFIX" in result.stderr
    assert not [name for name in files(stage) if "modprobe" in name or "/src/" in name]
    result = make("uninstall")
    assert f"{unit} has been changed" in result.stderr
    assert files(stage) == {f"/{path.relative_to(stage)}" for path in (theirs, unit)}


def test_installing_again_drops_stale_files_and_saves_edited_ones(make, stage):
    assert make("install", "PARTS=command").returncode == 0
    unit = stage / "usr/local/lib/systemd/system/cspmu-export.service"
    unit.write_text("edited")
    before = files(stage)
    result = make("install", "PARTS=command", "BINDIR=/usr/local/sbin")
    saved = unit.with_name(f".{unit.name}.saved")
    assert str(saved) in result.stderr and saved.read_text() == "edited"
    assert files(stage) ^ before == {"/usr/local/bin/cspmu", "/usr/local/sbin/cspmu",
                                     f"/{saved.relative_to(stage)}"}


def test_a_directory_under_another_name_is_not_taken_for_stale(make, stage):
    (stage / "usr/lib").mkdir(parents=True)
    (stage / "lib").symlink_to("usr/lib")
    for folder in ("/usr/lib", "/lib"):
        assert make("install", "PARTS=library", f"LIBDIR={folder}").returncode == 0
    assert (stage / "usr/lib/libcspmu.so").exists()


def test_a_program_builds_against_the_installed_library(make, tmp_path, version):
    prefix = tmp_path / "prefix"
    # Spaces would split pkg-config's flags.
    assert make("install", "PARTS=library", f"DESTDIR={prefix}").returncode == 0
    flags = output("pkg-config", "--cflags", "--libs", "libcspmu", env={
        **os.environ, "PKG_CONFIG_LIBDIR": f"{prefix}/usr/local/lib/pkgconfig",
        "PKG_CONFIG_SYSROOT_DIR": str(prefix)})
    output("gcc", "-x", "c", "-o", tmp_path / "program", "-", *flags.split(),
           input="#include <cspmu.h>\n#include <stdio.h>\n"
                 "int main(void) { puts(cspmu_version()); }")
    assert output(tmp_path / "program",
                  env={"LD_LIBRARY_PATH": f"{prefix}/usr/local/lib"}) == f"{version}\n"
    assert not (prefix / "usr/local/bin").exists()


def test_the_installed_examples_run_in_each_language(make, stage, tmp_path):
    prefix = tmp_path / "home/.local"
    assert make("install", "PARTS=library", f"PREFIX={prefix}").returncode == 0
    (stage / prefix.parent.relative_to("/")).rename(prefix.parent)
    examples = prefix / "share/doc/libcspmu/examples"
    assert output("/usr/bin/python3", examples / "regions.py", "7",
                  env={"HOME": prefix.parent}) == "70\n"
    for build in (["gcc", f"-I{prefix}/include", examples / "regions.c"],
                  ["gfortran", prefix / "include/cspmu.f90", examples / "regions.f90"]):
        output(*build, f"-L{prefix}/lib", "-lcspmu", f"-Wl,-rpath,{prefix}/lib", cwd=tmp_path)
        assert output(tmp_path / "a.out", "7") == "70\n"


def test_the_staged_source_builds_for_another_kernel(make, stage, tmp_path, version):
    assert make("install", "PARTS=driver").returncode == 0
    assert all(path.stat().st_mode & 0o004 for path in stage.rglob("*"))
    source = (stage / f"usr/src/cspmu-{version}").rename(tmp_path / "source")
    output(*root.enter(["make", "-s", JOBS, "-C", kernels.headers("6.12"), f"M={source}",
                        *kernels.make_variables("6.12"), "modules"], visible=[source]))
    module = (source / "cspmu.ko").read_bytes()
    assert f"vermagic={kernels.release('6.12')} ".encode() in module
    assert f"version={version}\0".encode() in module


@pytest.mark.parametrize("setting, cause", [("PARTS=drivers", "'drivers'"),
                                            ("PREFIX=local", "absolute")])
def test_a_wrong_setting_is_refused_before_anything_is_copied(make, stage, setting, cause):
    result = make("install", setting)
    assert result.returncode and cause in result.stderr
    assert not stage.exists()


def test_every_package_has_the_version(top, version):
    assert (top / "debian/changelog").read_text().startswith(f"cspmu ({version})")
    packages = output("rpmspec", "-q", "--qf", "%{name} %{version}\n", top / "packaging/cspmu.spec")
    assert set(packages.splitlines()) >= {f"{name} {version}" for name in (
        "cspmu", "cspmu-dkms", "cspmu-report", "libcspmu", "libcspmu-devel", "python3-cspmu")}
