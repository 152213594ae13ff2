"""Presidio Evaluator's evaluators, with their results and plots."""

from leakbound.compat.presidio.evaluation.base_evaluator import BaseEvaluator, DeprecationError
from leakbound.compat.presidio.evaluation.evaluation_result import (
    EvaluationResult,
    PIIEvaluationMetrics,
)
from leakbound.compat.presidio.evaluation.model_error import ErrorType, ModelError
from leakbound.compat.presidio.evaluation.plotter import Plotter
from leakbound.compat.presidio.evaluation.skipwords import get_skip_words
from leakbound.compat.presidio.evaluation.span_evaluator import SpanEvaluator
from leakbound.compat.presidio.evaluation.token_evaluator import TokenEvaluator

__all__ = [
    "BaseEvaluator",
    "DeprecationError",
    "ErrorType",
    "EvaluationResult",
    "ModelError",
    "PIIEvaluationMetrics",
    "Plotter",
    "SpanEvaluator",
    "TokenEvaluator",
    "get_skip_words",
]
