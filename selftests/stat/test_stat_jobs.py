# SPDX-License-Identifier: GPL-2.0-only
"""cspmu stat around a job, in one emulated GH200: phases, repeats, regions, names and signals."""

import csv
import itertools
import re
import statistics

import pytest

from stat_rows import STEADY, near, one, parse

SCF = "nvidia_scf_pmu_0"
LINE = 64
STAT = "cspmu stat -M dram_read --json"
# The lab's firmware rates a socket's DRAM at this.
RATED = 360e9
FUNCTIONS = f"""
reads() {{ lab-traffic send {SCF} count=$1 >/dev/null; }}
tell() {{ echo "$1" >ctl; IFS= read -r -d '' answer <ack; [ "$answer" = $'ack\\n' ]; }}
await() {{ until [ -e $1 ]; do sleep 0.01; done; }}
"""
folders = itertools.count()


@pytest.fixture
def shell(lab, build):
    """Runs lines in a new folder with two FIFOs, where ./job is a script with the given text."""
    guest = lab.boot("gh200", clock=STEADY)
    folder = f"/tmp/job{next(folders)}"
    from_memory = guest.into_memory("cspmu", "lab-traffic", "sleep", "wc",
                                    build / "arm64/selftests/regions/marks")

    def run(line, job="", status=0):
        (guest.shared / "job").write_text(f"#!/bin/bash -e\n{FUNCTIONS}{job}\n")
        result = guest.run(f"mkdir -p {folder}; cd {folder}; unset OLDPWD\n"
                           "[ -p ctl ] || mkfifo ctl ack\n"
                           f"install {guest.shared}/job job\n"
                           f"{from_memory}{FUNCTIONS}{line}")
        assert result.status == status, result.stdout + result.stderr
        return result
    yield run
    guest.output("lab-traffic check && lab-traffic reset")


def lines_read(result):
    return one(parse(result.stdout), "dram_read")["bytes"] / LINE


PHASES = """reads 1; tell enable; reads 2; tell ping; tell enable; reads 4; tell disable; reads 8
tell enable; reads 16; tell stop; reads 32; tell disable; reads 64"""


@pytest.mark.parametrize("control", ["fifo:ctl,ack", "fd:7,8 7<>ctl 8<>ack"])
def test_a_script_for_perf_counts_the_same_phases(shell, control):
    options = f"-D -1 --control {control} -e {SCF}/cmem_rd_access/"
    perf = shell(f"perf stat -a -x , {options} -- ./job", PHASES).stderr
    ours = shell(f"cspmu stat --json {options} -- ./job", PHASES)
    assert re.findall(r"^(\d+),", perf, re.M) == ["54"]
    assert [row["count"] for row in parse(ours.stdout)] == [54]
    assert re.findall(r"Events \w+", ours.stderr) == re.findall(r"Events \w+", perf)


def test_an_interval_has_only_its_enabled_parts_as_in_perf(shell):
    options = f"-I 1000000 --control fifo:ctl,ack -e {SCF}/cmem_rd_access/"
    job = "reads 1; tell disable; reads 2; tell enable; reads 4; tell disable; reads 8"
    perf = shell(f"perf stat -a -x , {options} -- ./job", job).stderr
    rows = parse(shell(f"cspmu stat --json {options} -- ./job", job).stdout)
    assert re.findall(r"^ *[\d.]+,(\d+),", perf, re.M) == ["5"]
    assert [row["count"] for row in rows] == [5]


def test_a_phase_has_its_own_rate_and_share_of_capacity(shell):
    job = f"""sleep 0.3; id=$(lab-traffic start {SCF} rate=10000000); tell enable; sleep 0.1
    tell disable; lab-traffic stop $id; sleep 0.3"""
    rows = parse(shell("cspmu stat mem --json -D -1 --control fifo:ctl,ack -- ./job", job).stdout)
    row = one(rows, "dram_total")
    assert (row["value"], row["coverage"]) == (near(640e6), 1) and row["time"] > 0.7
    assert (row["capacity"], row["capacity_source"]) == (RATED, "firmware")
    assert row["capacity_share"] == near(640e6 / RATED)


def test_control_from_outside_without_answers_or_a_command(shell):
    result = shell(f"""{STAT} -D -1 --control fifo:ctl 2>log & pid=$!
        said() {{ until [ $(grep -c "$1" log) = $2 ]; do sleep 0.01; done; }}
        await log; said disabled 1; reads 1; printf 'nonsense\\nenable\\r\\n' >ctl; said enabled 1
        reads 2; printf disable >ctl; said disabled 2; reads 4
        kill -INT $pid; wait $pid; cat log""")
    assert lines_read(result) == 2 and '"nonsense" is not' in result.stdout


