# SPDX-License-Identifier: GPL-2.0-only
"""The model under the kernel's own arm_cspmu, which shares no reading of the hardware with us."""

import shlex

import pytest

DEVICES = "/sys/bus/event_source/devices"


def boot(lab, board):
    return lab.boot(board, kernel="7.3", driver="arm_cspmu", module=False)


def expect(guest, counts, *traffic):
    """Count the events of a dictionary, all at once, while bursts are sent."""
    script = "; ".join(f"lab-traffic send {burst}" for burst in traffic)
    events = " ".join(f"-e {event}" for event in counts)
    result = guest.run(f"perf stat -a -x ';' {events} -- sh -ec {shlex.quote(script)}")
    assert result.status == 0, result.stderr
    rows = [line.split(";") for line in result.stderr.splitlines()]
    assert dict(zip(counts, (int(row[0]) for row in rows))) == counts


def on(pmu, counts):
    return {f"{pmu}/{terms}/": count for terms, count in counts.items()}


def assert_named_as_the_board_says(guest, pmus):
    text = guest.output(f"cd {DEVICES}; grep . */identifier */associated_cpus")
    files = dict(line.split(":") for line in text.splitlines())
    expected = {}
    for pmu in pmus:
        expected[f"{pmu.name}/identifier"] = f"{pmu.override or pmu.iidr:x}"
        expected[f"{pmu.name}/associated_cpus"] = "-".join(map(str, pmu.cpus))
    assert files == expected


@pytest.mark.parametrize("board, number", [("grace", 10), ("tegra410", 26), ("ampere", 8)])
def test_the_kernel_recognises_every_pmu(lab, board, number):
    guest = boot(lab, board)
    assert len(guest.board.pmus) == number
    assert_named_as_the_board_says(guest, guest.board.pmus)


def test_grace_scf(lab):
    bursts = ["count=10 size=64 latency=200", "count=3 size=128 write=1", "count=1000 hit=1",
              "count=5 size=32 latency=900 destination=gmem", "count=2 write=1 destination=gmem",
              "count=7 latency=500 destination=remote port=1",
              "count=4 write=1 destination=remote port=1"]
    expect(boot(lab, "grace"),
           on("nvidia_scf_pmu_0", {
               "cmem_rd_data": 20, "cmem_rd_access": 10, "cmem_rd_outstanding": 2000,
               "cmem_wr_total_bytes": 384, "scf_cache": 1031, "socket_1_rd_data": 14})
           | on("nvidia_scf_pmu_1", {
               "gmem_rd_data": 5, "gmem_rd_outstanding": 4500, "gmem_wr_total_bytes": 128,
               "remote_socket_rd_data": 14, "remote_socket_rd_outstanding": 3500,
               "remote_socket_wr_total_bytes": 256}),
           *(f"nvidia_scf_pmu_{socket} {burst}" for socket in (0, 1) for burst in bursts))


def test_grace_links(lab):
    counts, traffic = {}, []
    for pmu, field, port in [("nvidia_pcie_pmu_0", "root_port", 9),
                             ("nvidia_nvlink_c2c1_pmu_1", "port", 1),
                             ("nvidia_cnvlink_pmu_0", "rem_socket", 3)]:
        traffic += [f"{pmu} count=10 latency=7 port={port}", f"{pmu} count=100 port=0",
                    f"{pmu} count=3 write=1 destination=gmem"]
        counts |= on(pmu, {f"rd_bytes_loc,{field}={1 << port}": 640, "rd_req_loc": 110,
                           "rd_cum_outs_loc": 70, "wr_bytes_rem": 192, "wr_bytes_loc": 0,
                           "total_req_rem": 3})
    expect(boot(lab, "grace"), counts, *traffic)


def test_tegra410_ucf(lab):
    bursts = ["count=1", "count=10 hit=1", "count=100 source=noncpu destination=gmem",
              "count=1000 source=remote write=1", "count=10000 destination=cxl"]
    expect(boot(lab, "tegra410"),
           on("nvidia_ucf_pmu_0", {
               "slc_access_rd": 10111, "slc_hit_rd": 10, "slc_bytes_wr": 64000,
               "mem_bytes_rd,dst_loc_cmem=1": 64, "mem_access_rd,dst_loc_other=1": 10000,
               "local_snoop": 5})
           | on("nvidia_ucf_pmu_1", {
               "mem_access_rd,src_loc_noncpu=1": 100, "mem_access_rd,src_loc_cpu=1": 10001,
               "mem_bytes_wr,src_rem=1": 64000, "mem_access_rd,dst_loc_gmem=1": 100,
               "mem_access_rd,dst_rem=1": 0}),
           "nvidia_ucf_pmu_0 count=5 event=0x180",
           *(f"nvidia_ucf_pmu_{socket} {burst}" for socket in (0, 1) for burst in bursts))


