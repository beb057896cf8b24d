# SPDX-License-Identifier: GPL-2.0-only
"""The commands as users meet them: output formats, standard input and exit statuses."""

import os
import shutil
import subprocess

import pytest
from encoder_support import FIRST_TYPE, board_pmus, cspmu, write_sysfs

BOARD = ("--board", "tegra410")
PCIE = "nvidia_pcie_pmu_0_rc_1"
LINES = f"{PCIE}/wr_bytes/\n\n# a comment\n{PCIE}/rd_req,ports=1/\n"


@pytest.fixture(scope="module")
def sysfs(tmp_path_factory):
    return write_sysfs(tmp_path_factory.mktemp("sys"), board_pmus("tegra410", additions=True))


def test_table_shows_words_and_the_plain_string(sysfs):
    assert [line.split() for line in cspmu("encode", "--sysfs", sysfs,
                                           f"{PCIE}/wr_req,ports=0-1,dst_rem/").stdout.splitlines()
            ] == [["PMU", "TYPE", "CONFIG", "CONFIG1", "CONFIG2", "EVENT"],
                  [PCIE, str(FIRST_TYPE + 1), "0x3", "0x3", "0x10",
                   f"{PCIE}/wr_req,src_rp_mask=0x3,dst_rem/"]]


def test_type_is_a_number_or_null_offline(sysfs):
    assert cspmu("encode", "--json", "--sysfs", sysfs, f"{PCIE}//").objects[0]["type"] == 50001
    assert cspmu("encode", f"{PCIE}//", "--json", *BOARD).objects[0]["type"] is None


def test_initialisers_compile_to_the_attributes(sysfs, tmp_path):
    text = cspmu("encode", "--c", "--sysfs", sysfs, f"{PCIE}/cycles,name=a*/D",
                 "nvidia_pcie_tgt_0/range=1G+1G,name=b??/").stdout
    (tmp_path / "a.c").write_text(
        "#include <linux/perf_event.h>\n#include <stdio.h>\n"
        f"struct perf_event_attr a[] = {{ {text} }};\n"
        "int main(void) { for (int i = 0; i < 2; i++)\n"
        'printf("%u %llx %llx %llx %d\\n", a[i].type, a[i].config, a[i].config1, a[i].config2,'
        " a[i].pinned); }\n")
    subprocess.run(["gcc", "-std=c11", "a.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out"], text=True).splitlines() == [
        "50001 100000000 0 0 1", "50012 800 40000000 ffffffffc0000000 0"]


@pytest.mark.parametrize("saved", [
    LINES.encode(), LINES.rstrip().encode(), LINES.replace("\n", "\r").encode(),
    LINES.replace("\n", " \r\n").encode("utf-8-sig"), f"\ufeff# first\n{LINES}".encode(),
    LINES.replace("\n", "\r\n").encode("utf-16"),
    f"\ufeff{LINES}".replace(",", ",\u00a0").encode("utf-16-be")],
    ids=["LF", "unended", "CR", "BOM and CRLF", "BOM and comment", "UTF-16", "UTF-16BE"])
def test_reads_lines_however_they_were_saved(saved):
    result = cspmu("encode", "--json", *BOARD, "-", stdin=saved)
    assert (result.status, result.stderr) == (0, "")
    assert result.encodings == [(PCIE, 1, 0, 0), (PCIE, 2, 2, 0)]


@pytest.mark.parametrize("bad, cause", [
    (b"nvidia_ucf/oops/", "oops"), (b"x" * 200000, "64 KiB"), (b"nvidia_ucf//\0x", "NUL"),
    (b"\x93nvidia_ucf//\x94", "typographic quote")], ids=["name", "long", "nul", "cp1252"])
def test_bad_line_is_named_and_the_rest_are_encoded(bad, cause):
    result = cspmu("encode", "--json", *BOARD, "-",
                   stdin=b"%b/r1/\r\n%b\r\n%b/r2/\r\n" % (PCIE.encode(), bad, PCIE.encode()))
    assert result.status == 1
    assert result.encodings == [(PCIE, 1, 0, 0), (PCIE, 2, 0, 0)]
    assert result.stderr.startswith("cspmu: line 2: ") and cause in result.stderr
    assert result.stderr.count("cspmu:") == 1


def test_empty_input_is_pointed_out():
    result = cspmu("encode", *BOARD, "-", stdin="# nothing\n")
    assert (result.status, result.stdout) == (0, "") and "no event" in result.stderr


def test_endless_line_is_given_up(build):
    with open("/dev/zero") as zero:
        done = subprocess.run([build / "cspmu", "encode", *BOARD, "-"], stdin=zero,
                              capture_output=True, text=True, timeout=300)
    assert done.returncode == 1 and "64 KiB" in done.stderr


