"""Count a review's answers, passage by passage and reviewer by reviewer."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from leakbound.core.arrays import Floats, Ints, add_up
from leakbound.core.doubts import Doubt
from leakbound.formats.files.review_records import Mask, ReviewedPassage, continues, overlaps
from leakbound.stats.intervals import Bounds, bounds
from leakbound.stats.reviews import Checks, Work, adjusted_bounds, skips_unmasked_passages
from leakbound.stats.sequences import anytime_confidence
from leakbound.stats.sums import Sums

COLUMNS = (
    "reviewer",
    "masked",
    "spans",
    "removed",  # leaks that a later edit took off
    "pieces",  # masked spans that continue the masked span before them
    "over_masked",
    "other",  # characters that are neither space nor PII
    "again",  # 1 for a second reading
    *Checks._fields,
)
_FIRST_CHECK = len(COLUMNS) - len(Checks._fields)
_SKIPS_UNMASKED = Doubt(
    "unread-review",
    "A reviewer misses the planted leaks in passages that show no mask, and catches the others. "
    "So real leaks in such passages go unseen, and the bound does not allow for that.",
    "Read every passage, with or without masks. Review more, or start anew in another folder.",
)


def skipping_doubts(reviewers: Iterable[Floats]) -> list[Doubt]:
    """Each reviewer's table has a row for each first reading, and the columns of `Checks`."""
    skips = any(skips_unmasked_passages(Checks(*own.T)) for own in reviewers)
    return [_SKIPS_UNMASKED] if skips else []


def checks_of(passage: ReviewedPassage, masks: Sequence[Mask]) -> tuple[int, ...]:
    """Return the fields of `Checks` for some of a passage's masks."""
    if passage.is_second_reading:
        # The reader may know these plants, under another name. So only what they miss counts.
        masks = [one for one in masks if not one.marked]
    planted, shown = [one for one in masks if one.planted], [m for m in masks if not m.planted]
    return (
        len(planted),
        sum(one.marked for one in planted),
        len(shown),
        sum(one.marked for one in shown),
        sum(one.repeats for one in planted),
        sum(overlaps(one, passage.marks) for one in masks),
    )


def row_of(passage: ReviewedPassage, reviewer: int) -> tuple[int, ...]:
    """Return a passage's numbers, as `COLUMNS` names them."""
    marks, last = passage.marks, passage.last
    spans = sum(mark.masked for mark in marks), len(marks), len(passage.removed_leaks)
    pieces = sum(a.masked and b.masked and continues(a, b) for a, b in pairwise(marks))
    characters = last.over_masked, last.other_characters
    checks = checks_of(passage, passage.first.masks)
    return reviewer, *spans, pieces, *characters, passage.is_second_reading, *checks


class ReviewCounts:
    """A table with a row for each passage, from which every figure of a review is a sum."""

    def __init__(self, rows: Floats, reviewers: Sequence[str]) -> None:
        self.rows, self.reviewers = rows, reviewers

    @classmethod
    def of(cls, passages: Iterable[ReviewedPassage]) -> Self:
        numbers: dict[str, int] = {}
        rows = [row_of(one, numbers.setdefault(one.reviewer, len(numbers))) for one in passages]
        return cls(np.array(rows, float).reshape(-1, len(COLUMNS)), list(numbers))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> Floats:
        return self.rows[:, COLUMNS.index(column)]

    def replacing(self, **columns: Floats) -> "ReviewCounts":
        rows = self.rows.copy()
        for name, values in columns.items():
            rows[:, COLUMNS.index(name)] = values
        return ReviewCounts(rows, self.reviewers)

    def by_reviewer(self) -> dict[str, "ReviewCounts"]:
        """Split the table. A reviewer without a passage in it is left out."""
        parts = (
            (name, self.rows[self["reviewer"] == at]) for at, name in enumerate(self.reviewers)
        )
        return {name: ReviewCounts(rows, self.reviewers) for name, rows in parts if len(rows)}

    @property
    def checks(self) -> Checks:
        return Checks(*self.rows[:, _FIRST_CHECK:].sum(axis=0))

    @property
    def first_readings(self) -> Floats:
        """The checks of each passage that nobody had answered before."""
        return np.asarray(self.rows[self["again"] == 0, _FIRST_CHECK:])

    @property
    def work(self) -> Work:
        return Work(Sums.of(self["masked"], self["spans"]), self.checks)

    def level(self, confidence: float, times: float | Floats = 1.0) -> Floats:
        """Return the level at which bounds hold whenever the review stops."""
        return anytime_confidence(np.asarray(np.count_nonzero(self["spans"]) * times), confidence)

    def bounds(
        self, confidence: float, *, complete: bool = False, times: float | Floats = 1.0
    ) -> Bounds:
        """Return the adjusted bounds, or those of a review like this one but `times` as long."""
        works = [part.work for part in self.by_reviewer().values()] or [self.work]
        scaled = [Work(sums.times(times), checks.times(times)) for sums, checks in works]
        return adjusted_bounds(scaled, self.level(confidence, times), complete=complete)

    def clustered_bounds(self, clusters: Ints, confidence: float) -> Bounds:
        """Return the adjusted bounds with a larger unit: `clusters` has each passage's."""
        units = np.unique(clusters, return_inverse=True)[1]

        def sums(chosen: Floats | float) -> Sums:
            return Sums.of(*(add_up(units, self[name] * chosen, 0) for name in ("masked", "spans")))

        informative = np.count_nonzero(add_up(units, self["spans"], 0))
        level = anytime_confidence(np.asarray(informative, float), confidence)
        works = [
            Work(sums(1.0 * (self["reviewer"] == self.reviewers.index(name))), own.checks)
            for name, own in self.by_reviewer().items()
        ]
        # Reviewers share clusters, which only the pooled sums can show.
        value, low, high = bounds(sums(1.0), "guarded", level)
        return Bounds(
            value, np.minimum(low, adjusted_bounds(works or [self.work], level).low), high
        )
