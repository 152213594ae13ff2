"""Estimate the sample size needed to certify a target, from a pilot or from assumed figures."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from leakbound.analysis.planning.series import SliceChoice, estimate_of
from leakbound.analysis.shared.figures import Estimate, number
from leakbound.analysis.shared.notices import scorer_notices
from leakbound.analysis.shared.projection import Projection, shares_of
from leakbound.analysis.shared.signature import scorer_for, settings_of, signature_of
from leakbound.analysis.shared.units import unit_notices, units_of
from leakbound.core.corpus import Corpus, Predictions
from leakbound.core.metrics import LOWER_IS_BETTER
from leakbound.core.version import __version__
from leakbound.inputs.options import Options
from leakbound.stats.sums import Sums
from leakbound.stats.verdicts import Verdict, judge, with_more_misses

# The default correlation of misses in a document. A CRF on MEDDOCAN gave 0.12, so this is cautious.
CORRELATION = 0.2
# The pessimistic scenario assumes that the pilot was at this quantile of good luck.
_LUCKY_PILOT = 0.8


class Assumed(msgspec.Struct, frozen=True):
    value: float
    spans_per_document: float | None  # the mean of a Poisson count; None for one trial a document
    correlation: float  # between the outcomes of two spans in one document


class Pilot(msgspec.Struct, frozen=True):
    documents: int
    estimate: Estimate
    verdict: Verdict


class Scenario(msgspec.Struct, frozen=True):
    value: float  # the true value of the metric in this scenario
    documents_needed: int | None


class Plan(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="plan"):
    format_version: int = 1
    signature: str
    inputs: dict[str, Any] = {}
    metric: str
    where: dict[str, str] = {}
    at_least: float | None
    at_most: float | None
    power: float
    confidence: float
    pilot: Pilot | None = None
    assumed: Assumed | None = None
    documents_needed: int | None  # the total; None if the value misses the target or is too near it
    if_worse: Scenario | None
    notices: list[str] = []


def plan_from_pilot(
    gold: Corpus,
    predictions: Predictions,
    options: Options,
    metric: str,
    target: float,
    power: float,
    where: Mapping[str, str],
) -> Plan:
    scorer = scorer_for(gold, predictions, options)
    units = units_of(gold, options.cluster, options.weight)
    choice = SliceChoice(scorer, where)
    series = choice.series(shares_of(metric, options), units)
    sums = {share: one.sums() for share, one in series.items()}
    size, documents = len(next(iter(series.values())).m), int(choice.chosen.sum())
    projection = Projection(metric, sums, size, documents, options, power)
    figure, at_least = estimate_of(series, metric, options), metric not in LOWER_IS_BETTER
    worse = {share: _pessimistic_sums(one, at_least) for share, one in sums.items()}
    signature = signature_of(settings_of(scorer, units, options), scorer.labels.digest)
    notices = [*gold.notices, *predictions.notices, *unit_notices(gold, units)]
    if figure.value == float(at_least):
        notices.append(
            "The pilot is flawless, so the plan assumes that the detector never errs. "
            "Plan with --assume for one that sometimes does."
        )
    return msgspec.structs.replace(
        _plan(projection, replace(projection, sums=worse), target, signature),
        inputs={"gold": gold.provenance, "predictions": predictions.provenance},
        where=choice.where,
        pilot=Pilot(documents, figure, judge(figure.low, figure.high, target, at_least=at_least)),
        notices=[*notices, *scorer_notices(scorer)],
    )


def plan_from_figures(
    assumed: Assumed, options: Options, metric: str, target: float, power: float
) -> Plan:
    def projection(value: float) -> Projection:
        mean = assumed.spans_per_document
        m, mm = np.array([1.0, 1.0] if mean is None else [mean, mean + mean**2])
        sums = Sums.expected(value, m, mm, assumed.correlation)
        by_share = dict.fromkeys(shares_of(metric, options), sums)
        return Projection(metric, by_share, 1, 1, options, power)

    level = f"{100 * options.confidence:.10g}"
    signature = f"leakbound={__version__} interval={options.interval}:{level}"
    # The pessimistic scenario loses a quarter of the margin over the target.
    worse = projection(assumed.value + (target - assumed.value) / 4)
    found = _plan(projection(assumed.value), worse, target, signature)
    return msgspec.structs.replace(found, assumed=assumed)


def _plan(expected: Projection, worse: Projection, target: float, signature: str) -> Plan:
    at_least = expected.metric not in LOWER_IS_BETTER
    first, second = _scenario(expected, target), _scenario(worse, target)
    needed = None if first is None else first.documents_needed
    differs = first and second and needed and not math.isclose(first.value, second.value)
    return Plan(
        signature=f"{signature} power={expected.power:g}",
        metric=expected.metric,
        at_least=target if at_least else None,
        at_most=None if at_least else target,
        power=expected.power,
        confidence=expected.options.confidence,
        documents_needed=needed,
        if_worse=second if differs else None,
    )


def _scenario(projection: Projection, target: float) -> Scenario | None:
    value = number(projection.bounds_at(np.ones(1)).value[0])
    if value is None:
        return None
    meets = value < target if projection.metric in LOWER_IS_BETTER else value > target
    return Scenario(value, projection.documents_needed(target, fewer=True) if meets else None)


def _pessimistic_sums(sums: Sums, at_least: bool) -> Sums:
    if at_least:
        return with_more_misses(sums, _LUCKY_PILOT)
    return with_more_misses(sums.misses(), _LUCKY_PILOT).misses()
