# SPDX-License-Identifier: GPL-2.0-only
"""Copies of sysfs: other drivers, other PMUs, and damage."""

import os

import pytest
from encoder_support import DEVICES, Pmu, board_pmus, cspmu, write_sysfs

PCIE = "nvidia_pcie_pmu_0_rc_1"
GENERIC = {"format/event": "config:0-32", "format/filter": "config1:0-31",
           "format/filter2": "config2:0-31"}


def pcie(name=PCIE, **files):
    base = next(pmu for pmu in board_pmus("tegra410", additions=True) if pmu.name == PCIE)
    changes = {path.replace("__", "/"): text for path, text in files.items()}
    return Pmu(name, {**base.files, "identifier": "1030136b", "caps/socket": "0", **changes})


def encode(root, event):
    return cspmu("encode", "--json", "--sysfs", root, event)


def test_bits_come_from_sysfs_and_the_rules_follow_them(tmp_path):
    write_sysfs(tmp_path, [pcie(format__src_bdf="config2:32-39,48-55",
                                format__src_bdf_en="config:63")])
    assert encode(tmp_path, f"{PCIE}/wr_bytes,bdf=81:00.2/").encodings == [
        (PCIE, 1 << 63 | 1, 0, 0x81_0002_0000_0000)]
    assert "src_bdf_en" in encode(tmp_path, f"{PCIE}/src_bdf=1/").stderr
    assert "outside every field" in encode(tmp_path, f"{PCIE}/config1=0x100/").stderr


def test_kernels_driver_lacks_the_additions_and_we_say_what_to_write(tmp_path):
    write_sysfs(tmp_path, board_pmus("grace"))
    assert "nvidia_pcie_pmu_*" in encode(tmp_path, "nvidia_pcie/cycles/").stderr
    assert "the mask is root_port" in encode(tmp_path, "nvidia_pcie_pmu/src_rp_mask=1/").stderr
    assert encode(tmp_path, "nvidia_pcie_pmu_1/ports=2/").encodings == [
        ("nvidia_pcie_pmu_1", 0, 4, 0)]


@pytest.mark.parametrize("identifier, kind", [("2cf1036b", "Jetson"), ("2cf3036b", "not know")])
def test_identifier_outranks_the_name(tmp_path, identifier, kind):
    write_sysfs(tmp_path, [Pmu("nvidia_ucf_pmu_0", {**GENERIC, "identifier": identifier})])
    assert kind in cspmu("list", "--sysfs", tmp_path).stdout


def test_older_drivers_generic_fields_are_taken_as_they_are(tmp_path):
    write_sysfs(tmp_path, [Pmu("nvidia_uncore_pmu_3", {
        **GENERIC, "identifier": "1070036b", "events/cycles": "event=0x100000000"})])
    assert encode(tmp_path, "nvidia_uncore_pmu/cycles,filter2=0xff/").encodings == [
        ("nvidia_uncore_pmu_3", 1 << 32, 0, 0xff)]


def test_cycles_needs_a_cycle_counter_but_ext64_has_any_code(tmp_path):
    write_sysfs(tmp_path, [Pmu("arm_cspmu_mc_0", {**GENERIC, "identifier": "43b"}),
                           Pmu("arm_cspmu_mc_1", {"format/event": "config:0-63"})])
    for event in ("cycles", "event=0x100000000"):
        result = encode(tmp_path, f"arm_cspmu_mc_0/{event}/")
        assert result.status == 1 and "cycle counter" in result.stderr
    assert encode(tmp_path, "arm_cspmu_mc_1/event=0x100000001/").status == 0


def test_group_must_fit_the_counters_and_windows(tmp_path):
    target = board_pmus("tegra410")[12]
    target.files["caps/windows"] = "0"
    write_sysfs(tmp_path, [pcie(caps__counters="2"), target])
    assert encode(tmp_path, f"{{{PCIE}/r1/,{PCIE}/r2/,{PCIE}/cycles/}}").status == 0
    assert "2 event counters" in encode(tmp_path, f"{{{PCIE}/r1/,{PCIE}/r2/,{PCIE}/r3/}}").stderr
    assert "0 address windows" in encode(tmp_path, f"{{{target.name}/range=0+1M/}}").stderr


@pytest.mark.parametrize("shared", [True, False])
def test_identical_events_take_one_counter_only_if_the_driver_shares(tmp_path, shared):
    sharing = {"caps__shared_counters": "1"} if shared else {}
    write_sysfs(tmp_path, [pcie(caps__counters="2", **sharing)])

    def fits(*members):
        group = ",".join(f"{PCIE}/{terms}/" for terms in members)
        return encode(tmp_path, f"{{{group}}}").status == 0

    assert fits("rd_req", "wr_req", "event=2") == shared
    # A mask that is left out is programmed as all ones.
    assert fits("rd_req", "wr_req", "rd_req,ports=0-7") == shared
    assert fits("bdf=1:0.0,rd_req", "wr_req", "rd_req") == shared
    assert fits("cycles", "rd_req", "cycles") == shared
    assert not fits("rd_req", "wr_req", "rd_req,ports=0")


def test_later_words_are_shown_where_a_pmu_has_them(tmp_path):
    spe = Pmu("spe", {"format/a": "config3:4-7", "format/b": "config4:1"})
    write_sysfs(tmp_path, [pcie(), spe])
    first, second = encode(tmp_path, f"spe/a=5,b/,{PCIE}//").objects
    assert (first["config3"], first["config4"], first["event"]) == ("0x50", "0x2", "spe/a=0x5,b/")
    assert "config3" not in second


