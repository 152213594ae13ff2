"""Offsets that count tokens which no record lists, and pages of a reply from no known service."""

import pytest
from support import document, run, write_jsonl

import leakbound
from leakbound import InputError

NOTES = [
    ("Yesterday Maria Garcia travelled from Boston alone", [(1, 3), (5, 6)]),
    ("Please telephone doctor Peter Novak before Thursday", [(3, 5)]),
    ("Nobody answered when Anna called the Denver office", [(3, 4), (6, 7)]),
]


def in_characters(text, start, end):
    words = text.split()
    return len(" ".join([*words[:start], ""])), len(" ".join(words[:end]))


BY_TOKEN = [
    document(n, text, *((*one, "NAME") for one in spans)) for n, (text, spans) in enumerate(NOTES)
]
GOLD = [
    document(n, text, *((*in_characters(text, *one), "NAME") for one in spans))
    for n, (text, spans) in enumerate(NOTES)
]


def test_a_gold_that_counts_unlisted_tokens_is_refused_and_each_remedy_works(tmp_path):
    done = run("inspect", write_jsonl(tmp_path / "gold.jsonl", BY_TOKEN))
    assert "seem to count tokens" in " ".join(done.out.split())
    assert "No faults" not in done.out
    with pytest.raises(InputError, match="seem to count tokens"):
        leakbound.evaluate(BY_TOKEN, GOLD)
    listed = [one | {"tokens": one["text"].split()} for one in BY_TOKEN]
    assert leakbound.evaluate(listed, GOLD, match="exact").overall.recall.hits == 5
    assert leakbound.evaluate(BY_TOKEN, GOLD, gold_offsets="codepoints").documents == 3


def test_predictions_that_count_unlisted_tokens_get_a_notice():
    found = [{"id": one["id"], "spans": one["spans"]} for one in BY_TOKEN]
    assert any("seem to count tokens" in one for one in leakbound.evaluate(GOLD, found).notices)


@pytest.mark.parametrize(
    "more",
    [{"has_more": True}, {"next_page_token": "x"}, {"pagination": {"nextCursor": "x"}}],
)
def test_one_page_of_a_reply_is_not_the_whole_reply(more):
    for shape in (
        lambda one: {"id": one["id"], "spans": one["spans"], **more},
        lambda one: {"id": one["id"], "response": {"entities": one["spans"], **more}},
    ):
        with pytest.raises(InputError, match="points to a next page"):
            leakbound.evaluate(GOLD, list(map(shape, GOLD)))
    with pytest.raises((InputError, leakbound.DetectorError), match="points to a next page"):
        leakbound.evaluate(GOLD, lambda text: {"entities": [], **more})
    result = leakbound.evaluate([{"documents": GOLD, **more}], GOLD)
    assert any("points to a next page" in one for one in result.notices)


def test_a_last_page_and_a_field_copied_from_the_gold_are_whole():
    last = [one | {"has_more": False, "next_page_token": None} for one in GOLD]
    assert leakbound.evaluate(GOLD, last).overall.recall.hits == 5
    own = [one | {"has_more": True} for one in GOLD]
    assert leakbound.evaluate(own, list(own)).overall.recall.hits == 5
