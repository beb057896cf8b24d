# SPDX-License-Identifier: GPL-2.0-only
"""Grace's boards and firmware, as Linux and its own arm_cspmu see them."""

import re

import pytest

from cspmu_lab import board, kernels, numa

KINDS = ["scf", "pcie", "nvlink_c2c0", "nvlink_c2c1", "cnvlink"]
NODES = "/sys/devices/system/node"


def boot(lab, name, firmware):
    return lab.boot(name, firmware=firmware, kernel="6.12", driver="arm_cspmu", module=False)


def files(guest, directory, pattern):
    text = guest.run(f"cd {directory} && grep -H '' {pattern}").stdout
    return dict(line.rsplit(":", 1) for line in text.splitlines())


def associated_cpus(guest):
    found = files(guest, "/sys/bus/event_source/devices", "*/associated_cpus")
    return {path.split("/")[0]: cpus for path, cpus in found.items()}


def pmus(*cpus):
    return {f"nvidia_{kind}_pmu_{socket}": mine
            for socket, mine in enumerate(cpus) for kind in KINDS}


@pytest.mark.parametrize("name, firmware, uids, affinities, root", [
    ("gb200", "202402", [0, 1], [0, 1], None),
    ("gb200", "202404", [0, 1], [0, 1], 4),
    ("gh200", "202404", [0], [0], None),
    ("gb200", "202405", [0x10000000, 0x11000000], [0, 1], 0),
    ("gh200", "202405", [0x10000000], [0], None),
    ("gb200", "202409", [0x10000000, 0x11000000], [0x10000000, 0x11000000], 0)])
def test_each_release_has_its_containers(name, firmware, uids, affinities, root):
    containers = board.load(name, firmware=firmware).containers
    assert (containers.uids, containers.affinities, containers.root) == (uids, affinities, root)


@pytest.mark.parametrize("name, most, nodes", [("gh200", 16, 9), ("gh200x4", 64, 36),
                                               ("gb200", 64, 34), ("gh200x4", 16, 16)])
def test_a_gpu_has_eight_nodes_if_the_kernel_has_room(name, most, nodes):
    machine = board.load(name)
    assert machine.sockets + len(numa.gpu_domains(machine, most)) == nodes


def test_the_firmware_of_2024_leaves_a_gh200_unbound(lab):
    guest = boot(lab, "gh200", "202405")
    assert guest.output("ls -d /sys/bus/platform/devices/arm-cs-arch-pmu.* | wc -l") == "5\n"
    assert associated_cpus(guest) == {}


def test_a_gh200_has_eight_nodes_without_cpus(lab):
    found = files(boot(lab, "gh200", "202405"), NODES, "node*/cpulist")
    assert found == {f"node{n}/cpulist": "" if n else "0-3" for n in range(9)}


def test_the_hmat_rates_memory_and_the_gpu_link(lab):
    found = files(boot(lab, "gh200", "202405"), NODES, "node[01]/access1/initiators/*_*")
    rated = {path.replace("access1/initiators/", ""): value for path, value in found.items()}
    assert rated.items() >= {"node0/read_bandwidth": "360000", "node0/write_bandwidth": "360000",
                             "node0/read_latency": "160", "node1/read_bandwidth": "447000"}.items()


def test_the_firmware_of_2024_gives_socket_0_the_whole_node_of_four(lab):
    assert associated_cpus(boot(lab, "gh200x4", "202405")) == pmus("0-7")


def test_older_firmware_gives_each_socket_its_own_cpus(lab):
    guest = boot(lab, "gh200x4", "202404")
    assert associated_cpus(guest) == pmus("0-1", "2-3", "4-5", "6-7")
    assert guest.output(f"cat {NODES}/online") == f"0-{min(36, kernels.most_nodes('6.12')) - 1}\n"
    described = [dict(word.split("=") for word in line.split()[1:])
                 for line in guest.output("lab-traffic list").splitlines()]
    assert {(pmu["socket"], pmu["cpus"]) for pmu in described} == {
        ("0", "0x3"), ("1", "0xc"), ("2", "0x30"), ("3", "0xc0")}


def test_newer_firmware_does_too(lab):
    assert associated_cpus(boot(lab, "gb200", "202409")) == pmus("0-1", "2-3")


def test_a_gb200_has_its_gpus_under_nvidias_bridges(lab):
    guest = boot(lab, "gb200", "202409")
    gpus = guest.output("lspci -Dn -d 10de::0302 | cut -d ' ' -f 1").split()
    assert gpus == ["0008:01:00.0", "0009:01:00.0", "0018:01:00.0", "0019:01:00.0"]
    bridges = files(guest, "/sys/devices", "pci00?[89]:00/firmware_node/path")
    assert list(bridges.values()) == [f"\\_SB_.{name}"
                                      for name in ("PCI8", "PCI9", "PC18", "PC19")]
    companions = files(guest, "/sys/bus/acpi/devices", "NVDA1180*/uid")
    assert sorted(map(int, companions.values())) == [0, 1, 2, 3, 16, 17, 18, 19]


def test_registers_are_lost_while_the_pmus_are_suspended(lab):
    guest = boot(lab, "gb200", "202409")
    log = guest.output("dmesg -C; echo 1 >/sys/power/pm_print_times; "
                       "lab-traffic suspend devices none; dmesg | grep calling")
    calls = re.findall(r"arm-cs-arch-pmu.*calling \w*(suspend|resume)|calling (wake_up_first)", log)
    assert ["".join(call) for call in calls] == \
        ["suspend"] * 10 + ["wake_up_first"] + ["resume"] * 10