def test_a_field_outranks_the_shorthand_of_its_name(tmp_path):
    write_sysfs(tmp_path, [Pmu("hisi_pcie0_core0", {"format/bdf": "config2:16-31"})])
    assert encode(tmp_path, "hisi_pcie0_core0/bdf=0x3900/").encodings == [
        ("hisi_pcie0_core0", 0, 0, 0x39000000)]


def test_decode_names_an_event_only_if_it_is_that_event(tmp_path):
    write_sysfs(tmp_path, [Pmu("core", {
        "format/event": "config:0-7", "format/umask": "config:8-15", "format/edge": "config:18",
        "format/ldlat": "config1:0-15", "format/offcore": "config1:0-63",
        "format/period": "config2:0-3", "events/cpu-cycles": "event=0x3c",
        "events/cyc": "event=0x3c", "events/cyc.unit": "x", "events/bus": "event=0x3c,umask=1"})])
    lines = "core 0x4003c\ncore 0x13c\ncore 0x23c\ncore 0 0x10001\ncore 0 0 5\ncore 0\n"
    assert cspmu("decode", "--sysfs", tmp_path, "-", stdin=lines).stdout.split() == [
        "core/cyc,edge/", "core/bus/", "core/event=0x3c,umask=0x2/", "core/offcore=0x10001/",
        "core/config2=0x5/", "core//"]


def test_copy_that_went_through_windows_reads_the_same(tmp_path):
    pmu = pcie(type="9")
    pmu.files = {name: f"\ufeff{text}\r" for name, text in pmu.files.items()}
    result = encode(write_sysfs(tmp_path, [pmu]), "nvidia_pcie/wr_req,ports=1/")
    assert result.encodings == [(PCIE, 3, 2, 0)] and result.objects[0]["type"] == 9


def test_list_shows_caps_and_keeps_foreign_text_as_text(tmp_path):
    write_sysfs(tmp_path, [pcie(caps__width="32", caps__socket="3"),
                           Pmu('a"\x1b[2J', {"caps/x": "\x1b\\"})])
    other, ours = cspmu("list", "--all", "--json", "--sysfs", tmp_path).objects
    assert (ours["caps"], ours["socket"]) == ({"socket": "3", "width": "32"}, 3)
    assert (other["pmu"], other["caps"]) == ('a"\x1b[2J', {"x": "\x1b\\"})
    assert "\x1b" not in cspmu("list", "--all", "--sysfs", tmp_path).stdout
    assert len(cspmu("list", "--json", "--sysfs", tmp_path).objects) == 1


@pytest.mark.parametrize("file, content", [
    *((file, content) for file in ("type", "identifier", "alias", "caps/socket",
                                   "format/src_rp_mask", "events/rd_bytes")
      for content in (b"", b"$junk\n", b"1\0\n")),
    ("type", b"-1"), ("type", b"4294967296"), ("type", b"12 13"), ("type", b"1" * 5000),
    ("type", "missing"), ("type", "fifo"), ("identifier", b"100000000"), ("format", "missing"),
    ("format/src_rp_mask", b"config1:7-0"), ("format/src_rp_mask", b"config1:0-64"),
    ("format/src_rp_mask", b"config9:0-7"), ("format/src_rp_mask", b"config1:"),
    ("format/src_rp_mask", b"config1:0-7,"), ("format/src_rp_mask", b"config1:0-\xff7"),
    ("format/src_rp_mask", "folder"), ("format/src_rp_mask", "loop"),
    ("events/rd_bytes", b"event=0x"), ("events/rd_bytes", b"event=0x200000000"),
    ("events/rd_bytes", b"nofield=1"), ("events/rd_bytes", b"rd_bytes"),
    ("events/rd_bytes", "dangling"),
], ids=lambda value: ascii(value)[:24])
def test_damaged_file_is_named_and_spoils_no_other_pmu(tmp_path, file, content):
    write_sysfs(tmp_path, [pcie(), pcie("nvidia_pcie_pmu_0_rc_2", alias="nvidia_pcie_2")])
    path = tmp_path / DEVICES / PCIE / file
    path.rename(tmp_path / "original")
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        {"missing": lambda: None, "fifo": lambda: os.mkfifo(path), "folder": path.mkdir,
         "loop": lambda: path.symlink_to(path.name),
         "dangling": lambda: path.symlink_to("nothing")}[content]()
    result = encode(tmp_path, "nvidia_pcie/rd_bytes,src_rp_mask=1/")
    assert (result.status, result.stdout) == (1, "") and str(path) in result.stderr
    result = cspmu("list", "--json", "--sysfs", tmp_path)
    assert result.status == 1 and str(path) in result.stderr
    assert [pmu["pmu"] for pmu in result.objects] == ["nvidia_pcie_pmu_0_rc_2"]
    assert encode(tmp_path, "nvidia_pcie_pmu_0_rc_2/rd_bytes/").status == 0


def test_stray_file_among_the_pmus_is_no_obstacle(tmp_path):
    (write_sysfs(tmp_path, [pcie()]) / DEVICES / "notes.txt").write_text("copied on Monday\n")
    assert encode(tmp_path, "wr_req").encodings == [(PCIE, 3, 0, 0)]
    assert cspmu("list", "--sysfs", tmp_path).status == 0


def test_folder_that_is_no_copy_of_sys_is_named(tmp_path):
    result = cspmu("list", "--sysfs", tmp_path)
    assert result.status == 1 and f"{tmp_path}/{DEVICES}" in result.stderr


def test_absence_of_pmus_is_said(tmp_path):
    write_sysfs(tmp_path, [])
    for result in (cspmu("list", "--sysfs", tmp_path), encode(tmp_path, "nvidia_pcie/rd_bytes/")):
        assert result.status == 1 and "no CoreSight PMU" in result.stderr
