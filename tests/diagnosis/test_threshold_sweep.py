"""A sweep agrees with `evaluate` at every threshold, and certifies as it says it does."""

import random

import naive
import numpy as np
import pytest
from support import document, shared

import leakbound
from leakbound.stats.steps import highest_passing

RULES = [
    {},
    {"match": "exact"},
    {"match": "iou", "iou": 0.5},
    {"ignore_labels": True},
    {"ignore_labels": True, "match": "exact", "only": ["PERSON"]},
    {"only": ["CITY", "PERSON"]},
    {"cluster": "patient", "confidence": 0.8},
    {"weight": "weight", "cluster": "patient"},
    {"threshold": 0.35, "interval": "wilson"},
]
METRICS = ("recall", "masked_recall", "precision", "over_masking")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("leakbound.formats.corpus.batches._BATCH_CHARACTERS", 250)


def scored_corpus(seed, size=25):
    gold, predictions = naive.random_corpus(seed, size)
    rng = random.Random(seed)
    for record in gold:
        record["meta"]["weight"] = rng.choice([1, 2.5, 7])
    for span in (span for record in predictions for span in record["spans"]):
        span["score"] = rng.choice([None, 0.0, 0.2, 0.4, 0.6, 0.8, 1.0])
    return gold, predictions


def figures(row, metrics):
    parts = ("value", "low", "high", "hits", "total")
    return {(m, part): getattr(getattr(row, m), part) for m in metrics for part in parts}


@pytest.mark.parametrize("options", RULES, ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_every_point_is_what_evaluate_gives_at_that_threshold(seed, options):
    gold, predictions = scored_corpus(seed)
    sweep = leakbound.threshold(gold, predictions, **options)
    assert len(sweep.curve) >= 5
    for at, point in enumerate(sweep.curve):
        result = leakbound.evaluate(gold, predictions, **options | {"threshold": point.threshold})
        overall = (*METRICS, "f1", "document_recall", "false_alarm_rate")
        assert figures(point, overall) == pytest.approx(figures(result.overall, overall))
        assert list(sweep.labels) == list(result.labels)
        for label, row in result.labels.items():
            assert figures(sweep.labels[label][at], METRICS) == pytest.approx(figures(row, METRICS))


def test_deeply_piled_predictions_agree_too():
    rng, text = random.Random(0), "ab 1-" * 80

    def spans(number):
        ends = (sorted(rng.sample(range(len(text)), 2)) for _ in range(number))
        return [(a, min(b, a + rng.choice([3, 300])), "PERSON", rng.randrange(20)) for a, b in ends]

    gold, predictions = [document("d", text, *spans(8))], [document("d", None, *spans(60))]
    for point in leakbound.threshold(gold, predictions).curve:
        result = leakbound.evaluate(gold, predictions, threshold=point.threshold)
        assert figures(point, METRICS) == pytest.approx(figures(result.overall, METRICS))


@pytest.mark.parametrize("metric", ["recall", "masked_recall", "document_recall"])
@pytest.mark.parametrize("seed", range(3))
def test_the_threshold_is_the_last_to_pass_before_the_first_that_does_not(seed, metric):
    gold, predictions = scored_corpus(seed, size=60)
    curve = leakbound.threshold(gold, predictions).curve
    lows = [getattr(point, metric).low for point in curve]
    for floor in lows:
        first_short = next((at for at, low in enumerate(lows) if low < floor), len(lows))
        expected = curve[first_short - 1].threshold if first_short else None
        assert leakbound.threshold(gold, predictions, floor={metric: floor}).threshold == expected


@pytest.mark.parametrize("size", [1, 2, 50, 123_457])
def test_a_pass_beyond_a_failure_certifies_nothing(size):
    last = size * 2 // 3
    thresholds = np.arange(size, dtype=float)
    assert highest_passing(thresholds, lambda t: (t <= last) | (t > last + size / 10 + 1)) == last
    assert highest_passing(thresholds, lambda t: t > 0) is None


@pytest.mark.parametrize("options", [{}, {"ignore_labels": True}, {"match": "exact"}], ids=str)
@pytest.mark.parametrize("metric", ["recall", "masked_recall"])
@pytest.mark.parametrize("seed", range(3))
def test_saved_thresholds_keep_at_least_what_was_certified_for_each_label(seed, metric, options):
    gold, predictions = scored_corpus(seed, size=150)
    sweep = leakbound.threshold(gold, predictions, floor={metric: 0.02}, **options)
    result = leakbound.evaluate(gold, predictions, threshold=sweep.label_thresholds, **options)
    assert any(one.threshold for one in sweep.label_choices.values())
    for label, choice in sweep.label_choices.items():
        assert result.labels[label][metric].hits >= choice.figures[metric].hits


def test_a_label_is_not_certified_on_the_strength_of_another_label_s_masking():
    spans = (0, 3, "PERSON"), (4, 8, "CITY")
    gold = [document(f"d{n}", "Ana Lima", *spans) for n in range(60)]
    found = [document(f"d{n}", None, (0, 3, "CITY", 0.5), (4, 8, "CITY", 0.9)) for n in range(60)]
    sweep = leakbound.threshold(gold, found, floor={"masked_recall": 0.9})
    assert (sweep.threshold, sweep.label_thresholds) == (0.5, {"CITY": 0.9})
    assert sweep.label_choices["PERSON"].verdict == "fail"
    assert sweep.label_choices["CITY"].threshold == 0.9


def test_the_certified_threshold_on_a_real_corpus_passes_and_the_next_score_does_not():
    files = shared("meddocan/test"), shared("meddocan/crf.jsonl")
    sweep = leakbound.threshold(*files, floor={"recall": 0.85})
    for threshold, verdict in ((sweep.threshold, "pass"), (sweep.threshold + 1e-9, "insufficient")):
        assert leakbound.evaluate(*files, threshold=threshold, floor=sweep.floor).verdict == verdict
    assert len(sweep.curve) <= 100
    assert sweep.at(sweep.threshold).recall.low >= 0.85


def drawn(chance_of_right, documents=6000):
    rng = random.Random(1)
    scores = [rng.random() for _ in range(documents)]
    gold = [
        document(str(n), "Ana", *[(0, 3, "PERSON")] * (rng.random() < chance_of_right(score)))
        for n, score in enumerate(scores)
    ]
    return gold, [document(str(n), None, (0, 3, "PERSON", s)) for n, s in enumerate(scores)]


@pytest.mark.parametrize(
    ("chance", "documents", "verdict"),
    [
        (lambda score: score, 12_000, "calibrated"),
        (lambda score: score**3, 1000, "overconfident"),
        (lambda score: score**0.3, 1000, "underconfident"),
        (lambda score: 0.5, 1000, "mixed"),
        (lambda score: score, 50, "insufficient"),
    ],
)
def test_calibration_tells_honest_scores_from_others(monkeypatch, chance, documents, verdict):
    monkeypatch.undo()
    found = leakbound.threshold(*drawn(chance, documents)).calibration
    assert found.verdict == verdict
    assert sum(band.precision.total for band in found.bands) == documents
