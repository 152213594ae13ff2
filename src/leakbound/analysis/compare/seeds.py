"""Summarise a comparison over training seeds: each system's figures, and their differences."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import msgspec

from leakbound.analysis.shared.figures import Estimate, Metrics


class SeedRange(msgspec.Struct, frozen=True):
    """The lowest, highest and mean figure among a system's training seeds. Not an interval."""

    min: float
    max: float
    seeds: int
    mean: float | None = None


class MeanDifference(msgspec.Struct, frozen=True):
    """One system against another, averaged over the pairs of their runs.

    The bounds are the means of the pairs' bounds. That errs wide for the choice of documents, and
    says nothing about seeds that were not trained.
    """

    baseline: str
    candidate: str
    pairs: int
    overall: dict[str, Estimate]  # by metric


def seed_ranges(seeds: Sequence[Metrics]) -> dict[str, SeedRange]:
    ranges = {}
    for metric, _ in seeds[0].items():
        if values := [value for one in seeds if (value := one[metric].value) is not None]:
            ranges[metric] = SeedRange(min(values), max(values), len(values), fmean(values))
    return ranges


def mean_difference(
    systems: tuple[str, str], differences: Sequence[Mapping[str, Estimate]]
) -> MeanDifference:
    """A metric that some pair lacks has no mean: the rest could flatter either system."""

    def mean(metric: str, part: str) -> float | None:
        values = [getattr(one[metric], part) for one in differences]
        return None if None in values else fmean(values)

    overall = {
        metric: Estimate(mean(metric, "value"), mean(metric, "low"), mean(metric, "high"))
        for metric in differences[0]
    }
    return MeanDifference(*systems, len(differences), overall)
