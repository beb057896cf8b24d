# SPDX-License-Identifier: GPL-2.0-only
"""What "make demo" shows: perf and cspmu counting known traffic on emulated servers."""

import re

from .cache import LabError, say
from .guest import Guest

SIZE = 256
# Only the first two are on root ports 0 and 1. The first is more than a counter holds.
TRAFFIC = [("nvidia_pcie_pmu_0_rc_1", 1, 20_000_000), ("nvidia_pcie_pmu_1_rc_5", 0, 1_234_567),
           ("nvidia_pcie_pmu_0_rc_1", 2, 5_000_000)]
PORT_MASK = 0x3
DISK_BYTES_PER_SECOND = 3_200_000_000
DISK_LATENCY_NS = 800


def _show(guest: Guest, command: str) -> str:
    print(f"\n# {command}", flush=True)
    text = guest.output(f"{command} 2>&1")
    print(text, flush=True)
    return text


def _perf(guest: Guest) -> None:
    print("\nDevices will read memory (perf prints one sum a socket, under its first PMU's name):")
    lines = []
    for pmu, port, count in TRAFFIC:
        print(f"  {count * SIZE:>13,} bytes through root port {port} of {pmu}")
        lines.append(f"lab-traffic send {pmu} port={port} size={SIZE} count={count} rate=25000000")
    script = "\n".join(["#!/bin/sh -e", "exec >/dev/null", *lines, ""])
    guest.output("cat >/lab/send-traffic && chmod +x /lab/send-traffic", input=script)

    text = _show(guest, f"perf stat -a -e nvidia_pcie/src_rp_mask={PORT_MASK:#x}/ send-traffic")
    counted = sum(map(int, re.findall(r"^ *(\d+) +nvidia_pcie", text, re.M)))
    sent = sum(count * SIZE for _, port, count in TRAFFIC if PORT_MASK >> port & 1)
    print(f"sent through ports 0 and 1: {sent:>13,} bytes")
    print(f"counted by perf (emulated): {counted:>13,} bytes")
    if counted != sent:
        raise LabError("perf's count differs from the traffic sent")


def _stat(guest: Guest) -> None:
    disk = guest.board.devices["nvme0"]
    print(f"\nNow {disk.name} reads memory at {DISK_BYTES_PER_SECOND / 1e9} GB/s, with a latency "
          f"of {DISK_LATENCY_NS} ns (emulated):")
    with guest.stream(disk.pmu, port=disk.port, bdf=disk.bdf, size=4096,
                      rate=DISK_BYTES_PER_SECOND // 4096,
                      latency=DISK_LATENCY_NS * guest.board.pmu(disk.pmu).clock // 10**9):
        _show(guest, f"cspmu stat dma --dev {disk.name} -- sleep 1")


def _regions(guest: Guest) -> None:
    print("\nA solver marks its set-up, four steps and its output as regions (emulated):")
    guest.output("cp $LAB_BUILD/selftests/regions/solver /lab/solver")
    text = _show(guest, "cspmu stat -M dram_total --regions -- solver")
    sent = re.findall(r"(\w+) (\d+)", text.partition("sent: ")[2].partition("\n")[0])
    if not sent or not all(re.search(rf"^{name} .* {int(size) / 1e9:.2f} GB ", text, re.M)
                           for name, size in sent):
        raise LabError("the regions' bytes differ from the traffic sent")


def run() -> None:
    say("booting an emulated two-socket Tegra410 with cspmu.ko")
    with Guest("tegra410") as guest:
        _perf(guest)
        _stat(guest)
    print()
    say("booting an emulated GH200 with cspmu.ko")
    with Guest("gh200") as guest:
        _regions(guest)
