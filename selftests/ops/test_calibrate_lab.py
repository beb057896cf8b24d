# SPDX-License-Identifier: GPL-2.0-only
"""Calibrate's comparison, and the firmware's capacity, on emulated servers.

The lab's PMUs do not see the guest's loads. So strace stops calibrate each time that it pins a
thread, and the traffic of that step is sent then.
"""

import json

import pytest

MIB = 1 << 20
SIZE = 2 * MIB
LINES = SIZE // 64
BRIEF = f"--json --time 0 --size {SIZE // MIB}MiB"
NODES = "/sys/devices/system/node"


def rows(text, kind):
    return [row for row in map(json.loads, text.splitlines()) if row["kind"] == kind]


def calibrate_beside(guest, *loads):
    """Run on CPU 0. Each of @loads is what to send for its reads, and what for its copy."""
    script = ("rm -f /tmp/calls; taskset -c 0 strace -o /tmp/calls -e trace=sched_setaffinity "
              f"-e inject=sched_setaffinity:signal=STOP sh -c 'echo $$ >/tmp/pid; exec cspmu "
              f"calibrate {BRIEF}' & ")
    steps = [sends for reads, copy in loads for sends in ([], reads, copy)]
    for number, sends in enumerate(steps, 1):
        script += (f'until [ "$(grep -sc "stopped by" /tmp/calls)" = {number} ]; '
                   "do kill -0 $! || exit 9; sleep 0.05; done; ")
        script += "".join(f"lab-traffic send {send} >/dev/null; " for send in sends)
        script += "kill -CONT $(</tmp/pid); "
    result = guest.run(script + "wait $!")
    assert result.status == 0, result.stderr
    return {(row["metric"], row["socket"]): row for row in rows(result.stdout, "formula")}, result


def honest(*sends):
    """What hardware that follows our formulas would see: a pass of reads, then half of each."""
    return ([f"{send} count={LINES}" for send in sends],
            [f"{send} count={LINES // 2} write={write}" for send in sends for write in (0, 1)])


GRACE = [honest("nvidia_scf_pmu_0"),
         honest("nvidia_scf_pmu_0 destination=remote port=1", "nvidia_scf_pmu_1")]
DRAM = ["dram_total", "dram_read", "dram_write"]


@pytest.fixture
def guest(lab):
    return lab.boot("gb200")


