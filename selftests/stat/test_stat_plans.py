# SPDX-License-Identifier: GPL-2.0-only
"""What stat would count, from --explain on copies of /sys and on offline boards."""

import csv
import json
import re
import shutil
import subprocess
from collections import Counter

import pytest

from stat_machine import BRIDGE, GENERIC, IO, MEMORY, Machine, fill, link

BAR = 0x4000000000


@pytest.fixture
def cspmu(build):
    def run(*arguments, status=0):
        result = subprocess.run([build / "sanitized/cspmu", *map(str, arguments)], text=True,
                                capture_output=True, timeout=300)
        assert result.returncode == status, result.stderr
        assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
        return result
    return run


@pytest.fixture
def explain(cspmu):
    def run(machine, *arguments):
        source = ["--board", machine] if isinstance(machine, str) else ["--sysfs", machine.root]
        text = cspmu("stat", "--explain", "--json", *source, *arguments).stdout
        return [json.loads(line) for line in text.splitlines()]
    return run


@pytest.fixture
def refusal(cspmu):
    def run(machine, *arguments):
        result = cspmu("stat", "--explain", "--sysfs", machine.root, *arguments, status=1)
        assert not result.stdout
        return result.stderr
    return run


def events(rows, metric):
    return [row["events"] for row in rows if row["metric"] == metric]


def groups(text):
    return [re.findall(r"\w+/[^/]*/", group) for group in re.findall(r"-e '(.*)'", text)]


@pytest.fixture
def tegra(tmp_path):
    machine = Machine(tmp_path / "sys", (0x10000000, 0x11000000))
    machine.chip("tegra410")
    alone = machine.function(machine.root_port("0002:80:00.0", (0, 1, 1)), "0002:81:00.0", bars=[
        (BAR, 0x4000, MEMORY), (0, 0, 0), (BAR + (1 << 24), 1 << 24, MEMORY), (0, 0, 0),
        (0x1000, 0x100, IO)])
    machine.name(machine.name(alone, "nvme", "nvme0"), "block", "nvme0n1")

    switch = machine.function(machine.root_port("000a:e0:00.0", (1, 1, 3)), "000a:e1:00.0", BRIDGE)
    gpu = machine.function(machine.function(switch, "000a:e2:00.0", BRIDGE), "000a:e3:00.0",
                           bars=[(2 * BAR, 1 << 20, MEMORY), (3 * BAR, 1 << 30, MEMORY)])
    machine.name(gpu, "drm", "card0")
    machine.name(gpu, "drm", "renderD128")
    below = machine.function(switch, "000a:e2:01.0", BRIDGE)
    nic = machine.function(below, "000a:e4:00.0")
    machine.name(nic, "net", "eth0")
    machine.name(nic, "infiniband", "mlx5_0")
    machine.name(machine.function(below, "000a:e4:01.1", speed="Unknown", lanes=0), "net", "eth0v0")

    switch = machine.function(machine.root_port("0009:80:00.0", (1, 0, 0)), "0009:81:00.0", BRIDGE)
    machine.name(machine.function(machine.function(switch, "0009:82:00.0", BRIDGE), "0009:83:00.0"),
                 "nvme", "nvme1")
    return machine


@pytest.fixture
def grace(tmp_path):
    machine = Machine(tmp_path / "sys")
    machine.chip("grace")
    machine.name(machine.function(machine.root_port("0002:00:00.0"), "0002:01:00.0"),
                 "nvme", "nvme0")
    port = machine.root_port("0014:00:00.0")
    machine.name(machine.function(port, "0014:01:00.0"), "net", "eth0")
    machine.name(machine.function(port, "0014:01:00.1"), "net", "eth1")
    return machine


@pytest.mark.parametrize("spelling", [
    "0002:81:00.0", "2:81:0.0", "00000002:81:00.0", " 0002:81:00.0\r\n", "pci@0002:81:00.0",
    "pci-0002:81:00.0", "pci/0002:81:00.0", "PCI:0002:81:00", "pci_0002_81_00_0",
    "/sys/bus/pci/devices/0002:81:00.0/", "nvme0", "nvme0n1", "/dev/nvme0n1"])
def test_a_device_alone_on_its_port_takes_the_port_mask(explain, tegra, spelling):
    rows = explain(tegra, "dma", "--dev", spelling)
    assert events(rows, "dma_read") == ["nvidia_pcie_pmu_0_rc_1/rd_bytes,src_rp_mask=0x2/"]
    assert {row["device"] for row in rows} == {"0002:81:00.0"}


