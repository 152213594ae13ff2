"""`schemes` counts as i2b2 2014, MEDDOCAN, TAB and Presidio's evaluators do."""

import json
import random
import re
from collections import Counter
from itertools import pairwise

import pytest
from support import document, run, shared

from leakbound.compat.presidio.evaluation import SpanEvaluator, TokenEvaluator
from leakbound.compat.presidio.span_to_tag import ScoredSpan, tag_tokens
from leakbound.compat.schemes import compare_schemes
from leakbound.compat.sentences import Sentence

HIPAA = ("PATIENT", "DATE")
LABELS = (*HIPAA, "DOCTOR", "IDNUM")


def counts(row):
    return row.precision.hits, row.precision.total, row.recall.hits, row.recall.total


@pytest.mark.parametrize("gold", ["test", "test-xml"])
@pytest.mark.parametrize("system", ["crf.jsonl", "crf-small.jsonl"])
def test_meddocan_matches_the_official_scorer(gold, system, tmp_path):
    official = json.loads(shared("meddocan/official.json").read_text("utf-8"))["systems"][system]
    files = shared(f"meddocan/{gold}"), shared(f"meddocan/{system}")
    if gold == "test-xml":  # it holds only some of the documents, and must agree with their brat
        for path in files[0].glob("*.xml"):
            for suffix in (".txt", ".ann"):
                brat = shared(f"meddocan/test/{path.stem}{suffix}")
                (tmp_path / brat.name).write_bytes(brat.read_bytes())
        xml, brat = (compare_schemes(one, files[1], extra="ignore") for one in (files[0], tmp_path))
        assert xml.schemes == brat.schemes
        return
    result = run("schemes", *files, "--sentences", official["ner"]["sentences"], "--json").json
    for name in ("ner", "spans_strict", "spans_merged"):
        row, wanted = result["schemes"][f"meddocan_{name}"], official[name]
        hits = wanted["true_positives"]
        assert row["recall"]["hits"] == row["precision"]["hits"] == hits
        assert row["precision"]["total"] == hits + wanted["false_positives"]
        assert row["recall"]["total"] == hits + wanted["false_negatives"]
        assert row["f1"] == pytest.approx(wanted["f1"], abs=1e-12)
    assert result["meddocan_leak"]["value"] == official["ner"]["leak"]


def test_the_leak_score_needs_a_count_of_sentences():
    gold, found = [document("1", "Ann. Bo.", (0, 3, "A"), (5, 7, "A"))], [document("1", None)]
    result = compare_schemes(gold, found)
    assert result.meddocan_leak.value is None
    assert "MEDDOCAN leak: n/a" in repr(result)
    assert "i2b2_hipaa_strict" not in result.schemes
    assert compare_schemes(gold, found, sentences=4).meddocan_leak.value == 0.5
    for wrong in (0, -1, 1.5, "2"):
        with pytest.raises(ValueError, match="whole number above 0"):
            compare_schemes(gold, found, sentences=wrong)


def random_documents(rng):
    def spans(text):
        starts = [rng.randrange(len(text)) for _ in range(rng.randrange(6))]
        ends = [min(len(text), at + rng.choice([1, 2, 3, 4, 9])) for at in starts]
        return {(*pair, rng.choice(LABELS)) for pair in zip(starts, ends, strict=True)}

    for _ in range(rng.randint(1, 4)):
        text = "".join(rng.choices("ab1é山 -", k=rng.randint(1, 16)))
        gold = spans(text) | {(0, 1, "DATE")}
        yield text, gold, spans(text) | {one for one in sorted(gold) if rng.random() < 0.4}


def result_of(documents, **options):
    gold = [document(str(at), text, *sorted(own)) for at, (text, own, _) in enumerate(documents)]
    found = [document(str(at), None, *sorted(own)) for at, (*_, own) in enumerate(documents)]
    return compare_schemes(gold, found, labels="as-is", **options).schemes


def naive_i2b2(text, gold, found, name):
    def units(spans):
        spans = [one for one in spans if "hipaa" not in name or one[2] in HIPAA]
        spans = {(a, b, "" if "binary" in name else label) for a, b, label in spans}
        if "token" not in name:
            return spans
        runs = re.compile("[a-zA-Z0-9]+").finditer
        return {
            (*bounds, label)
            for a, b, label in spans
            for bounds in [one.span() for one in runs(text, a, b)] or [(b, b)]
        }

    def hits(these, others):
        slack = 2 if "relaxed" in name else 0
        return sum(
            any(a[::2] == b[::2] and abs(a[1] - b[1]) <= slack for b in others) for a in these
        )

    gold, found = units(gold), units(found)
    return hits(found, gold), len(found), hits(gold, found), len(gold)


def naive_merged(text, gold, found):
    def joined(spans):
        made = []
        for start, end in sorted(spans):
            if made and not any(map(str.isalnum, text[made[-1][1] : start])):
                start = made.pop()[0]
            made.append((start, end))
        return set(made)

    gold, found = ({one[:2] for one in side} for side in (gold, found))
    hits = (gold & found) | (joined(gold) & joined(found))
    wrong, missed = (
        sum(not any(a <= start and end <= b for a, b in hits) for start, end in side)
        for side in (found, gold)
    )
    return len(hits), len(hits) + wrong, len(hits), len(hits) + missed


