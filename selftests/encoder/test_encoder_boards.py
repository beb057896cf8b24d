# SPDX-License-Identifier: GPL-2.0-only
"""Offline boards: what they list, what else they accept, and their hints."""

import pytest
from encoder_support import BOARDS, board_pmus, cspmu, encode_each

GRACE = ["cnvlink", "nvlink_c2c0", "nvlink_c2c1", "pcie", "scf"]
# From the drivers of these PMUs in Linux 7.3, with GPUs on the C2C link.
READS_IN = {"cycles": 0, "in_rd_cum_outs": 1, "in_rd_req": 2}
READS_OUT = {"out_rd_cum_outs": 5, "out_rd_req": 6}
LATENCY = {
    "nvidia_cmem_latency_pmu": {"cycles": 0, "rd_req": 1, "rd_cum_outs": 2},
    "nvidia_nvclink_pmu": {**READS_IN, **READS_OUT},
    "nvidia_nvdlink_pmu": READS_IN,
    "nvidia_nvlink_c2c_pmu": {**READS_IN, **READS_OUT, "in_wr_cum_outs": 3, "in_wr_req": 4,
                              "out_wr_cum_outs": 7, "out_wr_req": 8},
}


def encode(board, event):
    return cspmu("encode", "--json", "--board", board, event)


def matched(board, pattern):
    return {pmu for pmu, *_ in encode(board, f"{pattern}/config=0/").encodings}


@pytest.mark.parametrize("board", BOARDS)
def test_a_chip_s_own_board_matches_only_its_usual_pmus(board):
    usual = {pmu.name for pmu in board_pmus(board)}
    assert matched(board, "*") == usual
    assert {pmu for pmu, *_ in encode(board, "cycles").encodings} == usual


@pytest.mark.parametrize("board, sockets", [("gh200", 1), ("GB200", 2)])
def test_grace_products_have_their_sockets(board, sockets):
    assert matched(board, "*") == {f"nvidia_{kind}_pmu_{socket}"
                                   for kind in GRACE for socket in range(sockets)}


def test_vera_is_tegra410_with_its_latency_pmus():
    assert matched("vera", "*") == matched("tegra410", "*") | {
        f"{kind}_{socket}" for kind in LATENCY for socket in (0, 1)}
    assert "dram_read_latency" in cspmu("stat", "mem", "--board", "vera", "--explain").stdout


@pytest.mark.parametrize("board", ["tegra410", "vera"])
def test_latency_pmus_have_their_events(board):
    cases = [(f"{kind}_1", name, code) for kind, events in LATENCY.items()
             for name, code in events.items()]
    answers = encode_each([f"{pmu}/{name}/" for pmu, name, _ in cases], "--board", board)
    assert [answer.encodings for answer in answers] == [
        [(pmu, code, 0, 0)] for pmu, _, code in cases]
    assert encode(board, "nvidia_nvlink_c2c_pmu_0/in_rd_req,gpu_mask=2/").encodings == [
        ("nvidia_nvlink_c2c_pmu_0", 2, 2, 0)]


@pytest.mark.parametrize("board, name, pmu, terms, words", [
    ("grace", "nvidia_scf_pmu_3", "nvidia_scf_pmu_3", "cmem_rd_data", (0x1a5, 0)),
    ("grace", "nvidia_pcie_2", "nvidia_pcie_pmu_2", "wr_bytes_loc,root_port=0x3", (2, 3)),
    ("gh200", "nvidia_cnvlink_pmu_3", "nvidia_cnvlink_pmu_3", "rd_bytes_rem", (1, 0)),
    ("ampere", "ampere_mcu_pmu_31", "ampere_mcu_pmu_31", "act_sent", (1, 0)),
    ("tegra410", "nvidia_cmem_latency_pmu_0", "nvidia_cmem_latency_pmu_0", "rd_req", (1, 0)),
])
def test_every_command_takes_any_pmu_of_a_real_machine(board, name, pmu, terms, words):
    assert encode(board, f"{name}/{terms}/").encodings == [(pmu, *words, 0)]
    assert cspmu("decode", "--board", board, name, *map(hex, words)).stdout == f"{pmu}/{terms}/\n"
    assert [item["pmu"] for item in cspmu("list", "--json", "--board", board, name, pmu).objects
            ] == [pmu]
    explained = cspmu("stat", "--board", board, "--explain", "-e", f"{name}/{terms}/")
    assert explained.status == 0 and f"{pmu}/{terms}/" in explained.stdout


@pytest.mark.parametrize("board, event, hint", [
    ("grace", "nvidia_scf_pmu_4/cycles/", "nvidia_scf_pmu_2 to nvidia_scf_pmu_3 are found only"),
    ("ampere", "ampere_mcu_pmu_32/cycles/", "to ampere_mcu_pmu_31"),
    ("tegra410", "nvidia_cmem_latency_pmu/rd_req/", "nvidia_cmem_latency_pmu_0 to"),
    ("grace", "nvidia_nvclink_pmu_0/cycles/", "Tegra410"),
    ("grace", "duration_time,nvidia_scf_pmu_0/cycles/", "perf measures that time itself"),
    ("gh200", "nvidia_scf_pmu_0/cmem_wr_outstanding/", "withdrew"),
    ("grace", "nvidia_*/event=OCU_2_gmem_rd_data/", "withdrew"),
    ("grace", "socket_1_dl_access", "withdrew"),
])
def test_hint_names_the_cause(board, event, hint):
    result = encode(board, event)
    assert (result.status, result.stdout) == (1, "")
    assert hint in result.stderr and "did you mean" not in result.stderr


def test_grace_s_writes_are_described_as_bytes():
    events = cspmu("list", "--json", "--board", "gh200", "nvidia_scf").objects[0]["events"]
    helps = [event["help"] for event in events if event["name"].endswith("_wr_data")]
    assert len(helps) == 6 and all(text.startswith("bytes") for text in helps)
