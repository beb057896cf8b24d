# SPDX-License-Identifier: GPL-2.0-only
"""Generated strings, judged by real perf reading the same copy of sysfs."""

import os
import random
import re
from collections import Counter

import pytest
from encoder_support import (BOARDS, FIRST_TYPE, Pmu, board_pmus, cspmu, encode_each, host_perf,
                             perf_attrs, table, write_sysfs)

SEED = os.environ.get("CSPMU_SEED", "1")
STRINGS = 1000
# perf stops at the first string that it refuses, so each of those costs a run.
REFUSALS = int(os.environ.get("CSPMU_REFUSALS", "40"))
# The refusals of strings that perf parses; Documentation/use/encoder.rst gives the reasons.
ON_PURPOSE = re.compile("does nothing without|cannot be used with|match every address|"
                        "outside every field|cycle counter|share one filter|drop the modifier|"
                        "closing brace here|sink for trace")

FILES = {"format/event": "config:0-7,32-35", "format/umask": "config:8-15",
         "format/edge": "config:18", "format/wide": "config1:0-63", "format/low": "config1:0-15",
         "format/odd": "config2:60-63,1,6-10", "events/plain": "event=0x1c1,umask=0x2",
         "events/with-flag.x": "event=3,edge", "events/UPPER": "event=0x4",
         "events/raw_word": "config=0x1234,odd=3", "events/open": "event=5,low=?",
         "events/rface": "event=6"}
OTHERS = [Pmu(name, FILES) for name in (
    "imc", "uncore_imc_0", "uncore_imc_10", "uncore_imc_free_0", "mesh0", "mesh1_2", "mesh1_2_3",
    "smmu_a3f0", "smmu_1f", "smmu_cf", "link.a-1")] + [
    Pmu("uncore_type_6_0", {**FILES, "alias": "uncore_box_0"}),
    Pmu("narrow_0", {"format/event": "config:0-3", "events/plain": "event=1"})]


def pmu_name(rng, pmu):
    name = rng.choice([pmu.name, pmu.files.get("alias", pmu.name)])
    cut = rng.randrange(1, len(name))
    return rng.choice([
        name, name, name, name.rsplit("_", 1)[0], name[:rng.randrange(len(name) - 3 or 1,
                                                                      len(name))],
        name[:cut] + "*", "*" + name[cut:], f"{name[:cut]}?{name[cut + 1:]}", name[:-1] + "[0-2]",
        name[:-1] + "[!0]", name.removeprefix("uncore_"), "uncore_" + name,
        rng.choice(list(pmu.events))])


def number(rng, width):
    value = rng.choice([0, 1, 2**width - 1, rng.getrandbits(width), rng.getrandbits(width),
                        2**width if rng.random() < 0.2 else 1])
    return rng.choice(["%d", "%#x", "0x%X", "0%d", "0x%016x", "+%d"]) % value


def term(rng, pmu):
    field, (_, bits) = rng.choice(list(pmu.fields.items()))
    event = rng.choice(list(pmu.events))
    if rng.random() < 0.06:
        return rng.choice([
            "", field, f"{field}=", f"{field}=0x", f"{field}=1x", f"{field}=0x{1:017x}", "nonesuch",
            f"{event}=1", f"{field}=1=1", f"{field} 1", f"{field}={event}", "name", "name=7",
            "name=0x7", "name='a b'", "config5=1", "config=x", "freq=1", "inherit", "r", "r0x",
            f"r{1:017x}", "metric-id=1", "=1", "period=x", "@sink"])
    return rng.choices([
        f"{field}={number(rng, len(bits))}", f" {field} = {number(rng, len(bits))} ",
        field if len(bits) == 1 else f"{field}=1",
        rng.choice([event, event.upper(), event.lower(), f"event={event}"]),
        f"config{rng.choice(['', 1, 2])}{rng.choice(['', '=' + number(rng, 3)])}",
        rng.choice(["r%x", "r0x%X"]) % rng.randrange(8),
        rng.choice(["name=a", "name=1a", "name='7'", "name='a,b=c'", "name=a:b-c.d", "name=config",
                    "name=r1", "metric-id=m", "period=1000", "percore"]),
    ], [6, 1, 3, 3, 1, 0.5, 1])[0]


