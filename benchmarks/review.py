"""How often a review's lower bound ever passes the truth, and how much reading a verdict takes.

Usage: python benchmarks/review.py [REVIEWS]

The simulated reviews use the product's passages, order and bounds; only the answers are drawn at
random. The last section runs `leakbound.review` itself, with the gold as the reviewer.
"""

import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from locations import DATA
from review_populations import (
    MEDDOCAN,
    Person,
    Population,
    hidden_bursts,
    meddocan,
    rare_giants,
    reviewed,
)

import leakbound
from leakbound.core.arrays import Floats, Ints
from leakbound.inputs.review_counts import COLUMNS, ReviewCounts
from leakbound.reviewing.passages import Order
from leakbound.stats.intervals import bounds
from leakbound.stats.reviews import Checks, Work, adjusted_bounds
from leakbound.stats.sequences import anytime_confidence
from leakbound.stats.sums import Sums

# The bound is looked at after so many passages.
LOOKS = np.concatenate([np.arange(10, 1000, 10), np.arange(1000, 4001, 25)])
PEOPLE = {
    "finds every leak": [Person()],
    "finds 90%": [Person(0.9)],
    "finds 70%": [Person(0.7)],
    "finds 50%": [Person(0.5)],
    "finds 70%; half the masks are false, and removed": [Person(0.7, 0.5)],
    "finds every leak; half the masks are false, and left": [Person(1, 0.5, False)],
    "finds 70%, and denies every missed plant": [Person(0.7, replies="no")],
    "half the masks are false; says yes to every question": [Person(1, 0.5, replies="yes")],
    "presses Enter on half of the passages": [Person(attends=0.5)],
    "finds 70%; suggestions or edits add half of the rest": [Person(0.7, suggested=0.5)],
    "takes back half of the leaks by later edits": [Person(takes_back=0.5)],
    "two in turn, who find 100% and 50%": [Person(), Person(0.5)],
    "two, who find 100% and 20%; the second does one in five": [*[Person()] * 4, Person(0.2)],
    "five who find 90% to 70%": [Person(0.9 - 0.05 * n) for n in range(5)],
    "only presses Enter": [Person(attends=0, replies="no")],
}


class Looks(NamedTuple):
    """Columns over the looks at one review."""

    unadjusted: Floats
    adjusted: Floats
    high: Floats
    characters: Floats


@cache
def order(size: int, seed: int) -> Ints:
    """The start of a review's order. A length of 1 makes each unit one passage."""
    return Order(np.ones(size, int), seed).between(0, LOOKS[-1])[0].astype(np.int32)


def drawn(population: Population, seed: int) -> Population:
    return population.at(order(len(population.masked), seed))


def answers(passages: Population, people: Sequence[Person], seed: int) -> ReviewCounts:
    """The people take passages in turn. One who is listed twice has two turns."""
    rng, distinct = np.random.default_rng(seed), list(dict.fromkeys(people))
    turns = np.resize([distinct.index(person) for person in people], len(passages.masked))
    rows = np.zeros((len(turns), len(COLUMNS)))
    for number, person in enumerate(distinct):
        rows[turns == number] = reviewed(passages.at(turns == number), person, rng)
    return ReviewCounts(rows, list(map(str, distinct))).replacing(reviewer=turns)


def running_sums(k: Floats, m: Floats, at: Ints) -> Sums:
    return Sums(*(np.cumsum(term)[at] for term in (k, m, k * k, k * m, m * m)))


def looks_at(counts: ReviewCounts, characters: Floats) -> Looks:
    """Do `counts.bounds` for every look at once."""
    at = LOOKS[len(counts) >= LOOKS] - 1
    # A pass that rests on removed leaks is in doubt, so the verdict counts them as leaks.
    k, m = counts["masked"], counts["spans"] + counts["removed"]

    def work(own: Floats) -> Work:
        checks = Checks(*(np.cumsum(counts[name] * own)[at] for name in Checks._fields))
        return Work(running_sums(k * own, m * own, at), checks)

    level = anytime_confidence(np.cumsum(m > 0)[at], 0.95)
    works = [work(counts["reviewer"] == number) for number in range(len(counts.reviewers))]
    _, low, high = adjusted_bounds(works, level)
    unadjusted = bounds(running_sums(k, counts["spans"], at), "guarded", level).low
    return Looks(unadjusted, low, high, np.cumsum(characters)[at])


