# SPDX-License-Identifier: GPL-2.0-only
"""Every sort key gives the values that were put in, and the rows and totals that perf gives."""

import platform
import re
from collections import Counter

import pytest
from perfdata_writer import BASIC, CONTEXT_USER, Branch, Feature, Recording, Sample
from report_support import counts, output, perf, report, rows, table_of_ours, table_of_perf

AREA, AREA_NAME = "_ZN6shapes6CircleIilE4areaEi", "shapes::Circle<int, long>::area"
HEAP = 0x6000_0000_0000
x86_only = pytest.mark.skipif(platform.machine() != "x86_64",
                              reason="perf finds this by disassembling x86 code")


def line_of(binary, address):
    return output("addr2line", "-se", binary.path, hex(address - binary.base)).split()[0]


def start(fields, subject, library):
    recording = Recording(arch=platform.machine())
    event = recording.event("cycles", BASIC | fields)
    recording.topology([0, 0, 1, 2])
    for pid, name in ((10, "alpha"), (20, "beta")):
        recording.comm(pid, name)
        subject.map_into(recording, pid)
        library.map_into(recording, pid)
        recording.mmap(pid, HEAP, 1 << 20, "[heap]", prot=3)
    recording.fork(10, 10, tid=11)
    recording.comm(10, "helper", tid=11)
    return recording, event


def check(path, key, expected, *perf_options):
    assert counts(path, key) == expected
    # The lab's perf 7.3 finds no source lines in these binaries.
    version = "6.1" if key.startswith("src") else "7.3"
    assert table_of_ours(path, key) == table_of_perf(path, key, *perf_options, version=version)


@pytest.fixture(scope="module")
def places(subject, library, tmp_path_factory):
    """Samples in four places: 1, 2, 4 and 8 of them."""
    recording, event = start(Sample.CPU | Sample.CGROUP | Sample.CALLCHAIN | Sample.CODE_PAGE_SIZE,
                             subject, library)
    recording.cgroup(5, "/web")
    recording.cgroup(6, "/batch/night")
    recording.cgroup_namespace(10, 4, 0xf0000001)
    recording.cgroup_namespace(20, 4, 0xf0000002)
    opener, closer = library["sys_open_door"], library["sys_close_door"]
    for count, pid, tid, ip, cpu, cgroup, callers, page, seconds in (
            (1, 10, 10, subject["read_id"], 0, 5, [opener, closer], 4096, 2.05),
            (2, 10, 11, subject[AREA] + 4, 1, 6, [subject["main"], closer], 2 << 20, 2.15),
            (4, 20, 20, opener, 2, 7, [], 1 << 30, 2.19),
            (8, 20, 20, 0x1234, 3, 0, [subject["main"]], 0, 3.5)):
        for i in range(count):
            recording.sample(event, pid, ip, tid=tid, cpu=cpu, period=1000 + count + i,
                             cgroup=cgroup,
                             callchain=[CONTEXT_USER, ip, *(each + 4 for each in callers)],
                             page_sizes=(0, page), time=int(seconds * 1e9) + i)
    return recording.write(tmp_path_factory.mktemp("places") / "perf.data")


@pytest.mark.parametrize("key, expected", {
    "comm": {"alpha": 1, "helper": 2, "beta": 12},
    "pid": {10: 1, 11: 2, 20: 12},
    "tgid": {10: 3, 20: 12},
    "dso": {"subject": 3, "libdoor.so": 4, "[unknown]": 8},
    "sym": {"read_id": 1, AREA_NAME: 2, "sys_open_door": 4, "0x0000000000001234": 8},
    "symoff": {"read_id+0x0": 1, AREA_NAME + "+0x4": 2, "sys_open_door+0x0": 4,
               "0x0000000000001234": 8},
    "srcfile": {"subject.c": 3, "library.c": 4, None: 8},
    "parent": {"sys_open_door": 5, "sys_close_door": 2, "[other]": 8},
    "cpu": {0: 1, 1: 2, 2: 4, 3: 8},
    "socket": {0: 3, 1: 4, 2: 8},
    "cgroup": {"/web": 1, "/batch/night": 2, "unknown": 4, "N/A": 8},
    "cgroup_id": {"4/0xf0000001": 1, "0/0x0": 2, "4/0xf0000002": 12},
    "time": {2.0: 1, 2.1: 6, 3.5: 8},
    "code_page_size": {"4K": 1, "2M": 2, "1024M": 4, "N/A": 8},
    "comm,dso,cpu": {("alpha", "subject", 0): 1, ("helper", "subject", 1): 2,
                     ("beta", "libdoor.so", 2): 4, ("beta", "[unknown]", 3): 8},
}.items())
def test_where(places, key, expected):
    check(places, key, expected)


