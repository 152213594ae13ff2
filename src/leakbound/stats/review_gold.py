"""Bound any detector's figures on gold that came from a review of another detector's masks.

Such gold has two faults: it lacks the PII that both the shown detector and the reviewers missed,
and it may hold false masks that they left standing. The planted checks limit both, without telling
them apart, so each bound assumes whichever is worse for it. docs/statistics.md has the formulas.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add

import numpy as np

from leakbound.core.arrays import Flags, Floats, Ints
from leakbound.stats.intervals import Bounds, bounds
from leakbound.stats.reviews import (
    LEAST_CATCH_RATE,
    Checks,
    Work,
    adjusted_bounds,
    miss_factor,
    seen_bounds,
)
from leakbound.stats.sequences import anytime_confidence
from leakbound.stats.sums import Sums


@dataclass(frozen=True)
class Allowance:
    """What a review's checks say of its gold, with one number for each cell."""

    shown: Sequence[Work]  # by reviewer: the shown detector's masked spans, and the checks
    units: Floats  # how many sampling units have a gold span
    doubtful: Floats  # leaks that the gold may have lost, or put under a related label
    confidence: float
    complete: bool  # every passage of the corpus was reviewed

    def __getitem__(self, cells: int | Ints) -> "Allowance":
        shown = [Work(sums[cells], Checks(*(n[cells] for n in own))) for sums, own in self.shown]
        return replace(self, shown=shown, units=self.units[cells], doubtful=self.doubtful[cells])

    def times(self, factor: Floats) -> "Allowance":
        """Return the allowance of a review like this one, but `factor` times as long."""
        shown = [Work(sums.times(factor), checks.times(factor)) for sums, checks in self.shown]
        return Allowance(shown, self.units * factor, self.doubtful * factor, self.confidence, False)

    @cached_property
    def level(self) -> Floats:
        """The confidence level at which bounds hold whenever the review was stopped."""
        return anytime_confidence(self.units, self.confidence)

    @cached_property
    def real(self) -> Floats:
        """A lower bound on the share of gold spans that are PII. It is 0 if no plant was caught."""
        return self._pooled([1 / factor for factor in self._worst_factors])

    @cached_property
    def hidden(self) -> Floats:
        """An upper bound on the PII that nobody marked, as a share of the gold spans."""
        return self._pooled(self._hidden_by_reviewer)

    @cached_property
    @np.errstate(invalid="ignore")
    def shows_every_leak(self) -> Flags:
        """Whether no leak is likely to be missing from the gold, going by the cell's own plants."""
        is_read, hidden = np.True_, self.doubtful
        for sums, checks in self.shown:
            factor = miss_factor(checks, self.level).value
            is_read = is_read & ((sums.m == 0) | (factor <= 1 / LEAST_CATCH_RATE))
            leaks = sums.m - sums.k
            hidden = hidden + np.where(leaks > 0, leaks * np.maximum(factor - 1, 0), 0)
        return np.asarray(is_read & (hidden < 0.5))

    def seen(self, sums: Sums) -> Bounds:
        """Bound a share as if the gold were right."""
        return seen_bounds(sums, self.level, complete=self.complete)

    @np.errstate(invalid="ignore", divide="ignore")
    def recall(self, pooled: Sums, by_reviewer: Sequence[Sums]) -> Bounds:
        """Bound a recall. For the shown detector's masked recall, this is the review's bound."""
        pairs = list(zip(by_reviewer, self.shown, strict=True))
        works = [Work(sums, checks) for sums, (_, checks) in pairs]
        value, low, high = self.seen(pooled)
        low = np.minimum(low, adjusted_bounds(works, self.level, complete=self.complete).low)
        # That has scaled up the detector's own misses, which covers as many of the shown
        # detector's leaks. The PII that is hidden behind the rest of those leaks is added.
        rest = [1 - (1 - sums.share) / (1 - shown.share) for sums, (shown, _) in pairs]
        hidden = zip(rest, self._hidden_by_reviewer, strict=True)
        more = self._pooled([np.where(share > 0, share * own, 0) for share, own in hidden])
        with_hidden = np.where(low > 0, 1 / (1 / low + more / value), low)
        # A detector that misses fewer gold spans than the shown one has at least its recall.
        shown_low = adjusted_bounds(self.shown, self.level, complete=self.complete).low
        low = np.fmax(with_hidden, np.minimum(low, shown_low))
        doubtful = self.doubtful / (self.real * sum(shown.m for shown, _ in self.shown))
        return Bounds(value, np.where(low > 0, low / (1 + low * doubtful / value), low), high)

    def precision(self, sums: Sums) -> Bounds:
        """Bound a share whose hits may lie on false masks that were left standing."""
        value, low, high = self.seen(sums)
        return Bounds(
            value, np.where(self.real > 0, np.maximum(low + self.real - 1, 0), 0 * low), high
        )

    def difference(self, found: Bounds, changed: Sequence[Floats]) -> Bounds:
        """Widen a difference. `changed` holds the gains and losses that may be on false masks."""
        (value, low, high), false = found, 1 - self.real
        # Either detector alone may find the hidden PII. Both faults also change the total.
        hidden = np.where(self.real > 0, np.fmin(self.hidden, 2.0), 2.0)
        either = hidden + abs(value) * (hidden + false)
        down, up = (either + np.minimum(share, false) for share in changed)
        return Bounds(value, np.maximum(low - down, -1), np.minimum(high + up, 1))

    @cached_property
    def _worst_factors(self) -> list[Floats]:
        """For each reviewer, an upper bound on how many leaks there are for each that they saw."""
        factors = (miss_factor(checks, self.level) for _, checks in self.shown)
        return [np.maximum(value * np.exp(reach), 1) for value, reach in factors]

    @cached_property
    @np.errstate(invalid="ignore")
    def _hidden_by_reviewer(self) -> list[Floats]:
        leaks = (1 - bounds(sums, "guarded", self.level).low for sums, _ in self.shown)
        return [own * (factor - 1) for own, factor in zip(leaks, self._worst_factors, strict=True)]

    @np.errstate(invalid="ignore")
    def _pooled(self, by_reviewer: Sequence[Floats]) -> Floats:
        """Average over the reviewers, each weighted by their gold spans."""
        spans = [sums.m for sums, _ in self.shown]
        terms = (np.where(m > 0, m * own, 0) for m, own in zip(spans, by_reviewer, strict=True))
        pooled: Floats = reduce(add, terms) / np.maximum(reduce(add, spans), 1)
        return pooled
