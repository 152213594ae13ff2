"""A review's figures, and every way in which it must not reach a wrong pass."""

import math
import random
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from review_cases import careless, notes, presses_enter, until, work
from scipy.stats import beta
from support import shared, write_jsonl

import leakbound
from leakbound import Document, InputError, Span
from leakbound.api.review import TakenError
from leakbound.detectors.adapting.trained_on import TrainedOn
from leakbound.detectors.base import Detector, Found
from leakbound.reviewing import dealing
from leakbound.stats.reviews import Checks, Work, adjusted_bounds
from leakbound.stats.sequences import anytime_confidence
from leakbound.stats.sums import Sums


def floor(value):
    return {"masked_recall": value}


def test_the_adjusted_bound_is_the_documented_formula(tmp_path):
    case = notes(400, recall=0.9)
    review, sloppy = case.review(tmp_path), careless(case, 0.7)
    work(review, lambda one: sloppy(one)[one.position % 5 == 0 :], 120, reply=False)
    result = review.result()
    (one,), seen = result.reviewers, result.overall.unadjusted_masked_recall
    tail = (1 - anytime_confidence(np.array(120.0), 0.95)) / 2
    c, c_low = one.caught / one.planted, beta.ppf(tail, one.caught, one.planted - one.caught + 1)
    s, s_high = one.kept / one.shown, beta.ppf(1 - tail, one.kept + 1, one.shown - one.kept)
    o_high = (1 - seen.low) / seen.low
    o = min((seen.total - seen.hits + 0.5) / seen.hits, o_high)
    reach = math.hypot(math.log(o_high / o), math.log(c / c_low), math.log(s_high / s))
    assert c < s < 1
    assert result.overall.masked_recall.low == pytest.approx(1 / (1 + o * s / c * math.exp(reach)))
    assert result.overall.masked_recall.high == seen.high
    assert result.overall.catch_rate.value == pytest.approx(c / s)


@pytest.mark.parametrize("skips", [False, True])
def test_pressing_enter_wherever_no_mask_is_drawn_withholds_the_pass(tmp_path, skips):
    case = notes(60, recall=1)
    lone = notes(200, recall=0.5, lines=1)
    for text, found in zip(lone.corpus, lone.predictions, strict=True):
        case.corpus.append(Document(f"{text.id}b", text.text))
        case.predictions.append(Document(f"{text.id}b", spans=found.spans))
        case.gold[f"{text.id}b"] = lone.gold[text.id]
    review = case.review(tmp_path, floor=floor(0.7))
    work(review, lambda one: [] if skips and not one.masks else case.pii(one))
    own = review.result()
    scored = leakbound.evaluate(tmp_path, case.predictions, texts=case.corpus, floor=floor(0.7))
    expected = ("insufficient", ["unread-review"]) if skips else ("pass", [])
    for result in (own, scored):
        assert (result.verdict, [doubt.code for doubt in result.doubts]) == expected
    assert bool(own.may_claim) != skips


class Memorised(Detector):
    def __init__(self, texts):
        self.hashes = TrainedOn.of(texts).to_bytes()

    def find(self, texts):
        found = (re.finditer(r"Zq\w+", text) for text in texts)
        return [Found([Span(*match.span(), "PERSON") for match in one]) for one in found]

    def identity(self):
        return {"detector": "memorised"}

    def trained_on(self):
        return self.hashes


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("is_trained", [False, True])
def test_a_model_that_was_trained_on_the_corpus_is_doubted(tmp_path, is_trained, is_saved):
    case = notes(40)
    corpus = write_jsonl(tmp_path / "c.jsonl", [{"id": d.id, "text": d.text} for d in case.corpus])
    found = Memorised([case.corpus[0].text if is_trained else "Another text altogether, by Zq1."])
    if is_saved:
        leakbound.detect(corpus, detector=found, output=tmp_path / "found.jsonl")
        found = tmp_path / "found.jsonl"
    with leakbound.review(corpus, found, output=tmp_path / "review", floor=floor(0.7)) as review:
        work(review, case.pii)
    result = leakbound.review(tmp_path / "review").result()
    expected = ("insufficient", ["trained-on-test"]) if is_trained else ("pass", [])
    assert (result.verdict, [doubt.code for doubt in result.doubts]) == expected
    accepted = leakbound.review(tmp_path / "review", accept="trained-on-test").result()
    assert accepted.verdict == "pass"


