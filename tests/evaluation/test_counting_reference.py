"""Every count and bound agrees with a naive reference on awkward random documents."""

import random
import unicodedata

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
    {"only": ["CITY", "PERSON"]},
    {"cluster": "patient"},
]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("leakbound.formats.corpus.batches._BATCH_CHARACTERS", 150)


def assert_agrees(overall, labels, gold, predictions, **options):
    rows = {None: overall} | {row: labels[row] for row in options.get("only", naive.GOLD_LABELS)}
    for row, metrics in rows.items():
        for metric, pairs in naive.per_unit(gold, predictions, row=row, **options).items():
            figure = metrics[metric]
            assert (figure.hits, figure.total) == tuple(map(sum, zip(*pairs, strict=True)))
            assert (figure.low, figure.high) == pytest.approx(naive.guarded(pairs)), (row, metric)


@pytest.mark.parametrize("options", RULES, ids=str)
@pytest.mark.parametrize("seed", range(6))
def test_counts_and_bounds_agree_with_the_reference(seed, options):
    gold, predictions = naive.random_corpus(seed)
    result = leakbound.evaluate(gold, predictions, **options)
    assert_agrees(result.overall, result.labels, gold, predictions, **options)


def shape(text, span):
    kinds = {unicodedata.category(c)[0] for c in text[span[0] : span[1]]} & {"L", "N"}
    return {"": "none", "L": "letters", "N": "digits", "LN": "mixed"}["".join(sorted(kinds))]


@pytest.mark.parametrize("options", [{}, {"cluster": "patient"}, {"only": ["CITY"]}], ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_slices_agree_with_the_reference(seed, options):
    gold, predictions = naive.random_corpus(seed, size=40)
    result = leakbound.evaluate(gold, predictions, by=[["domain"], ["domain", "shape"]], **options)
    assert len(result.slices) > 10
    for one in result.slices:
        part = [record for record in gold if record["meta"]["domain"] == one.where["domain"]]

        def keep(text, span, where=one.where):
            return where.get("shape") in (None, shape(text, span))

        assert_agrees(one.overall, one.labels, part, predictions, keep=keep, **options)


@pytest.mark.parametrize("interval", ["guarded", "bootstrap"])
def test_the_order_of_spans_and_documents_never_matters(interval):
    gold, predictions = naive.random_corpus(7)
    before = leakbound.evaluate(gold, predictions, interval=interval, by="domain").to_dict()
    rng = random.Random(0)
    for records in (gold, predictions):
        rng.shuffle(records)
        for record in records:
            rng.shuffle(record["spans"])
    after = leakbound.evaluate(gold, predictions, interval=interval, by="domain").to_dict()
    assert before | {"inputs": None} == after | {"inputs": None}


def test_a_corpus_too_large_to_keep_is_read_again_for_the_same_result(monkeypatch, tmp_path):
    from support import write_jsonl

    gold, predictions = naive.random_corpus(3)
    path = write_jsonl(tmp_path / "gold.jsonl", gold)
    kept = leakbound.evaluate(path, predictions, by="script")
    monkeypatch.setattr("leakbound.formats.corpus.gold._KEPT_CHARACTERS", 0)
    assert leakbound.evaluate(path, predictions, by="script") == kept