def test_addr(places, subject, library):
    check(places, "addr", {hex(subject["read_id"]): 1, hex(subject[AREA] + 4): 2,
                           hex(library["sys_open_door"]): 4, "0x1234": 8})


def test_srcline(places, subject, library):
    check(places, "srcline", {
        line_of(subject, subject["read_id"]): 1, line_of(subject, subject[AREA] + 4): 2,
        line_of(library, library["sys_open_door"]): 4, "??:0": 8})


def test_symbol_size(places, subject, library):
    sizes = [subject.symbols["read_id"][1], subject.symbols[AREA][1],
             library.symbols["sys_open_door"][1]]
    expected = {size: sum(1 << i for i in range(3) if sizes[i] == size) for size in sizes}
    assert len(expected) > 1
    check(places, "symbol_size", {**expected, None: 8})


def test_dso_size(tmp_path):
    recording = Recording()
    event = recording.event("cycles")
    for count in (1, 2, 3):
        recording.mmap(10, count << 20, count << 12, f"/nonexistent/{count}")
        for _ in range(count):
            recording.sample(event, 10, count << 20)
    check(recording.write(tmp_path / "perf.data"), "dso_size", {4096: 1, 8192: 2, 12288: 3})


def test_parent_pattern_and_time_quantum(places):
    assert counts(places, "parent", "-p", "^main$") == {"main": 10, "[other]": 5}
    assert counts(places, "time", "--time-quantum", "1s") == {2.0: 7, 3.0: 8}
    assert [row["time"] for row in rows(places, "-s", "time")] == [2.0, 2.1, 3.5]


@pytest.mark.parametrize("options, expected", [
    (["--comms", "alpha,helper"], 3), (["--pid", "10"], 3), (["--tid", "11,20"], 14),
    (["--dsos", "libdoor.so"], 4), (["--symbols", "read_id,sys_open_door"], 5),
    (["--cpu", "0,2-3"], 13), (["--socket-filter", "1"], 4), (["--time", "2.1,3"], 6),
    (["--time", ",2.16"], 3), (["--time", "2,2.1 3,"], 9), (["--pid", "20", "--cpu", "0-2"], 4)])
def test_filter(places, options, expected):
    assert sum(counts(places, "sym", *options).values()) == expected
    # perf filters by socket only in its interactive view.
    if "--socket-filter" not in options:
        assert (table_of_ours(places, "symoff,time", *options)
                == table_of_perf(places, "symoff,time", *options))


@pytest.mark.parametrize("name", [AREA_NAME, f"read_home, {AREA_NAME}(int) "])
def test_filter_by_a_name_with_a_comma(places, name):
    assert counts(places, "sym", "-S", name) == {AREA_NAME: 2}


@pytest.fixture(scope="module")
def jumps(subject, library, tmp_path_factory):
    """Three branches, taken 3, 6 and 12 times."""
    recording, event = start(Sample.BRANCH_STACK, subject, library)
    one = Branch(subject["read_id"], subject["read_home"], 7, predicted=True)
    two = Branch(subject["spin"] + 4, library["sys_open_door"], 300, mispredicted=True, in_tx=True)
    three = Branch(library["sys_open_door"], 0x1234, 0, abort=True)
    for _ in range(3):
        recording.sample(event, 10, subject["main"], period=5000,
                         branches=[one] + [two] * 2 + [three] * 4)
    return recording.write(tmp_path_factory.mktemp("jumps") / "perf.data")


@pytest.mark.parametrize("key, expected", {
    "dso_from": {"subject": 9, "libdoor.so": 12},
    "dso_to": {"subject": 3, "libdoor.so": 6, "[unknown]": 12},
    "symbol_from": {"read_id": 3, "spin": 6, "sys_open_door": 12},
    "symbol_to": {"read_home": 3, "sys_open_door": 6, "0x0000000000001234": 12},
    "addr_from": {"read_id": 3, "spin+0x4": 6, "sys_open_door": 12},
    "addr_to": {"read_home": 3, "sys_open_door": 6, "0x0000000000001234": 12},
    "abort": {".": 9, "A": 12},
    "in_tx": {".": 15, "T": 6},
    "cycles": {7: 3, 300: 6, None: 12},
    "dso": {"subject": 3, "libdoor.so": 6, "[unknown]": 12},
}.items())
def test_branches(jumps, key, expected):
    check(jumps, key, expected)


