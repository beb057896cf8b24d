# SPDX-License-Identifier: GPL-2.0-only
"""The pytest fixture that boots guests, and the check that follows each test."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pytest

from cspmu_lab.guest import Guest
from cspmu_lab.machine import Options
from cspmu_lab.one_group import NotInArchive

__all__ = ["lab", "lab_check"]

MAX_GUESTS = 4


class Lab:
    """The guests of one test file, least recently asked for first."""

    def __init__(self) -> None:
        self.guests: dict[Options, Guest] = {}

    def boot(self, board: str = "tegra410", **options: Any) -> Guest:
        """Return the running guest with these options, or else a new one."""
        key = Options(board, **options)
        guest = self.guests.pop(key, None)
        if guest and not guest.alive:
            guest.close()
            guest = None
        if len(self.guests) == MAX_GUESTS:
            self.guests.pop(next(iter(self.guests))).close()
        try:
            self.guests[key] = guest or Guest(board, **options)
        except NotInArchive as error:
            pytest.skip(str(error))
        return self.guests[key]

    def check(self) -> None:
        with contextlib.ExitStack() as checks:
            for guest in self.guests.values():
                if guest.unchecked:
                    checks.callback(guest.check)

    def close(self) -> None:
        with contextlib.ExitStack() as closes:
            for guest in self.guests.values():
                closes.callback(guest.close)


@pytest.fixture(scope="module")
def lab() -> Iterator[Lab]:
    with contextlib.closing(Lab()) as guests:
        yield guests


@pytest.fixture(autouse=True)
def lab_check(request: pytest.FixtureRequest) -> Iterator[None]:
    guests = request.getfixturevalue("lab") if "lab" in request.fixturenames else None
    yield
    if guests:
        guests.check()
