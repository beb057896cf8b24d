# SPDX-License-Identifier: GPL-2.0-only
"""What is taken beyond perf's syntax, what is refused and how, and the warnings."""

import pytest
from encoder_support import cspmu

PCIE = "nvidia_pcie_pmu_0_rc_1"
TARGET = "nvidia_pcie_tgt_pmu_0_rc_1"
UCF = "nvidia_ucf_pmu_0"
GRACE = "nvidia_pcie_pmu_0"
MCU = "ampere_mcu_pmu_0"
ONES = 2**64 - 1


def encode(event, *options):
    board = "ampere" if MCU in event else "grace" if f"{GRACE}/" in event else "tegra410"
    return cspmu("encode", "--board", board, *(options or ["--json"]), "--", event)


@pytest.mark.parametrize("pmu, terms, words, plain", [
    (PCIE, "rd_req,bdf=81:00.0", (2, 0x1810000, 0), "rd_req,src_bdf=0x8100,src_bdf_en"),
    (PCIE, "bdf=27:01.1", (0, 0x1270900, 0), "rd_bytes,src_bdf=0x2709,src_bdf_en"),
    (PCIE, "BDF = Ff:1F.7,src_bdf_en", (0, 0x1ffff00, 0), "rd_bytes,src_bdf=0xffff,src_bdf_en"),
    (PCIE, "bdf=00:00.0", (0, 0x1000000, 0), "rd_bytes,src_bdf_en"),
    (PCIE, "ports=0-2+5", (0, 0x27, 0), "rd_bytes,src_rp_mask=0x27"),
    (PCIE, "ports = 7 + 0 - 1", (0, 0x83, 0), "rd_bytes,src_rp_mask=0x83"),
    (GRACE, "ports=9", (0, 0x200, 0), "rd_bytes_loc,root_port=0x200"),
    (GRACE, "src_rp_mask=3", (0, 3, 0), "rd_bytes_loc,root_port=0x3"),
    (TARGET, "wr_req,ports=0+7", (0x81 << 3 | 3, 0, 0), "wr_req,dst_rp_mask=0x81"),
    (PCIE, "event=wr_req", (3, 0, 0), "wr_req"),
    (PCIE, "r1f", (0x1f, 0, 0), "event=0x1f"),
    (PCIE, 'wr_req,name="a,b"', (3, 0, 0), "wr_req,name='a,b'"),
    (PCIE, "name='12'", (0, 0, 0), "rd_bytes,name='12'"),
])
def test_gives_words_and_a_plain_string(pmu, terms, words, plain):
    result = encode(f"{pmu}/{terms}/")
    assert result.encodings == [(pmu, *words)]
    assert (result.objects[0]["event"], result.stderr) == (f"{pmu}/{plain}/", "")


@pytest.mark.parametrize("text, base, size", [
    ("0x4000000000+16M", 0x4000000000, 16 << 20),
    ("0X4000000000 + 16 MiB", 0x4000000000, 16 << 20),
    ("0x4000000000+0x1000000", 0x4000000000, 16 << 20),
    ("4000000000-4000ffffff", 0x4000000000, 16 << 20),
    ("0x4000000000-0x4000FFFFFF", 0x4000000000, 16 << 20),
    ("256g+4kb", 256 << 30, 4096),
    ("0+1", 0, 1),
    ("0x600000000000+4096", 0x600000000000, 4096),
    ("0x4e+2", 0x4e, 2),
    ("4EiB+1E", 4 << 60, 1 << 60),
    ("0x8000000000000000+8E", 1 << 63, 1 << 63),
])
def test_range_is_one_window(text, base, size):
    result = encode(f"{TARGET}/range={text}/")
    assert (result.encodings, result.stderr) == ([(TARGET, 0x800, base, 2**64 - size)], "")


