"""A share as a step function of the threshold, and the highest threshold that passes a test."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leakbound.core.arrays import Flags, Floats, Ints, add_up
from leakbound.stats.sums import Sums

_TESTS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Steps:
    scores: Floats  # rising; the sums change just above each
    sums: Sums  # at each score, then above the last

    @classmethod
    def of(cls, unit: Ints, score: Floats, hits: Floats, totals: Floats, *, fixed: bool) -> "Steps":
        """Build steps from events that count while the threshold is at most their score.

        If `fixed`, `totals` holds each unit's total. Otherwise it holds what each event adds.
        """
        scores, level = np.unique(score, return_inverse=True)
        order = np.argsort(unit.astype(np.int64) * len(scores) - level)
        unit, level, hits = unit[order], level[order], hits[order]
        firsts = np.flatnonzero(np.diff(unit, prepend=-1))
        first = np.repeat(firsts, np.diff(firsts, append=len(unit)))

        def earlier(amounts: Floats) -> Floats:
            """For each event, sum the amounts of the same unit's higher-scoring events."""
            before: Floats = np.cumsum(amounts) - amounts
            before -= before[first]
            return before

        def cumulative(change: Floats) -> Floats:
            return np.cumsum(add_up(level, change, len(scores) + 1)[::-1])[::-1]

        earlier_hits = earlier(hits)
        k, kk = cumulative(hits), cumulative(hits * (2 * earlier_hits + hits))
        if fixed:
            m, mm = (np.broadcast_to((totals**power).sum(), k.shape) for power in (1, 2))
            return cls(scores, Sums(k, m, kk, cumulative(hits * totals[unit]), mm))
        totals = totals[order]
        earlier_totals = earlier(totals)
        km = earlier_hits * totals + hits * (earlier_totals + totals)
        mm = totals * (2 * earlier_totals + totals)
        return cls(scores, Sums(k, cumulative(totals), kk, cumulative(km), cumulative(mm)))

    def at(self, thresholds: Floats | float) -> Sums:
        return self.sums[np.asarray(np.searchsorted(self.scores, thresholds))]

    def between(self, lowest: float, highest: float) -> Floats:
        """Return both ends, and every score between them at which the sums change."""
        inside = self.scores[(self.scores > lowest) & (self.scores < highest)]
        return np.unique(np.concatenate([[lowest], inside, [highest]]))


def highest_passing(thresholds: Floats, passes: Callable[[Floats], Flags]) -> float | None:
    """Test rising thresholds in order, and stop at the first that does not pass.

    The true rate only falls as the threshold rises. To certify any threshold that is too high,
    the test must first pass the lowest such one, which happens no more often than one test errs.
    A long list is walked in strides, and the stride that ends in a failure is walked again.
    """
    stride = -(-len(thresholds) // _TESTS_AT_ONCE)
    places = np.append(np.arange(0, len(thresholds) - 1, stride), len(thresholds) - 1)
    passed = passes(thresholds[places])
    if passed.all():
        return float(thresholds[-1])
    failed = int(passed.argmin())
    if not failed:
        return None
    return highest_passing(thresholds[places[failed - 1] : places[failed]], passes)
