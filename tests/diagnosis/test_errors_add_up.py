"""Errors and the confusion matrix add up to the score, and agree with a naive classification."""

import random
import unicodedata
from collections import Counter

import naive
import pytest

import leakbound

RULES = [
    {},
    {"match": "exact"},
    {"match": "iou", "iou": 0.5},
    {"threshold": 0.5},
    {"ignore_labels": True},
    {"ignore_labels": True, "match": "exact", "only": ["PERSON"]},
    {"ignore_labels": True, "match": "iou", "iou": 0.6},
    {"only": ["CITY", "PERSON"]},
    {"only": ["CITY"], "match": "exact"},
]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("leakbound.formats.corpus.batches._BATCH_CHARACTERS", 250)


def misses(figure):
    return figure.total - figure.hits


def assert_adds_up(errors, metrics):
    gold = [one for one in errors if one.side == "gold"]
    listed = (
        sum(one.leaks for one in errors),
        sum(not one.matched for one in gold),
        len(errors) - len(gold),
    )
    assert listed == tuple(misses(metrics[m]) for m in ("masked_recall", "recall", "precision"))
    assert sum(one.matched for one in gold) == misses(metrics.boundary_agreement)
    columns = ("leaks", "unmatched", "predictions")
    assert listed == tuple(sum(getattr(n, c) for n in errors.counts.values()) for c in columns)
    assert (errors.gold_spans, errors.predictions) == (
        metrics.recall.total,
        metrics.precision.total,
    )
    for groups in errors.causes.traits.values():
        assert sum(group.leaks.hits for group in groups) == listed[0]
        assert sum(group.leaks.total for group in groups) == errors.gold_spans


@pytest.mark.parametrize("options", RULES, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_errors_add_up_to_the_score_overall_and_in_each_row(seed, options):
    gold, predictions = naive.random_corpus(seed)
    result = leakbound.evaluate(gold, predictions, **options)
    errors = leakbound.errors(gold, predictions, **options)
    assert errors == result.errors()
    assert errors.confusion == result.confusion
    assert_adds_up(errors, result.overall)
    for label, row in result.labels.items():
        assert_adds_up(result.errors(label=[label]), row)


@pytest.mark.parametrize("options", [{}, {"match": "exact", "only": ["CITY"]}], ids=str)
def test_errors_of_a_slice_add_up_to_its_score(options):
    gold, predictions = naive.random_corpus(4, size=40)
    result = leakbound.evaluate(gold, predictions, by=[["domain", "shape"], ["label"]], **options)
    for one in result.slices:
        assert_adds_up(result.errors(where=one.where), one.overall)


@pytest.mark.parametrize("options", RULES, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_each_row_of_the_confusion_matrix_adds_up_to_its_score(seed, options):
    result = leakbound.evaluate(*naive.random_corpus(seed), **options)
    found = result.confusion
    for label, row in result.labels.items():
        assert found.spurious[label] + found.misplaced[label] == misses(row.precision)
    for label, cells in found.cells.items():
        recall = result.labels[label].recall
        assert cells.get(label, 0) == recall.hits
        assert (
            sum(cells.values()) + found.wrong_boundary[label] + found.missed[label] == recall.total
        )


def overlapping(span, others):
    return [other for other in others if span[0] < other[1] and other[0] < span[1]]


def exposed(text, span, hidden):
    whole = range(span[0], span[1])
    ink = [at for at in whole if unicodedata.category(text[at])[0] in "LNM"] or whole
    if not hidden & set(ink):
        return "all"
    ends = ink[0] not in hidden, ink[-1] not in hidden
    return {(0, 0): "middle", (1, 0): "start", (0, 1): "end", (1, 1): "both_ends"}[ends]


def expected_errors(record, predicted, **rules):
    text, gold, hidden = record["text"], naive.triples(record), naive.characters(predicted)
    for span in gold:
        if not overlapping(span, predicted):
            yield "gold", span, "missed", "all"
        elif not naive.is_masked(text, span, hidden):
            yield "gold", span, "partly_masked", exposed(text, span, hidden)
        elif not any(naive.matches(span, other) for other in predicted):
            yield "gold", span, "wrong_label", None
        elif not any(naive.matches(span, other, "exact") for other in predicted):
            yield "gold", span, "wrong_boundary", None
    for span in predicted:
        if not overlapping(span, gold):
            yield "prediction", span, "false_alarm", None
        elif not any(naive.matches(other, span) for other in gold):
            yield "prediction", span, "wrong_label", None
        elif not any(naive.matches(other, span, **rules) for other in gold):
            yield "prediction", span, "wrong_boundary", None


@pytest.mark.parametrize("rules", RULES[:3], ids=str)
@pytest.mark.parametrize("seed", range(8))
def test_each_error_has_the_kind_that_the_rules_give_it(seed, rules):
    gold, predictions = naive.random_corpus(seed)
    by_id = {record["id"]: naive.triples(record) for record in predictions}
    expected = Counter(
        (one["id"], *error)
        for one in gold
        for error in expected_errors(one, by_id[one["id"]], **rules)
    )
    errors = leakbound.errors(gold, predictions, **rules)
    listed = ((e.document, e.side, (e.start, e.end, e.label), e.kind, e.exposed) for e in errors)
    assert Counter(listed) == expected
    for one in errors:
        assert (one.other_label is None) == (one.kind in ("missed", "false_alarm"))
        if one.other_label is not None:
            assert overlapping((one.start, one.end), [(one.other_start, one.other_end)])


@pytest.mark.parametrize("seed", range(4))
def test_a_baseline_leaves_only_what_it_had_and_is_now_lost(seed):
    gold, baseline = naive.random_corpus(seed)
    candidate = naive.random_predictions(random.Random(seed + 100), gold)

    def failing(predictions):
        errors = [one for one in leakbound.errors(gold, predictions) if one.side == "gold"]
        return {
            (how, e.document, e.start, e.end, e.label)
            for e in errors
            for how, bad in (("leaks", e.leaks), ("unmatched", not e.matched))
            if bad
        }

    expected = {key[1:] for key in failing(candidate) - failing(baseline)}
    lost = leakbound.errors(gold, candidate, baseline=baseline)
    assert expected
    assert sorted((e.document, e.start, e.end, e.label) for e in lost) == sorted(expected)
    assert not leakbound.errors(gold, candidate, baseline=candidate).errors


def test_errors_of_a_judged_evaluation_use_the_answers_that_were_counted():
    rng, asked = random.Random(0), []

    def fickle(text, gold, predicted):
        asked.append(gold)
        return rng.random() < 0.5

    result = leakbound.evaluate(*naive.random_corpus(2), judge=fickle)
    questions = len(asked)
    assert_adds_up(result.errors(), result.overall)
    assert 0 < questions == len(asked)
