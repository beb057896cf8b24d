# SPDX-License-Identifier: GPL-2.0-only
"""The model's strictness and its test aids, with no driver: the test pokes the registers."""

import pytest

from cspmu_lab.cache import LabError

COUNTER, TYPE, ENABLE, INTERRUPT, CLEAR_FLAGS, PMCR = 0x000, 0x400, 0xc00, 0xc40, 0xc80, 0xe04
FILTER, DISABLE, PMCFGR = 0xa00, 0xc20, 0xe00


@pytest.fixture
def guest(lab):
    guest = lab.boot("generic", driver="none", module=False)
    guest.output("lab-traffic reset")
    return guest


def poke(guest, label, offset, value=None, bits=32):
    address = guest.board.pmu(label).base + offset
    text = guest.output(["devmem", address, bits, *([] if value is None else [value])])
    return int(text, 16) if value is None else None


def count_bytes(guest, label):
    guest.output(f"lab-traffic power {label} off; lab-traffic power {label} on")
    poke(guest, label, ENABLE, 1)
    poke(guest, label, PMCR, 1)


@pytest.mark.parametrize("label, offset, value, bits, reason", [
    ("plain", 0x018, None, 32, "no such counter"),
    ("256-counters", 0x200, None, 32, "no such counter"),
    ("plain", ENABLE, 0x40, 32, "counter that does not exist"),
    ("plain", 0xd80, 0, 32, "reserved"),
    ("plain", 0xe00, 0, 32, "read-only"),
    ("plain", COUNTER, None, 16, "narrow"),
    ("plain", 0x1000, None, 32, "wrong page"),
    ("two-pages", CLEAR_FLAGS, None, 32, "wrong page"),
    ("64-bit", COUNTER, None, 64, "without the atomic flag"),
    ("64-bit-atomic", TYPE, 0, 64, "a 32-bit register"),
    ("ext64", PMCR, 1, 32, "reserved"),
    ("no-cycles", 0x47c, 0, 32, "PMCCFILTR"),
    ("override", 0x47c, 0, 32, "PMCCFILTR"),
    ("override", 0xa00, 1, 32, "no such filter"),
])
def test_a_forbidden_access_fails_the_check(guest, label, offset, value, bits, reason):
    poke(guest, label, offset, value, bits)
    with pytest.raises(LabError, match=f"{guest.board.pmu(label).name}: .*{reason}"):
        guest.check()


def test_a_pmu_that_is_off_forbids_access_and_forgets(guest):
    guest.output("lab-traffic dirty edge")
    assert poke(guest, "edge", ENABLE) == 0x8000003f
    guest.output("lab-traffic power edge off")
    poke(guest, "edge", ENABLE)
    with pytest.raises(LabError, match="powered off"):
        guest.check()
    guest.output("lab-traffic power edge on")
    assert poke(guest, "edge", ENABLE) == 0


def test_accesses_are_counted_and_peeks_are_not(guest):
    count_bytes(guest, "plain")
    poke(guest, "plain", COUNTER, 5)
    assert guest.output("lab-traffic peek plain 0") == "0x5\n"
    assert poke(guest, "plain", COUNTER) == 5
    stats = guest.stats("plain")
    assert (stats["accesses"], stats["writes"], stats["running_writes"]) == (4, 3, 1)
    assert guest.output("lab-traffic log plain").endswith("write32 0x000 0x5\nread32 0x000 0x5\n")


def test_spare_bits_of_an_event_code_mean_nothing(guest):
    count_bytes(guest, "plain")
    for code, total in (0xff << 20, 100), (1 << 19, 100), (1 << 28, 100), (1 << 20 | 1, 101):
        poke(guest, "plain", TYPE, code)
        guest.send("plain", count=1, size=100)
        assert poke(guest, "plain", COUNTER) == total


def test_a_terabyte_wraps_and_flags(guest):
    count_bytes(guest, "polled")
    assert guest.send("polled", count=10**10, size=100) == 10**12
    assert poke(guest, "polled", COUNTER) == 10**12 % 2**32
    assert poke(guest, "polled", CLEAR_FLAGS) == 1
    assert guest.stats("polled")["lost_wraps"] == 10**12 // 2**32 - 1


