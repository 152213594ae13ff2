import math
import random
from statistics import StatisticsError, correlation

import naive
import pytest
from support import CANARY, document, run, shared, write_jsonl

import leakbound
from leakbound import Span


def hit_sets(record, found, row):
    """By metric, the very things that one detector hits in one document."""
    text, gold, predicted = record["text"], naive.triples(record), naive.triples(found)
    ours = [span for span in gold if row in (None, span[2])]
    hidden = naive.characters(predicted)
    graphemes = [frozenset(range(*m.span())) for m in naive.regex.finditer(r"\X", text)]
    in_row = [span for span in predicted if row is None or naive.COMPATIBLE[span[2]] == {row}]
    counts = naive.count(text, gold, predicted, row=row)
    return {
        "recall": {g for g in ours if any(naive.matches(g, p) for p in predicted)},
        "masked_recall": {g for g in ours if naive.is_masked(text, g, hidden)},
        "grapheme_recall": {g for g in graphemes if g & naive.characters(ours) and g <= hidden},
        "over_masking": {
            at for at in naive.characters(in_row) - naive.characters(gold) if not text[at].isspace()
        },
        **{m: set(range(counts[m][0])) for m in ("document_recall", "false_alarm_rate")},
    }, counts


def paired_interval(units):
    total = sum(m for *_, m in units)
    gain, loss = (sum(unit[at] for unit in units) / total for at in (0, 1))
    (g_low, g_high), (l_low, l_high) = (
        naive.guarded([(u[at], u[2]) for u in units]) for at in (0, 1)
    )
    try:
        residuals = [g - gain * m for g, _, m in units], [x - loss * m for _, x, m in units]
        rho = min(correlation(*residuals), 0)
    except StatisticsError:
        rho = 0

    def reach(a, b):
        return math.sqrt(a * a + b * b - 2 * rho * a * b)

    low = gain - loss - reach(gain - g_low, l_high - loss)
    return max(low, -1), min(gain - loss + reach(g_high - gain, loss - l_low), 1)


@pytest.mark.parametrize("cluster", [None, "patient"])
@pytest.mark.parametrize("seed", range(4))
def test_gains_losses_and_intervals_agree_with_the_reference(seed, cluster, monkeypatch):
    monkeypatch.setattr("leakbound.formats.corpus.batches._BATCH_CHARACTERS", 200)
    gold, _ = naive.random_corpus(seed, size=40)
    old, new = (naive.random_predictions(random.Random(seed + n), gold) for n in (100, 200))
    result = leakbound.compare(gold, old, new, cluster=cluster)
    for row in (None, *naive.GOLD_LABELS):
        units = {}
        for record, a, b in zip(gold, old, new, strict=True):
            (before, counts), (after, _) = hit_sets(record, a, row), hit_sets(record, b, row)
            for metric in before:
                own = units.setdefault(metric, {}).setdefault(
                    record["meta"].get(cluster, record["id"]), [0, 0, 0]
                )
                own[0] += len(after[metric] - before[metric])
                own[1] += len(before[metric] - after[metric])
                own[2] += counts[metric][1]
        for metric, by_unit in units.items():
            change, rows = (
                (result.labels[row] if row else result.overall)[metric],
                [*by_unit.values()],
            )
            assert (change.gained, change.lost) == tuple(sum(u[at] for u in rows) for at in (0, 1))
            bounds = change.difference.low, change.difference.high
            assert bounds == pytest.approx(paired_interval(rows)), (row, metric)


def test_each_side_is_what_evaluate_gives_in_every_slice():
    gold, old = naive.random_corpus(1, size=40)
    new = naive.random_predictions(random.Random(5), gold)
    result = leakbound.compare(gold, old, new, by="domain,shape", beta=2)
    slices = {str(one.where): one for one in result.slices}
    for side, predictions in (("baseline", old), ("candidate", new)):
        for alone in leakbound.evaluate(gold, predictions, by="domain,shape", beta=2).slices:
            paired = slices[str(alone.where)]
            rows = [(alone.overall, paired.overall)]
            rows += [(row, paired.labels[name]) for name, row in alone.labels.items()]
            for own, both in rows:
                assert dict(own.items()) == {m: getattr(change, side) for m, change in both.items()}


def names(size):
    return [document(n, f"{CANARY} and more", (0, 11, "PERSON")) for n in range(size)]


def finding(size, found, end=11):
    return [document(n, None, *[(0, end, "PERSON")] * (n < found)) for n in range(size)]


