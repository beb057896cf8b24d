# SPDX-License-Identifier: GPL-2.0-only
"""scripts/check-includes, on small made-up trees."""

import subprocess

import pytest


@pytest.fixture
def check(top, tmp_path):
    def run(files):
        for name, headers in files.items():
            path = tmp_path / "tools" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f'#include "{header}"\n' for header in headers.split()))
        return subprocess.run([top / "scripts/check-includes", tmp_path], capture_output=True,
                              text=True)
    return run


def test_includes_that_point_one_way_pass(check):
    result = check({"cspmu/main.c": "cmd/stat.h", "cspmu/cmd/stat.h": "measure/clock.h",
                    "cspmu/measure/clock.h": "host/cpus.h", "cspmu/host/cpus.h": "common/text.h",
                    "common/text.h": ""})
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("files, fault", [
    ({"cspmu/host/a.c": "measure/b.h", "cspmu/measure/b.h": ""}, "host may not include"),
    ({"common/a.c": "metrics/b.h", "metrics/b.h": ""}, "common may not include"),
    ({"report/x/a.c": "y/internal.h", "report/y/internal.h": ""}, "private to its folder"),
    ({"common/a.c": "b.h", "common/a.h": "", "common/b.c": "a.h", "common/b.h": ""}, "a circle"),
    ({"report/x/a.c": "y/b.h", "report/y/b.h": "", "report/y/c.c": "z/d.h", "report/z/d.h": "",
      "report/z/e.c": "x/f.h", "report/x/f.h": ""}, "a circle"),
    ({"report/main.c": "x/a.h", "report/x/a.h": "", "report/x/b.c": "top.h", "report/top.h": ""},
     "a circle"),
    ({"new/a.c": "common/b.h", "common/b.h": ""}, "not in the table"),
], ids=["backwards", "upwards", "private", "two files", "three folders", "parent", "new folder"])
def test_each_kind_of_fault_is_named(check, files, fault):
    result = check(files)
    assert result.returncode == 1 and fault in result.stderr, result.stderr
