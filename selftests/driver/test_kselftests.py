# SPDX-License-Identifier: GPL-2.0-only
"""The driver's kselftests, on every emulated board and every kernel."""

import os
from pathlib import Path

import pytest

import kselftests

KERNELS = os.environ.get("CSPMU_LAB_KERNEL", "7.3 6.12 6.1").split()
WIDE = str(Path(__file__).with_name("wide.toml"))
ALL = "sysfs counting filters refusals sharing overflow hotplug loading stress"

MACHINES = {
    "tegra410": (dict(board="tegra410"), ALL),
    "grace": (dict(board="grace"), ALL),
    "ampere": (dict(board="ampere"), ALL),
    "generic": (dict(board="generic"), ALL),
    "parallel": (dict(board="tegra410", parallel=True), "stress"),
    "wide": (dict(board=WIDE, append="numa=off"), "sysfs counting sharing overflow"),
    "devicetree": (dict(board="generic", dt=True), "sysfs filters overflow"),
    "numa-off": (dict(board="grace", append="numa=off"), "sysfs hotplug"),
    "broken": (dict(board="broken"), "firmware"),
}
CASES = [(kernel, machine, program) for kernel in KERNELS
         for machine, (_, programs) in MACHINES.items() for program in programs.split()
         if machine != "parallel" or kernel == KERNELS[0]]


@pytest.mark.parametrize("kernel, machine, program", [
    pytest.param(*case, marks=pytest.mark.xdist_group("-".join(case[:2]))) for case in CASES])
def test_kselftest(lab, build, kernel, machine, program):
    options, programs = MACHINES[machine]
    guest = lab.boot(kernel=kernel, **options)
    # Unloading waits for RCU twice for each PMU, so the long run is on a board with few.
    cycles = 100 if (kernel, machine) == (KERNELS[0], "ampere") else 1
    kselftests.run(guest, build, program, runner=program == "sysfs", load_cycles=cycles,
                   stress_seconds=20 if kernel == "sanitizer" else 3,
                   stress_seed=CASES.index((kernel, machine, program)))
    if program == programs.split()[-1]:
        kselftests.check_for_leaks(guest)
        guest.close()
