"""Offsets that count something else are converted on request, named otherwise, never shifted."""

import random
import unicodedata

import pytest
import regex
from format_samples import found, refusal, save

import leakbound

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NAMES = ["Ana Roe", "Bo", "Cy Lind"]
# For each way of counting: what stands before the names, and how long it makes a prefix.
COUNTINGS = {
    "utf16": ("😀😀 ", lambda s: len(s.encode("utf-16-le")) // 2),
    "bytes": ("Köln 王 ", lambda s: len(s.encode())),
    "graphemes": ("🇸🇪👩‍👩‍👧 ", lambda s: len(regex.findall(r"\X", s))),
    "lf": ("To:\r\n\r\n", lambda s: len(s.replace("\r\n", "\n"))),
    "crlf": ("To:\n\n", lambda s: len(s.replace("\n", "\r\n"))),
    "no-bom": ("\ufeffTo ", lambda s: len(s) - 1),
    "bom": ("To ", lambda s: len(s) + 1),
    "stripped": ("   To ", lambda s: len(s.lstrip())),
    "nfc": ("Cafe\u0301 Ko\u0308ln ", lambda s: len(unicodedata.normalize("NFC", s))),
    "nfd": ("Café lǖ ", lambda s: len(unicodedata.normalize("NFD", s))),
    "inclusive": ("To ", len),
}


def case(counting, surfaces=False):
    opening, size = COUNTINGS[counting]
    text = opening + " wrote to ".join(NAMES) + " about it, yesterday."
    true = [(text.index(name), text.index(name) + len(name), "NAME") for name in NAMES]
    given = [
        {"start": size(text[:a]), "end": size(text[:b]) - (counting == "inclusive"), "label": name}
        | ({"text": text[a:b]} if surfaces else {})
        for a, b, name in true
    ]
    return text, true, given


@pytest.mark.parametrize("counting", COUNTINGS)
def test_the_option_converts_gold_and_predictions(counting):
    text, true, given = case(counting, surfaces=True)
    assert found(leakbound.read([{"text": text, "spans": given}], offsets=counting)) == [true]
    gold, predictions = [{"text": text, "spans": true}], [{"spans": case(counting)[2]}]
    result = leakbound.evaluate(gold, predictions, match="exact", predictions_offsets=counting)
    assert result.overall.recall.hits == 3
    assert f"predictions_offsets={counting}" in result.signature


@pytest.mark.parametrize("counting", COUNTINGS)
def test_surfaces_that_do_not_match_name_the_option_that_mends_them(counting):
    text, _, given = case(counting, surfaces=True)
    message = refusal(leakbound.evaluate, [{"text": text, "spans": given}], [{"spans": []}])
    assert message.endswith(f'add gold_offsets="{counting}".')
    assert "\n" not in message


@pytest.mark.parametrize("counting", COUNTINGS)
def test_offsets_without_surfaces_that_fit_better_another_way_get_a_notice(counting):
    text, true, given = case(counting)
    for side, pair in (("predictions", (true, given)), ("gold", (given, true))):
        gold, predictions = [{"text": text, "spans": pair[0]}], [{"spans": pair[1]}]
        result = leakbound.evaluate(gold, predictions, match="exact")
        assert result.overall.recall.hits == 0
        assert any(f"add --{side}-offsets {counting}." in notice for notice in result.notices)


def test_right_offsets_get_no_such_notice():
    text, true, _ = case("utf16")
    result = leakbound.evaluate([{"text": text, "spans": true}], [{"spans": [*true, (9, 12, "X")]}])
    assert not any("-offsets" in notice for notice in result.notices)


def test_inspect_notices_offsets_that_cut_words():
    text, _, given = case("utf16")
    (notice,) = leakbound.inspect([{"text": text, "spans": given}]).notices
    assert "add --offsets utf16." in notice


@pytest.mark.parametrize("unit", ["utf16", "bytes", "graphemes"])
def test_conversion_agrees_with_encoding_the_prefix(unit):
    rng, size = random.Random(unit), COUNTINGS[unit][1]
    for _ in range(30):
        pieces = rng.choices(["a", " ", "é", "e\u0301", "王", "😀", "🇸🇪", "\r\n", "👩‍👧"], k=8)
        first, last = sorted(rng.sample(range(9), 2))
        before, through = "".join(pieces[:first]), "".join(pieces[:last])
        record = {"text": "".join(pieces), "spans": [[size(before), size(through) - 1, "X"]]}
        documents = leakbound.read([record], offsets=f"{unit},inclusive")
        assert found(documents) == [[(len(before), len(through), "X")]]


def test_an_offset_inside_a_character_is_an_error():
    record = {"text": "😀 Ana", "spans": [[1, 6, "X"]]}
    assert "span 1-6 is outside" in refusal(leakbound.read, [record], offsets="utf16")


def test_contradictory_or_unknown_words_are_refused():
    record = {"text": "Ana", "spans": []}
    assert "both utf16 and bytes" in refusal(leakbound.read, [record], offsets="bytes,utf16")
    assert 'mean "bytes"' in refusal(leakbound.read, [record], offsets="byte")


def test_a_reply_for_the_stripped_text_needs_the_option_and_then_lands():
    gold = [{"text": "  Hi Ana\n", "spans": [[5, 8, "NAME"]]}]
    entity = {"text": "Ana", "label": "NAME", "start": 3, "end": 6}
    reply = [{"text": "Hi Ana", "model_name": "m", "entities": [entity]}]
    assert 'add predictions_offsets="stripped"' in refusal(leakbound.evaluate, gold, reply)
    result = leakbound.evaluate(gold, reply, match="exact", predictions_offsets="stripped")
    assert result.overall.recall.hits == 1


def test_doccano_must_be_told_its_unit_only_where_that_matters():
    assert found(leakbound.read([{"text": "é Ana", "label": [[2, 5, "N"]]}])) == [[(2, 5, "N")]]
    message = refusal(leakbound.read, [{"text": "😀 Ana x", "label": [[3, 6, "N"]]}])
    assert 'offsets="utf16"' in message


def test_in_brat_a_bom_and_a_cr_are_characters_and_fragments_are_spans(tmp_path):
    files = {"a.txt": "\ufeffTo:\r\nAna and Bo Roe", "a.ann": "\ufeffT1\tN 6 9;17 20\tAna Roe\r\n"}
    assert found(leakbound.read(save(tmp_path / "b", files))) == [[(6, 9, "N"), (17, 20, "N")]]
    files["a.ann"] = "T1\tN 5 8\tAna\n"
    assert "a.ann:1: " in refusal(leakbound.read, save(tmp_path / "b", files))
