# SPDX-License-Identifier: GPL-2.0-only
"""Doctor on real kernels: each fault is made, diagnosed, and mended with doctor's own command."""

import contextlib
import json
import re

import pytest
from cspmu_lab.cache import LabError

# The guest has no sudo, and its shell is root's.
SUDO = 'sudo() { "$@"; }; '
PCIE = "nvidia_pcie_pmu_0"
C2C = "nvidia_nvlink_c2c0_pmu_1"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"


def faults(guest, prefix="", perf="absent"):
    """Without perf by default, which is slow to start under emulation."""
    result = guest.run(f"{prefix} cspmu doctor --json --perf {perf}")
    found = {row["code"]: row for row in map(json.loads, result.stdout.splitlines())
             if row["status"] != "ok"}
    assert result.status == any(row["status"] == "problem" for row in found.values())
    return found


def says(guest, prefix=""):
    rows = map(json.loads, guest.output(f"{prefix} cspmu doctor --json --perf absent").splitlines())
    return {row["check"]: row["message"] for row in rows if row["status"] == "ok"}


def only_fault(guest, code, prefix="", perf="absent"):
    found = faults(guest, prefix, perf)
    assert list(found) == [code]
    return found[code]


def check_others_say(guest, finding, prefix=""):
    for command in "stat -- true", "top", "export -o - --once":
        result = guest.run(f"{prefix} cspmu {command}")
        assert (result.status, result.stdout) == (1, "")
        assert f"{finding['message']}; fix: {finding['fix']}\n" in result.stderr


@pytest.fixture
def guest(lab):
    guest = lab.boot("grace")
    guest.output(f"echo 3 >{PARANOID}; [ -d /sys/module/cspmu ] || lab-driver cspmu")
    return guest


def test_report_of_a_healthy_server(guest):
    guest.output("echo secret-name >/proc/sys/kernel/hostname; echo secret-name cspmu >/dev/kmsg")
    assert faults(guest) == {}
    report = guest.output("cd /tmp && cspmu doctor --report >&2 && cat cspmu-doctor.txt")
    assert "secret-name" not in report
    assert len(re.findall(r"^node id=", report, re.M)) == len(guest.board.pmus) == 10
    assert re.search(r"^nvidia_scf_pmu_1 identifier=2cf0036b .*counters=6 width=32", report, re.M)
    assert len(re.findall(r"/cycles/ count=[1-9]", report)) == 10
    assert len(re.findall(r"/bus_cycles/ count=[1-9]", report)) == 2


def test_permission(guest):
    finding = only_fault(guest, "no-permission", "lab-user")
    check_others_say(guest, finding, "lab-user")
    guest.output(SUDO + finding["fix"].split(": ")[-1].replace("sysctl", "sysctl -w"))
    assert faults(guest, "lab-user") == {}


def test_cap_perfmon_is_not_enough_at_debian_s_default(guest):
    perfmon = "setpriv --bounding-set=-all,+perfmon"
    finding = only_fault(guest, "perfmon-not-enough", perfmon)
    guest.output(SUDO + finding["fix"].split(": ")[-1].replace("sysctl", "sysctl -w"))
    assert faults(guest, perfmon) == {}


def test_root_is_refused_as_by_a_seccomp_filter(guest):
    refuse = "strace -o /dev/null -e trace=perf_event_open -e inject=perf_event_open:error=EPERM"
    assert "--cap-add PERFMON" in only_fault(guest, "blocked", refuse)["fix"]


def test_the_self_check_claims_only_what_it_saw(guest):
    idle = says(guest)
    assert idle["counting"] == "cycles were counted on 10 of 10 PMUs"
    assert "on 2 of 10 PMUs; 8 had no traffic" in idle["events"]
    assert "on 0 of 8 PMUs; 8 had no traffic" in idle["filters"]
    with guest.stream(PCIE, port=3, rate=10**6), guest.stream(C2C, port=0, rate=10**6):
        busy = says(guest)
    assert "on 4 of 10 PMUs; 6 had no traffic" in busy["events"]
    assert "on 2 of 8 PMUs; 6 had no traffic" in busy["filters"]


def test_the_self_check_leaves_full_counters_to_their_user(lab):
    """On this clock, a pause of the host cannot stretch the moment in which doctor asks."""
    guest = lab.boot("grace", clock="instructions")
    events = ",".join(f"{PCIE}/event={code}/" for code in range(6, 12))
    found = says(guest, f"perf stat -a -x, -o /tmp/counts -e {events} --")
    assert all("1 had no free counter" in found[check] for check in ("events", "filters"))
    assert guest.output("grep -c ,100.00, /tmp/counts") == "6\n"
    guest.close()


@pytest.mark.parametrize("file, content, check", [
    ("nvidia_scf_pmu_1/events/bus_cycles", "event=0x7ff", "events"),
    (f"{PCIE}/format/root_port", "config2:0-9", "filters"),
])
def test_the_self_check_finds_a_setting_that_has_no_effect(guest, file, content, check):
    """The kernel's driver takes these wrong settings, which the hardware then ignores."""
    path = f"/sys/bus/event_source/devices/{file}"
    guest.output("lab-driver arm_cspmu")
    guest.output(f"echo {content} >/tmp/wrong; mount --bind /tmp/wrong {path}")
    try:
        with guest.stream(PCIE, port=3, rate=10**6):
            finding = faults(guest)["self-check-failed"]
    finally:
        guest.output(f"umount {path}; lab-driver cspmu")
    assert (finding["check"], finding["status"]) == (check, "warning")
    assert f"such as {file.split('/')[0]}:" in finding["message"]


