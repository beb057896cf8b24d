# SPDX-License-Identifier: GPL-2.0-only
"""cspmu export in the lab: its file, as we and Debian's promtool read it, and its service."""

import configparser
import json
import re
import signal
import subprocess
import time

import pytest
from exporter import ELAPSED, NVME_LINK, eventually, parse

RC1 = "nvidia_pcie_pmu_0_rc_1"
RC4 = "nvidia_pcie_pmu_0_rc_4"
UNIT = "contrib/cspmu-export.service"


def counter(metric, pmu):
    return f'cspmu_{metric}_bytes_total{{pmu="{pmu}",socket="0"}}'


def coverage(metric, pmu):
    return f'cspmu_coverage_ratio{{metric="{metric}",pmu="{pmu}",socket="0"}}'


def missed_seconds(samples, metric, pmu):
    labels = coverage(metric, pmu).removeprefix("cspmu_coverage_ratio")
    return (samples[f"cspmu_series_elapsed_seconds_total{labels}"]
            - samples[f"cspmu_counted_seconds_total{labels}"])


@pytest.fixture
def guest(lab):
    return lab.boot("tegra410")


@pytest.fixture
def promtool(build):
    def check(text):
        result = subprocess.run([build / "prometheus/promtool", "check", "metrics"], input=text,
                                capture_output=True, text=True)
        assert (result.returncode, result.stdout + result.stderr) == (0, "")
    return check


def test_counters_equal_the_bytes_sent(guest, export, promtool):
    exporter = export(guest)
    exporter.fresh()
    expected = {
        counter("dma_write", RC1): guest.send(RC1, port=1, write=1, size=256, count=12345),
        counter("mmio_read", "nvidia_pcie_tgt_pmu_0_rc_2"):
            guest.send("nvidia_pcie_tgt_pmu_0_rc_2", size=8, count=99),
    }
    samples = exporter.fresh()
    assert {key: value for key, value in samples.items() if "bytes" in key and value} == expected
    assert {value for key, value in samples.items() if "coverage" in key} == {1}
    assert not any("latency" in key for key in samples)
    assert guest.output(f"stat -c %a {exporter.path}") == "644\n"
    promtool(exporter.text())


@pytest.mark.parametrize("options", ["--all --by device", "mem --by src,dst", "--by port",
                                     "--dev nvme0 --bar 2", "--range 0x4000000000+16M"])
def test_promtool_accepts(guest, promtool, options):
    text = guest.output(f"cspmu export -o - --once -I 100 {options}")
    assert len(parse(text)) > 2
    promtool(text)


def test_capacities_are_those_that_are_known(guest, promtool):
    def capacities(options):
        text = guest.output(f"cspmu export -o - --once -I 100 {options}")
        promtool(text)
        return {key.removeprefix("cspmu_capacity_bytes_per_second"): value
                for key, value in parse(text).items() if "capacity_bytes" in key}

    assert capacities("") == {}
    assert capacities("--capacity 384GB/s --by src") == {
        f'{{metric="dram_total",socket="{socket}",source="option"}}': 384e9 for socket in (0, 1)}
    assert capacities("--dev nvme0 -M dma_read") == {
        f'{{metric="dma_read",pmu="{RC1}",socket="0",port="1",device="0002:81:00.0",'
        'device_name="nvme0",source="link"}': pytest.approx(NVME_LINK)}


def test_the_share_is_the_last_interval_s_rate_over_the_capacity(guest, export):
    exporter = export(guest, "mem -I 500 --capacity 2GB/s")

    def share_is_right():
        samples = exporter.fresh()
        assert [samples[f'cspmu_capacity_share_ratio{{metric="dram_total",socket="{socket}",'
                        'source="option"}'] for socket in (0, 1)] == [0,
                                                                      pytest.approx(0.25, rel=0.1)]

    with guest.stream("nvidia_ucf_pmu_1", size=100, rate=5 * 10**6):
        eventually(share_is_right)


def test_the_file_s_name_can_have_the_host_s(guest):
    guest.output("cspmu export mem --once -I 1 -o /tmp/on-%h.prom")
    assert ELAPSED in guest.output("cat /tmp/on-$(uname -n).prom")


def test_a_device_s_name_stays_one_label(guest, promtool):
    name = 'a"\\b},x=\x1b'
    guest.output(["ip", "link", "set", "eth0", "name", name])
    text = guest.output("cspmu export -o - --once -I 100 --dev 0002:a1:00.0")
    guest.output(["ip", "link", "set", name, "name", "eth0"])
    assert r'device_name="a\"\\b},x=\\x1b"' in text
    promtool(text)


