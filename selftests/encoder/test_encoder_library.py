# SPDX-License-Identifier: GPL-2.0-only
"""libcspmu as another program meets it."""

import os
import re
import shutil
import subprocess

import pytest
from encoder_support import board_pmus, table, write_sysfs


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, done.stdout + done.stderr[-4000:]
    return done.stdout


@pytest.fixture(scope="module")
def sysfs(tmp_path_factory):
    return write_sysfs(tmp_path_factory.mktemp("sys"), board_pmus("tegra410", additions=True))


def test_interface_under_the_sanitizers(build, sysfs):
    assert output(build / "sanitized/selftests/encoder/interface", sysfs) == "ok\n"


def test_every_failed_allocation_is_an_error_and_leaks_nothing(build, sysfs):
    assert int(output(build / "sanitized/selftests/encoder/starve", sysfs)) > 100


def test_encoding_again_allocates_nothing(build, sysfs):
    rows = [line.split("\t") for line in
            output(build / "selftests/encoder/speed", sysfs, "100").splitlines()]
    assert len(rows) >= 5 and {row[2] for row in rows} == {"0"}


def test_shared_library_exports_the_header_and_needs_only_libc(top, build):
    header = re.sub(r"/\*.*?\*/", "", (top / "tools/lib/cspmu.h").read_text(), flags=re.S)
    symbols = output("nm", "-D", "--defined-only", build / "libcspmu.so")
    assert set(re.findall(r" [^A] (\w+)@@CSPMU_\d", symbols)) == set(
        re.findall(r"(cspmu_\w+)\(", header))
    assert len(re.findall(" [^A] ", symbols)) == symbols.count("@@")
    dynamic = output("readelf", "-d", build / "libcspmu.so", env={**os.environ, "LC_ALL": "C"})
    assert set(re.findall(r"(NEEDED|SONAME).*\[(lib.*)\]", dynamic)) == {
        ("NEEDED", "libc.so.6"), ("SONAME", "libcspmu.so.1")}


def test_library_has_no_state_keeps_to_its_prefix_and_never_prints(build):
    # Only the region markers have state: their calls take no handle.
    sizes, left_out = re.subn(r"^markers\.o .*?^Total", "", flags=re.M | re.S,
                              string=output("size", "-A", build / "libcspmu.a"))
    assert left_out == 1
    sections = re.findall(r"^(\.t?(?:data|bss)\S*) +(\d+)", sizes, re.M)
    assert sections and {size for name, size in sections if ".rel.ro" not in name} == {"0"}
    symbols = output("nm", "-g", build / "libcspmu.a")
    assert all(name.startswith("cspmu_") for name in re.findall(r" [TDRB] (\w+)", symbols))
    assert not re.search(r" U (std(out|err)|_*(f?printf|puts|exit|abort)(_chk)?)$", symbols, re.M)


@pytest.mark.parametrize("link", [[], ["-static"]], ids=["shared", "static"])
def test_program_builds_with_pkg_config(top, build, tmp_path, link):
    for file, folder in ((top / "tools/lib/cspmu.h", "include"), (build / "libcspmu.a", "lib"),
                         (build / "libcspmu.so", "lib"), (build / "libcspmu.so.1", "lib")):
        (tmp_path / folder).mkdir(exist_ok=True)
        shutil.copy(file, tmp_path / folder)
    flags = output("pkg-config", f"--define-variable=prefix={tmp_path}",
                   f"--define-variable=libdir={tmp_path}/lib", "--cflags", "--libs",
                   build / "libcspmu.pc").split()
    (tmp_path / "a.c").write_text(
        "#include <cspmu.h>\n#include <stdio.h>\nint main(void) {\n"
        'printf("%s %zu", cspmu_version(), cspmu_set_count(cspmu_set_open_board("grace", 0))); }\n')
    output("gcc", "-std=c99", "-pedantic", "-Werror", "a.c", *flags, *link, cwd=tmp_path)
    assert output(tmp_path / "a.out", env={"LD_LIBRARY_PATH": f"{tmp_path}/lib"}).split() == [
        (top / "VERSION").read_text().strip(), "10"]


def test_fuzzer_finds_nothing_in_a_short_seeded_run(top, build, tmp_path):
    for index, row in enumerate(table("encodings.tsv")):
        (tmp_path / str(index)).write_text(row["event"])
    log = subprocess.run([build / "selftests/encoder/fuzz", "-seed=1", "-runs=10000",
                          "-print_funcs=0", f"-dict={top}/selftests/encoder/fuzz.dict", tmp_path],
                         cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0 and "Done 10000 runs" in log.stderr, log.stderr[-4000:]
