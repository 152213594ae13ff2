"""What more documents like these are likely to show. Verdicts and plans both ask here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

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
    sums: Mapping[str, Sums]  # by share, of a sample of so many units and documents
    units: int
    documents: int
    options: Options
    power: float = POWER

    def bounds_at(self, factor: Floats) -> Bounds:
        """Those that a sample `factor` times this one's size reaches, with chance `power`."""
        interval, confidence = self.options.interval, self.options.confidence

        def of_share(share: str) -> Bounds:
            sums = self.sums[share].times(factor)
            return likely_bounds(sums, interval, confidence, self.power, units=self.units * factor)

        return combined(self.metric, self.options, of_share)

    def documents_needed(self, target: float, *, fewer: bool = False) -> int | None:
        return documents_needed(self.bounds_at, self.documents, target, fewer=fewer)


def shares_of(metric: str, options: Options) -> tuple[str, ...]:
    """The shares that a metric is made of."""
    require_choice("metric", metric, METRICS)
    if metric == "f_beta" and options.beta is None:
        raise InputError(Fault("f_beta needs a beta", "Add --beta, such as --beta 2."))
    return ("precision", "recall") if metric in F_SCORES else (metric,)


def combined(metric: str, options: Options, of_share: Callable[[str], Bounds]) -> Bounds:
    """A metric's bounds, from those of its shares."""
    if metric not in F_SCORES:
        return of_share(metric)
    beta = options.beta if metric == "f_beta" and options.beta else 1.0
    return f_bounds(of_share("precision"), of_share("recall"), beta)