def test_kills_leave_a_whole_file_and_counters_go_on(guest, export):
    key, sent, earlier = counter("dma_read", RC1), 0, {}
    for _ in range(3):
        exporter = export(guest, "dma -I 1", "/tmp/kill.prom")
        exporter.fresh()
        sent += guest.send(RC1, port=1, size=64, count=1000)
        exporter.fresh()
        assert exporter.stop(signal.SIGKILL).status == 128 + signal.SIGKILL
        samples = parse(guest.output("cat /tmp/kill.prom"))
        assert samples[key] == sent
        assert all(samples[name] >= earlier[name] for name in earlier if "_total" in name)
        earlier = samples
    assert set(guest.output("ls -A /tmp | grep kill").split()) <= {
        "kill.prom", ".kill.prom.lock", ".kill.prom.new"}


def test_a_reader_never_sees_part_of_a_file(guest, export):
    exporter = export(guest, "-I 1")
    exporter.fresh()
    endings = guest.output(f"for i in {{1..100}}; do mapfile -t lines <{exporter.path}; "
                           'echo "${lines[-1]}"; done')
    assert {line.split(" ")[0] for line in endings.splitlines()} == {ELAPSED}
    assert len(set(endings.splitlines())) > 1


def test_a_full_disk_keeps_the_last_file_and_loses_nothing(guest, export):
    guest.output("mkdir /tmp/small && mount -t tmpfs -o size=128k none /tmp/small")
    exporter = export(guest, path="/tmp/small/cspmu.prom")
    exporter.fresh()
    # A write in progress would give its space back, so go on filling.
    filler = guest.start("while :; do cat /dev/zero >>/tmp/small/filler; sleep 0.1; done")

    def warned():
        assert "No space left on device" in exporter.job.stderr
    eventually(warned)
    kept = exporter.text()
    sent = guest.send(RC1, port=1, size=64, count=777)
    guest.output("sleep 0.5")
    assert exporter.text() == kept and parse(kept)[counter("dma_read", RC1)] == 0
    filler.signal()
    filler.wait()
    guest.output("rm /tmp/small/filler")
    assert exporter.fresh()[counter("dma_read", RC1)] == sent
    said = exporter.stop().stderr
    assert said.count("No space") == said.count("up to date again") == 1


def dma_write(output):
    return next(row for row in map(json.loads, output.splitlines()) if row["metric"] == "dma_write")


def test_stat_of_a_port_fits_beside_it(guest, export):
    exporter = export(guest)
    exporter.fresh()
    send = f"lab-traffic send {RC1} port=1 write=1 size=256 count=1000000 rate=1000000 >&2"
    row = dma_write(guest.output(f"cspmu stat dma --dev nvme0 --json -- sh -c '{send}'"))
    assert (row["bytes"], row["coverage"]) == (256 * 10**6, 1)
    assert exporter.fresh()[counter("dma_write", RC1)] == 256 * 10**6


def test_stat_of_a_device_behind_a_switch_takes_turns_with_it(guest, export):
    """The PMU has one device filter, so the two cannot count at once."""
    exporter, key = export(guest, "-I 500"), counter("dma_write", RC4)
    disk, nic = guest.board.devices["nvme1"], guest.board.devices["eth1"]

    def both_are_right():
        stat = guest.start("cspmu stat --dev nvme1 -M dma_write --json --duration 4s")
        first, last = exporter.fresh(), exporter.fresh()
        row = dma_write(stat.wait().stdout)
        assert 0 < last[coverage("dma_write", RC4)] < 1 and 0 < row["coverage"] < 1
        assert row["value"] == pytest.approx(100e6, rel=0.1)
        assert (last[key] - first[key]) / (last[ELAPSED] - first[ELAPSED]) == pytest.approx(
            300e6, rel=0.1)

    with (guest.stream(RC4, port=1, bdf=disk.bdf, write=1, size=100, rate=10**6),
          guest.stream(RC4, port=1, bdf=nic.bdf, write=1, size=100, rate=2 * 10**6)):
        eventually(both_are_right)


def test_what_was_not_counted_is_missing_and_not_zero(guest, export):
    exporter, key = export(guest), counter("dma_read", RC1)
    exporter.fresh()
    sent = guest.send(RC1, port=1, size=64, count=5)
    exporter.fresh()
    pinned = guest.start(f"perf stat -a -e {RC1}/rd_bytes,src_bdf=1,src_bdf_en=1/D -- "
                         "sh -c 'echo counting; sleep 600'")
    pinned.wait_for("counting")
    samples = exporter.fresh()
    assert key not in samples and samples[coverage("dma_read", RC1)] == 0
    exporter.stop()
    pinned.signal()
    pinned.wait()
    assert export(guest).fresh()[key] == sent


def test_a_missed_job_still_shows_when_the_counter_is_back(guest, export):
    exporter = export(guest)
    assert missed_seconds(exporter.fresh(), "dma_read", RC1) == 0
    began = time.monotonic()
    guest.output(f"perf stat -a -e {RC1}/rd_bytes,src_bdf=1,src_bdf_en=1/D -- "
                 f"sh -c 'lab-traffic send {RC1} port=1 count=1000; sleep 1'")
    first, later = exporter.fresh(), exporter.fresh()
    missed = missed_seconds(first, "dma_read", RC1)
    # Where an interval is partly counted, the kernel's clock and the exporter's both have a say.
    assert 0.5 < missed < time.monotonic() - began
    assert missed_seconds(later, "dma_read", RC1) == pytest.approx(missed, abs=1e-5)
    assert later[coverage("dma_read", RC1)] == pytest.approx(1 - missed / later[ELAPSED], abs=2e-4)
    assert later[coverage("dma_read", RC4)] == 1 and missed_seconds(later, "dma_read", RC4) == 0