def test_one_raw_event_is_switched_by_its_name(shell):
    events = " ".join(f"-e {SCF}/cmem_rd_access,name={name}/" for name in ("first", "second"))
    result = shell(f"cspmu stat --json {events} --control fifo:ctl,ack -- ./job", """reads 1
        tell 'disable first'; reads 2; tell 'disable third'; tell 'enable first'; reads 4""")
    assert {row["event"]: row["count"] for row in parse(result.stdout)} == {"first": 5, "second": 7}
    assert '"third" is not an event' in result.stderr


@pytest.mark.parametrize("delay, status, lines", [("5000", 0, 14), ("5s-15s,25s-1m", 0, 10),
                                                  ("5s-15s", 143, 2)])
def test_a_delay_leaves_out_the_start(shell, delay, status, lines):
    job = "reads 1; sleep 10; reads 2; sleep 10; reads 4; sleep 10; reads 8"
    assert lines_read(shell(f"{STAT} -D {delay} -- ./job", job, status)) == lines


@pytest.mark.parametrize("options", ["-D 1m", "-D -1", "-D -1 --control fifo:ctl"])
def test_a_run_that_was_never_enabled_is_missing_and_not_zero(shell, options):
    result = shell(f"{STAT} {options} -- ./job", "reads 1")
    row = one(parse(result.stdout), "dram_read")
    assert (row["value"], row["bytes"], row["coverage"]) == (None, None, 0)
    assert "nothing was counted" in result.stderr


@pytest.mark.parametrize("control, cause", [
    ("fifo:absent", "mkfifo"), ("fifo:job", "not a FIFO"), ("fifo:ctl,ctl", "a FIFO each"),
    ("fd:4", "descriptor 4 is not open for reading"), ("fd:7,8 7<>ctl 8<job", "for writing")])
def test_a_wrong_pipe_is_refused_before_anything_is_lost(shell, control, cause):
    result = shell(f"echo old >out; {STAT} -o out --control {control} -- echo ran; "
                   "echo $?; cat out")
    assert result.stdout == "1\nold\n" and cause in result.stderr


# The first run reads 10 lines, the second 20, and so on.
COUNTED_RUNS = "echo >>runs; n=$(wc -l <runs); reads ${n}0"


def test_repeats_give_the_mean_and_the_spread(shell):
    row = one(parse(shell(f"{STAT} -r 4 -- ./job", COUNTED_RUNS).stdout), "dram_read")
    assert (row["runs"], row["bytes"]) == (4, 25 * LINE)
    assert row["bytes_stddev"] == pytest.approx(LINE * statistics.stdev([10, 20, 30, 40]))
    raw, = parse(shell(f"cspmu stat --json -r 3 -e {SCF}/cmem_rd_access/ -- ./job",
                       COUNTED_RUNS).stdout)
    assert [raw[key] for key in ("count", "stddev", "min", "max")] == [60, 10, 50, 70]


def test_repeats_of_rates_and_times(shell):
    job = f"""echo >>runs; n=$(wc -l <runs); id=$(lab-traffic start {SCF} rate=${{n}}000000)
    sleep $((10 * n)); lab-traffic stop $id"""
    row = one(parse(shell(f"{STAT} -r 3 -- ./job", job).stdout), "dram_read")
    assert [row[key] for key in ("value", "stddev", "min", "max", "time", "time_stddev")] == [
        pytest.approx(value, rel=0.15) for value in (128e6, 64e6, 64e6, 192e6, 20, 10)]


def test_a_failed_run_is_named_and_an_interrupted_one_is_left_out(shell):
    result = shell(f"{STAT} -r 3 -- ./job", f"{COUNTED_RUNS}; [ $n != 2 ] || exit 7", status=7)
    assert lines_read(result) == 20 and "run 2 ended with status 7" in result.stderr
    result = shell(f"{STAT} -r 0 -- ./job", status=143,
                   job=f"{COUNTED_RUNS}; [ $n != 6 ] || {{ kill $PPID; exec sleep 100; }}")
    assert lines_read(result) == 45 and "run 3 was interrupted" in result.stderr


def cells(table, first_words):
    return next(line.split() for line in table.splitlines()
                if line.split()[:len(first_words)] == first_words)


