"""The result types of `compare_schemes`: precision, recall and F-scores for each scheme."""

from typing import Any, NamedTuple

import msgspec

from leakbound.compat.tally import Tally


class Share(msgspec.Struct, frozen=True):
    value: float | None
    hits: float
    total: int


class Scheme(msgspec.Struct, frozen=True):
    unit: str  # what the totals count: spans, tokens or entities
    precision: Share | None  # masking has none
    recall: Share
    f1: float | None
    f_beta: float | None


class Leak(msgspec.Struct, frozen=True):
    """MEDDOCAN's leak score: the gold spans without an exact match, for each sentence."""

    value: float | None
    false_negatives: int
    sentences: int | None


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
    meddocan_leak: Leak | None = None


class Found(NamedTuple):
    """A scheme's counts: the hits and the total of precision, and then of recall."""

    right: float
    predicted: int | None  # None for a scheme without precision
    found: float
    gold: int

    @classmethod
    def of(cls, tally: Tally) -> "Found":
        return cls(tally.hits, tally.predicted, tally.hits, tally.gold)


def scheme_of(name: str, counts: Found, beta: float | None) -> Scheme:
    precision = None if counts.predicted is None else _share(counts.right, counts.predicted)
    recall = _share(counts.found, counts.gold)

    def f_score(beta: float | None) -> float | None:
        if beta is None or precision is None or precision.value is None or recall.value is None:
            return None
        weighted = beta**2 * precision.value + recall.value
        return (1 + beta**2) * precision.value * recall.value / weighted if weighted else 0.0

    unit = "tokens" if "token" in name else "entities" if name.startswith("tab_") else "spans"
    return Scheme(unit, precision, recall, f_score(1), f_score(beta))


def _share(hits: float, total: int) -> Share:
    return Share(hits / total if total else None, int(hits) if hits == int(hits) else hits, total)
