# SPDX-License-Identifier: GPL-2.0-only
"""Seeded properties. The expected words are worked out here, from the tables in selftests/data."""

import random
import re

import pytest
from encoder_support import BOARDS, Pmu, board_pmus, cspmu, encode_each, write_sysfs

TARGET = "nvidia_pcie_tgt_pmu_0_rc_0"


def pack(pmu, values):
    words = [0, 0, 0]
    for name, (word, bits) in pmu.fields.items():
        words[word] |= sum(1 << bit for i, bit in enumerate(bits) if values.get(name, 0) >> i & 1)
    return (pmu.name, *words)


def miscounts(values):
    def on(name):
        return bool(values.get(name))

    return (on("src_bdf") and not on("src_bdf_en") or on("src_bdf_en") and on("src_rp_mask")
            or on("dst_addr_base") and not on("dst_addr_en")
            or on("dst_addr_mask") != on("dst_addr_en") or values.get("event", 0) > 1 << 32)


def random_values(rng, pmu):
    return {name: rng.choice([0, 1, 2**len(bits) - 1, rng.getrandbits(len(bits))])
            for name, (_, bits) in pmu.fields.items() if rng.random() < 0.6}


def spell(rng, pmu, values):
    def space():
        return rng.choice(["", "", " ", "\t", "\u00a0"])

    terms = [f"{space()}{name}{space()}={space()}{rng.choice([str, hex])(value)}{space()}"
             for name, value in values.items()]
    rng.shuffle(terms)
    return "".join(rng.choice([c, c.upper()]) for c in f"{pmu.name}/{','.join(terms)}/")


def check_round_trip(rng, pmus, source, refused):
    cases = [(pmu, random_values(rng, pmu)) for pmu in rng.choices(pmus, k=1500)]
    answers = encode_each([spell(rng, *case) for case in cases], *source)
    for (pmu, values), answer in zip(cases, answers):
        assert answer.encodings == ([] if refused(values) else [pack(pmu, values)]), values
    taken = [answer for answer in answers if answer.objects]
    assert len(taken) > 500
    numbers = "".join("%s %d %#x %#x\n" % answer.encodings[0] for answer in taken)
    decoded = cspmu("decode", *source, "-", stdin=numbers).stdout.splitlines()
    assert decoded == [answer.objects[0]["event"] for answer in taken]
    assert not any(re.search(r"config|=0x0\b", text) for text in decoded)
    assert [answer.encodings for answer in encode_each(decoded, *source)] == [
        answer.encodings for answer in taken]


@pytest.mark.parametrize("board", BOARDS)
def test_fields_encode_to_their_bits_and_decode_back(board):
    check_round_trip(random.Random(board), board_pmus(board), ["--board", board], miscounts)


def test_fields_split_at_random_encode_and_decode(tmp_path):
    rng = random.Random(2)
    pmus = []
    for index in range(12):
        files = {}
        for word in ("config", "config1", "config2"):
            cuts = [0, *sorted(rng.sample(range(1, 64), 8)), 64]
            ranges = [f"{low}-{high - 1}" for low, high in zip(cuts, cuts[1:])]
            rng.shuffle(ranges)
            for part in range(3):
                files[f"format/f{len(files)}"] = f"{word}:{','.join(ranges[part::3])}"
        pmus.append(Pmu(f"split_{index}", files))
    check_round_trip(rng, pmus, ["--sysfs", write_sysfs(tmp_path, pmus)], lambda values: False)


def test_range_is_exact_or_refused_with_the_tightest_windows():
    rng = random.Random(3)
    windows = [(base, 1 << order) for order in range(10) for base in range(0, 512, 1 << order)]
    cases = rng.sample(windows, 100) + [(rng.randrange(256), rng.randint(1, 256))
                                        for _ in range(400)]
    answers = encode_each([f"{TARGET}/range={base:#x}+{size:#x}/" for base, size in cases],
                          "--board", "tegra410")
    for (base, size), answer in zip(cases, answers):
        if (base, size) in windows:
            assert answer.encodings == [(TARGET, 0x800, base, 2**64 - size)]
            continue
        around = next(w for w in windows if w[0] <= base and base + size <= w[0] + w[1])
        inside = max((w for w in windows if base <= w[0] and w[0] + w[1] <= base + size),
                     key=lambda window: window[1])
        assert [(int(start, 16), int(length)) for start, length in
                re.findall(r"range=(\w+)\+(\d+)", answer.refusal)] == [around, inside]