def test_alone_behind_a_switch_is_still_alone(explain, tegra):
    assert events(explain(tegra, "dma", "--dev", "nvme1"), "dma_write") == [
        "nvidia_pcie_pmu_1_rc_0/wr_bytes,src_rp_mask=0x1/"]


@pytest.mark.parametrize("name, requester", [
    ("card0", "0xe300"), ("/dev/dri/renderD128", "0xe300"), ("E3:00.0", "0xe300"),
    ("eth0", "0xe400"), ("mlx5_0", "0xe400"), ("eth0v0", "0xe409")])
def test_a_device_with_neighbours_takes_the_device_filter(explain, tegra, name, requester):
    assert events(explain(tegra, "dma", "--dev", name), "dma_read") == [
        f"nvidia_pcie_pmu_1_rc_1/rd_bytes,src_bdf={requester},src_bdf_en=1/"]


def test_one_device_named_twice_is_counted_once(explain, tegra):
    assert len(events(explain(tegra, "dma", "--dev", "eth0", "--dev", "mlx5_0"), "dma_read")) == 1


def test_virtual_devices_lead_to_their_hardware(explain, refusal, tegra):
    virtual = tegra.root / "devices/virtual"
    subsystem = fill(virtual / "nvme-subsystem/nvme-subsys1", {})
    link(subsystem / "nvme1", (tegra.root / "class/nvme/nvme1").resolve())
    namespace = fill(subsystem / "nvme1n1", {})
    link(namespace / "device", subsystem)
    partition = fill(namespace / "nvme1n1p2", {"partition": "2"})
    link(tegra.name(virtual, "block", "dm-0") / "slaves/nvme1n1p2", partition)
    assert {row["device"] for row in explain(tegra, "dma", "--dev", "dm-0")} == {"0009:83:00.0"}

    bond = tegra.name(virtual, "net", "bond0")
    for member in "eth0", "eth0v0":
        link(bond / f"lower_{member}", (tegra.root / "class/net" / member).resolve())
    assert "000a:e4:00.0, 000a:e4:01.1" in refusal(tegra, "--dev", "bond0")
    tegra.name(virtual, "net", "lo")
    assert "lo is not on PCI" in refusal(tegra, "--dev", "lo")


@pytest.mark.parametrize("name, message", [
    ("81:00.0", "0002:81:00.0, 0009:81:00.0"), ("nvme9", "devices include nvme0, nvme1, card0"),
    ("0002:81:20.0", "is no PCI address"), ("", "is no PCI address"), ("..", "is no PCI address"),
    ("000a:e1:00.0", "is a bridge"), ("\x1b[2J", r"\x1b[2J")])
def test_a_device_that_cannot_be_found_is_refused(refusal, tegra, name, message):
    assert message in refusal(tegra, "dma", "--dev", name)


def test_a_root_port_that_does_not_tell_is_never_guessed(refusal, tegra):
    config = tegra.root / "bus/pci/devices/0002:80:00.0/config"
    config.write_bytes(bytes(256) + b"\x01\x00\x01\x10" + bytes(3836))
    assert "no PMU is known to watch root port 0002:80:00.0" in refusal(tegra, "--dev", "nvme0")
    config.write_bytes(bytes(64))
    assert "only root can read" in refusal(tegra, "--dev", "nvme0")


def test_a_bar_becomes_an_exact_window(explain, refusal, tegra):
    assert events(explain(tegra, "mmio", "--dev", "nvme0", "--bar", 2), "mmio_write") == [
        "nvidia_pcie_tgt_pmu_0_rc_1/wr_bytes,dst_addr_en=1,dst_addr_base=0x4001000000,"
        "dst_addr_mask=0xffffffffff000000/"]
    for bar in 1, 4:
        assert f"no memory BAR {bar}; it has 0 2" in refusal(tegra, "--dev", "nvme0", "--bar", bar)


def test_mmio_of_a_device_with_neighbours_is_the_sum_of_its_bars(explain, tegra):
    found = events(explain(tegra, "mmio", "--dev", "card0"), "mmio_read")
    assert [re.search("base=(\\w+)", event)[1] for event in found] == [hex(2 * BAR), hex(3 * BAR)]


def test_a_device_without_bars_has_no_mmio(refusal, tegra):
    assert "eth0 has no memory BAR" in refusal(tegra, "mmio", "--dev", "eth0")


