# SPDX-License-Identifier: GPL-2.0-only
"""A node's ranks, in one emulated GH200. marks.c explains the steps.

But for Open MPI, the launchers are imitated by the variables that they document.
"""

import shlex
import signal

import pytest
from regions_support import LINE, STAT, left_open, lines, marks, regions
from stat_rows import parse

MPIRUN = ("mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
          "--mca btl self,sm --mca mpi_yield_when_idle 1")
LAUNCHERS = {
    "slurm": "SLURM_JOB_ID=7 SLURM_STEP_ID={job} SLURM_NODEID=2 "
             "SLURM_STEP_TASKS_PER_NODE='9(x2),{count},8' SLURM_LOCALID={rank}",
    "mpich": "SLURM_LOCALID=0 PMI_PORT=node:{job} MPI_LOCALNRANKS={count} MPI_LOCALRANKID={rank}",
    "open-mpi": "SLURM_LOCALID=0 PMIX_NAMESPACE=job@{job} OMPI_COMM_WORLD_LOCAL_SIZE={count} "
                "OMPI_COMM_WORLD_LOCAL_RANK={rank}",
}


def start_rank(shell, rank, command, launcher="slurm", count=2, job=0, user=False):
    variables = LAUNCHERS[launcher].format(rank=rank, count=count, job=job)
    return shell.start(f"export {variables}; {command}", user=user)


def await_measuring_rank(shell):
    shell.output("until grep -Eq '@cspmu-(stat|record)' /proc/net/unix; do sleep .05; done")


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_first_rank_waits_for_a_late_one_and_measures_until_it_ends(shell, launcher):
    first = start_rank(shell, 1, f"exec {STAT} -- " + marks("+a =1 -a", "post:over"), launcher)
    await_measuring_rank(shell)
    assert shell.output("sleep .3; ls") == ""
    late = start_rank(shell, 0, f"exec {STAT} -- " + marks(
        "await:over", "sleep:300", "+a =2 -a", "sh:echo output", "exit:5"), launcher).wait()
    assert (late.status, late.stdout, late.stderr) == (5, "", "output\n")
    result = first.wait()
    assert result.status == 0 and lines(regions(result.stdout)) == {"a": (2, 3)}


def test_allowed_user_measures_all_ranks_with_a_capability_that_they_lack(shell):
    shell.output("cp /lab/cspmu . && ./cspmu allow --lower-paranoid user")
    ranks = [start_rank(shell, rank, f"./{STAT} -- " + marks(
        "+a", f"post:{rank}", "await:sent", "-a", "sh:grep CapPrm /proc/$PPID/status"), user=True)
        for rank in (0, 1)]
    shell.output("marks await:0 await:1 =2 post:sent")
    results = [rank.wait() for rank in ranks]
    assert lines(regions("".join(result.stdout for result in results))) == {"a": (2, 2)}
    assert [result.stderr.split() for result in results] == [["CapPrm:", "0" * 16]] * 2


def test_two_jobs_on_a_node_are_measured_apart(shell):
    ranks = {(job, rank): start_rank(shell, rank, f"{STAT} -- " + marks(
        f"+job{job} -job{job}", f"post:{job}", f"await:{1 - job}"), job=job)
        for job, rank in [(0, 0), (1, 1), (1, 0), (0, 1)]}
    for job in 0, 1:
        printed = "".join(ranks[job, rank].wait().stdout for rank in (0, 1))
        assert lines(regions(printed)) == {f"job{job}": (2, 0)}


def test_each_of_a_scripts_measurements_has_all_ranks(shell):
    script = f"{STAT} -o one -- marks +one -one {{}}; {STAT} -o two -- marks +two -two"
    first = start_rank(shell, 0, script.format("sleep:1000"))
    await_measuring_rank(shell)
    assert start_rank(shell, 1, script.format("")).wait().status == first.wait().status == 0
    assert lines(regions(shell.output("cat one two"))) == {"one": (2, 0), "two": (2, 0)}


def test_batch_script_may_run_two_measurements_at_once(shell):
    shell.output(f"export SLURM_JOB_ID=7 SLURM_LOCALID=0; {STAT} -o outer -- "
                 f"{STAT} -o inner -- marks +a =1 -a")
    assert lines(regions(shell.output("cat inner"))) == {"a": (1, 1)}
    assert parse(shell.output("cat outer"))[0]["bytes"] == LINE


def test_failure_of_the_measuring_rank_is_not_kept_from_the_launcher(shell):
    first = start_rank(shell, 0, f"{STAT} -- marks await:in exit:3")
    await_measuring_rank(shell)
    other = start_rank(shell, 1, f"exec {STAT} -- marks +a post:in await:never")
    result = first.wait()
    assert result.status == 3 and left_open(regions(result.stdout)) == {"a"}
    other.signal(signal.SIGTERM)
    assert other.wait().status == 128 + signal.SIGTERM


@pytest.mark.parametrize("launcher, command, last_words", [
    ("mpich", STAT, '"region":"a"'), ("open-mpi", "cspmu record -M dram_read", "wrote")])
def test_a_failure_reaches_the_launcher_only_once_the_results_are_out(shell, launcher, command,
                                                                      last_words):
    first = start_rank(shell, 0, f"{command} -- marks await:heard >said 2>&1", launcher)
    await_measuring_rank(shell)
    other = start_rank(shell, 1, f"{command} -- marks +a =1 -a exit:3; echo status $?; cat said; "
                       "touch heard", launcher).wait()
    assert other.stdout.startswith("status 3\n") and last_words in other.stdout
    assert "local rank 1 has failed" in other.stdout and first.wait().status == 0


