"""Values without offsets, and entities with several mentions."""

import random

import pytest
from format_samples import found, refusal
from support import CANARY

import leakbound
from leakbound import Document, Span

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def placed(text, *values):
    return found(leakbound.read([{"text": text, "spans": [["X", one] for one in values]}]))[0]


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("Ana met Ana", ["Ana"], [(0, 3), (8, 11)]),
        ("Ana met Ana", ["Ana", "Ana"], [(0, 3), (8, 11)]),
        ("Anatomy by Ana", ["Ana"], [(11, 14)]),
        ("ref4417x", ["4417"], [(3, 7)]),
        ("Ana Roe and Ana", ["Ana", "Ana Roe"], [(0, 7), (12, 15)]),
        ("Ana Roe", ["Ana", "Ana Roe"], [(0, 3), (0, 7)]),
        ("王禾说王禾", ["王禾"], [(0, 2), (3, 5)]),
        ("电话555和 555", ["555"], [(2, 5), (7, 10)]),
    ],
)
def test_a_value_is_every_occurrence_not_inside_a_word_or_a_longer_value(text, values, expected):
    assert [span[:2] for span in placed(text, *values)] == expected


@pytest.mark.parametrize(
    "spans",
    [
        [("NAME", "Ana")],
        [["NAME", "Ana", 0.5]],
        [{"label": "NAME", "text": "Ana"}],
        [{"type": "NAME", "value": "Ana"}],
        {"NAME": ["Ana"], "PHONE": []},
        {"NAME": "Ana"},
    ],
)
def test_values_come_in_several_shapes(spans):
    assert found(leakbound.read([{"text": "Hi Ana", "spans": spans}])) == [[(3, 6, "NAME")]]


def test_a_gold_value_that_is_not_in_the_text_is_an_error():
    gold = [{"text": "Hi Ana", "spans": [["NAME", "Ana"], ["NAME", CANARY]]}]
    assert 'value 2 of document "0" is not in its text' in refusal(leakbound.evaluate, gold, gold)


def test_a_value_before_its_label_is_refused_and_not_shown_as_a_label():
    gold = [{"text": CANARY, "spans": []}]
    assert "before its label" in refusal(leakbound.evaluate, gold, [{"spans": [[CANARY, "NAME"]]}])


@pytest.mark.parametrize(
    "options",
    [{}, {"match": "exact"}, {"match": "iou"}, {"ignore_labels": True}, {"by": "span_length"}],
)
def test_each_predicted_value_that_is_absent_is_a_false_positive_that_masks_nothing(options):
    gold = [
        {"text": "Ana met Bo", "spans": [[0, 3, "NAME"], [8, 10, "NAME"]]},
        {"text": "", "spans": []},
    ]
    absent = [["NAME", "Cy"], ["NAME", CANARY], ["NAME", "Cy"]]
    predictions = [{"spans": [["NAME", "Bo"], *absent]}, {"spans": absent[:1]}]
    result = leakbound.evaluate(gold, predictions, **options)
    overall = result.overall
    assert (overall.precision.hits, overall.precision.total) == (1, 4)
    assert (overall.recall.hits, overall.masked_recall.hits, overall.over_masking.hits) == (1, 1, 0)
    assert overall.false_alarm_rate.hits == 1
    assert any("3 values that the text does not hold" in notice for notice in result.notices)
    assert CANARY not in result.to_json()


def test_an_absent_value_stays_a_false_positive_after_a_filter():
    gold = [{"text": "Ana met Bo", "spans": [[0, 3, "NAME"]]}]
    predictions = [{"spans": [["NAME", "Ana"], ["CITY", "Bonn"]]}]
    result = leakbound.evaluate(gold, predictions, filter=lambda text, spans: spans)
    assert (result.overall.precision.hits, result.labels["CITY"].precision.total) == (1, 1)


def mention(start, end, entity, kind, label="PERSON"):
    return {
        "start_offset": start,
        "end_offset": end,
        "entity_type": label,
        "entity_id": entity,
        "identifier_type": kind,
    }


