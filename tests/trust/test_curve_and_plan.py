import numpy as np
import pytest
from support import document, run, shared, write_jsonl

import leakbound
from leakbound.stats.intervals import bounds
from leakbound.stats.sequences import anytime_confidence
from leakbound.stats.sums import Sums

TEXT = "ab " * 40


def corpus(hits, totals, **fields):
    """Gold and predictions in which each document has that many spans found, of that many."""

    def spans(number):
        return [(3 * at, 3 * at + 2, "PERSON" if at % 2 == 0 else "CITY") for at in range(number)]

    metas = [{name: one[n % len(one)] for name, one in fields.items()} for n in range(len(hits))]
    gold = [document(n, f"{TEXT}{n:04}", *spans(m), **metas[n]) for n, m in enumerate(totals)]
    return gold, [document(n, None, *spans(k)) for n, k in enumerate(hits)]


def lumpy(size, seed=0):
    rng = np.random.default_rng(seed)
    totals = rng.poisson(4, size)
    return rng.binomial(totals, rng.beta(3.8, 0.2, size)), totals


@pytest.mark.parametrize("metric", ["recall", "f1", "over_masking", "false_alarm_rate"])
@pytest.mark.parametrize("options", [{}, {"cluster": "ward", "weight": "w"}])
def test_a_curve_ends_at_the_figure_that_evaluate_gives(metric, options):
    gold, found = corpus(*lumpy(90), ward=range(31), w=[1, 4])
    for one in found[::7]:
        one["spans"].append({"start": 90, "end": 95, "label": "CITY"})
    last = leakbound.curve(gold, found, metric=metric, **options).points[-1]
    figure = leakbound.evaluate(gold, found, **options).overall[metric]
    assert (last.documents, last.hits, last.total) == (90, figure.hits, figure.total)
    assert (last.value, last.low, last.high) == pytest.approx(
        (figure.value, figure.low, figure.high)
    )


def test_a_curve_can_follow_one_label_in_one_slice():
    gold, found = corpus(*lumpy(90), domain=["legal", "chat", "chat"])
    curve = leakbound.curve(
        gold, found, where={"domain": "chat", "label": "city", "shape": "letters"}
    )
    chat, _ = leakbound.evaluate(gold, found, by="domain").slices
    figure = chat.labels["CITY"].recall
    assert (curve.documents, curve.where["label"]) == (60, "CITY")
    assert (curve.points[-1].hits, curve.points[-1].low) == (figure.hits, pytest.approx(figure.low))


def test_the_seed_fixes_the_order_and_never_the_verdict():
    gold, found = corpus(*lumpy(300))
    curves = [leakbound.curve(gold, found, floor={"recall": 0.88}, seed=s) for s in (0, 0, 1, 2)]
    assert curves[0].points == curves[1].points != curves[2].points
    assert {one.verdict for one in curves} == {"pass"}


def test_an_ordinary_bound_that_has_just_crossed_is_not_yet_a_pass():
    early, late = (
        leakbound.curve(*corpus([1] * size, [1] * size), floor={"recall": 0.9})
        for size in (40, 120)
    )
    assert (early.crosses_at, early.verdict, early.settled_at) == (36, "insufficient", None)
    assert (late.crosses_at, late.verdict) == (36, "pass")
    assert 36 < late.settled_at < 120
    assert (early.levelled_off, late.levelled_off) == (True, True)


def test_a_flat_line_over_five_documents_has_not_levelled_off():
    assert not leakbound.curve(*corpus([1] * 5, [1] * 5)).levelled_off


def test_a_crossing_counts_only_if_the_bound_stays_there():
    gold, found = corpus(*lumpy(400, seed=3))
    curve = leakbound.curve(gold, found, floor={"recall": 0.91})
    assert all(one.low >= 0.91 for one in curve.points if one.documents >= curve.crosses_at)
    assert curve.crosses_at in [one.documents for one in curve.points]


def test_stopping_at_the_first_pass_fools_the_ordinary_bound_but_not_the_anytime_one():
    rng = np.random.default_rng(0)
    m = 1.0 + rng.poisson(4, (400, 1000))
    k = m * (rng.random(m.shape) < 0.9)
    looks = np.arange(9, 1000, 10)
    sums = Sums(*(np.cumsum(term, axis=1)[:, looks] for term in (k, m, k * k, k * m, m * m)))
    ordinary, anytime = (
        (bounds(sums, "guarded", level).low > 0.9).any(axis=1).mean()
        for level in (0.95, anytime_confidence(looks + 1.0, 0.95))
    )
    assert anytime <= 0.025 < 0.08 < ordinary


def test_the_curve_command_draws_saves_and_exits_with_its_verdict(tmp_path):
    files = shared("meddocan/test"), shared("meddocan/crf.jsonl")
    shown = run("curve", *files, "--floor", "recall=0.9", "-o", tmp_path / "curve.json")
    assert shown.status == 0
    assert "5,278/5,661" in shown.out
    assert "***" in shown.out
    assert max(map(len, shown.out.splitlines())) <= 80
    assert repr(leakbound.load(tmp_path / "curve.json")) == shown.out.rstrip()
    assert run("curve", *files, "--floor", "recall=0.99").status == 1


