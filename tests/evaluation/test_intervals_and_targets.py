import pytest
from scipy.stats import binomtest
from support import document, run, write_jsonl

import leakbound


def corpus(*documents):
    """From the (found, spans) of each document."""
    gold, predictions = [], []
    for number, (found, spans) in enumerate(documents):
        marks = [(2 * at, 2 * at + 1, "PERSON") for at in range(spans)]
        gold.append(document(number, "x " * spans + f"{number:03}", *marks, template_id=number % 2))
        predictions.append(document(number, None, *marks[:found]))
    return gold, predictions


def recall(*documents, **options):
    return leakbound.evaluate(*corpus(*documents), **options).overall.recall


@pytest.mark.parametrize(
    ("interval", "method"),
    [("guarded", "exact"), ("clopper-pearson", "exact"), ("wilson", "wilson")],
)
@pytest.mark.parametrize("hits", [0, 7, 20])
def test_single_span_documents_give_the_textbook_interval(interval, method, hits):
    figure = recall(*[(1, 1)] * hits, *[(0, 1)] * (20 - hits), interval=interval, confidence=0.9)
    assert (figure.low, figure.high) == pytest.approx(
        binomtest(hits, 20).proportion_ci(0.9, method)
    )


def test_the_bootstrap_resamples_whole_documents_and_follows_its_seed():
    documents = [(10, 10)] * 50 + [(0, 10)] * 50 + [(3, 7), (2, 9)]
    figure = recall(*documents, interval="bootstrap")
    assert (figure.low, figure.high) == pytest.approx((0.40, 0.595), abs=0.015)
    assert figure == recall(*documents, interval="bootstrap")
    assert figure != recall(*documents, interval="bootstrap", seed=1)


def test_one_huge_document_widens_the_interval_and_earns_a_notice():
    assert recall(*[(5, 5)] * 200).low == pytest.approx(0.982, abs=5e-4)
    result = leakbound.evaluate(*corpus(*[(5, 5)] * 200, (500, 500)))
    assert result.overall.recall.low == pytest.approx(0.658, abs=5e-4)
    assert any("over a tenth" in notice for notice in result.notices)


@pytest.mark.parametrize(("misses", "noticed"), [(9, False), (10, True)])
def test_one_document_with_most_of_ten_misses_earns_a_notice(misses, noticed):
    notices = leakbound.evaluate(*corpus(*[(10, 10)] * 50, (10 - misses, 10))).notices
    assert any("half of the misses" in notice for notice in notices) == noticed


def test_a_template_field_earns_a_notice_until_it_is_the_cluster():
    documents = corpus(*[(1, 1)] * 40)
    assert any("--cluster template_id" in one for one in leakbound.evaluate(*documents).notices)
    clustered = leakbound.evaluate(*documents, cluster="template_id")
    assert not any("--cluster" in notice for notice in clustered.notices)
    assert clustered.overall.recall.low == pytest.approx(0.025**0.5)


def test_a_zero_total_is_null_and_no_pass():
    result = leakbound.evaluate(*corpus((0, 0)), floor={"recall": 0.0})
    assert (result.overall.recall.value, result.overall.f1.value) == (None, None)
    assert result.verdict == "insufficient"
    assert "n/a" in str(result)


def test_f_bounds_are_f_of_the_bounds():
    overall = leakbound.evaluate(*corpus(*[(3, 4)] * 9), beta=2).overall
    p, r = overall.precision.low, overall.recall.low
    assert overall.f1.low == pytest.approx(2 * p * r / (p + r))
    assert overall.f_beta.value == pytest.approx(5 * 0.75 / (4 + 0.75))


def test_macro_weighs_each_gold_label_equally():
    gold = [document(0, "a b c d", (0, 1, "A"), (2, 3, "A"), (4, 5, "A"), (6, 7, "B"))]
    macro = leakbound.evaluate(gold, [document(0, None, (6, 7, "B"), (0, 1, "C"))]).macro
    assert (macro.recall.value, macro.f1.value, macro.precision.labels) == (0.5, 0.5, 1)


@pytest.mark.parametrize(
    ("documents", "targets", "status"),
    [
        ([(2, 2)] * 36, ["--floor", "recall=0.9"], 0),
        ([(2, 2)] * 35, ["--floor", "recall=0.9"], 3),
        ([(1, 2)] * 36, ["--floor", "recall=0.9"], 1),
        ([(1, 2)] * 36, ["--floor", "precision=0.99", "--floor", "recall=0.9"], 1),
        ([(2, 2)] * 36, ["--ceiling", "over_masking=0.1"], 0),
        ([(2, 2)] * 36, ["--ceiling", "false_alarm_rate=0.1"], 3),
    ],
)
def test_the_verdict_is_the_exit_status(tmp_path, documents, targets, status):
    files = map(write_jsonl, (tmp_path / "g.jsonl", tmp_path / "p.jsonl"), corpus(*documents))
    assert run("evaluate", *files, *targets).status == status


@pytest.mark.parametrize(("floor", "needed"), [(0.9, 36), (0.99, 368), (1.0, None)])
def test_an_insufficient_verdict_says_how_many_documents_would_settle_it(floor, needed):
    (target,) = leakbound.evaluate(*corpus(*[(3, 3)] * 5), floor={"recall": floor}).targets
    assert target.documents_needed == target.labels["PERSON"].documents_needed == needed
