"""Give editors and type checkers the types of the public functions' `**options`.

Generated from `core/options.py` by `tools/publish_contract.py`: do not edit.
Passing None is the same as leaving an option out.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from leakbound.core.files import StrPath
from leakbound.detectors.running.filters import FilterSource
from leakbound.formats.files.source import Documents


class _AnyInput(TypedDict, total=False):
    annotator: str | int | None
    columns: str | Mapping[str, str] | None
    fields: str | Sequence[str] | None
    tag_names: str | Sequence[str] | None
    meta: StrPath | None
    repair: str | None


class ReadKeywords(_AnyInput, total=False):
    """The options of a function with one input."""

    format: str | None
    offsets: str | None
    encoding: str | None


class _Running(TypedDict, total=False):
    filter: FilterSource | Iterable[FilterSource] | None
    threshold: float | Mapping[str, float] | StrPath | None
    language: str | None
    entities: str | Sequence[str] | None
    device: str | None
    revision: str | None
    decoder: str | None
    trim_punctuation: bool | None
    window: int | None
    window_overlap: int | None
    truncate: bool | None
    batch_size: int | None
    threads: int | None
    trust_remote_code: bool | None
    header_env: str | None
    endpoint: str | None
    key_env: str | None
    prompt: StrPath | None
    request: str | Mapping[str, Any] | None
    workers: int | None
    scheduler: str | None
    timeout: float | None
    retries: int | None
    on_failure: str | None
    repeats: int | None
    progress: bool | None


class DetectKeywords(_Running, total=False):
    """The options of `detect`."""

    show_text: bool | None


class ScoringKeywords(_AnyInput, _Running, total=False):
    """The options of reading gold and predictions, counting, and intervals."""

    match: str | None
    iou: float | None
    labels: StrPath | Mapping[str, Any] | None
    ignore_labels: bool | None
    only: str | Sequence[str] | None
    beta: float | None
    by: str | Sequence[str | Sequence[str]] | None
    interval: str | None
    confidence: float | None
    cluster: str | None
    weight: str | None
    population: Documents | None
    seed: int | None
    gold_format: str | None
    predictions_format: str | None
    gold_offsets: str | None
    predictions_offsets: str | None
    gold_encoding: str | None
    predictions_encoding: str | None
    predictions_annotator: str | int | None
    predictions_columns: str | Mapping[str, str] | None
    texts: Documents | None
    entity_rule: str | None
    pair_by: str | None
    missing: str | None
    extra: str | None
    redacted: bool | None
    person: str | None
    together: str | Sequence[str | Sequence[str]] | None


class Keywords(ScoringKeywords, DetectKeywords, total=False):
    """The options of `evaluate`."""


class ThresholdKeywords(Keywords, total=False):
    """The options of `threshold`."""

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
