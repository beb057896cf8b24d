# SPDX-License-Identifier: GPL-2.0-only
"""The guest that other tests rely on."""

import re
import signal
import subprocess

import pytest

from cspmu_lab.cache import LAB, LabError

CPU = "/sys/devices/system/cpu"


@pytest.fixture
def guest(lab):
    return lab.boot("tegra410", kernel="7.3", driver="none", module=False)


def test_a_command_gives_its_status_and_outputs(guest):
    result = guest.run("cat; seq 100000; echo é >&2; exit 3", input="in\n")
    assert result.stdout == "in\n" + "".join(f"{n + 1}\n" for n in range(100000))
    assert (result.status, result.stderr) == (3, "é\n")


def test_a_job_can_be_signalled(guest):
    job = guest.start("echo started; exec sleep 1000")
    job.wait_for("started")
    job.signal(signal.SIGINT)
    assert job.wait().status == 128 + signal.SIGINT


def test_files_pass_both_ways_for_any_user(guest):
    (guest.shared / "in").write_text("text")
    assert guest.output("id -un; cp $LAB_SHARED/in $LAB_SHARED/out", user=True) == "user\n"
    assert (guest.shared / "out").read_text() == "text"


def test_a_program_in_memory_opens_no_file_of_the_hosts(guest):
    def file_systems(line):
        trace = guest.run(f"{line}strace -fyz -e trace=openat,execve bash -c 'sleep 0; :'").stderr
        paths = re.findall(r'(?:execve\("|= \d+<)(/[^">]*)', trace)
        assert any(path.endswith("/sleep") for path in paths)
        return set(guest.output(["stat", "-Lc", "%d", *paths]).split())

    hosts = set(guest.output("stat -c %d /usr $LAB_BUILD").split())
    assert hosts & file_systems("")
    assert not hosts & file_systems(guest.into_memory("sleep"))


def test_a_terminal_takes_keys_and_sizes(guest):
    with guest.terminal("stty size; while read -r n; do stty size; echo got $n; done; exit 5",
                        columns=100, rows=30) as terminal:
        terminal.wait_for("30 100")
        terminal.resize(60, 20)
        # The new size and the keys reach the guest by different paths.
        for attempt in range(50):
            terminal.keys(str(attempt), "Enter")
            if "20 60" in terminal.wait_for(f"got {attempt}"):
                break
        assert "20 60" in terminal.screen()
        terminal.keys("C-d")
        assert terminal.wait() == 5


def test_a_kernel_warning_fails_the_check(guest):
    guest.output("echo '<4>WARNING: on purpose' >/dev/kmsg")
    with pytest.raises(LabError, match="on purpose"):
        guest.check()


def test_either_socket_goes_offline(guest):
    assert guest.output(f"cat {CPU}/cpu?/topology/physical_package_id").split() == [
        str(0x10000000)] * 2 + [str(0x11000000)] * 2
    for cpus, left in ("01", "2-3"), ("23", "0-1"):
        assert guest.output(f"echo 0 | tee {CPU}/cpu[{cpus}]/online >/dev/null; cat {CPU}/online; "
                            f"echo 1 | tee {CPU}/cpu[{cpus}]/online >/dev/null") == f"{left}\n"


def test_endpoints_are_where_the_manual_says(guest, top):
    rows = [line.replace("`", "").split() for line in
            (top / "Documentation/development/lab.rst").read_text().splitlines()
            if line.startswith("``tegra410`` ``")]
    assert [row[1] for row in rows] == list(guest.board.devices)
    for _, name, address, pmu, port, speed, lanes, *_ in rows:
        device = guest.board.devices[name]
        assert (device.address, device.pmu, device.port) == (address, pmu, int(port))
        path, *link, dvsec = guest.output(
            f"path=$(realpath /sys/class/*/{name}); echo $path; "
            f"cat /sys/bus/pci/devices/{address}/current_link_{{speed,width}}; "
            "setpci -s $(echo $path | cut -d/ -f5) ECAP_DVSEC+{4.w,8.w,e.b,f.b,10.b} | xargs"
        ).splitlines()
        assert f"/{address}/" in path
        assert link == [f"{speed}.0 GT/s PCIe", lanes[1:]]
        socket, rc = pmu.split("_")[3::2]
        assert dvsec == f"10de 0004 0{port} 0{rc} 0{socket}"


def test_run_passes_on_status_and_output_from_a_device_tree():
    result = subprocess.run(
        [LAB / "lab", "run", "--board", "ampere", "--dt", "--driver", "none", "--no-module", "--",
         "ls -d /proc/device-tree/pmu@* | wc -l; exit 7"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (7, "8\n"), result.stderr
