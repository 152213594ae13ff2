import itertools
import json
import random

import pytest
from redactors import MASKS, masked, redact, stand_ins
from support import shared

from leakbound.scoring.redaction.alignment import align
from leakbound.scoring.redaction.removed import removed_ranges


def removed(original, redacted):
    return [original[start:end] for start, end in removed_ranges(original, redacted)]


@pytest.mark.parametrize(
    ("original", "redacted", "gone"),
    [
        ("Call Ana Roe today.", "Call [PERSON] today.", ["Ana Roe"]),
        ("Call Ana Roe today.", "Call  today.", ["Ana Roe"]),
        ("Call Ana Roe today.", "Call Tim Vega today.", ["Ana Roe"]),
        ("Call Ana Roe today.", "", ["Call Ana Roe today."]),
        ("Call Ana Roe today.", "Call Ana Roe today.", []),
        ("", "[PERSON]", []),
        ("at 1 Main Street now", "at [STREET_ADDRESS_1] now", ["1 Main Street"]),
        ("Mr Johnson left", "Mr Peterson left", ["Johnson"]),
        ("😀 Zoe\u0308 left", "😀 *** left", ["Zoe\u0308"]),
        ("to ana@roe.com now", "to tim@vega.com now", ["ana@roe.com"]),
        ("担当は山田太郎です。", "担当は[人名]です。", ["山田太郎"]),
        ("名古屋に住む", "【地名】に住む", ["名古屋"]),
        ("担当はジョンソンです", "担当はマーチンです", ["ジョンソン"]),
        ("请联系王伟，电话13812345678。", "请联系李娜，电话。", ["王伟", "13812345678"]),
        ("김철수는 왔다", "[PERSON]는 왔다", ["김철수"]),
    ],
)
def test_a_replaced_value_is_removed_and_nothing_else(original, redacted, gone):
    assert removed(original, redacted) == gone


@pytest.mark.parametrize(
    ("original", "redacted", "gone"),
    [
        ("card 4556737586891234 ok", "card ****1234 ok", ["455673758689"]),
        ("card 4556737586891234 ok", "card XXXXXXXXXXXXXX34 ok", ["45567375868912"]),
        ("card 4556737586891234 ok", "card 9900990099001234 ok", ["455673758689"]),
        ("電話13802465679です", "電話138****5679です", ["0246"]),
        ("by John Smith.", "by J*** S****.", ["ohn", "mith"]),
        ("by John Smith.", "by J. S.", ["ohn", "mith"]),
        ("to ana@roe.com now", "to ***@***.com now", ["ana", "roe"]),
        ("to ana@roe.com now", "to xxx@xxx.com now", ["ana", "roe"]),
        ("to ana@roe.com now", "to tim@roe.com now", ["ana"]),
        ("id ab123cd.", "id abcd.", ["123"]),
        ("by Li Wang.", "by LiPERSON.", ["Wang"]),
        ("by Ana770.", "by [PERSON]770.", ["Ana"]),
        ("[山田太郎]様", "[山田花子]様", ["太郎"]),
        ("王小明先生", "王**先生", ["小明"]),
    ],
)
def test_the_part_of_a_value_that_is_left_is_not_removed(original, redacted, gone):
    assert removed(original, redacted) == gone


@pytest.mark.parametrize(
    "redacted",
    [
        "José  Roe,\r\n4111 1111\u00a01111 1111\n",
        "JOSÉ ROE, 4111111111111111",
        "jose roe, 4111-1111-1111-1111",
        "Jose\u0301 Ｒｏｅ, ４１１１ 1111 1111 1111",
        "Jo\nsé R\u200boe, 41 11 11 11 11 11 11 11",
        "4111 1111 1111 1111, Roe José",
        "[José] <Roe>, {4111 1111 1111 1111}",
    ],
)
def test_a_value_that_is_only_rewritten_survives(redacted):
    assert not any(map(str.isalnum, "".join(removed("José Roe, 4111 1111 1111 1111", redacted))))


def test_where_either_copy_may_be_the_one_left_both_survive():
    assert removed("Ann Ann Ann met Bo", "Ann met") == ["Bo"]


def test_a_copy_told_apart_by_its_neighbours_is_removed():
    assert removed_ranges("Ann met Bo and Ann left", "*** met Bo and Ann left") == [(0, 3)]


def test_a_name_that_moved_far_survives():
    filler = " ".join(f"w{number}" for number in range(3000))
    assert removed(f"Okafor {filler} Vega", f"{filler} Okafor") == ["Vega"]