def test_a_port_with_many_functions_has_a_short_label(explain, tegra):
    port = (tegra.root / "bus/pci/devices/0002:80:00.0").resolve()
    for function in range(1, 8):
        tegra.function(port, f"0002:81:00.{function}")
    assert "+".join([*(f"0002:81:00.{function}" for function in range(4)), "more"]) in {
        row["device"] for row in explain(tegra, "dma", "--by", "port")}


def test_a_range_is_watched_everywhere_and_must_be_exact(explain, refusal, tegra):
    assert len(events(explain(tegra, "mmio", "--range", "0x4000000000+16M"), "mmio_read")) == 4
    assert "0x4000000000" in refusal(tegra, "mmio", "--range", "0x4000000000+3M")
    assert "0x600000000000+4K" in refusal(tegra, "mmio", "--range", "600000000000+4K")
    fill(tegra.pmus / "nvidia_pcie_tgt_pmu_1_rc_0", {"caps/windows": "0"})
    assert "cannot filter by address" in refusal(tegra, "mmio", "--range", "0x4000000000+16M")


def test_ports_that_are_left_over_complete_the_total(explain, tegra):
    found = events(explain(tegra, "dma", "--by", "port"), "dma_read")
    for pmu in "0_rc_0", "0_rc_1", "1_rc_0", "1_rc_1":
        masks = [int(event.split("=")[1][:-1], 16) for event in found if pmu in event]
        assert sum(masks) == 0xFF and sum(bin(mask).count("1") for mask in masks) == 8


@pytest.mark.parametrize("counters", [2, 3, 6, 9])
def test_groups_fit_the_counters_and_hold_each_ratio_whole(cspmu, explain, tegra, counters):
    tegra.load_our_driver(counters)
    by = ["--all", "--by", "device,src,dst"]
    planned = groups(cspmu("stat", "--explain", "--sysfs", tegra.root, *by).stdout)
    assert max(sum("/cycles/" not in event for event in group) for group in planned) == counters
    for group in planned:
        filters = {tuple(re.findall("src_bdf=\\w+", e)) for e in group if "/cycles/" not in e}
        assert len(filters) <= 1 and len({event.split("/")[0] for event in group}) == 1
    for row in explain(tegra, *by):
        terms = set(re.findall(r"\w+/[^/]*/", row["events"]))
        assert any(terms <= set(group) for group in planned), row


@pytest.mark.parametrize("counters", [4, 6, 8])
@pytest.mark.parametrize("board, targets", [
    ("tegra410", "mem dma mmio"), ("grace", "mem dma link")])
def test_all_defaults_together_fit_the_counters(cspmu, tmp_path, board, targets, counters):
    machine = Machine(tmp_path / "sys")
    machine.chip(board)
    machine.load_our_driver(counters)
    used = set()
    for options in [[], ["--bandwidth"], *([target] for target in targets.split())]:
        planned = groups(cspmu("stat", "--explain", "--sysfs", machine.root, *options).stdout)
        assert len(planned) == len({group[0].split("/")[0] for group in planned})
        used |= {event for group in planned for event in group if "/cycles/" not in event}
    assert max(Counter(event.split("/")[0] for event in used).values()) == counters


@pytest.mark.parametrize("board, sockets, cxl, counters, shown", [
    ("grace", 2, False, 6, "cpu_dram cpu_gpu_memory cpu_remote_memory"),
    ("grace", 2, False, 8, "cpu_dram cpu_gpu_memory cpu_remote_memory cpu_dram_read_latency"),
    ("grace", 1, False, 6, "cpu_dram cpu_gpu_memory cpu_dram_read_latency"),
    ("tegra410", 2, False, 6, "dram gpu_memory remote_memory"),
    ("tegra410", 2, True, 6, "dram gpu_and_other_memory remote_memory"),
    ("tegra410", 2, True, 8, "dram gpu_memory other_memory remote_memory"),
    ("tegra410", 1, False, 8, "dram gpu_memory cache cache_read_hit_rate")])
