"""Floors, costs, prevalence, bare counts and the file of thresholds, as a user meets them."""

import json

import pytest
from support import CANARY, document, run, write_jsonl

import leakbound

TEXT = f"Ana Lima {CANARY}"
# 100 documents with a name and a city, and 100 clean ones, ten of which raise a false alarm.
GOLD = [
    document(f"p{n}", TEXT.replace("Ana", f"{n:03}"), (0, 3, "PERSON"), (4, 8, "CITY"))
    for n in range(100)
]
GOLD += [document(f"c{n}", TEXT.replace("Ana", str(n + 100))) for n in range(100)]
FOUND = [
    document(f"p{n}", None, (0, 3, "PER", 0.9 if n > 1 else 0.2), (4, 8, "CITY", (0.4, 0.6)[n % 2]))
    for n in range(100)
]
FOUND += [document(f"c{n}", None, *[(0, 3, "PER", 0.3)] * (n < 10)) for n in range(100)]


@pytest.fixture
def files(tmp_path):
    return write_jsonl(tmp_path / "gold.jsonl", GOLD), write_jsonl(tmp_path / "found.jsonl", FOUND)


@pytest.mark.parametrize(
    ("floor", "options", "status", "threshold", "reason"),
    [
        ("recall=0.9", [], 0, 0.4, None),
        ("recall=0.6,document_recall=0.9", [], 0, 0.4, None),
        ("recall=0.6", [], 0, 0.6, None),
        ("recall=0.99", [], 3, None, "not shown to reach"),
        ("recall=0.9", ["--threshold", "0.7"], 1, None, "is below"),
    ],
)
def test_a_floor_gives_a_threshold_or_the_reason(files, floor, options, status, threshold, reason):
    done = run("threshold", *files, "--floor", floor, "--json", *options)
    assert (done.status, done.json["threshold"]) == (status, threshold)
    assert reason in done.json["reason"] if reason else done.json["reason"] is None
    assert bool(done.json["documents_needed"]) == (status == 3)


def test_a_stored_sweep_loads_as_it_was_and_holds_no_text_or_ids(files, tmp_path):
    flags = "--floor recall=0.9 --miss-cost 5 --false-alarm-cost 1 --prevalence 0.01 --all-labels"
    done = run("threshold", *files, *flags.split(), "-o", tmp_path / "sweep.json")
    stored = (tmp_path / "sweep.json").read_text()
    assert CANARY not in stored + done.out + done.err
    assert '"p1"' not in stored
    assert max(map(len, done.out.splitlines())) <= 80
    loaded = leakbound.load(tmp_path / "sweep.json")
    assert loaded.to_dict() == json.loads(stored)
    assert repr(loaded).startswith("The highest threshold certified for recall >= 0.9 is 0.4.")
    assert set(loaded.to_frame()["label"]) == {None, "CITY", "PERSON"}


def test_costs_are_per_thousand_documents():
    sweep = leakbound.threshold(GOLD, FOUND, miss_cost=2, false_alarm_cost=1)
    expected = {0.2: 10, 0.3: 14, 0.4: 4, 0.6: 104, 0.9: 204}
    assert {p.threshold: p.cost.value for p in sweep.curve} == {
        t: 5 * c for t, c in expected.items()
    }
    costs = sweep.costs
    assert (costs.cheapest_threshold, costs.masking_nothing.value) == (0.4, 2000)
    assert costs.masking_everything.value == pytest.approx(5 * (100 * 11 + 100 * 18) / 3.5)
    assert 0 < costs.cheapest.low < costs.cheapest.value < costs.cheapest.high
    dear = leakbound.threshold(GOLD, FOUND, miss_cost=197, false_alarm_cost=0.05).costs
    assert dear.cheapest_threshold == 0.2
    assert dear.cheapest.high > 197, "no miss in 100 documents does not rule one out"


