# SPDX-License-Identifier: GPL-2.0-only
"""Finding the right binary, its debug file and the kernel's symbols."""

import os
import platform
import re
import shutil
from collections import Counter

import pytest
from perfdata_writer import (BASIC, KERNEL, Branch, Feature, Record, Recording, Sample, padded)
from report_support import (HERE, Binary, compile_subject, counts, output, perf, perf_record,
                            report, table_of_ours, table_of_perf)

FOUND = {("spin", "subject.c"): 2, ("main", "subject.c"): 1}


def recording_of(binary, folder, name=None, build_id=None, processes=1):
    recording = Recording()
    event = recording.event("cycles")
    for pid in range(10, 10 + processes):
        binary.map_into(recording, pid, name)
        for function in ("spin", "spin", "main"):
            recording.sample(event, pid, binary[function])
    if build_id:
        recording.build_id(name or str(binary.path), build_id)
    return recording.write(folder / "perf.data")


def place(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def test_only_overloads_are_named_with_their_parameters(tmp_path):
    names = {"_ZN4grid4normEd": "grid::norm(double)",
             "_ZN4grid4normEPKfi": "grid::norm(float const*, int)",
             "_ZN4grid4sizeEv": "grid::size", "_ZN4grid4sizeEv.cold": "grid::size"}
    (tmp_path / "grid.c").write_text("".join(
        f'int f{i}(void) __asm__("{name}"); int f{i}(void) {{ return {i}; }}\n'
        for i, name in enumerate(names)))
    output("gcc", "-shared", "-Wl,--build-id", "-o", tmp_path / "grid.so", tmp_path / "grid.c")
    binary, recording = Binary(tmp_path / "grid.so", 0x7f00_0000_0000), Recording()
    event = recording.event("cycles")
    binary.map_into(recording, 10)
    for name in names:
        recording.sample(event, 10, binary[name])
    path = recording.write(tmp_path / "perf.data")
    assert counts(path, "sym") == Counter(names.values())
    assert counts(path, "sym", "-S", "grid::norm") == Counter(list(names.values())[:2])
    assert counts(path, "sym", "-S", "grid::norm(double)") == {"grid::norm(double)": 1}


def test_a_program_at_a_fixed_address(tmp_path):
    binary = compile_subject(tmp_path / "fixed", "-no-pie", base=0)
    assert counts(recording_of(binary, tmp_path), "sym,srcfile") == FOUND


@pytest.mark.parametrize("option, where", [
    ("--symfs", "opt/app/subject"), ("--symfs", "subject"), ("--symfs", ".debug/.build-id/{}/elf"),
    ("--buildid-dir", ".build-id/{}/elf"), ("--buildid-dir", ".build-id/{}")])
def test_places_where_a_binary_is_found(subject, tmp_path, option, where):
    name = subject.build_id.hex()
    place(subject.path, tmp_path / "root" / where.format(f"{name[:2]}/{name[2:]}"))
    path = recording_of(subject, tmp_path, "/opt/app/subject", subject.build_id)
    assert counts(path, "sym,srcfile", option, tmp_path / "root") == FOUND


def test_the_cache_that_perf_fills(subject, tmp_path):
    output(perf(), "--buildid-dir", tmp_path / "cache", "buildid-cache", "-a", subject.path)
    path = recording_of(subject, tmp_path, "/nonexistent/subject", subject.build_id)
    assert counts(path, "sym,srcfile", "--buildid-dir", tmp_path / "cache") == FOUND


@pytest.mark.parametrize("flags, where", [
    ([], "bin/app.dbg"), ([], "bin/.debug/app.dbg"), ([], "usr/lib/debug/bin/app.dbg"),
    ([], "usr/lib/debug/.build-id/{}.debug"), (["-Wl,--build-id=none"], "bin/app.dbg")])
def test_separate_debug_files(tmp_path, flags, where):
    binary, root = compile_subject(tmp_path / "app", *flags), tmp_path / "root"
    name = "" if flags else binary.build_id.hex()
    debug = root / where.format(f"{name[:2]}/{name[2:]}")
    output("objcopy", "--only-keep-debug", "--compress-debug-sections", binary.path,
           tmp_path / "app.dbg")
    place(tmp_path / "app.dbg", debug)
    (root / "bin").mkdir(exist_ok=True)
    output("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/app.dbg", binary.path,
           root / "bin/app")
    path = recording_of(binary, tmp_path, "/bin/app")
    assert counts(path, "sym,srcfile", "--symfs", root) == FOUND

    # The debug file of another build is not believed.
    compile_subject(debug, "-O0", *flags)
    assert all(name.startswith("0x") for name in counts(path, "sym", "--symfs", root))


@pytest.mark.parametrize("problem", ["not found", "wrong build id", "not an ELF file"])
def test_a_binary_that_will_not_do_gets_one_warning(subject, tmp_path, problem):
    name = tmp_path / "app"
    if problem == "wrong build id":
        place(subject.path, name)
    elif problem == "not an ELF file":
        os.mkfifo(name)
    path = recording_of(subject, tmp_path, str(name), b"\x42" * 20, processes=50)
    warnings = report("-i", path, "-s", "sym,srcline").stderr.splitlines()
    assert len(warnings) == 1 and f"{name}: {problem}" in warnings[0]
    assert counts(path, "dso,sym") == {("app", f"{subject['spin'] - subject.base:#018x}"): 100,
                                       ("app", f"{subject['main'] - subject.base:#018x}"): 50}


def test_two_builds_at_one_path_are_told_apart(subject, tmp_path):
    recording = Recording()
    event = recording.event("cycles")
    for pid, build_id in ((10, subject.build_id), (20, b"\x42" * 20)):
        recording.mmap(pid, subject.base, 1 << 20, str(subject.path), build_id=build_id)
        recording.sample(event, pid, subject["spin"])
    assert counts(recording.write(tmp_path / "perf.data"), "pid,sym") == {
        (10, "spin"): 1, (20, f"{subject['spin'] - subject.base:#018x}"): 1}


def test_damaged_binaries_do_no_harm(subject, tmp_path):
    whole = subject.path.read_bytes()
    path = recording_of(subject, tmp_path, str(tmp_path / "app"))
    for data in (whole[:3], whole[:70], whole[:5000], whole[:-700],
                 whole[:-1500] + b"\xff" * 1500, whole[:64] + b"\xff" * 700 + whole[764:]):
        (tmp_path / "app").write_bytes(data)
        assert sum(counts(path, "sym,srcline").values()) == 3


@pytest.mark.parametrize("flags", [[], ["-Wl,-z,ibtplt"] if platform.machine() == "x86_64" else
                                   ["-Wl,-z,pac-plt"]])
def test_plt_entries_have_objdumps_names(tmp_path, flags):
    binary = compile_subject(tmp_path / "app", *flags)
    stubs = re.findall(r"^([0-9a-f]+) <(\w+@plt)>:", output("objdump", "-d", binary.path), re.M)
    recording = Recording()
    event = recording.event("cycles")
    binary.map_into(recording, 10)
    for address, _ in stubs:
        recording.sample(event, 10, binary.base + int(address, 16) + 4)
    assert len(stubs) >= 4
    assert counts(recording.write(tmp_path / "perf.data"), "symoff") == {
        f"{name}+0x4": 1 for _, name in stubs}


@pytest.fixture(scope="module")
def libc():
    path = os.path.realpath(output("gcc", "-print-file-name=libc.so.6").strip())
    return Binary(path, 0x7f00_0000_0000)


def test_aliases_in_the_c_library_are_chosen_as_perf_chooses(libc, tmp_path):
    recording = Recording()
    event = recording.event("cycles")
    libc.map_into(recording, 10)
    for line in output("nm", "-D", "--defined-only", libc.path).splitlines():
        if line.split()[1] in "TWi":
            recording.sample(event, 10, libc.base + int(line.split()[0], 16))
    path = recording.write(tmp_path / "perf.data")
    ours = table_of_ours(path, "sym")
    assert len(ours) > 1000 and ours == table_of_perf(path, "sym")


def test_instructions_are_counted_as_objdump_counts_them(libc, tmp_path):
    """A run through a whole function that takes a cycle for each instruction has an IPC of 1."""
    recording = Recording()
    event = recording.event("cycles", BASIC | Sample.BRANCH_STACK)
    libc.map_into(recording, 10)
    addresses = [address for address, _ in libc.instructions("-j", ".text")]
    index = {address: i for i, address in enumerate(addresses)}
    for fields in map(str.split, output("nm", "-DS", "--defined-only", libc.path).splitlines()):
        start = libc.base + int(fields[0], 16)
        end = start + int(fields[1], 16) if len(fields) == 4 else 0
        if start in index and end in index and 1 < index[end] - index[start] < 100:
            run = Branch(addresses[index[end] - 1], start, index[end] - index[start])
            recording.sample(event, 10, branches=[run, run])
    found = counts(recording.write(tmp_path / "perf.data"), "ipc_lbr")
    assert list(found) == ["1.00 [100.0%]"] and sum(found.values()) > 1000


TEXT, MODULE = 0xffff_8000_8000_0000, 0xffff_8000_7000_0000
KALLSYMS = f"""{TEXT:x} T _text
{TEXT + 0x100:x} t alias_of_schedule
{TEXT + 0x100:x} T schedule
{TEXT + 0x200:x} t do_idle
{TEXT + 0x300:x} T _etext
{MODULE:x} t pcm_open\t[snd_pcm]
{MODULE + 0x40:x} t pcm_close\t[snd_pcm]
"""


def kernel_recording(tmp_path, addresses, moved=0, module="/lib/modules/9/snd-pcm.ko.xz"):
    recording = Recording(arch="aarch64")
    event = recording.event("cycles")
    recording.features[Feature.OSRELEASE] = recording.string("0.0-nowhere")
    recording.mmap(-1, TEXT + moved, 1 << 20, "[kernel.kallsyms]_text", TEXT + moved)
    recording.mmap(-1, MODULE, 0x1000, module)
    recording.side_record(Record.KSYMBOL, recording.pack("QIHH", MODULE - 0x1000, 64, 1, 0)
                          + padded("bpf_prog_filter"), KERNEL)
    for address in addresses:
        recording.sample(event, 0, address, mode=KERNEL)
    return recording.write(tmp_path / "perf.data")


@pytest.mark.parametrize("text", [KALLSYMS, "\ufeff" + KALLSYMS.replace("\n", "\r\n").strip()],
                         ids=["plain", "saved on Windows"])
def test_kallsyms(tmp_path, text):
    (tmp_path / "kallsyms").write_bytes(text.encode())
    path = kernel_recording(tmp_path, [TEXT, TEXT + 0x110, TEXT + 0x2ff, MODULE + 0x44,
                                       MODULE - 0xff0])
    assert counts(path, "comm,dso,sym", "--kallsyms", tmp_path / "kallsyms") == {
        ("swapper", "[kernel.kallsyms]", "_text"): 1,
        ("swapper", "[kernel.kallsyms]", "schedule"): 1,
        ("swapper", "[kernel.kallsyms]", "do_idle"): 1, ("swapper", "[snd_pcm]", "pcm_close"): 1,
        ("swapper", "bpf_prog_filter", "bpf_prog_filter"): 1}


def test_kallsyms_of_another_boot_serve_the_kernel_but_not_its_modules(tmp_path):
    (tmp_path / "kallsyms").write_text(KALLSYMS)
    path = kernel_recording(tmp_path, [TEXT + 0x200110, MODULE + 0x44], moved=0x200000)
    assert counts(path, "sym", "--kallsyms", tmp_path / "kallsyms") == {
        "schedule": 1, "0x0000000000000044": 1}


def test_this_machines_kallsyms_are_not_used_for_another_kernel(tmp_path):
    result = report("-i", kernel_recording(tmp_path, [TEXT + 0x110]))
    assert "[kernel.kallsyms]: no kallsyms or vmlinux" in result.stderr
    assert f"{TEXT + 0x110:#x}" in result.stdout


def test_vmlinux_and_a_modules_file(tmp_path):
    kernel = compile_subject(tmp_path / "vmlinux", "-no-pie", "-Wl,--defsym=_text=read_id", base=0)
    output("gcc", "-c", "-o", tmp_path / "door.ko", HERE / "programs/library.c")
    module = Binary(tmp_path / "door.ko", MODULE)
    path = kernel_recording(tmp_path, [TEXT + kernel["spin"] - kernel["read_id"],
                                       module["sys_close_door"]], module=str(module.path))
    assert counts(path, "dso,sym,srcfile", "--vmlinux", kernel.path) == {
        ("[kernel.kallsyms]", "spin", "subject.c"): 1, ("[door]", "sys_close_door", None): 1}


@pytest.mark.parametrize("sections, name", [((".text", ".plt"), "work"),
                                            ((".plt", ".text"), "0x0000000000000080")])
def test_an_arm64_modules_file_serves_only_the_code_before_its_plt(tmp_path, sections, name):
    (tmp_path / "door.s").write_text(""".section .plt,"ax"; .byte 0
        .text; .type work,%function; work: .space 256; .size work,256""")
    (tmp_path / "door.lds").write_text(
        "SECTIONS {" + "".join(f" {section} 0 : {{ *({section}) }}" for section in sections) + "}")
    output("clang", "--target=aarch64-linux-gnu", "-c", "-o", tmp_path / "door.o",
           tmp_path / "door.s")
    output("ld.lld", "-r", "-T", tmp_path / "door.lds", "-o", tmp_path / "door.ko",
           tmp_path / "door.o")
    path = kernel_recording(tmp_path, [MODULE + 0x80], module=str(tmp_path / "door.ko"))
    assert counts(path, "sym") == {name: 1}


def test_jit_map(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp/perf-10.map").write_text("7000 40 LazyCompile: *draw app.js:3\n")
    recording = Recording()
    event = recording.event("cycles")
    recording.mmap(10, 0x7000, 0x1000, "//anon")
    recording.sample(event, 10, 0x7010)
    assert counts(recording.write(tmp_path / "perf.data"), "dso,sym", "--symfs", tmp_path) == {
        ("[JIT] tid 10", "LazyCompile: *draw app.js:3"): 1}


@pytest.mark.parametrize("lines, names", [
    (["2080 40 old", "2000 400 new"], "new new new new"),
    (["2000 400 old", "2080 40 new"], "old new new old"),
    (["2080 40 a_longer_name", "2080 40 new"], "- new new -"),
    (["2000 a0 old", "20a0 400 older", "2090 20 new", "2090 0 empty"], "old new new older"),
    (["0x2080 0x400 old", "0x2000 0xa0 new"], "new new old old")])
def test_a_later_entry_of_a_jit_map_wins(tmp_path, lines, names):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp/perf-10.map").write_text("\n".join(lines))
    recording = Recording()
    event = recording.event("cycles")
    recording.mmap(10, 0x2000, 0x1000, "//anon")
    for address in (0x2010, 0x2090, 0x20a0, 0x2100):
        recording.sample(event, 10, address)
    found = counts(recording.write(tmp_path / "perf.data"), "addr,sym", "--symfs", tmp_path)
    assert ["-" if name.startswith("0x") else name for _, name in sorted(found)] == names.split()


def test_a_kernel_symbol_ends_when_it_is_removed(tmp_path):
    recording = Recording()
    event = recording.event("cycles")
    for removed in (0, 1):
        recording.side_record(Record.KSYMBOL, recording.pack("QIHH", MODULE, 64, 1, removed)
                              + padded("bpf_prog_filter"), KERNEL)
        recording.sample(event, 0, MODULE + 4, mode=KERNEL)
    assert counts(recording.write(tmp_path / "perf.data"), "sym") == {
        "bpf_prog_filter": 1, f"{MODULE + 4:#x}": 1}


@pytest.mark.parametrize("version, options", [
    ("7.3", ["-g"]), ("7.3", ["-z"]), ("7.3", ["--threads"]), ("6.1", ["-z"]),
    ("6.1", ["--call-graph", "dwarf,512"]), ("7.3", ["-o", "-"])])
def test_what_perf_really_records(subject, tmp_path, version, options):
    path = perf_record(tmp_path, "--sample-cpu", *options, "--", "sh", "-c",
                       '"$0" 60 & "$0" 60; wait', subject.path, version=version)
    assert {"spin", "shapes::Circle<int, long>::area"} <= set(counts(path, "sym"))
    # Only the program's own symbols: perf's names for stubs and the vDSO vary with its version.
    for keys, only in (("comm,pid,cpu,dso", []), ("sym", ["--dsos", "subject"])):
        ours, theirs = ({row for row in table if not re.search("plt|_init", row[2])}
                        for table in (table_of_ours(path, keys, *only),
                                      table_of_perf(path, keys, *only, version=version)))
        assert ours == theirs