def test_every_kind_of_memory_comes_before_latency_and_the_cache(explain, tmp_path, board, sockets,
                                                                 cxl, counters, shown):
    machine = Machine(tmp_path / "sys", (36, 2364 if sockets == 2 else 36))
    machine.chip(board, nodes=range(sockets))
    machine.load_our_driver(counters)
    fill(machine.root, {"firmware/acpi/tables/CEDT": ""} if cxl else {})
    rows = explain(machine, "mem")
    assert rows[0]["metric"] == "dram_total"
    assert {re.sub("_(read|write)$", "", row["metric"]) for row in rows
            if row["metric"].startswith("cpu_") or (
                board == "tegra410" and row["metric"] != "dram_total")} == set(shown.split())
    assert all("dst_loc_gmem=1,dst_loc_other=1" in event
               for event in events(rows, "gpu_and_other_memory_read"))


def test_two_devices_on_one_pmu_give_up_latency_rather_than_take_turns(cspmu, tegra):
    tegra.function(tegra.root_port("0002:a0:00.0", (0, 1, 2)), "0002:a1:00.0")
    text = cspmu("stat", "dma", "--explain", "--sysfs", tegra.root, "--dev", "nvme0",
                 "--dev", "0002:a1:00.0").stdout
    assert [len(group) for group in groups(text)] == [4]


def test_one_device_does_not_narrow_the_dram_total(explain, grace, tmp_path):
    (tmp_path / "map").write_text("0002:00:00.0 0 2\n")
    rows = explain(grace, "mem", "dma", "--dev", "nvme0", "--port-map", tmp_path / "map")
    assert [event for event in events(rows, "dram_read") if "pcie" in event] == [
        f"nvidia_pcie_pmu_{socket}/rd_bytes_loc,root_port=0x3ff/" for socket in (0, 1)]


def test_explain_gives_formula_and_basis_and_marks_guesses(cspmu):
    text = cspmu("stat", "mem", "--explain", "--board", "gh200").stdout
    assert "32 * cmem_rd_data / seconds\n  basis    DCPerf" in text
    assert "(cmem_rd_outstanding / cmem_rd_access) / (cycles / nanoseconds)" in text
    assert "rd_bytes_rem / seconds\n  basis    UNCONFIRMED" in text
    assert "nvidia_pcie_pmu_0/rd_bytes_loc,root_port=0x3ff/" in text


def test_which_formulas_are_confirmed(explain):
    def confirmed(board, wanted):
        return {row["metric"] for row in explain(board, "--all") if row["confirmed"] == wanted}
    assert confirmed("grace", True) == {
        "cpu_dram_read", "cpu_dram_write", "cpu_dram_read_latency",
        "cpu_remote_memory_read", "cpu_remote_memory_write", "c2c0_read", "c2c0_write",
        "c2c1_read", "c2c1_write"}
    assert not confirmed("tegra410", False) and not confirmed("ampere", True)


@pytest.mark.parametrize("board", ["grace", "tegra410", "ampere"])
def test_the_manual_names_every_metric(explain, top, board):
    manual = (top / "Documentation/reference/metrics.rst").read_text()
    for row in explain(board, "--all"):
        assert re.sub("c2c[01]", "c2cN", row["metric"]) in re.findall("``(\\w+)``", manual)


@pytest.mark.parametrize("packages, nodes", [((2364, 36), (0, 8)), ((0, 0), (0, 1))])
def test_sockets_are_ranked_by_their_first_cpu_or_else_their_node(explain, tmp_path, packages,
                                                                  nodes):
    machine = Machine(tmp_path / "sys", packages)
    machine.chip("tegra410", nodes=nodes)
    machine.function(machine.root_port("0002:80:00.0", (1, 1, 1)), "0002:81:00.0")
    assert {row["pmu"] for row in explain(machine, "dma", "--dev", "81:00.0")} == {
        f"nvidia_pcie_pmu_{nodes[1]}_rc_1"}


def test_an_old_driver_gets_register_values_under_its_generic_names(cspmu, explain, tmp_path):
    machine = Machine(tmp_path / "sys")
    machine.pmu("nvidia_uncore_pmu_0", 0, "2cf2036b", GENERIC)
    target = machine.pmu("nvidia_uncore_pmu_1", 0, "1070036b", GENERIC)
    rows = explain(machine)
    assert events(rows, "dram_read") == ["nvidia_uncore_pmu_0/event=0x123,filter=0x107/"]
    assert events(rows, "mmio_write") == ["nvidia_uncore_pmu_1/event=0x1,filter2=0xff/"]
    assert events(rows, "mmio_clock") == ["nvidia_uncore_pmu_1/event=0x100000000/"]
    (target / "format/filter2").unlink()
    result = cspmu("stat", "--explain", "--sysfs", machine.root)
    assert "too old" in result.stderr and "mmio" not in result.stdout