def test_mispredict(jumps):
    # perf splits these rows at random.
    theirs = Counter()
    for (samples, _, text), times in table_of_perf(jumps, "mispredict").items():
        theirs[text] += samples * times
    assert counts(jumps, "mispredict") == theirs == {"N": 3, "Y": 6, "N/A": 12}


def test_branch_lines(jumps, subject, library):
    door = line_of(library, library["sys_open_door"])
    check(jumps, "srcline_from", {line_of(subject, subject["read_id"]): 3,
                                  line_of(subject, subject["spin"] + 4): 6, door: 12})
    check(jumps, "srcline_to", {line_of(subject, subject["read_home"]): 3, door: 6, "??:0": 12})


def test_samples_can_be_counted_instead_of_branches(jumps):
    assert counts(jumps, "sym", "--no-branch-stack") == {"main": 3}
    assert (table_of_ours(jumps, "sym", "--no-branch-stack")
            == table_of_perf(jumps, "sym", "--no-branch-stack"))


def test_ipc_lbr(subject, library, tmp_path):
    recording, event = start(Sample.BRANCH_STACK, subject, library)
    expected = {}
    for name, first, last, cycles in (("spin", 2, 7, 3), ("measure", 1, 10, 40)):
        code = subject.code(name)
        loop = Branch(code[last], code[first], cycles)
        recording.sample(event, 10, code[first], branches=[loop] * 4)
        length = last - first + 1
        expected[name, f"{length / cycles:.2f} [{100 * length / len(code):5.1f}%]"] = 4
    path = recording.write(tmp_path / "perf.data")
    assert counts(path, "sym,ipc_lbr") == expected
    # perf adds the column by itself. Its coverage counts only the branches that end the runs.
    theirs = output(perf(), "report", "-i", path, "--stdio", "-s", "symbol")
    assert set(re.findall(r"\] (\w+) +([\d.]+) +\[", theirs)) == {
        (name, ipc.split()[0]) for name, ipc in expected}


def source(level=0, number=0, remote=0, hops=0, snoop=0, snoopx=0, lock=0, tlb=0, blocked=0):
    return (2 | level << 5 | snoop << 19 | lock << 24 | tlb << 26 | number << 33 | remote << 37
            | snoopx << 38 | blocked << 40 | hops << 43)


@pytest.fixture(scope="module")
def accesses(subject, library, tmp_path_factory):
    """Four accesses, made 1, 2, 4 and 8 times."""
    recording, event = start(Sample.ADDR | Sample.DATA_SRC | Sample.WEIGHT_STRUCT | Sample.PHYS_ADDR
                             | Sample.DATA_PAGE_SIZE | Sample.TRANSACTION, subject, library)
    for count, code, addr, data_src, weights, page, transaction in (
            (1, "read_id", subject["ledger"] + 16,
             source(0x0a, 1, snoop=2, lock=2, tlb=0x0a, blocked=2), (5, 9, 2), 4096, 0x06),
            (2, "read_home", HEAP + 0x48, source(0x82, snoop=0x10, tlb=0x24, blocked=4),
             (200, 250, 3), 2 << 20, 0x29 | 0xab << 32),
            (4, "spin", HEAP + 0x50, source(0x102, 13, 1, 3, snoop=4, lock=1, tlb=0x1a, blocked=6),
             (900, 950, 3), 2 << 20, 0xc2),
            (8, "spin", 0x1238, source(0x44, snoopx=2, tlb=1), (0, 0, 0), 0, 0)):
        for _ in range(count):
            recording.sample(event, 10, subject[code], period=77, addr=addr, data_src=data_src,
                             weights=weights, phys_addr=addr & 0xffff0 | 1 << 32,
                             page_sizes=(page, 0), transaction=transaction)
    return recording.write(tmp_path_factory.mktemp("accesses") / "perf.data")


@pytest.mark.parametrize("key, expected", {
    "symbol_daddr": {"ledger+0x10": 1, "0x0000600000000048": 2, "0x0000600000000050": 4,
                     "0x0000000000001238": 8},
    "symbol_iaddr": {"read_id": 1, "read_home": 2, "spin": 12},
    "dso_daddr": {"subject": 1, "[heap]": 6, "[unknown]": 8},
    "mem": {"L1 hit": 1, "Local RAM hit": 2, "Remote socket, same board RAM hit": 4, "L3 miss": 8},
    "snoop": {"None": 1, "HitM": 2, "Hit": 4, "Peer": 8},
    "tlb": {"L1 hit": 1, "Walker miss": 2, "L1 or L2 hit": 4, "N/A": 8},
    "locked": {"Yes": 1, "No": 10, "N/A": 4},
    "blocked": {"Data": 1, "Addr": 2, "Data Addr": 4, "N/A": 8},
    "data_page_size": {"4K": 1, "2M": 6, "N/A": 8},
}.items())
def test_memory(accesses, key, expected):
    check(accesses, key, expected, "--mem-mode")


