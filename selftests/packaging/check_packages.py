# SPDX-License-Identifier: GPL-2.0-only
"""The packages and "make install", tried in clean roots as a user would.

"make check-packages" builds the packages and runs this. Its name keeps it out of "make check".
"""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from boot_support import (MASKED_BYTES, OURS, TRAFFIC, count_with_perf, owner, run_udev,
                          take_drivers_from)
from clean_root import OURS_FIRST, VERSION, CleanRoot
from cspmu_lab import apt, kernels
from cspmu_lab.guest import Guest

BINARY = ["cspmu", "cspmu-report", "libcspmu1", "libcspmu-dev"]
EVENT = "nvidia_pcie/src_rp_mask=0x3/"
# make, and what a kernel's headers package would bring. Everything else is ours to ask for.
TOOL_CHAINS = {11: ["make", "gcc-aarch64-linux-gnu"],
               13: ["make", "gcc-aarch64-linux-gnu", "gcc-12-aarch64-linux-gnu", "libelf1t64",
                    "libdw1t64"]}
INSTALLED = "cspmu is tried first"


def clean_root(debian: int) -> CleanRoot:
    return CleanRoot(debian, TOOL_CHAINS[debian])


def debs(build: Path, arch: str, names: list[str]) -> list[Path]:
    return [build / f"deb/{name}_{VERSION}_{arch}.deb" for name in names]


def boot_gh200(system: CleanRoot, kernel: str) -> Guest:
    """Boot with a root's modules, of which ours must load by itself and count."""
    guest = Guest("gh200", firmware="202405", kernel=kernel, driver="none", module=False)
    try:
        take_drivers_from(system, guest)
        run_udev(guest)
        assert owner(guest) == OURS
        assert guest.output("cat /sys/module/cspmu/version") == f"{VERSION}\n"
        assert count_with_perf(guest, EVENT) == MASKED_BYTES
    except BaseException:
        guest.close()
        raise
    return guest


def check_tools(system: CleanRoot) -> None:
    assert VERSION in system.output("cspmu --version")
    assert VERSION in system.output("cspmu report --version")
    assert "nvidia_pcie_pmu_0" in system.output("cspmu list --board grace")
    assert "libcspmu.so.1" in system.output("ldconfig -p")
    system.output("python3 -B -c 'import cspmu; cspmu.region_begin(\"solve\")'")


def packages_of(system: CleanRoot) -> set[str]:
    status = system.output("dpkg-query -W -f '${db:Status-Status} ${Package}\\n'")
    return set(re.findall(r"^installed (.*)", status, re.M))


@pytest.fixture
def system() -> Iterator[CleanRoot]:
    with clean_root(13) as clean:
        yield clean


@pytest.fixture(scope="module")
def server(build: Path) -> Iterator[CleanRoot]:
    """A root with the driver's package and the arm64 ones."""
    with clean_root(13) as clean:
        clean.add_lab_kernel("7.3")
        said = clean.apt_install(clean.download(*debs(build, "all", ["cspmu-dkms"]),
                                                *debs(build, "arm64", BINARY)))
        assert INSTALLED in said and "no module was built" not in said
        yield clean


@pytest.mark.parametrize("debian, kernel", [(11, "5.10"), (13, "6.12")])
def test_the_readme_s_command_installs_a_driver_that_counts(top: Path, debian: int,
                                                            kernel: str) -> None:
    """The root's user is root already, and sudo cannot work in a user namespace."""
    [command] = re.findall(r"^sudo (make install[^#\n]*)", (top / "README.md").read_text(), re.M)
    with clean_root(debian) as system:
        there = f"cd {system.unpack_source('/root')}"
        packages = packages_of(system)
        refusal = system.run(f"{there}; make")
        assert refusal.returncode and "apt-get install gcc" in refusal.stdout
        refusal = system.run(f"{there}; {command}")
        assert refusal.returncode and "linux-headers-" in refusal.stdout
        assert (system.ours(), packages_of(system)) == ([], packages)

        system.add_lab_kernel(kernel)
        assert INSTALLED in system.output(f"{there}; {command}")
        assert packages_of(system) > packages
        check_tools(system)
        boot_gh200(system, kernel).close()

        system.output(f"{there}; make uninstall")
        assert system.ours() == []