def test_a_familiar_name_with_another_identifier_gets_no_formula(refusal, tmp_path):
    machine = Machine(tmp_path / "sys")
    machine.pmu("nvidia_ucf_pmu_0", 0, "2cf1036b", {**GENERIC, "events/mem_bytes_rd": "event=0x5"})
    (machine.pmus / "nvidia_ucf_pmu_0/format/filter2").unlink()
    said = refusal(machine, "mem")
    assert "nvidia_ucf_pmu_0 is not recognised" in said and "Jetson" in said and "old" not in said


def test_a_link_without_the_port_field_has_one_true_row(cspmu, explain, tmp_path):
    machine = Machine(tmp_path / "sys")
    machine.chip_before_6_14()
    assert events(explain(machine, "link", "--by", "port"), "c2c0_read") == [
        f"nvidia_nvlink_c2c0_pmu_{socket}/rd_bytes_{end}/" for socket in (0, 1)
        for end in ("loc", "rem")]
    assert "no filter port" in cspmu("stat", "link", "--by", "port", "--explain", "--sysfs",
                                     machine.root).stderr


def test_the_kernels_driver_never_gets_two_device_filters(cspmu, refusal, tegra):
    for options in ["--by", "device"], ["--dev", "eth0", "--dev", "card0"]:
        result = cspmu("stat", "dma", "--explain", "--sysfs", tegra.root, *options)
        assert "src_bdf" not in result.stdout and "src_rp_mask=0x8" in result.stdout
        assert "floods its log" in result.stderr
    assert "differ in their device filter" in refusal(
        tegra, "-e", "nvidia_pcie_pmu_0_rc_1/rd_bytes,bdf=81:00.0/",
        "-e", "nvidia_pcie_pmu_0_rc_1/rd_bytes/")


def test_a_card_behind_a_shared_switch_is_the_sum_of_its_functions(explain, tegra):
    tegra.load_our_driver()
    rows = explain(tegra, "dma", "--dev", "eth0")
    assert [(row["metric"], row["device"], row["events"].split(",")[1].rstrip("/"))
            for row in rows if row["metric"].endswith("write")] == [
        ("dma_write", "000a:e4:00.0", "src_bdf=0xe400"),
        ("dma_card_write", "000a:e4:00", "src_bdf=0xe400"),
        ("dma_card_write", "000a:e4:00", "src_bdf=0xe409"),
        ("dma_uplink_write", "000a:e0:00.0", "src_rp_mask=0x8")]
    assert len(explain(tegra, "--dev", "eth0", "-M", "dma_uplink_read")) == 1


def test_the_latency_pmus_are_used_for_the_events_that_they_have(explain, tegra):
    def companion(name, *names):
        tegra.pmu(name, 0, "NVDA2021", {"format/event": "config:0-3", **{
            f"events/{event}": f"event={code:#x}" for code, event in enumerate(names)}})
    companion("nvidia_cmem_latency_pmu_0", "cycles", "rd_req", "rd_cum_outs")
    companion("nvidia_nvlink_c2c_pmu_0", "cycles", "in_rd_cum_outs", "in_rd_req")
    assert events(explain(tegra, "mem"), "dram_read_latency") == [",".join(
        f"nvidia_cmem_latency_pmu_0/{event}/" for event in ("rd_cum_outs", "rd_req", "cycles"))]
    assert [row["metric"] for row in explain(tegra, "link")] == ["c2c_in_read_latency"]


def test_no_pmu_gives_the_diagnosis_and_no_table(refusal, tegra):
    shutil.rmtree(tegra.pmus)
    tegra.pmus.mkdir()
    assert "fix:" in refusal(tegra)


@pytest.mark.parametrize("text", [
    "0002:00:00.0 1 7\n", "0002:00:00.0 1 7", "\ufeff# map\r\n\r\n 2:00:00.0\t1\t7 Inferred \r\n",
    "0002:01:00.0,1,7 # the disk\r0099:00:00.0 0 1\r", "0002:00:00.0\xa01\xa007\n" * 2])
def test_the_port_map_as_people_save_it(explain, grace, tmp_path, text):
    (tmp_path / "map").write_bytes(text.encode())
    assert events(explain(grace, "--dev", "nvme0", "--port-map", tmp_path / "map"), "dma_read") == [
        f"nvidia_pcie_pmu_1/rd_bytes_{end},root_port=0x80/" for end in ("loc", "rem")]