def simulate(population: Population, people: Sequence[Person], reviews: int) -> Looks:
    """Return arrays with a row for each review."""
    each = []
    for seed in range(reviews):
        passages = drawn(population, seed)
        each.append(looks_at(answers(passages, people, seed), passages.characters))
    return Looks(*(np.array(column) for column in zip(*each, strict=True)))


def ever(happens: Floats) -> str:
    return f"{happens.any(axis=1).mean():.1%}"


def cost(low: Floats, floor: float, amounts: Floats, chance: float) -> str:
    """The amount by which that share of the reviews has passed."""
    spent = np.where(low >= floor, amounts, np.inf).min(axis=1)
    needed = np.quantile(spent, chance, method="higher")
    return f"{float(f'{needed:.3g}'):,.0f}" if np.isfinite(needed) else "not reached"


def table(title: str, *header: str) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def units(reviews: int) -> None:
    header = "population", "unit", "ever overclaims", "floor", "characters to certify, 4 in 5"
    table("The sampling unit, with the gold as a reviewer who is trusted:", *header)
    rng, large = np.random.default_rng(0), meddocan().repeated(20)
    giants, pairs = rare_giants(rng), np.arange(len(large.masked)) // 2
    cases = [
        ("MEDDOCAN", "document", large.grouped(large.document), 0.9),
        ("MEDDOCAN", "passage", large, 0.9),
        ("MEDDOCAN", "two passages", large.grouped(pairs), 0.9),
        ("1% of documents 40 times longer and worse", "document", giants.grouped(giants[3]), 0.75),
        ("1% of documents 40 times longer and worse", "passage", giants, 0.75),
        ("MEDDOCAN, ten more leaks in 1% of passages", "passage", hidden_bursts(rng), 0.8),
    ]
    for name, unit, population, floor in cases:
        found = simulate(population, [Person(false_masks=0)], reviews)
        overclaims = ever(found.unadjusted > population.recall)
        needed = cost(found.unadjusted, floor, found.characters, 0.8)
        row(f"{name} ({population.recall:.3f})", unit, overclaims, floor, needed)


def reviewers(reviews: int) -> None:
    header = ["the reviewer", "ever overclaims, unadjusted", "adjusted", "ever fails wrongly"]
    header += ["passages to certify 0.9: median", "4 in 5", "overclaims on reading all 3,093"]
    table("The reviewer, on MEDDOCAN repeated 20 times; in the last column, once:", *header)
    small, large = meddocan(), meddocan().repeated(20)
    for name, people in PEOPLE.items():
        found = simulate(large, people, reviews)
        whole = (answers(drawn(small, seed), people, seed) for seed in range(reviews))
        restored = (one.replacing(spans=one["spans"] + one["removed"]) for one in whole)
        lows = np.array([[one.bounds(0.95, complete=True).low] for one in restored])
        row(
            name,
            *(ever(low > large.recall) for low in found[:2]),
            ever(found.high < large.recall),
            *(cost(found.adjusted, 0.9, LOOKS, chance) for chance in (0.5, 0.8)),
            ever(lows > small.recall),
        )


