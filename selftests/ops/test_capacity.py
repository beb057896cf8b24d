# SPDX-License-Identifier: GPL-2.0-only
"""Where capacity comes from, as doctor tells it for a made-up copy of a machine's files."""

import json
import re

import pytest
from made_up_machine import Machine

FILE = "etc/cspmu/capacity"
NODES = "sys/devices/system/node"


class Server(Machine):
    """Two Graces of four CPUs each."""

    def __init__(self, program, root):
        super().__init__(program, root)
        self.bind("cspmu")
        for socket in 0, 1:
            for name, identifier in ("scf", "2cf0036b"), ("nvlink_c2c0", "1050036b"):
                self.add_pmu(f"nvidia_{name}_pmu_{socket}", identifier, {
                    "format/port": "config1:0-1", "caps/counters": 6, "caps/socket": socket,
                    "associated_cpus": f"{4 * socket}-{4 * socket + 3}"})
        # The packages' numbers say nothing of their order.
        self.write({f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id":
                    "900\n" if cpu < 4 else "36\n" for cpu in range(8)})

    def nodes(self, *nodes, empty=()):
        """Each is its CPUs, or the node of the nearest CPUs, and its MB/s; None has no HMAT."""
        for number, (cpus, rating) in enumerate(nodes):
            nearest = number if isinstance(cpus, str) else cpus
            folder = f"{NODES}/node{number}"
            self.write({f"{folder}/cpulist": f"{cpus}\n" if nearest == number else "\n"})
            if rating is not None:
                self.write({f"{folder}/access1/initiators/read_bandwidth": f"{rating}\n",
                            f"{folder}/access1/initiators/write_bandwidth": f"{rating}\n",
                            f"{folder}/access1/initiators/node{nearest}": "",
                            f"{NODES}/node{nearest}/access1/targets/node{number}": ""})
        numbers = range(len(nodes))
        self.write({
            f"{NODES}/has_cpu": ",".join(
                str(n) for n in numbers if isinstance(nodes[n][0], str) and nodes[n][0]) + "\n",
            f"{NODES}/has_memory": ",".join(str(n) for n in numbers if n not in empty) + "\n"})

    def capacities(self):
        """For each socket, the GB/s of each name; with a minus if they are the firmware's."""
        result = self.run("doctor", "--root", self.root, "--json")
        assert (result.returncode, result.stderr) == (0, "")
        return [{name: float(rate) * (-1 if "firmware" in source else 1) for name, rate, source
                 in re.findall(r"(\w+) ([\d.]+) GB/s \((.*?)\)", row["message"])}
                for row in map(json.loads, result.stdout.splitlines())
                if row["check"] == "capacity"]


@pytest.fixture
def server(build, tmp_path):
    return Server(build / "sanitized/cspmu", tmp_path / "root")


@pytest.mark.parametrize("nodes, expected", [
    pytest.param([], [{}, {}], id="no NUMA"),
    pytest.param([("0-3", None), ("4-7", None)], [{}, {}], id="no HMAT"),
    pytest.param([("0-3", 0), ("4-7", 0)], [{}, {}], id="zeros"),
    pytest.param([("0-3", 360000), ("4-7", 0)], [{"dram": -360}, {}], id="one zero"),
    pytest.param([("4-7", 500000), ("0-3", 360000)], [{"dram": -360}, {"dram": -500}],
                 id="nodes in another order"),
    pytest.param([("0-1", 100000), ("2-3", 110000), ("4-5", 100000), ("6-7", 0)],
                 [{"dram": -210}, {}], id="sub-NUMA"),
    pytest.param([("0-1", 100000), ("", 100000), ("4-7", 200000)], [{}, {}],
                 id="a node whose CPUs are offline"),
    pytest.param([("0-7", 720000)], [{}, {}], id="one node for both sockets"),
    pytest.param([("0-3", 360000), ("4-7", 360000), (1, 447000), (1, 447000)],
                 [{"dram": -360}, {"dram": -360, "c2c0": -447}], id="a GPU"),
    pytest.param([("0-3", 360000), ("4-7", 360000), (1, 447000), (1, 60000)],
                 [{"dram": -360}, {"dram": -360}], id="unlike nodes without CPUs"),
])
def test_the_firmware_s_rating(server, nodes, expected):
    server.nodes(*nodes)
    assert server.capacities() == expected


def test_a_node_without_memory_adds_nothing(server):
    server.nodes(("0-1", 100000), ("2-3", None), ("4-7", 200000), empty=[1])
    assert server.capacities() == [{"dram": -100}, {"dram": -200}]


def test_cxl_memory_is_not_taken_for_a_gpu_s(server):
    server.nodes(("0-3", 360000), ("4-7", 360000), (0, 60000))
    server.write({"sys/firmware/acpi/tables/CEDT": ""})
    assert server.capacities() == [{"dram": -360}, {"dram": -360}]


