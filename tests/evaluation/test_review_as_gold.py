"""A review's folder is gold: scored by passage, with bounds that allow for its reviewers."""

import json
import random
import shutil

import naive
import pytest
from support import CANARY, document, run, write_jsonl

import leakbound
from leakbound import InputError, Span

FLOOR = {"masked_recall": 0.7}
KNOWN = {"Ana": "PERSON", "Bea": "PERSON", "Cy": "PERSON", "Rome": "CITY", "Oslo": "CITY"}


def invented(documents=40):
    """Return gold, and a detector that misses Cy."""
    rng, gold, found = random.Random(0), [], []
    for number in range(documents):
        text, spans, masks = f"{CANARY} {number}\n", [], []
        for _ in range(rng.choice([2, 25, 60])):
            [word] = rng.choices(list(KNOWN), [8, 8, 1, 5, 5])
            text += "then we saw "
            spans.append((len(text), len(text) + len(word), KNOWN[word]))
            text += f"{word} once more.\n"
            if word != "Cy":
                masks.append((*spans[-1], rng.choice([0.3, 0.9, 0.9, 0.9])))
        gold.append(document(f"d{number}", text, *spans, domain="ab"[number % 2]))
        found.append(document(f"d{number}", None, *masks))
    return gold, found


GOLD, FOUND = invented()
TRUTH = {one["id"]: [Span(*span) for span in naive.triples(one)] for one in GOLD}
FLAWLESS = [document(one["id"], None, *((*s, 0.9) for s in naive.triples(one))) for one in GOLD]


def reviewed(folder, passages, finds=(1.0,), corpus=None, **options):
    """Review some passages. Reviewers take turns, and one who finds nothing only presses Enter."""
    folder.mkdir(exist_ok=True)
    texts = [{key: one[key] for key in ("id", "text", "meta")} for one in GOLD]
    corpus = corpus or write_jsonl(folder / "corpus.jsonl", texts)
    found, rng, seen = write_jsonl(folder / "found.jsonl", FOUND), random.Random(1), []
    with leakbound.review(corpus, found, output=folder / "review", seed=0, **options) as review:
        while len(seen) < passages:
            turn = len(seen) % len(finds)
            if (passage := review.next(reviewer=f"r{turn}")) is None:
                break
            pii = [
                one for one in TRUTH[passage.document] if passage.start <= one.start < passage.end
            ]
            shown = {one.start for one in passage.masks}
            marks = [one for one in pii if one.start in shown or rng.random() < finds[turn]]
            for span in review.answer(passage, marks, reviewer=f"r{turn}"):
                review.confirm(passage, span, finds[turn] > 0, reviewer=f"r{turn}")
            seen.append(passage)
        return folder / "review", review.result(), seen


@pytest.fixture(scope="module")
def careful(tmp_path_factory):
    return reviewed(tmp_path_factory.mktemp("careful"), 120)


@pytest.fixture(scope="module")
def enter_only(tmp_path_factory):
    return reviewed(tmp_path_factory.mktemp("enter"), 40, finds=(0,))[0]


@pytest.mark.parametrize(("passages", "finds"), [(40, (0.7,)), (50, (1, 0.6)), (10**6, (0.9,))])
def test_the_shown_detector_gets_the_figures_of_the_review(tmp_path, passages, finds):
    folder, own, _ = reviewed(tmp_path, passages, finds)
    result = leakbound.evaluate(folder, FOUND)
    for ours, theirs in [
        (result.overall, own.overall),
        (result.labels["CITY"], own.labels["CITY"]),
    ]:
        for name in ("hits", "total", "low", "high"):
            expected = getattr(theirs.masked_recall, name)
            assert getattr(ours.masked_recall, name) == pytest.approx(expected)
    assert result.settings.units == own.passages