def test_tegra410_pcie(lab):
    by_port, by_device = "nvidia_pcie_pmu_0_rc_1", "nvidia_pcie_pmu_1_rc_4"
    bursts = ["count=1 port=1 bdf=0x2709 latency=30", "count=10 port=2 bdf=0x2708",
              "count=100 port=7 destination=p2p", "count=1000 write=1 destination=remote"]
    expect(boot(lab, "tegra410"),
           on(by_port, {"rd_bytes,src_rp_mask=0x3": 64, "rd_req": 111, "rd_cum_outs": 30,
                        "rd_req,dst_loc_pcie_p2p=1": 100, "wr_req,dst_rem=1": 1000,
                        "wr_bytes,dst_loc_cmem=1": 0})
           | on(by_device, {"rd_bytes,src_bdf=0x2709,src_bdf_en=1": 64}),
           *(f"{pmu} {burst}" for pmu in (by_port, by_device) for burst in bursts))


def test_tegra410_pcie_target(lab):
    pmu = "nvidia_pcie_tgt_pmu_1_rc_2"
    window = "dst_addr_en=1,dst_addr_base=0x4000000000,dst_addr_mask=0xffffffffff000000"
    expect(boot(lab, "tegra410"),
           on(pmu, {"rd_req": 11, "rd_bytes,dst_rp_mask=0x4": 640, f"rd_req,{window}": 101,
                    "wr_bytes": 128}),
           f"{pmu} count=1 address=0x4000ffffff", f"{pmu} count=10 port=2 address=0x4001000000",
           f"{pmu} count=100 cxl=1 address=0x4000000000", f"{pmu} count=2 write=1")


def test_ampere(lab):
    bursts = ["count=1 rank=2 bank=31 queue=9", "count=10 size=128 rank=1", "count=7 write=1"]
    expect(boot(lab, "ampere"),
           on("ampere_mcu_pmu_0", {"rd_rda_sent": 21, "wr_wra_sent": 7})
           | on("ampere_mcu_pmu_1", {"rd_rda_sent,rank=0x2": 20})
           | on("ampere_mcu_pmu_2", {"rd_rda_sent,bank=0x80000000": 1})
           | on("ampere_mcu_pmu_3", {"rd_rda_sent,threshold=9": 1}),
           *(f"ampere_mcu_pmu_{number} {burst}" for number in range(4) for burst in bursts))


def test_the_kernel_recognises_the_generic_pmus_that_share_no_interrupt(lab):
    guest = boot(lab, "generic")
    assert_named_as_the_board_says(
        guest, [pmu for pmu in guest.board.pmus if not pmu.label.endswith("-b")])


def test_every_generic_layout_counts_and_filters(lab):
    guest = boot(lab, "generic")
    counts, traffic = {}, []
    for pmu in guest.board.pmus:
        # The kernel's driver makes 64-bit accesses to any EXT64 PMU.
        if pmu.model == "ampere" or pmu.label.endswith("-b") or (pmu.ext64 and not pmu.atomic):
            continue
        top = 1 << (63 if pmu.ext64 else 31)
        count = 1 << (pmu.width - 9)
        counts[f"{pmu.name}/event=0,filter={top:#x},filter2=0x4/"] = 64 * count
        traffic += [f"{pmu.name} count={count} tag={top} tag2=4", f"{pmu.name} count=1 tag={top}",
                    f"{pmu.name} count=1 tag2=4"]
    expect(guest, counts, *traffic)


@pytest.mark.parametrize("label", ["plain", "edge", "two-pages"])
def test_the_kernel_counts_wraps_by_their_interrupts(lab, label):
    guest = boot(lab, "generic")
    pmu = guest.board.pmu(label).name
    before = guest.stats(pmu)["interrupts"]
    # After each wrap it sets the counter half way, so that the next burst wraps it again.
    expect(guest, {f"{pmu}/event=0/": 4 * 3 * 2**30}, *[f"{pmu} count=3 size={2**30}"] * 4)
    assert guest.stats(pmu)["interrupts"] - before == 4


def test_stopping_a_stubborn_pmu_to_program_it_is_enough(lab):
    guest = boot(lab, "stubborn")
    counts, traffic = {}, []
    for pmu in guest.board.pmus:
        terms = "rd_bytes_loc,root_port=2" if pmu.rc is None else "rd_bytes,src_rp_mask=2"
        counts |= on(pmu.name, {terms: 640})
        traffic += [f"{pmu.name} count=10 port=1", f"{pmu.name} count=1 port=0"]
    expect(guest, counts, *traffic)


def test_a_jetson_shows_nvidias_product_numbers(lab):
    guest = lab.boot("jetson", kernel="7.3", dt=True, driver="arm_cspmu", module=False)
    identifiers = guest.output(f"cat {DEVICES}/nvidia*/identifier").split()
    assert sorted(identifiers) == [f"{product}36b" for product
                                   in ("10800", "10a00", "10d00", "10e00", "2cf10")]