@pytest.mark.parametrize("content, message", [
    (b"", 'run "cspmu map nvme0 -- COMMAND"'), (b"\n0002:00:00.0 1\n", "map:2: expected"),
    (b"0002:00:00.0 0 -1", "map:1: expected"), (b"0002:00:00.0 0 10", "its last is 9"),
    (b"0002:00:00.0 36 1", "socket 36 has no PCIe PMU"), (b"#" * 70000, "too long"),
    (b"0002:00:00.0 0 1\n0002:01:00.0 0 2", "map:2: an earlier line"),
    (b"0002:00:00.0 0 1\n0014:00:00.0 0 1", "map:2: an earlier line"),
    ("0002:00:00.0 0 1".encode("utf-16"), "UTF-16")], ids=range(9))
def test_a_bad_port_map_is_refused(refusal, grace, tmp_path, content, message):
    (tmp_path / "map").write_bytes(content)
    assert message in refusal(grace, "--dev", "nvme0", "--port-map", tmp_path / "map")


def test_grace_never_passes_a_shared_port_off_as_one_device(cspmu, grace, tmp_path):
    (tmp_path / "map").write_text("0014:00:00.0 1 4\n")
    result = cspmu("stat", "--explain", "--csv", "--sysfs", grace.root, "--dev", "eth1",
                   "--port-map", tmp_path / "map")
    assert "the rows cover them all" in result.stderr
    assert {row["device"] for row in csv.DictReader(result.stdout.splitlines())} == {
        "0014:01:00.0+0014:01:00.1"}


@pytest.mark.parametrize("arguments, message", [
    ("mmio", "PCIe target PMUs of Tegra410"), ("dma --by src", "cannot split"),
    ("-M cache_read", "here there are dram_total, ")])
def test_what_the_chip_cannot_show_is_refused(refusal, grace, arguments, message):
    assert message in refusal(grace, *arguments.split())


@pytest.mark.parametrize("arguments", [
    "stat memory", "stat --by core", "stat -I 0", "stat -I soon", "stat -I", "stat --json --csv",
    "stat --bar 2", "stat --dev x --bar 6", "stat dma --range 0+4K", "stat mem --dev x",
    "stat dma -e x", "stat --board grace", "stat --interval-count 3", "stat --nonsense",
    "stat -I 1 --interval-count -3", "stat --duration 0", "map", "map nvme0", "map a b -- true"])
def test_wrong_usage(cspmu, arguments):
    result = cspmu(*arguments.split(), status=2)
    assert result.stderr.startswith("cspmu: ") and not result.stdout


@pytest.mark.parametrize("guess, target", [("pcie", "dma"), ("dram", "mem"), ("gpu", "link")])
def test_a_guess_at_a_target_points_to_it(cspmu, guess, target):
    assert f"use {target}" in cspmu("stat", guess, status=2).stderr


def test_a_refusal_leaves_the_output_file_alone(cspmu, grace, tmp_path):
    (tmp_path / "out").write_text("yesterday")
    cspmu("stat", "mmio", "--sysfs", grace.root, "-o", tmp_path / "out", status=1)
    assert (tmp_path / "out").read_text() == "yesterday"


def test_loose_events_are_grouped_only_where_that_costs_little(cspmu):
    def sizes(*terms):
        given = [f"-envidia_pcie_pmu_0_rc_0/{term}/" for term in terms]
        text = cspmu("stat", "--explain", "--board", "tegra410", *given).stdout
        return [len(group) for group in groups(text)]
    assert sizes(*["rd_bytes"] * 6, "cycles") == [7]
    assert sizes(*["rd_bytes"] * 7) == [1] * 7
    assert sizes(*["rd_bytes"] * 24) == [6] * 4
    # In one group, the second would inherit the first one's device filter.
    assert sizes("rd_bytes,bdf=81:00.0", "rd_bytes") == [1, 1]


@pytest.mark.parametrize("command", ["stat", "map"])
def test_the_man_page_has_every_option_of_the_help(cspmu, top, command):
    page = (top / f"Documentation/man/cspmu-{command}.1.rst").read_text()
    options = set(re.findall("--[a-z][a-z-]+", cspmu(command, "--help").stdout))
    assert options and options <= set(re.findall("--[a-z][a-z-]+", page))