def test_a_finished_review_counts_as_evaluate_does(tmp_path):
    rng, gold, found = random.Random(0), [], []
    for number in range(40):
        text = "".join(rng.choices("ab1 .-\n東é\u0301", k=rng.randint(1, 700)))
        edges = sorted(rng.sample(range(len(text) + 1), min(len(text) + 1, 24)))
        pairs = zip(edges[::2], edges[1::2], strict=False)
        spans = [Span(start, min(end, start + 6), rng.choice("XY")) for start, end in pairs]
        moved = [Span(s.start + rng.randint(0, 1), s.end, rng.choice("XZ")) for s in spans]
        gold.append(Document(str(number), text, spans))
        found.append(Document(str(number), spans=[s for s in moved if s.start < s.end]))
    review = leakbound.review(gold, found, output=tmp_path)
    own = lambda p: [s for s in gold[int(p.document)].spans if p.start <= s.start < p.end]  # noqa: E731
    work(review, own, reply=False)
    result, truth = review.result(), leakbound.evaluate(gold, found)
    pairs = [(result.overall, truth.overall), *((result.labels[n], truth.labels[n]) for n in "XY")]
    for ours, theirs in pairs:
        recall = ours.masked_recall
        assert (recall.hits, recall.total) == (theirs.masked_recall.hits, theirs.recall.total)
        assert recall.low < recall.value == recall.high
    assert result.verdict is None
    assert result.overall.leaks_per_1000_documents.value == pytest.approx(25 * result.overall.leaks)


def test_a_careful_review_passes_a_good_detector_about_when_forecast(tmp_path):
    case = notes(600)
    review = case.review(tmp_path, floor=floor(0.9))
    work(review, case.pii, 60)
    left = review.progress().left
    while review.progress().verdict == "insufficient":
        work(review, case.pii, 5)
    result = review.result()
    result.assert_passed()
    assert 0.6 < result.passages / (60 + left) < 1.6
    assert 0.9 <= result.overall.masked_recall.low < 0.97
    leaks = result.overall.leaks_per_1000_documents
    assert leaks.low < 360 < leaks.high


def test_presidio_fails_on_its_own_sentences_within_100_passages(tmp_path):
    files = shared("presidio-synth/gold.json"), shared("presidio-synth/analyzer.jsonl")
    gold = {one.id: one.spans for one in leakbound.read(files[0])}
    review = leakbound.review(*files, output=tmp_path, floor=floor(0.9))
    own = lambda p: [s for s in gold[p.document] if p.start <= s.start < p.end]  # noqa: E731
    work(review, own, 100, reply=False)
    assert review.result().verdict == "fail"


@pytest.mark.parametrize("reply", [True, False])
def test_pressing_enter_never_passes_even_after_marking_the_plants_later(tmp_path, reply):
    case = notes(80, recall=0.6)
    review = case.review(tmp_path, floor=floor(0.01))
    for passage in work(review, presses_enter, reply=reply):
        review.answer(passage, case.detected(passage))
    result = review.result()
    assert result.overall.masked_recall.value == 1
    assert (result.verdict, result.overall.masked_recall.low) == ("insufficient", 0)
    assert (result.may_claim, result.overall.leaks_per_1000_documents.high) == ([], None)


def test_a_reviewer_who_misses_half_cannot_pass_a_detector_below_the_floor(tmp_path):
    case = notes(300, recall=0.75)
    review = case.review(tmp_path)
    work(review, careless(case, 0.4), 250, reply=False)
    result = review.result()
    assert result.overall.unadjusted_masked_recall.low > 0.8
    assert result.overall.masked_recall.low < 0.75
    assert not result


def test_saying_yes_to_false_plants_does_not_raise_the_bound():
    def low(confirmed):
        masked = np.full(10_000, 10.0 + confirmed)
        checks = Checks(*np.array([2e4, 1e4, 18e4, 9e4, 2e4, masked.sum()]))
        return adjusted_bounds([Work(Sums.of(masked, masked + 1), checks)], 0.99).low

    assert low(confirmed=1) == pytest.approx(low(confirmed=0), abs=1e-3)


@pytest.mark.parametrize(("marks_pii", "verdict"), [(True, "fail"), (False, "insufficient")])
def test_a_detector_without_masks_never_passes(tmp_path, marks_pii, verdict):
    case = notes(30, recall=0)
    review = case.review(tmp_path)
    work(review, case.pii if marks_pii else presses_enter)
    assert review.result().verdict == verdict


