# SPDX-License-Identifier: GPL-2.0-only
"""Every view of a recording with regions, names and stacks, after random damage to it."""

import random

import pytest
from report_support import HERE, report

RECORDING = HERE.parent / "stat/version2-regions.data"


@pytest.mark.parametrize("view", [
    "--regions -g", "--peak -g", "--timeline", "--folded", "--html -", "--perfetto -", "--diff",
    "--archive"])
def test_random_damage_is_survived_or_refused_with_a_cause(tmp_path, view):
    whole, chance, path = RECORDING.read_bytes(), random.Random(view), tmp_path / "damaged"
    # Most of the zeros are padding, where damage would show nothing.
    places = [place for place, byte in enumerate(whole) if byte]
    statuses = set()
    for attempt in range(20):
        damaged = bytearray(whole)
        for place in chance.sample(places, attempt**2 // 4):
            damaged[place] = chance.choice((0, 1, 0x80, 0xff, ord("9")))
        path.write_bytes(damaged)
        result = report(*view.split(), path, *[RECORDING] * (view == "--diff"), status=None)
        assert result.returncode == 0 or result.stderr
        statuses.add(result.returncode)
    assert statuses == {0, 1}
