# SPDX-License-Identifier: GPL-2.0-only
"""Region markers, in one emulated GH200. marks.c explains the steps."""

import errno
import shlex

import pytest
from regions_support import LINE, STAT, left_open, lines, marks, regions
from stat_rows import parse


def test_nested_repeated_and_overlapping_regions_get_their_bytes_exactly(shell):
    rows, errors = shell.measure(marks(
        "=1 +outer =2", "repeat:3:+inner,=4,-inner,=8", "+late =16 -outer =32 -late =64",
        "+self =128 +self =256 -self =512 -self =1024 +idle -idle"))
    assert list(lines(rows).items()) == [("outer", (1, 54)), ("inner", (3, 12)), ("late", (1, 48)),
                                         ("self", (2, 896)), ("idle", (1, 0))]
    assert not left_open(rows) and not errors
    assert {row["coverage"] for row in rows.values()} == {1}


def test_seconds_are_the_time_inside(shell):
    rows, _ = shell.measure(marks("+all", "repeat:2:+part,sleep:100,-part,sleep:100", "-all"))
    assert 0.2 <= rows["part"]["seconds"] <= rows["all"]["seconds"] - 0.2


@pytest.mark.parametrize("other", ["thread", "fork"])
def test_shared_region_counts_once_from_first_entry_to_last_exit(shell, other):
    rows, errors = shell.measure(marks(
        "=1 +a =2", f"{other}:+a =4 post:in await:out =16 -a =32", "await:in", "=8 -a", "post:out",
        "join =64"))
    assert lines(rows) == {"a": (2, 30)} and not left_open(rows) and not errors


def test_intervals_of_busy_processes_add_up_exactly(shell):
    workers = [f"{kind}:repeat:300:+all,+{kind},=1,-{kind},-all" for kind in ["fork", "thread"] * 2]
    rows, errors = shell.measure(marks("+run", *sorted(workers), "join -run"), "-I 5")
    assert lines(rows)["run"] == (1, 1200) and lines(rows)["all"] == (1200, 1200)
    assert rows["fork"]["calls"] == rows["thread"]["calls"] == 600
    assert not left_open(rows) and not errors


def test_child_is_not_inside_its_parents_regions(shell):
    rows, errors = shell.measure(marks("+a", "fork:-a +b =1 -b", "join =2 -a"))
    assert lines(rows) == {"a": (1, 3), "b": (1, 1)} and not left_open(rows)
    assert f"-a {errno.ENOENT}\n" in errors


def test_exec_leaves_a_region_open_and_the_new_program_goes_on(shell):
    rows, _ = shell.measure(marks("+old =1", "exec:exec marks +new =2 -new"))
    assert lines(rows) == {"old": (1, 1), "new": (1, 2)} and left_open(rows) == {"old"}


@pytest.mark.parametrize("reuse, check", [("reuse", ""), ("reuse:/etc/passwd", "unread")])
def test_program_may_close_descriptors_and_reuse_their_numbers(shell, reuse, check):
    rows, errors = shell.measure(marks(reuse, "+a =1", reuse, "=2 -a =4", reuse, "+a =8 -a", check))
    assert lines(rows) == {"a": (2, 11)} and not left_open(rows) and not errors


def test_closed_standard_input_stays_closed(shell):
    _, errors = shell.measure("sh -c " + shlex.quote(
        marks("+a", "sh:ls /proc/$PPID/fd >fds", "-a") + " <&- >&-"))
    assert not {"0", "1"} & set(shell.output("cat fds").split()) and not errors


def test_errors_are_returned_and_warned_about(shell):
    rows, errors = shell.measure(marks("-never +a -a -a +", "+" + "x" * 256, "+" + "y" * 255,
                                       "-" + "y" * 255))
    assert set(rows) == {"a", "y" * 255}
    assert errors.splitlines()[:4] == [f"-never {errno.ENOENT}", f"-a {errno.ENOENT}",
                                       f"+ {errno.EINVAL}", f"+{'x' * 19} {errno.ENAMETOOLONG}"]
    assert "had not begun" in errors and "longer than 255 bytes" in errors


def test_names_past_the_limit_are_refused(shell):
    rows, errors = shell.measure(marks("names:1025", "+7 =1 -7"))
    assert list(rows) == [str(n) for n in range(1024)] and lines(rows)["7"] == (2, 1)
    assert f"+1024 {errno.ENOSPC}\n" in errors and "more than 1024 regions" in errors


def test_names_stay_text(shell):
    name = '=é "a",\n\x1b[2J<b>'
    job = shlex.join(["marks", f"+{name}", f"-{name}"])
    assert set(shell.measure(job)[0]) == {name}
    table = shell.output(f"cspmu stat -M dram_read --regions -o - -- {job}")
    assert "<b>" in table and "\x1b" not in table


