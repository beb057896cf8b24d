# SPDX-License-Identifier: GPL-2.0-only
"""The binaries that recordings refer to."""

import pytest
from report_support import compile_library, compile_subject


@pytest.fixture(scope="session")
def subject(tmp_path_factory):
    return compile_subject(tmp_path_factory.mktemp("subject") / "subject")


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return compile_library(tmp_path_factory.mktemp("library") / "libdoor.so")
