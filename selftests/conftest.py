# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures for every test, and the line that closes a run."""

import os
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parent.parent

pytest.register_assert_rewrite("exporter", "stat_rows")

if (TOP / "selftests/lab/fixtures.py").exists():
    from fixtures import *  # noqa: F401,F403


@pytest.fixture(scope="session")
def top():
    """The checkout."""
    return TOP


@pytest.fixture(scope="session")
def build():
    """The folder that make builds into."""
    return Path(os.environ.get("CSPMU_BUILD", TOP / "build"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share guests, so they go to one worker unless they are grouped otherwise."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or hasattr(config, "workerinput"):
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
    reporter.write_line(f"{passed} passed, {failed + errors} failed"
                        + (f", {skipped} skipped" if skipped else ""))