def test_the_file_goes_before_the_firmware(server):
    server.nodes(("0-3", 360000), ("4-7", 360000), (0, 447000), (1, 447000))
    server.write({FILE: "1 300GB/s\n0 c2c0 400GB/s\n"})
    assert server.capacities() == [{"dram": -360, "c2c0": 400}, {"dram": 300, "c2c0": -447}]


@pytest.mark.parametrize("text", [
    "0 384GB/s\n1 372.5GB/s\n",
    "\ufeff# rates\r\n\r\n0\t384 GB/s  # measured\r\n1\u00a0372.5\u00a0GB/s",
    "0 384GB/s\r1 372.5GB/s\r",
    "1 372.5GB/s\n384GB/s\n",
    "all 384G\nsocket1=0.3725TB/s\n",
    "Socket 0: 384 gb/s\nSocket 1: DRAM 372500 MB/s\n",
    "socket,capacity\n1,372.5GB/s\n0,384GB/s\n",
    '"socket";"rate"\n"0";"384 GBps"\n"1";"372,5 GB/s"\n',
    "0,384,GB/s\n1,372.5,GB/s\n,,\n",
    "GH200 nodes, measured 2026-12-01,\nsep=,\n\nsocket,capacity,remarks\n0,384GB/s\n1,372.5GB/s\n",
    "capacity,socket\n384GB/s,0\n372.5 GB/s,1\n",
    "socket,capacity\n0.0,384GB/s\n1.0,372.5GB/s\n",
    "384GB/s\t0.00\n372.5 GB/s\t1.00",
    "0 384e9\n1 372500000000\n2 1GB/s\n",
])
def test_the_file_as_people_write_it(server, text):
    server.write({FILE: text})
    assert server.capacities() == [{"dram": 384}, {"dram": 372.5}]


def test_binary_units_and_both_parts_of_a_link(server):
    server.write({FILE: "1 GiB/s\nC2C 450GB/s\n"})
    assert server.capacities() == 2 * [{"dram": 1.07374, "c2c0": 450, "c2c1": 450}]


def test_a_digit_with_a_unit_is_no_socket(server):
    server.write({FILE: "1.0 TB/s\n1 2.0,TB/s\n"})
    assert server.capacities() == [{"dram": 1000}, {"dram": 2000}]


@pytest.mark.parametrize("text, cause", [
    ("384\n", "needs a unit"),
    ("0 384\n", "needs a unit"),
    ("# first\n384Gb/s\n", ':2: cannot use "384Gb/s": it needs a unit of bytes'),
    ("384 Gbit/s", "needs a unit"),
    ("1,200 GB/s", "thousands or decimals"),
    ("384.000 MB/s", "thousands or decimals"),
    ("1.000,5 GB/s", "thousands or decimals"),
    ("0 0GB/s", "above 0"),
    ("-384GB/s", "above 0"),
    ("1e99GB/s", "1000 TB/s"),
    ("384GB/s 372GB/s", "follows the rate"),
    ("c3c 450GB/s", "not known"),
    ("0,384GB/s,measured in May", "a remark needs # before it"),
    ("1.5 384GB/s", "needs a unit"),
    ("sockt0 384Gb/s\n1 372GB/s", ':1: cannot use "sockt0 384Gb/s"'),
    ("drum 384e9\n1 372GB/s", "not known"),
    ("0 384GB/s\none is slower", ":2: "),
    ("\nfast", ':2: cannot use "fast"'),
    ("0 384GB/s 1", "follows the rate"),
    ("384GB/s 1 TB/s", "follows the rate"),
    ("c2c0", "no rate"),
    ("0 384GB/s\n0 372GB/s", "another rate"),
    ("1 384GB/s\n2 384GB/s", "sockets count from 0"),
    ("384GB/s".encode("utf-16"), "UTF-16"),
    pytest.param("#" * 70000, "too long", id="long"),
])
def test_a_fault_in_the_file_is_named_and_gives_no_figure(server, text, cause):
    server.nodes(("0-3", 360000), ("4-7", 360000))
    server.write({FILE: text})
    result = server.run("doctor", "--root", server.root, "--json")
    assert cause in result.stderr
    assert [row["code"] for row in map(json.loads, result.stdout.splitlines())
            if row["check"] == "capacity"] == ["bad-capacity-file"]


@pytest.mark.parametrize("value, status, cause", [
    ("384", 2, "needs a unit"), ("fast", 2, "384GB/s"), ("", 2, "384GB/s"),
    ("./absent", 1, "No such file"), ("/dev/null", 1, "gives no capacity"),
])
def test_a_bad_option_is_refused(server, value, status, cause):
    result = server.run("stat", "--board", "grace", "--explain", "--capacity", value)
    assert result.returncode == status and cause in result.stderr
