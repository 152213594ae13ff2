"""Estimate the cost of misses and false alarms by threshold, and counts at a given prevalence."""

import msgspec
import numpy as np

from leakbound.analysis.shared.figures import Estimate, estimates_of
from leakbound.analysis.threshold.curves import FALLING, Curves
from leakbound.analysis.threshold.result import Costs, Traffic
from leakbound.core.arrays import Floats, add_up
from leakbound.core.errors import Fault, InputError, is_whole, is_within, require, require_choice
from leakbound.scoring.survival import Scored
from leakbound.stats.amounts import complement, mean_bounds, project, times
from leakbound.stats.intervals import Bounds
from leakbound.stats.steps import Steps
from leakbound.stats.sums import Sums

PER = 1_000
POPULATION = 1_000_000
LARGEST = 10**15


class Stakes(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The user's figures for production: the costs of errors, the prevalence and the volume."""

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
            "a cost must be a number from 0 to 1e15": all(is_within(c, 0, LARGEST) for c in costs),
            "--miss-metric needs --miss-cost": self.miss_metric is None or bool(costs),
            "--prevalence must be a share between 0 and 1: write 0.5% as 0.005": prevalence is None
            or (is_within(prevalence, 0, 1) and 0 < prevalence < 1),
            "--population-size must be a whole number from 1 to 1e15": population is None
            or (is_whole(population) and is_within(population, 1, LARGEST)),
            "--population-size needs --prevalence": population is None or prevalence is not None,
        }
        require(rules)
        require_choice("--miss-metric", self.miss_metric or "recall", FALLING)


class CostCurve:
    """The expected cost by threshold. A prevalence reweights documents with and without PII."""

    def __init__(self, curves: Curves, stakes: Stakes) -> None:
        _require_whole_documents(curves)
        self._curves, self._metric = curves, stakes.miss_metric or "recall"
        self._miss, self._alarm = float(stakes.miss_cost or 0), float(stakes.false_alarm_cost or 0)
        self._weight = weight = _weights(curves, stakes.prevalence)
        self._targets = curves.targets(self._metric)
        found = curves.survival.predictions.of(None)
        self._false_alarms = found[found.hits == 0]
        targets = np.bincount(self._targets.document, minlength=len(weight))
        self._unmasked_cost = curves.per_unit(self._miss * weight * targets)
        self._documents = curves.per_unit(weight)
        self._steps = self._by_threshold()
        self._worst = _typical_size(self._unmasked_cost) + _typical_size(self._false_per_unit())

    def totals(self, thresholds: Floats) -> Floats:
        """Return the total costs. Nothing is subtracted, so a large cost hides no small one."""

        def by_step(events: Scored) -> Floats:
            kept_at = np.searchsorted(thresholds, events.score, "right")
            return add_up(kept_at, self._weight[events.document], len(thresholds) + 1)

        misses = np.cumsum(by_step(self._targets))[:-1]
        false = np.cumsum(by_step(self._false_alarms)[::-1])[::-1][1:]
        return self._miss * misses + self._alarm * false

    def at(self, thresholds: Floats) -> list[Estimate]:
        sums = self._steps.at(thresholds)
        exact = Sums(self.totals(thresholds), sums.m, sums.kk, sums.km, sums.mm)
        return self._estimates(exact, self._worst)

    def summary(self, candidates: Floats) -> Costs:
        """Return the cheapest threshold (the lowest, in a tie), and the two extremes' costs."""
        cheapest = candidates[[self.totals(candidates).argmin()]]
        survival = self._curves.survival
        # Masking everything counts as covering the text without PII in spans of the mean length.
        alarms = self._weight * survival.innocent / survival.mean_span
        nothing, everything = (
            self._estimates(Sums.of(amounts, self._documents), _typical_size(amounts))[0]
            for amounts in (self._unmasked_cost, self._curves.per_unit(self._alarm * alarms))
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
        """Charge every unit for missing all its targets, then refund each one that is caught."""
        unit_of, units = self._curves.unit_of, len(self._documents)
        caught, false = self._targets, self._false_alarms
        unit = np.concatenate([np.arange(units), unit_of(caught.document), unit_of(false.document)])
        score = np.concatenate([np.full(units, np.inf), caught.score, false.score])
        refunds = -self._miss * self._weight[caught.document]
        amount = np.concatenate(
            [self._unmasked_cost, refunds, self._alarm * self._weight[false.document]]
        )
        return Steps.of(unit, score, amount, self._documents, fixed=True)

    def _false_per_unit(self) -> Floats:
        """Return each unit's cost of false alarms. Assume one a document, even if none was seen."""
        false = np.bincount(self._false_alarms.document, minlength=len(self._weight))
        return self._curves.per_unit(self._alarm * self._weight * np.maximum(false, 1))

    def _estimates(self, sums: Sums, worst: float) -> list[Estimate]:
        limits = mean_bounds(sums, worst, self._curves.options.confidence)
        return estimates_of(Bounds(*(PER * end for end in limits)))


def _typical_size(amounts: Floats) -> float:
    """Return the size-weighted mean of the amounts."""
    return float((amounts * amounts).sum() / amounts.sum()) if amounts.any() else 0.0


def _weights(curves: Curves, prevalence: float | None) -> Floats:
    if prevalence is None:
        return curves.weights
    has_gold = curves.has_gold()
    sampled = np.average(has_gold, weights=curves.weights)
    factor = np.where(has_gold, prevalence / sampled, (1 - prevalence) / (1 - sampled))
    return curves.weights * factor


def _require_whole_documents(curves: Curves) -> None:
    if not curves.survival.is_whole.any():
        cause = "costs and --prevalence count whole documents, and none of the gold was read whole"
        raise InputError(Fault(cause, "Leave those options out, and choose by --floor."))


def require_negatives(curves: Curves) -> None:
    _require_whole_documents(curves)
    if curves.has_gold()[curves.survival.is_whole].all():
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
    prevalence = float(stakes.prevalence or 0)
    population = int(stakes.population_size or POPULATION)
    projected = project(bounds_of(recall), bounds_of(false_alarm_rate), prevalence, population)
    true, false, misses, precision = (estimates_of(one)[0] for one in projected)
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
