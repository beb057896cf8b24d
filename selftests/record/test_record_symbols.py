# SPDX-License-Identifier: GPL-2.0-only
"""A recording carries the names of its code, and they are right or missing."""

import json
import os
import platform
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from host_recorder import (CALLERS, DEBUG_FILE, EVENT, IMAGE, NAMES, command, compile_callers,
                           extensions, record, stored_content, stored_names, stored_path)
from record_support import PERFS, perf_series
from report_support import (BUILD, ENVIRONMENT, PLAIN, Binary, counts, output, perf, perf_record,
                            report, rows)

KERNEL = "[kernel.kallsyms]"


def in_clean_root(recording, *arguments):
    """Run the reporter in a read-only root that has only it, its libraries and the file."""
    libraries = re.findall(r"(/\S+) \(0x", output("ldd", PLAIN))
    binds = [word for library in libraries for word in ("--ro-bind", library, library)]
    return subprocess.run(
        ["bwrap", "--unshare-all", "--hostname", "laptop", *binds, "--ro-bind", PLAIN, "/report",
         "--ro-bind", recording, "/perf.data", "--remount-ro", "/", "--chdir", "/", "/report",
         *arguments], env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, check=True,
        errors="replace").stdout


def column(text, key):
    return {json.loads(line)[key] for line in text.splitlines()}


def names_in(path, binary):
    return set(counts(path, "sym", "-d", binary))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """For each option, a recording of a program that is gone since, and the program's symbols."""
    result = {}
    for option in "-g", "--archive", "--archive=debug":
        folder = tmp_path_factory.mktemp("run")
        program = compile_callers(folder / "callers")
        record(folder, option, "--", "sh", "-c",
               "./callers 200; dd if=/dev/zero of=/dev/null bs=1M count=2000")
        result[option] = folder / "perf.data", Binary(program, 0).symbols
        program.unlink()
    return result


@pytest.mark.parametrize("option", ["-g", "--archive", "--archive=debug"])
def test_peak_names_functions_in_a_clean_root(runs, option):
    found = in_clean_root(runs[option][0], "--peak", "--json", "-c", "callers")
    assert "relax" in column(found, "sym")


def test_callers_are_named_in_a_clean_root(runs):
    assert ";main;solve;sweep;relax " in in_clean_root(runs["-g"][0], "--folded", "-c", "callers")


def test_a_profile_stores_only_the_functions_that_were_sampled(runs):
    path, symbols = runs["-g"]
    names = stored_names(path, path.parent / "callers")
    for name in "main", "solve", "sweep", "relax":
        assert names[name] == (symbols[name][0], sum(symbols[name]))
    assert "never_called" not in names and not extensions(path, IMAGE, DEBUG_FILE)


def test_the_kernel_is_named_in_a_clean_root(runs):
    listed = {line.split()[2]: int(line.split()[0], 16)
              for line in Path("/proc/kallsyms").read_text().splitlines()}
    if not any(listed.values()):
        pytest.skip("this machine hides its kernel's addresses")
    arguments = "-s", "sym", "--json", "-c", "dd", "-d", KERNEL
    for path, _ in runs.values():
        found = column(in_clean_root(path, *arguments), "sym")
        assert found and found <= listed.keys()
    few, every = (stored_names(runs[option][0], KERNEL) for option in ("-g", "--archive"))
    assert len(few) < len(listed) / 10 < len(every)
    assert every["kernel_clone"][0] == listed["kernel_clone"]


def test_an_archive_has_symbols_and_unwind_tables_but_no_code(runs, tmp_path):
    path, symbols = runs["--archive"]
    image, = (extension for extension in extensions(path, IMAGE)
              if stored_path(extension) == str(path.parent / "callers"))
    (tmp_path / "image").write_bytes(stored_content(image))
    assert Binary(tmp_path / "image", 0).symbols == symbols
    sections = subprocess.run(["readelf", "-SW", tmp_path / "image"], text=True,
                              capture_output=True).stdout
    assert re.search(r"\.text +NOBITS", sections) and re.search(r"\.eh_frame +PROGBITS", sections)
    assert ".debug_info" not in sections


