# SPDX-License-Identifier: GPL-2.0-only
"""cspmu record on an emulated Tegra410, judged by the traffic sent and by real perf."""

import json
import shlex
import signal
from pathlib import Path

import pytest
from record_support import PERFS, perf_header, perf_series, perf_totals
from report_support import output, perf, report, rows

HERE = Path(__file__).resolve().parent
PMU, OTHER = "nvidia_pcie_pmu_0_rc_1", "nvidia_pcie_pmu_1_rc_1"
READ, WRITE = f"{PMU}/rd_bytes/", f"{OTHER}/wr_bytes/"
EVENTS = f"-e {READ} -e {WRITE}"


@pytest.fixture
def guest(lab):
    return lab.boot("tegra410")


@pytest.fixture
def folder(guest, request):
    """An empty folder that both sides see."""
    path = guest.shared / request.node.name.replace("[", "-").replace("]", "")
    path.mkdir()
    return path


def bursts(path, *traffic):
    return shlex.join([str(HERE / "bursts"), str(path), *traffic])


def busy(values):
    return [value for value in values if value]


@pytest.fixture(scope="module")
def raw(lab):
    """Three bursts of reads and one of writes, each in an interval of its own."""
    guest = lab.boot("tegra410")
    traffic = bursts("/tmp/raw.data", f"{PMU} size=64 count=1000", f"{PMU} size=256 count=9000",
                     f"{OTHER} size=128 count=500 write=1", f"{PMU} size=32 count=7")
    guest.output(f"cspmu record {EVENTS} -o /tmp/raw.data -- {traffic} && "
                 f"cp /tmp/raw.data {guest.shared}")
    return guest.shared / "raw.data"


@pytest.mark.parametrize("version", PERFS)
def test_perf_shows_the_series_and_the_totals(raw, version):
    series = perf_series(raw, version)
    assert busy(series[READ]) == [64000, 2304000, 224]
    assert busy(series[WRITE]) == [64000]
    assert len(series[READ]) == len(series[WRITE]) == len(rows(raw, "--timeline")) // 2
    assert perf_totals(raw, version) == {READ: 2368224, WRITE: 64000}


@pytest.mark.parametrize("version", PERFS)
def test_perf_prints_the_capabilities_and_mappings(guest, raw, version):
    header = perf_header(raw, version)
    files = guest.output("cd /sys/bus/event_source/devices && grep . nvidia*/caps/* nvidia*/type")
    lines = {line.split()[1]: line for line in header.splitlines() if "pmu capabilities" in line}
    assert len(lines) >= len(guest.board.pmus) and "width=32" in lines[PMU]
    for line in files.splitlines():
        path, value = line.split(":", 1)
        pmu, *_, name = path.split("/")
        assert f"{pmu} = {value}" in header if name == "type" else f"{name}={value}" in lines[pmu]


def test_report_gives_the_raw_counts(raw):
    timeline = rows(raw, "--timeline")
    assert busy(row["count"] for row in timeline if row["pmu"] == PMU) == [64000, 2304000, 224]
    assert {row["pmu"]: row["count"] for row in rows(raw)} == {PMU: 2368224, OTHER: 64000}
    assert report("-i", raw).stderr == ""
    assert report("-i", raw, "--cap", f"{OTHER}:socket").stdout.strip() == "1"


def test_metrics_equal_those_of_stat(guest, folder):
    # Few enough events for both commands to count all the time.
    target = "dma --bandwidth --dev nvme0 --dev nvme2"
    traffic = (f"lab-traffic send {PMU} port=1 size=256 count=4000 latency=1000; "
               f"lab-traffic send {PMU} port=2 size=256 count=999; "
               f"lab-traffic send {OTHER} port=3 size=512 count=300 write=1; sleep 0.5")
    guest.output(f"cd {folder} && cspmu stat {target} --json -o stat.json -- "
                 f"cspmu record {target} -- sh -c '{traffic}'")
    stat = [json.loads(line) for line in (folder / "stat.json").read_text().splitlines()]
    summary = rows(folder / "perf.data")
    labels = ("metric", "socket", "pmu", "port", "device", "device_name", "unit", "confirmed",
              "bytes")
    assert [[row[key] for key in labels] for row in summary] == \
        [[row[key] for key in labels] for row in stat]
    assert [row["bytes"] for row in summary] == [1024000, 0, 1024000, 0, 153600, 153600]
    assert rows(folder / "perf.data", "--timeline")[0].keys() == stat[0].keys()


