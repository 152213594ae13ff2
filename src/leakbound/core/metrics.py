"""The table of metrics: each one's name, direction, description and way of pairing."""

from collections.abc import Container
from typing import Literal, NamedTuple

from leakbound.core.errors import Fault, InputError


class Metric(NamedTuple):
    """A share (hits out of a total) or an F-score.

    `pairing` says how two detectors are compared on it. "spans": `scoring/paired.py` counts the
    spans or characters that both hit. "documents": each document, or each person, is one hit or
    miss. "resampled": the total differs between detectors, so the difference is bootstrapped.
    """

    name: str  # the same in Python, on the command line and in files
    pairing: Literal["spans", "documents", "resampled"]
    description: str  # what its hits are; empty for an F-score
    report_order: int
    lower_is_better: bool = False
    is_masking: bool = False  # a recall of masking, so labels and the match rule play no part
    is_optional: bool = False  # measured only where the gold links mentions, or names people
    is_f_score: bool = False
    places: int = 3  # decimal places in reports


PERSON_RECALL = "person_recall"
_ROWS = (
    Metric("recall", "spans", "gold spans found", 1),
    Metric("precision", "resampled", "predictions right", 6),
    Metric("boundary_agreement", "resampled", "found spans exact", 9),
    Metric("masked_recall", "spans", "gold spans fully masked", 2, is_masking=True),
    Metric("grapheme_recall", "spans", "PII graphemes masked", 5, is_masking=True),
    Metric("document_recall", "documents", "documents fully masked", 3, is_masking=True),
    Metric("over_masking", "spans", "other characters masked", 7, lower_is_better=True, places=4),
    Metric("false_alarm_rate", "documents", "clean documents flagged", 8, lower_is_better=True),
    Metric("entity_recall", "spans", "entities fully masked", 4, is_masking=True, is_optional=True),
    Metric(PERSON_RECALL, "documents", "people not exposed", 3, is_masking=True, is_optional=True),
    Metric("f1", "resampled", "", 10, is_f_score=True),
    Metric("f_beta", "resampled", "", 11, is_f_score=True),
)
METRIC_TABLE = {row.name: row for row in _ROWS}
METRICS = tuple(METRIC_TABLE)
SHARES = tuple(row.name for row in _ROWS if not row.is_f_score and not row.is_optional)
OPTIONAL_SHARES = tuple(row.name for row in _ROWS if row.is_optional)
F_SCORES = tuple(row.name for row in _ROWS if row.is_f_score)
LOWER_IS_BETTER = frozenset(row.name for row in _ROWS if row.lower_is_better)
REPORT_ORDER = tuple(sorted(_ROWS, key=lambda row: row.report_order))


def require_measured(metric: str, measured: Container[str]) -> None:
    if metric == PERSON_RECALL and metric not in measured:
        cause = f"{metric} is measured only by evaluate, compare and check, when people are named"
        remedy = "In those, add --person with the meta field that says whom a document is about."
        raise InputError(Fault(cause, remedy))
    if metric in OPTIONAL_SHARES and metric not in measured:
        cause = f"{metric} is not measured, as the gold links no mentions"
        raise InputError(Fault(cause, "Add --entity-rule value to link spans with the same text."))