def test_the_table_of_regions_stands_beside_the_capacity(shell):
    job = f"""lab-traffic start {SCF} rate=10000000 >/dev/null
    marks +solve sh:'sleep 1' -solve +solve sh:'sleep 1' -solve +crash"""
    table = shell("cspmu stat mem --regions --capacity 6.4GB/s -- ./job", job).stderr
    assert " ".join(cells(table, ["REGION"])) == (
        "REGION CALLS SECONDS METRIC SOCKET BYTES VALUE UNIT OF CAPACITY CAPACITY NOTE")
    _, calls, seconds, metric, _, amount, unit, rate, *rest = cells(table, ["solve"])
    assert (calls, metric, unit, rest) == (
        "2", "dram_total", "GB", ["MB/s", "10.0%", "6.40", "GB/s", "unconfirmed"])
    assert 2 < float(seconds) < 10 and float(amount) == near(0.64 * float(seconds))
    assert float(rate) == near(640) and "left open" in " ".join(cells(table, ["crash"]))
    assert "DRAM capacity is from --capacity." in table and "A rated figure is more" in table


def test_repeats_of_regions_say_which_runs_entered(shell):
    job = "echo >>runs; n=$(wc -l <runs); marks +all =$n -all; [ $n = 2 ] || marks +some =10 -some"
    rows = parse(shell(f"{STAT} --regions -r 3 -- ./job", job).stdout)
    assert {row["region"]: (row["runs"], row["calls"], row["bytes"]) for row in rows} == {
        None: (3, None, round(26 * LINE / 3)), "all": (3, 1, 2 * LINE), "some": (2, 1, 10 * LINE)}
    table = shell("rm runs; cspmu stat -M dram_read --regions -r 3 -- ./job", job).stderr
    assert "in 2 of 3 runs" in " ".join(cells(table, ["some"]))
    assert "runs" not in cells(table, ["all"])


def test_a_command_without_markers_is_warned_about(shell):
    result = shell(f"{STAT} --regions -- ./job", "reads 3")
    assert lines_read(result) == 3 and "no region was marked" in result.stderr


def test_rows_and_file_names_carry_the_host_and_the_time(shell):
    before, after, names, *text = shell("""unshare -u bash -ec '
        echo node,7 >/proc/sys/kernel/hostname; date +%s.%N
        JOB=12 cspmu stat -M dram_read --csv -I 100 --interval-count 3 -o run.%h.%q{JOB}.100%%.csv
        date +%s.%N; ls *.csv; cat *.csv'""").stdout.splitlines()
    rows = list(csv.DictReader(text))
    assert names == "run.node,7.12.100%.csv" and {row["host"] for row in rows} == {"node,7"}
    assert float(before) + 0.1 < float(rows[0]["unix_time"]) < float(after) - 0.2
    starts = [float(row["unix_time"]) - float(row["time"]) for row in rows]
    assert len(rows) == 4 and max(starts) - min(starts) < 0.001


def test_a_script_without_a_first_line_runs_as_under_perf(shell):
    assert lines_read(shell(f"sed -i 1d job; {STAT} -- ./job", "reads 5")) == 5


# A trap does not run while bash waits for sleep, so the job waits in a way that a signal ends.
COUNTS_SIGNALS = """trap 'reads 10' {signal}; reads 1; echo $$ >pid
sleep 1 & until wait; do :; done; exit 9"""


@pytest.mark.parametrize("signal, victims", [
    ("USR1", "$pid"), ("TERM", "$pid"), ("XCPU", "$pid"), ("USR2", "-$pid"), ("INT", "-$pid"),
    ("URG", "$(cat /proc/$pid/task/$pid/children) $pid")],
    ids=["usr1", "term", "xcpu", "usr2-to-the-group", "int-to-the-group", "urg-to-each-process"])
def test_a_signal_reaches_the_job_once_and_its_handler_is_measured(shell, signal, victims):
    job = COUNTS_SIGNALS.format(signal=signal).replace("sleep 1", f"(trap '' {signal}; sleep 4)")
    result = shell(f"set -m; {STAT} -- ./job & pid=$!; await pid; sleep 0.2\n"
                   f"kill -{signal} -- {victims}; wait $pid", job, status=9)
    assert lines_read(result) == 11


@pytest.mark.parametrize("signals, seconds", [
    ("kill $pid", 5), ("kill $pid; sleep 1.5; kill $pid", 1.5)])
def test_the_result_is_out_before_a_job_that_ignores_sigterm_is_killed(shell, signals, seconds):
    result = shell(f"set -m; {STAT} -- ./job & pid=$!; await ready; {signals}; sleep 10\n"
                   "kill -KILL -- -$pid; wait", "trap '' TERM; reads 3; : >ready; sleep 100")
    assert lines_read(result) == 3 and "before ./job had finished" in result.stderr
    assert seconds < parse(result.stdout)[0]["time"] < seconds + 3.5
