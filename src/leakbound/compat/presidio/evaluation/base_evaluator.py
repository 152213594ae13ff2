"""`BaseEvaluator`, the base class of the span, token and custom evaluators."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from leakbound.compat.presidio.entity_mapping import MappedResults
from leakbound.compat.presidio.evaluation.evaluation_result import EvaluationResult, f_beta, ratio
from leakbound.compat.presidio.evaluation.skipwords import get_skip_words
from leakbound.compat.presidio.frame import Frame, to_sentences
from leakbound.compat.sentences import OUTSIDE, Sentence
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.wording import listing

_log = logging.getLogger(__name__)

LEVELS = ("entity", "pii", "both")
GENERIC_ENTITIES = ("PII", "ID", "PHI", "ID_NUM", "NUMBER", "NUM", "GENERIC_PII")


class DeprecationError(InputError):
    """An evaluator was given a model, which it no longer runs."""


class BaseEvaluator(ABC):
    """Holds the options that evaluators share. Subclasses implement `calculate_score_on_df`."""

    def __init__(
        self,
        model: None = None,
        verbose: bool = False,
        entities_to_keep: Sequence[str] | None = None,
        generic_entities: Sequence[str] | None = None,
        skip_words: Iterable[str] | None = None,
    ) -> None:
        if model is not None:
            remedy = "Call model.predict_dataset, and give its frame to calculate_score_on_df."
            raise DeprecationError(Fault("an evaluator takes no model", remedy))
        if skip_words is None:
            skip_words = get_skip_words()
            _log.warning(
                "Skipping %d default words, some of which can be PII (Will, May). "
                "Pass skip_words=[] to count every token.",
                len(skip_words),
            )
        if generic_entities is None:
            generic_entities = GENERIC_ENTITIES
        self.model = None
        self.verbose = verbose
        self.entities_to_keep = _string_list("entities_to_keep", entities_to_keep or ()) or None
        self.generic_entities = _string_list("generic_entities", generic_entities)
        self.skip_words = [word.lower() for word in _string_list("skip_words", skip_words)]

    @abstractmethod
    def calculate_score_on_df(
        self, results_df: Frame, beta: float = 2, level: str = "both"
    ) -> EvaluationResult:
        """Score a frame by label (`level="entity"`), as PII or not (`"pii"`), or `"both"`."""

    def calculate_hierarchical_scores(
        self, results: Any = None, beta: float = 2, *, mapped_results: Any = None
    ) -> dict[str, EvaluationResult]:
        """Score each level of the mapper's output, given as `results` or `mapped_results`."""
        mapped = mapped_results if results is None else results
        if not isinstance(mapped, MappedResults):
            remedy = "Call mapper.analyze(frame), then mapper.get_mapped_results_dataframe()."
            raise InputError(Fault(f"expected MappedResults, not {type(mapped).__name__}", remedy))
        return {
            level: self.calculate_score_on_df(mapped.get_level(level), beta=beta)
            for level in ("binary", "branch", "detailed")
        }

    @staticmethod
    def precision(tp: int, fp: int | None = None, num_predicted: int | None = None) -> float:
        return ratio(tp, tp + (fp or 0) if num_predicted is None else num_predicted)

    @staticmethod
    def recall(tp: int, fn: int | None = None, num_annotated: int | None = None) -> float:
        return ratio(tp, tp + (fn or 0) if num_annotated is None else num_annotated)

    f_beta = staticmethod(f_beta)

    def _read(self, frame: Frame, beta: float, level: str, needs_offsets: bool) -> list[Sentence]:
        """Check the arguments of `calculate_score_on_df`, and apply `entities_to_keep`."""
        require_choice("level", level, LEVELS)
        if not 0 <= beta < inf:
            raise InputError(Fault(f"beta is {beta}", "Give a positive number, such as 1 or 2."))
        if isinstance(frame, MappedResults):
            frame = frame.branch
        sentences = to_sentences(frame, needs_offsets=needs_offsets)
        kept = set(self.entities_to_keep or ())
        if absent := kept.difference(frame["annotation"].unique(), frame["prediction"].unique()):
            _log.warning(
                "entities_to_keep has labels that the frame lacks: %s. Were they mapped?",
                listing(sorted(absent)),
            )
        return self._kept(sentences)

    def _kept(self, sentences: list[Sentence]) -> list[Sentence]:
        if not self.entities_to_keep:
            return sentences
        kept = set(self.entities_to_keep)
        return [
            replace(one, gold=_keep_only(kept, one.gold), predicted=_keep_only(kept, one.predicted))
            for one in sentences
        ]


def _keep_only(kept: set[str], tags: Sequence[str]) -> list[str]:
    return [tag if tag in kept else OUTSIDE for tag in tags]


def _string_list(option: str, names: Iterable[str]) -> list[str]:
    if isinstance(names, str):
        raise InputError(Fault(f"{option} is one string", "Give a list of strings."))
    return list(names)