def test_time_without_an_exporter_is_missed_and_five_minutes_are_remembered(lab):
    guest = lab.boot("tegra410", clock="instructions")

    def export_for(length):
        return parse(guest.output(f"cspmu export mem --once -I {length} -o /tmp/gap.prom; "
                                  "cat /tmp/gap.prom"))
    series = "dram_read", "nvidia_ucf_pmu_0"
    assert export_for("10s")[coverage(*series)] == 1
    guest.output("touch -r /tmp/gap.prom -d '-100 seconds' /tmp/gap.prom")
    samples = export_for("1s")
    missed = missed_seconds(samples, *series)
    assert missed >= 100 and samples[ELAPSED] == pytest.approx(11, abs=0.1)
    assert 0 < samples[coverage(*series)] <= 11.1 / 111
    samples = export_for("6m1s")
    assert samples[coverage(*series)] == 1 and missed_seconds(samples, *series) > missed


def test_memory_and_descriptors_stay_flat(guest, export):
    exporter = export(guest, "mem -I 1")

    def use():
        status = guest.output(f"cd /proc/{exporter.pid}; cat status io; echo fds: $(ls fd | wc -l)")
        return {name: int(value) for name, value in re.findall(r"(\w+):\s+(\d+)", status)}

    def after(writes):
        assert (now := use())["syscw"] >= writes
        return now

    first = eventually(lambda: after(100))
    last = eventually(lambda: after(first["syscw"] + 1000))
    # One leaked allocation an interval would be 32 kB; the draft may be open at either look.
    assert last["RssAnon"] - first["RssAnon"] <= 8 and last["fds"] - first["fds"] <= 1


def test_refusals(guest, export):
    exporter = export(guest)
    exporter.fresh()
    guest.output("ln -sf /tmp/elsewhere /tmp/link.prom")
    for options, status, text in [
        (f"-o {exporter.path}", 1, "another"), ("-o /tmp/absent/x.prom", 1, "textfile.directory"),
        ("-o /tmp", 1, "regular file"), ("-o /tmp/link.prom", 1, "regular file"),
        ("-o - -I 1 >/dev/full", 1, "No space"), ("-e nvidia_pcie/rd_bytes/", 2, "-M"),
        ("-I soon", 2, "soon"), ("-o /tmp/x.txt -I 1", 0, ".prom"),
    ]:
        result = guest.run(f"cspmu export --once {options}")
        assert result.status == status and text in result.stderr, options


def analyze(*words):
    result = subprocess.run(["systemd-analyze", *words], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def system_calls(name):
    if not name.startswith("@"):
        return {name}
    members = [line.strip() for line in analyze("syscall-filter", name).stdout.splitlines()[1:]]
    return set().union(*(system_calls(word) for word in members if word and word[0] != "#"))


def test_systemd_accepts_the_unit_as_hardened(top, build, tmp_path):
    unit = tmp_path / "cspmu-export.service"
    unit.write_text((top / UNIT).read_text().replace("/usr/bin/cspmu", str(build / "cspmu")))
    assert unit.name not in analyze("verify", "--man=no", unit).stderr
    analyze("security", "--offline=yes", "--threshold=20", unit)


def test_the_unit_s_limits_let_it_work(guest, top):
    """The lab has no systemd, so its capabilities are applied and its system calls compared."""
    text = (top / UNIT).read_text()
    unit = configparser.ConfigParser(strict=False)
    unit.read_string(text)
    allowed = set()
    for denied, names in re.findall(r"^SystemCallFilter=(~?)(.*)", text, re.M):
        calls = set().union(*map(system_calls, names.split()))
        allowed = allowed - calls if denied else allowed | calls
    capabilities = unit["Service"]["CapabilityBoundingSet"].lower().replace("cap_", "+").split()
    folder = unit["Service"]["ReadWritePaths"].lstrip("-")
    guest.output(f"mkdir -p {folder}; chown user: {folder}; chmod 755 {folder}; "
                 f"umask {unit['Service']['UMask']}; setpriv --no-new-privs "
                 f"--bounding-set=-all,{','.join(capabilities)} strace -f -qq -o /tmp/calls "
                 "cspmu export --by device --once -I 100")
    used = set(re.findall(r"^\d+ +(\w+)\(", guest.output("cat /tmp/calls"), re.M))
    assert "perf_event_open" in used and used <= allowed
    assert 'device_name="nvme0"' in guest.output(["cat", f"{folder}/cspmu.prom"])
