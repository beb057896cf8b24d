# SPDX-License-Identifier: GPL-2.0-only
"""Running cspmu stat in a guest, and picking rows from what it prints."""

import json
from typing import Any

import pytest

from cspmu_lab.guest import Guest

Row = dict[str, Any]
# With this clock, the load on the host has no bearing on a rate.
STEADY = "instructions"


def near(value: float) -> Any:
    """A rate, whose time the kernel measures a little apart from its count."""
    return pytest.approx(value, rel=0.02)


def parse(text: str) -> list[Row]:
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def stat(guest: Guest, arguments: str) -> list[Row]:
    return parse(guest.output(f"cspmu stat --json {arguments}"))


def one(rows: list[Row], metric: str, **labels: Any) -> Row:
    """The only row of a metric with these labels; a total only if that is asked for."""
    labels = {"metric": metric, "total": False, "summary": False, **labels}
    found = [row for row in rows if all(row[key] == value for key, value in labels.items())]
    assert len(found) == 1, (labels, found)
    return found[0]


def each_alone(guest: Guest, metrics: list[str]) -> list[Row]:
    return parse(guest.output(f"set -e; for metric in {' '.join(metrics)}; do "
                              "cspmu stat --json -M $metric --duration 50ms; done"))


def all_multiplexed(guest: Guest) -> list[Row]:
    return stat(guest, "--all --duration 200ms")


def _check_metrics(rows: list[Row], expected: dict[str, float], busy_socket: int) -> None:
    assert {row["metric"] for row in rows} == set(expected)
    assert {row["socket"] for row in rows} == {0, 1, None}
    for metric, value in expected.items():
        is_ratio = "latency" in metric or "hit" in metric
        idle = near(value) if "clock" in metric else None if is_ratio else 0
        assert one(rows, metric, socket=busy_socket)["value"] == near(value), metric
        assert one(rows, metric, socket=1 - busy_socket)["value"] == idle, metric
        assert one(rows, metric, total=True)["value"] == near(value), metric


def check_each_alone(guest: Guest, expected: dict[str, float], busy_socket: int) -> None:
    rows = each_alone(guest, list(expected))
    _check_metrics(rows, expected, busy_socket)
    assert {row["coverage"] for row in rows} == {1}


def check_all_multiplexed(guest: Guest, expected: dict[str, float], busy_socket: int) -> None:
    rows = all_multiplexed(guest)
    _check_metrics(rows, expected, busy_socket)
    assert 0 < min(row["coverage"] for row in rows) < 0.9


def together(guest: Guest, targets: list[str], bursts: list[str]) -> list[list[Row]]:
    """The rows of plain stat and of each target, beside a recorder, all of the same bursts."""
    runs = [f"cspmu stat {target} --json -o /tmp/together.{n} -- "
            for n, target in enumerate(["", *targets])]
    guest.output("".join(runs) + f"cspmu record -o {guest.shared}/together.data " + send(*bursts))
    return [parse(guest.output(f"cat /tmp/together.{n}")) for n in range(len(runs))]


def send(*bursts: str) -> str:
    """A command for stat to run, that sends these bursts."""
    return "-- sh -ec '" + "; ".join(f"lab-traffic send {burst}" for burst in bursts) + "'"


def start_streams(guest: Guest, streams: list[str]) -> None:
    guest.output("set -e; " + "; ".join(f"lab-traffic start {stream}" for stream in streams))