def test_nothing_measuring_means_success_and_no_system_call(shell):
    """How often the loader calls munmap() depends on where the libraries happen to land."""
    idle, marking = (shell.output(f"strace -e '!munmap' -o calls {marks(steps)} && "
                                  "cut -d '(' -f 1 calls")
                     for steps in ("repeat:1:names:0", "repeat:9:+a,-a,-a,+"))
    assert idle == marking
    assert shell.output("CSPMU_REGIONS=gone " + marks("+a -a -a")) == ""


def test_crash_closes_and_marks_a_region(shell):
    # The parent's first marker is answered only after the child's end has been seen to.
    rows, _ = shell.measure(marks("fork:+done =1 -done +crashed =2 raise:11", "join +z -z =4"))
    assert lines(rows) == {"done": (1, 1), "crashed": (1, 2), "z": (1, 0)}
    assert left_open(rows) == {"crashed"}


def test_region_that_outlasts_the_command_is_marked(shell):
    rows, _ = shell.measure(marks("fork:+a =1 post:in await:over -a", "await:in"), "-I 10")
    shell.output("touch over")
    assert lines(rows) == {"a": (1, 1)} and left_open(rows) == {"a"}


def interrupted(how, group_reads):
    """A marker checks a group's descriptor just before it reads it, and holds the lock meanwhile. A
    region's very first begin reads twice."""
    return f"strace -o /dev/null -e inject=fcntl:signal={how}:when={group_reads}"


@pytest.mark.parametrize("read, counted", [(1, 2), (3, 3)], ids=["begin", "end"])
def test_process_killed_inside_a_marker_holds_nobody_up(shell, read, counted):
    result = shell.run("cspmu stat -e nvidia_scf_pmu_0/cmem_rd_access/ --regions --json -- sh -c "
                       f"'{interrupted('KILL', read)} marks +a =1 -a; marks =4 +a =2 -a'")
    row = regions(result.stdout)["a"]
    assert (row["count"], row["left_open"]) == (counted, True)
    assert "warning" not in result.stderr


def test_process_stopped_inside_a_marker_holds_the_others_up_only_for_a_while(shell):
    rows, errors = shell.measure("bash -c " + shlex.quote(
        f"marks +early =1 -early; {interrupted('STOP', 1).replace('/dev/null', 'log')} "
        "marks +a -a & until grep -qs 'stopped by' log; do sleep .1; done; "
        "marks +b -b; kill -KILL $(cat /proc/$!/task/$!/children); wait"))
    assert "stopped inside a marker" in errors and "early" in left_open(rows) and "b" not in rows


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_cspmu_survives_a_job_that_overwrites_the_table(shell, seed):
    result = shell.run(f"{STAT} -I 10 -- " + marks(
        "+a", "names:5", "sleep:30", f"scribble:{seed}", "sleep:30", "exit:7"))
    assert result.status == 7 and "a" in regions(result.stdout)


def test_program_runs_on_when_cspmu_is_killed_and_lets_go_of_the_counters(shell):
    job = shell.start("cspmu stat mem --regions -- " + marks(
        "+a", "post:in", "await:dead", "-a +b -b", "sh:ls -l /proc/$PPID/fd >fds", "post:done")
        + " & marks await:in; kill -KILL $!; wait; touch dead; marks await:done; cat fds")
    listing = job.wait().stdout
    assert listing.startswith("total") and "perf_event" not in listing


def test_another_user_can_neither_join_nor_read(shell):
    job = shell.start(f"{STAT} -- " + marks(
        "+a =1 -a", "sh:echo $CSPMU_REGIONS >name", "post:ready", "await:tried"))
    shell.output("marks await:ready")
    other = shell.run("CSPMU_REGIONS=$(cat name) " + marks(
        "+a +forged", "sh:cat /proc/$PPID/maps; ls -l /proc/$PPID/fd", "-forged -a"), user=True)
    shell.output("touch tried")
    assert "libcspmu" in other.stdout
    assert "cspmu-regions" not in other.stdout and "perf_event" not in other.stdout
    rows = regions(job.wait().stdout)
    assert lines(rows) == {"a": (1, 1)} and not left_open(rows)


def test_job_of_roots_may_become_another_user(shell):
    rows, errors = shell.measure("lab-user " + marks("+a -a"))
    assert lines(rows) == {"a": (1, 0)} and not errors