def test_a_miss_can_be_a_leaking_document():
    stakes = {"miss_cost": 1, "false_alarm_cost": 0, "miss_metric": "document_recall"}
    assert leakbound.threshold(GOLD, FOUND, **stakes).at(0.6).cost.value == 5 * 51


def test_prevalence_carries_rates_and_costs_over_to_other_traffic():
    sweep = leakbound.threshold(GOLD, FOUND, prevalence=0.01, threshold=0.3, population_size=10_000)
    found = sweep.traffic
    counts = found.true_positives, found.false_positives, found.misses, found.leaking
    assert [one.value for one in counts] == [100, 990, 0, 2]
    assert found.precision.low < found.precision.value == 100 / 1090 < found.precision.high
    stakes = {"miss_cost": 2, "false_alarm_cost": 1, "prevalence": 0.01}
    cost = leakbound.threshold(GOLD, FOUND, **stakes).at(0.3).cost
    assert cost.value == pytest.approx(10 * 0.02 * 2 + 990 * 0.1)


def test_predictions_without_scores_have_costs_but_no_sweep():
    with pytest.raises(leakbound.InputError, match="no prediction has a score"):
        leakbound.threshold(GOLD, GOLD)
    assert leakbound.threshold(GOLD, GOLD, prevalence=0.1).traffic.precision.value == 1


def test_prevalence_needs_documents_without_pii():
    with pytest.raises(leakbound.InputError, match="Add documents without PII"):
        leakbound.threshold(GOLD[:100], FOUND[:100], prevalence=0.1)


def test_a_gold_without_spans_certifies_nothing():
    sweep = leakbound.threshold(GOLD[100:], FOUND[100:], floor={"recall": 0})
    assert (sweep.verdict, sweep.threshold) == ("insufficient", None)
    assert "no gold spans" in " ".join(repr(sweep).split())


def test_a_test_that_is_right_both_ways_still_has_a_low_precision_when_pii_is_rare():
    flags = ["--recall", 0.998, "--false-alarm-rate", 0.002, "--prevalence", 0.005]
    found = run("threshold", *flags, "--json").json["traffic"]
    names = "true_positives", "false_positives", "misses"
    assert [found[name]["value"] for name in names] == [4990, 1990, 10]
    assert "71.5%" in run("threshold", *flags).out


def test_bare_counts_give_recall_precision_and_cost(tmp_path):
    flags = ["--found", 999, "--missed", 1, "--false-alarms", 500]
    shown = run("threshold", *flags, "-o", tmp_path / "rates.json").out
    assert "99.9%" in shown
    assert "66.6%" in shown
    assert leakbound.load(tmp_path / "rates.json").recall.low == pytest.approx(0.994441, abs=1e-6)
    stakes = {"miss_cost": 197, "false_alarm_cost": 0.05, "negatives": 9000}
    rates = leakbound.threshold(found=999, missed=1, false_alarms=500, **stakes)
    assert (rates.total_cost, rates.cost.value) == pytest.approx((222, 22.2))
    assert (rates.masking_nothing, rates.masking_everything) == pytest.approx((19_700, 45))


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("", "Give GOLD and PREDICTIONS"),
        ("--found 1 --missed 2", "--false-alarms"),
        ("--found -1 --missed 2 --false-alarms 0", "whole number"),
        ("--found 0 --missed 0 --false-alarms 3", "no recall"),
        ("--found 1 --missed 2 --false-alarms 3 --prevalence 0.1", "--negatives"),
        ("--found 1 --missed 2 --false-alarms 3 --negatives 2", "at least --false-alarms"),
        ("--found 1 --missed 2 --false-alarms 3 --floor recall=0.5", "--floor would do nothing"),
        ("--recall 99.8 --false-alarm-rate 0.2 --prevalence 0.1", "0.998"),
        ("--recall 0.9 --false-alarm-rate 0.2", "--prevalence"),
        ("FILES --found 3", "--found would do nothing"),
        ("FILES --floor precision=0.5", "cannot be certified for precision"),
        ("FILES --floor grapheme_recall=0.5", "--threshold T --floor grapheme_recall=VALUE"),
        ("FILES --floor over_masking=0.1", "--threshold T --ceiling over_masking=VALUE"),
        ("FILES --floor recal=0.5", 'mean "recall"'),
        ("FILES --by domain", "evaluate --threshold T --by"),
        ("FILES --floor recall=85", "0.9"),
        ("FILES --miss-cost 3", "go together"),
        ("FILES --miss-cost nan --false-alarm-cost 1", "a cost must be"),
        ("FILES --prevalence 5", "0.005"),
        ("FILES --interval bootstrap", "guarded"),
        ("FILES --save-thresholds t.json", "needs a floor"),
    ],
)
def test_bad_flags_are_refused_with_a_remedy(files, flags, said):
    words = [part for word in flags.split() for part in (files if word == "FILES" else [word])]
    refused = run("threshold", *words)
    assert (refused.status, refused.out) == (2, "")
    assert said in refused.err


