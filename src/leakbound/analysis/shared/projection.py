"""Project a metric's interval to a larger sample, to estimate how many documents are needed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from leakbound.analysis.shared.population import with_unmeasured
from leakbound.core.arrays import Floats
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.metrics import F_SCORES, METRICS
from leakbound.inputs.options import Options
from leakbound.stats.intervals import Bounds, f_bounds
from leakbound.stats.sums import Sums
from leakbound.stats.verdicts import POWER, documents_needed, likely_bounds


@dataclass(frozen=True)
class Projection:
    metric: str
    sums: Mapping[str, Sums]  # by share, measured on a sample of `units` units
    units: int
    documents: int
    options: Options
    power: float = POWER
    unmeasured: float = 0.0  # as in `Units`

    def bounds_at(self, factor: Floats) -> Bounds:
        """Return the bounds that a sample `factor` times as large reaches with chance `power`."""
        interval, confidence = self.options.interval, self.options.confidence

        def of_share(share: str) -> Bounds:
            sums = self.sums[share].times(factor)
            found = likely_bounds(sums, interval, confidence, self.power, units=self.units * factor)
            return with_unmeasured(share, found, self.unmeasured)

        return metric_bounds(self.metric, self.options, of_share)

    def documents_needed(self, target: float, *, fewer: bool = False) -> int | None:
        return documents_needed(self.bounds_at, self.documents, target, fewer=fewer)


def shares_of(metric: str, options: Options) -> tuple[str, ...]:
    """Return the shares that a metric is computed from: precision and recall for an F score."""
    require_choice("metric", metric, METRICS)
    if metric == "f_beta" and options.beta is None:
        raise InputError(Fault("f_beta needs a beta", "Add --beta, such as --beta 2."))
    return ("precision", "recall") if metric in F_SCORES else (metric,)


def metric_bounds(metric: str, options: Options, of_share: Callable[[str], Bounds]) -> Bounds:
    """Return a metric's bounds, given a function that returns the bounds of each share."""
    if metric not in F_SCORES:
        return of_share(metric)
    beta = options.beta if metric == "f_beta" and options.beta else 1.0
    return f_bounds(of_share("precision"), of_share("recall"), beta)
