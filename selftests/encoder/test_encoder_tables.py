# SPDX-License-Identifier: GPL-2.0-only
"""Agreement with the recorded behaviour of perf 7.3 and with the kernel driver's sysfs."""

import subprocess

import pytest
from encoder_support import BOARDS, board_pmus, cspmu, encode_each, table, write_sysfs


@pytest.mark.parametrize("where", ["offline", "our sysfs", "the kernel's sysfs"])
@pytest.mark.parametrize("board", BOARDS)
def test_agrees_with_every_recorded_encoding(board, where, tmp_path):
    rows = [row for row in table("encodings.tsv") if row["board"] == board]
    source = ["--board", board]
    if where != "offline":
        source = ["--sysfs", write_sysfs(tmp_path, board_pmus(board, where == "our sysfs"))]
    else:
        # That was refused by a machine of two sockets. A board stands for those of four too.
        rows = [row for row in rows if not row["event"].startswith("nvidia_pcie_pmu_2/")]
    assert len(rows) >= 10
    for row, answer in zip(rows, encode_each([row["event"] for row in rows], *source)):
        expected = [(pmu, row["config"], row["config1"], row["config2"])
                    for pmu in row["pmus"].split(",") if row["outcome"] == "ok"]
        assert [(item["pmu"], item["config"], item["config1"], item["config2"])
                for item in answer.objects] == expected, row["event"]


@pytest.mark.parametrize("board", BOARDS)
def test_offline_board_has_exactly_the_drivers_files(board):
    listed = {}
    for pmu in cspmu("list", "--json", "--board", board).objects:
        assert pmu["type"] is None
        assert all(item["help"] for item in [pmu, *pmu["fields"], *pmu["events"]])
        listed[pmu["pmu"]] = {"alias": pmu["alias"],
                              **{f"format/{item['name']}": item["bits"] for item in pmu["fields"]},
                              **{f"events/{item['name']}": item["terms"] for item in pmu["events"]}}
    assert listed == {pmu.name: pmu.files for pmu in board_pmus(board, additions=True)}


@pytest.mark.parametrize("board", BOARDS)
def test_every_named_event_has_its_code_and_decodes_to_its_name(board):
    cases = [(pmu.name, name, int(terms.removeprefix("event="), 16))
             for pmu in board_pmus(board) for name, terms in pmu.events.items()]
    named = [f"{pmu}/{name}/" for pmu, name, _ in cases]
    assert [answer.encodings for answer in encode_each(named, "--board", board)] == [
        [(pmu, code, 0, 0)] for pmu, _, code in cases]
    numbers = "".join(f"{pmu} {code:#x}\n" for pmu, _, code in cases)
    assert cspmu("decode", "--board", board, "-", stdin=numbers).stdout.splitlines() == named


def test_committed_reference_is_current(top, build):
    made = subprocess.check_output([build / "make-reference"], text=True)
    assert (top / "Documentation/reference/pmus.rst").read_text() == made, "run: make reference"
    for row in (row for board in BOARDS for row in table(f"abi/{board}.tsv")):
        assert f"``{row['file'].split('/')[1]}``" in made
