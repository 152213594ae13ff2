"""Text that nobody annotated is left out of every count, in every analysis and every copy."""

import naive
import pytest
from support import document, write_jsonl

import leakbound
from leakbound.compat.schemes import compare_schemes

RULES = [
    {},
    {"match": "iou", "iou": 0.5, "threshold": 0.5},
    {"ignore_labels": True},
    {"ignore_labels": True, "match": "exact", "only": ["PERSON"]},
    {"only": ["CITY", "PERSON"], "cluster": "patient"},
]
TEXT = "Ana Roe rang. Then Bo Lind (bo@example.org) and Ana Roe left. Cy Ash came."
PARTLY_READ = document("a", TEXT, (0, 7, "PERSON"), (62, 68, "PERSON")) | {"unread": [(14, 62)]}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("leakbound.formats.corpus.batches._BATCH_CHARACTERS", 150)


def corpus(seed, size=25):
    gold, predictions = naive.random_corpus(seed, size)
    return naive.with_unread(gold, seed), predictions


def assert_agrees(overall, labels, gold, predictions, **options):
    rows = {None: overall} | {row: labels[row] for row in options.get("only", naive.GOLD_LABELS)}
    for row, metrics in rows.items():
        for metric, pairs in naive.per_unit(gold, predictions, row=row, **options).items():
            figure, totals = metrics[metric], tuple(map(sum, zip(*pairs, strict=True)))
            assert (figure.hits, figure.total) == totals, (row, metric)
            assert (figure.low, figure.high) == pytest.approx(naive.guarded(pairs)), (row, metric)


@pytest.mark.parametrize("options", RULES, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_counts_and_bounds_agree_with_the_reference(seed, options):
    gold, predictions = corpus(seed)
    result = leakbound.evaluate(gold, predictions, **options)
    assert_agrees(result.overall, result.labels, gold, predictions, **options)
    assert any("left out of every count" in notice for notice in result.notices)


def test_slices_agree_with_the_reference():
    gold, predictions = corpus(5, size=40)
    for one in leakbound.evaluate(gold, predictions, by="domain,span_length").slices:
        part = [record for record in gold if record["meta"]["domain"] == one.where["domain"]]
        least, most = map(int, one.where["span_length"].split("-"))

        def keep(text, span, least=least, most=most):
            return least <= span[1] - span[0] <= most

        assert_agrees(one.overall, one.labels, part, predictions, keep=keep)


@pytest.mark.parametrize("options", [{}, {"ignore_labels": True}], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_a_sweep_and_a_list_of_errors_count_as_evaluate_does(seed, options):
    gold, predictions = corpus(seed)
    sweep = leakbound.threshold(gold, predictions, **options)
    for at, point in enumerate(sweep.curve):
        result = leakbound.evaluate(gold, predictions, threshold=point.threshold, **options)
        for metric in (
            "recall",
            "precision",
            "over_masking",
            "document_recall",
            "false_alarm_rate",
        ):
            assert getattr(point, metric).value == pytest.approx(result.overall[metric].value)
            assert getattr(point, metric).low == pytest.approx(result.overall[metric].low)
        assert sweep.labels["CITY"][at].over_masking.hits == result.labels["CITY"].over_masking.hits
    overall = leakbound.evaluate(gold, predictions, **options).overall
    counts = leakbound.errors(gold, predictions, **options).counts.values()
    assert (
        sum(one.predictions for one in counts) == overall.precision.total - overall.precision.hits
    )
    assert sum(one.leaks for one in counts) == overall.recall.total - overall.masked_recall.hits


@pytest.mark.parametrize("seed", range(3))
def test_gains_and_losses_count_only_read_text(seed):
    gold, first = corpus(seed)
    second = naive.random_predictions(naive.random.Random(seed), gold)
    by_id = [{one["id"]: one["spans"] for one in side} for side in (first, second)]
    both = [{"id": name, "spans": spans + by_id[1][name]} for name, spans in by_id[0].items()]
    old, new, either = (
        sum(k for k, _ in naive.per_unit(gold, side)["over_masking"])
        for side in (first, second, both)
    )
    change = leakbound.compare(gold, first, second).overall["over_masking"]
    assert (change.gained, change.lost) == (either - old, either - new)


def test_one_mask_that_starts_in_unread_text_still_shows_as_over_masking():
    overall = leakbound.evaluate([PARTLY_READ], [document("a", None, (20, 74, "X"))]).overall
    assert (overall.precision.total, overall.masked_recall.hits) == (0, 1)
    assert (overall.over_masking.hits, overall.over_masking.total) == (5, 10)


def test_an_entity_with_possible_mentions_in_unread_text_is_not_measured():
    found = [document("a", None, (0, 7, "PERSON"), (62, 68, "PERSON"))]
    floor = {"entity_recall": 0.01, "document_recall": 0.01}
    result = leakbound.evaluate([PARTLY_READ], found, entity_rule="value", floor=floor)
    assert [target.verdict for target in result.targets] == ["insufficient"] * 2
    assert result.overall.entity_recall.value is result.overall.document_recall.value is None


def test_the_audit_suspects_nothing_in_unread_text_and_compares_what_both_read():
    whole = document("a", TEXT, (0, 7, "PERSON"), (19, 26, "PERSON"), (62, 68, "PERSON"))
    audit = leakbound.audit([PARTLY_READ], second_annotation=[whole])
    assert not any(audit.suspect_gold.counts.values())
    figures = audit.checks["agreement"].figures
    assert (figures["f1_exact"], figures["kappa"]) == (1, 1)
    suspects = leakbound.audit([whole]).suspect_gold.counts
    assert suspects["bare_value"] == suspects["unlabelled_email"] == 1


def test_other_schemes_leave_out_unread_tokens():
    found = [document("a", None, (0, 7, "PERSON"), (19, 26, "PERSON"), (8, 18, "PERSON"))]
    schemes = compare_schemes([PARTLY_READ], found).schemes
    assert schemes["semeval_strict"].precision.total == 2
    assert schemes["presidio_tokens"].precision.total == 4  # Ana, Roe, rang and the full stop


def test_json_lines_read_and_sample_keep_unread_text(tmp_path):
    gold, predictions = corpus(1)
    expected = leakbound.evaluate(gold, predictions).overall
    leakbound.convert(gold, tmp_path / "copy.jsonl")
    leakbound.sample(gold, len(gold), output=tmp_path / "drawn.jsonl")
    for copy in (tmp_path / "copy.jsonl", leakbound.read(tmp_path / "copy.jsonl")):
        assert leakbound.evaluate(copy, predictions).overall == expected
    drawn = leakbound.evaluate(tmp_path / "drawn.jsonl", predictions).overall
    assert drawn.over_masking.total == expected.over_masking.total


@pytest.mark.parametrize("to", ["conll", "brat", "label-studio"])
def test_a_format_that_cannot_mark_unread_text_gets_none_of_it(tmp_path, to):
    source = write_jsonl(tmp_path / "gold.jsonl", [PARTLY_READ])
    output = tmp_path / {"conll": "out.conll", "brat": "out", "label-studio": "out.json"}[to]
    notices = leakbound.convert(source, output, to=to).notices
    assert any("cannot mark text as not annotated" in notice for notice in notices)
    copies = leakbound.read(output)
    assert not any("Lind" in one.text for one in copies)
    values = [one.text[span.start : span.end] for one in copies for span in one.spans]
    assert values == ["Ana Roe", "Cy Ash"]
