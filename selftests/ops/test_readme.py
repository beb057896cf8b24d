# SPDX-License-Identifier: GPL-2.0-only
"""The README's commands, as typed and in order, by an ordinary user on each chip."""

import contextlib
import re
import shlex
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
README = (TOP / "README.md").read_text()
# A board for each chip, and the names of its PMUs that see DRAM traffic.
CHIPS = {"Grace": ("gh200", "nvidia_scf"), "Tegra410": ("tegra410", "nvidia_ucf"),
         "AmpereOne": ("ampere", "ampere_mcu")}
# These need a build machine, and not a server. make check-packages types the last.
MAKE = ["make demo", "make check", "sudo make install"]
# The guest has no sudo. A line that starts with it gets root's shell, and any other the user's.
SUDO = 'sudo() { "$@"; }; '


def commands():
    """Each line to type, with the output that the README shows for it, or None."""
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```$", README, re.M | re.S):
        if kind == "console":
            yield from re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.M)
        elif kind:
            yield from ((line, None) for line in block.splitlines())


def typed(line):
    return " ".join(shlex.split(line, comments=True))


def is_for(chip, line):
    named = re.findall("|".join(CHIPS), line.partition("#")[2].partition(":")[0])
    return chip in named or not named


def test_its_make_commands_are_those_that_other_checks_run():
    assert [typed(line) for line, _ in commands() if "make" in typed(line).split()] == MAKE


def test_its_links_lead_somewhere():
    links = re.findall(r"\]\(([^)#]+)", README)
    assert "CHANGELOG.md" in links
    assert [link for link in links if not (TOP / link).exists()] == []


def type_in(guest, line):
    """Run a line, which must succeed, and give its standard output and error."""
    script, user = f"cd /home/user; {SUDO}{line}", not line.startswith("sudo ")
    if "q quits" not in line:
        result = guest.run(script, user=user)
        assert result.status == 0, f"{line}\n{result.stdout}{result.stderr}"
        return result.stdout, result.stderr
    with guest.terminal(script, user=user) as terminal:
        screen = terminal.wait_for("MB/s")
        terminal.keys("q")
        assert terminal.wait() == 0
    return screen, ""


@pytest.mark.parametrize("chip", CHIPS)
def test_every_command_works_and_shows_the_traffic(lab, chip):
    board, memory = CHIPS[chip]
    guest = lab.boot(board)
    lines = [(line, shown) for line, shown in commands()
             if typed(line) not in MAKE and is_for(chip, line)]
    assert sum(memory in line for line, _ in lines) == 1
    with contextlib.ExitStack() as streams:
        dram = next(pmu.name for pmu in guest.board.pmus if pmu.name.startswith(memory))
        streams.enter_context(guest.stream(dram, rate=10**6))
        if disk := guest.board.devices.get("nvme0"):
            for port in {disk.port, 1}:
                streams.enter_context(guest.stream(disk.pmu, port=port, bdf=disk.bdf, rate=10**6))
        for line, shown in lines:
            stdout, stderr = type_in(guest, line)
            if shown is not None:
                assert (stdout, stderr) == (shown, "")
            elif "perf stat" in line:
                assert re.search(r"^ *[1-9][\d,]* +(nvidia|ampere)_", stderr, re.M), stderr
            elif re.search("cspmu stat|--peak", line):
                assert re.search(r"[1-9][\d.]* +MB/s", stdout + stderr), stdout + stderr
    guest.close()