@pytest.mark.parametrize("options", [{}, {"ignore_labels": True, "match": "exact"}], ids=str)
def test_only_reviewed_passages_count_as_in_the_reference(careful, options, monkeypatch):
    monkeypatch.setattr("leakbound.formats.corpus.batches._BATCH_CHARACTERS", 5000)
    folder, _, seen = careful
    rng, texts = random.Random(2), {one["id"]: one["text"] for one in GOLD}
    other = {}
    for name, text in texts.items():
        starts = rng.sample(range(len(text)), len(text) // 40)
        ends = (min(start + rng.choice([3, 9, 400]), len(text)) for start in starts)
        other[name] = sorted((*pair, "PER") for pair in zip(starts, ends, strict=True))
    gold = {
        one.id: [(s.start, s.end, s.label) for s in one.spans] for one in leakbound.read(folder)
    }
    rules = {"read": None, **options}
    counts = [
        naive.count(
            texts[p.document], gold[p.document], other[p.document], **rules | {"read": read}
        )
        for p, read in ((p, set(range(p.start, p.end))) for p in seen)
    ]
    predictions = [document(name, None, *spans) for name, spans in other.items()]
    overall = leakbound.evaluate(folder, predictions, **options).overall
    for metric in counts[0]:
        hits, total = map(sum, zip(*(one[metric] for one in counts), strict=True))
        assert (overall[metric].hits, overall[metric].total) == (hits, total), metric
    assert overall.document_recall.value is overall.false_alarm_rate.value is None
    pairs = [one["recall"] for one in counts]
    level = naive.anytime_level(sum(total > 0 for _, total in pairs))
    misses = [(m - k, m) for k, m in pairs]
    assert overall.recall.high == pytest.approx(1 - naive.guarded_low(misses, 1 - level))


def test_pii_that_nobody_marked_counts_against_a_detector_that_masks_all_the_gold(tmp_path):
    folder, own, seen = reviewed(tmp_path, 80, finds=(0.5,))
    marked = [leakbound.Document(one.id, None, one.spans) for one in leakbound.read(folder)]
    result = leakbound.evaluate(folder, marked)
    figure = result.overall.masked_recall
    spans = sum(p.start <= s.start < p.end for p in seen for s in TRUTH[p.document])
    assert figure.value == 1
    assert own.overall.masked_recall.low <= figure.low < figure.hits / spans
    assert "leans towards the detector" in " ".join(result.notices)


def test_every_command_takes_the_folder(careful, tmp_path):
    folder, _, _ = careful
    result = leakbound.evaluate(folder, FOUND, floor=FLOOR, by="domain,shape")
    assert (result.verdict, result.doubts) == ("pass", [])
    assert all(one.overall.recall.low < result.overall.recall.low for one in result.slices)
    assert CANARY not in result.to_json() + str(result)
    errors = leakbound.errors(folder, FOUND, show_text=True).errors
    assert {one.text for one in errors} == {"Cy"}
    assert len(errors) == result.overall.recall.total - result.overall.recall.hits
    assert all(Span(one.start, one.end, "PERSON") in TRUTH[one.document] for one in errors)
    sweep = leakbound.threshold(folder, FOUND, floor={"masked_recall": 0.8})
    assert sweep.threshold == 0.3
    for point in sweep.curve:
        at = leakbound.evaluate(folder, FOUND, threshold=point.threshold).overall
        for metric in ("recall", "masked_recall", "precision", "over_masking", "document_recall"):
            assert getattr(point, metric) == at[metric]
    nothing = [one | {"spans": []} for one in FOUND]
    assert leakbound.compare(folder, nothing, FOUND).overall["recall"].verdict == "better"
    assert leakbound.inspect(folder).spans == result.overall.recall.total
    found = folder.parent / "found.jsonl"
    assert run("evaluate", folder, found, "--html", tmp_path / "page.html").status == 0
    assert "120 passages" in (tmp_path / "page.html").read_text()
    assert run("evaluate", folder, found, "-o", folder.parent / "corpus.jsonl").status == 2
    assert check(tmp_path, folder, found, 'metric = "masked_recall"\nat_least = 0.7') == 0
    claims = " ".join(str(leakbound.check(tmp_path / "policy.toml")).split())
    assert "(120 reviewed passages)" in claims
    assert "95% confidence, allowing for what the reviewers miss" in claims


def test_a_difference_allows_for_pii_that_only_one_detector_may_find(careful):
    same = leakbound.compare(careful[0], FOUND, FOUND).overall["masked_recall"].difference
    whole = [
        leakbound.Document(
            str(at),
            one.text,
            [
                Span(s.start - one.start, s.end - one.start, s.label)
                for s in TRUTH[one.document]
                if one.start <= s.start and s.end <= one.end
            ],
        )
        for at, one in enumerate(careful[2])
    ]
    plain = leakbound.compare(whole, whole, whole).overall["masked_recall"].difference
    assert same.value == 0
    assert same.low < 2 * plain.low < 0 < 2 * plain.high < same.high


def check(tmp_path, gold, found, rule, accept=()):
    paths = (
        f"{key} = {json.dumps(str(path))}"
        for key, path in (("gold", gold), ("predictions", found), ("baseline", found))
    )
    suite = "\n".join(["[[suite]]", 'name = "s"', f"accept = {list(accept)}", *paths])
    (tmp_path / "policy.toml").write_text(f"{suite}\n[[rule]]\n{rule}\n")
    return run("check", tmp_path / "policy.toml").status


def test_a_json_lines_copy_is_scored_as_the_folder_is(careful, tmp_path):
    folder, _, _ = careful
    leakbound.convert(folder, tmp_path / "copy.jsonl")
    expected = leakbound.evaluate(folder, FLAWLESS)
    for copy in (tmp_path / "copy.jsonl", leakbound.read(folder)):
        result = leakbound.evaluate(copy, FLAWLESS)
        assert (result.overall, result.labels) == (expected.overall, expected.labels)
    written = leakbound.convert(folder, tmp_path / "copy.conll")
    assert written.spans == expected.overall.recall.total
    assert any("cannot hold the checks" in notice for notice in written.notices)


def test_a_copy_that_was_mixed_or_edited_is_refused(careful):
    first, *rest = leakbound.read(careful[0])
    mixed = [first, *(one for one in GOLD if one["id"] != first.id)]
    with pytest.raises(InputError, match="mixes"):
        leakbound.evaluate(mixed, FOUND)
    cut = leakbound.Document(first.id, "short", meta=first.meta)
    with pytest.raises(InputError, match="damaged"):
        leakbound.evaluate([cut, *rest], FOUND)


@pytest.mark.parametrize("converted", [False, True])
def test_a_review_of_only_enter_lets_nothing_pass(enter_only, tmp_path, converted):
    gold, found = enter_only, enter_only.parent / "found.jsonl"
    if converted:
        gold = tmp_path / "copy.jsonl"
        leakbound.convert(enter_only, gold)
    floors = ["recall", "masked_recall", "grapheme_recall", "precision", "f1", "document_recall"]
    result = leakbound.evaluate(
        gold,
        found,
        floor=dict.fromkeys([*floors, "boundary_agreement"], 0.01),
        ceiling={"over_masking": 0.99, "false_alarm_rate": 0.99},
        accept="unread-review",
    )
    judged = [one for target in result.targets for one in (target, *target.labels.values())]
    assert {one.verdict for one in judged} == {"insufficient"}
    assert run("threshold", gold, found, "--floor", "recall=0.01").status == 3
    for command in ("curve", "plan"):
        assert run(command, gold, found, "--floor", "recall=0.01").status == 2
    assert run("audit", gold, found).status == 2
    assert run("probe", gold, "--detector", "patterns", "--max-drop", "0.9").status == 2
    rules = ["max_drop = 0.9", 'at_least = 0.01\njudge = "point"']
    rules += ['max_drop = 0.9\njudge = "point"']
    rules = [f'metric = "masked_recall"\n{one}' for one in rules]
    rules += ['no_leaks = ["PERSON"]', 'metric = "over_masking"\nat_most = 0.9\njudge = "point"']
    for rule in rules:
        assert check(tmp_path, gold, found, rule, accept=["unread-review"]) == 3, rule
    for to in ("conll", "brat", "label-studio"):
        with pytest.raises(InputError, match="do not show that the passages were read"):
            leakbound.convert(gold, tmp_path / to, to=to)


def test_a_point_value_does_not_pass_on_the_leaks_that_a_reviewer_missed(tmp_path):
    folder, own, _ = reviewed(tmp_path, 120, finds=(0.5,))
    assert own.overall.masked_recall.value > 0.975  # the detector's true figure is about 0.96
    rule = 'metric = "masked_recall"\njudge = "point"\nat_least = '
    found = tmp_path / "found.jsonl"
    statuses = [check(tmp_path, folder, found, rule + floor) for floor in ("0.7", "0.975", "1")]
    assert statuses == [0, 3, 1]


@pytest.mark.parametrize(("habit", "status"), [("reads", 0), ("ignores", 3), ("takes back", 3)])
def test_no_leaks_needs_a_reviewer_who_would_have_seen_one_of_that_label(tmp_path, habit, status):
    name, city, leak = Span(10, 13, "PERSON"), Span(17, 21, "CITY"), Span(25, 29, "CITY")
    texts = [{"id": str(n), "text": f"Note {n}: Ana in Rome or Oslo"} for n in range(100, 200)]
    found = [document(one["id"], None, (10, 13, "PERSON"), (17, 21, "CITY")) for one in texts]
    corpus, found = (write_jsonl(tmp_path / n, one) for n, one in (("c", texts), ("f", found)))
    with leakbound.review(corpus, found, output=tmp_path / "review") as review:
        while passage := review.next():
            if habit == "takes back" and passage.position == 0:
                review.answer(passage, [name, city, leak])
            review.answer(passage, [name, *passage.masks] if habit == "ignores" else [name, city])
    assert check(tmp_path, tmp_path / "review", found, 'no_leaks = ["PERSON"]') == 0
    assert check(tmp_path, tmp_path / "review", found, 'no_leaks = ["CITY"]') == status


def test_the_messages_of_one_chat_are_one_document(tmp_path):
    said = "Write to ana@example.org or to Bea"
    turns = [{"role": "user", "content": said[: 24 if n else None]} for n in range(2)]
    chats = [{"id": str(n), "messages": [turns[n % 10 > 0]] * 8} for n in range(30)]
    corpus, folder = write_jsonl(tmp_path / "chats.jsonl", chats), tmp_path / "review"
    with leakbound.review(corpus, detector="patterns", output=folder) as review:
        while passage := review.next():
            spans = [Span(9, 24, "EMAIL"), Span(31, 34, "PERSON")]
            review.answer(passage, [one for one in spans if one.end <= passage.end])
        own = review.result()
    result = leakbound.evaluate(folder, detector="patterns", cluster="document")
    assert result.settings.units == own.documents == 30
    assert result.overall.masked_recall.low == pytest.approx(own.source_masked_recall.low)


def test_a_detector_that_made_suggestions_is_doubted(tmp_path):
    second = write_jsonl(tmp_path / "second.jsonl", FLAWLESS)
    folder, _, _ = reviewed(tmp_path, 60, suggest=second)
    result = leakbound.evaluate(folder, second, floor=FLOOR)
    assert (result.verdict, result.doubts[0].code) == ("insufficient", "suggested-by-detector")
    assert leakbound.evaluate(folder, FOUND, floor=FLOOR).verdict == "pass"


def test_gold_that_holds_values_in_pieces_is_doubted(tmp_path):
    texts = [f"Note {n} is on Ana Roe" for n in range(100, 160)]
    found = [document(str(n), None, (15, 18, "PERSON"), (19, 22, "PERSON")) for n in range(60)]
    with leakbound.review(texts, found, output=tmp_path / "review", seed=0) as review:
        while passage := review.next():
            review.answer(passage, [Span(15, 18, "PERSON"), Span(19, 22, "PERSON")])
    result = leakbound.evaluate(tmp_path / "review", found, texts=texts, floor={"recall": 0.1})
    assert (result.verdict, result.doubts[0].code) == ("insufficient", "masked-in-pieces")


def test_leaks_that_were_taken_back_or_filed_under_a_broader_label_still_count(tmp_path):
    texts = [f"Note {n}: Ana and Bea" for n in range(100, 180)]
    found = [document(str(n), None, (10, 13, "PATIENT")) for n in range(80)]
    masked, leak = Span(10, 13, "PATIENT"), Span(18, 21, "PERSON")
    for name, answers in {"filed": [[masked, leak]], "back": [[masked, leak], [masked]]}.items():
        with leakbound.review(texts, found, output=tmp_path / name, seed=0) as review:
            while passage := review.next():
                for spans in answers:
                    review.answer(passage, spans)
        result = leakbound.evaluate(tmp_path / name, found, texts=texts)
        figure = (result.labels["PATIENT"] if name == "filed" else result.overall).masked_recall
        assert figure.value == 1
        assert 0 < figure.low < 0.5


def test_labels_outside_a_narrowed_review_are_not_measured(tmp_path):
    folder, _, _ = reviewed(tmp_path, 60, only="CITY")
    result = leakbound.evaluate(folder, FOUND, ceiling={"over_masking": 0.001})
    assert list(result.labels) == ["CITY"]
    assert result.overall.precision.value == 1
    assert result.verdict == "insufficient"  # the masks on names are not known to be wrong
    rule = 'metric = "recall"\nat_least = 0.1\nlabels = ["PERSON"]'
    assert check(tmp_path, folder, tmp_path / "found.jsonl", rule) == 3


def test_the_corpus_must_be_found_unchanged(tmp_path):
    texts = [{"id": one["id"], "text": one["text"]} for one in GOLD]
    folder, own, _ = reviewed(tmp_path / "memory", 5, corpus=texts)
    with pytest.raises(InputError, match="was not given as a file"):
        leakbound.evaluate(folder, FOUND)
    total = leakbound.evaluate(folder, FOUND, texts=texts).overall.recall.total
    assert total == own.overall.masked_recall.total
    with pytest.raises(InputError, match="differ from those that were reviewed"):
        leakbound.evaluate(folder, FOUND, texts=[*texts[:-1], {"id": "d39", "text": "edited"}])
    reviewed(tmp_path / "here", 5)
    moved = shutil.move(tmp_path / "here", tmp_path / "there")
    assert leakbound.evaluate(moved / "review", FOUND).overall.recall.total == total


@pytest.mark.parametrize(
    "command", ["evaluate", "errors", "threshold", "curve", "audit", "compare"]
)
@pytest.mark.parametrize("name", ["notes", "notes.jsonl", "notes.csv"])
def test_unlabelled_documents_are_pointed_to_review(tmp_path, command, name):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.txt").write_text("Call Ana Roe")
    write_jsonl(tmp_path / "notes.jsonl", [{"id": "a", "text": "Call Ana Roe"}])
    (tmp_path / "notes.csv").write_text("id,text\na,Call Ana Roe\n")
    found = write_jsonl(tmp_path / "found.jsonl", [document("a", None)])
    done = run(command, tmp_path / name, *[found] * (2 if command == "compare" else 1))
    assert done.status == 2
    assert "leakbound review" in done.err
    assert "doccano" not in done.err
    if command == "evaluate":
        assert "leakbound review" in run(command, tmp_path / name).err


def test_a_labelled_file_with_a_fault_is_not_called_unlabelled():
    for gold in (
        [document("a", "Ana", (0, 9, "PERSON"))],
        [{"id": "a", "text": "Ana", "marks": [{"start": 0, "end": 3, "label": "PERSON"}]}],
    ):
        with pytest.raises(InputError) as raised:
            leakbound.evaluate(gold, [document("a", None)])
        assert "review" not in str(raised.value)


def test_advice_on_a_review_speaks_of_what_a_review_has(careful, tmp_path):
    folder, _, _ = careful
    with pytest.raises(InputError, match="or give a gold of whole documents"):
        leakbound.evaluate(folder, FOUND, person="patient")
    figure = leakbound.evaluate(folder, FOUND).overall.masked_recall
    found = tmp_path / "found.jsonl"
    leakbound.convert(FOUND, found)
    rule = f'metric = "masked_recall"\nat_least = {figure.low + 0.01}'
    assert check(tmp_path, folder, found, rule) == 3
    said = " ".join(str(leakbound.check(tmp_path / "policy.toml")).split())
    assert "more passages (" in said
    assert "more documents (" not in said
