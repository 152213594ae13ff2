"""A figure with its interval and counts, and the set of them that a row has."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import msgspec

from leakbound.core.metrics import METRICS


class Estimate(msgspec.Struct, frozen=True, omit_defaults=True):
    """`value`, `low` and `high` are None when nothing was there to measure."""

    value: float | None
    low: float | None
    high: float | None
    hits: int | None = None  # F scores and macro averages have no counts
    total: int | None = None
    spans: int | None = None  # of `false_alarm_rate`: the false spans
    labels: int | None = None  # of a macro average: the labels in it


class Metrics(msgspec.Struct, frozen=True, omit_defaults=True):
    recall: Estimate
    precision: Estimate
    f1: Estimate
    boundary_agreement: Estimate
    masked_recall: Estimate
    grapheme_recall: Estimate
    document_recall: Estimate
    over_masking: Estimate
    false_alarm_rate: Estimate
    f_beta: Estimate | None = None
    entity_recall: Estimate | None = None

    def __getitem__(self, metric: str) -> Estimate:
        found: Estimate | None = getattr(self, metric) if metric in METRICS else None
        if found is None:
            raise KeyError(metric)
        return found

    def items(self) -> Iterator[tuple[str, Estimate]]:
        return ((name, self[name]) for name in METRICS if getattr(self, name) is not None)


def number(value: Any) -> float | None:
    return None if math.isnan(value) else float(value)


def macro_average(rows: Sequence[Metrics], metrics: Sequence[str]) -> Metrics:
    """Each metric's mean over the rows that have it, between the means of their bounds."""

    def mean(metric: str) -> Estimate:
        found = [row[metric] for row in rows if row[metric].value is not None]
        if not found:
            return Estimate(None, None, None, labels=0)
        value, low, high = (
            fmean(getattr(one, n) for one in found) for n in ("value", "low", "high")
        )
        return Estimate(value, low, high, labels=len(found))

    return Metrics(**{metric: mean(metric) for metric in metrics})
