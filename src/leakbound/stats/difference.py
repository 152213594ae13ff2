"""Confidence intervals and p-values for the paired difference between two detectors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy.special import ndtri

from leakbound.core.arrays import Flags, Floats, Ints
from leakbound.stats.intervals import (
    FEW_ROWS,
    RESAMPLES,
    Bounds,
    batch_sizes,
    bounds,
    quantile_of,
    totals_of,
)
from leakbound.stats.sums import Sums
from leakbound.stats.verdicts import POWER, documents_needed

_SMALLEST_P = 1e-12
_BISECTION_STEPS = 20
# Below this quantile there are too few draws to count, so the tail is extrapolated.
_COUNTED_TAIL = 0.025


@dataclass(frozen=True)
class Changes:
    """The hits gained and lost between two detectors, on a share whose total is fixed."""

    gained: Sums
    lost: Sums
    product: Floats  # the sum over units of gained times lost

    @classmethod
    def of(cls, gained: Sums, lost: Sums, either: Sums) -> "Changes":
        return cls(gained, lost, (either.kk - gained.kk - lost.kk) / 2)

    def __getitem__(self, cells: int | Ints) -> "Changes":
        return Changes(self.gained[cells], self.lost[cells], np.asarray(self.product[cells]))

    def times(self, factor: Floats) -> "Changes":
        return Changes(self.gained.times(factor), self.lost.times(factor), self.product * factor)

    def bounds(self, confidence: float | Floats) -> Bounds:
        gained, lost = (bounds(sums, "guarded", confidence) for sums in (self.gained, self.lost))
        rho = self._correlation()

        def half_width(a: Floats, b: Floats) -> Floats:
            return np.sqrt(a * a + b * b - 2 * rho * a * b)

        value = gained.value - lost.value
        low = value - half_width(gained.value - gained.low, lost.high - lost.value)
        high = value + half_width(gained.high - gained.value, lost.value - lost.low)
        return Bounds(value, np.maximum(low, -1), np.minimum(high, 1))

    def likely_bounds(self, confidence: float) -> Bounds:
        """Return the bounds that a new sample like this one reaches with chance `POWER`."""
        value, low, high = self.bounds(confidence)
        scatter = sum(one.scatter(one.share) for one in (self.gained, self.lost))
        spread = np.sqrt(np.maximum(scatter - 2 * self._covariance(), 0))
        margin = ndtri(POWER) * spread / self.gained.m
        return Bounds(value, low - margin, high + margin)

    def documents_needed(self, documents: int, target: float, confidence: float) -> int | None:
        """Estimate the total documents that settle a target for one cell's difference."""
        return documents_needed(
            lambda factor: self.times(factor).likely_bounds(confidence), documents, target
        )

    def p_values(self, alpha: float) -> Floats:
        """Return the smallest alpha at which each interval excludes 0, or 1 if over `alpha`."""
        p = np.ones(len(self.product))
        cells = np.flatnonzero(_excludes_zero(self.bounds(1 - alpha)))
        some = self[cells]
        low, high = (np.full(len(cells), np.log(end)) for end in (_SMALLEST_P, alpha))
        for _ in range(_BISECTION_STEPS if len(cells) else 0):
            middle = (low + high) / 2
            out = _excludes_zero(some.bounds(1 - np.exp(middle)))
            low, high = np.where(out, low, middle), np.where(out, middle, high)
        p[cells] = np.exp(high)
        return p

    def _covariance(self) -> Floats:
        g, lost = self.gained, self.lost
        return self.product - g.share * lost.km - lost.share * g.km + g.share * lost.share * g.mm

    def _correlation(self) -> Floats:
        """Return the correlation of gains and losses, at most 0; 0 if either is constant."""
        one, other = (sums.scatter(sums.share) for sums in (self.gained, self.lost))
        varies = (one > 1e-9 * self.gained.kk) & (other > 1e-9 * self.lost.kk)
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(varies, np.clip(self._covariance() / np.sqrt(one * other), -1, 0), 0)


