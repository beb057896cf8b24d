# SPDX-License-Identifier: GPL-2.0-only
"""The encoder beside perf 7.3's parser, on the same copy of sysfs, in CPU time."""

import os
import subprocess
import tempfile
from pathlib import Path

from encoder_support import BUILD, Pmu, board_pmus, cspmu, host_perf, write_sysfs

ROUNDS = 200_000
PERF_EVENTS = 3000
CROWD = 400


def cost(command: list[str], sysfs: Path, runs: int) -> tuple[float, float]:
    """The least seconds of CPU time, and the peak KiB."""
    env = {**os.environ, "SYSFS_PATH": str(sysfs)}
    times = []
    for _ in range(runs):
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as process:
            _, process.returncode, usage = os.wait4(process.pid, 0)
        times.append(usage.ru_utime + usage.ru_stime)
    # A child of Python starts with Python's peak, so ask a small parent.
    log = subprocess.run(["/usr/bin/time", "-f", "%M", *command], env=env, capture_output=True)
    return min(times), float(log.stderr.split()[-1])


def perf_parses(perf: Path, event: str, times: int) -> list[str]:
    """A command that parses events, then stops at an unknown option before opening any."""
    return [str(perf), "stat", *["-e", event] * times, "--unknown-option"]


def throughput(perf: Path, sysfs: Path) -> None:
    print("attributes a second of CPU time, with the PMUs loaded")
    print(f"{'libcspmu':>10} {'perf':>8} {'ratio':>6} {'allocations':>11}  string")
    speed = [str(BUILD / "selftests/encoder/speed"), str(sysfs), str(ROUNDS)]
    for line in subprocess.check_output(speed, text=True).splitlines():
        text, rate, allocations = line.split("\t")
        encoded = cspmu("encode", "--json", "--sysfs", sysfs, text, sanitized=False).objects
        plain = encoded[0]["event"] if len(encoded) == 1 else text
        times = PERF_EVENTS // len(encoded)
        peer = times * len(encoded) / (cost(perf_parses(perf, plain, times + 1), sysfs, 5)[0]
                                       - cost(perf_parses(perf, plain, 1), sysfs, 5)[0])
        print(f"{int(rate):10,} {peer:8,.0f} {int(rate) / peer:5.0f}x {allocations:>11}  {text}")


def start_up(perf: Path, sysfs: Path) -> None:
    print(f"\none whole run among {CROWD} more PMUs")
    for event in ("nvidia_pcie_pmu_0_rc_1/src_rp_mask=0x3/", "nvidia_pcie/src_rp_mask=0x3/"):
        command = [str(BUILD / "cspmu"), "encode", "--sysfs", str(sysfs), event]
        seconds, kib = cost(command, sysfs, 31)
        peer_seconds, peer_kib = cost(perf_parses(perf, event, 1), sysfs, 31)
        print(f"cspmu encode {seconds * 1e3:.1f} ms, {kib / 1024:.1f} MiB; "
              f"perf {peer_seconds * 1e3:.1f} ms ({peer_seconds / seconds:.0f}x), "
              f"{peer_kib / 1024:.1f} MiB ({peer_kib / kib:.0f}x)  {event}")


def main() -> None:
    perf = host_perf("7.3")
    pmus = board_pmus("tegra410", additions=True)
    crowd = [Pmu(f"smmuv3_pmcg_{index:x}000", {"format/event": "config:0-15"})
             for index in range(1, CROWD + 1)]
    with tempfile.TemporaryDirectory() as folder:
        throughput(perf, write_sysfs(Path(folder, "board"), pmus))
        start_up(perf, write_sysfs(Path(folder, "crowd"), pmus + crowd))


if __name__ == "__main__":
    main()
