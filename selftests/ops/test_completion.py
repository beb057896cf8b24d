# SPDX-License-Identifier: GPL-2.0-only
"""The bash completion, called as bash calls it, and typed into a real shell."""

import os
import re
import shlex
import subprocess
import time

import pytest

COMMANDS = "list encode decode doctor stat map top export record report".split()


@pytest.fixture
def complete(top, build, tmp_path):
    def run(line):
        last = re.split(r"[ :=']", line)[-1]
        script = (f". {shlex.quote(str(top / 'contrib/cspmu.bash'))}; COMP_LINE=$1; "
                  'COMP_POINT=${#1}; _cspmu cspmu "$2"; printf "%s\\n" "${COMPREPLY[@]}"')
        result = subprocess.run(["bash", "-c", script, "bash", line, last], cwd=tmp_path,
                                env={**os.environ, "PATH": f"{build}:{os.environ['PATH']}"},
                                capture_output=True, text=True, check=True)
        assert result.stderr == ""
        return set(result.stdout.splitlines()) - {""}
    return run


def test_commands(complete):
    assert complete("cspmu ") >= set(COMMANDS)
    assert complete("cspmu help d") == {"decode", "doctor"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_offered_option_exists(complete, build, command, tmp_path):
    options = complete(f"cspmu {command} --")
    assert len(options) >= 3
    for option in options:
        # The last word ends the command before it does anything.
        said = subprocess.run([build / "cspmu", command, option, "--no-such", "--no-such"],
                              capture_output=True, text=True, cwd=tmp_path).stderr
        assert f"option {option}" not in said


@pytest.mark.parametrize("line, expected", [
    ("cspmu stat m", "mem mmio"),
    ("cspmu top ", "mem dma mmio link"),
    ("cspmu export d", "dma"),
    ("cspmu stat --js", "--json"),
    ("cspmu stat --csv --by ", "socket pmu port device src dst"),
    ("cspmu stat --by socket,d", "socket,device socket,dst"),
    ("cspmu stat --by=so", "socket"),
    ("cspmu top --by ", "device port pmu"),
    ("cspmu export --by de", "device"),
    ("cspmu stat -I ", ""),
    ("cspmu list --board ", "grace gh200 gb200 tegra410 vera ampere"),
    ("cspmu stat --board g", "grace gh200 gb200"),
    ("cspmu stat -o per", "perf.data"),
    ("cspmu list --board grace nvidia_scf_p", "nvidia_scf_pmu nvidia_scf_pmu_0 nvidia_scf_pmu_1"),
    ("cspmu encode --board grace nvidia_scf_1", "nvidia_scf_1/"),
    ("cspmu encode --board=tegra410 nvidia_pcie/rd_b", "nvidia_pcie/rd_bytes"),
    ("cspmu stat --board tegra410 -e nvidia_pcie/rd_bytes,src_rp",
     "nvidia_pcie/rd_bytes,src_rp_mask="),
    ("cspmu encode --board tegra410 nvidia_pcie/src_rp_mask=1,wr_b", "1,wr_bytes"),
    ("cspmu encode --board tegra410 '{nvidia_ucf/cycles/,nvidia_ucf/slc_h",
     "{nvidia_ucf/cycles/,nvidia_ucf/slc_hit_rd"),
    ("cspmu stat --board ampere -M dram", "dram_read dram_total dram_write"),
    ("cspmu report -s comm,srcf", "comm,srcfile"),
    ("cspmu report --hier", "--hierarchy"),
    ("cspmu report -i per", "perf.data"),
    ("cspmu doctor --root ", "folder"),
    ("cspmu stat -- cat per", "perf.data"),
    ("cspmu nonsense --", ""),
])
def test_line(complete, tmp_path, line, expected):
    (tmp_path / "perf.data").touch()
    (tmp_path / "folder").mkdir()
    assert complete(line) == set(expected.split())


def test_the_command_after_two_dashes(complete):
    assert "sleep" in complete("cspmu stat dma -- slee")


def test_tab_in_a_real_shell(top, build, tmp_path):
    def tmux(*words):
        return subprocess.check_output(["tmux", "-L", f"cspmu-{os.getpid()}", *words], text=True)

    (tmp_path / "rc").write_text(f"PATH={shlex.quote(str(build))}:$PATH HISTFILE=\n"
                                 f". {shlex.quote(str(top / 'contrib/cspmu.bash'))}\n")
    tmux("-f", "/dev/null", "new-session", "-d", "-x", "200", "bash", "--rcfile", tmp_path / "rc")
    try:
        tmux("send-keys", "cspmu enc\t--bo\tte\tnvidia_ucf_1\tmem_bytes_r\t,dst_loc_c\t1/", "Enter")
        deadline = time.monotonic() + 60
        while "CONFIG" not in (screen := tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.1)
        assert "cspmu encode --board tegra410 nvidia_ucf_1/mem_bytes_rd,dst_loc_cmem=1/" in screen
    finally:
        tmux("kill-server")
