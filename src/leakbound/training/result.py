"""The stored result of a training run. It holds no text, document id or path."""

from typing import Any, Literal

import msgspec

from leakbound.analysis.compare.contrasts import Comparison

Finding = Literal["better", "mixed", "worse", "not distinguishable"]
# A gain in one of these is worth little if another is lost, so they are always shown together.
DECIDING_METRICS = ("recall", "masked_recall", "precision", "false_alarm_rate", "over_masking")
INT8 = "int8"  # the released model's name in a comparison


def seed_name(seed: int) -> str:
    return f"seed {seed}"


class LossPoint(msgspec.Struct, frozen=True):
    step: int
    training: float  # the mean since the point before
    validation: float | None = None


class SeedRun(msgspec.Struct, frozen=True, kw_only=True):
    seed: int
    steps: int
    tokens: int
    cpu_seconds: float  # of the training steps and validation
    validation_loss: float
    curve: list[LossPoint]


class DataSet(msgspec.Struct, frozen=True):
    role: Literal["gold", "passages", "replay", "test"]
    documents: int
    sha256: str  # of its ids, texts and spans
    validation_documents: int = 0  # how many of them were held out


class Trial(msgspec.Struct, frozen=True, kw_only=True):
    """The new model against the baseline, on one set of documents."""

    name: str
    held_out: Literal["test", "validation"]
    # The released int8 model against the baseline, overall, and the metrics that decided it.
    finding: Finding
    better: list[str]
    worse: list[str]
    comparison: Comparison


class Training(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag="training"):
    format_version: int = 1
    recipe: dict[str, Any]  # the base and every setting, with defaults filled in
    settings: dict[str, Any]  # what the model's folders state: decoder, window and convention
    labels: dict[str, int]  # the model's labels, with how many spans of each it was trained on
    data: list[DataSet]
    seeds: list[SeedRun]
    released_seed: int
    trials: list[Trial]
    model_bytes: dict[str, int]  # the weights file of each form
    platform: dict[str, Any]
    notices: list[str]