def other_claims(reviews: int) -> None:
    table("Other claims, with a reviewer who finds 70%:", "claim", "ever overclaims")
    people, rng = [Person(0.7)], np.random.default_rng(0)
    populations = {
        "one label (TERRITORIO), by its own plants": meddocan("TERRITORIO").repeated(20),
        "1% of documents 40 times longer and worse": rare_giants(rng),
        "ten more leaks in 1% of passages": hidden_bursts(rng),
    }
    for name, population in populations.items():
        row(name, ever(simulate(population, people, reviews).adjusted > population.recall))
    source, lows = meddocan(), []
    by_document = [np.flatnonzero(source.document == one) for one in np.unique(source.document)]
    for seed in range(reviews):
        chosen = [by_document[one] for one in rng.integers(len(by_document), size=60)]
        numbers = np.repeat(np.arange(len(chosen)), list(map(len, chosen)))
        passages = drawn(source.at(np.concatenate(chosen))._replace(document=numbers), seed)
        counts = answers(passages, people, seed)
        parts = [(counts.rows[:size], passages.document[:size]) for size in range(100, 1000, 100)]
        looks = (
            ReviewCounts(rows, counts.reviewers).clustered_bounds(d, 0.95) for rows, d in parts
        )
        lows.append([one.low for one in looks])
    row("the source, from a corpus of 60 of its documents", ever(np.array(lows) > source.recall))


@cache
def gold_spans(path: Path) -> dict[str, Sequence[leakbound.Span]]:
    return {one.id: one.spans for one in leakbound.read(path)}


def run_review(
    files: tuple[Path, Path], seed: int, floor: float, *, reads: bool
) -> tuple[str, int, int]:
    """Review until the verdict is settled, and return it with the passages and characters read."""
    gold, target = gold_spans(files[0]), {"masked_recall": floor}
    with (
        tempfile.TemporaryDirectory() as folder,
        leakbound.review(*files, output=folder, floor=target, seed=seed) as review,
    ):
        while passage := review.next():
            pii = [s for s in gold[passage.document] if passage.start <= s.start < passage.end]
            for span in review.answer(passage, pii if reads else passage.masks):
                review.confirm(passage, span, False)  # the gold has marked all that is PII
            if passage.position + 1 in LOOKS and review.progress().verdict != "insufficient":
                break
        result = review.result()
    return result.verdict, result.passages, result.characters


def verdicts(reviews: int) -> None:
    header = "review", "runs", "pass", "fail", "passages: median", "most", "characters, 4 in 5"
    table("Reading until the verdict. All but the first row run leakbound.review:", *header)

    def summary(name: str, found: Sequence[tuple[str, int, int]]) -> None:
        outcomes, passages, characters = zip(*found, strict=True)
        amounts = np.median(passages), max(passages), np.quantile(characters, 0.8, method="higher")
        counts = len(found), outcomes.count("pass"), outcomes.count("fail")
        row(name, *(f"{number:,.0f}" for number in (*counts, *amounts)))

    simulated = []
    for _, low, _, characters in zip(*simulate(meddocan(), [Person()], reviews), strict=True):
        at = np.argmax(low >= 0.9) if low.max() >= 0.9 else len(low) - 1
        simulated.append(("pass" if low[at] >= 0.9 else "open", LOOKS[at], characters[at]))
    summary("MEDDOCAN's CRF at 0.9, simulated perfect reviewer", simulated)
    presidio = DATA / "presidio-synth/gold.json", DATA / "presidio-synth/analyzer.jsonl"
    cases = [
        ("MEDDOCAN's CRF at 0.9, gold as reviewer", 50, MEDDOCAN, 0.9, True),
        ("Presidio on presidio-synth at 0.9, gold as reviewer", 20, presidio, 0.9, True),
        ("MEDDOCAN's CRF at 0.1, Enter only", 1000, MEDDOCAN, 0.1, False),
        ("Presidio on presidio-synth at 0.1, Enter only", 500, presidio, 0.1, False),
    ]
    for name, one_in, files, floor, reads in cases:
        seeds = range(max(reviews // one_in, 1))
        summary(name, [run_review(files, seed, floor, reads=reads) for seed in seeds])


def main(reviews: int = 1000) -> None:
    print(f"{reviews:,} reviews a row, each looked at up to {len(LOOKS)} times.")
    print("A bound may overclaim in 2.5% of them.")
    for section in (units, reviewers, other_claims, verdicts):
        section(reviews)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