def test_only_debug_information_gives_source_lines(runs):
    def lines(option):
        return column(in_clean_root(runs[option][0], "-s", "srcline", "--json", "-S", "relax"),
                      "srcline")
    text = CALLERS.read_text().splitlines()
    loop = next(number for number, line in enumerate(text, 1) if "sink += i" in line)
    assert f"callers.c:{loop}" in lines("--archive=debug")
    assert not any("callers.c" in line for line in lines("--archive"))


def test_separate_and_shared_debug_files_travel_too(tmp_path):
    for name in "callers", "twin":
        compile_callers(tmp_path / name, f"-Wl,--build-id=0x{name.encode().hex():0<40}")
    subprocess.run("dwz -m shared -M $PWD/shared callers twin && "
                   "objcopy --only-keep-debug callers callers.debug && "
                   "objcopy --strip-all --add-gnu-debuglink=callers.debug callers",
                   shell=True, cwd=tmp_path, check=True)
    record(tmp_path, "--archive=debug", "-g", "--", "./callers", "100")
    arguments = "-s", "sym,srcline", "--json", "-d", "callers"
    found = in_clean_root(tmp_path / "perf.data", *arguments)
    assert found == report("-i", tmp_path / "perf.data", *arguments).stdout
    assert "relax" in found and "callers.c:" in found
    assert (tmp_path / "shared").read_bytes() in \
        [stored_content(extension) for extension in extensions(tmp_path / "perf.data", DEBUG_FILE)
         if not stored_path(extension)]


@pytest.mark.parametrize("version", PERFS)
@pytest.mark.parametrize("option", ["-g", "--archive=debug"])
def test_perf_reads_and_rewrites_the_file(runs, tmp_path, option, version):
    path, _ = runs[option]
    ours = [row["count"] for row in rows(path, "--timeline")]
    samples = sum(counts(path, "comm", "-e", "cpu-clock").values())
    output(perf(version), "inject", "-i", path, "-o", tmp_path / "again")
    for file in path, tmp_path / "again":
        series = perf_series(file, version)
        assert series[EVENT] == ours and len(series["cpu-clock"]) == samples
    assert "callers" in output(perf(version), "report", "-i", path, "--stdio", "-s", "comm")


CHANGES = ["cp other callers", "mv other callers", "rm callers"]


def change_during_a_run(folder, change, build_id):
    """The messages, and the names of the samples in the program."""
    compile_callers(folder / "callers", f"-Wl,--build-id={build_id}")
    compile_callers(folder / "other", f"-Wl,--build-id={build_id}", "-Drelax=impostor")
    said = record(folder, "--profile", "--", "sh", "-c", f"./callers 300; {change}")
    return said, names_in(folder / "perf.data", "callers")


@pytest.mark.parametrize("change", CHANGES)
def test_a_program_that_changes_during_the_run_keeps_its_names(tmp_path, change):
    _, found = change_during_a_run(tmp_path, change, "sha1")
    assert "relax" in found and "impostor" not in found


@pytest.mark.parametrize("change", CHANGES)
def test_without_a_build_id_it_gets_none(tmp_path, change):
    said, found = change_during_a_run(tmp_path, change, "none")
    assert f"{tmp_path}/callers: " in said
    assert found and all(name.startswith("0x") for name in found)


def test_two_builds_at_one_path_keep_their_names_apart(tmp_path):
    compile_callers(tmp_path / "callers")
    compile_callers(tmp_path / "other", "-Drelax=second")
    record(tmp_path, "--profile", "--", "sh", "-c",
           "./callers 300; mv other callers; ./callers 100")
    (tmp_path / "callers").unlink()
    found = counts(tmp_path / "perf.data", "pid,sym", "-d", "callers")
    first, second = ({pid for pid, sym in found if sym == name} for name in ("relax", "second"))
    assert len(first) == len(second) == 1 and first != second


