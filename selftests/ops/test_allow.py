# SPDX-License-Identifier: GPL-2.0-only
"""The administrator's step, and then an unprivileged user, on an emulated Tegra410."""

import json
import re

import pytest

CSPMU = "/tmp/bin/cspmu"
SUDO = 'sudo() { "$@"; }; '
PARANOID = "/proc/sys/kernel/perf_event_paranoid"
MEMBER = "setpriv --reuid=user --regid=user --groups=777"
OUTSIDER = "lab-user"


def fault(guest, who):
    rows = map(json.loads, guest.run(f"{who} {CSPMU} doctor --json --perf x").stdout.splitlines())
    return next((row for row in rows if row["status"] != "ok"), None)


@pytest.fixture
def guest(lab):
    """With a copy of cspmu on a file system that has capabilities, at Debian's default level."""
    guest = lab.boot("tegra410")
    guest.output(f"""rm -rf /etc/cspmu /etc/sysctl.d; echo 3 >{PARANOID}
        grep -q ^perf: /etc/group || echo perf:x:777: >>/etc/group
        mkdir -p /tmp/bin; mountpoint -q /tmp/bin || mount -t tmpfs -o mode=755 none /tmp/bin
        rm -f {CSPMU}; install $(command -v cspmu) {CSPMU}""")
    return guest


@pytest.fixture
def allowed(guest):
    guest.output(f"umask 077; {CSPMU} allow --lower-paranoid perf")
    return guest


def count_a_disk(guest, who):
    """The bytes that --dev gives, while the disk and its neighbour both read."""
    disk, other = guest.board.devices["nvme1"], guest.board.devices["eth1"]
    guest.output("rm -f /tmp/go; mkfifo -m 666 /tmp/go")
    job = guest.start(f"{who} {CSPMU} stat --dev nvme1 -M dma_read --json -- "
                      "sh -c 'echo ready >&2; read line </tmp/go'")
    job.wait_for("ready")
    sent = guest.send(disk.pmu, port=disk.port, bdf=disk.bdf, size=256, count=1000)
    guest.send(other.pmu, port=other.port, bdf=other.bdf, size=256, count=77)
    guest.output("echo >/tmp/go")
    result = job.wait()
    assert result.status == 0, result.stderr
    assert [json.loads(line)["bytes"] for line in result.stdout.splitlines()] == [sent]


def test_doctor_s_step_lets_the_group_count_a_device_and_nobody_else(guest):
    step = re.search(r"let one group count: (.*?);", fault(guest, MEMBER)["fix"])[1]
    assert "perf may measure" in guest.output(SUDO + step.replace("GROUP", "perf"))
    assert guest.output(f"getcap {CSPMU}") == f"{CSPMU} cap_perfmon=p\n"
    assert "perf_event_paranoid = 2" in guest.output("cat /etc/sysctl.d/60-cspmu.conf")
    assert fault(guest, MEMBER) is None
    count_a_disk(guest, MEMBER)
    refused = guest.run(f"{OUTSIDER} {CSPMU} stat mem -- true")
    assert refused.status == 1 and "usermod -aG perf" in refused.stderr
    assert "nvidia_ucf" in guest.output(f"{OUTSIDER} {CSPMU} list")


def test_it_works_under_the_kernel_s_driver(allowed):
    allowed.output("lab-driver arm_cspmu")
    try:
        count_a_disk(allowed, MEMBER)
    finally:
        allowed.output("lab-driver cspmu")


def test_the_level_is_lowered_only_on_request(guest):
    result = guest.run(f"{CSPMU} allow perf")
    assert result.status == 1 and "--lower-paranoid" in result.stderr
    assert guest.output(f"cat {PARANOID}; getcap {CSPMU}") == "3\n"
    guest.output(f"echo 1 >{PARANOID}; {CSPMU} allow --lower-paranoid 777")
    assert guest.output(f"cat {PARANOID}; ls /etc/sysctl.d 2>/dev/null; true") == "1\n"


@pytest.mark.parametrize("launcher, who", [
    ("stat mem -o /dev/null --", MEMBER), ("record mem -o /tmp/job.data --", MEMBER),
    ("report", MEMBER), ("report", OUTSIDER),
])
def test_a_child_has_no_capability_and_keeps_its_environment(allowed, launcher, who):
    allowed.output("printf '#!/bin/sh\\nexec \"$@\"\\n' >/tmp/bin/cspmu-report; "
                   "chmod 755 /tmp/bin/cspmu-report")
    show = ("bash -c 'grep ^Cap[IPEA] /proc/$$/status; ls /proc/self/fd; ulimit -s; "
            "env | grep -v -e ^_= -e ^CSPMU_REGIONS= | sort'")
    setting = ("cd /tmp; ulimit -s unlimited; export LD_LIBRARY_PATH=/opt/lib TMPDIR=/scratch "
               f"GLIBC_TUNABLES=glibc.malloc.hugetlb=0:glibc.malloc.check=0; {who}")
    seen = allowed.output(f"{setting} {CSPMU} {launcher} {show} 2>/dev/null; true")
    assert seen == allowed.output(f"{setting} {show}; true")
    assert seen.count("\t0000000000000000\n") == 4 and "TMPDIR=/scratch" in seen


@pytest.mark.parametrize("who, held", [(MEMBER, 1 << 38), (OUTSIDER, 0)])
def test_only_a_member_s_cspmu_holds_the_capability(allowed, who, held):
    """Opening the FIFO for writing waits until cspmu is running and reads it."""
    status = allowed.output(f"""rm -f /tmp/rate; mkfifo -m 666 /tmp/rate
        {who} {CSPMU} stat --explain --capacity /tmp/rate >/dev/null &
        exec 7>/tmp/rate; grep ^Cap[IPEA] /proc/$!/status; echo 1GB/s >&7; exec 7>&-; wait $!""")
    assert [int(word, 16) for word in status.split()[1::2]] == [0, held, held, 0]


