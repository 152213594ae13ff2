"""What a review shows: its passages, their order, the planted leaks and the questions."""

import random
import threading
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import regex
from review_cases import Case, notes, presses_enter, until, work
from support import write_jsonl

import leakbound
from leakbound import DetectorError, Document, InputError, Span
from leakbound.reviewing import texts
from leakbound.reviewing.passages import Order, cuts_of


def nothing(text):
    return []


def test_passages_tile_any_text_and_are_short():
    rng = random.Random(0)
    pieces = ["word", " ", ". ", "\n", "\r\n", "。", "東京", "e\u0301", "👩‍👩‍👧", "x" * 90, "مرحبا"]
    for _ in range(200):
        text = "".join(rng.choices(rng.sample(pieces, 3), k=rng.choice([0, 1, 60, 400])))
        cuts = cuts_of(text)
        assert (cuts[0], cuts[-1]) == (0, len(text))
        assert all(0 < end - start <= 300 for start, end in pairwise(cuts))
        assert set(cuts) <= {0, *(found.end() for found in regex.finditer(r"\X", text))}


@pytest.mark.parametrize("ending", [". ", "\n", "\r\n", "。"])
def test_passages_end_with_a_sentence_or_line_where_there_is_one(ending):
    rng = random.Random(1)
    text = "".join("a b" * rng.randint(3, 25) + ending for _ in range(200))
    assert all(text[:cut].endswith(ending) for cut in cuts_of(text)[1:])


def test_every_passage_has_the_same_chance_whatever_its_document():
    lengths = np.array([10, 0, 2400, 300, 481])
    firsts = Counter(Order(lengths, seed)[0] for seed in range(3000))
    assert len(firsts) == 1 + 10 + 1 + 3
    assert all(150 < times < 250 for times in firsts.values())


def test_the_order_and_plants_of_a_stored_review_never_change(tmp_path):
    case = notes(20, lines=40)
    done = work(case.review(tmp_path), case.pii, 3)
    found = [(one.document, one.start, one.end, len(case.plants(one))) for one in done]
    assert found == [("n12", 0, 242, 4), ("n15", 242, 476, 1), ("n0", 449, 670, 1)]


