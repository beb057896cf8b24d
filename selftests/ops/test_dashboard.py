# SPDX-License-Identifier: GPL-2.0-only
"""The dashboard's queries, answered by Debian's node exporter and Prometheus on loopback."""

import contextlib
import itertools
import json
import re
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import pytest
from exporter import NVME_LINK, eventually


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

CAPACITIES = {"tegra410": {"dram_total": 10e9, "dma": NVME_LINK},
              "grace": {"dram_total": 10e9, "c2c0": 4e9, "c2c1": 4e9}}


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


def manual_s_query_for_the_share(top):
    manual = (top / "Documentation/use/export.rst").read_text()
    return re.search(r"by the capacity::\n\n(.*?)\n\n", manual, re.S)[1].replace("5m", "3s")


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
        for metric, expression in [*dashboard_queries(top),
                                   ("dram_total", manual_s_query_for_the_share(top))]:
            rows = query(expression)
            busy = [(labels, value) for labels, value in rows if value]
            if metric == "coverage":
                assert len(busy) == 2 and all(0 < value <= 1 for _, value in rows)
            elif "capacity" in expression:
                capacity = CAPACITIES[board].get(re.sub("_read|_write", "", metric))
                assert [(labels["socket"], value) for labels, value in busy] == (
                    [("1", pytest.approx(expected[metric] / capacity, rel=0.02))] if capacity
                    else []), expression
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
        capacities = guest.shared / "capacity"
        capacities.write_text("10GB/s\n" + "c2c 4GB/s\n" * (board == "grace"))
        export(guest, f"-I 1s --capacity {capacities} {options}", guest.shared / "cspmu.prom")
        eventually(answers_are_right)
