# SPDX-License-Identifier: GPL-2.0-only
"""cspmu stat on the emulated GH200 and GB200 servers, whose GPUs are NUMA nodes without CPUs."""

import pytest

from stat_rows import one, send, stat

OLD_PEER = {"kernel": "6.12", "driver": "arm_cspmu", "module": False}


@pytest.mark.parametrize("board, sockets, options", [
    ("gh200", 1, {"firmware": "202405"}), ("gh200x4", 4, OLD_PEER), ("gb200", 2, {})],
    ids=["gh200", "gh200x4-linux-6.12", "gb200"])
def test_each_socket_has_its_own_exact_total(lab, board, sockets, options):
    guest = lab.boot(board, **options)
    rows = stat(guest, send(*[
        f"nvidia_{pmu}_pmu_{socket} count={count * (socket + 1)} {fields}"
        for socket in range(sockets) for pmu, count, fields in [
            ("scf", 1, ""), ("nvlink_c2c0", 10, ""), ("pcie", 100, "write=1"),
            ("scf", 1000, "destination=gmem")]]))
    guest.close()
    assert {row["socket"] for row in rows} - {None} == set(range(sockets))
    assert {row["coverage"] for row in rows} == {1}
    for socket in range(sockets):
        found = [one(rows, metric, socket=socket) for metric in (
            "dram_read", "dram_write", "dram_total", "cpu_gpu_memory_read")]
        assert [row["bytes"] / (64 * (socket + 1)) for row in found] == [11, 100, 111, 1000]
        assert [row["upper_bound"] for row in found] == [False, True, True, False]
    metrics = {row["metric"] for row in rows}
    assert ("cpu_remote_memory_read" in metrics, "cpu_dram_read_latency" in metrics) == (
        sockets > 1, sockets == 1)
