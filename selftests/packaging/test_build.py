# SPDX-License-Identifier: GPL-2.0-only
"""What make does about missing packages, and with a user's flags."""

import shutil
import subprocess

import pytest

from clean_root import VERSION, users_environment

# What make, scripts/need and the compiler run.
PROGRAMS = ["make", "sh", "find", "nproc", "uname", "grep", "sort", "tr", "dirname", "id", "env",
            "flock", "mkdir", "touch", "realpath", "gcc"]


class Host:
    """A system without libraries, whose package manager and sudo only note how they are called."""

    def __init__(self, top, folder):
        self.top, self.folder = top, folder
        self.bin = folder / "bin"
        self.bin.mkdir()
        for name in PROGRAMS:
            (self.bin / name).symlink_to(shutil.which(name))
        self.script("sudo", '[ "$1" = -v ] || exec "$@"')

    def script(self, name, text=""):
        (self.bin / name).write_text(f'#!/bin/sh\necho {name} "$@" >>{self.folder}/calls\n{text}\n')
        (self.bin / name).chmod(0o755)

    def calls(self):
        log = self.folder / "calls"
        return log.read_text().splitlines() if log.exists() else []

    def run(self, *command):
        environment = {**users_environment(), "PATH": str(self.bin)}
        return subprocess.run(command, cwd=self.top, env=environment, capture_output=True,
                              text=True)

    def make(self, *words):
        return self.run("make", "-j2", f"O={self.folder}/build",
                        f"CPPFLAGS=-nostdinc -I{self.folder}", *words)


@pytest.fixture
def host(top, tmp_path):
    return Host(top, tmp_path)


@pytest.mark.parametrize("words", [[], ["parts"], ["install", "DESTDIR=/nonexistent"]])
def test_a_plain_build_names_all_that_is_missing_and_installs_nothing(host, words):
    host.script("apt-get")
    result = host.make(*words)
    assert result.returncode
    [advice] = [line.split() for line in result.stderr.splitlines() if "apt-get install" in line]
    assert {"libkmod-dev", "libncurses-dev", "libdw-dev"} <= set(advice)
    assert "gcc" not in advice
    assert host.calls() == []


def test_without_apt_it_gives_rhel_s_names_and_looks_where_rhel_has_its_headers(host):
    assert {"dnf", "ncurses-devel", "binutils-devel"} <= set(host.make().stderr.split())
    (host.folder / "demangle.h").touch()
    assert {"ncurses-devel", "binutils-devel"} & set(host.make().stderr.split()) == {
        "ncurses-devel"}


def test_installing_a_package_may_not_remove_another(host):
    host.script("apt-get")
    assert host.make("lint-needs", "LINT_NEEDS=$(O)/need/cspmu").returncode == 0
    [words] = [call.split() for call in host.calls()
               if call.startswith("apt-get") and " install " in call]
    assert "--no-remove" in words and words[-1] == "libncurses-dev"


def test_what_ubuntu_22_04_has_instead_will_do(host):
    host.script("apt-get")
    host.script("apt-cache")
    host.script("pkg-config")
    assert host.run("scripts/need", "pkgconf", "dh-dkms").returncode == 0
    assert host.calls()[-1].endswith(" install dkms")


@pytest.mark.parametrize("goal, is_strict", [("all", False), ("install", False), ("check", True)])
def test_warnings_are_errors_only_for_the_checks(top, tmp_path, goal, is_strict):
    result = subprocess.run(["make", "-n", "-C", top, f"O={tmp_path}", goal, "CHECK_NEEDS="],
                            env=users_environment(), capture_output=True, text=True)
    compiles = [line for line in result.stdout.splitlines() if " -c -o " in line]
    assert {"-Werror" in line.split() for line in compiles} == {is_strict}


def test_it_builds_without_optimisation(top, tmp_path):
    subprocess.run(["make", "-s", "-C", top, f"O={tmp_path}", "CFLAGS=-O0"], check=True,
                   env=users_environment())
    assert VERSION in subprocess.check_output([tmp_path / "cspmu", "report", "--version"],
                                              text=True)