def test_metrics_follow_from_the_traffic(guest, folder):
    traffic = (f"lab-traffic send {PMU} port=1 size=256 count=4000 latency=1000; "
               f"lab-traffic send {PMU} port=2 size=256 count=999; sleep 1")
    guest.output(f"cd {folder} && cspmu record dma --dev nvme0 -- sh -c '{traffic}'")
    summary = {row["metric"]: row for row in rows(folder / "perf.data")}
    read, write = summary["dma_read"], summary["dma_write"]
    assert (read["bytes"], read["coverage"], write["bytes"], write["peak"]) == (1024000, 1, 0, 0)
    assert read["link_share"] == pytest.approx(read["mean"] / (4 * 4e9 * 128 / 130), rel=1e-3)
    # 1000 cycles at 1.25 GHz. A busy host can part the reading of the cycles from that of the time.
    assert summary["dma_read_latency"]["mean"] == pytest.approx(800, rel=0.25)


def test_perf_gets_the_estimate_of_events_that_take_turns(guest, folder):
    # Eight different events, since identical ones would share a counter.
    names = "rd_bytes", "wr_bytes", "rd_req", "wr_req"
    groups = [",".join(f"{PMU}/{name},src_rp_mask={mask}/" for name in names) for mask in (1, 3)]
    events = " ".join(f"-e '{{{group}}}'" for group in groups)
    with guest.stream(PMU, port=0, size=64, rate=100000):
        result = guest.run(f"cd {folder} && cspmu record {events} -I 1s --interval-count 1")
    assert result.status == 0 and "took turns" in result.stderr
    counted = [row for row in rows(folder / "perf.data", "--timeline")
               if "rd_bytes" in row["event"]]
    assert len(counted) == 2 and any(0 < row["running_ns"] < row["enabled_ns"] for row in counted)
    periods = [series[0] for event, series in perf_series(folder / "perf.data", "7.3").items()
               if "rd_bytes" in event]
    for row, period in zip(counted, periods, strict=True):
        scale = row["enabled_ns"] / row["running_ns"] if row["running_ns"] else 0
        assert period == pytest.approx((row["count"] or 0) * scale, abs=1)


@pytest.fixture(scope="module")
def profiled(lab, build):
    """A program that was already running, and one that the recorder starts, with the bytes sent."""
    guest = lab.boot("tegra410")
    path = guest.shared / "profile.data"
    surge = guest.start([str(build / "arm64/selftests/record/surge"), PMU, "/tmp/profile.data"])
    surge.wait_for("ready")
    recorder = guest.start("exec cspmu record dma --bandwidth --profile -F 199 -I 300 "
                           "-o /tmp/profile.data -- sleep 600")
    sent = int(surge.wait().stdout.split()[1])
    recorder.signal(signal.SIGINT)
    assert recorder.wait().status == 128 + signal.SIGINT
    guest.output(f"cp /tmp/profile.data {path} && cp /proc/kallsyms {guest.shared}")
    return path, sent


def test_peak_names_the_code_that_ran_during_the_traffic(profiled):
    path, sent = profiled
    found = rows(path, "--peak", "--top", "20", "-d", "surge")
    assert {(row["metric"], row["ranked_by"]) for row in found} == \
        {("dma_write", "dma_read+dma_write")}
    # The host's speed decides where the flood is cut into phases, but not what ran in the busiest.
    assert "flood" in {row["sym"] for row in found if row["rank"] == 1}
    assert 0 < sum({row["rank"]: row["bytes"] for row in found}.values()) <= sent
    assert [row["bytes"] for row in rows(path, "-M", "dma_write")] == [sent, 0, sent]
    assert "correlation in time" in report("-i", path, "--peak").stdout


@pytest.mark.parametrize("version", PERFS)
def test_perf_resolves_the_profile_on_the_clock_of_the_counts(profiled, version):
    path, _ = profiled
    text = output(perf(version), "script", "-i", path, "--kallsyms", path.parent / "kallsyms",
                  "-F", "comm,period,event,ip,sym,dso")
    lines = [line.split() for line in text.splitlines()]
    story = ["traffic" if "wr_bytes" in words[2] else words[4] for words in lines
             if words[0] == "surge" and words[4] in ("calm", "flood")
             or "wr_bytes" in words[2] and int(words[1])]
    assert story[0] == story[-1] == "calm"
    assert "flood" in story[story.index("traffic"):] and story.count("traffic") >= 4
    kernel = [words[-2] for words in lines if words[-1] == "([kernel.kallsyms])"
              or "vmlinux" in words[-1] or "kallsyms" in words[-1]]
    assert kernel and kernel.count("[unknown]") < len(kernel) / 2


def test_report_resolves_the_kernel_and_new_processes(profiled):
    path, _ = profiled
    found = rows(path, "-e", "cpu-clock", "-s", "comm,dso,sym", "--kallsyms",
                 path.parent / "kallsyms")
    kernel = [row["sym"] for row in found if row["dso"] == "[kernel.kallsyms]"]
    assert kernel and sum(name.startswith("0x") for name in kernel) < len(kernel) / 2
    assert b"sleep\0" in path.read_bytes()


