# SPDX-License-Identifier: GPL-2.0-only
"""The reporter as it is built where OpenCSD is too old, without optimisation."""

import subprocess

import pytest
from report_support import HERE, report
from trace_writer import E, TraceRecording, begin, ete, spe_record

pytestmark = pytest.mark.xdist_group("without-opencsd")


@pytest.fixture(scope="module")
def reporter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old-opencsd")
    (folder / "opencsd").mkdir()
    (folder / "opencsd/ocsd_if_version.h").write_text("#define OCSD_VER_NUM 0x000e04\n")
    made = subprocess.run(["make", "-C", HERE.parent.parent, f"O={folder}", "CFLAGS=-O0",
                           "WERROR=-Werror", f"CPPFLAGS=-I{folder}", folder / "cspmu-report"],
                          capture_output=True, text=True)
    assert made.returncode == 0, made.stderr
    assert "building without CoreSight trace" in made.stdout
    assert b"libopencsd_c_api" not in (folder / "cspmu-report").read_bytes()
    return folder / "cspmu-report"


@pytest.mark.parametrize("mode", [(), ("--total-cycles",), ("-e", "branches")])
def test_asking_for_trace_names_what_is_missing(reporter, program, tmp_path, mode):
    recording = TraceRecording().coresight([ete()])
    program.map_into(recording, 10)
    recording.trace(begin(program["spin"]) + E)
    result = report("-i", recording.write(tmp_path / "data"), *mode, program=reporter, status=1)
    assert "built without CoreSight trace" in result.stderr and not result.stdout


def test_samples_beside_a_trace_are_shown(reporter, program, tmp_path):
    recording = TraceRecording().coresight([ete()])
    program.map_into(recording, 10)
    recording.sample(recording.event("cycles"), 10, program["leaf"])
    recording.trace(begin(program["spin"]) + E)
    result = report("-i", recording.write(tmp_path / "data"), program=reporter)
    assert "leaf" in result.stdout and "is left out" in result.stderr


def test_spe_needs_no_opencsd(reporter, program, tmp_path):
    recording = TraceRecording().spe([0x410fd4f0])
    program.map_into(recording, 10)
    recording.trace(spe_record(program["leaf"], tid=10), flags=0)
    assert "leaf" in report("-i", recording.write(tmp_path / "data"), program=reporter).stdout