@pytest.mark.parametrize("event", [
    f"{PCIE}/WR_BYTES,SRC_RP_MASK=0XA/".upper(),
    f"  {PCIE} / wr_bytes ,\tsrc_rp_mask = 10 /\r\n",
    f"\ufeff{PCIE}/wr_bytes,\u00a0src_rp_mask=0xa\u200b/",
    f"'{PCIE}/wr_bytes,src_rp_mask=+10/'",
    f'"{PCIE}/wr_bytes,src_rp_mask=10/"',
    "NVIDIA_PCIE_PMU_0_R?_1/wr_bytes,src_rp_mask=10/",
    "nvidia_pcie_1/wr_bytes,src_rp_mask=10/",
])
def test_spelling_does_not_matter(event):
    result = encode(event)
    assert (result.encodings, result.stderr) == ([(PCIE, 1, 10, 0)], "")


WINDOWS = ",".join(f"{TARGET}/range={i}M+1M/" for i in range(8))


@pytest.mark.parametrize("event, place, advice", [
    (f"{PCIE}/rd_btyes/", "rd_btyes", "did you mean rd_bytes?"),
    (f"{PCIE}/event=rd_byte/", "rd_byte", "did you mean rd_bytes?"),
    (f"{PCIE}/src_rpmask=1/", "src_rpmask", "did you mean src_rp_mask?"),
    (f"{PCIE}/zzzzzz/", "zzzzzz", "rd_cum_outs"),
    ("nvida_pcie/rd_bytes/", "nvida_pcie", "did you mean nvidia_pcie?"),
    ("slc_wbb", "slc_wbb", "did you mean slc_wb?"),
    ("nvidia_pcie_pmu/rd_bytes/", "nvidia_pcie_pmu", "nvidia_pcie_pmu_*"),
    ("nvidia_ucf_pmu_2/cycles/", "nvidia_ucf_pmu_2", "nvidia_ucf_pmu_1"),
    ("nvidia_scf_pmu_0/cycles/", "nvidia_scf_pmu_0", "Grace"),
    ("nvidia_ucf", "nvidia_ucf", "nvidia_ucf/EVENT/"),
    (f"{PCIE}/root_port=1/", "root_port", "Grace; here the mask is src_rp_mask"),
    (f"{GRACE}/src_bdf=1/", "src_bdf", "Tegra410"),
    (f"{GRACE}/bdf=81:00.0/", "bdf", "Tegra410"),
    (f"{UCF}/rank=1/", "rank", "AmpereOne"),
    (f"{PCIE}/range=0+1M/", "range", "nvidia_pcie_tgt_pmu"),
    (f"{PCIE}/src_rp_mask=0x100/", "0x100", "largest value is 0xff"),
    ("nvidia_*/rd_bytes,src_rp_mask=256/", "256", "largest value is 0xff"),
    (f"{PCIE}/config=18446744073709551616/", "18446744073709551616", hex(ONES)),
    (f"{PCIE}/src_rp_mask/", "src_rp_mask", "from 0 to 0xff"),
    (f"{PCIE}/src_rp_mask=-1/", "-1", "write src_rp_mask=0xff"),
    (f"{TARGET}/dst_addr_en,dst_addr_mask=~0xff/", "~0xff", "=0xffffffffffffff00"),
    (f"{PCIE}/config1= -1/", "-1", "negative"),
    (f"{PCIE}/src_rp_mask=ff/", "ff", "0xff"),
    (f"{PCIE}/src_rp_mask=1 2/", "1 2", "one number"),
    (f"{PCIE}/src_rp_mask=1<<2/", "1<<2", "one number"),
    (f"{PCIE}/src_rp_mask=0-2/", "0-2", "ports=0-2"),
    (f"{PCIE}/src_bdf=81:00.0/", "81:00.0", "bdf=81:00.0"),
    (f"{PCIE}/rd_bytes=1/", "rd_bytes=1", "takes no value"),
    (f"{PCIE}/rd_bytes,wr_bytes/", "wr_bytes", f"{PCIE}/rd_bytes/,{PCIE}/wr_bytes/"),
    (f"{PCIE}/src_bdf=0x8100/", "src_bdf=0x8100", "add src_bdf_en=1"),
    (f"{PCIE}/config1=0x810000/", "config1=0x810000", "add src_bdf_en=1"),
    (f"{TARGET}/dst_addr_base=0x1000/", "dst_addr_base=0x1000", "add dst_addr_en=1"),
    (f"{TARGET}/dst_addr_mask=0x1000/", "dst_addr_mask=0x1000", "add dst_addr_en=1"),
    (f"{TARGET}/dst_addr_en,dst_addr_base=1/", "dst_addr_en", "every address"),
    (f"{PCIE}/bdf=81:00.0,ports=1/", "ports=1", "by port or by device"),
    (f"{PCIE}/config2=0x21/", "config2=0x21", "bits 0x20 outside"),
    (f"{PCIE}/config3=1/", "config3=1", "leave config3 out"),
    (f"{PCIE}/event=0x100000001/", "event=0x100000001", "cycle counter"),
    (f"{PCIE}/bdf=81:20.0/", "81:20.0", "largest device is 1f"),
    (f"{PCIE}/bdf=81:00.8/", "81:00.8", "largest function is 7"),
    (f"{PCIE}/bdf=100:00.0/", "100:00.0", "largest bus is ff"),
    (f"{PCIE}/bdf=0x8100/", "0x8100", "81:00.0"),
    (f"{PCIE}/bdf=81:00.0,bdf=82:00.0/", "bdf=82:00.0", "an event for each"),
    (f"{PCIE}/bdf=81:00.0,src_bdf=1/", "src_bdf=1", "an event for each"),
    (f"{PCIE}/bdf=81:00.0,src_bdf_en=0/", "src_bdf_en=0", "disagrees"),
    (f"{PCIE}/bdf=81:00.0,config1=0x100/", "config1=0x100", "would change src_bdf"),
    (f"{PCIE}/ports=8/", "8", "ports 0-7"),
    (f"{PCIE}/ports=0-64/", "0-64", "ports 0-7"),
    (f"{PCIE}/ports=3-1/", "3-1", "write 1-3"),
    (f"{PCIE}/ports=0x3/", "0x3", "0-2+5"),
    (f"{PCIE}/ports=0,2/", "2", "joined with +"),
    (f"{PCIE}/ports/", "ports", "ports=0-2+5"),
    (f"{TARGET}/range=0x4000000000+24M/", "0x4000000000+24M",
     "range=0x4000000000+32M, which covers it, and range=0x4000000000+16M"),
    (f"{TARGET}/range=0x1000+8K/", "0x1000+8K",
     "range=0x0+16K, which covers it, and range=0x1000+4K"),
    (f"{TARGET}/range=0x7fffffffffffffff+2/", "0x7fffffffffffffff+2",
     "nearest is range=0x7fffffffffffffff+1"),
    (f"{TARGET}/range=0x1000+0/", "0x1000+0", "empty"),
    (f"{TARGET}/range={ONES:#x}+2/", f"{ONES:#x}+2", "past the last"),
    (f"{TARGET}/range=0-{ONES:x}/", f"0-{ONES:x}", "every address"),
    (f"{TARGET}/range=600000000000+4K/", "600000000000",
     "write 0x600000000000+4K; if it is decimal, 0x8bb2c97000+4K"),
    (f"{TARGET}/range=c0000000 + 4K/", "c0000000", "write 0xc0000000+4K"),
    (f"{TARGET}/range=4000000b+1/", "4000000b", "write 0x4000000b+1"),
    (f"{TARGET}/range=4e+2/", "4e", "write 0x4e+2"),
    (f"{TARGET}/range=0x1000000+100000/", "100000", "write 0x1000000+0x100000"),
    (f"{TARGET}/range=4096-4097/", "4096-4097", "0x4096-0x4097; if it is decimal, 0x1000-0x1001"),
    (f"{TARGET}/range=0+1.5M/", "0+1.5M", "START+SIZE"),
    (f"\u201c{PCIE}/rd_bytes/\u201d", "\u201c", "typographic quote"),
    (f"{PCIE}/name=\u2018a\u2019/", "\u2018", "typographic quote"),
    (f"{PCIE}/ports=0\u20132/", "\u2013", "typographic dash"),
    (f"{PCIE}/rd_byt\u0435s/", "\u0435", "U+0435"),
    (f"{PCIE}/\x1b[2J/", "?", "U+001B"),
    (f"{PCIE}/rd_bytes", "", "closing slash"),
    (f"{PCIE}/rd_bytes;dst_rem/", ";", "a comma"),
    (f"{PCIE}/rd_bytes/,", "", "expected an event"),
    (f"{PCIE}/rd_bytes/ {PCIE}/wr_bytes/", PCIE, "comma"),
    (f"{PCIE}/rd_bytes/u", "u", "drop the modifier u"),
    (f"{PCIE}/rd_bytes,freq=99/", "freq=99", "sampling"),
    (f"{PCIE}/name=12/", "12", "'12'"),
    (f"{{{PCIE}//", "", "closing brace"),
    (f"{{{{{PCIE}//}}}}", "{", "another group"),
    (f"{{{PCIE}/bdf=1:0.0/,{PCIE}/bdf=2:0.0/}}", f"{PCIE}/bdf=2:0.0/", "share one filter"),
    (f"{{{PCIE}/rd_req/,{PCIE}/bdf=2:0.0/}}", f"{PCIE}/bdf=2:0.0/", "share one filter"),
    (f"{{{MCU}/rank=1/,{MCU}/act_sent/}}", f"{MCU}/act_sent/", "share one filter"),
    (f"{{{UCF}/cycles/,{UCF}/cycles,dst_rem/}}", f"{UCF}/cycles,dst_rem/", "one cycle counter"),
    (f"{{{UCF}/cycles/,{UCF}/slc_wb/D}}", f"{UCF}/slc_wb/D", "whole group"),
    (f"{{{WINDOWS},{TARGET}/range=8M+1M/}}", f"{TARGET}/range=8M+1M/", "8 address windows"),
])
def test_refusal_points_at_the_place_and_advises(event, place, advice):
    result = encode(event)
    assert (result.status, result.stdout) == (1, "")
    assert advice in result.stderr.splitlines()[0]
    assert result.marked == place