def test_a_profile_on_a_kernel_without_build_ids(lab):
    guest = lab.boot("tegra410", kernel="5.10")
    guest.output(f"cspmu record {EVENTS} --profile -o /tmp/old.data -- "
                 f"sh -c 'seq 100000 >/dev/null; lab-traffic send {PMU} size=64 count=3' && "
                 f"cp /tmp/old.data {guest.shared}")
    path = guest.shared / "old.data"
    assert perf_totals(path, "7.3")[READ] == 192
    assert "seq" in {row["comm"] for row in rows(path, "-e", "cpu-clock", "-s", "comm")}


def assert_readable(path, intervals):
    for version in PERFS:
        series = perf_series(path, version)
        assert len(series[READ]) == len(series[WRITE]) == intervals
    assert len(rows(path, "--timeline")) == 2 * intervals
    assert "not finished" in report("-i", path).stderr
    assert report("-i", path, "--cap", f"{PMU}:width").stdout.strip() == "32"


def test_kill_keeps_every_finished_interval(guest, folder):
    recorder = guest.start(f"exec cspmu record {EVENTS} -o /tmp/killed.data")
    guest.output(bursts("/tmp/killed.data", f"{PMU} size=64 count=5", f"{PMU} size=64 count=6"))
    recorder.signal(signal.SIGKILL)
    assert recorder.wait().status == 128 + signal.SIGKILL
    guest.output(f"cp /tmp/killed.data {folder}")
    series = perf_series(folder / "killed.data", "6.1")[READ]
    assert busy(series) == [320, 384]
    assert_readable(folder / "killed.data", len(series))


# The header and the start take a write each, and each interval four: so 11 to 14 are the third's.
@pytest.mark.parametrize("write, has_features", [(11, True), (12, True), (13, False), (14, False)])
def test_kill_at_each_step_of_adding_an_interval(guest, folder, write, has_features):
    result = guest.run(f"cd {folder} && strace -o /dev/null -e trace=pwrite64 "
                       f"-e inject=pwrite64:signal=KILL:when={write} cspmu record {EVENTS} -I 10")
    assert result.status == 128 + signal.SIGKILL
    assert_readable(folder / "perf.data", 2)
    for version in PERFS:
        assert ("pmu capabilities" in perf_header(folder / "perf.data", version)) == has_features


def test_full_disk_keeps_every_finished_interval_and_the_earlier_file(guest, folder):
    result = guest.run(f"""
        mkdir /tmp/small && mount -t tmpfs -o size=20k none /tmp/small && cd /tmp/small || exit 9
        echo precious >perf.data
        cspmu record {EVENTS} -I 1; echo $?
        cspmu record {EVENTS} -I 1; echo $?
        cp * {folder} && cd / && umount /tmp/small""")
    assert result.stdout.split() == ["1", "1"] and result.stderr.count("No space left") == 2
    assert sorted(path.name for path in folder.iterdir()) == ["perf.data", "perf.data.old"]
    assert (folder / "perf.data.old").read_text() == "precious\n"
    intervals = int(result.stderr.split(" intervals so far")[0].split()[-1])
    assert intervals > 5
    assert_readable(folder / "perf.data", intervals)
    assert "pmu capabilities" in perf_header(folder / "perf.data", "6.1")


def test_no_earlier_file_is_lost(guest, folder):
    for name in ("perf.data", "perf.data.old", "perf.data.old.1"):
        (folder / name).write_text(name)
    (folder / "link").symlink_to("perf.data")
    assert guest.run(f"cd {folder} && cspmu record {EVENTS} -o link -- sh -c 'exit 7'").status == 7
    assert (folder / "link").is_symlink() and rows(folder / "perf.data")
    assert [(folder / f"perf.data.old{end}").read_text() for end in ("", ".1", ".2")] == \
        ["perf.data", "perf.data.old.1", "perf.data.old"]


@pytest.mark.parametrize("command, status, message", [
    (f"cspmu record {EVENTS} -- no-such-command", 127, "cannot run"),
    ("cspmu record dma --dev nosuch", 1, "nosuch"),
    (f"cspmu record {EVENTS} -o fifo", 1, "not a regular file"),
    (f"cspmu record {EVENTS} -o .", 1, "not a regular file"),
    (f"cspmu record {EVENTS} -o missing/x", 1, "No such file"),
    (f"cspmu record {EVENTS} -o -", 2, "pipe"),
    (f"cspmu record {EVENTS} -F 99", 2, "needs --profile"),
    (f"ulimit -f 1; cspmu record {EVENTS}", 1, "File too large"),
    (f"lab-user cspmu record {EVENTS} --profile", 1, "perf_event_paranoid"),
], ids=range(9))
def test_a_run_that_cannot_start_changes_no_file(guest, command, status, message):
    result = guest.run(f"cd $(mktemp -d) && chmod 777 . && echo precious >perf.data && mkfifo fifo"
                       f" && ({command}); echo $? * $(cat perf.data)")
    assert result.stdout.split() == [str(status), "fifo", "perf.data", "precious"]
    assert message in result.stderr
