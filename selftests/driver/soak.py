# SPDX-License-Identifier: GPL-2.0-only
"""The stress test for a long time, with a new seed. "make soak" runs it; "make check" does not."""

import os
import random
from pathlib import Path

import pytest

import kselftests
from fixtures import Lab


@pytest.mark.parametrize("board", [pytest.param(board, marks=pytest.mark.xdist_group(board))
                                   for board in ("tegra410", "ampere")])
def test_soak(lab: Lab, build: Path, board: str) -> None:
    guest = lab.boot(board, parallel=True)
    seed = int(os.environ.get("CSPMU_STRESS_SEED", random.randrange(1 << 30)))
    print(kselftests.run(guest, build, "stress", stress_seed=seed,
                         stress_seconds=int(os.environ["CSPMU_SOAK_SECONDS"])))
    kselftests.check_for_leaks(guest)
