"""Confidence intervals for a proportion, and for F-scores. A total of zero gives NaN."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri

from leakbound.core.arrays import Floats, Ints
from leakbound.stats.sums import Sums

RESAMPLES = 2000
_DRAWS_AT_ONCE = 2_000_000
FEW_ROWS = 16  # small slices recur, so the draws for this many distinct rows are kept


class Bounds(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


def bounds(sums: Sums, interval: str = "guarded", confidence: float | Floats = 0.95) -> Bounds:
    """Return the share with its interval. The bootstrap needs `bootstrap_bounds` instead."""
    lower, tail = _LOWER_BOUNDS[interval], np.asarray((1 - confidence) / 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        low = np.where(sums.k > 0, lower(sums, tail), 0.0)
        high = 1 - np.where(sums.k < sums.m, lower(sums.misses(), tail), 0.0)
    unmeasured = sums.m == 0
    return Bounds(sums.share, np.where(unmeasured, np.nan, low), np.where(unmeasured, np.nan, high))


def _guarded(sums: Sums, tail: Floats) -> Floats:
    # Use Korn and Graubard's effective sample size, as if one more typical unit were all misses.
    typical = sums.mm / sums.m
    total = sums.m + typical
    share = sums.k / total
    variance = (sums.scatter(share) + (share * typical) ** 2) / total**2
    size = np.minimum(share * (1 - share) / variance, total)
    low: Floats = betaincinv(share * size, (1 - share) * size, tail)
    return low


def _wilson(sums: Sums, tail: Floats) -> Floats:
    z = -ndtri(tail)
    half_width = z * np.sqrt(sums.k * (sums.m - sums.k) / sums.m + z * z / 4)
    low: Floats = (sums.k + z * z / 2 - half_width) / (sums.m + z * z)
    return low


def _clopper_pearson(sums: Sums, tail: Floats) -> Floats:
    low: Floats = betaincinv(sums.k, sums.m - sums.k + 1, tail)
    return low


_LOWER_BOUNDS: dict[str, Callable[[Sums, Floats], Floats]] = {
    "guarded": _guarded,
    "wilson": _wilson,
    "clopper-pearson": _clopper_pearson,
}


def resampled_totals(units: Floats, seed: int, resamples: int = RESAMPLES) -> Floats:
    """Bootstrap the rows and return each resample's column sums. Row order has no effect."""
    ordered = units[np.lexsort(units.T[::-1])]
    edges = np.flatnonzero(
        np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1), [True]])
    )
    distinct, counts = ordered[edges[:-1]], tuple((edges[1:] - edges[:-1]).tolist())
    draws = _kept_resamples if len(counts) <= FEW_ROWS else _resamples
    return np.concatenate([totals_of(draw, distinct) for draw in draws(counts, seed, resamples)])


def _resamples(counts: tuple[int, ...], seed: int, resamples: int) -> Iterator[Floats]:
    """Yield batches of resamples, each of which says how often it draws each distinct row."""
    rng, units = np.random.default_rng(seed), sum(counts)
    for size in batch_sizes(len(counts), resamples):
        yield rng.multinomial(units, np.array(counts) / units, size).astype(np.float64)


@lru_cache(maxsize=64)
def _kept_resamples(counts: tuple[int, ...], seed: int, resamples: int) -> list[Floats]:
    return list(_resamples(counts, seed, resamples))


def batch_sizes(rows: int, resamples: int = RESAMPLES) -> list[int]:
    """Split the resamples into batches whose weights, one for each row, fit in memory."""
    step = max(1, _DRAWS_AT_ONCE // rows)
    return [min(step, resamples - done) for done in range(0, resamples, step)]


def totals_of(weights: Floats | Ints, units: Floats) -> Floats:
    """Compute `weights @ units` without BLAS, whose threads waste CPU on so small a job."""
    totals: Floats = np.einsum("dk,ck->dc", weights.astype(float, copy=False), units.T.copy())
    return totals


def bootstrap_bounds(k: Floats, m: Floats, confidence: float, seed: int) -> tuple[float, float]:
    """Return the percentile bootstrap interval, from each unit's hits k and total m."""
    if not m.any():
        return np.nan, np.nan
    hits, totals = resampled_totals(np.stack([k, m], axis=1), seed).T
    shares = np.sort(hits[totals > 0] / totals[totals > 0])
    return quantile_of(shares, (1 - confidence) / 2), quantile_of(shares, (1 + confidence) / 2)


def quantile_of(ordered: Floats, share: float) -> float:
    """Do `np.quantile` on sorted values, without its overhead, which a slice pays many times."""
    at, part = divmod((len(ordered) - 1) * share, 1)
    below, above = ordered.item(int(at)), ordered.item(min(int(at) + 1, len(ordered) - 1))
    return below + (above - below) * part if part < 0.5 else above - (above - below) * (1 - part)


def f_score(precision: Floats, recall: Floats, beta: float = 1.0) -> Floats:
    """Return F-beta. It is 0 when recall is 0, even if precision is undefined."""
    with np.errstate(invalid="ignore", divide="ignore"):
        score = (1 + beta**2) * precision * recall / (beta**2 * precision + recall)
    return np.where(recall == 0, 0.0, score)


def f_bounds(precision: Bounds, recall: Bounds, beta: float = 1.0) -> Bounds:
    low, high = np.nan_to_num(precision.low, nan=0.0), np.nan_to_num(precision.high, nan=1.0)
    return Bounds(
        f_score(precision.value, recall.value, beta),
        f_score(low, recall.low, beta),
        f_score(high, recall.high, beta),
    )
