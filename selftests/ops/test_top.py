# SPDX-License-Identifier: GPL-2.0-only
"""cspmu top in tmux, over traffic from the lab."""

import contextlib
import re
import time

import pytest

UNITS = {"B/s": 1, "kB/s": 1e3, "MB/s": 1e6, "GB/s": 1e9}
FIRST_SCREEN = "cspmu top -I 500"
TOP = f"{FIRST_SCREEN} --by device"
BY_NAME = "ssss"
COLOUR = re.compile(r"\x1b\[(\d+;)*3[0-7][;m]")


def line_of(screen, name):
    return next((line for line in screen.splitlines()[1:] if name in line), "")


def rates(screen, name):
    return [float(number) * UNITS[unit]
            for number, unit in re.findall(r"([\d.]+) (\w?B/s)", line_of(screen, name))]


def in_order(screen, *names):
    places = [screen.find(name) for name in names]
    return -1 not in places and places == sorted(places)


def until(terminal, condition):
    """The first screen that meets the condition. A busy host can spoil any one interval."""
    deadline = time.monotonic() + 120
    while not condition(screen := terminal.screen()):
        assert time.monotonic() < deadline, screen
        time.sleep(0.1)
    return screen


@pytest.fixture(scope="module")
def guest(lab):
    guest = lab.boot("tegra410")
    for name, rate, write in ("nvme0", 3, 1), ("eth0", 1, 0), ("nvme2", 2, 0):
        device = guest.board.devices[name]
        guest.stream(device.pmu, port=device.port, bdf=device.bdf, size=100, rate=rate * 10**6,
                     write=write, latency=1000)
    guest.stream("nvidia_ucf_pmu_1", size=100, rate=5 * 10**6)
    return guest


@pytest.fixture
def top(lab, guest):
    with contextlib.ExitStack() as stack:
        def start(command=TOP, **options):
            terminal = stack.enter_context(guest.terminal(command, **options))
            until(terminal, lambda screen: "MB/s" in line_of(screen, "nvme0"))
            return terminal
        yield start


def test_the_first_screen_takes_no_turns_and_d_splits_the_devices(top):
    terminal = top(FIRST_SCREEN, rows=40)
    screen = until(terminal, lambda screen: rates(screen, "nvme0+eth0") == pytest.approx(
        [100e6, 300e6], rel=0.1) and rates(screen, "nvme2") == pytest.approx([200e6, 0], rel=0.1)
        and "%" not in screen and "d devices" in screen)
    assert "socket 0 remote_memory" in screen
    terminal.keys("d")
    until(terminal, lambda screen: rates(screen, "eth0 0002:a1:00.0") == pytest.approx(
        [100e6, 0], rel=0.1))
    terminal.keys("d")
    terminal.wait_for("nvme0+eth0")
    terminal.keys("q")
    assert terminal.wait() == 0


def test_shows_the_traffic_sent_in_80_columns(top):
    expected = {"nvme0 0002:81:00.0": [0, 300e6], "eth0 0002:a1:00.0": [100e6, 0],
                "socket 0 rc 1": [100e6, 300e6], "socket 1 dram": [500e6, 0],
                "nvme2": [200e6, 0],
                "socket 0 dram": [0, 0], ">socket 0": [0, 400e6]}
    terminal = top(rows=30)
    screen = until(terminal, lambda screen: all(
        rates(screen, name) == pytest.approx(values, rel=0.1) for name, values in expected.items())
        and "q quit" in screen)
    assert in_order(screen, "SOCKETS", "MEMORY", "socket 1 dram", "socket 0 dram", "\nPCIE",
                    "socket 0 rc 1", "nvme0", "eth0", "socket 1 rc 1", "nvme2", "socket 0 rc 0")
    assert "▒" in line_of(screen, "nvme0") and "█" in line_of(screen, "eth0")
    assert line_of(screen, "socket 0 dram").endswith("_")
    # Two ports' bandwidths and latencies do not fit six counters; one port's do.
    assert re.search(r"\d%", line_of(screen, "eth0")) and "%" not in line_of(screen, "nvme2")
    assert "q quit" in screen.splitlines()[29]
    assert COLOUR.search(terminal.screen(escapes=True))
    # 1000 cycles at 1.25 GHz.
    until(terminal, lambda screen: re.search(r" (79|80)\d\.\d ns", line_of(screen, "nvme2")))
    terminal.keys("q")
    assert terminal.wait() == 0


