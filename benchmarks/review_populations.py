"""The populations and the simulated reviewers of `review.py`."""

from functools import cache
from typing import NamedTuple

import numpy as np
from locations import DATA

import leakbound
from leakbound.core.arrays import Floats, Ints
from leakbound.inputs.review_counts import COLUMNS
from leakbound.reviewing.labels import ReviewLabels
from leakbound.reviewing.marking import DetectedDocument
from leakbound.reviewing.passages import PLANT_ONE_IN, passage_counts

MEDDOCAN = DATA / "meddocan/test", DATA / "meddocan/crf.jsonl"


class Population(NamedTuple):
    """For each unit: its masked spans, leaks, characters and document."""

    masked: Ints
    leaks: Ints
    characters: Ints
    document: Ints

    @property
    def recall(self) -> float:
        return self.masked.sum() / (self.masked.sum() + self.leaks.sum())

    def at(self, units: Ints) -> "Population":
        return Population(*(column[units] for column in self))

    def grouped(self, groups: Ints) -> "Population":
        """Join the units that have the same group, to make larger ones."""
        _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
        sums = (np.bincount(codes, column).astype(int) for column in self[:3])
        return Population(*sums, self.document[firsts])

    def repeated(self, times: int) -> "Population":
        """Make a corpus so large that a review never uses it up."""
        copies = self.at(np.tile(np.arange(len(self.masked)), times))
        offsets = np.repeat(np.arange(times), len(self.masked)) * (self.document.max() + 1)
        return copies._replace(document=copies.document + offsets)


@cache
def meddocan(label: str | None = None) -> Population:
    """MEDDOCAN with the larger CRF, cut into passages and judged as a review does it."""
    predictions = {one.id: one.spans for one in leakbound.read(MEDDOCAN[1])}
    rows = []
    for number, gold in enumerate(leakbound.read(MEDDOCAN[0])):
        found = DetectedDocument(
            number, gold.text, predictions[gold.id], ReviewLabels(None, None), 0
        )
        marks = found.judged(span for span in gold.spans if label in (None, span.label))
        for start, end in zip(found.cuts, found.cuts[1:], strict=False):
            own = [mark.masked for mark in marks if start <= mark.start < end]
            rows.append((sum(own), len(own) - sum(own), end - start, number))
    return Population(*np.array(rows).T)


def rare_giants(rng: np.random.Generator) -> Population:
    """1% of documents are 40 times longer, and half of their spans leak."""
    giant = np.arange(20_000) % 100 == 0
    lengths = np.where(giant, 40 * 720, 720)
    document = np.repeat(np.arange(len(giant)), passage_counts(lengths))
    spans = rng.poisson(5 / 3, len(document))
    masked = rng.binomial(spans, np.where(giant[document], 0.5, 0.99))
    return Population(masked, spans - masked, np.full(len(document), 240), document)


def hidden_bursts(rng: np.random.Generator) -> Population:
    """MEDDOCAN, with ten more leaks in 1% of the passages."""
    base = meddocan().repeated(20)
    return base._replace(leaks=base.leaks + 10 * (rng.random(len(base.leaks)) < 0.01))


class Person(NamedTuple):
    """How a simulated reviewer behaves."""

    finds: float = 1.0  # the chance of marking a value that is in plain text
    false_masks: float = 0.02  # the share of the detector's masks that hide nothing
    removes_false: bool = True
    replies: str = "truth"  # to a missed plant: truth, no or yes
    attends: float = 1.0  # the share of passages that they read; on the rest they press Enter
    suggested: float = 0.0  # the share of missed leaks that a suggestion or a later edit adds
    takes_back: float = 0.0  # the share of marked leaks that a later edit takes off


def reviewed(passages: Population, person: Person, rng: np.random.Generator) -> Floats:
    """Return the rows of `ReviewCounts` that this person's answers would give."""
    true = passages.masked
    false = rng.poisson(true.mean() * person.false_masks / (1 - person.false_masks), len(true))
    reads = rng.random(len(true)) < person.attends
    true_plants, false_plants = (rng.binomial(one, 1 / PLANT_ONE_IN) for one in (true, false))
    caught, leaks = (
        rng.binomial(one, person.finds * reads) for one in (true_plants, passages.leaks)
    )
    planted = true_plants + false_plants
    kept = true - true_plants + (false - false_plants) * ~(reads & person.removes_false)
    confirmed = {"truth": true_plants, "no": caught, "yes": planted}[person.replies]
    leaks += rng.binomial(passages.leaks - leaks, person.suggested)
    removed = rng.binomial(leaks, person.takes_back)
    columns = {
        "masked": kept + confirmed,
        "spans": kept + confirmed + leaks - removed,
        "removed": removed,
        "planted": planted,
        "caught": caught,
        "shown": true + false - planted,
        "kept": kept,
        "repeats": planted,
        "standing": kept + confirmed,
    }
    return np.stack([columns.get(name, 0 * true) for name in COLUMNS], axis=1).astype(float)
