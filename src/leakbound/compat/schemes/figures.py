"""The result types of `compare_schemes`: precision, recall and F-scores for each scheme."""

from typing import Any

import msgspec

from leakbound.compat.tally import Tally


class Share(msgspec.Struct, frozen=True):
    value: float | None
    hits: float
    total: int


class Scheme(msgspec.Struct, frozen=True):
    unit: str  # what the totals count: spans or tokens
    precision: Share | None  # masking has none
    recall: Share
    f1: float | None
    f_beta: float | None


class Comparison(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="schemes"):
    format_version: int = 1
    signature: str
    inputs: dict[str, Any]
    documents: int
    iou: float
    beta: float | None
    schemes: dict[str, Scheme]
    semeval: dict[str, dict[str, int]]  # by scheme: correct, incorrect, partial, missed, spurious
    conlleval: str  # its report
    notices: list[str]


def share_of(hits: float, total: int) -> Share:
    return Share(hits / total if total else None, int(hits) if hits == int(hits) else hits, total)


def scheme_of(unit: str, precision: Share | None, recall: Share, beta: float | None) -> Scheme:
    def f_score(beta: float | None) -> float | None:
        if beta is None or precision is None or precision.value is None or recall.value is None:
            return None
        weighted = beta**2 * precision.value + recall.value
        return (1 + beta**2) * precision.value * recall.value / weighted if weighted else 0.0

    return Scheme(unit, precision, recall, f_score(1), f_score(beta))


def scheme_of_tally(unit: str, tally: Tally, beta: float | None) -> Scheme:
    precision, recall = share_of(tally.hits, tally.predicted), share_of(tally.hits, tally.gold)
    return scheme_of(unit, precision, recall, beta)