def test_a_hook_carries_between_the_halves(guest):
    count_bytes(guest, "64-bit")
    guest.send("64-bit", count=2**32 - 1, size=1)
    guest.output("lab-traffic after 64-bit count=1 size=1 offset=0")
    assert [poke(guest, "64-bit", offset) for offset in (4, 0, 4, 0)] == [0, 2**32 - 1, 1, 0]


def test_streams_add_up_exactly(guest):
    count_bytes(guest, "64-bit")
    with guest.stream("64-bit", rate=10**9, size=96) as fast:
        with guest.stream("64-bit", rate=12345, size=7) as slow:
            guest.output("sleep 0.1")
    assert fast.sent() >= 96 * 10**8 and slow.sent() >= 7 * 1234
    low, high = poke(guest, "64-bit", COUNTER), poke(guest, "64-bit", COUNTER + 4)
    assert high << 32 | low == fast.sent() + slow.sent()


@pytest.mark.parametrize("pace, interrupt, held", [
    ("interrupt", 1, True), ("interrupt", 0, False), ("always", 0, True), ("never", 1, False)])
def test_a_stream_waits_for_an_overflow_to_be_served(guest, pace, interrupt, held):
    count_bytes(guest, "16-bit")
    poke(guest, "16-bit", INTERRUPT, interrupt)
    with guest.stream("16-bit", rate=10**9, size=1, pace=pace) as stream:
        guest.output("sleep 0.01")
    assert (stream.sent() == 2**16 + 2**15 - 1) == held
    assert (guest.stats("16-bit")["lost_wraps"] == 0) == held


def test_processes_can_send_at_once(guest):
    guest.output("for i in 1 2 3 4; do (for j in $(seq 5); do lab-traffic send plain count=$i; "
                 "done) & done; wait")
    assert guest.stats("plain")["transactions"] == 50


@pytest.mark.parametrize("words, status, message", [
    ("send nowhere count=1", 1, "no such PMU"), ("send plain count=-1", 2, "not a number"),
    ("send plain count=1 port=256", 2, "0 to 255"), ("send plain colour=1", 2, "colour"),
    ("send plain count=1 source=disk", 2, "no source"), ("stop 99999", 1, "stream")])
def test_bad_traffic_is_refused(guest, words, status, message):
    result = guest.run(f"lab-traffic {words}")
    assert result.status == status and message in result.stderr


@pytest.mark.parametrize("label, na, programs, disables, resets", [
    ("plain", 0, True, True, True), ("locked", 1, False, True, False),
    ("locked-enables", 1, False, False, False), ("locked-silently", 0, False, True, False),
    ("no-resets", 0, True, True, False)])
def test_what_a_running_pmu_ignores(guest, label, na, programs, disables, resets):
    count_bytes(guest, label)
    guest.send(label, count=1, size=100)
    poke(guest, label, PMCR, 0x3)
    assert poke(guest, label, COUNTER) == (0 if resets else 100)
    for offset in COUNTER, TYPE, FILTER:
        poke(guest, label, offset, 5)
        assert (poke(guest, label, offset) == 5) == programs
    poke(guest, label, DISABLE, 1)
    assert poke(guest, label, ENABLE) == (0 if disables else 1)
    assert poke(guest, label, PMCFGR) >> 17 & 1 == na
    assert guest.stats(label)["ignored_writes"] == 4 * (not programs) + (not disables)


@pytest.mark.parametrize("label, left", [("locked-enables", 0), ("no-resets", 5)])
def test_a_stopped_pmu_takes_every_write(guest, label, left):
    poke(guest, label, PMCR, 0)
    poke(guest, label, COUNTER, 5)
    assert poke(guest, label, COUNTER) == 5
    poke(guest, label, PMCR, 0x2)
    assert poke(guest, label, COUNTER) == left


def test_a_forbidden_access_is_found_after_a_reboot(guest):
    poke(guest, "plain", 0xd80, 0)
    with pytest.raises(LabError, match="forbidden.*reserved"):
        guest.shut_down("reboot")