def test_a_curve_over_nothing_is_insufficient():
    curve = leakbound.curve(*corpus([0, 0], [0, 0]), floor={"recall": 0.5})
    assert curve.verdict == "insufficient"
    assert "not measured" in repr(curve)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--where", "domian=chat"], 'Did you mean "domain"'),
        (["--where", "domain=chap"], 'Did you mean "chat"'),
        (["--where", "label=PERSN"], 'Did you mean "PERSON"'),
        (["--where", "chat"], "FIELD=VALUE"),
        (["--metric", "recal"], 'Did you mean "recall"'),
        (["--floor", "recall=0.9,precision=0.9"], "several metrics"),
        (["--interval", "bootstrap"], "guarded"),
    ],
)
def test_a_curve_refuses_what_it_cannot_follow(tmp_path, flags, said):
    gold, found = corpus([1, 2], [2, 2], domain=["chat"])
    done = run(
        "curve", write_jsonl(tmp_path / "g", gold), write_jsonl(tmp_path / "p", found), *flags
    )
    assert done.status == 2
    assert said in done.err


def test_a_flawless_detector_needs_36_documents_for_nine_tenths():
    assert leakbound.plan(floor={"recall": 0.9}, assume=1).documents_needed == 36
    assert leakbound.plan(ceiling={"false_alarm_rate": 0.01}, assume=0).documents_needed == 368


@pytest.mark.parametrize("power", [0.8, 0.95])
@pytest.mark.parametrize(("recall", "spans"), [(0.95, 6), (0.97, 0.2), (1, 0.1)])
def test_a_plan_comes_true_at_its_power(recall, spans, power):
    planned = leakbound.plan(
        floor={"recall": 0.9}, assume=recall, spans_per_document=spans, power=power
    )
    rng = np.random.default_rng(0)
    m = rng.poisson(spans, (1500, planned.documents_needed))
    chance = 1 if recall == 1 else rng.beta(4 * recall, 4 * (1 - recall), m.shape)
    passed = (bounds(Sums.of(1.0 * rng.binomial(m, chance), 1.0 * m)).low >= 0.9).mean()
    assert power - 0.02 <= passed <= 1 - (1 - power) / 4


@pytest.mark.parametrize("metric", ["recall", "f1", "document_recall"])
@pytest.mark.parametrize("options", [{}, {"cluster": "ward", "weight": "w"}])
def test_a_plan_from_a_pilot_agrees_with_the_verdict(metric, options):
    pilot = corpus(*lumpy(60), ward=range(25), w=[1, 3])
    floor = {metric: leakbound.evaluate(*pilot, **options).overall[metric].value - 0.02}
    (target,) = leakbound.evaluate(*pilot, floor=floor, **options).targets
    plan = leakbound.plan(*pilot, floor=floor, **options)
    assert plan.pilot.verdict == target.verdict == "insufficient"
    assert plan.documents_needed == target.documents_needed > 60
    assert plan.if_worse.value < plan.pilot.estimate.value


def test_a_plan_for_a_label_agrees_with_that_labels_verdict():
    pilot = corpus(*lumpy(60))
    (target,) = leakbound.evaluate(*pilot, floor={"recall": 0.88}).targets
    plan = leakbound.plan(*pilot, floor={"recall": 0.88}, where={"label": "CITY"})
    assert plan.documents_needed == target.labels["CITY"].documents_needed > 60


def test_no_number_of_documents_certifies_a_detector_that_misses_the_target(tmp_path):
    done = run("plan", "--floor", "recall=0.9", "--assume", 0.85, "-o", tmp_path / "plan.json")
    assert "must improve" in " ".join(done.out.split())
    assert leakbound.load(tmp_path / "plan.json").documents_needed is None


@pytest.mark.parametrize(
    "flags",
    [
        "--assume 0.95",
        "--floor recall=0.9",
        "--floor recall=0.9 --assume 95",
        "--floor recall=0.9 --assume nan",
        "--floor recall=0.9 --assume 0.95 --power 80",
        "--floor recall=0.9 --assume 0.95 --correlation 0.5",
        "--floor recall=0.9 --assume 0.95 --cluster patient",
        "--floor document_recall=0.9 --assume 0.95 --spans-per-document 5",
    ],
)
def test_a_plan_refuses_figures_that_it_would_misread_or_ignore(flags):
    assert run("plan", *flags.split()).status == 2


@pytest.mark.parametrize("command", ["curve", "plan"])
def test_a_label_or_slice_is_chosen_as_for_errors(command, tmp_path):
    gold, found = corpus(*lumpy(20), domain=["legal", None])
    files = write_jsonl(tmp_path / "g.jsonl", gold), write_jsonl(tmp_path / "p.jsonl", found)

    def chosen(*flags):
        return run(command, *files, "--floor", "recall=0.5", "--json", *flags)

    assert chosen("--label", "city").json == chosen("--where", "label=CITY").json
    assert chosen("--where", "domain=(none)").json["where"] == {"domain": "(none)"}
    assert "--where FIELD=VALUE" in chosen("--by", "domain").err
    assert chosen("--label", "CITY,PERSON").status == 2