def test_a_skipped_passage_holds_back_all_that_follow_and_comes_again(tmp_path):
    case = notes(60, recall=0.9)
    review = case.review(tmp_path)
    skipped = until(review, case.leaks, case.pii)
    review.skip(skipped)
    assert skipped not in work(review, case.pii, 10)
    result = review.result()
    assert (result.passages, result.held_back, result.overall.leaks) == (skipped.position, 10, 0)
    assert "is still open" in result.notices[0]
    assert case.review(tmp_path).next() == skipped
    assert work(review, case.pii, 1) == [skipped]
    assert review.result().passages == skipped.position + 11


def test_an_edit_adds_leaks_but_a_pass_that_rests_on_removed_ones_is_in_doubt(tmp_path):
    case = notes(100, recall=0.7)
    review = case.review(tmp_path)
    done = work(review, case.detected, 90)
    for passage in done:
        review.answer(passage, case.pii(passage))
    leaks = review.result().overall.leaks
    assert (review.result().verdict, leaks) == ("fail", sum(len(case.leaks(p)) for p in done))
    for passage in done:
        review.answer(passage.position, case.detected(passage))
    assert review.passage(review.history()[-1]).spans == case.detected(done[-1])
    result = review.result()
    assert (result.verdict, result.removed_leaks, result.may_claim) == ("insufficient", leaks, [])
    assert {one.verdict for one in result.targets[0].labels.values()} == {"insufficient"}
    assert "Doubt leaks-removed" in str(result)
    accepted = leakbound.review(tmp_path, accept="leaks-removed").result()
    assert (accepted.verdict, accepted.doubts[0].accepted) == ("pass", True)


def test_without_a_floor_no_claim_rests_on_removed_leaks(tmp_path):
    case = notes(60, recall=0.7)
    review = case.review(tmp_path, floor=None)
    for passage in work(review, case.pii, 50):
        review.answer(passage, case.detected(passage))
    result = review.result()
    claimed = [float(re.search(r"at least (0\.\d+)", claim)[1]) for claim in result.may_claim]
    assert max(claimed) < 0.7 < result.overall.masked_recall.low


def test_a_pass_that_rests_on_masks_in_pieces_is_in_doubt(tmp_path):
    case = notes(150, recall=0.7)
    for at, one in enumerate(case.predictions):
        pieces = [Span(n, n + 1, s.label) for s in one.spans for n in range(s.start, s.end)]
        case.predictions[at] = Document(one.id, spans=pieces)
    review = case.review(tmp_path)

    def marks_what_shows(passage):
        starts = {mask.start for mask in passage.masks}
        return [*passage.masks, *(one for one in case.pii(passage) if one.start not in starts)]

    work(review, marks_what_shows)
    result = review.result()
    assert result.overall.masked_recall.low > 0.8
    assert (result.verdict, result.doubts[0].code) == ("insufficient", "masked-in-pieces")


def test_masking_everything_is_in_doubt(tmp_path):
    case = notes(150)
    everything = [Span(at, at + 15, "PII") for at in range(0, 180, 15)]
    corpus = [Document(one.id, one.text.ljust(200)) for one in case.corpus]
    review = leakbound.review(corpus, lambda _: everything, output=tmp_path, floor=floor(0.3))
    work(review, case.pii, 60)
    result = review.result()
    assert result.overall.over_masking.value > 0.8
    assert (result.verdict, result.doubts[0].code) == ("insufficient", "masks-most-text")


def test_a_label_passes_only_by_its_own_plants(tmp_path):
    case = notes(120)
    review = case.review(tmp_path)
    work(review, lambda p: [s for s in case.pii(p) if s in p.masks or s.label == "PERSON"])
    result = review.result()
    assert (result.labels["CITY"].leaks, result.labels["CITY"].masked_recall.low) == (0, 0)
    verdicts = {name: one.verdict for name, one in result.targets[0].labels.items()}
    assert verdicts == {"PERSON": "pass", "CITY": "insufficient"}


def test_leaks_under_a_related_label_keep_a_label_from_passing(tmp_path):
    case = notes(100, recall=0.7)
    review = case.review(tmp_path)
    work(review, lambda p: [*case.detected(p), *((s.start, s.end, "PII") for s in case.leaks(p))])
    result = review.result()
    assert result.labels["CITY"].masked_recall.value == 1
    assert result.targets[0].labels["CITY"].verdict == "insufficient"