def test_the_driver_s_package_installs_with_dkms_2_8(build: Path) -> None:
    with clean_root(11) as system:
        release = system.add_lab_kernel("5.10")
        assert INSTALLED in system.apt_install(system.download(*debs(build, "all", ["cspmu-dkms"])))
        assert "2.8" in system.output("dkms --version")
        assert system.module(release)
        system.output("apt-get -y remove cspmu-dkms")
        assert system.ours() == []


def test_lintian_finds_nothing(build: Path) -> None:
    result = subprocess.run(["lintian", "--fail-on", "error,warning",
                             *build.glob(f"deb/cspmu_{VERSION}_*.changes")],
                            capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


@pytest.mark.parametrize("kernel", ["7.3", "6.12", "6.1"])
def test_the_module_of_dkms_loads_by_itself_and_counts(server: CleanRoot, kernel: str) -> None:
    if kernel != "7.3":
        # A kernel that comes later runs this hook.
        server.output(f"/etc/kernel/header_postinst.d/dkms {server.add_lab_kernel(kernel)}")
    assert server.module(kernels.release(kernel))
    with boot_gh200(server, kernel) as guest:
        for name in ("cspmu", "cspmu-report"):
            shutil.copy(server.top / "usr/bin" / name, guest.shared)
        rows = guest.output([guest.shared / "cspmu", "stat", "--json", "-e", EVENT, "--", "sh",
                             "-c", TRAFFIC])
        assert sum(json.loads(row)["count"] for row in rows.splitlines()) == MASKED_BYTES
        assert VERSION in guest.output([guest.shared / "cspmu", "report", "--version"])


def test_make_leaves_a_package_s_files_alone(server: CleanRoot) -> None:
    tree = server.unpack_source("/root")
    for words in ("install", "uninstall", "uninstall PREFIX=/usr PARTS=command"):
        refusal = server.run(f"make -C {tree} {words}")
        assert refusal.returncode and "The package cspmu" in refusal.stdout
    assert not [name for name in server.ours() if ".installed" in name]


def test_removal_without_purge_leaves_nothing(server: CleanRoot) -> None:
    assert server.modprobe_settings() == OURS_FIRST
    assert not list(server.top.glob("etc/systemd/system/**/cspmu*"))
    server.output(f"apt-get -y remove cspmu-dkms {':arm64 '.join(BINARY)}:arm64")
    assert server.ours() == []


def add_this_machines_capstone(system: CleanRoot) -> None:
    """The native packages are built here, and the root may have another ABI of Capstone."""
    name = subprocess.check_output(["dpkg-query", "-W", "-f", "${Depends}", "libcapstone-dev"],
                                   text=True).split()[0]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "download", name], cwd=folder, check=True)
        system.apt_install(system.download(*Path(folder).glob("*.deb")))


def test_the_native_packages_run_and_missing_headers_are_named(system: CleanRoot,
                                                               build: Path) -> None:
    add_this_machines_capstone(system)
    said = system.apt_install(system.download(*debs(build, "all", ["cspmu-dkms", "python3-cspmu"]),
                                              *debs(build, apt.host_arch(), BINARY)))
    assert "no module was built" in said
    assert "libcapstone" in system.output("dpkg-query -W -f '${Depends}' cspmu-report")
    check_tools(system)


def test_the_rpm_packages_install_and_erase(system: CleanRoot, build: Path) -> None:
    """Debian stands in for RHEL, so apt provides the dependencies and rpm must not check them."""
    release = system.add_lab_kernel("6.12")
    system.apt_install("rpm dkms python3 libdw1t64 libncursesw6 libopencsd1 libtraceevent1")
    add_this_machines_capstone(system)
    packages = system.download(*build.glob("rpm/RPMS/*/*.rpm"))
    assert INSTALLED in system.output(f"rpm -i --nodeps {packages}; ldconfig /usr/lib64")
    check_tools(system)
    assert system.modprobe_settings() == OURS_FIRST
    assert system.module(release)

    system.output("rpm -e --nodeps $(rpm -qa '*cspmu*')")
    assert system.ours() == []