def every_best_pairing(left, right):
    def weight(chosen):
        return sum(4 if left[i].isalnum() else 1 for i in chosen)

    def fits(chosen):
        rest = iter(right)
        return all(left[i] in rest for i in chosen)

    sizes = range(len(left) + 1)
    common = [c for n in sizes for c in itertools.combinations(range(len(left)), n) if fits(c)]
    best = max(map(weight, common))
    return [chosen for chosen in common if weight(chosen) == best]


def test_alignment_agrees_with_exhaustive_search():
    rng = random.Random(0)
    for _ in range(400):
        left, right = (rng.choices("abc,.", k=rng.randint(0, 8)) for _ in range(2))
        best, found = every_best_pairing(left, right), align(left, right)
        assert found.possible == {i for chosen in best for i in chosen}
        assert tuple(i for i, _ in found.path) in best
        assert all(left[i] == right[j] for i, j in found.path)
        assert all(a[1] < b[1] for a, b in itertools.pairwise(found.path))


@pytest.mark.parametrize("style", MASKS)
def test_a_word_that_was_left_is_never_reported_as_removed(style):
    rng = random.Random(1)
    words = ["Ana", "Roe", "the", "of", "12", "2024", "山", "田", "の", ",", "-"]
    for _ in range(150):
        text, spans, left = "", [], set()
        for word in rng.choices(words, k=rng.randint(1, 30)):
            if rng.random() < 0.3:
                spans.append({"start": len(text), "end": len(text + word), "label": "PERSON"})
            elif word.isalnum():
                left.update(range(len(text), len(text + word)))
            text += word + " "
        ranges = removed_ranges(text, redact(text, spans, MASKS[style]))
        assert left.isdisjoint(i for start, end in ranges for i in range(start, end))
        assert all(a[1] < b[0] for a, b in itertools.pairwise(ranges))


def test_identical_lines_are_told_apart_in_a_long_log():
    lines = ["user Ana Roe logged in\n", "user [PERSON] logged in\n"]
    rng = random.Random(2)
    choices = [rng.randrange(2) for _ in range(3000)]
    ranges = removed_ranges(lines[0] * len(choices), "".join(lines[c] for c in choices))
    starts = [number * len(lines[0]) + 5 for number, choice in enumerate(choices) if choice]
    assert ranges == [(start, start + 7) for start in starts]


@pytest.mark.parametrize("unit", ["a ", "a b ", "山", "-", "[A"])
def test_endless_repetition_hides_nothing_after_it(unit):
    # At this length a quadratic alignment would run for many minutes.
    assert removed(unit * 20_000 + " Hirsch", unit * 19_000 + " ") == ["Hirsch"]


@pytest.fixture(scope="module")
def synth():
    gold = json.loads(shared("presidio-synth/gold.json").read_bytes())
    lines = shared("presidio-synth/analyzer.jsonl").read_bytes().splitlines()
    return [
        (
            record["full_text"],
            [(span["start_position"], span["end_position"]) for span in record["spans"]],
            json.loads(line)["spans"],
        )
        for record, line in zip(gold, lines, strict=True)
    ]


def points_below_the_offsets(documents, replace):
    known, aligned = [], []
    for text, gold, spans in documents:
        known += masked(text, gold, [(span["start"], span["end"]) for span in spans])
        aligned += masked(text, gold, removed_ranges(text, redact(text, spans, replace)))
    return 100 * (sum(known) - sum(aligned)) / len(known)


@pytest.mark.parametrize("style", MASKS)
def test_masks_give_the_masked_recall_of_the_offsets(synth, style):
    assert abs(points_below_the_offsets(synth, MASKS[style])) <= 1


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_stand_ins_give_a_little_less_and_never_more(synth, seed):
    assert 0 <= points_below_the_offsets(synth, stand_ins(seed)) <= 2


@pytest.mark.parametrize("style", ["label", "nothing"])
def test_one_long_document_aligns_as_well_as_its_sentences(synth, style):
    text, gold, spans = "", [], []
    for sentence, its_gold, its_spans in synth:
        shift = len(text)
        gold += [(start + shift, end + shift) for start, end in its_gold]
        spans += [{**s, "start": s["start"] + shift, "end": s["end"] + shift} for s in its_spans]
        text += sentence + "\n"
    assert 0 <= points_below_the_offsets([(text, gold, spans)], MASKS[style]) <= 1


def test_a_long_text_with_only_deletions_keeps_every_copy_that_may_be_left():
    words = [f"w{number}" for number in range(20_000)]
    found = align([*words, *words, "gone"], words)
    assert found.possible == set(range(2 * len(words)))