@pytest.fixture
def saved(files, tmp_path):
    run("threshold", *files, "--floor", "recall=0.9", "--save-thresholds", tmp_path / "t.json")
    return tmp_path / "t.json"


def test_evaluate_applies_each_label_s_own_threshold(files, saved):
    assert json.loads(saved.read_text())["labels"] == {"CITY": 0.4, "PER": 0.9}
    overall = run("evaluate", *files, "--threshold", saved, "--json").json["overall"]
    assert (overall["recall"]["hits"], overall["precision"]["total"]) == (198, 198)


def test_detect_applies_them_too_and_keeps_labels_that_they_do_not_name(saved):
    spans = [(0, 1, "per", 0.8), (1, 2, "PER", 0.9), (2, 3, "CITY", 0.5), (3, 4, "IBAN", 0.1)]
    detection = leakbound.detect([TEXT], lambda text: spans, threshold=saved)
    assert [span.start for span in detection[0].spans] == [1, 2, 3]
    assert detection.identity["threshold"] == {"CITY": 0.4, "PER": 0.9}
    gold = [document("0", TEXT, (0, 3, "PERSON"))]
    result = leakbound.evaluate(gold, lambda text: spans, threshold=saved)
    assert result.overall.precision.total == 3
    assert any("does not name IBAN" in notice for notice in result.notices)


def test_the_signature_follows_the_file_s_content_and_not_its_path(saved, tmp_path):
    def signature(threshold):
        return leakbound.evaluate(GOLD, FOUND, threshold=threshold).signature

    before, copy = signature(saved), tmp_path / "copy.json"
    copy.write_text(saved.read_text().replace("\n", "\r\n"), encoding="utf-16")
    assert before == signature(str(copy)) == signature({"PER": 0.9, "CITY": 0.4})
    saved.write_text(saved.read_text().replace('"CITY": 0.4', '"CITY": 0.5'))
    assert signature(saved) != before


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("{", "not one JSON object"),
        ('{"PER": 0.5}', "not a file of thresholds"),
        ('{"kind": "threshold", "format_version": 1}', "--save-thresholds"),
        ('{"kind": "thresholds", "format_version": 2}', "Upgrade"),
        ('{"kind": "thresholds", "format_version": 1, "labels": {}}', "no label"),
        ('{"kind": "thresholds", "format_version": 1, "labels": {"A": NaN}}', "finite"),
        ('{"kind": "thresholds", "format_version": 1, "labels": {"A": 1, "A": 0}}', "twice"),
    ],
)
def test_a_damaged_file_of_thresholds_is_refused(files, tmp_path, content, said):
    (tmp_path / "t.json").write_text(content)
    refused = run("evaluate", *files, "--threshold", tmp_path / "t.json")
    assert refused.status == 2
    assert said in refused.err
