"""Hold and check the options for running a detector."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import msgspec

from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.options import OPTIONS
from leakbound.detectors.base import DetectorOptions
from leakbound.detectors.registry import detector_options
from leakbound.detectors.running.filters import Filter, load_filters
from leakbound.labels.thresholds import Threshold, threshold_from

_MAX_WORKERS = 256
_MAX_REPEATS = 100


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options that the detector is given, and those that the runner applies around it."""

    detector: DetectorOptions = field(default_factory=DetectorOptions)
    label_thresholds: dict[str, float] | None = None
    filter: tuple[Filter, ...] = ()
    workers: int | None = None  # by default one for a detector, and every core for shards
    scheduler: str | None = None
    on_failure: str | None = None  # by default "error"
    repeats: int | None = None  # how many times to run the whole corpus
    show_text: bool = False
    progress: bool = False

    def with_threshold(self, threshold: Threshold | None) -> Self:
        by_label = threshold if isinstance(threshold, dict) else None
        # A detector that applies a threshold itself must not drop what some label keeps.
        lowest = min(by_label.values()) if by_label else threshold
        detector = msgspec.structs.replace(self.detector, threshold=lowest)
        return replace(self, detector=detector, label_thresholds=by_label)

    def given(self) -> dict[str, Any]:
        """Return the options that were set, by name."""
        own = {name: value for name in RUNNER_OPTIONS if (value := getattr(self, name))}
        return dict(msgspec.to_builtins(self.detector)) | own


RUNNER_OPTIONS = [one.name for one in fields(RunOptions) if one.name in OPTIONS]


def run_options_of(given: Mapping[str, Any]) -> RunOptions:
    """Check keyword arguments, and load the filters and any file of thresholds that they name."""
    values = {name: value for name, value in given.items() if value is not None}
    own = {name: values.pop(name) for name in RUNNER_OPTIONS if name in values}
    values["threshold"] = threshold_from(values.get("threshold"))
    by_label = values.pop("threshold") if isinstance(values["threshold"], dict) else None
    detector = detector_options(values, also=sorted(RUNNER_OPTIONS))
    require_choice("--on-failure", own.get("on_failure", "error"), OPTIONS["on_failure"].choices)
    for name, most in (("workers", _MAX_WORKERS), ("repeats", _MAX_REPEATS)):
        if not isinstance(number := own.get(name, 1), int) or not 1 <= number <= most:
            remedy = f"Give a whole number from 1 to {most}."
            raise InputError(Fault(f"--{name} is {number!r}", remedy))
    if "scheduler" in own and own.get("workers", 1) > 1:
        cause = "--workers starts local processes, and --scheduler uses a cluster's"
        raise InputError(Fault(cause, "Give one of the two."))
    own["filter"] = tuple(load_filters(own.get("filter")))
    return RunOptions(detector=detector, **own).with_threshold(by_label or detector.threshold)
