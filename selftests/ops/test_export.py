# SPDX-License-Identifier: GPL-2.0-only
"""cspmu export in the lab, read by Debian's node exporter, Prometheus and promtool on loopback."""

import configparser
import contextlib
import itertools
import json
import re
import signal
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request

import pytest

RC1 = "nvidia_pcie_pmu_0_rc_1"
RC4 = "nvidia_pcie_pmu_0_rc_4"
ELAPSED = "cspmu_elapsed_seconds_total"
UNIT = "contrib/cspmu-export.service"


def counter(metric, pmu):
    return f'cspmu_{metric}_bytes_total{{pmu="{pmu}",socket="0"}}'


def coverage(metric, pmu):
    return f'cspmu_coverage_ratio{{metric="{metric}",pmu="{pmu}",socket="0"}}'


def missed_seconds(samples, metric, pmu):
    labels = coverage(metric, pmu).removeprefix("cspmu_coverage_ratio")
    return (samples[f"cspmu_series_elapsed_seconds_total{labels}"]
            - samples[f"cspmu_counted_seconds_total{labels}"])


def parse(text):
    lines = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    samples = {key: float(value) for key, value in lines}
    assert len(samples) == len(lines), "a series is there twice"
    assert text.endswith("\n") and lines[-1][0] == ELAPSED, "the file is not whole"
    return samples


def eventually(attempt):
    """What attempt() returns once its assertions hold. A busy host can spoil any one interval."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return attempt()
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.2)


class Exporter:
    def __init__(self, guest, path, options):
        self.guest, self.path = guest, path
        self.job = guest.start(f"echo pid $$ .; exec cspmu export -o {path} {options}")
        self.job.wait_for(".")
        self.pid = int(self.job.stdout.split()[1])

    def text(self):
        result = self.guest.run(["cat", self.path])
        assert result.status == 0, self.job.stderr
        return result.stdout

    def fresh(self):
        """The samples of an interval that began after this call."""
        samples = eventually(lambda: parse(self.text()))
        for _ in range(2):
            def newer():
                assert (now := parse(self.text()))[ELAPSED] > samples[ELAPSED], self.job.stderr
                return now
            samples = eventually(newer)
        return samples

    def stop(self, number=signal.SIGTERM):
        job, self.job = self.job, None
        job.signal(number)
        return job.wait()


@pytest.fixture
def guest(lab):
    return lab.boot("tegra410")


@pytest.fixture
def export(lab, request):
    started = []

    def start(guest, options="-I 100", path=f"/tmp/{request.function.__name__}.prom"):
        started.append(Exporter(guest, path, options))
        return started[-1]

    yield start
    for exporter in started:
        if exporter.job:
            assert exporter.stop().status == 0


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


@contextlib.contextmanager
def server(log, *command):
    """Yield the address that it chose."""
    def address():
        found = re.search(r"Listening on.* address=(127\.0\.0\.1:[1-9]\d*)", log.read_text())
        assert found, log.read_text()
        return found[1]

    with log.open("w") as output:
        process = subprocess.Popen([*command, "--web.listen-address=127.0.0.1:0"], stderr=output)
    try:
        yield eventually(address)
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def prometheus(programs, folder, work):
    """Yield a function that answers a query about the text files in a folder."""
    def query(expression):
        url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
                result = json.load(answer)["data"]["result"]
        except urllib.error.HTTPError as error:
            raise AssertionError(error.read()) from error
        return [(row["metric"], float(row["value"][1])) for row in result]

    with server(work / "node.log", programs / "prometheus-node-exporter",
                "--collector.disable-defaults", "--collector.textfile",
                f"--collector.textfile.directory={folder}") as node:
        (work / "config.yml").write_text(json.dumps({"scrape_configs": [
            {"job_name": "node", "scrape_interval": "700ms",
             "static_configs": [{"targets": [node]}]}]}))
        with server(work / "prometheus.log", programs / "prometheus",
                    f"--config.file={work}/config.yml",
                    f"--storage.tsdb.path={work}/data") as address:
            yield query


# Each metric of the dashboard gets its own rate, in millions of bytes a second.
WAYS = ("read", "write")
TEGRA = {
    "dram_read": ("nvidia_ucf_pmu_1", 64, {}), "dram_write": ("nvidia_ucf_pmu_1", 128, {}),
    **{f"{name}_memory_{way}": ("nvidia_ucf_pmu_1", 640 + 64 * n, {"destination": destination})
       for n, ((name, destination), way) in enumerate(itertools.product(
           [("gpu", "gmem"), ("other", "cxl"), ("remote", "remote")], WAYS))},
    "cache_read": ("nvidia_ucf_pmu_1", 192, {"hit": 1}),
    "cache_write": ("nvidia_ucf_pmu_1", 256, {"hit": 1}),
    "dma_read": ("nvidia_pcie_pmu_1_rc_1", 320, {"port": 3, "latency": 1000}),
    "dma_write": ("nvidia_pcie_pmu_1_rc_1", 384, {"port": 3}),
    "mmio_read": ("nvidia_pcie_tgt_pmu_1_rc_1", 448, {"port": 3}),
    "mmio_write": ("nvidia_pcie_tgt_pmu_1_rc_1", 512, {"port": 3}),
}
GRACE = {
    "cpu_dram_read": ("nvidia_scf_pmu_1", 64, {"latency": 300}),
    "cpu_dram_write": ("nvidia_scf_pmu_1", 128, {}),
    **{f"cpu_{name}_memory_{way}": ("nvidia_scf_pmu_1", 704 + 64 * n, {"destination": destination})
       for n, ((name, destination), way) in enumerate(itertools.product(
           [("gpu", "gmem"), ("remote", "remote")], WAYS))},
    "c2c0_read": ("nvidia_nvlink_c2c0_pmu_1", 192, {}),
    "c2c0_write": ("nvidia_nvlink_c2c0_pmu_1", 256, {}),
    "c2c1_read": ("nvidia_nvlink_c2c1_pmu_1", 320, {}),
    "c2c1_write": ("nvidia_nvlink_c2c1_pmu_1", 384, {}),
    "cnvlink_read": ("nvidia_cnvlink_pmu_1", 448, {}),
    "cnvlink_write": ("nvidia_cnvlink_pmu_1", 512, {}),
    "dma_read": ("nvidia_pcie_pmu_1", 576, {}), "dma_write": ("nvidia_pcie_pmu_1", 640, {}),
}
LATENCIES = {"tegra410": {"dma_read_latency": 1000 / 1.25e9},
             "grace": {"cpu_dram_read_latency": 300 / 2e9}}


def expected_values(board):
    """What the board's traffic amounts to in each query."""
    traffic = TEGRA if board == "tegra410" else GRACE
    rates = {name: millions * 1e6 for name, (_, millions, _) in traffic.items()}
    for way in WAYS:
        if board == "tegra410":
            # Misses pass through the cache too.
            rates[f"cache_{way}"] = sum(rates[f"{name}_{way}"] for name in (
                "cache", "dram", "gpu_memory", "other_memory", "remote_memory"))
            rates[f"gpu_and_other_memory_{way}"] = (rates[f"gpu_memory_{way}"]
                                                    + rates[f"other_memory_{way}"])
            continue
        rates[f"cpu_{way}"] = rates.pop(f"cpu_dram_{way}")
        for name in "cpu", "dma", "c2c0", "c2c1", "cnvlink":
            for total in f"dram_{way}", f"dram_from_{name}":
                rates[total] = rates.get(total, 0) + rates[f"{name}_{way}"]
        del rates[f"cpu_{way}"]
    return rates | LATENCIES[board] | {"dram_total": rates["dram_read"] + rates["dram_write"]}


