"""Combine the evaluations of a detector's repeated runs: the spread, and the worst verdicts."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from leakbound.analysis.shared.figures import Metrics
from leakbound.analysis.shared.targets import Judgement, Target
from leakbound.core.metrics import REPORT_ORDER
from leakbound.inputs.repeats import RunLeaks
from leakbound.stats.verdicts import WORST_FIRST


class Spread(msgspec.Struct, frozen=True):
    """A metric's overall figure across the runs. This is not a confidence interval."""

    min: float
    mean: float
    max: float


class Repeats(RunLeaks, frozen=True, kw_only=True):
    """How a detector's runs on the same documents differ."""

    spread: dict[str, Spread]  # by metric


def repeats_of(provenance: Mapping[str, Any], overall: Sequence[Metrics]) -> Repeats:
    """`provenance` is that of the predictions, and `overall` holds each run's figures."""
    spread = {}
    for metric in REPORT_ORDER:
        figures = (getattr(one, metric.name) for one in overall)
        if values := [one.value for one in figures if one and one.value is not None]:
            spread[metric.name] = Spread(min(values), statistics.mean(values), max(values))
    leaks = msgspec.convert(provenance["repeats"], RunLeaks)
    return Repeats(**msgspec.structs.asdict(leaks), spread=spread)


def worst_target(shown: Target, others: Sequence[Target]) -> Target:
    """A target, and each of its labels, passes only if it passes in every run."""

    def rank(one: Target | Judgement) -> tuple[int, float]:
        return WORST_FIRST.index(one.verdict), -(one.documents_needed or float("inf"))

    every = [shown, *others]
    labels = {
        name: min((one.labels[name] for one in every if name in one.labels), key=rank)
        for name in shown.labels
    }
    return msgspec.structs.replace(min(every, key=rank), labels=labels)