def test_answers_each_line_before_the_next(build):
    with subprocess.Popen([build / "cspmu", "encode", "--perf", *BOARD, "-"], text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(f"{PCIE}/r1/\n")
        assert process.stdout.readline() == f"{PCIE}/wr_bytes/\n"


@pytest.mark.parametrize("args", [
    [PCIE, "0x2", "0x1810000", "1"], ["50001", "2", "0x1810000", "0x1"],
    ["config2 = 1,", "CONFIG=2", "type=0xc351", "config1=0x1810000"],
    ["nvidia_pcie_1/config=2,config1=0x1810000,config2=1/"]])
def test_decodes(sysfs, args):
    result = cspmu("decode", "--sysfs", sysfs, *args)
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout == f"{PCIE}/rd_req,src_bdf=0x8100,src_bdf_en,dst_loc_cmem/\n"


def test_decode_keeps_and_names_bits_outside_every_field():
    result = cspmu("decode", *BOARD, PCIE, "1", "0x2000003")
    assert result.stdout == f"{PCIE}/wr_bytes,src_rp_mask=0x3,config1=0x2000000/\n"
    assert "warning" in result.stderr and "0x2000000 outside" in result.stderr


@pytest.mark.parametrize("args, cause", [
    ([PCIE], "then config"), ([PCIE, "--", "-1"], "negative"), ([PCIE, "zz"], "zz"),
    (["7", "1"], "type 7"), (["4294967296", "1"], "32-bit"), ([PCIE, "1", "config=1"], "twice"),
    ([PCIE, *"123456"], "config4"), (["nvidia_pcei", "1"], "did you mean nvidia_pcie")])
def test_decode_refuses(sysfs, args, cause):
    result = cspmu("decode", "--sysfs", sysfs, *args)
    assert (result.status, result.stdout) == (1, "") and cause in result.stderr


def test_list_describes_each_kind_once():
    lines = [line.split(None, 3) for line in cspmu("list", *BOARD).stdout.splitlines()]
    assert sum(line[0].startswith("nvidia_") for line in lines if line) == 26
    assert [line[:3] for line in lines if line[:1] == ["src_bdf"]] == [
        ["src_bdf", "config1:8-23", "0-0xffff"]]


def test_list_takes_patterns():
    result = cspmu("list", "--json", *BOARD, "nvidia_ucf", "nvidia_pcie_103")
    assert [(pmu["pmu"], pmu["socket"], pmu["root_complex"]) for pmu in result.objects] == [
        ("nvidia_pcie_pmu_1_rc_3", 1, 3), ("nvidia_ucf_pmu_0", 0, None),
        ("nvidia_ucf_pmu_1", 1, None)]


@pytest.mark.parametrize("args, cause", [
    ([], "Usage"), (["lsit"], "lsit"), (["encode"], "nothing to encode"),
    (["encode", "--bored", "x"], "--bored"), (["list", "-xa"], "-x"),
    (["list", "--board"], "value must follow --board"), (["list", "--board", "x"], "tegra410"),
    (["encode", "--json", "--c", "x"], "only one"), (["list", *BOARD, "--sysfs", "/"], "give one")])
def test_wrong_usage_is_status_2(args, cause):
    result = cspmu(*args)
    assert (result.status, result.stdout) == (2, "") and cause in result.stderr


@pytest.mark.parametrize("command", ["list", "encode", "decode"])
def test_help_and_manual_name_every_option(command, build):
    assert f"\n  {command} " in cspmu("--help").stdout
    text = cspmu(command, "--help").stdout
    assert text == cspmu("help", command).stdout and "--sysfs" in text
    manual = (build / f"man/cspmu-{command}.1").read_text().replace("\\-", "-")
    assert all(word in manual for word in text.split() if word.startswith("--"))


def test_full_disk_is_a_failure(build):
    with open("/dev/full", "w") as full:
        done = subprocess.run([build / "cspmu", "list", *BOARD], stdout=full, text=True,
                              stderr=subprocess.PIPE)
    assert done.returncode == 1 and "cannot write" in done.stderr


def test_report_is_found_beside_cspmu_then_in_path(build, tmp_path):
    def report():
        return subprocess.run([tmp_path / "bin/cspmu", "report", "-i", "a b"], text=True,
                              capture_output=True, env={**os.environ, "PATH": f"{tmp_path}/path"})

    for folder in ("bin", "path"):
        (tmp_path / folder).mkdir()
    shutil.copy(build / "cspmu", tmp_path / "bin")
    assert report().returncode == 1 and "package cspmu-report" in report().stderr
    for folder in ("path", "bin"):
        (tmp_path / folder / "cspmu-report").write_text(f'#!/bin/sh\necho {folder} "$2"; exit 7\n')
        (tmp_path / folder / "cspmu-report").chmod(0o755)
        assert (report().returncode, report().stdout) == (7, f"{folder} a b\n")
