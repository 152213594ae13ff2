"""The result types of `threshold`. They hold only aggregates, and a bounded number of points."""

from typing import Literal, TypeAlias

import msgspec

from leakbound.analysis.shared.figures import Estimate
from leakbound.analysis.shared.signature import Header
from leakbound.core.doubts import Doubt
from leakbound.stats.verdicts import Verdict

CalibrationVerdict: TypeAlias = Literal[
    "calibrated", "overconfident", "underconfident", "mixed", "insufficient"
]


class Point(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What `evaluate` gives at this threshold. A label's curve has the first four metrics."""

    threshold: float
    recall: Estimate
    masked_recall: Estimate
    precision: Estimate
    over_masking: Estimate
    f1: Estimate | None = None
    document_recall: Estimate | None = None
    false_alarm_rate: Estimate | None = None
    cost: Estimate | None = None  # per 1,000 documents, if costs were given


class Choice(msgspec.Struct, frozen=True, kw_only=True):
    """The highest threshold at which the floors are certified, or why there is none."""

    threshold: float | None
    verdict: Verdict
    reason: str | None
    documents_needed: int | None  # in all, to settle an insufficient verdict
    figures: dict[str, Estimate]  # the floors' metrics at the threshold, or with all predictions
    doubted: bool = False  # it would pass but for a doubt


class ScoreBand(msgspec.Struct, frozen=True):
    low: float
    high: float  # included only in the last band
    mean_score: float
    precision: Estimate


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    """Whether a score of 0.8 means that four such predictions in five are right."""

    verdict: CalibrationVerdict
    error: float  # the mean distance of a band's precision from its score, over predictions
    bands: list[ScoreBand]  # those that hold a prediction


class Costs(msgspec.Struct, frozen=True, kw_only=True):
    """Expected costs per 1,000 documents, at the stated prevalence if there is one."""

    miss_cost: float
    false_alarm_cost: float
    miss_metric: str
    cheapest_threshold: float
    cheapest: Estimate
    masking_nothing: Estimate
    masking_everything: Estimate


class Traffic(msgspec.Struct, frozen=True, kw_only=True):
    """The documents that any prediction would flag, in traffic with the stated share of PII."""

    prevalence: float
    population: int
    threshold: float | None  # None for bare counts
    recall: Estimate  # documents with PII that are flagged
    false_alarm_rate: Estimate
    true_positives: Estimate
    false_positives: Estimate
    misses: Estimate
    precision: Estimate
    leaking: Estimate | None = None  # documents not fully masked


class Sweep(Header, frozen=True, kw_only=True, tag_field="kind", tag="threshold"):
    floor: dict[str, float]
    verdict: Verdict | None  # None without a floor
    threshold: float | None  # the highest that is certified
    reason: str | None  # why `threshold` is None
    documents_needed: int | None
    label_choices: dict[str, Choice]  # by gold label; empty without a floor
    label_thresholds: dict[str, float]  # by predicted label: what `save_thresholds` writes
    costs: Costs | None
    traffic: Traffic | None
    calibration: Calibration | None  # None unless the scores lie from 0 to 1
    curve: list[Point]  # by rising threshold; it holds the certified and the cheapest
    labels: dict[str, list[Point]]  # by row, at the same thresholds or some of them
    notices: list[str]
    doubts: list[Doubt] = msgspec.field(default_factory=list)
    doubted: bool = False  # `threshold` would be certified but for a doubt

    def at(self, threshold: float) -> Point:
        """Return the stored point that has exactly this threshold."""
        return {point.threshold: point for point in self.curve}[threshold]


class Rates(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="rates"):
    """The result of `threshold` on counts or rates without a corpus. Rates give no intervals."""

    format_version: int = 1
    signature: str
    confidence: float
    recall: Estimate
    precision: Estimate
    false_alarm_rate: Estimate
    traffic: Traffic | None
    # Per 1,000 cases; `total_cost` is that of the counts as given.
    cost: Estimate | None
    masking_nothing: float | None
    masking_everything: float | None
    total_cost: float | None
    notices: list[str]
