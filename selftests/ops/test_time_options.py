# SPDX-License-Identifier: GPL-2.0-only
"""Times as people type them."""

import subprocess

import pytest


def explain(build, *options):
    return subprocess.run([build / "cspmu", "stat", "--explain", "--board", "ampere", *options],
                          capture_output=True, text=True)


# The shortest interval is 100us, so these show that the parts are added up.
@pytest.mark.parametrize("text", ["1m30s", " 1h 30 min ", "1d2h3m4s5ms", "1M30S", "99us1000ns",
                                  "0.1", "100\u00b5s", "100\u03bcs"])
def test_accepted(build, text):
    assert explain(build, "-I", text, "--duration", text).returncode == 0


def test_just_too_short(build):
    assert "too short" in explain(build, "-I", "99us999ns").stderr


@pytest.mark.parametrize("option, bare", [("-I", "milliseconds"), ("--duration", "is seconds")])
@pytest.mark.parametrize("text", ["1m30", "30s1m", "1s1s", "1:30", "1,5s", "1 2", "1.2.3s", "s", "",
                                  "-1s", "1e3", "0x10", "2 weeks", "999999d"])
def test_a_refusal_lists_the_units(build, option, bare, text):
    result = explain(build, option, text)
    assert result.returncode == 2 and "d, h, m, s, ms, us and ns" in result.stderr
    assert bare in result.stderr
