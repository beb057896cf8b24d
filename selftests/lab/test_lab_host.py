# SPDX-License-Identifier: GPL-2.0-only
"""The cache and the board files, without a guest."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from cspmu_lab import apt, board, cache, one_group, root, sources


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE", tmp_path)


def test_an_interrupted_step_is_done_again_from_clean(empty_cache):
    def interrupted(into):
        (into / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.step("thing", interrupted)
    done = cache.step("thing", lambda into: (into / "whole").touch())
    assert [path.name for path in done.iterdir()] == ["whole"]


def test_a_step_wanted_by_many_runs_once(empty_cache):
    runs = []

    def make(into):
        runs.append(into)
        cache.work("sleeping", ["sleep", "0.2"])

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: cache.step("thing", make), range(8)))) == 1
    assert len(runs) == 1


def test_a_failed_command_shows_its_last_lines(empty_cache):
    with pytest.raises(cache.LabError, match="(?s)trying failed.*the cause"):
        cache.work("trying", ["sh", "-c", "echo the cause; false"])


@pytest.mark.parametrize("text, message", [
    ("pmus = [", "mine.toml"), ('pmus = [{ name = "a", colour = 1 }]', "colour"),
    ('pmus = [{ name = "a", interrupt = "pulse" }]', "interrupt"),
    ('pmus = [{ name = "a", fault = "odd" }]', "fault"),
    ('pmus = [{ name = "a", socket = [0, 1] }]', "same name"),
    ('pmus = [{ name = "a", socket = 2 }]', "socket"), ('like = "nothing"', "like"),
    ('firmware = "2024"', "202405"), ("sockets = 4\ncpus = 6", "cpus"), ("colour = 1", "colour")])
def test_a_bad_board_is_refused(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(cache.LabError, match=message):
        board.load(str(tmp_path / "mine.toml"))


def test_a_device_tree_cannot_describe_root_complexes():
    with pytest.raises(cache.LabError, match="needs ACPI"):
        board.load("tegra410", dt=True)


@pytest.mark.parametrize("arch, compiler", [("amd64", "gcc-12-aarch64-linux-gnu"),
                                            ("arm64", "gcc-12")])
def test_each_host_gets_its_own_old_compiler(arch, compiler):
    assert [name for name in root.listed("build", arch) if "gcc-12" in name] == [compiler]


def test_an_archive_of_mended_kernels_has_no_one_group_kernel(empty_cache, tmp_path, monkeypatch):
    core = tmp_path / "linux/kernel/events/core.c"
    core.parent.mkdir(parents=True)
    core.write_text("static void __perf_pmu_remove(void)\n{\n\twalk_safely();\n}\n")
    monkeypatch.setattr(sources, "stable_versions", lambda: {"6.12.1": "6.12.1-1"})
    monkeypatch.setattr(sources, "stable", lambda version: tmp_path / "linux")
    monkeypatch.setattr(apt.Archive, "names", lambda *_: ["linux-headers-6.12.1+deb13-arm64"])
    with pytest.raises(one_group.NotInArchive, match="one group a call"):
        one_group.headers_package()
