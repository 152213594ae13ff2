"""`EvaluationResult`: an evaluator's scores, confusion counts and errors."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isnan, nan
from typing import Any

from leakbound.compat.presidio.evaluation.model_error import ModelError
from leakbound.compat.presidio.frame import Frame, pandas
from leakbound.compat.sentences import OUTSIDE
from leakbound.core.wording import printable


def ratio(hits: int, total: int) -> float:
    return hits / total if total else nan


def f_beta(precision: float, recall: float, beta: float) -> float:
    """Return F-beta. As in Presidio Evaluator, it is NaN if either is NaN or both are 0."""
    weighted = beta**2 * precision + recall
    return (1 + beta**2) * precision * recall / weighted if weighted else nan


@dataclass
class PIIEvaluationMetrics:
    precision: float = 0.0
    recall: float = 0.0
    f_beta: float = 0.0
    num_predicted: int = 0
    num_annotated: int = 0
    true_positives: int = 0
    false_positives: int = 0
    false_negatives: int = 0

    def compute_scores(self, beta: float) -> None:
        """Set the three scores from the counts."""
        self.precision = ratio(self.true_positives, self.num_predicted)
        self.recall = ratio(self.true_positives, self.num_annotated)
        self.f_beta = f_beta(self.precision, self.recall, beta)


class EvaluationResult:
    """An evaluator's result. `results` is the confusion table, keyed (annotated, predicted).

    The three `*_dict` attributes are views of `per_type`, which is built from them if not given.
    """

    def __init__(
        self,
        results: Mapping[tuple[str, str], int] | None = None,
        model_errors: Iterable[ModelError] | None = None,
        text: str | None = None,
        pii_recall: float | None = None,
        pii_precision: float | None = None,
        pii_f: float | None = None,
        n: int | None = None,
        entity_recall_dict: Mapping[str, float] | None = None,
        entity_precision_dict: Mapping[str, float] | None = None,
        n_dict: Mapping[str, int] | None = None,
        per_type: Mapping[str, PIIEvaluationMetrics] | None = None,
        pii_predicted: int = 0,
        pii_annotated: int = 0,
        pii_true_positives: int = 0,
        pii_false_positives: int = 0,
        pii_false_negatives: int = 0,
    ) -> None:
        self.results: Counter[tuple[str, str]] = Counter(results)
        self.model_errors = list(model_errors or ())
        self.text = text
        self.pii_recall, self.pii_precision, self.pii_f = pii_recall, pii_precision, pii_f
        self.n = n
        self.per_type = dict(
            per_type or _rows(entity_precision_dict or {}, entity_recall_dict or {}, n_dict or {})
        )
        self.pii_predicted, self.pii_annotated = pii_predicted, pii_annotated
        self.pii_true_positives = pii_true_positives
        self.pii_false_positives = pii_false_positives
        self.pii_false_negatives = pii_false_negatives

    def set_per_type(self, counts: Mapping[str, PIIEvaluationMetrics], beta: float) -> None:
        self.per_type = dict(counts)
        for metrics in self.per_type.values():
            metrics.compute_scores(beta)
        self.n = sum(self.n_dict.values())

    def set_pii(self, counts: PIIEvaluationMetrics, beta: float) -> None:
        counts.compute_scores(beta)
        self.pii_precision, self.pii_recall = counts.precision, counts.recall
        self.pii_f = counts.f_beta
        self.pii_predicted, self.pii_annotated = counts.num_predicted, counts.num_annotated
        self.pii_true_positives = counts.true_positives
        self.pii_false_positives = counts.false_positives
        self.pii_false_negatives = counts.false_negatives

    @property
    def entity_precision_dict(self) -> dict[str, float]:
        return {label: metrics.precision for label, metrics in self.per_type.items()}

    @property
    def entity_recall_dict(self) -> dict[str, float]:
        return {label: metrics.recall for label, metrics in self.per_type.items()}

    @property
    def n_dict(self) -> dict[str, int]:
        return {label: metrics.num_annotated for label, metrics in self.per_type.items()}

    def to_log(self) -> dict[str, Any]:
        """Return the scores as a flat dictionary, for experiment trackers."""
        return {
            "pii_f": self.pii_f,
            "pii_recall": self.pii_recall,
            "pii_precision": self.pii_precision,
            "n": self.n,
            **{f"{label}_precision": value for label, value in self.entity_precision_dict.items()},
            **{f"{label}_recall": value for label, value in self.entity_recall_dict.items()},
            **(self.n_dict if self.n else {}),
        }

    def to_confusion_matrix(self) -> tuple[list[str], list[list[int]]]:
        """Return the labels, with O last, and a row of counts for each annotated label."""
        labels = [*sorted(self.per_type), OUTSIDE]
        return labels, [[self.results[row, column] for column in labels] for row in labels]

    def to_confusion_df(self) -> Frame:
        """Return the confusion matrix with a `recall` column and a `precision` row."""
        labels, matrix = self.to_confusion_matrix()
        precision, recall = self.entity_precision_dict, self.entity_recall_dict
        rows = [[*row, recall.get(label, nan)] for label, row in zip(labels, matrix, strict=True)]
        rows.append([*(precision.get(label, nan) for label in labels), nan])
        return pandas().DataFrame(
            rows, index=[*labels, "precision"], columns=[*labels, "recall"], dtype=float
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EvaluationResult):
            return NotImplemented
        return self._comparable() == other._comparable()

    def __repr__(self) -> str:
        lines = [f"{'Entity':<24}{'Precision':>10}{'Recall':>10}{'Annotated':>11}"]
        for label, row in sorted(self.per_type.items()):
            lines.append(_line(printable(label), row.precision, row.recall, row.num_annotated))
        if self.pii_recall is not None:
            lines.append(_line("PII", self.pii_precision, self.pii_recall, self.pii_annotated))
            lines.append(f"PII F measure: {_percent(self.pii_f)}")
        return "\n".join(lines)

    def _comparable(self) -> dict[str, Any]:
        per_type = {label: _nan_as_text(vars(row)) for label, row in self.per_type.items()}
        return _nan_as_text(vars(self)) | {"per_type": per_type}


def _rows(
    precision: Mapping[str, float], recall: Mapping[str, float], annotated: Mapping[str, int]
) -> dict[str, PIIEvaluationMetrics]:
    return {
        label: PIIEvaluationMetrics(
            precision.get(label, nan), recall.get(label, nan), nan, 0, annotated.get(label, 0)
        )
        for label in sorted({*precision, *recall, *annotated})
    }


def _nan_as_text(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Replace NaN by a string, so that two undefined scores compare equal."""
    return {
        name: "NaN" if isinstance(value, float) and isnan(value) else value
        for name, value in fields.items()
    }


def _line(label: str, precision: float | None, recall: float | None, annotated: int) -> str:
    return f"{label:<24}{_percent(precision):>10}{_percent(recall):>10}{annotated:>11,}"


def _percent(value: float | None) -> str:
    return "n/a" if value is None or isnan(value) else f"{value:.2%}"
