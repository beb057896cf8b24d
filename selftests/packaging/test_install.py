# SPDX-License-Identifier: GPL-2.0-only
"""make install and make uninstall into a staging directory, and the packages' descriptions."""

import os
import re
import shutil
import subprocess

import pytest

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
            env={**os.environ, "PATH": f"{traps}:{os.environ['PATH']}", "MAKEFLAGS": ""},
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
    assert f"{source}dkms.conf" in staged
    assert {name for name in staged if not name.startswith(("/opt/pmu/", source))} == {
        "/etc/modprobe.d/cspmu.conf"}
    unit = (stage / "opt/pmu/lib/systemd/system/cspmu-export.service").read_text()
    assert "\nExecStart=/opt/pmu/bin/cspmu export" in unit
    assert version in output(stage / "opt/pmu/bin/cspmu", "--version")

    (stage / "opt/pmu/bin/other").touch()
    assert make("uninstall", "PREFIX=/opt/pmu").returncode == 0
    assert files(stage) == {"/opt/pmu/bin/other"}
    assert not list(stage.rglob("*cspmu*"))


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


def test_the_staged_source_builds_for_another_kernel(make, stage, tmp_path, version):
    assert make("install", "PARTS=driver").returncode == 0
    assert all(path.stat().st_mode & 0o004 for path in stage.rglob("*"))
    source = (stage / f"usr/src/cspmu-{version}").rename(tmp_path / "source")
    output(*root.enter(["make", "-s", JOBS, "-C", kernels.headers("6.12"), f"M={source}",
                        *root.CROSS, "modules"], visible=[source]))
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
    assert re.findall(r'PACKAGE_VERSION="(.*)"', (top / "dkms.conf").read_text()) == [version]
    assert (top / "debian/changelog").read_text().startswith(f"cspmu ({version})")
    packages = output("rpmspec", "-q", "--qf", "%{name} %{version}\n", top / "packaging/cspmu.spec")
    assert set(packages.splitlines()) >= {f"{name} {version}" for name in (
        "cspmu", "cspmu-dkms", "cspmu-report", "libcspmu", "libcspmu-devel")}