def test_phys_daddr(accesses, subject):
    check(accesses, "phys_daddr", {
        f"{(subject['ledger'] + 16) & 0xffff0 | 1 << 32:#018x}": 1, "0x0000000100000040": 2,
        "0x0000000100000050": 4, "0x0000000100001230": 8}, "--mem-mode")


def test_dcacheline(accesses, subject):
    distance = (subject["ledger"] + 16) // 64 * 64 - subject["ledger"]
    assert counts(accesses, "dcacheline") == {
        f"ledger{distance:+#x}": 1, "0x0000600000000040": 6, "0x0000000000001200": 8}
    # For a line in a variable, perf subtracts an address from an offset.
    ours, theirs = ({(samples, period, text.split("ledger")[0]) for samples, period, text in table}
                    for table in (table_of_ours(accesses, "dcacheline"),
                                  table_of_perf(accesses, "dcacheline", "--mem-mode")))
    assert ours == theirs


def test_levels_that_differ_only_in_their_number_stay_apart(tmp_path):
    recording = Recording()
    event = recording.event("loads", BASIC | Sample.DATA_SRC)
    for number, remote in ((3, 0), (13, 0), (13, 1), (13, 1)):
        recording.sample(event, data_src=source(2, number, remote))
    assert counts(recording.write(tmp_path / "perf.data"), "mem") == {
        "L3 hit": 1, "RAM hit": 1, "Remote RAM hit": 2}


@pytest.mark.parametrize("key, expected", {
    "local_weight": {5: 1, 200: 2, 900: 4, 0: 8},
    "weight": {5: 1, 400: 2, 3600: 4, 0: 8},
    "local_ins_lat": {9: 1, 250: 2, 950: 4, 0: 8},
    "ins_lat": {9: 1, 500: 2, 3800: 4, 0: 8},
    "local_p_stage_cyc": {2: 1, 3: 6, 0: 8},
    "p_stage_cyc": {2: 1, 18: 6, 0: 8},
    "transaction": {"TX SYNC": 1, "EL ASYNC CON :ab": 2, "TX CAP-WRITE CAP-READ NEITHER": 4,
                    None: 8},
}.items())
def test_cost(accesses, key, expected):
    assert counts(accesses, key) == expected
    # On other machines perf 7.3 has no key for the third weight.
    if "p_stage" not in key or platform.machine() == "x86_64":
        assert table_of_ours(accesses, key) == table_of_perf(accesses, key)


@pytest.fixture(scope="module")
def variables(subject, library, tmp_path_factory):
    """Loads of static variables, by the very instructions that make them."""
    recording, event = start(Sample.ADDR | Sample.DATA_SRC, subject, library)
    for count, function, variable, offset in ((1, "read_id", "ledger", 0),
                                              (2, "read_home", "ledger", 16),
                                              (4, "read_balance", "ledger", 128),
                                              (8, "read_counter", "counter", 0)):
        code = subject.instructions(f"--disassemble={function}")
        ip = next((address for address, text in code if f"<{variable}" in text), code[0][0])
        for _ in range(count):
            recording.sample(event, 10, ip, addr=subject[variable] + offset, period=count)
    return recording.write(tmp_path_factory.mktemp("variables") / "perf.data")


TYPES = {
    "type": {"struct account": 7, "unsigned int": 8},
    "typeoff": {"struct account +0 (id)": 1, "struct account +0x10 (home.y)": 2,
                "struct account +0x80 (balance)": 4, "unsigned int +0 (no field)": 8},
    "typecln": {"struct account: cache-line 0": 3, "struct account: cache-line 2": 4,
                "unsigned int: cache-line 0": 8},
}


@pytest.mark.parametrize("key", TYPES)
def test_data_types(variables, key):
    assert counts(variables, key) == TYPES[key]


@x86_only
@pytest.mark.parametrize("key", TYPES)
def test_data_types_equal_perfs(variables, key):
    assert table_of_ours(variables, key) == table_of_perf(variables, key)