def test_a_careful_reviewer_does_not_vouch_for_a_careless_one(tmp_path):
    case = notes(200, recall=0.9)
    review = case.review(tmp_path, floor=floor(0.5))
    for _ in range(20):
        work(review, case.pii, 4, reviewer="Ana")
        work(review, presses_enter, 1, reviewer="Bo")
    result = review.result()
    assert {one.name: one.catch_rate.value for one in result.reviewers} == {"Ana": 1, "Bo": 0}
    assert (result.verdict, result.overall.masked_recall.low) == ("insufficient", 0)
    assert 'Reviewer "Bo" has caught 0' in result.notices[0]
    with pytest.raises(TakenError):
        review.passage(0, reviewer="Bo")
    with pytest.raises(TakenError):
        review.answer(4, [], reviewer="Ana")


def test_passages_of_someone_who_left_unmeasured_are_read_again(tmp_path):
    case = notes(200, recall=0.9)
    first = case.review(tmp_path, reviewer="Bo")
    (passage, *_) = left = work(first, lambda one: [*one.masks, Span(0, 3, "PERSON")], 3)
    review = case.review(tmp_path, reviewer="ana")
    done = work(review, case.pii, 40, reply=False, reviewer="ANA")
    assert [one for one in done if one.position < 3] == left
    result = review.result()
    assert (result.passages, result.removed_leaks, len(result.reviewers)) == (40, 3, 1)
    fresh = [one for one in done if one not in left]
    assert result.reviewers[0].planted == sum(len(case.plants(one)) for one in fresh)
    assert result.overall.masked_recall.low > 0.5
    with pytest.raises(TakenError):
        first.answer(passage, [])


def test_pressing_enter_through_a_second_reading_lowers_the_catch_rate(tmp_path):
    case = notes(150, recall=0.8)
    with case.review(tmp_path) as review:
        work(review, case.pii, 30, reviewer="Ana")
        work(review, presses_enter, reply=False, reviewer="Bo")
    with case.review(tmp_path) as review:
        assert len(work(review, presses_enter, reply=False, reviewer="Ana")) == 120
    own = review.result().overall
    truth = sum(len(one.spans) for one in case.predictions) / (150 * 12)
    assert own.catch_rate.value < 0.3
    assert 0 < own.masked_recall.low < truth
    scored = leakbound.evaluate(tmp_path, case.predictions, texts=case.corpus)
    assert scored.overall.masked_recall.low == pytest.approx(own.masked_recall.low)


def test_reviewers_at_once_get_different_passages(tmp_path):
    case = notes(60)
    review = case.review(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(lambda name: work(review, case.pii, reviewer=name), "abcd"))
    assert sorted(one.position for share in shares for one in share) == list(range(60))
    assert review.result().overall.masked_recall.total == 60 * 12


def test_an_idle_reviewers_passage_goes_to_another(tmp_path, monkeypatch):
    review = notes(5).review(tmp_path)
    held = review.next(reviewer="Bo")
    assert work(review, presses_enter, 1, reviewer="Ana") != [held]
    assert not any("still open" in hint for hint in review.progress().hints)
    monkeypatch.setattr(dealing, "IDLE_SECONDS", 0)
    assert work(review, presses_enter, 1, reviewer="Cy") == [held]
    with pytest.raises(TakenError):
        review.answer(held, [], reviewer="Bo")


def test_a_claim_about_the_source_counts_documents_not_passages(tmp_path):
    case = notes(5, lines=400)
    review = case.review(tmp_path)
    work(review, case.pii, 120)
    result = review.result()
    assert result.verdict == "pass"
    assert result.source_masked_recall.low < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"floor": {"document_recall": 0.9}}, "does not measure document_recall"),
        ({"floor": floor(90)}, "Write 90% as 0.9"),
        ({"interval": "wilson"}, 'unknown option "interval"'),
        ({"only": "PERSON", "label_list": "Who"}, "no mark would count"),
        ({"reviewer": " "}, "a reviewer's name"),
        ({"detector": "patterns"}, "two detectors"),
        ({"language": "en"}, "no detector is run"),
    ],
)
def test_bad_options_are_refused_before_a_folder_is_made(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        notes(1).review(tmp_path / "review", **options)
    assert not (tmp_path / "review").exists()
