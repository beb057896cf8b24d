# SPDX-License-Identifier: GPL-2.0-only
"""What stat, record, export and map do to the user's command and files, on an emulated Grace."""

import csv
import json
import signal

import pytest
from report_support import rows

PCIE = "nvidia_pcie_pmu_0"
EVENT = f"-e {PCIE}/rd_bytes_loc/"
SEND = f"lab-traffic send {PCIE} port=2 size=64 count=100000 >/dev/null"
MAP = "cspmu map nvme0 -n --port-map /tmp/no-map"


@pytest.fixture
def guest(lab):
    return lab.boot("grace", clock="instructions")


@pytest.fixture
def run(guest):
    """Run lines in a folder of the guest that has only the file "old"."""
    folder = guest.output("cd $(mktemp -d) && echo precious >old && pwd").strip()
    return lambda line: guest.run(f"cd {folder}; {line}")


@pytest.mark.parametrize("command, ours", [
    ("cspmu stat dma", "dma_read"), (f"cspmu stat {EVENT} -I 10", "rd_bytes"),
    ("cspmu record dma", "wrote"), (MAP, "is port 2")], ids=["stat", "raw", "record", "map"])
def test_the_command_has_standard_output_to_itself(run, command, ours):
    result = run(f"{command} -- sh -c '{SEND}; cat old'")
    assert (result.status, result.stdout) == (0, "precious\n") and ours in result.stderr


@pytest.mark.parametrize("options", ["--json", "--csv", "--json -o -", "--json -o /dev/stdout"])
def test_data_has_standard_output_to_itself(run, options):
    result = run(f"cspmu stat {EVENT} {options} -- sh -c 'printf x; {SEND}' >>old; cat old")
    kept, *lines = result.stdout.splitlines()
    found = csv.DictReader(lines) if "csv" in options else map(json.loads, lines)
    assert [int(row["count"]) for row in found] == [6400000]
    assert (kept, result.stderr) == ("precious", "x")


def test_a_table_goes_to_standard_output_without_a_command_or_on_request(run):
    for tail, said in [("--duration 1ms", ""), ("-o - -- printf x", "x"),
                       ("--explain -- printf x", "")]:
        result = run(f"cspmu stat dma {tail}")
        assert "dma_read" in result.stdout and result.stderr == said


def test_with_a_file_the_command_keeps_both_its_streams(run):
    result = run(f"seq 999 >old; cspmu stat {EVENT} --json -o old -- "
                 "sh -c 'printf x; printf y >&2'")
    assert (result.stdout, result.stderr) == ("x", "y")
    assert json.loads(run("cat old").stdout)["count"] == 0


def test_closed_streams_do_not_lead_messages_into_a_recording(guest, run):
    run(f"cspmu record {EVENT} -o old -- sh -c '{SEND}' <&- >&- 2>&-; cp old {guest.shared}")
    assert [row["count"] for row in rows(guest.shared / "old")] == [6400000]


@pytest.mark.parametrize("command", ["stat", "record"])
@pytest.mark.parametrize("limit, script, status", [
    ("--duration 1s", "exec sleep 1000", 128 + signal.SIGTERM),
    ("-I 1500 --interval-count 2", 'trap "exit 5" TERM; while :; do sleep 0.1; done', 5),
    ("--duration 1h30m", "exit 3", 3)], ids=["killed", "trapped", "in-time"])
def test_a_limit_says_that_it_stops_the_command_and_keeps_its_status(run, command, limit, script,
                                                                     status):
    # This shell is in the guest's memory, so the clock cannot leap past the limit while it starts.
    result = run(f"cspmu {command} {EVENT} {limit} -- /busybox/sh -c '{script}'")
    assert result.status == status
    assert ("SIGTERM" in result.stderr and limit.split()[-2] in result.stderr) == (status != 3)


@pytest.mark.parametrize("command, status", [
    ("cspmu stat dma -o $file -- ./typo", 127), ("cspmu stat dma --csv -o $file -- /etc", 126),
    ("cspmu stat dma --dev nosuch -o $file", 1), ("ulimit -n 16; cspmu stat -o $file", 1),
    ("ulimit -n 16; cspmu export -o $file", 1)], ids=range(5))
def test_a_run_that_cannot_start_changes_no_file(run, command, status):
    result = run(f"for file in old new; do ({command}); echo $?; done; ls -A; cat old")
    assert result.stdout.split() == [str(status), str(status), "old", "precious"]


@pytest.mark.parametrize("first, second", [
    ("stat", "stat"), ("stat", "export"), ("record", "stat"), ("record", "export"),
    ("export", "stat")])
def test_a_second_writer_is_refused_before_it_runs_anything(run, first, second):
    tail = "--once" if second == "export" else "-- touch ran"
    result = run(f"cspmu {first} dma -I 1s -o a.prom & until [ -s a.prom ]; do sleep 0.1; done; "
                 f"cspmu {second} mem -o a.prom {tail}; echo $?; kill $!; wait $!; echo $?; ls; "
                 "grep -c cpu_dram a.prom")
    assert result.stdout.split() == ["1", "0", "a.prom", "old", "0"]
    assert "another program is writing a.prom" in result.stderr


def test_two_recordings_to_one_name_are_both_whole_and_say_where(guest, run):
    result = run(f"cspmu record {EVENT} -- sh -c 'until [ -e perf.data ]; do sleep 0.1; done; "
                 f"{SEND}; cspmu record {EVENT} -- true'; cp perf.data* {guest.shared}")
    assert "perf.data.old (" in result.stderr.splitlines()[-1]
    assert [rows(guest.shared / name)[0]["count"] for name in ("perf.data.old", "perf.data")] == [
        6400000, 0]


@pytest.mark.parametrize("command", [
    "stat -M dma_read -o out -- true", f"record {EVENT} --profile -- true",
    "export -M dma_read --once -I 1 -o a.prom"], ids=["stat", "record", "export"])
def test_every_limit_on_descriptors_works_or_is_named(run, command):
    result = run(f"for limit in $(seq 8 40); do (ulimit -n $limit; cspmu {command} 2>&1) >said && "
                 "break; cat said; done; echo $limit")
    *refusals, enough = result.stdout.splitlines()
    assert 11 < int(enough) < 40 and len(refusals) == int(enough) - 8
    assert [line for line in refusals
            if "descriptors have run out" not in line or "ulimit -n" not in line] == []


def test_map_names_shared_counters_and_finds_a_steady_load_despite_them(run):
    rival = f"cspmu stat -o /dev/null -e '{{{PCIE}/rd_req_loc/,{PCIE}/wr_req_loc/}}' --"
    result = run(f"{rival} {MAP} -- true")
    assert result.status == 1 and "shared the counters" in result.stderr
    assert "harder" not in result.stderr
    result = run(f"{rival} {MAP} -- lab-traffic send {PCIE} port=7 count=1000000 rate=1000000")
    assert result.status == 0 and "is port 7 of socket 0" in result.stderr
