# SPDX-License-Identifier: GPL-2.0-only
"""Under the arm_cspmu of Linux 6.12, which distributions ship."""

import pytest
from encoder_support import Pmu, board_pmus, cspmu, write_sysfs

PCIE = "nvidia_pcie_pmu_0"
C2C = "nvidia_nvlink_c2c0_pmu_0"
SCF = "nvidia_scf_pmu_0"


def old_grace():
    """It has no port field on C2C, and more events."""
    pmus = [pmu for pmu in board_pmus("grace") if pmu.name.endswith("_0")]
    for pmu in pmus:
        pmu.files.pop("format/port", None)
        if pmu.name == SCF:
            pmu.files["events/cmem_dl_rsp"] = "event=0x1a8"
    return pmus


def encode(root, event):
    return cspmu("encode", "--json", "--sysfs", root, event)


def test_a_field_is_offered_only_if_the_driver_has_it(tmp_path):
    write_sysfs(tmp_path, old_grace())
    assert "port" not in cspmu("list", "--sysfs", tmp_path, C2C).stdout
    for terms in "port=1", "ports=0":
        result = encode(tmp_path, f"{C2C}/{terms}/")
        assert result.status == 1 and "the running driver does not publish" in result.stderr
    assert encode(tmp_path, f"{C2C}/config1=1/").status == 1
    assert encode(tmp_path, f"{C2C}/wr_bytes_loc/").encodings == [(C2C, 2, 0, 0)]


@pytest.mark.parametrize("witness", [C2C, SCF])
def test_a_mask_that_is_left_out_selects_every_port(tmp_path, witness):
    cnvlink = "nvidia_cnvlink_pmu_0"
    write_sysfs(tmp_path, [pmu for pmu in old_grace() if pmu.name in (PCIE, cnvlink, witness)])
    result = encode(tmp_path, f"{PCIE}/wr_bytes_loc/,{cnvlink}/wr_bytes_loc/,{PCIE}/ports=1/,"
                              f"{PCIE}/cycles/")
    assert result.encodings == [(PCIE, 2, 0x3ff, 0), (cnvlink, 2, 0xf, 0), (PCIE, 0, 2, 0),
                                (PCIE, 1 << 32, 0, 0)]
    assert result.objects[0]["event"] == f"{PCIE}/wr_bytes_loc,root_port=0x3ff/"
    assert "root_port=0x3ff is added" in result.stderr


def test_a_withdrawn_event_is_taken_with_a_warning(tmp_path):
    result = encode(write_sysfs(tmp_path, old_grace()), f"{SCF}/cmem_dl_rsp/")
    assert result.encodings == [(SCF, 0x1a8, 0, 0)] and "withdrew" in result.stderr


def test_tegra410_under_grace_s_names_counts_only_cycles(tmp_path):
    """Grace's wr_bytes_loc has the code of Tegra410's rd_req."""
    files = next(pmu.files for pmu in old_grace() if pmu.name == PCIE)
    write_sysfs(tmp_path, [Pmu(PCIE, {**files, "identifier": "1030136b"})])
    for terms in "wr_bytes_loc,root_port=1", "wr_bytes", "event=1":
        result = encode(tmp_path, f"{PCIE}/{terms}/")
        assert result.status == 1 and "mistakes this nvidia_pcie_pmu of NVIDIA Tegra410" in (
            result.stderr)
    assert encode(tmp_path, f"{PCIE}/cycles/").encodings == [(PCIE, 1 << 32, 0, 0)]
    listing = cspmu("list", "--sysfs", tmp_path).stdout
    assert "wrong for it" in listing and "root_port" not in listing