def test_identical_outputs_on_few_documents_give_wide_intervals():
    result = leakbound.compare(names(5), finding(5, 5), finding(5, 5))
    for metric in ("recall", "precision", "f1"):
        change = result.overall[metric]
        assert change.difference.low < -0.4 < 0.4 < change.difference.high
        assert change.verdict == "not distinguishable"
    assert any("same hash" in notice for notice in result.notices)


def test_holm_holds_back_a_row_whose_own_interval_leaves_out_zero():
    slight = leakbound.compare(names(200), finding(200, 200), finding(200, 193)).overall["recall"]
    assert slight.difference.high < 0
    assert slight.verdict == "not distinguishable"
    clear = leakbound.compare(names(200), finding(200, 200), finding(200, 160))
    assert [clear.overall[metric].verdict for metric in ("recall", "f1")] == ["worse", "worse"]
    assert str(clear).index("regressions") < str(clear).index("\noverall")


def test_less_over_masking_is_better():
    result = leakbound.compare(names(50), finding(50, 50, end=20), finding(50, 50))
    assert result.overall["over_masking"].verdict == "better"


def test_a_winner_that_changes_with_the_match_mode_gets_a_notice():
    result = leakbound.compare(names(20), {"tight": finding(20, 15)}, {"long": finding(20, 20, 15)})
    assert any("long has the higher F1 under overlap, tight under" in n for n in result.notices)


def test_seeds_show_as_a_range_and_the_result_loads_again(tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", names(20))
    base, *seeds = (write_jsonl(tmp_path / f"{n}.jsonl", finding(20, n)) for n in (10, 14, 16, 19))
    done = run(
        "compare", gold, base, f"tuned={','.join(map(str, seeds))}", "-o", tmp_path / "r.json"
    )
    assert "tuned, range of 3 seeds" in done.out
    stored = leakbound.load(tmp_path / "r.json")
    assert (
        stored.seed_ranges["tuned"]["recall"].min,
        stored.seed_ranges["tuned"]["recall"].max,
    ) == (0.7, 0.95)
    assert len(stored.contrasts) == 3
    assert CANARY not in done.out + done.err + (tmp_path / "r.json").read_text()


def noisy(text):
    return [Span(0, 11, "PERSON", 0.9), Span(12, 15, "PERSON", 0.4)]


def tuned(text):
    return [Span(0, 11, "PERSON", 0.9)]


def test_a_model_gets_no_credit_for_what_a_filter_already_gives():
    def long_only(text, spans):
        return [span for span in spans if span.end - span.start > 3]

    result = leakbound.compare(names(60), {"base": noisy}, {"tuned": tuned}, filter=long_only)
    verdicts = {(c.baseline, c.candidate): c.overall["precision"].verdict for c in result.contrasts}
    assert verdicts == {
        ("base", "tuned"): "better",
        ("base", "base+filter"): "better",
        ("tuned", "tuned+filter"): "not distinguishable",
        ("base+filter", "tuned+filter"): "not distinguishable",
    }
    assert "in turns" in str(result)
    assert result.runs[0].inputs["cost"]["latency_median_ms"] > 0


def test_the_same_artifact_at_two_thresholds_is_called_unfair():
    runs = [leakbound.detect(names(5), noisy, threshold=least) for least in (0.1, 0.5)]
    said = " ".join(leakbound.compare(names(5), *runs).notices)
    assert "threshold (0.1 against 0.5)" in said
    assert "same hash" in said


def test_one_system_alone_is_an_error():
    with pytest.raises(leakbound.InputError, match="nothing to compare"):
        leakbound.compare(names(2), finding(2, 2))


def test_the_larger_crf_is_better_on_meddocan():
    files = (shared(f"meddocan/{name}") for name in ("test", "crf-small.jsonl", "crf.jsonl"))
    recall = run("compare", *files, "--json").json["overall"]["recall"]
    assert (recall["gained"], recall["lost"], recall["verdict"]) == (191, 29, "better")
    assert recall["candidate"]["hits"] - recall["baseline"]["hits"] == 191 - 29


def test_int8_is_within_a_point_of_fp32_overall_but_not_for_every_label():
    files = (
        shared(f"presidio-synth/{n}") for n in ("gold.json", "bert-fp32.jsonl", "bert-int8.jsonl")
    )
    result = leakbound.compare(*files)
    assert -0.01 < result.overall["recall"].difference.low < 0
    assert result.labels["ORGANIZATION"]["recall"].difference.low < -0.05
