"""Confidence intervals for a mean cost, and for counts projected to another prevalence."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv

from leakbound.core.arrays import Floats
from leakbound.stats.intervals import Bounds
from leakbound.stats.sums import Sums


def mean_bounds(sums: Sums, worst: float, confidence: float) -> Bounds:
    """Bound the mean amount per document (k over m), for skewed, non-negative amounts.

    A gamma distribution is fitted to the total's mean and its variance between units. As in the
    guarded interval, each end allows for one more unit: one that costs `worst`, or nothing.
    """
    tail, mean, typical = (1 - confidence) / 2, sums.share, sums.mm / sums.m
    scatter = sums.scatter(mean)
    low = _gamma_quantile(sums.k, scatter + (mean * typical) ** 2, tail) / (sums.m + typical)
    high = _gamma_quantile(sums.k + worst, scatter + worst**2, 1 - tail) / sums.m
    return Bounds(mean, np.minimum(low, mean), np.maximum(high, mean))


def _gamma_quantile(mean: Floats, variance: Floats, level: float) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(mean > 0, gammaincinv(mean**2 / variance, level) * variance / mean, 0.0)


class Projected(NamedTuple):
    true_positives: Bounds
    false_positives: Bounds
    misses: Bounds
    precision: Bounds


def project(
    recall: Bounds, false_alarm_rate: Bounds, prevalence: float, population: int
) -> Projected:
    """Project two rates onto a population. Precision takes both at their worst, then best."""
    positives = prevalence * population
    true, false = times(recall, positives), times(false_alarm_rate, population - positives)
    with np.errstate(invalid="ignore", divide="ignore"):
        pairs = (true.value, false.value), (true.low, false.high), (true.high, false.low)
        precision = Bounds(*(right / (right + wrong) for right, wrong in pairs))
    return Projected(true, false, times(complement(recall), positives), precision)


def complement(share: Bounds) -> Bounds:
    return Bounds(1 - share.value, 1 - share.high, 1 - share.low)


def times(share: Bounds, factor: float) -> Bounds:
    # Twelve digits, so that 0.2% of 5,000 is 10 and not 10.000000000000009.
    return Bounds(*(np.asarray(float(f"{float(end) * factor:.12g}")) for end in share))
