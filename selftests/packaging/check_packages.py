# SPDX-License-Identifier: GPL-2.0-only
"""The packages and "make install", tried in clean roots as a user would.

"make check-packages" builds the packages and runs this. Its name keeps it out of "make check".
"""

import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from clean_root import CleanRoot
from cspmu_lab import apt, kernels
from cspmu_lab.guest import Guest
from fixtures import Lab

BINARY = ["cspmu", "cspmu-report", "libcspmu1", "libcspmu-dev"]
THEIRS = ["arm_cspmu_module", "nvidia_cspmu", "ampere_cspmu"]
VERSION = (Path(__file__).parents[2] / "VERSION").read_text().strip()
PMU = "nvidia_pcie_pmu_0_rc_1"
# Ports 0 and 1 are in the mask 0x3, and port 2 is not.
TRAFFIC = "; ".join(f"lab-traffic send {PMU} port={port} size=256 count={count} >/dev/null"
                    for port, count in ((0, 1000), (1, 200), (2, 30)))
MASKED_BYTES = 1200 * 256


def debs(build: Path, arch: str, names: list[str]) -> list[Path]:
    return [build / f"deb/{name}_{VERSION}_{arch}.deb" for name in names]


def blacklisted(system: CleanRoot) -> list[str]:
    settings = system.output("modprobe -c 2>/dev/null || true").splitlines()
    return [name for name in THEIRS if f"blacklist {name}" in settings]


def module(system: CleanRoot, release: str) -> Path:
    """Return the file that modprobe would load, uncompressed."""
    name = system.output(f"modinfo -k {release} -n cspmu").strip()
    assert f"{release}/updates/dkms/" in name
    system.output(f"xz -dcf {name} >/root/cspmu.ko")
    return system.top / "root/cspmu.ko"


def count_with_perf(guest: Guest) -> None:
    result = guest.run(["perf", "stat", "-a", "-x,", "-e", "nvidia_pcie/rd_bytes,src_rp_mask=0x3/",
                        "-e", "nvidia_pcie/src_rp_mask=0x3/", "--", "sh", "-c", TRAFFIC])
    assert result.status == 0, result.stderr
    counts = [int(line.split(",")[0]) for line in result.stderr.splitlines()]
    assert sum(counts[:len(counts) // 2]) == MASKED_BYTES, result.stderr


def check_tools(system: CleanRoot) -> None:
    assert VERSION in system.output("cspmu --version")
    assert VERSION in system.output("cspmu report --version")
    assert "nvidia_pcie_pmu_0" in system.output("cspmu list --board grace")
    assert "libcspmu.so.1" in system.output("ldconfig -p")


@pytest.fixture
def system() -> Iterator[CleanRoot]:
    with CleanRoot() as clean:
        yield clean


@pytest.fixture(scope="module")
def server(build: Path) -> Iterator[CleanRoot]:
    """A root with the driver's package and the arm64 ones."""
    with CleanRoot() as clean:
        clean.add_kernel("7.3")
        said = clean.output("apt-get -y install " + clean.download(
            *debs(build, "all", ["cspmu-dkms"]), *debs(build, "arm64", BINARY)))
        assert "arm_cspmu, is now blacklisted" in said and "no module was built" not in said
        yield clean


def test_lintian_finds_nothing(build: Path) -> None:
    result = subprocess.run(["lintian", "--fail-on", "error,warning",
                             *build.glob(f"deb/cspmu_{VERSION}_*.changes")],
                            capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


@pytest.mark.parametrize("kernel", ["7.3", "6.12", "6.1"])
def test_the_module_of_dkms_loads_by_itself_and_counts(server: CleanRoot, lab: Lab,
                                                       kernel: str) -> None:
    release = kernels.release(kernel)
    if kernel != "7.3":
        # A kernel that comes later runs this hook. Only 6.1's headers need to be told the compiler.
        server.add_kernel(kernel)
        server.output("CROSS_COMPILE=aarch64-linux-gnu- "
                      f"/etc/kernel/header_postinst.d/dkms {release}")
    guest = lab.boot("tegra410", kernel=kernel, driver="auto", module=module(server, release))
    assert guest.output("cat /sys/module/cspmu/version") == f"{VERSION}\n"
    count_with_perf(guest)

    for name in ("cspmu", "cspmu-report"):
        shutil.copy(server.top / "usr/bin" / name, guest.shared)
    rows = guest.output([guest.shared / "cspmu", "stat", "--json", "-e",
                         "nvidia_pcie/rd_bytes,src_rp_mask=0x3/", "--", "sh", "-c", TRAFFIC])
    assert sum(json.loads(row)["count"] for row in rows.splitlines()) == MASKED_BYTES
    assert VERSION in guest.output([guest.shared / "cspmu", "report", "--version"])
    guest.check()
    guest.close()


def test_removal_without_purge_restores_arm_cspmu(server: CleanRoot) -> None:
    assert blacklisted(server) == THEIRS
    assert not list(server.top.glob("etc/systemd/system/**/cspmu*"))
    server.output(f"apt-get -y remove cspmu-dkms {':arm64 '.join(BINARY)}:arm64")
    assert blacklisted(server) == []
    assert server.ours() == []


def test_the_native_packages_run(system: CleanRoot, build: Path) -> None:
    system.output(f"apt-get -y install {system.download(*debs(build, apt.host_arch(), BINARY))}")
    check_tools(system)


def test_without_headers_the_package_says_what_is_missing(system: CleanRoot, build: Path) -> None:
    package = system.download(*debs(build, "all", ["cspmu-dkms"]))
    assert "no module was built" in system.output(f"apt-get -y install {package}")


def test_make_install_and_uninstall(system: CleanRoot, build: Path) -> None:
    system.output(f"tar -C /root -xf {system.download(build / f'cspmu-{VERSION}.tar.gz')}")
    make = f"make -C /root/cspmu-{VERSION}"
    refusal = system.run(f"{make} install")
    assert refusal.returncode and "linux-headers-" in refusal.stdout
    assert system.ours() == []

    release = system.add_kernel("6.12")
    assert "arm_cspmu, is now blacklisted" in system.output(f"{make} -j$(nproc) install")
    check_tools(system)
    assert blacklisted(system) == THEIRS
    working = module(system, release).read_bytes()

    system.output(f"echo '#error broken' >>/root/cspmu-{VERSION}/driver/cspmu.h")
    refusal = system.run(f"{make} install PARTS=driver")
    assert refusal.returncode and "The installed one stays" in refusal.stdout
    assert module(system, release).read_bytes() == working

    system.output(f"{make} uninstall")
    assert blacklisted(system) == []
    assert system.ours() == []


def test_the_rpm_packages_install_and_erase(system: CleanRoot, build: Path) -> None:
    """Debian stands in for RHEL, so apt provides the dependencies and rpm must not check them."""
    release = system.add_kernel("6.12")
    system.output("apt-get -y install rpm dkms libdw1t64 libncursesw6 libopencsd1 libtraceevent1")
    packages = system.download(*build.glob("rpm/RPMS/*/*.rpm"))
    said = system.output(f"rpm -i --nodeps {packages}; ldconfig /usr/lib64")
    assert "arm_cspmu, is now blacklisted" in said
    check_tools(system)
    assert blacklisted(system) == THEIRS
    assert module(system, release).stat().st_size

    system.output("rpm -e --nodeps $(rpm -qa '*cspmu*')")
    assert blacklisted(system) == []
    assert system.ours() == []
