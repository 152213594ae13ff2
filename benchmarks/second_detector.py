"""How often a review's gold overclaims for a detector other than the one that was shown.

Usage: python benchmarks/second_detector.py [REVIEWS]

The first table draws the answers at random, and gives their counts to the product's bounds at every
look. The second runs `leakbound.review` and then `leakbound.evaluate` on its folder.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from locations import DATA
from review import LOOKS, ever, order, row, running_sums, table
from review_populations import MEDDOCAN, Person

import leakbound
from leakbound.core.arrays import Flags, Floats, Ints
from leakbound.reviewing.labels import ReviewLabels
from leakbound.reviewing.marking import DetectedDocument
from leakbound.reviewing.passages import PLANT_ONE_IN
from leakbound.stats.difference import Changes
from leakbound.stats.intervals import bounds
from leakbound.stats.review_gold import Allowance
from leakbound.stats.reviews import Checks, Work

SMALL_CRF = DATA / "meddocan/crf-small.jsonl"
PEOPLE = {
    "finds every leak": [Person()],
    "finds 90%": [Person(0.9)],
    "finds 70%": [Person(0.7)],
    "finds 50%": [Person(0.5)],
    "finds every leak; half the masks are false, and left": [Person(1, 0.5, False)],
    "finds 70%, and denies every missed plant": [Person(0.7, replies="no")],
    "two in turn, who find 100% and 50%": [Person(), Person(0.5)],
}


class Values(NamedTuple):
    """Every gold span of MEDDOCAN: its passage, and whether each CRF masks it."""

    passage: Ints
    large: Flags
    small: Flags


class Pair(NamedTuple):
    """Two detectors. `second` is given the values, and those that the reviewer would find."""

    shown: Callable[[Values], Flags]
    second: Callable[[Values, Flags], Flags]


PAIRS = {
    "the small CRF, after the large": Pair(lambda v: v.large, lambda v, _: v.small),
    "the large CRF, after the small": Pair(lambda v: v.small, lambda v, _: v.large),
    # The worst case: it is flawless on the gold, and misses all that the gold lacks.
    "one that adds just the leaks that the reviewer finds": Pair(
        lambda v: v.large, lambda v, found: v.large | found
    ),
}


def meddocan_values(times: int) -> Values:
    found = [{one.id: one.spans for one in leakbound.read(f)} for f in (MEDDOCAN[1], SMALL_CRF)]
    rows, passages = [], 0
    for number, gold in enumerate(leakbound.read(MEDDOCAN[0])):
        large, small = (
            DetectedDocument(number, gold.text, one[gold.id], ReviewLabels(None, None), 0)
            for one in found
        )
        for one, other in zip(large.judged(gold.spans), small.judged(gold.spans), strict=True):
            passage = passages + np.searchsorted(large.cuts, one.start, "right") - 1
            rows.append((passage, one.masked, other.masked))
        passages += len(large.cuts) - 1
    passage, by_large, by_small = np.array(rows).T
    copies = (passage + passages * np.arange(times)[:, None]).ravel()
    return Values(copies, np.tile(by_large > 0, times), np.tile(by_small > 0, times))


def lower_bounds(values: Values, pair: Pair, people: list[Person], seed: int) -> tuple[Floats, ...]:
    """Return at every look the lower bound, unadjusted and adjusted, and those of the gain."""
    rng, size = np.random.default_rng(seed), LOOKS[-1]
    place = np.full(values.passage.max() + 1, -1)
    place[order(len(place), seed)] = np.arange(size)
    drawn = Values(*(column[place[values.passage] >= 0] for column in values))
    at, turn = place[drawn.passage], np.arange(size) % len(people)

    def by_passage(flags: Flags) -> Floats:
        return np.bincount(at, flags, size)

    masked = pair.shown(drawn)
    finds = rng.random(len(at)) < np.array([one.finds for one in people])[turn[at]]
    planted = masked & (rng.random(len(at)) < 1 / PLANT_ONE_IN)
    denies = np.array([one.replies == "no" for one in people])[turn[at]]
    in_gold = finds | (masked & ~(planted & denies))
    share = people[0].false_masks
    false = rng.poisson(masked.sum() / size * share / (1 - share), size)
    false_plants = rng.binomial(false, 1 / PLANT_ONE_IN)
    left = (false - false_plants) * (not people[0].removes_false)
    # The second detector is taken to repeat every false mask that was left, which flatters it.
    spans, hits = (by_passage(in_gold & own) + left for own in (True, pair.second(drawn, finds)))
    standing, plants = by_passage(in_gold & masked) + left, by_passage(planted) + false_plants
    kept = by_passage(masked & ~planted)
    counts = plants, by_passage(planted & finds), kept + false - false_plants, kept + left
    shown, by_reviewer, looks = [], [], LOOKS - 1
    for own in (turn == number for number in range(len(people))):
        checks = Checks(*(np.cumsum(one * own)[looks] for one in (*counts, plants, standing)))
        shown.append(Work(running_sums(standing * own, spans * own, looks), checks))
        by_reviewer.append(running_sums(hits * own, spans * own, looks))
    allowance = Allowance(shown, np.cumsum(spans > 0)[looks], 0.0 * looks, 0.95, complete=False)
    pooled = running_sums(hits, spans, looks)
    second = pair.second(drawn, finds)
    gained, lost = (by_passage(in_gold & own) for own in (second & ~masked, masked & ~second))
    changes = Changes.of(
        *(running_sums(one, spans, looks) for one in (gained, lost, gained + lost))
    )
    # The shown detector gains nothing on its own masks, so only the losses can be on false ones.
    gain = allowance.difference(changes.bounds(allowance.level), [0 * looks, changes.lost.share])
    seen, adjusted = (
        bounds(pooled, "guarded", allowance.level),
        allowance.recall(pooled, by_reviewer),
    )
    return seen.low, adjusted.low, gain.low, gain.high


def simulated(reviews: int) -> None:
    header = "second detector", "the reviewer", "its recall", "ever overclaims, unadjusted"
    header += "adjusted", "median bound at 1,000 passages", "compare's interval ever misses"
    table("On MEDDOCAN repeated 10 times:", *header)
    values = meddocan_values(10)
    for name, pair in PAIRS.items():
        for who, people in PEOPLE.items():
            chance = np.mean([one.finds for one in people])
            found, missed = (pair.second(values, np.bool_(one)).mean() for one in (True, False))
            truth = chance * found + (1 - chance) * missed
            lows = np.array([lower_bounds(values, pair, people, seed) for seed in range(reviews)])
            overclaims = (lows[:, :2] > truth).any(axis=2).mean(axis=0)
            gain = truth - pair.shown(values).mean()
            misses = ever((lows[:, 2] > gain) | (lows[:, 3] < gain))
            typical = np.median(lows[:, 1, np.searchsorted(LOOKS, 1000)])
            shares = (f"{share:.1%}" for share in overclaims)
            row(name, who, f"{truth:.3f}", *shares, f"{typical:.3f}", misses)


def end_to_end(reviews: int, passages: int = 500, finds: float = 0.5) -> None:
    header = "second detector", "its recall", "mean as reviewed", "highest bound", "overclaims"
    title = f"Through review and evaluate: {reviews} reviews of {passages}, finding {finds:.0%}:"
    table(title, *header)
    gold, rng = leakbound.read(MEDDOCAN[0]), np.random.default_rng(0)
    easy = {one.id: [span for span in one.spans if rng.random() < finds] for one in gold}
    own = [
        leakbound.Document(one.id, spans=[*one.spans, *easy[one.id]])
        for one in leakbound.read(MEDDOCAN[1])
    ]
    seconds = {"the small CRF": SMALL_CRF, "the large CRF and what the reviewer finds": own}
    figures: dict[str, list] = {name: [] for name in seconds}
    truth = {one.id: one.spans for one in gold}
    for seed in range(reviews):
        with tempfile.TemporaryDirectory() as folder:
            _review(Path(folder), seed, passages, truth, easy)
            for name, second in seconds.items():
                figures[name].append(leakbound.evaluate(folder, second).overall.masked_recall)
    for name, second in seconds.items():
        recall = leakbound.evaluate(gold, second).overall.masked_recall.value
        value, low = np.array([(one.value, one.low) for one in figures[name]]).T
        shares = (f"{one:.3f}" for one in (recall, value.mean(), low.max()))
        row(name, *shares, f"{(low > recall).sum()} of {reviews}")


def _review(folder: Path, seed: int, passages: int, truth: dict, easy: dict) -> None:
    """Review as one who keeps the right masks, and of the rest sees only the easy values."""
    with leakbound.review(*MEDDOCAN, output=folder, seed=seed) as review:
        for _ in range(passages):
            passage = review.next()
            pii = [
                one for one in truth[passage.document] if passage.start <= one.start < passage.end
            ]
            seen = [one for one in pii if one in easy[passage.document] or _on(one, passage.masks)]
            for span in review.answer(passage, seen):
                review.confirm(passage, span, _on(span, pii))


def _on(span: leakbound.Span, others: list[leakbound.Span]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)


def main(reviews: int = 1000) -> None:
    print(f"{reviews:,} reviews a row, each looked at {len(LOOKS)} times. 2.5% may overclaim.")
    simulated(reviews)
    end_to_end(max(reviews // 25, 1))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
