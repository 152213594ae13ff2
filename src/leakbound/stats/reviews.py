"""Bound a detector's masked recall from a review, allowing for what the reviewers miss.

docs/review-method.md gives the formulas. Everything here works on arrays, so that one call serves
many labels, or many looks at one review.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, betaincinv

from leakbound.core.arrays import Floats
from leakbound.stats.intervals import Bounds, bounds
from leakbound.stats.sums import Sums

# Bounds allow for any catch rate. A count of leaks, or a plain copy of the gold, cannot.
LEAST_CATCH_RATE = 1 / 3
_RARE = 0.01  # a run of misses that chance gives less often than this is taken as a habit


class Checks(NamedTuple):
    """What one reviewer did with the detector's masks. Only `standing` can change afterwards."""

    planted: Floats  # masks that were shown as plain text
    caught: Floats  # those of them that the first answer marked
    shown: Floats  # the other masks
    kept: Floats  # those of them that the first answer kept
    repeats: Floats  # for each plant, the number of plants that share its lot, summed
    standing: Floats  # masks of either kind that are marked now, after questions and edits

    def times(self, factor: float | Floats) -> "Checks":
        return Checks(*(count * factor for count in self))


class Work(NamedTuple):
    """One reviewer's passages: masked spans out of all spans, and the checks in them."""

    sums: Sums
    checks: Checks


class Factor(NamedTuple):
    """By how much the odds of a leak exceed those that a reviewer saw."""

    value: Floats  # s/c; infinite if no plant was caught
    reach: Floats  # the log of its upper bound over its value


@np.errstate(invalid="ignore", divide="ignore")
def miss_factor(checks: Checks, level: float | Floats) -> Factor:
    """Return the share of shown masks kept (s) over the share of plants caught (c)."""
    planted, caught, shown, kept, repeats, standing = (np.asarray(one, float) for one in checks)
    tail = (1 - np.asarray(level)) / 2
    # The pieces and repeats of a value are planted together, and caught or missed as one.
    weight = planted / repeats
    c, c_low = caught / planted, betaincinv(caught * weight, (planted - caught) * weight + 1, tail)
    s_high = np.where(kept < shown, betaincinv(kept + 1, shown - kept, 1 - tail), 1.0)
    s = np.where(kept > 0, kept / shown, s_high)
    # Saying yes to false masks after the first answer swells the masked count, and s misses it.
    swelling = np.maximum(standing / np.maximum(caught + kept, s * (planted + shown)), 1)
    reach = np.hypot(np.log(c / c_low), np.log(s_high / s))
    return Factor(np.where(caught > 0, swelling * s / c, np.inf), np.where(caught > 0, reach, 0.0))


def seen_bounds(sums: Sums, level: float | Floats, *, complete: bool = False) -> Bounds:
    """Bound the masked share of the spans that were marked. A complete review has the count."""
    return Bounds(*[sums.share] * 3) if complete else bounds(sums, "guarded", level)


@np.errstate(invalid="ignore", divide="ignore")
def adjusted_bounds(
    reviewers: Sequence[Work], level: float | Floats, *, complete: bool = False
) -> Bounds:
    """Return masked recall as reviewed, with a lower bound that allows for unseen leaks.

    The upper bound needs no allowance: a leak that was seen is real. `complete` says that every
    passage of the corpus was reviewed.
    """
    sums = reduce(add, (one.sums for one in reviewers))
    seen = seen_bounds(sums, level, complete=complete)
    odds = excess = np.zeros_like(sums.k)
    for work in reviewers:
        own, own_high = _leak_odds(work, level, complete)
        part = work.sums.k / sums.k
        odds, excess = odds + part * own, np.hypot(excess, part * (own_high - own))
    # NaN here means that some reviewer caught no plant or kept no mask, which proves nothing.
    low = np.nan_to_num(1 / (1 + odds + excess), nan=0.0)
    return Bounds(seen.value, np.minimum(seen.low, low), seen.high)


def catch_rate(checks: Checks, level: float) -> Bounds:
    """Return the share of leaks that a reviewer finds, c/s, capped at 1."""
    factor, reach = miss_factor(checks, level)
    planted, caught, shown, kept = (np.asarray(one, float) for one in checks[:4])
    c = bounds(Sums(caught, planted, caught, caught, planted), "clopper-pearson", level)
    s = bounds(Sums(kept, shown, kept, kept, shown), "clopper-pearson", level)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = np.minimum(c.value / s.value, 1)
        low = np.minimum(np.exp(-reach) / factor, value)
        return Bounds(value, low, np.minimum(c.high / s.low, 1))


def skips_unmasked_passages(by_passage: Checks) -> bool:
    """Say whether a reviewer misses the plants of passages that show no mask, unlike the others.

    That is someone who presses Enter whenever nothing is drawn. Few plants lie in such passages,
    but many leaks do, so the catch rate flatters them. Each count has one number for each passage.
    """
    planted, caught, shown, kept = by_passage[:4]
    is_bare, is_lone = (shown == 0) & (planted > 0), (shown == 1) & (planted == 0)
    if not (is_bare.any() and kept.any() and planted[shown > 0].any()):
        return False
    rate = min(caught[shown > 0].sum() / planted[shown > 0].sum() * shown.sum() / kept.sum(), 1)
    # A mask that stands alone is more often a false alarm, which it is right not to mark.
    expected = rate * (kept[is_lone].sum() + 1) / (is_lone.sum() + 2)
    met, noticed = int(is_bare.sum()), np.count_nonzero(caught[is_bare])
    is_far_below = noticed < LEAST_CATCH_RATE * expected * met
    return bool(is_far_below and bdtr(noticed, met, expected) < _RARE)


def _leak_odds(work: Work, level: float | Floats, complete: bool) -> tuple[Floats, Floats]:
    """Return the odds of a leak in one reviewer's passages, adjusted, and their upper bound."""
    sums, factor = work.sums, miss_factor(work.checks, level)
    low = bounds(sums, "guarded", level).low
    most = (1 - low) / low
    odds = np.minimum((sums.m - sums.k + 0.5) / sums.k, most)
    reach = np.log(most / odds)
    if complete:
        # No passage is left to chance, but which leaks the reviewer found still is. They are a
        # sample of the corpus's leaks, so the finite population correction applies.
        least_found = np.minimum(np.exp(-factor.reach) / factor.value, 1)
        reach = reach * np.sqrt(1 - least_found)
    adjusted = odds * factor.value
    return adjusted, adjusted * np.exp(np.hypot(reach, factor.reach))
