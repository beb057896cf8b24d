# SPDX-License-Identifier: GPL-2.0-only
"""Cut files give what is whole; damaged ones give an error with the offset; none crashes."""

import json
import random
import re
import subprocess

import pytest
from perfdata_writer import READ_GROUP, Feature, Record, Recording, Sample
from report_support import BUILD, ENVIRONMENT, counts, report, rows
from report_seeds import rich, seeds, simple


def test_a_cut_anywhere_in_a_record_keeps_those_before_it(tmp_path):
    recording = simple()
    data, size = recording.as_file(), len(recording.records[-1])
    end = len(recording.head(0)) + len(b"".join(recording.records))
    for cut in (end - size, end - size + 1, end - size + 8, end - 1):
        (tmp_path / "cut").write_bytes(data[:cut])
        result = report("-i", tmp_path / "cut", "-s", "comm", "--json")
        assert json.loads(result.stdout)["samples"] == 9
        assert re.search(f"truncated: it ends at offset {cut}; .* up to offset {end - size}",
                         result.stderr)


@pytest.mark.parametrize("missing", [1, 200, 380])
def test_a_cut_in_the_features_keeps_every_sample(tmp_path, missing):
    data = simple().as_file()[:-missing]
    (tmp_path / "cut").write_bytes(data)
    result = report("-i", tmp_path / "cut", "--stats", "--json")
    assert json.loads(result.stdout)["samples"] == 10 and json.loads(result.stdout)["truncated"]
    assert f"ends at offset {len(data)}" in result.stderr


@pytest.mark.parametrize("tail", [b"", b"\x09\0\0\0\0\0\x30\0half", bytes(4096)])
def test_the_file_of_a_killed_writer_is_read(tmp_path, tail):
    recording = simple()
    (tmp_path / "killed").write_bytes(recording.head(0) + b"".join(recording.records) + tail)
    assert counts(tmp_path / "killed", "comm") == {"maker": 10}
    assert "not finished" in report("-i", tmp_path / "killed").stderr


def test_a_finished_file_without_records_is_whole(tmp_path):
    recording = simple()
    recording.records.clear()
    assert rows(recording.write(tmp_path / "empty"), "--stats") == [
        {"samples": 0, "truncated": False}]
    assert "has no samples" in report("-i", tmp_path / "empty", status=1).stderr


def test_a_cut_pipe(tmp_path):
    result = report("-i", "-", "--stats", "--json", stdin=simple().as_pipe()[:-5])
    assert json.loads(result.stdout)["samples"] == 9 and "truncated" in result.stderr


@pytest.mark.parametrize("data, words", [
    (b"", "is empty"), (b"PERF", "ends at offset 4"), (b"#!/bin/sh\n", "not a perf.data file"),
    (simple().as_file()[:50], "ends at offset 50"),
    (simple().as_file()[:150], "ends at offset 150")], ids=range(5))
def test_what_is_no_recording(tmp_path, data, words):
    (tmp_path / "file").write_bytes(data)
    assert words in report("-i", tmp_path / "file", status=1).stderr


def refused_at(tmp_path, data, offset):
    (tmp_path / "bad").write_bytes(data)
    for mode in ([], ["--stats"]):
        result = report("-i", tmp_path / "bad", *mode, status=1)
        assert f"damaged at offset {offset} " in result.stderr and not result.stdout
    return result.stderr


@pytest.mark.parametrize("field, offset", [(8, 8), (16, 16), (24, 24), (32, 24), (40, 40), (48, 40),
                                           (240, 240), (248, 240)])
def test_a_damaged_size_in_the_header(tmp_path, field, offset):
    data = bytearray(simple().as_file())
    data[field:field + 8] = b"\xf8" + b"\xff" * 7
    refused_at(tmp_path, data, offset)


@pytest.mark.parametrize("size", [0, 4, 16, 0xfff8])
@pytest.mark.parametrize("index", [1, 5])
def test_a_damaged_record_size(tmp_path, index, size):
    recording = simple()
    offset = len(recording.head(0)) + len(b"".join(recording.records[:index]))
    data = bytearray(recording.as_file())
    data[offset + 6:offset + 8] = recording.pack("H", size)
    refused_at(tmp_path, data, offset)


@pytest.mark.parametrize("count", [100, 1 << 61, (1 << 64) - 1])
@pytest.mark.parametrize("field", ["CALLCHAIN", "RAW", "BRANCH_STACK", "STACK_USER", "AUX", "READ"])
def test_a_damaged_count_in_a_sample(tmp_path, field, count):
    recording = Recording()
    recording.event("cycles", Sample[field], read_format=READ_GROUP)
    recording.record(Record.SAMPLE, recording.pack("Q", count | 100) + bytes(32))
    refused_at(tmp_path, recording.as_file(), len(recording.head(0)))


def test_trace_that_is_longer_than_the_data(tmp_path):
    recording = simple()
    recording.records.insert(0, recording.encode(Record.AUXTRACE, b"\xff" * 40))
    refused_at(tmp_path, recording.as_file(), len(recording.head(0)))


@pytest.mark.parametrize("feature", [Feature.HOSTNAME, Feature.BUILD_ID, Feature.EVENT_DESC,
                                     Feature.CPU_TOPOLOGY, Feature.PMU_MAPPINGS,
                                     Feature.CPU_PMU_CAPS, Feature.PMU_CAPS])
def test_a_damaged_count_in_a_feature(tmp_path, feature):
    recording, body = simple(), b"\xfe\xff\xff\xff\0\0\xff\xffmark" + bytes(20)
    recording.features[feature] = body
    data = recording.as_file()
    assert feature.name in refused_at(tmp_path, data, data.index(body))


def test_damaged_compression(tmp_path):
    recording = simple()
    recording.record(Record.COMPRESSED, b"this is no zstd!")
    offset = len(recording.head(0)) + len(b"".join(recording.records[:-1]))
    assert "zstd" in refused_at(tmp_path, recording.as_file(), offset)


def test_compression_within_compression(tmp_path):
    recording = simple()
    recording.compress()
    recording.compress()
    refused_at(tmp_path, recording.as_file(), len(recording.head(0)))


def test_decompression_has_a_limit(tmp_path):
    recording = simple()
    recording.records = [recording.encode(55, bytes(65520))] * 2000
    recording.compress()
    assert "limit of 64 MiB" in refused_at(tmp_path, recording.as_file(), len(recording.head(0)))


def test_random_damage_never_crashes(tmp_path):
    rng, whole = random.Random(5), rich().as_file()
    statuses = set()
    for attempt in range(60):
        data = bytearray(whole)
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.choice((0, 1, 0x80, 0xff))
        (tmp_path / "bad").write_bytes(data)
        mode = ("--header", "-scomm,dso,sym,parent,mem,type", "-ssymbol_from")[attempt % 3]
        statuses.add(report("-i", tmp_path / "bad", mode, status=None).returncode)
    assert statuses == {0, 1}


def test_the_fuzz_target_survives_a_short_run(tmp_path):
    seeds(tmp_path)
    result = subprocess.run([BUILD / "fuzz-report", "-seed=1", "-runs=3000", "-close_fd_mask=2",
                             f"-artifact_prefix={tmp_path}/", tmp_path],
                            env=ENVIRONMENT, capture_output=True, errors="replace")
    assert result.returncode == 0 and "Done 3000 runs" in result.stderr, result.stderr[-3000:]
