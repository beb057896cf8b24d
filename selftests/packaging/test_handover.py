# SPDX-License-Identifier: GPL-2.0-only
"""Which driver has the PMUs of a running, emulated server as our package comes and goes."""

import pytest

from boot_support import OURS, PMU, THEIRS, owner, run_udev

SETTINGS = "/etc/modprobe.d/cspmu.conf"
MODULES = "/lib/modules/$(uname -r)"
DELETE_OURS = f"mv {MODULES}/cspmu.ko /tmp; depmod"


@pytest.fixture
def guest(lab):
    """A machine with both drivers installed, and neither loaded."""
    guest = lab.boot("grace", kernel="7.3", driver="none")
    guest.output(f"lab-driver none; rm /etc/modprobe.d/*; cp packaging/modprobe.conf {SETTINGS}; "
                 f"if [ -e /tmp/cspmu.ko ]; then mv /tmp/cspmu.ko {MODULES}; depmod; fi")
    return guest


def handover(guest, verb):
    return guest.output(f"packaging/handover {verb}")


def load_theirs_alone(guest):
    guest.output(f"rm {SETTINGS}; lab-driver arm_cspmu; cp packaging/modprobe.conf {SETTINGS}")


def follow_advice(guest):
    advice = handover(guest, "take").splitlines()[-1].removeprefix("cspmu:")
    assert owner(guest) == THEIRS
    return lambda: guest.run(advice.replace("sudo ", ""))


@pytest.mark.parametrize("module", ["arm_cspmu_module", "nvidia_cspmu"])
def test_asking_for_their_module_loads_ours_first(guest, module):
    guest.output(["modprobe", module])
    assert owner(guest) == OURS


def test_the_manual_s_setting_chooses_their_driver(guest):
    guest.output("echo 'install cspmu /bin/false' >/etc/modprobe.d/no-cspmu.conf; lab-driver auto")
    assert owner(guest) == THEIRS


@pytest.mark.parametrize("since", ["true", "modprobe arm_cspmu_module"],
                         ids=["at once", "after a boot"])
def test_installing_loads_our_driver_and_removing_restores_theirs(guest, since):
    assert "the module is loaded" in handover(guest, "take")
    guest.output(since)
    assert owner(guest) == OURS
    guest.output(DELETE_OURS)
    handover(guest, "give-back")
    assert owner(guest) == THEIRS


def test_a_running_driver_stays_and_the_advice_replaces_it(guest):
    load_theirs_alone(guest)
    assert follow_advice(guest)().status == 0
    assert owner(guest) == OURS


def test_the_advice_costs_nothing_if_our_module_is_refused(guest):
    load_theirs_alone(guest)
    switch = follow_advice(guest)
    guest.output(f"cp {MODULES}/cspmu.ko /tmp; : >{MODULES}/cspmu.ko")
    assert "cspmu" in switch().stderr
    assert owner(guest) == THEIRS


def test_removal_leaves_a_module_that_is_counting(guest):
    guest.output("lab-driver cspmu")
    said = guest.output(f"perf stat -a -e {PMU}/rd_bytes_loc/ -- packaging/handover give-back")
    assert "in use" in said
    assert owner(guest) == OURS


def test_what_defeats_the_order_of_the_drivers_is_pointed_out(guest):
    listing = f"{MODULES}/modules.builtin"
    assert "blacklist" not in handover(guest, "take")
    guest.output(f"echo kernel/drivers/perf/arm_cspmu/arm_cspmu_module.ko >{listing}; "
                 "echo blacklist arm_cspmu_module >/etc/modprobe.d/mine.conf")
    said = handover(guest, "take")
    guest.output(f": >{listing}")
    assert "initcall_blacklist=arm_cspmu_init" in said
    assert "arm_cspmu_module is blacklisted" in said


@pytest.mark.parametrize("lister, builder, arguments", [
    ("lsinitrd", "dracut", "--force --kver"), ("lsinitramfs", "update-initramfs", "-u -k")])
def test_only_an_initramfs_that_holds_a_driver_is_rebuilt(guest, lister, builder, arguments):
    def refresh(module):
        return guest.output(f"cd $(mktemp -d); echo 'echo lib/modules/{module}.ko.xz' >{lister}; "
                            f"echo 'echo $*' >{builder}; chmod +x *; "
                            "PATH=$PWD:$PATH $OLDPWD/packaging/handover refresh-initramfs")

    assert refresh("nvme") == ""
    assert refresh("arm_cspmu_module") == f"{arguments} {guest.output('uname -r')}"


def test_a_jetson_s_own_pmus_go_to_their_driver(lab):
    guest = lab.boot("jetson", kernel="7.3", dt=True, driver="none")
    guest.output(f"rm /etc/modprobe.d/*; cp packaging/modprobe.conf {SETTINGS}")
    run_udev(guest)
    devices = f"/sys/bus/platform/drivers/{THEIRS}/*.*"
    guest.output(f"for _ in $(seq 600); do set -- {devices}; [ $# != 5 ] || exit 0; sleep 0.1; "
                 "done; exit 1")
    assert guest.run("test -e /sys/module/cspmu").status == 0
