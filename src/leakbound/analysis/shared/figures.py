"""The `Estimate` (a value with its interval and counts) and `Metrics` types, and macro averages."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import msgspec
import numpy as np

from leakbound.core.metrics import METRICS
from leakbound.stats.intervals import Bounds
from leakbound.stats.sums import Sums


class Estimate(msgspec.Struct, frozen=True, omit_defaults=True):
    """A value and its interval. `value`, `low` and `high` are None if nothing was counted."""

    value: float | None
    low: float | None
    high: float | None
    hits: int | None = None  # F scores and macro averages have no counts
    total: int | None = None
    spans: int | None = None  # only for `false_alarm_rate`: the number of false spans
    labels: int | None = None  # only for a macro average: the number of labels averaged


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
    person_recall: Estimate | None = None

    def __getitem__(self, metric: str) -> Estimate:
        found: Estimate | None = getattr(self, metric) if metric in METRICS else None
        if found is None:
            raise KeyError(metric)
        return found

    def items(self) -> Iterator[tuple[str, Estimate]]:
        return ((name, self[name]) for name in METRICS if getattr(self, name) is not None)


def number(value: Any) -> float | None:
    return None if math.isnan(value) else float(value)


def figures_at(limits: Bounds, cell: int) -> tuple[float | None, float | None, float | None]:
    """Return one cell's value and bounds, with None for NaN."""
    value, low, high = limits
    return number(value.item(cell)), number(low.item(cell)), number(high.item(cell))


def estimates_of(limits: Bounds, sums: Sums | None = None) -> list[Estimate]:
    """Return an estimate for each cell, with its hits and total if `sums` is given."""
    figures = zip(*(map(number, np.atleast_1d(column).tolist()) for column in limits), strict=True)
    if sums is None:
        return [Estimate(value, low, high) for value, low, high in figures]
    hits, totals = (np.atleast_1d(column).astype(int).tolist() for column in (sums.k, sums.m))
    return [
        Estimate(value, low, high, k, m)
        for (value, low, high), k, m in zip(figures, hits, totals, strict=True)
    ]


def macro_average(rows: Sequence[Metrics], metrics: Sequence[str]) -> Metrics:
    """Average each metric's value and bounds over the rows in which it is measured."""

    def mean(metric: str) -> Estimate:
        found = [row[metric] for row in rows if row[metric].value is not None]
        if not found:
            return Estimate(None, None, None, labels=0)
        value, low, high = (fmean(getattr(e, n) for e in found) for n in ("value", "low", "high"))
        return Estimate(value, low, high, labels=len(found))

    return Metrics(**{metric: mean(metric) for metric in metrics})