@pytest.mark.parametrize("event, place, advice", [
    ("nvidia_pcie/dst_rem=0/", "dst_rem=0",
     "excludes nothing: with no destination set, all are counted; name the rest instead: "
     "dst_loc_cmem,dst_loc_gmem,dst_loc_pcie_p2p,dst_loc_pcie_cxl"),
    (f"{UCF}/src_rem=0,dst_rem/", "src_rem=0", "src_loc_noncpu,src_loc_cpu"),
    (f"{PCIE}/src_rp_mask=0/", "src_rp_mask=0", "selects them all"),
    (f"{TARGET}/dst_addr_en,dst_addr_mask=0xFFF00/", "dst_addr_mask=0xFFF00", "other address"),
    (f"{TARGET}/dst_addr_en,dst_addr_base=0x101,dst_addr_mask={ONES - 0xff}/",
     "dst_addr_base=0x101", "starts at 0x100"),
    (f"{TARGET}/range=0+1M,ports=1/", "ports=1", "either"),
    (f"{PCIE}/src_bdf=0/", "src_bdf=0", "filters nothing"),
    (f"{PCIE}/src_bdf_en/", "src_bdf_en", "only 00:00.0"),
    (f"{PCIE}/rd_req,event=1/", "event=1", "ORed"),
    (f"{PCIE}/src_rp_mask=010/", "010", "decimal 10"),
    (f"{PCIE}/src_bdf=8100,src_bdf_en/", "8100", "hexadecimal needs 0x"),
    (f"{TARGET}/dst_addr_en,dst_addr_base=600000000000,dst_addr_mask={ONES - 0xfff}/",
     "600000000000", "hexadecimal needs 0x"),
    (f"{PCIE}/read/", "read", "config=0xead"),
    (f"{PCIE}/bdf=0002:81:00.0/", "0002:81:00.0", "segment 0002"),
    ("nvidia_*/rd_bytes,ports=1,dst_rem/", "nvidia_*", "12 matching PMUs are left out"),
    ("nvidia_pci/rd_bytes/", "nvidia_pci", "short for nvidia_pcie_100"),
    (f"{{{UCF}/cycles/,{PCIE}/cycles/}}", "{", "split"),
])
def test_warns_once_and_encodes(event, place, advice):
    result = encode(event)
    assert result.status == 0 and result.objects
    assert result.stderr.startswith("cspmu: warning: ") and result.stderr.count("cspmu:") == 1
    assert advice in result.stderr
    assert result.marked == place