def test_perf_is_judged_by_what_it_does_and_not_by_its_version(guest):
    for name, real, version in ("old", "perf-6.1", "7.9"), ("new", "perf-6.12", "5.14.0"):
        (guest.shared / name).write_text(
            f'#!/bin/sh\n[ "$1" = --version ] && echo perf version {version} || exec {real} "$@"\n')
        (guest.shared / name).chmod(0o755)
    finding = only_fault(guest, "perf-too-old", perf="$LAB_SHARED/old")
    event = re.search(r"--perf (\S+)\)", finding["fix"])[1]
    assert "Cannot find PMU" in guest.run(f"perf-6.1 stat -a -e {event} true").stderr
    guest.output(finding["fix"].split(": ")[-1].replace("perf", "perf-6.1", 1) + " true")
    for perf in "$LAB_SHARED/new", "perf":
        assert "perf knows aliases" in guest.run(f"lab-user cspmu doctor --perf {perf}").stdout


def test_the_kernel_s_driver_waits_for_the_vendor_s_module(guest):
    guest.output("lab-driver none; echo /absent >/proc/sys/kernel/modprobe; "
                 "modprobe arm_cspmu_module")
    finding = only_fault(guest, "vendor-module-not-loaded", "lab-user")
    assert finding["fix"].startswith("sudo modprobe nvidia_cspmu")
    guest.output(SUDO + finding["fix"] + "; echo /sbin/modprobe >/proc/sys/kernel/modprobe")
    only_fault(guest, "arm-cspmu-owns")
    guest.output("lab-driver cspmu")


def test_not_loaded(guest):
    guest.output("lab-driver none")
    finding = only_fault(guest, "module-not-loaded")
    check_others_say(guest, finding)
    guest.output(SUDO + finding["fix"])
    assert faults(guest) == {}


@pytest.mark.parametrize("ours_too", [False, True])
def test_arm_cspmu_owns_the_devices(guest, ours_too):
    guest.output("lab-driver arm_cspmu" + ("; modprobe cspmu" if ours_too else ""))
    guest.output(SUDO + only_fault(guest, "arm-cspmu-owns")["fix"])
    assert faults(guest) == {}


def test_not_installed_and_not_built(guest):
    guest.output("lab-driver none; mount -t tmpfs none /lib/modules")
    try:
        only_fault(guest, "module-not-installed")
        guest.output("install -D /dev/null /lib/modules/6.0.0/updates/dkms/cspmu.ko.xz")
        only_fault(guest, "module-not-built")
    finally:
        guest.output("umount /lib/modules")


def test_signature_enforced(guest):
    """The last on this guest, since enforcement cannot be turned off."""
    guest.output("lab-driver none; echo 1 >/sys/module/module/parameters/sig_enforce")
    assert "rejected" in guest.run("modprobe cspmu").stderr
    assert "not signed" in only_fault(guest, "secure-boot")["message"]
    guest.close()


def test_linux_6_1_before_the_module_loads(lab):
    guest = lab.boot("ampere", kernel="6.1", driver="none")
    guest.output(SUDO + only_fault(guest, "module-not-loaded", "lab-user")["fix"])
    assert faults(guest) == {}
    guest.close()


def test_no_pmus_in_firmware(lab):
    guest = lab.boot("empty", driver="none")
    check_others_say(guest, only_fault(guest, "no-firmware-pmus"))
    guest.close()


@pytest.mark.parametrize("board, left_out", [("gh200", "5 of 5"), ("gb200", "5 of 10")])
def test_the_kernel_s_driver_on_the_firmware_of_2024(lab, board, left_out):
    guest = lab.boot(board, firmware="202405", driver="arm_cspmu")
    finding = faults(guest)["old-firmware"]
    assert f"left out {left_out} PMUs" in finding["message"]
    assert "probably" not in finding["message"]
    assert "probably" in faults(guest, "lab-user")["old-firmware"]["message"]
    guest.output(SUDO + finding["fix"])
    assert faults(guest) == {}
    assert "old firmware" in says(guest)["quirks"]
    guest.close()


def test_tegra410_under_the_driver_of_linux_6_12(lab):
    guest = lab.boot("tegra410", kernel="6.12", driver="arm_cspmu", module=False)
    with pytest.raises(LabError, match="duplicate filename"):
        guest.check()
    assert list(faults(guest)) == ["arm-cspmu-owns", "devices-refused", "generic-names",
                                   "wrong-names"]
    guest.close()


def test_jetson(lab):
    guest = lab.boot("jetson", dt=True, driver="arm_cspmu")
    assert faults(guest)["jetson"]["message"].startswith("5 of 6 PMUs")
    guest.close()


def test_stubborn_pmus_pass_and_are_described(lab):
    guest = lab.boot("stubborn")
    with contextlib.ExitStack() as streams:
        for pmu in guest.board.pmus:
            streams.enter_context(guest.stream(pmu.name, port=1, rate=10**6))
        report = guest.output("cspmu doctor --perf absent -o -")
    assert "a filter split the traffic correctly on 8 of 8 PMUs" in report
    assert "on 6 of 8 PMUs, writes are ignored" in report
    assert "PMUs, the reset bits do nothing" in report
    caps = re.findall(r" pmcfgr=0x\w+ write_while_running=[01] counter_reset=[01]", report)
    assert len(caps) == 8
    guest.close()
