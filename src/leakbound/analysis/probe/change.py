"""Measure the paired change in recall between the original documents and their perturbed copies."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from leakbound.analysis.shared.figures import Estimate, estimates_of
from leakbound.core.arrays import Flags, Ints, add_up
from leakbound.stats.difference import Changes
from leakbound.stats.intervals import bounds
from leakbound.stats.sums import Sums
from leakbound.stats.verdicts import WORST_FIRST, Verdict, judge


class Change(msgspec.Struct, frozen=True, kw_only=True):
    before: Estimate
    after: Estimate
    difference: Estimate  # after - before, so a drop is negative
    gained: int
    lost: int  # hits before and misses after
    documents: int  # how many documents hold these spans
    verdict: Verdict | None  # None without `max_drop`
    documents_needed: int | None  # the total that would settle an insufficient verdict
    doubted: bool = False  # it would pass but for a doubt


def size_rank(change: Change) -> tuple[float, float]:
    """Return a sort key that puts the largest drop first, and of equal drops the most certain."""
    return change.difference.value or 0, change.difference.high or 0


def worst_drop(changes: Iterable[Change]) -> Change:
    """Return the largest drop among the changes with the worst verdict."""
    order = (*WORST_FIRST, None)
    return min(changes, key=lambda change: (order.index(change.verdict), size_rank(change)))


@dataclass(frozen=True)
class Pairs:
    """For each gold span that a probe affects, whether it was a hit before and after."""

    document: Ints
    unit: Ints
    label: Ints
    before: Flags
    after: Flags

    def where(self, kept: Flags) -> "Pairs":
        columns = (self.document, self.unit, self.label, self.before, self.after)
        return Pairs(*(column[kept] for column in columns))  # type: ignore[arg-type]

    def change(self, confidence: float, max_drop: float | None) -> Change:
        [difference] = estimates_of(self._changes.bounds(confidence))
        documents, verdict, needed = len(np.unique(self.document)), None, None
        if max_drop is not None:
            verdict = judge(difference.low, difference.high, -max_drop, at_least=True)
            if verdict == "insufficient":
                needed = self._changes[0].documents_needed(documents, -max_drop, confidence)
        return Change(
            before=self._share(self.before, confidence),
            after=self._share(self.after, confidence),
            difference=difference,
            gained=int(self._changes.gained.k[0]),
            lost=int(self._changes.lost.k[0]),
            documents=documents,
            verdict=verdict,
            documents_needed=needed,
        )

    def p_of_drop(self, alpha: float) -> float:
        dropped = self.after.sum() < self.before.sum()
        return float(self._changes.p_values(alpha)[0]) if dropped else 1.0

    def _share(self, hits: Flags, confidence: float) -> Estimate:
        sums = self._sums(hits)
        return estimates_of(bounds(sums, "guarded", confidence), sums)[0]

    @cached_property
    def _changes(self) -> Changes:
        gained, lost = self.after & ~self.before, self.before & ~self.after
        return Changes.of(*map(self._sums, (gained, lost, gained | lost)))

    def _sums(self, hits: Flags) -> Sums:
        units, unit = np.unique(self.unit, return_inverse=True)
        k, m = (add_up(unit, column, len(units)) for column in (hits, np.ones_like(hits)))
        return Sums.of(k[np.newaxis], m[np.newaxis])