MENTIONS = [
    mention(0, 7, "e1", "DIRECT"),
    mention(13, 16, "e1", "QUASI"),
    mention(20, 24, "e2", "QUASI", "LOC"),
    mention(26, 32, "e3", "NO_MASK", "LOC"),
]
TAB = [
    {
        "doc_id": "d",
        "text": "Ana Roe, or, Ana in Oslo, Norway",
        "annotations": {"a": {"entity_mentions": MENTIONS}},
    }
]


def entities(predictions, **options):
    figure = leakbound.evaluate(TAB, {"d": predictions}, **options).overall.entity_recall
    return figure.hits, figure.total


def test_an_entity_is_safe_only_when_every_mention_is_masked():
    assert entities([[0, 7], [20, 24]]) == (1, 2)
    assert entities([[0, 7], [13, 16], [20, 24]]) == (2, 2)


def test_the_first_mention_decides_whether_an_entity_is_direct():
    assert entities([[0, 7], [20, 24]], entity_rule="direct") == (0, 1)
    assert entities([[0, 7], [20, 24]], entity_rule="quasi") == (1, 1)


def test_a_span_that_needs_no_masking_is_ordinary_text():
    overall = leakbound.evaluate(TAB, {"d": [[26, 32]]}).overall
    assert (overall.recall.total, overall.over_masking.hits) == (3, 6)


def test_links_survive_reading_into_documents():
    assert leakbound.evaluate(leakbound.read(TAB), {"d": []}).overall.entity_recall.total == 2


def test_entity_recall_is_absent_unless_measured_and_then_takes_a_floor():
    gold = [{"text": "Ana, ANA, Bo", "spans": [[0, 3, "N"], [5, 8, "N"], [10, 12, "N"]]}]
    plain = leakbound.evaluate(gold, gold)
    assert "entity_recall" not in plain.to_json() + repr(plain)
    floor = {"entity_recall": 0.9}
    assert 'entity_rule="value"' in refusal(leakbound.evaluate, gold, gold, floor=floor)
    assert "identifier_type" in refusal(leakbound.evaluate, gold, gold, entity_rule="direct")
    linked = leakbound.evaluate(gold, gold, entity_rule="value", floor=floor)
    assert linked.verdict == "insufficient"
    assert "2/2 entities fully masked" in repr(linked)


def test_a_comparison_counts_the_entities_gained_and_lost():
    systems = ([{"id": "d", "spans": [span]}] for span in ([0, 16], [20, 24]))
    change = leakbound.compare(TAB, *systems).contrasts[0].overall["entity_recall"]
    assert (change.gained, change.lost) == (1, 1)


@pytest.mark.parametrize("seed", range(5))
def test_entity_recall_equals_a_naive_count_overall_by_label_and_by_slice(seed):
    rng, gold, predictions, expected = random.Random(seed), [], [], {}
    for number in range(20):
        starts = rng.sample(range(0, 40, 4), rng.randrange(8))
        spans = [Span(at, at + 3, rng.choice("AB"), None, rng.choice("xyz")) for at in starts]
        hidden = [span for span in spans if rng.random() < 0.7]
        gold.append(Document(str(number), "abc " * 10, spans, {"half": number % 2}))
        predictions.append(Document(str(number), None, hidden))
        for entity in {span.entity_id for span in spans}:
            own = [span for span in spans if span.entity_id == entity]
            for key in {"all", str(number % 2), *(span.label for span in own)}:
                expected.setdefault(key, []).append(all(span in hidden for span in own))
    result = leakbound.evaluate(gold, predictions, by="half")
    rows = {"all": result.overall, **result.labels}
    rows |= {one.where["half"]: one.overall for one in result.slices}
    counted = {key: (row.entity_recall.hits, row.entity_recall.total) for key, row in rows.items()}
    assert counted == {key: (sum(safe), len(safe)) for key, safe in expected.items()}