def test_a_member_s_own_terminfo_is_not_read(allowed):
    allowed.output("install -Dm644 $(ls /usr/*/terminfo/x/xterm) /tmp/.terminfo/o/own; "
                   "chmod -R a+rX /tmp/.terminfo")
    top = f"env TERM=own TERMINFO=/tmp/.terminfo HOME=/tmp {CSPMU} top"
    with allowed.terminal(top) as terminal:
        terminal.wait_for("B/s")
    with allowed.terminal(f"{MEMBER} {top}") as terminal:
        assert terminal.wait() == 1 and "cannot draw" in terminal.screen()
    with allowed.terminal(f"{MEMBER} {top.replace('own', 'xterm')}") as terminal:
        terminal.wait_for("B/s")


def test_a_file_name_can_use_tmpdir(allowed):
    allowed.output(f"TMPDIR=/tmp {MEMBER} {CSPMU} stat mem -o %q{{TMPDIR}}/rows -- true; "
                   "grep dram_total /tmp/rows")


def test_the_group_can_profile(allowed):
    allowed.output(f"cd /tmp; {MEMBER} {CSPMU} record mem --profile -o profile.data -- true")


def test_a_service_s_own_capability_still_works(allowed):
    allowed.output("setpriv --reuid=user --regid=user --clear-groups --no-new-privs "
                   f"--inh-caps=+perfmon --ambient-caps=+perfmon {CSPMU} stat mem -- true")
    # setpriv itself still holds root's capabilities, which a program in between does not.
    assert "no_new_privs" in fault(allowed, f"{MEMBER} --no-new-privs env")["message"]


def test_plain_setcap_works_and_doctor_says_what_dev_lacks(guest):
    guest.output(f"echo 2 >{PARANOID}; setcap cap_perfmon=ep {CSPMU}")
    guest.output(f"{OUTSIDER} {CSPMU} stat mem -- true")
    assert fault(guest, OUTSIDER)["code"] == "ports-unreadable"
    assert "Whoever can run" in guest.output(f"{CSPMU} allow")


def test_another_machine_s_root_ports_are_not_believed(allowed):
    allowed.output("sed -i /^000e/d /etc/cspmu/root-ports")
    result = allowed.run(f"{MEMBER} {CSPMU} stat --dev nvme1 -- true")
    assert result.status == 1 and "does not list this machine's root ports" in result.stderr


def test_an_upgrade_is_restored_and_the_step_can_be_undone(allowed):
    allowed.output(f"rm {CSPMU}; install $(command -v cspmu) {CSPMU}")
    assert "allow --restore" in fault(allowed, MEMBER)["fix"]
    allowed.output(f"{CSPMU} allow --restore; {MEMBER} {CSPMU} stat mem -- true")
    assert "No group" in allowed.output(f"{CSPMU} allow --nobody; {CSPMU} allow --restore")
    assert allowed.output(f"getcap {CSPMU}; find /etc/cspmu /etc/sysctl.d -type f") == ""
    assert allowed.run(f"{MEMBER} {CSPMU} stat mem -- true").status == 1


def test_a_copy_that_needs_its_own_libraries_is_left_working(guest):
    result = guest.run(f"""library=$(realpath /usr/lib/*/libncursesw.so.6)
        install -D $library /tmp/own/libncursesw.so.6; mount --bind /dev/null $library
        LD_LIBRARY_PATH=/tmp/own {CSPMU} allow --lower-paranoid perf; status=$?
        umount $library; exit $status""")
    assert result.status == 1 and "only the system's libraries" in result.stderr
    assert "libncursesw.so.6" in result.stderr
    assert guest.output(f"getcap {CSPMU}; cat {PARANOID}") == "3\n"


def test_an_upgrade_is_not_held_up(allowed):
    """Not by an edited file, a user's lock on the folder, or a level that was raised again."""
    allowed.output(f"setcap -r {CSPMU}; echo 3 >{PARANOID}; "
                   r"printf '\357\273\277# ours\r\n\r\n perf  # HPC\r\n' >/etc/cspmu/group")
    result = allowed.run(f"flock -s /etc/cspmu {CSPMU} allow --restore")
    assert result.status == 0 and "--lower-paranoid" in result.stderr
    assert allowed.output(f"getcap {CSPMU}; stat -c %G {CSPMU}") == f"{CSPMU} cap_perfmon=p\nperf\n"


@pytest.mark.parametrize("command, status, text", [
    (f"chown user {CSPMU}; {CSPMU} allow --lower-paranoid perf", 1, "is not root's"),
    (f"{MEMBER} {CSPMU} calibrate --save", 1, "only root can write"),
    (f"{MEMBER} {CSPMU} allow perf", 1, "only root"),
    (f"{CSPMU} allow nosuch", 1, 'no group "nosuch"'),
    (f"{CSPMU} allow perf root", 2, "one group"),
    (f"{CSPMU} allow --nobody perf", 2, "one group"),
    (f"mkdir -p /tmp/plain; mount -t tmpfs -o nosuid none /tmp/plain; cp {CSPMU} /tmp/plain; "
     "/tmp/plain/cspmu allow perf", 1, "nosuid"),
])
def test_refusals(guest, command, status, text):
    result = guest.run(command)
    assert result.status == status and text in result.stderr
    assert guest.output(f"getcap {CSPMU}") == ""
