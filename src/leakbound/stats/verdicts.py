"""Turn an interval and a target into a verdict, and estimate the sample size to reach one."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import ndtri

from leakbound.core.arrays import Flags, Floats
from leakbound.stats.intervals import Bounds, bounds
from leakbound.stats.sums import Sums

Verdict: TypeAlias = Literal["pass", "fail", "insufficient"]

WORST_FIRST: tuple[Verdict, ...] = ("fail", "insufficient", "pass")
POWER = 0.8
_MOST_DOCUMENTS = 10**8


def judge(low: float | None, high: float | None, target: float, *, at_least: bool) -> Verdict:
    """Compare an interval with a target. A missing interval is insufficient evidence."""
    if low is None or high is None:
        return "insufficient"
    if low >= target if at_least else high <= target:
        return "pass"
    if high < target if at_least else low > target:
        return "fail"
    return "insufficient"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the worst verdict: fail, then insufficient. No verdicts at all is insufficient."""
    seen = set(verdicts)
    if "fail" in seen:
        return "fail"
    return "pass" if seen == {"pass"} else "insufficient"


def likely_bounds(
    sums: Sums,
    interval: str,
    confidence: float,
    power: float = POWER,
    *,
    units: Floats | None = None,
) -> Bounds:
    """Return the bounds that a sample with these expected sums reaches with chance `power`.

    They allow for more misses than expected and, if `units` is given, for a smaller total.
    """

    def lower(expected: Sums) -> Floats:
        kind = "guarded" if interval == "bootstrap" else interval
        usual = bounds(expected, kind, confidence).low
        unlucky = [with_more_misses(expected, power), _with_smaller_total(expected, units, power)]
        # Subtract both losses in full, which also allows for a larger variance than expected.
        loss = sum(usual - bounds(sample, kind, confidence).low for sample in unlucky)
        low: Floats = np.maximum(usual - loss, 0)
        return low

    with np.errstate(invalid="ignore", divide="ignore"):
        return Bounds(sums.share, lower(sums), 1 - lower(sums.misses()))


@np.errstate(invalid="ignore", divide="ignore")
def with_more_misses(sums: Sums, power: float) -> Sums:
    """Return the sums of a sample whose number of misses is at the `power` quantile."""
    share, z = sums.share, ndtri(power)
    spread, scatter = share * (1 - share), sums.scatter(share)
    trials = spread * sums.m**2 / scatter  # independent trials with the same variance
    mean = trials * (1 - share)
    # A binomial quantile by Cornish and Fisher, rounded up; none at all when few are expected.
    misses = mean + z * np.sqrt(trials * spread) + (z * z - 1) * (2 * share - 1) / 6 + 0.5
    misses = np.minimum(misses, mean / -np.log(power))
    varies = (spread > 0) & (scatter > 0)
    worse = np.where(varies, np.clip(1 - misses / trials, 0, share), share)
    growth = np.where(varies, worse * (1 - worse) / spread, 1)
    km = worse * sums.mm + (sums.km - share * sums.mm) * growth
    kk = scatter * growth + 2 * worse * km - worse**2 * sums.mm
    return Sums(worse * sums.m, sums.m, kk, km, sums.mm)


def _with_smaller_total(sums: Sums, units: Floats | None, power: float) -> Sums:
    """Return the sums of a sample that drew fewer units with a span, as for a rare label."""
    if units is None:
        return sums
    effective_units = sums.m**2 / sums.mm
    shortfall = ndtri(power) * np.sqrt(np.maximum(1 / effective_units - 1 / units, 0))
    # Correct by half a unit for continuity, unless all units are of one size.
    shortfall += np.minimum(shortfall, 0.5 / effective_units)
    return sums.times(np.maximum(1 - shortfall, 1e-9))


def documents_needed(
    bounds_at: Callable[[Floats], Bounds], documents: int, target: float, *, fewer: bool = False
) -> int | None:
    """Return the fewest documents, in all, whose interval lies on one side of the target.

    `bounds_at` takes multiples of the present sample. Return None if no practical size will do.
    The answer is more than `documents`, unless `fewer` allows any.
    """

    def settled(factor: Floats) -> Flags:
        value, low, high = bounds_at(factor)
        done: Flags = ((low >= target) | (high <= target)) & (value != target)
        return done

    return fewest_documents(settled, documents, fewer=fewer)


def fewest_documents(
    enough: Callable[[Floats], Flags], documents: int, *, fewer: bool = False
) -> int | None:
    """Search for the smallest sample that is `enough`, a test of multiples of this one."""
    low, high = 0 if fewer else documents, _MOST_DOCUMENTS
    while high - low > 1:
        sizes = np.unique(np.geomspace(low + 1, high, 64).round())
        reached = enough(sizes / documents)
        if not reached.any():
            return None
        first = int(reached.argmax())
        low, high = int(sizes[first - 1]) if first else low, int(sizes[first])
    return high