@pytest.mark.parametrize("event", [
    f"{PCIE}/dst_rem=0,dst_loc_cmem=1/",
    "nvidia_*/rd_bytes/",
    f"{{{UCF}/cycles/,{UCF}/r100000000/}}",
    f"{{{PCIE}/bdf=1:0.0/,{PCIE}/wr_bytes/,{PCIE}/cycles/}}",
    f"{{{PCIE}/cycles/,{PCIE}/bdf=1:0.0/}}",
    f"{PCIE}/bdf=1:0.0/,{PCIE}/bdf=2:0.0/",
    f"{{{MCU}/rank=1/,{MCU}/cycles/}}",
    f"{{{WINDOWS},{TARGET}/wr_req,range=0+1M/}}",
])
def test_sound_events_are_taken_in_silence(event):
    result = encode(event)
    assert (result.status, result.stderr) == (0, "")


def test_group_becomes_one_group_on_each_pmu():
    event = "nvidia_ucf_0/slc_wb/, g{nvidia_ucf/cycles/,nvidia_ucf/slc_wb,name=wb/}:D"
    assert [(item["pmu"][-1], item["group"], item["name"], item["input"])
            for item in encode(event).objects] == [
        ("0", None, None, "nvidia_ucf_0/slc_wb/"),
        ("0", 0, None, "nvidia_ucf/cycles/"), ("0", 0, "wb", "nvidia_ucf/slc_wb,name=wb/"),
        ("1", 1, None, "nvidia_ucf/cycles/"), ("1", 1, "wb", "nvidia_ucf/slc_wb,name=wb/")]
    assert encode(event, "--perf").stdout == (
        "nvidia_ucf_pmu_0/slc_wb/,{nvidia_ucf_pmu_0/cycles/D,nvidia_ucf_pmu_0/slc_wb,name=wb/},"
        "{nvidia_ucf_pmu_1/cycles/D,nvidia_ucf_pmu_1/slc_wb,name=wb/}\n")


def test_limit_is_64_kib():
    assert encode(f"{PCIE}/wr_req/".ljust(65536)).encodings == [(PCIE, 3, 0, 0)]
    result = encode(f"{PCIE}/wr_req/".ljust(65537))
    assert result.status == 1 and "64 KiB" in result.stderr and len(result.stderr) < 200


def test_expansion_is_limited():
    result = encode(",".join(["*//"] * 3000))
    assert (result.status, result.stdout) == (1, "") and "65536 events" in result.stderr


def test_long_input_is_echoed_only_around_the_fault():
    result = encode(f"{PCIE}/{'dst_rem,' * 4000}dst_rme,{'dst_rem,' * 4000}rd_req/")
    assert result.marked == "dst_rme" and len(result.stderr) < 500
