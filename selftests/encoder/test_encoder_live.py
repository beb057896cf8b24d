# SPDX-License-Identifier: GPL-2.0-only
"""The encoder against a running driver's own sysfs, on emulated servers."""

import json

from encoder_support import board_pmus, cspmu, dumped_attrs, encode_each

PCIE = "nvidia_pcie_pmu_0_rc_1"


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_offline_board_is_what_the_driver_shows(lab):
    live = objects(lab.boot("tegra410").output("cspmu list --json"))
    assert all(pmu["type"] and pmu["cpumask"] and pmu["caps"]["counters"] == "6" for pmu in live)
    assert [{**pmu, "type": None, "cpumask": None, "caps": {}} for pmu in live] == cspmu(
        "list", "--json", "--board", "tegra410").objects


def test_perf_opens_the_same_attributes_and_counts_the_device(lab):
    guest = lab.boot("tegra410")
    event = "nvidia_pcie/rd_bytes,bdf=81:00.0/"
    ours = objects(guest.output(["cspmu", "encode", "--json", event]))
    plain = guest.output(["cspmu", "encode", "--perf", event]).strip()
    result = guest.run(["perf", "stat", "-vv", "-a", "-x,", "-e", plain, "--", "sh", "-c",
                        f"lab-traffic send {PCIE} port=1 bdf=0x8100 size=256 count=1000;"
                        f"lab-traffic send {PCIE} port=1 bdf=0x8200 size=256 count=7"])
    assert len(ours) == 12
    assert {(attr["type"], attr["config1"]) for attr in dumped_attrs(result.stderr)} == {
        (item["type"], int(item["config1"], 16)) for item in ours}
    assert f"\n256000,,{PCIE}/" in result.stderr


def test_example_counts_the_traffic(lab, build):
    send = f"lab-traffic send {PCIE} size=64 count=500"
    lines = lab.boot("tegra410").output([
        str(build / "arm64/examples/count"), "nvidia_pcie/rd_bytes,ports=0-1/",
        f"{send} port=1 >/dev/null; {send} port=2 >/dev/null"]).splitlines()
    assert len(lines) == 12
    assert [line for line in lines if not line.endswith(" 0")] == [f"{PCIE} 32000"]


def test_linux_6_12_s_driver_counts_all_ports_and_lists_what_was_withdrawn(lab):
    guest = lab.boot("grace", kernel="6.12", driver="arm_cspmu", module=False)
    pmu = "nvidia_pcie_pmu_0"
    send = f"lab-traffic send {pmu} port=6 size=256 count=1000 >/dev/null"
    plain = guest.output(["cspmu", "encode", "--perf", f"{pmu}/rd_bytes_loc/"]).strip()
    result = guest.run(["perf", "stat", "-a", "-x,", "-e", f"{pmu}/rd_bytes_loc/", "-e", plain,
                        "--", "sh", "-c", send])
    assert [line.split(",")[0] for line in result.stderr.splitlines()] == ["0", "256000"]

    old = set(guest.output("ls /sys/bus/event_source/devices/nvidia_scf_pmu_0/events").split())
    withdrawn = old - set(next(pmu.events for pmu in board_pmus("grace") if "scf" in pmu.name))
    answers = encode_each([f"nvidia_scf_pmu_0/{name}/" for name in withdrawn], "--board", "grace")
    assert len(answers) > 100 and all("withdrew" in answer.refusal for answer in answers)
    guest.close()
