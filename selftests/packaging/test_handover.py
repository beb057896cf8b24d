# SPDX-License-Identifier: GPL-2.0-only
"""Which driver has the PMUs of an emulated server as our package comes and goes."""

import pytest

PMU = "/sys/bus/event_source/devices/nvidia_pcie_pmu_0_rc_1"
BLACKLIST = "/etc/modprobe.d/cspmu.conf"


@pytest.fixture
def guest(lab):
    """A machine whose kernel has arm_cspmu as modules, with only our blacklist."""
    guest = lab.boot("tegra410", kernel="7.3", driver="none")
    guest.output(f"lab-driver none; rm /etc/modprobe.d/*; cp packaging/modprobe.conf {BLACKLIST}")
    return guest


def owner(guest):
    """Wait for the PMU, since arm_cspmu probes in the background, and name its driver."""
    guest.output(f"for _ in $(seq 600); do [ -e {PMU} ] && exit; sleep 0.1; done; exit 1")
    return guest.output(f"basename $(readlink $(realpath {PMU})/../driver)").strip()


def handover(guest, verb):
    return guest.output(f"packaging/handover {verb}")


def test_the_blacklist_decides_which_driver_loads_at_boot(guest):
    guest.output("lab-driver auto")
    assert owner(guest) == "cspmu"
    assert guest.run("test -e /sys/module/arm_cspmu_module").status == 1

    guest.output(f"echo blacklist cspmu >{BLACKLIST}; lab-driver auto")
    assert owner(guest) == "arm-cs-arch-pmu"


def test_installing_loads_our_driver_and_removing_restores_theirs(guest):
    assert "arm_cspmu, is now blacklisted" in handover(guest, "take")
    assert owner(guest) == "cspmu"
    handover(guest, "give-back")
    assert owner(guest) == "arm-cs-arch-pmu"


def test_a_running_driver_stays_and_the_advice_replaces_it(guest):
    guest.output("lab-driver arm_cspmu")
    advice = handover(guest, "take").splitlines()[-1].removeprefix("cspmu:")
    assert owner(guest) == "arm-cs-arch-pmu"
    guest.output(advice.replace("sudo ", ""))
    assert owner(guest) == "cspmu"


def test_removal_leaves_a_module_that_is_counting(guest):
    guest.output("lab-driver cspmu")
    said = guest.output("perf stat -a -e nvidia_pcie/rd_bytes/ -- "
                        "packaging/handover give-back")
    assert "in use" in said
    assert owner(guest) == "cspmu"


def test_a_built_in_driver_is_pointed_out(guest):
    listing = "/lib/modules/$(uname -r)/modules.builtin"
    assert "initcall_blacklist" not in handover(guest, "take")
    guest.output(f"echo kernel/drivers/perf/arm_cspmu/arm_cspmu_module.ko >{listing}")
    said = handover(guest, "take")
    guest.output(f": >{listing}")
    assert "initcall_blacklist=arm_cspmu_init" in said


def test_the_initramfs_of_a_kernel_with_their_module_is_rebuilt(guest):
    said = guest.output("printf '#!/bin/sh\\necho dracut $*\\n' >/tmp/dracut; "
                        "chmod +x /tmp/dracut; "
                        "PATH=/tmp:$PATH packaging/handover refresh-initramfs")
    assert said == f"dracut --force --kver {guest.output('uname -r')}"
