# SPDX-License-Identifier: GPL-2.0-only
"""The types of A64 loads and stores, against what each instruction touches when it runs."""

import os

import pytest
from report_support import Binary, counts, report, rows
from trace_writer import spe_record
from types_generator import Generator
from types_support import (DATA, PID, PROGRAMS, compile_program, cross, judge, loads_and_stores,
                           sample, spe_recording)

COMPILERS = ["gcc", "clang"]
HEAP = 0xffff_1000_0000
FROM_CACHE, FROM_OTHER_SOCKET, FROM_DRAM = 0, 0xd, 0xe
SEED = int(os.environ.get("CSPMU_SEED", 1))


@pytest.mark.parametrize("source, compiler, least", [
    ("solver.c", "gcc", 0.9), ("solver.c", "clang", 0.9), ("arrays.f90", "gcc", 0.9),
    # No variable names the memory from "new" while gcc's inlined constructors clear it.
    ("classes.cc", "gcc", 0.8), ("classes.cc", "clang", 0.9)])
def test_most_accesses_get_their_type_and_none_a_wrong_one(tmp_path, source, compiler, least):
    verdict = judge(PROGRAMS / source, compiler, ["-O2"], tmp_path)
    print(f"{source}, {compiler}: {len(verdict.right)} right, {len(verdict.missed)} unknown")
    assert verdict.wrong == []
    assert len(verdict.right) > 15 and verdict.share >= least, "\n".join(verdict.missed)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["-O0", "-Os -gdwarf-4", "-O3 -march=armv9-a"])
def test_other_options_give_no_wrong_type(tmp_path, compiler, flags):
    verdict = judge(PROGRAMS / "solver.c", compiler, flags.split(), tmp_path)
    assert verdict.wrong == []
    assert verdict.share >= 0.75, "\n".join(verdict.missed)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_casts_and_merged_code_give_no_wrong_type(tmp_path, compiler):
    verdict = judge(PROGRAMS / "traps.c", compiler, ["-O2"], tmp_path)
    assert verdict.wrong == [] and verdict.right and verdict.missed


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("seed", [SEED, SEED + 1])
def test_random_programs_get_no_wrong_type(tmp_path, compiler, seed):
    source = tmp_path / "random.c"
    source.write_text(Generator(seed).program(functions=40))
    verdict = judge(source, compiler, ["-O2"], tmp_path)
    print(f"seed {seed}, {compiler}: {len(verdict.right)} right, {len(verdict.missed)} unknown")
    assert verdict.wrong == [] and verdict.share >= 0.5


@pytest.fixture(scope="module")
def solver(tmp_path_factory):
    return compile_program(PROGRAMS / "solver.c", "gcc", ["-O2"], tmp_path_factory.mktemp("solver"))


def list_loads(solver, *endings):
    """The loads in linked_list() whose text has each of these endings."""
    found = loads_and_stores(solver).items()
    return [next(pc for pc, each in found if each.function == "linked_list"
                 and each.text.startswith("ld") and each.text.endswith(ending))
            for ending in endings]


def test_the_member_that_comes_from_dram_or_the_other_socket_is_named(solver, tmp_path):
    kind, visits = list_loads(solver, "#52]", "#24]")
    path = spe_recording(Binary(solver, 0), [
        sample(kind, HEAP + 52, source=FROM_DRAM, latency=400) * 3,
        sample(kind, HEAP + 52, source=FROM_CACHE, latency=4),
        sample(visits, HEAP + 24, source=FROM_OTHER_SOCKET, latency=900)], tmp_path / "perf.data")
    assert [(row["mem"], row["remote"], row["typeoff"], row["samples"])
            for row in rows(path, "-s", "mem,typeoff")] == [
        ("RAM hit", "N", "struct particle +0x34 (kind)", 3),
        ("N/A", "Y", "struct node +0x18 (visits)", 1),
        ("L1 hit", "N", "struct particle +0x34 (kind)", 1)]
    assert counts(path, "type,typecln") == {("struct particle", "struct particle: cache-line 0"): 4,
                                            ("struct node", "struct node: cache-line 0"): 1}


def test_op_tells_loads_from_stores(solver, tmp_path):
    binary = Binary(solver, 0)
    store = spe_record(binary["main"], (1, 1), tid=PID, addresses={DATA: HEAP})
    path = spe_recording(binary, [sample(binary["main"], HEAP) * 3, store * 2],
                         tmp_path / "perf.data")
    assert counts(path, "op", "-e", "memory") == {"Load": 3, "Store": 2}


def test_a_program_without_debug_information_is_named(solver, tmp_path):
    kind, = list_loads(solver, "#52]")
    cross("strip", "-g", solver, "-o", "bare", folder=solver.parent)
    path = spe_recording(Binary(solver.with_name("bare"), 0), [sample(kind, HEAP)],
                         tmp_path / "perf.data")
    assert counts(path, "type") == {"(unknown)": 1}
    assert "no debug information for bare" in report("-i", path, "-s", "type").stderr
