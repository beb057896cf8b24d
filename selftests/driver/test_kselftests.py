# SPDX-License-Identifier: GPL-2.0-only
"""The driver's kselftests, on every emulated board and every kernel."""

import os
from pathlib import Path

import pytest

import kselftests
from cspmu_lab.kernels import ONE_GROUP

KERNELS = os.environ.get("CSPMU_LAB_KERNEL", f"7.3 6.12 6.1 5.10 {ONE_GROUP}").split()
WIDE = str(Path(__file__).with_name("wide.toml"))
ALL = "sysfs counting filters refusals sharing identical overflow hotplug suspend loading stress"

# These run on every kernel.
MACHINES = {
    "tegra410": (dict(board="tegra410"), ALL),
    "grace": (dict(board="grace"), f"{ALL} tracing"),
    "ampere": (dict(board="ampere"), ALL),
    "generic": (dict(board="generic"), f"{ALL} placement"),
    "wide": (dict(board=WIDE, append="numa=off"), "sysfs counting sharing overflow"),
    "devicetree": (dict(board="generic", dt=True), "sysfs filters overflow"),
    "numa-off": (dict(board="grace", append="numa=off"), "sysfs hotplug"),
    "isolated": (dict(board="grace32", append="isolcpus=2 nohz_full=2"), "placement overflow"),
    "broken": (dict(board="broken"), "firmware"),
    "gh200-202405": (dict(board="gh200", firmware="202405"), "sysfs counting firmware"),
    "gh200x4-202405": (dict(board="gh200x4", firmware="202405"), "sysfs firmware"),
}
# These depend on nothing that differs between kernels.
FIRST_KERNELS_MACHINES = {
    "parallel": (dict(board="tegra410", parallel=True), "stress"),
    "stubborn": (dict(board="stubborn"),
                 "sysfs counting filters sharing identical overflow suspend loading"),
}
# Nor do these, and they reach no other code of the driver's for a sanitizer to check.
FIRMWARE_MACHINES = {
    "gb200-202405": (dict(board="gb200", firmware="202405"), "sysfs firmware"),
    **{f"gh200x4-{release}": (dict(board="gh200x4", firmware=release), "sysfs firmware")
       for release in ("202402", "202404", "202409")},
}
# This kernel differs from 6.12 in how it moves events.
ONE_GROUP_MACHINES = {
    "grace": (dict(board="grace"), "hotplug placement stress"),
    "parallel": (dict(board="tegra410", parallel=True), "stress"),
}


def machines(kernel):
    if kernel == "sanitizer":
        return MACHINES | FIRST_KERNELS_MACHINES
    if kernel == KERNELS[0]:
        return MACHINES | FIRST_KERNELS_MACHINES | FIRMWARE_MACHINES
    return ONE_GROUP_MACHINES if kernel == ONE_GROUP else MACHINES


def programs(kernel, machine):
    """The sanitizer kernel has no BPF."""
    return [program for program in machines(kernel)[machine][1].split()
            if (kernel, program) != ("sanitizer", "tracing")]


CASES = [(kernel, machine, program) for kernel in KERNELS for machine in machines(kernel)
         for program in programs(kernel, machine)]


@pytest.fixture(scope="module")
def unsuited(tmp_path_factory, worker_id):
    """Kept in the one folder that all of a run's workers see."""
    base = tmp_path_factory.getbasetemp()
    return kselftests.Unsuited(base if worker_id == "master" else base.parent)


@pytest.mark.parametrize("kernel, machine, program", [
    pytest.param(*case, marks=pytest.mark.xdist_group("-".join(case[:2]))) for case in CASES])
def test_kselftest(lab, build, unsuited, kernel, machine, program):
    options = machines(kernel)[machine][0]
    guest = lab.boot(kernel=kernel, **options)
    # Unloading waits for RCU twice for each PMU, so the long run is on a board with few.
    # The sanitizer kernel is slow at it, and finds a leak in one cycle.
    long_run = (kernel, machine) == (KERNELS[0], "ampere") and kernel != "sanitizer"
    settings = dict(load_cycles=100 if long_run else 1,
                    stress_seconds=20 if kernel == "sanitizer" else 3,
                    stress_seed=CASES.index((kernel, machine, program)))
    if options.get("firmware") == "202405":
        settings["socket_affinity"] = 1
    report = kselftests.run(guest, build, program, runner=program == "sysfs", **settings)
    if program == programs(kernel, machine)[-1]:
        kselftests.check_for_leaks(guest)
        guest.close()

    if kernel == KERNELS[0]:
        unsuited.record(program, machine, report)
        boards = [name for name in machines(kernel) if program in programs(kernel, name)]
        assert not unsuited.everywhere(program, boards), "these tests suit no PMU of any board"


def test_a_test_that_suits_no_board_is_found(tmp_path):
    unsuited = kselftests.Unsuited(tmp_path)
    unsuited.record("filters", "grace", "no PMU here suits ranks\nno PMU here suits lost\n")
    assert unsuited.everywhere("filters", ["grace", "ampere"]) == set()
    unsuited.record("filters", "ampere", "# no PMU here suits ports\n# no PMU here suits lost\n")
    assert unsuited.everywhere("filters", ["grace", "ampere"]) == {"lost"}


def test_every_program_runs_somewhere(build):
    built = (build / "arm64/kselftest/kselftest-list.txt").read_text().replace("cspmu:", "")
    assert set(built.split()) == {program for _, names in MACHINES.values()
                                  for program in names.split()}