def dashboard_queries(top):
    dashboard = json.loads((top / "contrib/cspmu-dashboard.json").read_text())
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            metric = re.search(r"cspmu_(\w+?)_(bytes_total|seconds|ratio)", target["expr"])[1]
            expression = target["expr"].replace("$instance", ".*")
            yield metric, expression.replace("$__rate_interval", "3s")


def test_no_query_of_the_dashboard_goes_untested(top):
    assert {metric for metric, _ in dashboard_queries(top)} == {
        *expected_values("tegra410"), *expected_values("grace"), "coverage"}


@pytest.mark.parametrize("board, options", [
    ("tegra410", "--by device -M '*_read,*_write,*_total,*_latency' "
                 "-M gpu_and_other_memory_read,gpu_and_other_memory_write"),
    ("grace", "--latency")], ids=["tegra410", "grace"])
def test_the_dashboard_returns_the_rates_sent(lab, export, top, build, tmp_path, board, options):
    # With a counter for every event: the error of taking turns grows with the host's load.
    roomy = tmp_path / f"{board}.toml"
    roomy.write_text((top / f"selftests/lab/boards/{board}.toml").read_text()
                     .replace("[defaults]", "[defaults]\ncounters = 25"))
    guest, traffic = lab.boot(str(roomy)), TEGRA if board == "tegra410" else GRACE
    expected = expected_values(board)

    def answers_are_right():
        assert [value for _, value in query("node_textfile_scrape_error")] == [0]
        for metric, expression in dashboard_queries(top):
            rows = query(expression)
            busy = [(labels, value) for labels, value in rows if value]
            if metric == "coverage":
                assert len(busy) == 2 and all(0 < value <= 1 for _, value in rows)
            elif metric not in expected or (board == "grace" and "device" in expression):
                assert rows == []
            else:
                assert [(labels["socket"], value) for labels, value in busy] == [
                    ("1", pytest.approx(expected[metric], rel=0.02))], expression
                assert busy[0][0].get("device_name", "nvme2") == "nvme2"
                assert ("formula" in busy[0][0]) == (
                    board == "grace" and metric.startswith(("dram", "dma", "cnvlink", "cpu_gpu")))

    with contextlib.ExitStack() as stack:
        query = stack.enter_context(prometheus(build / "prometheus", guest.shared, tmp_path))
        for name, (pmu, millions, fields) in traffic.items():
            stack.enter_context(guest.stream(pmu, size=64, rate=millions * 10**6 // 64,
                                             write=name.endswith("write"), **fields))
        export(guest, f"-I 1s {options}", guest.shared / "cspmu.prom")
        eventually(answers_are_right)
