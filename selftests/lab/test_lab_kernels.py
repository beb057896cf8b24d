# SPDX-License-Identifier: GPL-2.0-only
"""Each kernel boots with an isolated CPU, suspends, and shuts down for kexec."""

import re

import pytest

from cspmu_lab import kernels

CPU = "/sys/devices/system/cpu"
TARGET = "nvidia_pcie_tgt_pmu_0_rc_1"
COUNTER, PMCR, FIRST_WINDOW = 0x000, 0xe04, 0x1d38


@pytest.fixture(scope="module", params=kernels.SUITES)
def guest(request, lab):
    if request.param not in kernels.distinct(list(kernels.SUITES)):
        pytest.skip("6.12 is this very kernel")
    guest = lab.boot("tegra410", kernel=request.param, driver="none", module=False,
                     append="isolcpus=2 nohz_full=2")
    yield guest
    guest.close()


def peek(guest, *offsets):
    text = guest.output("; ".join(f"lab-traffic peek {TARGET} {offset}" for offset in offsets))
    return [int(word, 16) for word in text.split()]


def test_it_boots_with_an_isolated_cpu(guest):
    release, isolated = guest.output(f"uname -r; cat {CPU}/isolated").split()
    assert release.startswith(guest.options.kernel.partition("-")[0] + ".")
    assert isolated == "2"


def test_a_suspend_loses_registers_only_when_asked(guest):
    guest.suspend("platform", "junk")
    assert peek(guest, PMCR, FIRST_WINDOW) == [1, 1]
    guest.output("echo devices >/sys/power/pm_test && echo mem >/sys/power/state")
    assert peek(guest, PMCR, FIRST_WINDOW) == [1, 1]
    guest.suspend("devices", "reset")
    assert peek(guest, COUNTER, PMCR, FIRST_WINDOW) == [0, 0, 0]
    (guest.shared / "after").write_text("awake")
    assert guest.output("cat $LAB_SHARED/after /sys/power/suspend_stats/success") == "awake3\n"


def test_kexec_shows_how_the_pmus_were_left(guest):
    guest.output(f"dmesg -n info; lab-traffic dirty {TARGET}")
    left = guest.shut_down("kexec")
    assert left[TARGET] == dict(running=1, enabled=7, interrupting=7, windows=8)
    assert left["nvidia_ucf_pmu_1"] == dict(running=0, enabled=0, interrupting=0, windows=0)
    assert re.search(r"(?s)CPU3 killed.*Bye!", guest.console())


@pytest.mark.parametrize("kernel", ["6.12", kernels.ONE_GROUP])
def test_the_kernel_moves_as_many_groups_as_its_source_says(lab, kernel):
    """The kernel's driver asks perf just once to move its events."""
    pmu = "nvidia_pcie_pmu_0"
    guest = lab.boot("gh200", kernel=kernel, driver="arm_cspmu", module=False)
    events = f"-e {pmu}/rd_bytes_loc,root_port=1/ " * 3
    # An event that stays on the offline CPU counts nothing more.
    result = guest.run(f"perf stat -a -x ';' {events} -- sh -ec "
                       f"'echo 0 >{CPU}/cpu0/online; lab-traffic send {pmu} count=1 size=100'")
    guest.close()
    faulty = kernel == kernels.ONE_GROUP or len(kernels.distinct(["6.12", kernels.ONE_GROUP])) == 1
    assert sum(line.startswith("100;") for line in result.stderr.splitlines()) == \
        (1 if faulty else 3), result.stderr