def event_string(rng, pmus):
    pmu = rng.choice(pmus)
    name = pmu_name(rng, pmu)

    def event():
        return f"{name}/{','.join(term(rng, pmu) for _ in range(rng.randrange(4)))}/"

    modifier = rng.choice(["D", "e", "u", "kh", "ukh", "G", "H", "I", "S", "pp", "uu", "W", "z"])
    return rng.choices([
        event(), event() + modifier, f"{event()} , {event()}", f"{{{event()},{event()}}}",
        f"g1{{ {event()} }}:{rng.choice(['W', 'k', 'S', '', 'z'])}",
        rng.choice(list(pmu.events)),
        rng.choice([event()[:-1], event() + ",", event() + ":D", "{" + event(), event() + "}",
                    "{}"]),
    ], [12, 2, 1, 2, 1, 0.5, 0.5])[0]


def counted(attrs):
    return Counter((attr["type"], *(attr.get(word, 0) for word in ("config", "config1", "config2")))
                   for attr in attrs)


def ours(answers):
    return Counter((item["type"], *encoding[1:]) for answer in answers
                   for item, encoding in zip(answer.objects, answer.encodings))


def check_taken(perf, sysfs, cases):
    """Judge many strings in one run of perf; on a difference, find the string."""
    attrs = perf_attrs(perf, sysfs, [text for text, _ in cases])
    if attrs is not None and counted(attrs) == ours(answer for _, answer in cases):
        return
    assert len(cases) > 1, f"{cases[0][0]}: perf gives {attrs}; we give {cases[0][1].encodings}"
    check_taken(perf, sysfs, cases[:len(cases) // 2])
    check_taken(perf, sysfs, cases[len(cases) // 2:])
    pytest.fail(f"perf differs only when these are together: {[text for text, _ in cases]}")


@pytest.fixture(scope="module")
def perf():
    return host_perf("7.3")


@pytest.mark.parametrize("board", [*BOARDS, "others"])
def test_takes_and_refuses_what_perf_does(perf, board, tmp_path):
    rng = random.Random(board + SEED)
    pmus = OTHERS if board == "others" else board_pmus(board, additions=True)
    write_sysfs(tmp_path, pmus)
    texts = [event_string(rng, pmus) for _ in range(STRINGS)]
    # Outside the slashes, these are also or only the CPU's events to perf, whatever sysfs has.
    texts = [text for text in texts if not re.match(r"(g1)?[{ ]*(cycles|rface)", text)]
    cases = list(zip(texts, encode_each(texts, "--sysfs", tmp_path)))

    taken = [(text, answer) for text, answer in cases if answer.objects]
    assert len(taken) > STRINGS / 4
    for start in range(0, len(taken), 100):
        batch = taken[start:start + 100]
        check_taken(perf, tmp_path, batch)
        check_taken(perf, tmp_path, [(",".join(item["event"] for item in answer.objects), answer)
                                     for _, answer in batch])

    refused = [(text, answer.refusal) for text, answer in cases
               if answer.refusal and not ON_PURPOSE.search(answer.refusal)]
    assert len(refused) >= 50
    assert [case for case in refused[:REFUSALS]
            if perf_attrs(perf, tmp_path, [case[0]]) is not None] == []


@pytest.mark.parametrize("board", BOARDS)
def test_plain_strings_suit_perf_6_1_and_the_kernels_driver(board, tmp_path):
    write_sysfs(tmp_path, board_pmus(board))
    texts = [row["event"] for row in table("encodings.tsv") if row["board"] == board]
    check_taken(host_perf("6.1"), tmp_path,
                [(",".join(item["event"] for item in answer.objects), answer)
                 for answer in encode_each(texts, "--sysfs", tmp_path) if answer.objects])


@pytest.mark.parametrize("event", ["imc//u", "imc//kh", "imc//G", "imc//HI", "imc//Dpp", "imc//e",
                                   "{imc//u}:k", "{imc//ukh}:u", "{imc//G}:H"])
def test_modifiers_set_the_bits_that_perf_sets(perf, event, tmp_path):
    write_sysfs(tmp_path, OTHERS[:1])
    flags = r"pinned|exclusive|exclude_\w+|precise_ip"
    text = cspmu("encode", "--c", "--sysfs", tmp_path, event).stdout
    attr = perf_attrs(perf, tmp_path, [event])[0]
    assert attr["type"] == FIRST_TYPE
    assert {name: int(value) for name, value in re.findall(rf"\.({flags}) = (\d)", text)} == {
        name: value for name, value in attr.items() if re.fullmatch(flags, name)}
