# SPDX-License-Identifier: GPL-2.0-only
"""cspmu stat on the emulated AmpereOne, and on PMUs that it does not know."""

from stat_rows import STEADY, each_alone, near, one, parse, start_streams, stat

M = 10**6
STREAMS = [f"ampere_mcu_pmu_4 rate={M}", f"ampere_mcu_pmu_7 rate={2 * M}",
           f"ampere_mcu_pmu_5 write=1 rate={5 * M}"]
EXPECTED = {"dram_total": 512 * M, "dram_read": 192 * M, "dram_write": 320 * M,
            "controller_clock": 1.2e9}


def test_ampere_alone_multiplexed_and_under_the_kernels_driver(lab):
    guest = lab.boot("ampere", clock=STEADY)
    start_streams(guest, STREAMS)
    alone = each_alone(guest, list(EXPECTED))
    rival = "".join(f" -e ampere_mcu/event={code}/" for code in range(1, 7))
    guest.output(f"cspmu stat{rival} -o /dev/null -- "
                 "cspmu stat --json -o /tmp/rows --duration 200ms")
    multiplexed = parse(guest.output("cat /tmp/rows"))
    guest.output("lab-driver arm_cspmu")
    theirs = stat(guest, "--duration 50ms")
    guest.close()
    assert {row["coverage"] for row in alone + theirs} == {1}
    assert all(0 < row["coverage"] < 0.9 for row in multiplexed)
    for rows in alone, multiplexed, theirs:
        assert {row["metric"] for row in rows} == set(EXPECTED)
        for metric, value in EXPECTED.items():
            row = one(rows, metric, socket=1, pmu=None, confirmed=False)
            assert row["value"] == near(value)
        assert one(rows, "dram_read", socket=0)["value"] == 0


def test_unknown_pmus_are_named_and_never_combined(lab):
    guest = lab.boot("generic", clock=STEADY)
    result = guest.run("cspmu stat --json -M clock --duration 50ms")
    rows = parse(result.stdout)
    assert "not recognised" in result.stderr and not any(row["total"] for row in rows)
    for label, clock in ("plain", 500 * M), ("24-bit-polled", M):
        row = one(rows, "clock", pmu=guest.board.pmu(label).name)
        assert row["value"] == near(clock)


def test_a_pmu_that_loses_its_cpus_is_not_counted_until_one_is_back(lab):
    guest = lab.boot("generic", clock=STEADY)
    pmu, online = guest.board.pmu("no-cycles").name, "/sys/devices/system/cpu/cpu1/online"
    rows = stat(guest, f"-e {pmu}/event=4/ -e {pmu}/event=5/ -I 20 -- sh -ec '"
                f"lab-traffic send {pmu} count=5; sleep 0.1; echo 0 >{online}; sleep 0.2;"
                f"echo 1 >{online}; sleep 0.2; lab-traffic send {pmu} count=30'")
    reads = [row["count"] for row in rows if "event=4" in row["event"]]
    assert None in reads and sum(filter(None, reads)) == 35
