"""What misses and false alarms cost at each threshold, and in traffic unlike the test set."""

from numbers import Integral, Real
from typing import Any

import msgspec
import numpy as np

from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.threshold.curves import FALLING, Curves, estimates_of
from leakbound.analysis.threshold.result import Costs, Traffic
from leakbound.core.arrays import Floats, add_up
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.scoring.survival import Scored
from leakbound.stats.amounts import carry, complement, mean_bounds, times
from leakbound.stats.intervals import Bounds
from leakbound.stats.steps import Steps
from leakbound.stats.sums import Sums

PER = 1_000
POPULATION = 1_000_000
LARGEST = 10**15


class Stakes(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the user knows of the place where the detector will run."""

    miss_cost: float | None = None
    false_alarm_cost: float | None = None
    miss_metric: str | None = None
    prevalence: float | None = None
    population_size: int | None = None

    def __post_init__(self) -> None:
        costs = [cost for cost in (self.miss_cost, self.false_alarm_cost) if cost is not None]
        prevalence, population = self.prevalence, self.population_size
        rules = {
            "--miss-cost and --false-alarm-cost go together": len(costs) != 1,
            "a cost must be a number from 0 to 1e15": all(within(c, 0, LARGEST) for c in costs),
            "--miss-metric needs --miss-cost": self.miss_metric is None or bool(costs),
            "--prevalence must be a share between 0 and 1: write 0.5% as 0.005": prevalence is None
            or (within(prevalence, 0, 1) and 0 < prevalence < 1),
            "--population-size must be a whole number from 1 to 1e15": population is None
            or within(population, 1, LARGEST, Integral),
            "--population-size needs --prevalence": population is None or prevalence is not None,
        }
        if broken := [Fault(rule, "") for rule, kept in rules.items() if not kept]:
            raise InputError(*broken)
        require_choice("--miss-metric", self.miss_metric or "recall", FALLING)


def within(value: Any, least: float, most: float, kind: type = Real) -> bool:
    return bool(not isinstance(value, bool) and isinstance(value, kind) and least <= value <= most)  # type: ignore[operator]


class CostCurve:
    """With a prevalence, documents with and without PII are weighed as the traffic has them."""

    def __init__(self, curves: Curves, stakes: Stakes) -> None:
        self._curves, self._metric = curves, stakes.miss_metric or "recall"
        self._miss, self._alarm = float(stakes.miss_cost or 0), float(stakes.false_alarm_cost or 0)
        self._weight = weight = _weights(curves, stakes.prevalence)
        self._targets = curves.targets(self._metric)
        found = curves.survival.predictions.of(None)
        self._false = found[found.hits == 0]
        targets = np.bincount(self._targets.document, minlength=len(weight))
        self._nothing = curves.per_unit(self._miss * weight * targets)
        self._documents = curves.per_unit(weight)
        self._steps = self._by_threshold()
        self._worst = _typical(self._nothing) + _typical(self._false_per_unit())

    def totals(self, thresholds: Floats) -> Floats:
        """Sums of positive parts only, so that a large miss cost cannot swamp a small one."""

        def by_step(events: Scored) -> Floats:
            kept_at = np.searchsorted(thresholds, events.score, "right")
            return add_up(kept_at, self._weight[events.document], len(thresholds) + 1)

        misses = np.cumsum(by_step(self._targets))[:-1]
        false = np.cumsum(by_step(self._false)[::-1])[::-1][1:]
        return self._miss * misses + self._alarm * false

    def at(self, thresholds: Floats) -> list[Estimate]:
        sums = self._steps.at(thresholds)
        exact = Sums(self.totals(thresholds), sums.m, sums.kk, sums.km, sums.mm)
        return self._estimates(exact, self._worst)

    def summary(self, candidates: Floats) -> Costs:
        """Of equally cheap thresholds, the lowest."""
        cheapest = candidates[[self.totals(candidates).argmin()]]
        survival = self._curves.survival
        # As many false alarms as it takes to cover the other text with spans of the usual size.
        alarms = self._weight * survival.innocent / survival.mean_span
        nothing, everything = (
            self._estimates(Sums.of(amounts, self._documents), _typical(amounts))[0]
            for amounts in (self._nothing, self._curves.per_unit(self._alarm * alarms))
        )
        return Costs(
            miss_cost=self._miss,
            false_alarm_cost=self._alarm,
            miss_metric=self._metric,
            cheapest_threshold=float(cheapest[0]),
            cheapest=self.at(cheapest)[0],
            masking_nothing=nothing,
            masking_everything=everything,
        )

    def _by_threshold(self) -> Steps:
        """Every unit pays for all its targets, and is paid back for each that is caught."""
        unit_of, units = self._curves.unit_of, len(self._documents)
        caught, false = self._targets, self._false
        unit = np.concatenate([np.arange(units), unit_of(caught.document), unit_of(false.document)])
        score = np.concatenate([np.full(units, np.inf), caught.score, false.score])
        refunds = -self._miss * self._weight[caught.document]
        amount = np.concatenate(
            [self._nothing, refunds, self._alarm * self._weight[false.document]]
        )
        return Steps.of(unit, score, amount, self._documents, fixed=True)

    def _false_per_unit(self) -> Floats:
        """At least one, since a sample without false alarms does not rule them out."""
        false = np.bincount(self._false.document, minlength=len(self._weight))
        return self._curves.per_unit(self._alarm * self._weight * np.maximum(false, 1))

    def _estimates(self, sums: Sums, worst: float) -> list[Estimate]:
        limits = mean_bounds(sums, worst, self._curves.options.confidence)
        return estimates_of(Bounds(*(PER * end for end in limits)))


def _typical(amounts: Floats) -> float:
    """The amount of the unit that a random part of the total lies in."""
    return float((amounts * amounts).sum() / amounts.sum()) if amounts.any() else 0.0


def _weights(curves: Curves, prevalence: float | None) -> Floats:
    if prevalence is None:
        return curves.weights
    has_gold = curves.has_gold()
    sampled = np.average(has_gold, weights=curves.weights)
    return curves.weights * np.where(
        has_gold, prevalence / sampled, (1 - prevalence) / (1 - sampled)
    )


def require_both_kinds(curves: Curves) -> None:
    has_gold = curves.has_gold()
    if has_gold.all():
        cause = "every document has PII, so --prevalence has no false alarm rate to carry over"
        raise InputError(Fault(cause, "Add documents without PII, such as the traffic has."))


def traffic_at(curves: Curves, threshold: float, stakes: Stakes) -> Traffic:
    recall, false_alarms, masked = (
        curves.estimate(metric, threshold)
        for metric in ("flagged", "false_alarm_rate", "document_recall")
    )
    traffic = traffic_of(recall, false_alarms, stakes)
    leaking = times(complement(bounds_of(masked)), traffic.prevalence * traffic.population)
    return msgspec.structs.replace(traffic, threshold=threshold, leaking=estimates_of(leaking)[0])


def traffic_of(recall: Estimate, false_alarm_rate: Estimate, stakes: Stakes) -> Traffic:
    prevalence, population = (
        float(stakes.prevalence or 0),
        int(stakes.population_size or POPULATION),
    )
    carried = carry(bounds_of(recall), bounds_of(false_alarm_rate), prevalence, population)
    true, false, misses, precision = (estimates_of(one)[0] for one in carried)
    return Traffic(
        prevalence=prevalence,
        population=population,
        threshold=None,
        recall=recall,
        false_alarm_rate=false_alarm_rate,
        true_positives=true,
        false_positives=false,
        misses=misses,
        precision=precision,
    )


def bounds_of(figure: Estimate) -> Bounds:
    return Bounds(*(np.asarray(end, float) for end in (figure.value, figure.low, figure.high)))
