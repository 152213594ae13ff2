"""Log an experiment's parameters and metrics to JSON, as Presidio Evaluator's notebooks do."""

import hashlib
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from leakbound.compat.presidio.data_objects import InputSample
from leakbound.core.files import write_atomically


class ExperimentTracker:
    """Gathers parameters and metrics; `end` saves them in the current folder."""

    def __init__(self) -> None:
        self.parameters: dict[str, Any] = {}
        self.metrics: dict[str, Any] = {}
        self.dataset_info: str | None = None
        self.dataset_hash: str | None = None
        self.confusion_matrix: Sequence[Sequence[int]] | None = None
        self.labels: Sequence[str] | None = None

    def log_parameter(self, key: str, value: object) -> None:
        self.parameters[key] = value

    def log_parameters(self, parameters: Mapping[str, object]) -> None:
        self.parameters.update(parameters)

    def log_metric(self, key: str, value: object) -> None:
        self.metrics[key] = value

    def log_metrics(self, metrics: Mapping[str, object]) -> None:
        self.metrics.update(metrics)

    def log_dataset_info(self, name: str) -> None:
        self.dataset_info = name

    def log_dataset_hash(self, data: Iterable[InputSample] | str) -> None:
        content = data if isinstance(data, str) else [sample.to_dict() for sample in data]
        self.dataset_hash = hashlib.sha256(_encoded(content)).hexdigest()

    def log_confusion_matrix(self, matrix: Sequence[Sequence[int]], labels: Sequence[str]) -> None:
        self.confusion_matrix, self.labels = matrix, labels

    def start(self) -> None:
        """Do nothing, since a local log needs no setting up."""

    def end(self) -> Path:
        """Write `experiment_DATE-TIME.json`, without replacing an earlier one."""
        stem = time.strftime("experiment_%Y%m%d-%H%M%S")
        earlier = len(list(Path().glob(f"{stem}*.json")))
        path = Path(f"{stem}-{earlier}.json" if earlier else f"{stem}.json")
        write_atomically(path, msgspec.json.format(_encoded({"format_version": 1, **vars(self)})))
        return path


def get_experiment_tracker() -> ExperimentTracker:
    return ExperimentTracker()


def _encoded(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=_to_builtin)


def _to_builtin(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
