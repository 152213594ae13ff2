import json
import random
import re
import subprocess
import sys

import pytest
from support import CANARY, ROOT, write_jsonl

import leakbound
from leakbound.analysis.probe.settings import PROBES
from leakbound.core.documents import Document, Span
from leakbound.fixtures.probes import transform

NAMES = ["Ana Roe", "Tim Vega", "Lena Moss", "Omar Diaz"]
EMAIL = re.compile(r"[a-z0-9._]{1,30}@[a-z.]+[a-z]")


def corpus(size=60):
    documents = []
    for number in range(size):
        name, email = NAMES[number % 4], f"user{number}@example.org"
        text = f"{CANARY} {'so ' * (number % 7)}ask {name} at {email} today."
        places = [(text.index(value), value) for value in (name, email)]
        spans = [
            [at, at + len(value), label]
            for (at, value), label in zip(places, ("PERSON", "EMAIL"), strict=True)
        ]
        documents.append({"id": f"d{number}", "text": text, "spans": spans, "meta": {"by": name}})
    return documents


def emails(text):
    return [(*found.span(), "EMAIL_ADDRESS") for found in EMAIL.finditer(text)]


def memoriser(text):
    names = [(*found.span(), "PER") for found in re.finditer("|".join(NAMES), text)]
    return names + emails(text)


def test_a_memorising_detector_loses_names_and_keeps_addresses():
    result = leakbound.probe(corpus(), memoriser, probes="fresh-values")
    finding = result.probes["fresh-values"]
    assert (result.baseline.hits, result.baseline.total) == (120, 120)
    assert list(finding.labels) == ["PERSON", "EMAIL"]
    assert (finding.labels["PERSON"].after.hits, finding.labels["EMAIL"].lost) == (0, 0)
    assert finding.clear_drop


def test_probes_come_worst_first_and_only_real_drops_are_clear():
    result = leakbound.probe(corpus(), memoriser, probes=["html", "lower-case", "upper-case"])
    found = [
        (name, one.overall.difference.value, one.clear_drop) for name, one in result.probes.items()
    ]
    assert found == [("upper-case", -1, True), ("lower-case", -0.5, True), ("html", 0, False)]
    assert (
        result.probes["html"].overall.difference.low
        < 0
        < result.probes["html"].overall.difference.high
    )


def test_an_origin_that_is_protected_less_stands_out():
    def ascii_names(text):
        return [(*m.span(), "PERSON") for m in re.finditer(r"(?<=ask )[ -~]+?(?= at)", text)]

    result = leakbound.probe(corpus(), ascii_names, probes="names-english,names-turkish")
    assert list(result.probes) == ["names-turkish", "names-english"]
    assert result.probes["names-turkish"].clear_drop
    assert result.probes["names-english"].overall.before.total == 60  # names alone are counted


@pytest.mark.parametrize("limit", [300, 2000, 5121])
def test_a_detector_that_reads_only_the_start_is_caught_with_its_length(limit):
    result = leakbound.probe(corpus(8), lambda text: emails(text[:limit]), probes="position")
    assert result.position.reach == limit
    assert result.position.blind_at == min(
        s.filler for s in result.position.steps if s.filler >= limit
    )
    assert f"blind after about {limit:,} characters" in repr(result)


def test_a_detector_that_reads_everything_is_not_called_blind():
    position = leakbound.probe(corpus(4), emails, probes="position", max_filler=3000).position
    assert [step.filler for step in position.steps] == [500, 1000, 2000, 3000]
    assert (position.blind_at, position.reach) == (None, None)


def test_a_detector_that_finds_nothing_is_neither_blind_nor_called_robust():
    result = leakbound.probe(corpus(4), lambda text: [], probes="position")
    assert result.position.blind_at is None
    assert "finds nothing" in repr(result)


@pytest.mark.parametrize("metric", ["recall", "masked_recall"])
@pytest.mark.parametrize("name", ["upper-case", "typos", "json"])
def test_counts_agree_with_a_naive_pairing(name, metric):
    def detector(text):
        rng = random.Random(text)
        return [
            (at, at + rng.randint(1, 6), "A") for at in range(len(text) - 6) if rng.random() < 0.2
        ]

    def hit(document, span):
        covered = {i for start, end, _ in detector(document.text) for i in range(start, end)}
        inside = [i in covered for i in range(span.start, span.end)]
        return all(inside) if metric == "masked_recall" else any(inside) and span.label == "A"

    rng, gold, pairs = random.Random(3), [], []
    for number in range(40):
        starts = rng.choices(range(30), k=rng.randrange(5))
        spans = [Span(at, at + rng.randint(1, 8), rng.choice("AAB")) for at in starts]
        text = "".join(rng.choices("abcdefg", k=40))
        gold.append(Document(str(number), text, spans + spans[:1]))
        original = Document(str(number), text, sorted(set(spans), key=lambda s: (s.start, s.end)))
        if spans and (changed := transform(name, original, "en", 0)):
            both = zip(original.spans, changed.document.spans, changed.affected, strict=True)
            pairs += [(hit(original, a), hit(changed.document, b)) for a, b, on in both if on]
    change = leakbound.probe(gold, detector, probes=name, metric=metric).probes[name].overall
    expected = (len(pairs), pairs.count((True, False)), pairs.count((False, True)))
    assert (change.before.total, change.lost, change.gained) == expected
    assert change.difference.value == pytest.approx(change.after.value - change.before.value)


