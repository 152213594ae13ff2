"""A review's folder: resuming it, refusing what has changed, and reporting from it."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import msgspec
import pytest
from review_cases import notes, presses_enter, work
from support import ROOT, write_jsonl

import leakbound
from leakbound import Document, InputError, Span
from leakbound.formats.files.review_folder import read_review

KILLED = """
import os, signal, sys, leakbound
review = leakbound.review(sys.argv[1], sys.argv[2], output=sys.argv[3])
for _ in range(7):
    passage = review.next()
    review.answer(passage, passage.masks)
os.kill(os.getpid(), signal.SIGKILL)
"""


def saved(case, folder):
    parts = {"notes.jsonl": case.corpus, "found.jsonl": case.predictions}
    return [write_jsonl(folder / name, msgspec.to_builtins(one)) for name, one in parts.items()]


def untimed(result):
    content = result.to_dict()
    return content | {"seconds": 0, "reviewers": [r | {"seconds": 0} for r in content["reviewers"]]}


def test_answers_survive_a_kill_and_the_same_call_resumes(tmp_path):
    files = saved(notes(20), tmp_path)
    killed = subprocess.run([sys.executable, "-c", KILLED, *files, tmp_path / "a"], check=False)
    assert killed.returncode == -signal.SIGKILL
    resumed, unbroken = (leakbound.review(*files, output=tmp_path / name) for name in "ab")
    for _ in range(7):
        unbroken.answer(passage := unbroken.next(), passage.masks)
    assert resumed.unfinished() == unbroken.unfinished() is not None
    assert work(resumed, presses_enter) == work(unbroken, presses_enter)
    assert untimed(resumed.result()) == untimed(unbroken.result())


def test_the_folder_and_the_reports_hold_no_text_and_need_no_corpus(tmp_path):
    case = notes(40)
    files = saved(case, tmp_path)
    with leakbound.review(*files, output=tmp_path / "a", floor={"masked_recall": 0.5}) as review:
        work(review, case.pii, 20, reviewer="<b>Ana</b>")
        work(review, case.pii, 19, reviewer="Bo")
    for file in files:
        file.unlink()
    folder = shutil.move(tmp_path / "a", tmp_path / "b")
    result = leakbound.review(folder).result()
    assert result == review.result()
    result.save(folder / "result.json")
    result.save_html(folder / "report.html")
    assert leakbound.load(folder / "result.json") == result
    page = (folder / "report.html").read_text()
    assert "&lt;b&gt;Ana" in page
    for shown in (page, str(result)):
        for words in ("per 1,000 documents", "catch rate", "masks at least", "PERSON", "Bo"):
            assert words in shown
    assert not any(b"Zq" in file.read_bytes() for file in folder.iterdir())
    assert '"n1' not in result.to_json()
    with pytest.raises(InputError, match="give the corpus and the detector again"):
        leakbound.review(folder).next()


def test_a_folder_of_version_1_gives_its_result_and_resumes(tmp_path):
    stored = ROOT / "tests/contract/v1"
    folder = shutil.copytree(stored / "review", tmp_path / "review")
    review = leakbound.review(stored / "gold.jsonl", stored / "scored.jsonl", output=folder)
    now, then = review.result().overall, leakbound.load(stored / "review.json").overall
    assert (now.leaks, now.catch_rate.hits) == (then.leaks, then.catch_rate.hits)
    assert now.masked_recall.low == pytest.approx(then.masked_recall.low)
    answered = read_review(folder).passages
    for position in review.history(reviewer="Ana"):
        passage, first = review.passage(position, reviewer="Ana"), answered[position].first
        assert (passage.document, passage.start) == (first.place.document, first.place.start)
        assert [m.start for m in passage.masks] == [m.start for m in first.masks if not m.planted]
    assert review.next().position == len(answered) > 0


def test_a_review_without_answers_has_a_result(tmp_path):
    result = notes(3).review(tmp_path / "a").result()
    assert (result.verdict, result.overall.masked_recall.low) == ("insufficient", None)
    assert "No PII has been marked" in str(result)
    result.save_html(tmp_path / "report.html")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 1}, "began with seed=3"),
        ({"confidence": 0.5}, "began with confidence=0.95"),
        ({"only": "PERSON"}, "began without `only`"),
        ({"filter": "allow-list"}, "detector has changed"),
    ],
)
def test_a_review_cannot_be_resumed_with_other_settings(tmp_path, options, message):
    case = notes(5)
    work(case.review(tmp_path, seed=3), case.pii, 2)
    with pytest.raises(InputError, match=f"{message}.*start anew"):
        case.review(tmp_path, **options)
    assert case.review(tmp_path).next().position == 2


def test_a_new_floor_is_judged_by_the_same_bound_and_noted(tmp_path):
    case = notes(60)
    work(first := case.review(tmp_path, floor={"masked_recall": 0.99}), case.pii, 50)
    case.review(tmp_path, floor={"masked_recall": 0.5})
    result = case.review(tmp_path, floor=None).result()
    assert (result.verdict, result.overall) == ("pass", first.result().overall)
    assert any("0.99, then 0.5" in notice for notice in result.notices)


def test_a_changed_corpus_or_changed_predictions_are_refused(tmp_path):
    case = notes(5)
    work(case.review(tmp_path), case.pii, 2)
    edited = [*case.corpus[:4], Document("n4", case.corpus[4].text.replace("saw", "met"))]
    with pytest.raises(InputError, match=r"corpus has changed.*start anew"):
        case._replace(corpus=edited).review(tmp_path)
    with pytest.raises(InputError, match=r"detector has changed.*start anew"):
        case._replace(predictions=[*case.predictions[:4], Document("n4")]).review(tmp_path)
    assert case._replace(predictions=case.predictions[::-1]).review(tmp_path).next().position == 2


def test_a_callable_is_the_same_detector_while_its_spans_are(tmp_path):
    def reviewed_with(end, calls):
        def detector(text):
            calls.append(len(text))
            return [Span(4, end, "PERSON")]

        return leakbound.review(notes(5).corpus, detector, output=tmp_path)

    work(reviewed_with(9, []), presses_enter, 2)
    assert reviewed_with(9, [1, 2]).next().position == 2
    with pytest.raises(InputError, match="detector has changed"):
        reviewed_with(8, [])


def test_a_built_in_detector_resumes_unless_its_options_change(tmp_path):
    corpus = [f"Write to user{number}@example.org today." for number in range(9)]
    with leakbound.review(corpus, detector="patterns", output=tmp_path) as review:
        assert any(one.masks for one in work(review, presses_enter, 3))
    with leakbound.review(corpus, detector="patterns", output=tmp_path) as review:
        assert review.next().position == 3
    with pytest.raises(InputError, match="detector has changed"):
        leakbound.review(corpus, detector="patterns", threshold=0.99, output=tmp_path)


def test_a_second_process_sees_the_first_answer(tmp_path):
    case = notes(5)
    one, other = case.review(tmp_path), case.review(tmp_path)
    passage = other.next()
    one.answer(one.next(), [])
    other.answer(passage, case.pii(passage))
    assert one.result().reviewers[0].kept == 0
    assert one.result().overall.masked_recall.total == 12


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 2", "newer leakbound"),
        ("DELETE FROM answers WHERE id = 1", "some answers are missing"),
        ("UPDATE answers SET content = '{}'", "damaged"),
        ("DROP TABLE answers", "damaged"),
    ],
)
def test_a_newer_or_damaged_folder_is_refused(tmp_path, statement, message):
    case = notes(5)
    work(case.review(tmp_path), case.pii, 2)
    with closing(sqlite3.connect(tmp_path / "review.sqlite", isolation_level=None)) as database:
        database.execute(statement)
    with pytest.raises(InputError, match=message):
        leakbound.review(tmp_path)


def test_a_place_that_is_not_for_a_review_is_left_alone(tmp_path):
    (corpus := tmp_path / "notes").mkdir()
    (corpus / "a.txt").write_text("Ann")
    (other := tmp_path / "other").mkdir()
    (other / "review.sqlite").write_text("not a database, " * 20)
    places = {
        corpus / "review": "inside the corpus",
        corpus / "a.txt": "it is a file",
        tmp_path: "other files",
        other: "damaged",
    }
    for output, message in places.items():
        with pytest.raises(InputError, match=message):
            leakbound.review(corpus, lambda _: [], output=output)
    assert len(list(tmp_path.rglob("*"))) == 4
