# SPDX-License-Identifier: GPL-2.0-only
"""The fixtures that the tests of regions and of ranks share."""

import subprocess

import pytest
from regions_support import Shell


@pytest.fixture(scope="module")
def booted(lab, build):
    guest = lab.boot("gh200")
    # Where any user can run them, and without a trip to the host for each start.
    guest.output(f"cd {build}/arm64 && cp bin/cspmu lib/libcspmu.so.1 "
                 "selftests/regions/{marks,example,*-fortran} /lab && ip link set lo up")
    return guest


@pytest.fixture
def shell(lab, booted):
    return Shell(booted)


@pytest.fixture
def report(build):
    def run(recording):
        return subprocess.check_output(
            [build / "cspmu-report", "--regions", "--json", "-i", recording], text=True)
    return run
