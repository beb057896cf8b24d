# SPDX-License-Identifier: GPL-2.0-only
"""The key parent, with each way of recording a call chain."""

import platform
import re

import pytest
from perfdata_writer import (BASIC, CONTEXT_DEFERRED, CONTEXT_KERNEL, CONTEXT_USER, KERNEL, Branch,
                             Feature, Recording, Sample)
from report_support import (HERE, Binary, compile_subject, counts, output, perf, perf_record,
                            report)

CHAINS = BASIC | Sample.CALLCHAIN
STACKS = CHAINS | Sample.REGS_USER | Sample.STACK_USER
FP, LR, SP, PC = 29, 30, 31, 32
STACK = 0xffff_f000_0000
IN_KERNEL = [CONTEXT_KERNEL, 0xffff_8000_8000_0000]


def parents(path, pattern):
    return counts(path, "parent", "-p", pattern)


@pytest.mark.parametrize("mode, flags", [
    ("fp,defer", ["-fno-omit-frame-pointer"]), ("dwarf", ["-fomit-frame-pointer"]),
    ("dwarf", ["-fomit-frame-pointer", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"])],
    ids=["deferred", "eh_frame", "debug_frame"])
def test_the_share_is_that_of_perf_script(tmp_path, mode, flags):
    binary = compile_subject(tmp_path / "subject", *flags)
    path = perf_record(tmp_path, "--call-graph", mode, "-F", "999", binary.path, "150")
    chains = output(perf(), "script", "-i", path, "-F", "ip,sym", "--no-inline").split("\n\n")
    for name in ("main", "measure"):
        theirs = sum(bool(re.search(f" {name}$", chain, re.M)) for chain in chains)
        ours = parents(path, f"^{name}$").get(name, 0)
        # perf gives up on a few stacks, such as those taken in an epilogue.
        assert theirs <= ours <= theirs + (len(chains) // 20 if mode == "dwarf" else 0)
    assert mode != "dwarf" or parents(path, "^main$")["main"] > len(chains) * 0.8


@pytest.mark.parametrize("order", ["little", "big"])
def test_a_deferred_chain_serves_the_samples_with_its_cookie(subject, tmp_path, order):
    recording = Recording(order)
    event = recording.event("cycles", CHAINS)
    subject.map_into(recording, 10)
    # Another CPU's buffer may be written out first.
    recording.deferred_chain(10, 8, [subject["spin"] + 4, subject["main"] + 4])
    for tid, cookie in ((10, 7), (10, 7), (11, 7), (10, 8), (10, 9)):
        recording.sample(event, 10, IN_KERNEL[1], tid=tid, mode=KERNEL,
                         callchain=[*IN_KERNEL, CONTEXT_DEFERRED, cookie])
    recording.deferred_chain(10, 7, [subject["measure"] + 4, subject["main"] + 4])
    recording.deferred_chain(10, 7, [subject["read_id"] + 4], tid=11)
    path = recording.write(tmp_path / "perf.data")
    assert parents(path, "main") == {"main": 3, "[other]": 2}
    assert parents(path, "spin|measure|read") == {"measure": 2, "spin": 1, "read_id": 1,
                                                  "[other]": 1}
    assert re.search("1 samples .* lacks their deferred", report("-i", path, "-p", "main").stderr)


def test_a_call_stack_in_the_branch_records(subject, tmp_path):
    recording = Recording()
    event = recording.event("cycles", CHAINS | Sample.BRANCH_STACK, branch_sample_type=1 << 11)
    del recording.features[Feature.BRANCH_STACK]
    subject.map_into(recording, 10)
    recording.sample(event, 10, subject["spin"], callchain=[CONTEXT_USER, subject["spin"]],
                     branches=[Branch(subject["main"] + 4, subject["spin"])])
    assert parents(recording.write(tmp_path / "perf.data"), "main") == {"main": 1}


def test_a_chain_at_the_kernels_limit_gives_a_warning(subject, tmp_path):
    recording = Recording()
    event = recording.event("cycles", CHAINS)
    subject.map_into(recording, 10)
    for depth in (126, 127):
        recording.sample(event, 10, callchain=[CONTEXT_USER, *[subject["spin"]] * depth])
    errors = report("-i", recording.write(tmp_path / "perf.data"), "-p", "main").stderr
    assert re.search("1 samples .*perf_event_max_stack", errors)


@pytest.fixture(scope="module")
def arm64(tmp_path_factory):
    path = tmp_path_factory.mktemp("arm64") / "frames"
    output("clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-static",
           "-Wl,--eh-frame-hdr", "-o", path, HERE / "programs/frames-arm64.s")
    return Binary(path, 0)


def in_leaf(binary, order="little", words=None, arch="aarch64"):
    """A sample in leaf(), under middle(), outer() and _start()."""
    recording = Recording(order, arch=arch)
    event = recording.event("cycles", STACKS, registers=(1 << 33) - 1)
    binary.map_into(recording, 10)
    signed = 0x0055_0000_0000_0000 | binary["_start"] + 4
    # middle's frame, what outer allocated, and outer's frame.
    stack = [binary["outer"] + 20, *[0] * 5, *[binary["bystander"] + 4] * 4, 0, signed, 0, 0]
    recording.sample(event, 10, IN_KERNEL[1], mode=KERNEL, callchain=IN_KERNEL, stack=stack[:words],
                     regs={PC: binary["leaf"], LR: binary["middle"] + 8, SP: STACK, FP: STACK + 80})
    return recording


@pytest.mark.parametrize("order", ["little", "big"])
def test_an_arm64_stack_is_unwound(arm64, tmp_path, order):
    path = in_leaf(arm64, order).write(tmp_path / "perf.data")
    for name in ("leaf", "middle", "outer", "_start"):
        assert parents(path, name) == {name: 1}
    result = report("-i", path, "-s", "parent", "-p", "bystander")
    assert "[other]" in result.stdout and "end early" not in result.stderr


@pytest.mark.parametrize("options, words", [({"words": 8}, "copy of the stack is too small"),
                                            ({"arch": "riscv64"}, "only the stacks of arm64")])
def test_unwinding_that_ends_early_gives_a_warning(arm64, tmp_path, options, words):
    path = in_leaf(arm64, **options).write(tmp_path / "perf.data")
    assert parents(path, "_start") == {"[other]": 1}
    assert words in report("-i", path, "-p", "_start").stderr


def test_the_link_register_gives_the_caller_that_frame_pointers_skip(arm64, tmp_path):
    recording = Recording(arch="aarch64")
    event = recording.event("cycles", CHAINS | Sample.REGS_USER, registers=1 << LR)
    arm64.map_into(recording, 10)
    # Once outer() has saved the register, it may hold anything.
    for ip in (arm64["leaf"], arm64["outer"] + 12):
        recording.sample(event, 10, ip, callchain=[CONTEXT_USER, ip, arm64["_start"]],
                         regs={LR: arm64["middle"] + 8})
    assert counts(recording.write(tmp_path / "perf.data"), "sym,parent", "-p", "middle") == {
        ("leaf", "middle"): 1, ("outer", "[other]"): 1}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="arm64 describes no signal frames")
def test_a_signal_handler_is_under_the_function_that_it_interrupted(tmp_path):
    (tmp_path / "signal.c").write_text("""
        #include <signal.h>
        #include <time.h>
        void handler(int n) { while (clock() < 100000) for (volatile int i = 99999; i; i--); }
        int main(void) { signal(SIGUSR1, handler); return raise(SIGUSR1) + 0 * clock(); }""")
    output("gcc", "-O1", "-o", tmp_path / "signal", tmp_path / "signal.c")
    path = perf_record(tmp_path, "--call-graph", "dwarf,32768", "-F", "499", tmp_path / "signal")
    assert list(counts(path, "parent", "-p", "^main$", "-S", "handler")) == ["main"]
