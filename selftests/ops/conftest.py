# SPDX-License-Identifier: GPL-2.0-only
"""The fixture that the tests of cspmu export and of the dashboard share."""

import pytest
from exporter import Exporter


@pytest.fixture
def export(lab, request):
    started = []

    def start(guest, options="-I 100", path=f"/tmp/{request.function.__name__}.prom"):
        started.append(Exporter(guest, path, options))
        return started[-1]

    yield start
    for exporter in started:
        if not exporter.stopped:
            assert exporter.stop().status == 0