def added(rows):
    return tuple(map(sum, zip(*rows, strict=True)))


def test_i2b2_and_merged_spans_agree_with_a_naive_count():
    for seed in range(120):
        documents = list(random_documents(random.Random(seed)))
        rows = result_of(documents)
        names = [name for name in rows if name.startswith("i2b2")]
        assert len(names) == 10
        for name in names:
            assert counts(rows[name]) == added(naive_i2b2(*one, name) for one in documents), seed
        merged = added(naive_merged(*one) for one in documents)
        assert counts(rows["meddocan_spans_merged"]) == merged, seed


def sentence_of(text, gold, found):
    edges = {edge for span in gold for edge in span[:2]}
    tokens = []
    for word in re.finditer(r"[ab1é]+|\S", text):
        cuts = sorted({*word.span(), *(at for at in edges if word.start() < at < word.end())})
        tokens += pairwise(cuts)
    words, starts = [text[a:b] for a, b in tokens], [start for start, _ in tokens]
    tags = (tag_tokens(words, starts, [ScoredSpan(*s) for s in sorted(x)]) for x in (gold, found))
    return Sentence(None, words, starts, *tags)


@pytest.mark.parametrize("skip_words", [[], ["-", "a"]])
def test_presidios_rows_agree_with_its_evaluators(skip_words):
    evaluators = {
        "spans": SpanEvaluator(skip_words=skip_words, iou_threshold=0.5),
        "tokens": TokenEvaluator(skip_words=skip_words, generic_entities=[]),
    }
    for seed in range(60):
        documents = list(random_documents(random.Random(seed)))
        # Of two spans with the same offsets, the order of their labels would decide.
        documents = [
            (text, *({s[:2]: s for s in sorted(side)}.values() for side in sides))
            for text, *sides in documents
        ]
        rows = result_of(documents, skip_words=skip_words, iou=0.5)
        for unit, evaluator in evaluators.items():
            wanted = evaluator.score_sentences([sentence_of(*one) for one in documents], 1, "both")
            by_label = Counter()
            for row in wanted.per_type.values():
                by_label.update(p=row.num_predicted, h=row.true_positives, g=row.num_annotated)
            assert counts(rows[f"presidio_{unit}"])[1:] == tuple(by_label[k] for k in "phg"), seed
            as_pii = wanted.pii_predicted, wanted.pii_true_positives, wanted.pii_annotated
            assert counts(rows[f"presidio_{unit}_pii"])[1:] == as_pii, seed


def test_a_deep_pile_of_spans_is_scored_with_a_notice():
    gold = [document("1", "ab " * 2000, (0, 2, "A"))]
    found = [document("1", None, *((at, at + 3000, "A", 1 - at / 4000) for at in range(3000)))]
    result = compare_schemes(gold, found)
    assert counts(result.schemes["presidio_tokens"]) == (1, 2000, 1, 1)
    assert any("3,000 spans lie in piles" in notice for notice in result.notices)


TEXT = "Mr Ann Roe of the Bank of Oslo met Ann\nRoe"


def mention(start, end, entity, kind):
    offsets = {"start_offset": start, "end_offset": end}
    return offsets | {"entity_id": entity, "identifier_type": kind, "entity_type": "PERSON"}


def tab(**mentions):
    work = {name: {"entity_mentions": own} for name, own in mentions.items()}
    return [{"doc_id": "d", "text": TEXT, "annotations": work}]


def tab_rows(gold, masks, **options):
    rows = compare_schemes(gold, {"d": masks}, **options).schemes
    recalls = (rows[f"tab_{kind}"].recall for kind in ("all", "direct", "quasi"))
    return [(one.hits, one.total) for one in recalls]


def test_tab_pools_annotators_and_excuses_titles_and_function_words():
    gold = tab(
        a=[mention(0, 10, "a1", "DIRECT"), mention(14, 30, "a2", "QUASI")],
        b=[mention(3, 10, "b1", "DIRECT"), mention(35, 42, "b1", "QUASI")],
    )
    words = [[3, 6], [7, 10], [18, 22], [26, 30], [35, 38], [39, 42]]
    # The line break in b's second mention is not excused.
    assert tab_rows(gold, words) == [(2, 3), (1, 2), (1, 1)]
    assert tab_rows(iter(gold), words, annotator="b") == [(2, 3), (1, 2), (1, 1)]
    assert tab_rows(gold, [*words, [35, 42]]) == [(3, 3), (2, 2), (1, 1)]
    assert tab_rows(gold, words[1:]) == [(1, 3), (0, 2), (1, 1)]
    assert "pool every annotator" in " ".join(compare_schemes(gold, {"d": words}).notices)


def test_a_tab_entity_is_direct_only_if_its_first_mention_is():
    gold = tab(
        a=[
            mention(3, 6, "late", "NO_MASK"),
            mention(35, 38, "late", "DIRECT"),
            mention(26, 30, "never", "NO_MASK"),
        ]
    )
    assert tab_rows(gold, [[35, 38]]) == [(1, 1), (0, 0), (1, 1)]
