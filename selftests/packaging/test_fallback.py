# SPDX-License-Identifier: GPL-2.0-only
"""Whenever our module cannot load, the distribution's does.

cspmu is installed in a Debian root, which then gets a new kernel that ships arm_cspmu. An emulated
server boots with what that leaves. The headers are stand-ins that hand DKMS the lab's own build.
"""

import shutil

import pytest

import secure_boot
from boot_support import (MASKED_BYTES, OURS, PMU, THEIRS, count_with_perf, owner, run_udev,
                          take_drivers_from)
from clean_root import CleanRoot
from cspmu_lab import kernels, modules
from cspmu_lab.guest import Guest

KERNEL = "6.12"
EVENT = f"{PMU}/rd_bytes_loc,root_port=0x3/"


@pytest.fixture(scope="module")
def installed():
    with CleanRoot(11, ["dkms"]) as clean:
        shutil.copy(modules.driver(KERNEL), clean.top / "root/built.ko")
        clean.add_kernel("5.10.0-old")
        clean.add_stand_in_headers("5.10.0-old", "cp /root/built.ko cspmu.ko")
        clean.output(f"make -C {clean.unpack_source('/root')} install PARTS=driver")
        yield clean


@pytest.fixture
def update_kernel(installed):
    """Install the lab's kernel, with headers that build by a recipe, and run DKMS's hook."""
    release = kernels.release(KERNEL)

    def update(recipe):
        tree = installed.add_kernel(release)
        for module in modules.peer(KERNEL):
            shutil.copy(module, tree / "kernel")
        if recipe:
            installed.add_stand_in_headers(release, recipe)
        return tree, installed.output(f"depmod {release}; /etc/kernel/postinst.d/dkms {release} "
                                      "|| true")

    yield update
    installed.output(f"/etc/kernel/prerm.d/dkms {release}; rm -rf /lib/modules/{release}")


def boot(system):
    guest = Guest("grace", kernel=KERNEL, driver="none", module=False)
    take_drivers_from(system, guest)
    return guest


@pytest.mark.parametrize("recipe, said, driver", [
    ("cp /root/built.ko cspmu.ko", "install completed", OURS),
    ("false", "Bad return status", THEIRS),
    (None, "headers", THEIRS),
], ids=["the build works", "the build fails", "no headers"])
def test_after_a_kernel_update(installed, update_kernel, recipe, said, driver):
    assert said in update_kernel(recipe)[1]
    with boot(installed) as guest:
        run_udev(guest)
        assert owner(guest) == driver
        assert count_with_perf(guest, EVENT) == MASKED_BYTES


@pytest.mark.parametrize("is_enrolled", [False, True], ids=["no key enrolled", "key enrolled"])
def test_under_secure_boot(installed, update_kernel, is_enrolled, tmp_path, monkeypatch):
    """The lab has no UEFI, so the kernel is told to demand signatures, as Secure Boot tells it."""
    trusted, unknown = (secure_boot.Key(tmp_path, name) for name in ("distribution", "dkms"))
    boot_files = secure_boot.trusting(trusted, KERNEL, tmp_path / "boot")
    monkeypatch.setattr(kernels, "boot_files", lambda _: boot_files)
    tree, _ = update_kernel("cp /root/built.ko cspmu.ko")
    for module in tree.glob("kernel/*.ko"):
        trusted.sign(module, KERNEL)
    (trusted if is_enrolled else unknown).sign(tree / "updates/dkms/cspmu.ko", KERNEL)

    with boot(installed) as guest:
        guest.output("echo 1 >/sys/module/module/parameters/sig_enforce")
        run_udev(guest)
        assert owner(guest) == (OURS if is_enrolled else THEIRS)
        assert ("unavailable key is rejected" in guest.log()) != is_enrolled
        assert count_with_perf(guest, EVENT) == MASKED_BYTES