def test_the_interval_is_that_of_compare():
    gold = leakbound.read(corpus())
    lowered = [
        Document(one.id, spans=[Span(*s) for s in memoriser(one.text.lower())]) for one in gold
    ]
    compared = leakbound.compare(gold, leakbound.detect(gold, memoriser), lowered).to_dict()
    change = (
        leakbound.probe(gold, memoriser, probes="lower-case")
        .probes["lower-case"]
        .overall.difference
    )
    difference = compared["overall"]["recall"]["difference"]
    assert (change.low, change.high) == pytest.approx((difference["low"], difference["high"]))


def test_clusters_widen_the_interval():
    def low(**options):
        return (
            leakbound.probe(corpus(), emails, probes="html", **options)
            .probes["html"]
            .overall.difference.low
        )

    assert low(cluster="by") < 3 * low() < 0


def test_only_probes_the_chosen_labels():
    result = leakbound.probe(corpus(), memoriser, probes="lower-case,names", only="EMAIL")
    assert result.probes["lower-case"].overall.lost == 0
    assert "names-polish" in result.unchanged


def test_a_sample_does_not_depend_on_the_order_of_documents():
    one, other = (
        leakbound.probe(gold, memoriser, probes="typos,ocr", sample=20)
        for gold in (corpus(), corpus()[::-1])
    )
    assert one.documents == 20
    assert one.probes == other.probes
    assert "sample=20" in one.signature


@pytest.mark.parametrize(
    ("probes", "size", "verdict"),
    [
        ("html,position", 60, "pass"),
        ("html", 5, "insufficient"),
        ("html,composed", 60, "insufficient"),
        ("html,composed,upper-case", 60, "fail"),
    ],
)
def test_max_drop_is_judged_by_every_probe(probes, size, verdict):
    result = leakbound.probe(corpus(size), memoriser, probes=probes, max_drop=0.1, max_filler=500)
    assert result.verdict == verdict


def test_the_documents_said_to_be_needed_settle_the_verdict():
    def html(size):
        return (
            leakbound.probe(corpus(size), emails, probes="html", max_drop=0.1)
            .probes["html"]
            .overall
        )

    assert html(html(5).documents_needed).verdict == "pass"


def test_a_failure_is_an_error_that_names_the_probe_unless_it_counts_as_empty():
    def brittle(text):
        if len(text) > 400:
            raise ValueError(text)
        return emails(text)

    with pytest.raises(leakbound.DetectorError, match="under the probe position") as error:
        leakbound.probe(corpus(3), brittle, probes="position")
    assert CANARY not in str(error.value)
    result = leakbound.probe(corpus(3), brittle, probes="position", on_failure="empty")
    assert result.position.blind_at == 500
    assert any("failed on" in notice for notice in result.notices)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"probes": "lowercase"}, 'Did you mean "lower-case"'),
        ({"probes": ""}, "at least one"),
        ({"metric": "precision"}, "masked_recall"),
        ({"max_drop": 5}, "`max_drop`"),
        ({"max_drop": float("nan")}, "`max_drop`"),
        ({"sample": 0}, "`sample`"),
        ({"sample": "all"}, "wrong type"),
        ({"max_filler": 10**9}, "`max_filler`"),
        ({"by": "domain"}, "does not apply"),
        ({"only": "PERSN"}, 'Did you mean "PERSON"'),
        ({"cluster": "patient"}, "unknown `cluster`"),
    ],
)
def test_a_bad_option_is_refused_before_the_detector_runs(options, message):
    calls = []
    with pytest.raises(leakbound.InputError, match=message):
        leakbound.probe(corpus(2), calls.append, **options)
    assert not calls


def test_gold_without_spans_is_refused():
    with pytest.raises(leakbound.InputError, match="no spans"):
        leakbound.probe([{"text": "nothing", "spans": []}], emails)


def test_the_command_reports_saves_and_exits_with_its_verdict(tmp_path):
    gold, saved = write_jsonl(tmp_path / "gold.jsonl", corpus(40)), tmp_path / "probe.json"
    command = [sys.executable, "-m", "leakbound", "probe", gold, "--detector", "patterns"]
    flags = ["--max-drop", "0.1", "--max-filler", "500", "--all-labels", "-o", saved]
    done = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert re.search(r"zero-width-spaces .* fail\n  EMAIL ", done.stdout)
    assert max(map(len, done.stdout.splitlines())) <= 80
    stored = saved.read_text(encoding="utf-8")
    assert not re.search(f'{CANARY}|Ana Roe|"d1"', done.stdout + done.stderr + stored)
    result = leakbound.load(saved)
    assert result.to_dict() == json.loads(stored)
    assert {*result.probes, *result.unchanged} == set(PROBES)
    assert result.inputs["detector"]["identity"]["detector"] == "patterns"
    overall = result.to_frame().filter(label="EMAIL", probe="html")
    assert overall["total"].to_list() == [40]


def test_the_docs_name_every_probe():
    page = (ROOT / "docs" / "probes.md").read_text(encoding="utf-8")
    assert [name for name in PROBES if name.removeprefix("names-") not in page] == []