class PairedBootstrap:
    """A paired bootstrap, for metrics whose totals differ between the two detectors.

    Units get seeded exponential weights (the Bayesian bootstrap), the same for both. Each bound
    is taken as if one more typical unit had gone wholly against it, so that identical outputs
    on thin evidence never give [0, 0].
    """

    def __init__(self, hits: Floats, totals: Floats, seed: int) -> None:
        """Take a row for each unit, and a column for each share: baseline, then candidate."""
        rows, counts = _distinct_rows(np.hstack([hits, totals]))
        weights = _kept_weights if len(rows) <= FEW_ROWS else _weights
        draws = iter(weights(tuple(counts.tolist()), seed))
        extra = next(draws)
        # A row for each column of counts, so that the arithmetic runs along the draws.
        sums = np.concatenate([totals_of(draw, rows) for draw in draws]).T.copy()
        typical = np.maximum((totals**2).sum(axis=0) / np.maximum(totals.sum(axis=0), 1e-300), 1)
        columns, added = len(typical), typical[:, None] * extra
        drawn, whole, half = sums[:columns], sums[columns:] + added, columns // 2
        with_miss, with_hit = drawn / whole, (drawn + added) / whole
        self._with_miss = with_miss[:half].T, with_miss[half:].T
        self._with_hit = with_hit[:half].T, with_hit[half:].T

    def interval(
        self, metric: Callable[[Floats], Floats], confidence: float
    ) -> tuple[float, float, float]:
        """Return (low, high, p-value) for the difference in `metric`, a function of shares."""
        worst = _Tail(metric(self._with_miss[1]) - metric(self._with_hit[0]))
        best = _Tail(metric(self._with_miss[0]) - metric(self._with_hit[1]))
        tail = (1 - confidence) / 2
        p = min(1.0, 2 * min(worst.share_below_zero(), best.share_below_zero()))
        return max(worst.quantile(tail), -1), min(-best.quantile(tail), 1), p


def _weights(counts: tuple[float, ...], seed: int) -> Iterator[Floats]:
    """Yield the extra unit's weight in every draw, and then batches of the rows' weights."""
    rng, shapes = np.random.default_rng(seed), np.array(counts)
    yield rng.exponential(size=RESAMPLES)
    for size in batch_sizes(len(counts)):
        yield rng.standard_gamma(shapes, (size, len(counts)))


@lru_cache(maxsize=64)
def _kept_weights(counts: tuple[float, ...], seed: int) -> list[Floats]:
    return list(_weights(counts, seed))


class _Tail:
    """The lower tail of some draws, extrapolated by an exponential, which errs wide."""

    def __init__(self, draws: Floats) -> None:
        self._draws, self._ordered = draws, np.sort(draws)
        self._edge = quantile_of(self._ordered, _COUNTED_TAIL)

    @property
    def _scale(self) -> float:
        return max(float(np.mean(self._edge - self._draws[self._draws <= self._edge])), 1e-12)

    def quantile(self, share: float) -> float:
        if share >= _COUNTED_TAIL:
            return quantile_of(self._ordered, share)
        return self._edge + self._scale * float(np.log(share / _COUNTED_TAIL))

    def share_below_zero(self) -> float:
        if self._edge <= 0:
            return int(self._ordered.searchsorted(0, "right")) / len(self._ordered)
        return _COUNTED_TAIL * float(np.exp(-self._edge / self._scale))


def holm(p: Floats, weights: Floats, alpha: float) -> Ints:
    """Return the indexes of the hypotheses that the weighted Holm procedure rejects."""
    order = np.argsort(p / weights, kind="stable")
    remaining = np.cumsum(weights[order][::-1])[::-1]
    rejected = np.logical_and.accumulate(p[order] <= alpha * weights[order] / remaining)
    return order[rejected]


def _excludes_zero(found: Bounds) -> Flags:
    return np.asarray((found.low > 0) | (found.high < 0))


def _distinct_rows(rows: Floats) -> tuple[Floats, Floats]:
    """Return the distinct rows and their counts, in an order that ignores the input's."""
    key = np.zeros(len(rows))
    for column, factor in zip(rows.T, _random_factors(rows.shape[1]), strict=True):
        key += column * factor
    _, first, counts = np.unique(key, return_index=True, return_counts=True)
    return rows[first], counts.astype(np.float64)


@cache
def _random_factors(size: int) -> Floats:
    return np.random.default_rng(0).random(size)