def test_sorting(top):
    terminal = top(rows=40)
    terminal.keys("s")
    until(terminal, lambda screen: "by read" in screen
          and in_order(screen, "nvme2", "eth0", "nvme0"))
    terminal.keys("s")
    until(terminal, lambda screen: "by write" in screen
          and in_order(screen, "nvme0", "eth0", "nvme2"))
    terminal.keys("s", "s", "r")
    until(terminal, lambda screen: "by name, reversed" in screen
          and in_order(screen, "socket 1 rc 5", "socket 1 rc 0", "socket 0 rc 5", "socket 0 rc 0"))


def test_drilling_down_and_help(top):
    terminal = top()
    terminal.keys(*BY_NAME, "Enter")
    until(terminal, lambda screen: "socket 1" not in screen and "eth0" in screen)
    terminal.keys(*["Down"] * 7, "Enter")
    screen = until(terminal, lambda screen: "mmio_write" in screen and rates(screen, "dma_write")
                   == pytest.approx([300e6], rel=0.1))
    assert "nvme0 0002:81:00.0, on nvidia_pcie_pmu_0_rc_1, port 1" in screen
    assert "eth0" not in screen and "link 2%" in line_of(screen, "dma_write")
    terminal.keys("?")
    terminal.wait_for("reading a disk shows as PCIe writes")
    terminal.keys("Escape")
    terminal.wait_for("dma_read_latency")
    terminal.keys("Left", "Left")
    until(terminal, lambda screen: "socket 1 dram" in screen and ">  nvme0" in screen)


def test_pause_freezes_the_screen(top, guest):
    terminal = top()
    terminal.keys("p")
    terminal.wait_for("PAUSED")
    with guest.stream("nvidia_ucf_pmu_0", size=100, rate=10**6):
        before = terminal.screen()
        guest.output("sleep 1.5")
        assert terminal.screen() == before
        terminal.keys("Space")
        until(terminal, lambda screen: "MB/s" in line_of(screen, "socket 0 dram"))


def test_resizing_and_scrolling(top):
    terminal = top("cspmu top -I 3s --by device")
    terminal.keys(*BY_NAME, "p")
    terminal.resize(140, 50)
    screen = until(terminal, lambda screen: "q quit" in screen.splitlines()[-1]
                   and "LINK" in screen)
    assert "nvme3" in screen and "more below" not in screen
    for size in (20, 3), (1, 1), (30, 30):
        terminal.resize(*size)
    terminal.wait_for("needs 48x8")
    terminal.resize(48, 8)
    terminal.keys("End")
    screen = until(terminal, lambda screen: ">  other" in screen and "nvme3" in screen
                   and "q quit" in screen)
    assert screen.splitlines()[1].startswith("PCIE") and "more below" not in screen
    terminal.keys("C-c")
    assert terminal.wait() == 0


@pytest.mark.parametrize("command, ascii, colour", [
    (f"LC_ALL=C {TOP}", True, True),
    (f"NO_COLOR=1 {TOP}", False, False),
    (f"TERM=vt100 LC_ALL=C {TOP}", True, False),
    (f"{TOP} --ascii --no-color", True, False),
])
def test_plain_terminals(top, command, ascii, colour):
    terminal = top(command)
    screen = until(terminal, lambda screen: "q quit" in screen)
    assert screen.isascii() == ascii
    assert ("===" if ascii else "▒▒▒") in line_of(screen, "nvme0")
    assert bool(COLOUR.search(terminal.screen(escapes=True))) == colour


