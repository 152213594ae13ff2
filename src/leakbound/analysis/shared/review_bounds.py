"""Compute the intervals of a slicing on a review's gold, which allow for the reviewers' misses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leakbound.analysis.shared.tally import Tally
from leakbound.core.arrays import Flags, Floats, Ints, add_up
from leakbound.core.columns.read_text import Passages
from leakbound.labels.resolution import resolve
from leakbound.labels.taxonomy import concept_of, fold, lineage
from leakbound.scoring.counts import SHOWN
from leakbound.stats.intervals import Bounds
from leakbound.stats.review_gold import Allowance
from leakbound.stats.reviews import Checks, Work
from leakbound.stats.sums import Sums

# Returns a share's sums in one reviewer's passages, or for None in all passages.
SumsOf = Callable[[int | None], Sums]


@dataclass(frozen=True)
class ReviewedPart:
    """One part of a slicing: who reviewed its passages, and what their checks allow for."""

    reviewers: Sequence[int]
    allowance: Allowance  # by group
    false_share: Floats  # false masks in the gold, at most, as a share of the other text
    is_narrowed: bool

    def group(self, group: int) -> "ReviewedPart":
        return replace(self, allowance=self.allowance[group])

    def times(self, factor: Floats) -> "ReviewedPart":
        """Return the part as it would be after a review `factor` times as long."""
        longer = self.allowance.times(factor)
        return replace(self, allowance=longer, false_share=self.false_share / np.sqrt(factor))

    def bounds(self, metric: str, sums_of: SumsOf) -> Bounds:
        sums = sums_of(None)
        if metric.endswith("recall"):
            return self.allowance.recall(sums, [sums_of(one) for one in self.reviewers])
        if metric != "over_masking":
            return self.allowance.precision(sums)
        value, low, high = self.allowance.seen(sums)
        # PII of the labels that were not reviewed counts as other text, though it is not.
        low = 0 * low if self.is_narrowed else low
        return Bounds(value, low, np.minimum(high + self.false_share, 1))

    def difference(self, metric: str, found: Bounds, changed: Sequence[Floats]) -> Bounds:
        if metric != "over_masking":
            return self.allowance.difference(found, changed)
        margin = np.where(self.false_share < 1, self.false_share, 2.0)
        value, low, high = found
        return Bounds(value, np.maximum(low - margin, -1), np.minimum(high + margin, 1))


class ReviewBounds:
    """The parts of one tally. A slice rests on its own checks, and so does a label."""

    def __init__(
        self, tally: Tally, passages: Passages, confidence: float, all_labels: bool
    ) -> None:
        """`all_labels` is false if only some of the gold's labels are scored."""
        self._slicing = slicing = tally.slicing
        reviewed = [passages.reviewer == one for one in range(passages.reviewer.max() + 1)]
        self.reviewed = reviewed  # by reviewer, the passages that are theirs
        self._all = tally.sums
        self._sums = [tally.sums_within(own) for own in reviewed]
        self._all_labels = all_labels
        named = {*passages.check_label, *passages.removed_label}
        labels = resolve(slicing.gold.label_counts(), named, "auto")
        self._fitting = {fold(name): rows for name, rows in labels.compatible.items()}
        checks = [self._checks(passages, own) for own in reviewed]
        works = [Work(sums[SHOWN], own) for sums, own in zip(self._sums, checks, strict=True)]
        # With clusters the claim is about more documents, which no review can exhaust.
        complete = passages.is_complete and tally.units.of is None
        doubtful = self._by_label(passages.removed_passage, passages.removed_label, 1.0)
        doubtful += self._misfiled(tally.sums[SHOWN])
        with_gold = add_up(tally.table.cell, tally.table.shares[SHOWN].total > 0, slicing.cells)
        every = Allowance(works, with_gold, doubtful, confidence, complete)
        graphemes, other = tally.sums["grapheme_recall"].m, tally.sums["over_masking"].m
        self.parts = []
        for part, cells in enumerate(self._cells()):
            reviewers = np.unique(passages.reviewer[slicing.part == part]).tolist()
            allowance = replace(every, shown=[works[one] for one in reviewers])[cells]
            real, marked = allowance.real[:: slicing.width], graphemes[cells][:: slicing.width]
            false_share = (1 - real) @ marked / max(other[cells[0]], 1) if real.any() else 1.0
            self.parts.append(
                ReviewedPart(reviewers, allowance, np.asarray(false_share), passages.is_narrowed)
            )

    def at(self, cell: int) -> ReviewedPart:
        part, group = divmod(cell, self._slicing.groups)
        return self.parts[part].group(group)

    def sums(self, metric: str, cells: int | Ints) -> SumsOf:
        return lambda one: (self._all if one is None else self._sums[one])[metric][cells]

    def by_cell(self, of_part: Callable[[ReviewedPart, Ints], Bounds]) -> Bounds:
        """Join the bounds of all parts, given a function of a part and its cells."""
        found = map(of_part, self.parts, self._cells())
        return Bounds(*map(np.concatenate, zip(*found, strict=True)))

    @property
    def levels(self) -> Floats:
        return np.concatenate([part.allowance.level for part in self.parts])

    def _cells(self) -> Iterator[Ints]:
        return iter(np.arange(self._slicing.cells).reshape(-1, self._slicing.groups))

    def _checks(self, passages: Passages, chosen: Flags) -> Checks:
        at, labels = passages.check_passage, passages.check_label
        return Checks(
            *(self._by_label(at, labels, n * chosen[at]) for n in passages.check_counts.T)
        )

    def _by_label(self, passage: Ints, labels: Sequence[str], amount: Floats | float) -> Floats:
        """Add up amounts in the rows that their labels fit. All kinds of span share them."""
        slicing = self._slicing
        names, label = np.unique(np.array(labels, object), return_inverse=True)
        key = slicing.part[passage] * len(names) + label
        sums = add_up(key, amount * np.ones(len(key)), len(slicing.parts) * len(names))
        fits = np.array([self._rows_for(name) for name in names]).reshape(-1, slicing.width)
        by_row = sums.reshape(len(slicing.parts), len(names)) @ fits
        return np.tile(by_row, len(slicing.kinds)).ravel()

    def _rows_for(self, label: str) -> list[bool]:
        """Flag the overall row and the labels' rows in which a mask with this label counts."""
        fitting = {fold(name) for name in self._fitting[fold(label)]}
        rows = [fold(row) in fitting for row in self._slicing.rows]
        return [self._all_labels or any(rows), *rows]

    def _misfiled(self, shown: Sums) -> Floats:
        """Count, for each label, the leaks under a related label that was never masked.

        A reviewer may file the leaks of PATIENT_NAME under PERSON, which must not clear the first.
        """
        width = self._slicing.width
        spans, masked = shown.m.reshape(-1, width), shown.k.reshape(-1, width).sum(axis=0)
        paths = [lineage(concept_of(row) or fold(row)) for row in self._slicing.rows]
        found = np.zeros_like(spans)
        for stray in np.flatnonzero(masked[1:] == 0).tolist():
            for row, path in enumerate(paths):
                if row != stray and (path[0] in paths[stray] or paths[stray][0] in path):
                    found[:, row + 1] += spans[:, stray + 1]
        return found.ravel()
