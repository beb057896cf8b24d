# SPDX-License-Identifier: GPL-2.0-only
"""The program that the made-up traces run."""

import pytest
from trace_writer import Program


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """spin() loops; caller() falls into call(), which calls leaf() and goes back to caller()."""
    return Program(tmp_path_factory.mktemp("program") / "program", 0x400000,
                   spin=[3, ("b.ne", "spin")], caller=[2], call=[("bl", "leaf"), ("b", "caller")],
                   leaf=[7, "ret"])