@pytest.mark.parametrize("option, key, wanted", [
    ("-g", "sym", "relax"), ("--archive", "sym", "relax"),
    ("--archive=debug", "srcfile", "callers.c")])
def test_a_program_in_a_container_is_named(tmp_path, option, key, wanted):
    """It has the path of another program of the host's, and its mounts end with it."""
    record(tmp_path, option, "--", "bwrap", "--dev-bind", "/", "/", "--ro-bind",
           compile_callers(tmp_path / "callers"), "/usr/bin/yes", "/usr/bin/yes", "300")
    assert wanted in column(in_clean_root(tmp_path / "perf.data", "-s", key, "--json", "-d", "yes"),
                            key)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program knows x86-64's GOT")
def test_the_stubs_of_a_program_that_is_gone_are_not_taken_for_its_functions(tmp_path):
    """A stub is too short to be sampled, so this one jumps to itself until an alarm comes."""
    (tmp_path / "stubs.c").write_text("""#include <stdlib.h>
        #include <unistd.h>
        int main(int count)
        {
            void **slots;

            __asm__("lea _GLOBAL_OFFSET_TABLE_(%%rip), %0" : "=r"(slots));
            ualarm(500000, 0);
            slots[3] = slots[4] = abs;
            return abs(count);
        }""")
    output("gcc", "-fno-builtin", "-fno-pie", "-no-pie", "-Wl,--build-id,-z,lazy", "-o",
           tmp_path / "stubs", tmp_path / "stubs.c")
    record(tmp_path, "--profile", "--", "sh", "-c", "./stubs; rm stubs")
    names = names_in(tmp_path / "perf.data", "stubs")
    assert "abs@plt" in names and "_init" not in names


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_names_are_stored_after_a_signal_to_every_process(tmp_path, number):
    compile_callers(tmp_path / "callers")
    job = "./callers 100; echo ready; exec sleep 60"
    # Tests that a shell has started in the background ignore SIGINT.
    words = ["env", "--default-signal", *command(tmp_path, "--profile", "--", "sh", "-c", job)]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE,
                          start_new_session=True) as recorder:
        assert recorder.stdout.readline()
        os.killpg(recorder.pid, number)
        assert recorder.wait() == 128 + number
    assert "relax" in stored_names(tmp_path / "perf.data", tmp_path / "callers")


def test_nothing_is_written_but_the_recording(tmp_path):
    def written(*program):
        output("strace", "-f", "-o", tmp_path / "calls", "-e", "trace=%file", *program)
        calls = [line for line in (tmp_path / "calls").read_text().splitlines()
                 if re.search(r"O_CREAT|O_WRONLY|O_RDWR|\b(creat|mkdir|rename|(sym)?link)(at2?)?\(",
                              line)]
        return {Path(path).parent for line in calls for path in re.findall('"(.*?)"', line)}
    folder = tmp_path / "named"
    folder.mkdir()
    program = compile_callers(tmp_path / "callers")
    assert written(*command(tmp_path, "--archive=debug", "-g", "-o", folder / "run", "--", program,
                            "100")) == {folder}
    program.unlink()
    assert written(PLAIN, "-i", folder / "run", "-s", "sym,srcline", "-g", "--inline") == set()


def test_the_default_report_of_symbols_is_the_profile(runs):
    text = report("-i", runs["-g"][0], "-s", "sym").stdout
    assert "relax" in text and EVENT not in text


def test_a_program_without_a_build_id_is_named_elsewhere(tmp_path):
    compile_callers(tmp_path / "callers", "-Wl,--build-id=none")
    record(tmp_path, "--profile", "--", "./callers", "100")
    assert '"relax"' in in_clean_root(tmp_path / "perf.data", "-s", "sym", "--json")


