# SPDX-License-Identifier: GPL-2.0-only
"""cspmu stat against perf stat -I, in one emulated Tegra410."""

import argparse
import statistics
from dataclasses import dataclass

from cspmu_lab.guest import Guest
from cspmu_lab.machine import CLOCKS

# Each name matches the 12 PCIe PMUs.
EVENTS = ["rd_bytes", "wr_bytes", "rd_req", "wr_req", "rd_cum_outs"]
PMUS = 12
TOOLS = {"cspmu": "cspmu stat", "perf": "perf stat -a"}
FEW, MANY = 10, 310


@dataclass
class Cost:
    wall_ms: float
    cpu_ms: float


def events(times: int = 1) -> str:
    return " ".join(f"-e nvidia_pcie/{event},src_rp_mask={mask + 1}/"
                    for mask in range(times) for event in EVENTS)


def run(guest: Guest, command: str, lines: int) -> Cost:
    """Run a command that must print at least this many lines."""
    # A server has the programs in its page cache; the guest would ask the host for them each time.
    script = (f"{guest.into_memory(*TOOLS)}TIMEFORMAT='%3R %3U %3S'; "
              f"time {command} -o /tmp/out && wc -l </tmp/out")
    result = guest.run(script, timeout=3600)
    if result.status or int(result.stdout) < lines:
        raise SystemExit(f"{command} failed:\n{result.stdout}{result.stderr}")
    wall, user, system = map(float, result.stderr.split()[-3:])
    return Cost(1000 * wall, 1000 * (user + system))


def peak_kib(guest: Guest, command: str) -> int:
    guest.output(f"{guest.into_memory(*TOOLS)}/usr/bin/time -f %M -o /tmp/peak {command}",
                 timeout=3600)
    return int(guest.output("cat /tmp/peak"))


def intervals(guest: Guest, command: str, count: int, period_ms: int, times: int) -> Cost:
    return run(guest, f"{command} {events(times)} -I {period_ms} --interval-count {count}",
               count * times * len(EVENTS))


def interval_cpu_ms(guest: Guest, commands: list[str], rounds: int, times: int = 1) -> list[float]:
    """The difference between a long run and a short one leaves out the start and the end. The
    commands take turns, because the host's speed drifts."""
    runs = [[(intervals(guest, command, MANY, 20, times).cpu_ms
              - intervals(guest, command, FEW, 20, times).cpu_ms) / (MANY - FEW)
             for command in commands] for _ in range(rounds)]
    return [statistics.median(costs) for costs in zip(*runs)]


def startup_ms(guest: Guest, commands: list[str], rounds: int, times: int = 1) -> list[float]:
    """The least of some runs, since waiting for the host's files can only add to the time."""
    runs = [[intervals(guest, command, 1, 1, times).wall_ms for command in commands]
            for _ in range(3 * rounds)]
    return [min(costs) for costs in zip(*runs)]


def show(what: str, ours: float, theirs: float, unit: str, limit: float) -> bool:
    met = ours / theirs <= limit
    print(f"{what:<44} {ours:>9.3f} {theirs:>9.3f} {unit:<4} {ours / theirs:>6.3f} {limit:>6.3f}"
          f"{'' if met else '  MISSED'}", flush=True)
    return met


def compare(guest: Guest, rounds: int, long_run_intervals: int) -> bool:
    """Return whether every aim is met."""
    ours, perf = TOOLS["cspmu"], TOOLS["perf"]
    for command in TOOLS.values():
        intervals(guest, command, 1, 1, 1)
    print(f"Emulated Tegra410, {guest.options.clock} clock, {len(EVENTS) * PMUS} events on "
          f"{PMUS} PMUs; {guest.output('perf --version').strip()}")
    print(f"{'':<44} {'cspmu':>9} {'peer':>9} {'':<4} {'ratio':>6} {'limit':>6}")
    table, perfs_table = interval_cpu_ms(guest, [ours, perf], rounds)
    # Without -A, perf would print one sum for each twelve of our rows.
    json, perfs_json = interval_cpu_ms(guest, [f"{ours} --json", f"{perf} --json-output -A"],
                                       rounds)
    start, perfs_start = startup_ms(guest, [ours, perf], rounds)
    tail = f"{events()} -I 20 --interval-count {FEW} -o /dev/null"
    long_run = f"{ours} dma --dev nvme0 -I 100us -o /dev/null --interval-count"
    return all([
        show("CPU an interval", table, perfs_table, "ms", 1 / 3),
        show("CPU an interval, as JSON for each PMU", json, perfs_json, "ms", 1 / 3),
        show("start-up", start, perfs_start, "ms", 1 / 5),
        show("peak memory", peak_kib(guest, f"{ours} {tail}") / 1024,
             peak_kib(guest, f"{perf} {tail}") / 1024, "MiB", 1 / 5),
        show("CPU an interval, 600 events against 60",
             interval_cpu_ms(guest, [ours], rounds, 10)[0], table, "ms", 10),
        show("start-up, 600 events against 60", startup_ms(guest, [ours], 1, 10)[0], start, "ms",
             10),
        show(f"peak memory, {long_run_intervals} intervals against 100",
             peak_kib(guest, f"{long_run} {long_run_intervals}") / 1024,
             peak_kib(guest, f"{long_run} 100") / 1024, "MiB", 1.1),
    ])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clock", choices=CLOCKS, help="only this one")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--intervals", type=int, default=100_000, help="of the long run")
    args = parser.parse_args()
    met = True
    for clock in [args.clock] if args.clock else CLOCKS:
        with Guest("tegra410", clock=clock) as guest:
            met &= compare(guest, args.rounds, args.intervals)
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
