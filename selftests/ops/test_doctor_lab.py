# SPDX-License-Identifier: GPL-2.0-only
"""Doctor on real kernels: each fault is made, diagnosed, and mended with doctor's own command."""

import json
import re

import pytest

# The guest has no sudo, and its shell is root's.
SUDO = 'sudo() { "$@"; }; '
PARANOID = "/proc/sys/kernel/perf_event_paranoid"


def faults(guest, prefix="", perf="absent"):
    """Without perf by default, which is slow to start under emulation."""
    result = guest.run(f"{prefix} cspmu doctor --json --perf {perf}")
    found = {row["code"]: row for row in map(json.loads, result.stdout.splitlines())
             if row["status"] != "ok"}
    assert result.status == any(row["status"] == "problem" for row in found.values())
    return found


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


def test_the_self_check_names_a_pmu_whose_counter_is_pinned(guest):
    pin = "perf stat -a -o /dev/null -e nvidia_scf_pmu_1/cycles/D --"
    finding = only_fault(guest, "self-check-failed", pin)
    assert finding["status"] == "warning"
    assert finding["message"] == ("1 of 10 PMUs did not count, such as nvidia_scf_pmu_1: "
                                  "other users hold its counters")


def test_perf_too_old_for_aliases(guest):
    finding = only_fault(guest, "perf-too-old", perf="perf-6.1")
    event = re.search(r"--perf (\S+)\)", finding["fix"])[1]
    assert "Cannot find PMU" in guest.run(f"perf-6.1 stat -a -e {event} true").stderr
    guest.output(finding["fix"].split(": ")[-1].replace("perf", "perf-6.1", 1) + " true")
    assert faults(guest, perf="perf-6.12") == {}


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