def test_default_metrics_stay_exact_beside_an_agent_that_comes_and_goes(shell):
    agent = "sh:cspmu stat --duration 50ms -o /dev/null"
    rows = parse(shell.output("cspmu record -o agent.data -- cspmu stat --regions --json -- "
                              + marks("=1 +a =2", agent, "=4 -a =8")))
    rows = {row["metric"]: row for row in rows if row["region"] and not row["total"]}
    assert rows["dram_total"]["bytes"] == 6 * LINE
    assert {row["coverage"] for row in rows.values()} == {1}


def test_control_leaves_out_what_is_disabled(shell):
    def switch(word):
        return f"sh:echo {word} >ctl; head -c 5 ack >/dev/null"

    shell.output("mkfifo ctl ack")
    rows, _ = shell.measure(marks(
        "+before =1 -before +across =2", switch("enable"), "=4 +on =8 -on", switch("disable"),
        "=16 +on =32 -on", switch("enable"), "=64", switch("disable"), "=128 -across"),
        "-D -1 --control fifo:ctl,ack")
    assert lines(rows) == {"across": (0, 76), "on": (1, 8)} and not left_open(rows)


def test_groups_that_take_turns_are_marked_by_their_coverage(shell):
    rows = [row for row in parse(shell.output(
        "cspmu stat --all --regions --json -- " + marks("+a", "sleep:300", "-a")))
        if row.get("region")]
    assert 0 < min(row["coverage"] for row in rows) < 0.9


def test_region_keeps_its_bytes_when_the_counters_move_to_another_cpu(shell):
    mask = "/sys/bus/event_source/devices/nvidia_scf_pmu_0/cpumask"
    rows, _ = shell.measure(marks("+a =1", f"sh:echo 2 >{mask}", "=2", "sleep:100", "=4 -a",
                                  f"sh:echo 0 >{mask}"))
    assert lines(rows) == {"a": (1, 7)} and rows["a"]["coverage"] == 1


def test_marker_that_meets_a_move_is_right_or_marked(shell):
    mask = "/sys/bus/event_source/devices/nvidia_scf_pmu_0/cpumask"
    mover = shell.start(f"until [ -e over ]; do echo 2 >{mask} && echo 0 >{mask} && echo; done")
    steps = [step for n in range(200) for step in (f"=4 +{n} =1 -{n} =2", "sleep:2")]
    result = shell.run("cspmu stat -e nvidia_scf_pmu_0/cmem_rd_access/ --regions --json -- "
                       + marks(*steps))
    shell.output("touch over")
    assert mover.wait().stdout.count("\n") >= 5, "the counters have hardly moved"
    rows = regions(result.stdout).values()
    whole = [row["count"] for row in rows if row["running_ns"] == row["enabled_ns"]]
    assert len(rows) == 200 and set(whole) == {1}


@pytest.mark.parametrize("example", ["example", "example-fortran", "regions.py"])
def test_examples(shell, top, example):
    if example.endswith(".py"):
        example = (f"env PYTHONPATH={top}/tools/lib/bindings python3 -BS "
                   f"{top}/tools/lib/examples/{example}")
    rows, printed = shell.measure(f"{example} 1000")
    assert lines(rows) == {"setup": (1, 0), "solve": (10, 0)} and printed == "10000\n"


def test_fortran_names_and_errors(shell):
    rows, printed = shell.measure("names-fortran")
    assert set(rows) == {"two words"} and printed.split()[:5] == ["0", "0", "-1", "-1", "-1"]


PYTHON = """
import cspmu, os
def send(lines): os.system(f"marks ={lines}")
@cspmu.region("generator")
def numbers():
    send(1); yield; send(2)
@cspmu.region
async def later(): send(4)
@cspmu.region
def recurse(depth): return recurse(depth - 1) if depth else send(8)
list(numbers()); recurse(2)
try: later().send(None)
except StopIteration: pass
try:
    with cspmu.region("é"): send(16); 1 / 0
except ZeroDivisionError: send(32)
try: cspmu.region_end("never")
except OSError as error: print("errno", error.errno)
try: cspmu.region("a\\0b")
except ValueError: print("refused")
"""


def test_python_decorators_context_manager_and_errors(shell, top):
    rows, printed = shell.measure(
        f"env PYTHONPATH={top}/tools/lib/bindings python3 -BS -c {shlex.quote(PYTHON)}")
    assert lines(rows) == {"generator": (1, 3), "recurse": (3, 8), "later": (1, 4), "é": (1, 16)}
    assert printed.startswith(f"errno {errno.ENOENT}\nrefused\n") and not left_open(rows)


def test_regions_are_exact_under_the_kernels_driver(shell):
    shell.output("lab-driver arm_cspmu")
    try:
        rows, _ = shell.measure(marks("=1 +a =2 +b =4 -a =8 -b =16"))
    finally:
        shell.output("lab-driver cspmu")
    assert lines(rows) == {"a": (1, 6), "b": (1, 12)}