def test_under_slurm_the_other_ranks_are_measured_after_a_failure(shell):
    first = start_rank(shell, 0, f"{STAT} -- marks await:heard +a =1 -a")
    await_measuring_rank(shell)
    assert start_rank(shell, 1, f"{STAT} -- false; touch heard").wait().status == 0
    result = first.wait()
    assert lines(regions(result.stdout)) == {"a": (1, 1)} and result.stderr == ""


def test_all_ranks_fail_at_once_if_nothing_can_be_measured(shell):
    ranks = [start_rank(shell, rank, "cspmu stat -M absent -- touch ran", count=3)
             for rank in range(3)]
    results = [rank.wait() for rank in ranks]
    assert all(result.status for result in results) and shell.output("ls") == ""
    assert sum("absent" in result.stderr for result in results) == 1


def test_open_mpi_hears_that_the_measuring_rank_has_left_while_the_measurement_goes_on(shell):
    first = start_rank(shell, 0, f"{STAT} -o rows -- true && touch heard", "open-mpi")
    await_measuring_rank(shell)
    start_rank(shell, 1, f"{STAT} -- marks await:heard +a =1 -a", "open-mpi").wait()
    first.wait()
    rows = regions(shell.output("until grep '\"a\"' rows; do sleep .05; done"))
    assert lines(rows) == {"a": (1, 1)}


def test_rank_that_never_runs_cspmu_only_delays_the_start(shell):
    result = start_rank(shell, 0, f"{STAT} -- marks +a -a").wait()
    assert "only 1 of this node's 2 ranks" in result.stderr and "a" in regions(result.stdout)


def test_every_rank_keeps_the_launchers_descriptors(shell):
    ranks = [start_rank(shell, rank, f"{STAT} -- sh -c 'echo {rank} >&9' 9>>log")
             for rank in (0, 1)]
    assert [rank.wait().status for rank in ranks] == [0, 0]
    assert sorted(shell.output("cat log").split()) == ["0", "1"]


SOLVER = marks("mpi:Init", "=1", "mpi:Barrier", "+solve =2", "mpi:Barrier", "-solve",
               "mpi:Barrier", "=4", "mpi:Finalize")


def test_open_mpi_outside_cspmu_records_once_with_all_ranks_regions(shell, report):
    shell.output(f"{MPIRUN} -n 3 cspmu record -M dram_read -o run.%h.data -- {SOLVER}")
    assert shell.output("ls") == f"run.{shell.output('hostname').strip()}.data\n"
    shell.output(f"cp run.*.data {shell.guest.shared}/mpi.data")
    assert lines(regions(report(shell.guest.shared / "mpi.data"))) == {"solve": (3, 6)}


def test_open_mpi_inside_cspmu(shell):
    rows, _ = shell.measure(f"{MPIRUN} -n 2 {SOLVER}")
    assert lines(rows) == {"solve": (2, 4)} and not left_open(rows)


def test_open_mpis_signals_reach_each_rank_once_and_stat_prints_once(shell):
    rank = ("n=$OMPI_COMM_WORLD_RANK; trap 'echo $n >>got' USR1; marks +a =1 -a post:$n; "
            "until [ -e over ]; do read -t .1 <>idle; done; true")
    job = shell.start(f"mkfifo idle; {MPIRUN} -n 2 {STAT} -- bash -c {shlex.quote(rank)} & "
                      "marks await:0 await:1 sleep:300; kill -USR1 $!; "
                      "until grep -qs 0 got && grep -q 1 got; do sleep .1; done; "
                      "sleep .5; touch over; wait $!")
    result = job.wait()
    assert sorted(shell.output("cat got").split()) == ["0", "1"]
    assert [(row["calls"], row["bytes"]) for row in parse(result.stdout)] == [
        (None, 2 * LINE), (2, 2 * LINE)]


def test_open_mpi_keeps_the_rows_and_names_the_signal_when_a_rank_crashes(shell):
    rank = ("[ $OMPI_COMM_WORLD_RANK = 0 ] && exec $@ marks await:never; "
            "until grep -q @cspmu-stat /proc/net/unix; do sleep .05; done; "
            "exec $@ sh -c 'marks +a =1 -a; kill -SEGV $$'")
    result = shell.run(f"{MPIRUN} -n 2 sh -c {shlex.quote(rank)} sh {STAT} --")
    assert result.status == 128 + signal.SIGSEGV and "signal 11" in result.stderr + result.stdout
    assert lines(regions(result.stdout)) == {"a": (1, 1)}


def test_step_that_slurm_ends_keeps_its_regions(shell):
    """Slurm signals every process of a step."""
    ranks = [start_rank(shell, rank, f"exec {STAT} -- marks +a =1 post:{rank} await:never")
             for rank in (0, 1)]
    shell.output("marks await:0 await:1")
    for rank in ranks:
        rank.signal(signal.SIGTERM)
    results = [rank.wait() for rank in ranks]
    assert [result.status for result in results] == [128 + signal.SIGTERM] * 2
    rows = regions("".join(result.stdout for result in results))
    assert lines(rows) == {"a": (2, 2)} and left_open(rows) == {"a"}