def test_a_device_s_name_stays_text(top, guest):
    guest.output(["ip", "link", "set", "eth1", "name", "\x1b[2J网"])
    try:
        top(columns=140, rows=40).wait_for("\\x1b[2J网 0005:44:00.0")
    finally:
        guest.output(["ip", "link", "set", "\x1b[2J网", "name", "eth1"])


def test_a_signal_restores_the_terminal(top, guest):
    terminal = top(f"before=$(stty -g); sh -c 'echo $$ >/tmp/pid; exec {TOP}' && "
                   '[ "$(stty -g)" = "$before" ]')
    guest.output("kill $(cat /tmp/pid)")
    assert terminal.wait() == 0
    assert "SOCKETS" not in terminal.screen()


def test_refusals(lab, guest):
    result = guest.run("cspmu top")
    assert result.status == 1 and "cspmu stat -I" in result.stderr
    for kind in "dumb", "no-such-terminal":
        with guest.terminal(f"TERM={kind} cspmu top") as terminal:
            assert terminal.wait() == 1
            assert "cannot draw" in terminal.screen()
    assert guest.run("cspmu top -I 0").status == guest.run("cspmu top --by src").status == 2


def test_ends_with_its_terminal(lab, guest):
    """The last on this guest."""
    with guest.terminal(f"echo $$ >/tmp/pid; exec {TOP}") as terminal:
        terminal.wait_for("q quit")
    guest.output("while [ -e /proc/$(cat /tmp/pid)/exe ]; do sleep 0.1; done", timeout=120)
    guest.close()


def test_grace_has_links_and_marks_what_is_unconfirmed(lab):
    guest = lab.boot("grace")
    guest.stream("nvidia_nvlink_c2c0_pmu_1", size=100, rate=2 * 10**6)
    guest.stream("nvidia_pcie_pmu_0", port=2, size=100, rate=10**6)
    with guest.terminal(f"{FIRST_SCREEN} --bandwidth", rows=30) as terminal:
        screen = until(terminal, lambda screen: rates(screen, "socket 1 c2c0")
                       == pytest.approx([200e6, 0], rel=0.1))
    assert in_order(screen, "DRAM", "MEMORY", "cpu_dram", "socket 1 c2c0", "see cspmu map")
    assert rates(screen, "socket 1 dram") == pytest.approx([200e6, 0], rel=0.1)
    assert "MB/s?" in line_of(screen, "socket 1 dram") and "MB/s<" in line_of(screen, "0 dram")
    assert "?" not in line_of(screen, "socket 1 c2c0")
    assert "MB/s?" in line_of(screen, "socket 0 PCIe")
    guest.output("echo 0002:00:00.0 0 2 inferred >/tmp/map")
    with guest.terminal(f"{TOP} --bandwidth --port-map /tmp/map", rows=30) as terminal:
        until(terminal, lambda screen: "   other" in screen
              and rates(screen, "nvme0 0002:01:00.0*") == pytest.approx([100e6, 0], rel=0.1))


def test_dram_and_links_are_shown_as_shares_of_capacity(lab):
    """The firmware rates DRAM at 360 GB/s, and the link to the GPU at 447 GB/s."""
    def share(screen, name):
        return float([*re.findall(r"(\d+)%", line_of(screen, name)), "nan"][0])

    guest = lab.boot("gh200")
    guest.stream("nvidia_nvlink_c2c0_pmu_0", size=4000, rate=45 * 10**6)
    with guest.terminal(f"{FIRST_SCREEN} --bandwidth") as terminal:
        screen = until(terminal, lambda screen: (
            share(screen, ">socket 0"), share(screen, "c2c0")) == (50, 40))
    assert "OF CAPACITY" in line_of(screen, "SOCKETS") and "%" not in line_of(screen, "cpu_dram")
    assert re.search("DRAM capacity is from the firmware.* more than a program can reach. q quit",
                     " ".join(screen.split()))
    with guest.terminal(f"{FIRST_SCREEN} --bandwidth --capacity 200GB/s") as terminal:
        until(terminal, lambda screen: share(screen, ">socket 0") == 90
              and "DRAM capacity is from --capacity" in screen)