@pytest.mark.parametrize("data_maps", [True, False])
def test_data_types_in_bss_and_nowhere(subject, tmp_path, data_maps):
    recording = Recording()
    event = recording.event("loads", BASIC | Sample.ADDR)
    subject.map_into(recording, 10, data=data_maps)
    for addr in (subject["trail"] + 16 * 4000 + 8, subject["trail"] + 8, subject["trail"] + 16,
                 subject["ledger"] + 30, HEAP, 0):
        recording.sample(event, 10, subject["main"], addr=addr)
    assert counts(recording.write(tmp_path / "perf.data"), "typeoff") == {
        "struct point +0x8 (y)": 2, "struct point +0 (x)": 1, "struct account +0x1e (name)": 1,
        "(unknown)": 2}


FORMAT = """name: knock
ID: 77
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;
\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:char guest[8];\toffset:8;\tsize:8;\tsigned:1;
\tfield:int floor;\toffset:16;\tsize:4;\tsigned:1;
\tfield:unsigned int mood;\toffset:20;\tsize:4;\tsigned:0;
\tfield:__data_loc char[] door;\toffset:24;\tsize:4;\tsigned:1;

print fmt: "guest=%s floor=%d mood=%s door=%s", REC->guest, REC->floor, \
__print_symbolic(REC->mood, { 0, "calm" }, { 1, "cross" }), __get_str(door)
"""


def knocks(order="little"):
    recording = Recording(order)
    event = recording.event("house:knock", BASIC | Sample.RAW, type=2, config=77)
    recording.tracepoint_formats("house", [FORMAT])
    for count, guest, floor, mood, door in ((1, b"ann", 3, 0, b"front\0"),
                                            (2, b"bob", -1, 1, b"cellar\0"),
                                            (4, b"ann", 12, 1, b"front\0")):
        for _ in range(count):
            raw = recording.pack("H2xi8siII", 77, 10, guest, floor, mood, len(door) << 16 | 28)
            recording.sample(event, 10, raw=raw + door)
    return recording, event


@pytest.mark.parametrize("key, expected", {
    "trace": {"guest=ann floor=3 mood=calm door=front": 1,
              "guest=bob floor=-1 mood=cross door=cellar": 2,
              "guest=ann floor=12 mood=cross door=front": 4},
    "guest": {"ann": 5, "bob": 2},
    "floor": {3: 1, -1: 2, 12: 4},
    "mood": {"calm": 1, "cross": 6},
    "knock.door": {"front": 5, "cellar": 2},
}.items())
def test_tracepoints(tmp_path, key, expected):
    check(knocks()[0].write(tmp_path / "perf.data"), key, expected)
    assert counts(knocks("big")[0].write(tmp_path / "other.data", pipe=True), key) == expected


@pytest.mark.parametrize("kind, split", [(66, False), (32777, False), (32777, True)])
def test_simpleperf_keeps_the_formats_inside_records(tmp_path, kind, split):
    recording = knocks()[0]
    formats = recording.features.pop(Feature.TRACING_DATA)
    whole = recording.encode(kind, recording.pack("I", len(formats)) + formats)
    pieces = ((32772, whole[:99]), (32772, whole[99:]), (32773, b""))
    recording.records[:0] = [recording.encode(*piece) for piece in pieces] if split else [whole]
    assert counts(recording.write(tmp_path / "perf.data"), "guest") == {"ann": 5, "bob": 2}


def test_tracepoint_data_that_is_too_short_is_a_missing_value(tmp_path):
    recording, event = knocks()
    recording.sample(event, 10, raw=recording.pack("H", 77))
    recording.sample(event, 10, raw=recording.pack("H22xI", 77, 0xfff0fff0))
    path = recording.write(tmp_path / "perf.data")
    assert counts(path, "door") == {"front": 5, "cellar": 2, None: 2}
    assert counts(path, "trace")[None] == 2


@pytest.mark.parametrize("key, option", {
    "cpu": "--sample-cpu", "socket": "--sample-cpu", "parent": "-g", "cgroup": "--all-cgroups",
    "cgroup_id": "--namespaces", "symbol_from": "-b", "ipc_lbr": "-b", "mem": "-d", "type": "-d",
    "symbol_daddr": "-d", "phys_daddr": "--phys-data", "data_page_size": "--data-page-size",
    "code_page_size": "--code-page-size", "weight": "-W", "ins_lat": "-W", "simd": "-e arm_spe//",
    "transaction": "--transaction", "trace": "-e SYSTEM:TRACEPOINT"}.items())
def test_key_that_the_file_cannot_serve_names_the_option(tmp_path, key, option):
    recording = Recording()
    recording.sample(recording.event("cycles"))
    result = report("-i", recording.write(tmp_path / "perf.data"), "-s", f"comm,{key}", status=1)
    assert f"the key {key} needs" in result.stderr and f'"perf record {option}"' in result.stderr
    assert not result.stdout
