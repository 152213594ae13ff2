"""`ModelError`, the record of one error, with helpers to filter and summarise many."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeAlias

from leakbound.compat.presidio.frame import Frame, pandas
from leakbound.compat.sentences import OUTSIDE
from leakbound.core.wording import printable

Labels: TypeAlias = str | Collection[str] | None


class ErrorType(Enum):
    FP = "FP"
    FN = "FN"
    WrongEntity = "WrongEntity"

    @classmethod
    def of(cls, annotation: str, prediction: str) -> "ErrorType":
        """Classify the error, given a gold and a predicted tag that differ."""
        if prediction == OUTSIDE:
            return cls.FN
        return cls.FP if annotation == OUTSIDE else cls.WrongEntity


@dataclass
class ModelError:
    """One error. `start` and `end` are offsets into `full_text`, the sample's sentence."""

    error_type: ErrorType
    annotation: str
    prediction: str
    token: str | None = None
    full_text: str | None = None
    sample_id: Any = None
    metadata: dict[str, Any] | None = None
    explanation: str | None = None
    start: int | None = None
    end: int | None = None

    def __post_init__(self) -> None:
        self.error_type = ErrorType(self.error_type)

    @staticmethod
    def get_false_positives(
        errors: Sequence["ModelError"], entity: Labels = None
    ) -> list["ModelError"]:
        """Return the false positives, then the wrong labels, predicted as `entity`."""
        found = _of_type(errors, ErrorType.FP) + _of_type(errors, ErrorType.WrongEntity)
        return [error for error in found if _among(error.prediction, entity)]

    @staticmethod
    def get_false_negatives(
        errors: Sequence["ModelError"], entity: Labels = None
    ) -> list["ModelError"]:
        """Return the misses, then the wrong labels, annotated as `entity`."""
        found = _of_type(errors, ErrorType.FN) + _of_type(errors, ErrorType.WrongEntity)
        return [error for error in found if _among(error.annotation, entity)]

    @staticmethod
    def get_wrong_entities(
        errors: Sequence["ModelError"],
        annotated_entity: Labels = None,
        predicted_entity: Labels = None,
    ) -> list["ModelError"]:
        return [
            error
            for error in _of_type(errors, ErrorType.WrongEntity)
            if _among(error.annotation, annotated_entity)
            and _among(error.prediction, predicted_entity)
        ]

    @staticmethod
    def get_fps_dataframe(
        errors: Sequence["ModelError"], entity: Labels = None, verbose: bool = True
    ) -> Frame | None:
        return _frame(ModelError.get_false_positives(errors, entity), verbose)

    @staticmethod
    def get_fns_dataframe(
        errors: Sequence["ModelError"], entity: Labels = None, verbose: bool = True
    ) -> Frame | None:
        return _frame(ModelError.get_false_negatives(errors, entity), verbose)

    @staticmethod
    def get_wrong_entity_dataframe(
        errors: Sequence["ModelError"], entity: Labels = None, verbose: bool = True
    ) -> Frame | None:
        return _frame(ModelError.get_wrong_entities(errors, entity), verbose)

    @staticmethod
    def most_common_fp_tokens(
        errors: Sequence["ModelError"], n: int = 10, entity: Labels = None
    ) -> list[tuple[str, int]]:
        """Print the commonest tokens with an example each, and return them with counts."""
        return _commonest("false positive", ModelError.get_false_positives(errors, entity), n)

    @staticmethod
    def most_common_fn_tokens(
        errors: Sequence["ModelError"], n: int = 10, entity: Labels = None
    ) -> list[tuple[str, int]]:
        """Print the commonest tokens with an example each, and return them with counts."""
        return _commonest("false negative", ModelError.get_false_negatives(errors, entity), n)


def _of_type(errors: Sequence[ModelError], error_type: ErrorType) -> list[ModelError]:
    return [error for error in errors if error.error_type is error_type]


def _among(label: str, wanted: Labels) -> bool:
    return not wanted or (label == wanted if isinstance(wanted, str) else label in wanted)


def _frame(errors: Sequence[ModelError], verbose: bool) -> Frame | None:
    if errors:
        return pandas().DataFrame([vars(error) for error in errors])
    if verbose:
        print("There are no such errors.")
    return None


def _commonest(kind: str, errors: Sequence[ModelError], most: int) -> list[tuple[str, int]]:
    commonest = Counter(str(error.token) for error in errors).most_common(most)
    examples = {str(error.token): error.full_text for error in reversed(errors)}
    print(f"Most common {kind} tokens:")
    for token, times in commonest:
        print(printable(f"{times:>6}  {token}  (as in: {examples[token]})"))
    return commonest