@pytest.fixture
def nameless(tmp_path):
    """A recording from a cspmu that has no cspmu-report."""
    compile_callers(tmp_path / "callers")
    alone = {"cspmu": Path(shutil.copy(BUILD / "cspmu", tmp_path)),
             "environment": {"PATH": "/nonexistent"}}
    said = record(tmp_path, "--profile", "--", "./callers", "100", **alone)
    assert "cspmu-report is not installed" in said
    assert "install the package" in record(tmp_path, "--archive", "--", "./callers", status=1,
                                           **alone)
    assert not extensions(tmp_path / "perf.data", NAMES)
    return tmp_path / "perf.data"


def test_names_can_be_added_later_and_only_once(nameless):
    before = rows(nameless, "--timeline")
    report("-i", nameless, "--archive=names")
    size = nameless.stat().st_size
    report("-i", nameless, "--archive=names")
    assert nameless.stat().st_size == size
    (nameless.parent / "callers").unlink()
    assert "relax" in names_in(nameless, "callers") and rows(nameless, "--timeline") == before


@pytest.mark.parametrize("write", [1, 2, 3, 4])
def test_a_kill_at_each_step_of_storing_leaves_a_file_to_go_on_with(nameless, write):
    before = perf_series(nameless, "6.1")
    killed = subprocess.run(["strace", "-o", "/dev/null", "-e",
                             f"inject=pwrite64:signal=KILL:when={write}", PLAIN, "-i", nameless,
                             "--archive=names"], capture_output=True)
    assert killed.returncode == -signal.SIGKILL and perf_series(nameless, "6.1") == before
    report("-i", nameless, "--archive=names")
    assert "relax" in stored_names(nameless, nameless.parent / "callers")
    assert "hostname" in output(perf("6.1"), "report", "-i", nameless, "--header-only")


def test_a_recording_gets_names_after_a_kill_but_not_while_it_runs(nameless):
    folder, path = nameless.parent, nameless.parent / "killed.data"
    with subprocess.Popen(command(folder, "--profile", "-o", path, "-I", "10")) as recorder:
        try:
            while not path.exists():
                assert recorder.poll() is None
                time.sleep(0.05)
            output(folder / "callers", "100")
            while "relax" not in report("-i", path, "-s", "sym", status=None).stdout:
                assert recorder.poll() is None
            assert "still being written" in report("-i", path, "--archive", status=1).stderr
        finally:
            recorder.kill()
    report("-i", path, "--archive=names")
    (folder / "callers").unlink()
    assert "relax" in names_in(path, "callers")


def test_what_cannot_take_symbols_is_left_as_it_is(runs, tmp_path):
    cut = tmp_path / "cut.data"
    cut.write_bytes(runs["-g"][0].read_bytes()[:-1000])
    for path, message in (cut, "its end is missing"), (perf_record(tmp_path, "true"),
                                                       "perf archive"):
        before = path.read_bytes()
        assert message in report("-i", path, "--archive", status=1).stderr
        assert path.read_bytes() == before
    assert "names, symbols or debug" in report("-i", cut, "--archive=all", status=2).stderr


def test_damaged_names_are_reported_and_not_used(runs, tmp_path):
    path, _ = runs["-g"]
    names, = (extension for extension in extensions(path, NAMES)
              if stored_path(extension) == str(path.parent / "callers"))
    data = bytearray(path.read_bytes())
    data[names.offset + 24 + len(names.body) - 8] ^= 1
    (tmp_path / "perf.data").write_bytes(data)
    result = report("-i", tmp_path / "perf.data", "-s", "sym", "-d", "callers")
    assert "cannot be unpacked" in result.stderr and "relax" not in result.stdout


def test_cspmu_loads_no_library_of_the_reporter():
    assert not re.search("zstd|libelf|libdw", output("readelf", "-d", BUILD / "cspmu"))