def test_each_passage_comes_once_in_an_order_that_the_seed_fixes(tmp_path):
    case = notes(10, lines=40)
    one, same, other = (
        work(case.review(tmp_path / name, seed=seed), case.pii)
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert one == same
    assert [p.text for p in one] != [p.text for p in other]
    for document in case.corpus:
        own = sorted((p for p in one if p.document == document.id), key=lambda p: p.start)
        assert "".join(p.text for p in own) == document.text


def test_one_mask_in_ten_is_planted_and_asked_about_if_missed(tmp_path):
    case, planted, masks = notes(100), 0, 0
    review = case.review(tmp_path)
    while passage := review.next():
        assert review.next() == passage, "fetching it again must not show other masks"
        assert review.answer(passage, passage.masks) == case.plants(passage)
        planted, masks = planted + len(case.plants(passage)), masks + len(case.detected(passage))
    assert 0.07 < planted / masks < 0.13
    assert review.result().overall.leaks == 0


def test_overlaps_pieces_and_repeats_of_a_value_are_planted_together(tmp_path):
    text = "Ann Lee wrote to a@b.org, and ANN LEE signed."
    spans = [Span(0, 3, "PERSON"), Span(4, 7, "PERSON"), Span(30, 37, "PERSON")]
    spans += [Span(17, 24, "EMAIL"), Span(19, 24, "URL")]
    review = leakbound.review([text] * 80, lambda _: spans, output=tmp_path)
    seen = {tuple(mask.start for mask in one.masks) for one in work(review, presses_enter)}
    assert {(0, 4, 17, 30), (17,), (0, 4, 30)} <= seen <= {(0, 4, 17, 30), (17,), (0, 4, 30), ()}


def test_a_span_belongs_to_the_passage_in_which_it_starts(tmp_path):
    text = "x" * 480
    case = Case([], [], {})
    for number in range(40):
        case.corpus.append(Document(str(number), text))
        case.predictions.append(Document(str(number), spans=[Span(230, 260, "ID")]))
        case.gold[str(number)] = [Span(230, 260, "ID")]
    review = case.review(tmp_path)
    done = {(one.document, one.start): one for one in work(review, case.pii)}
    pairs = [(done[name, 0], done[name, 240]) for name in case.gold]
    assert {(len(first.masks), second.carried) for first, second in pairs} == {(1, 20), (0, 0)}
    assert len({(first.after, second.before) for first, second in pairs}) == 1
    recall = review.result().overall.masked_recall
    assert (recall.hits, recall.total) == (40, 40)


def test_suggestions_come_only_after_the_answer_mixed_with_missed_plants(tmp_path):
    case = notes(30, recall=0.7)
    second = [Document(name, spans=spans) for name, spans in case.gold.items()]
    review = case.review(tmp_path / "a", suggest=second)
    passage = until(review, lambda one: case.plants(one) and case.leaks(one), case.pii)
    assert set(passage.masks) < set(case.detected(passage))
    before = review.progress()
    questions = review.answer(passage, passage.masks[1:])
    assert questions == [span for span in case.pii(passage) if span not in passage.masks]
    assert review.unfinished().questions == questions
    for span in questions:
        review.confirm(passage, span, True)
    after = review.progress()
    assert (after.leaks, after.caught) == (before.leaks + len(case.leaks(passage)), before.caught)
    review.confirm(passage, case.leaks(passage)[0], False)
    assert (review.progress().leaks, review.unfinished()) == (after.leaks - 1, None)


def test_only_narrows_the_pii_but_every_prediction_still_masks(tmp_path):
    text = "Ann met Bob in Rome"
    found = [Span(0, 3, "PER"), Span(8, 11, "LOCATION")]
    review = leakbound.review([text] * 20, lambda _: found, output=tmp_path, only="PERSON")
    pii = [Span(0, 3, "PERSON"), Span(8, 11, "PATIENT_NAME"), Span(15, 19, "CITY")]
    assert {mask.label for one in work(review, lambda _: pii) for mask in one.masks} == {"PER"}
    result = review.result()
    assert (result.overall.masked_recall.hits, result.overall.leaks) == (40, 0)
    assert any("outside --only" in notice for notice in result.notices)
    assert review.labels()[:2] == ["PER", "PII"]
    assert "CITY" not in review.labels()
    with pytest.raises(InputError, match='Did you mean "PERSON"'):
        leakbound.review([text], nothing, output=tmp_path / "b", only="PERSNO")


def test_labels_come_from_the_taxonomy_or_the_users_list(tmp_path):
    case = notes(3)
    assert {"PERSON", "CITY", "PASSPORT", "DIAGNOSIS"} <= set(case.review(tmp_path / "a").labels())
    review = case.review(tmp_path / "b", label_list="Name, Place")
    assert review.labels() == ["Name", "Place"]
    assert "Name" in {mask.label for mask in review.next().masks}


def test_the_detector_gets_whole_drawn_documents_ahead_of_the_reviewer(tmp_path):
    corpus, seen, ahead = [f"note {n}. " * 100 for n in range(2000)], [], threading.Event()

    def detector(text):
        seen.append(text)
        if len(seen) >= 10:
            ahead.set()
        return []

    review = leakbound.review(corpus, detector, output=tmp_path)
    assert seen == []
    review.next()
    assert ahead.wait(30)
    drawn = [corpus[int(one.document)] for one in work(review, presses_enter, 30)]
    assert seen[:25] == list(dict.fromkeys(drawn))[:25]
    assert len(seen) == len(set(seen)) < 50


def test_a_failed_document_is_never_passed_over(tmp_path):
    def broken(text):
        raise ValueError(text)

    review = leakbound.review(["Zq secret"], broken, output=tmp_path / "a")
    for _ in range(2):
        with pytest.raises(DetectorError, match='on_failure="empty"') as raised:
            review.next()
        assert "secret" not in str(raised.value)
    review = leakbound.review(["Zq secret"], broken, output=tmp_path / "b", on_failure="empty")
    work(review, lambda _: [Span(0, 2, "PERSON")])
    result = leakbound.review(tmp_path / "b").result()
    assert result.overall.leaks == 1
    assert any("failed on some documents" in notice for notice in result.notices)


def test_a_detector_whose_labels_are_the_text_is_refused(tmp_path):
    found = [Document("0", spans=[Span(0, 6, "zq lee")])]
    with pytest.raises(InputError, match="is just the text that it covers") as raised:
        leakbound.review(["zq lee"], found, output=tmp_path).next()
    assert "zq" not in str(raised.value)


def test_each_field_of_a_record_is_reviewed_and_the_record_is_the_document(tmp_path):
    tickets = [{"id": n, "subject": "From Ann", "body": f"Ann has {n} cats"} for n in range(10)]
    corpus = write_jsonl(tmp_path / "tickets.jsonl", tickets)
    review = leakbound.review(corpus, nothing, output=tmp_path / "a", fields="subject,body")
    done = work(review, lambda one: [Span(at := one.text.index("Ann"), at + 3, "PERSON")])
    assert {"3#subject", "3#body"} < {one.document for one in done}
    result = review.result()
    assert (result.documents, result.overall.leaks_per_1000_documents.value) == (10, 2000)


def test_saved_predictions_take_a_threshold_and_a_filter(tmp_path):
    spans = [Span(0, 3, "PERSON", 0.9), Span(4, 7, "PERSON", 0.2), Span(8, 15, "PERSON", 0.9)]
    case = Case([Document("a", "Ann Bob unknown")], [Document("a", spans=spans)], {"a": spans})
    review = case.review(tmp_path, threshold=0.5, filter="allow-list")
    work(review, case.pii)
    assert review.result().overall.leaks == 2


def test_a_corpus_too_large_to_keep_gives_the_same_passages(tmp_path, monkeypatch):
    case = notes(60, lines=20)
    whole = work(case.review(tmp_path / "a"), case.pii, 60)
    monkeypatch.setattr(texts, "_KEPT_DOCUMENTS", 25)
    assert work(case.review(tmp_path / "b"), case.pii, 60) == whole


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([Span(500, 505, "PERSON")], "does not start in the passage"),
        ([Span(4, 4, "PERSON")], "is empty"),
        ([Span(4, 5000, "PERSON")], "ends past the document"),
        ([Span(4, 9, " ")], "not a short name"),
        ([Span(4, 9, "Zq0x0")], "is just the text that it covers"),
        ([(4.5, 9, "PERSON")], "a whole start"),
        (["Zq0x0"], "a whole start"),
        (None, "must be a list"),
    ],
)
def test_a_bad_answer_is_refused_and_leaves_the_passage_open(tmp_path, spans, message):
    review = notes(1).review(tmp_path)
    passage = review.next()
    with pytest.raises(InputError, match=message) as raised:
        review.answer(passage, spans)
    assert "Zq" not in f"{raised.value} {passage} {review}"
    assert review.next() == passage


def test_only_this_reviews_passages_and_questions_are_taken(tmp_path):
    case = notes(5)
    review = case.review(tmp_path / "a")
    with pytest.raises(InputError, match="no passage of this review"):
        review.answer(notes(5, lines=3).review(tmp_path / "b").next(), [])
    with pytest.raises(InputError, match="no answer yet"):
        review.passage(3)
    (passage,) = work(review, case.pii, 1)
    with pytest.raises(InputError, match="not a question"):
        review.confirm(passage, passage.masks[0], False)
    with pytest.raises(InputError, match="True or False"):
        review.confirm(passage, passage.masks[0], "no")
