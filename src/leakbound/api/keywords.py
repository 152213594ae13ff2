"""The types of the public functions' `**options`, for editors and type checkers.

None is the same as leaving an option out. Values are checked when they arrive, by `options_of`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from leakbound.core.files import StrPath
from leakbound.detectors.running.filters import FilterSource

Names: TypeAlias = str | Sequence[str] | None


class _AnyInput(TypedDict, total=False):
    annotator: str | int | None
    columns: str | Mapping[str, str] | None
    tag_names: Names
    meta: StrPath | None
    repair: str | None


class ReadKeywords(_AnyInput, total=False):
    """For a function with one input."""

    format: str | None
    offsets: str | None
    encoding: str | None


class _Running(TypedDict, total=False):
    filter: FilterSource | Iterable[FilterSource] | None
    threshold: float | Mapping[str, float] | StrPath | None
    language: str | None
    entities: Names
    device: str | None
    revision: str | None
    decoder: str | None
    trim_punctuation: bool | None
    window: int | None
    window_overlap: int | None
    truncate: bool | None
    batch_size: int | None
    threads: int | None
    header_env: str | None
    workers: int | None
    scheduler: str | None
    timeout: float | None
    retries: int | None
    on_failure: str | None
    progress: bool


class DetectKeywords(_Running, total=False):
    """For running a detector."""

    show_text: bool


class ScoringKeywords(_AnyInput, _Running, total=False):
    """For reading gold and predictions, counting, and intervals."""

    gold_format: str | None
    predictions_format: str | None
    gold_encoding: str | None
    predictions_encoding: str | None
    gold_offsets: str | None
    predictions_offsets: str | None
    predictions_annotator: str | int | None
    predictions_columns: str | Mapping[str, str] | None
    entity_rule: str | None
    pair_by: str | None
    missing: str | None
    redacted: bool | None
    match: str | None
    iou: float | None
    labels: StrPath | Mapping[str, Any] | None
    ignore_labels: bool | None
    only: Names
    beta: float | None
    by: str | Sequence[str | Sequence[str]] | None
    interval: str | None
    confidence: float | None
    cluster: str | None
    weight: str | None
    seed: int | None


class Keywords(ScoringKeywords, DetectKeywords, total=False):
    """Those of `evaluate`."""


class ThresholdKeywords(Keywords, total=False):
    """With the stakes, and with bare counts or rates."""

    miss_cost: float | None
    false_alarm_cost: float | None
    miss_metric: str | None
    prevalence: float | None
    population_size: int | None
    found: int | None
    missed: int | None
    false_alarms: int | None
    negatives: int | None
    recall: float | None
    false_alarm_rate: float | None