def check_all_agree(found, expected):
    assert set(found) == expected
    for (metric, _), row in found.items():
        assert row["moved"] == row["counted"] == (SIZE // 2 if "write" in metric else SIZE)
        assert row["verdict"] == "agrees"


def test_grace_s_formulas_agree_with_traffic_that_follows_them(guest):
    found, result = calibrate_beside(guest, *GRACE)
    local = [*DRAM, "cpu_dram_read", "cpu_dram_write"]
    check_all_agree(found, {(metric, socket) for metric in local for socket in (0, 1)}
                    | {("cpu_remote_memory_read", 0), ("cpu_remote_memory_write", 0)})
    assert "comparisons" not in result.stderr and "socket 1 is left out" in result.stderr
    assert [row["rated"] for row in rows(result.stdout, "load")] == [360e9, 360e9, None, None]


def test_a_mismatch_is_reported_as_it_is(guest):
    """Reads count double, as if a beat were 16 bytes, and the other socket sees nothing."""
    twice = [f"nvidia_scf_pmu_0 count={2 * LINES}"], GRACE[0][1]
    found, result = calibrate_beside(guest, twice,
                                     honest("nvidia_scf_pmu_0 destination=remote port=1"))
    assert {key: row["ratio"] for key, row in found.items() if row["verdict"] == "differs"} == (
        {(metric, 0): 2 for metric in ("dram_total", "dram_read", "cpu_dram_read")}
        | {(metric, 1): 0 for metric in (*DRAM, "cpu_dram_read", "cpu_dram_write")})
    assert "in 8 of 12 comparisons" in result.stderr


def test_others_traffic_is_shown_and_not_subtracted(guest):
    with guest.stream("nvidia_nvlink_c2c0_pmu_0", port=0, rate=10**6):
        text = guest.output(f"taskset -c 0 cspmu calibrate {BRIEF}")
    found = {row["metric"]: row for row in rows(text, "formula") if row["socket"] == 0}
    assert found["dram_read"]["idle"] > 0 and found["dram_read"]["counted"] > 0
    assert found["cpu_dram_read"]["idle"] == found["cpu_dram_read"]["counted"] == 0


def test_gpu_memory_is_loaded_where_it_is_a_node(guest):
    """The lab's GPUs have no memory, so node 1 is dressed up as one's."""
    guest.output(f"""mkdir -p /tmp/nodes/node{{0,1}}; cd /tmp/nodes
        echo 0 >has_cpu; echo 0-1 | tee has_memory online node0/cpulist; echo 80 10 >node1/distance
        for node in node0 node1; do cat {NODES}/$node/meminfo >$node/meminfo; done
        mount --bind /tmp/nodes {NODES}""")
    try:
        found, _ = calibrate_beside(guest, GRACE[0], honest("nvidia_scf_pmu_0 destination=gmem"))
    finally:
        guest.output(f"umount {NODES}")
    check_all_agree(found, {(metric, 0) for metric in (
        *DRAM, "cpu_dram_read", "cpu_dram_write", "cpu_gpu_memory_read", "cpu_gpu_memory_write")})


def test_buffers_are_bound_to_the_node_that_is_meant(guest):
    calls = guest.output("strace -o /tmp/calls -e trace=mbind taskset -c 2,3 cspmu calibrate "
                         f"{BRIEF} >&2; grep -o 'MPOL_BIND, .0x[0-9]*' /tmp/calls")
    assert [int(line.split("[")[1], 16) for line in calls.splitlines()] == [2, 2, 1, 1]


def test_a_batch_job_s_cgroup_is_respected(guest):
    job = "/sys/fs/cgroup/job"
    guest.output(f"""mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
        echo +cpuset +memory >/sys/fs/cgroup/cgroup.subtree_control; mkdir -p {job}/task
        echo 2 >{job}/cpuset.cpus; echo 1 >{job}/cpuset.mems; echo 100M >{job}/memory.max""")
    inside = f"echo $$ >{job}/task/cgroup.procs; cspmu calibrate"
    result = guest.run(inside)
    assert result.status == 1 and "the job's memory cgroup leaves" in result.stderr
    result = guest.run(f"{inside} {BRIEF} --save")
    assert [(row["socket"], row["memory"], row["cpus"], row["socket_cpus"])
            for row in rows(result.stdout, "load")] == 2 * [(1, "dram", 1, 2)]
    assert result.status == 1 and "only some of its CPUs" in result.stderr
    assert guest.run("ls /etc/cspmu/capacity").status


def test_stat_takes_the_option_then_the_file_then_the_firmware(guest):
    def capacities(options=""):
        text = guest.output(f"cspmu stat -M dram_total,c2c0_read --json {options} -- true")
        return {(row["metric"], row["socket"]): row["capacity"]
                for row in map(json.loads, text.splitlines()) if row["socket"] is not None}

    def expected(first, second):
        return {("dram_total", 0): first, ("dram_total", 1): second,
                ("c2c0_read", 0): 447e9, ("c2c0_read", 1): 447e9}

    assert capacities() == expected(360e9, 360e9)
    try:
        loads = rows(guest.output(f"umask 077; cspmu calibrate {BRIEF} --save --force"), "load")
        reached = [max(row["value"] for row in loads if (row["socket"], row["memory"]) == key)
                   for key in ((0, "dram"), (1, "dram"))]
        assert capacities() == pytest.approx(expected(*reached), abs=1.1e7)
        guest.output("lab-user cat /etc/cspmu/capacity; echo 1 200GB/s >/tmp/own")
        assert capacities("--capacity 384GB/s") == expected(384e9, 384e9)
        assert capacities("--capacity /tmp/own")["dram_total", 1] == 200e9
        guest.output("echo 384 >/etc/cspmu/capacity")
        assert set(capacities().values()) == {None}
    finally:
        guest.output("rm -rf /etc/cspmu")
    guest.close()


def test_tegra410_s_formulas(lab):
    guest = lab.boot("tegra410")
    found, _ = calibrate_beside(guest, honest("nvidia_ucf_pmu_0"), honest(
        "nvidia_ucf_pmu_0 destination=remote", "nvidia_ucf_pmu_1 source=remote"))
    check_all_agree(found, {(metric, socket) for metric in DRAM for socket in (0, 1)}
                    | {("remote_memory_read", 0), ("remote_memory_write", 0)})
    guest.close()


def test_ampere_s_formulas(lab):
    guest = lab.boot("ampere")
    first, last = guest.board.pmus[0].name, guest.board.pmus[-1].name
    found, _ = calibrate_beside(guest, honest(first), honest(last))
    check_all_agree(found, {(metric, socket) for metric in DRAM for socket in (0, 1)})
    guest.close()
