"""A drop-in replacement for `presidio_evaluator`, with the same interface and numbers.

Unlike the rest of leakbound, its frames, error records and plots hold the corpus's text.
"""

from leakbound.compat.presidio.data_objects import InputSample, Span
from leakbound.compat.presidio.entity_mapping import (
    CanonicalMapper,
    EntityHierarchy,
    IncompleteMapping,
    IssueSeverity,
    IssueType,
    MappedResults,
    MappingIssue,
)
from leakbound.compat.presidio.evaluation import (
    BaseEvaluator,
    DeprecationError,
    ErrorType,
    EvaluationResult,
    ModelError,
    PIIEvaluationMetrics,
    Plotter,
    SpanEvaluator,
    TokenEvaluator,
    get_skip_words,
)
from leakbound.compat.presidio.models import (
    BaseModel,
    PresidioAnalyzerWrapper,
    PresidioRecognizerWrapper,
)
from leakbound.compat.presidio.native import evaluate_frame
from leakbound.compat.presidio.span_to_tag import io_to_scheme, span_to_tag, tokenize

__all__ = [
    "BaseEvaluator",
    "BaseModel",
    "CanonicalMapper",
    "DeprecationError",
    "EntityHierarchy",
    "ErrorType",
    "EvaluationResult",
    "IncompleteMapping",
    "InputSample",
    "IssueSeverity",
    "IssueType",
    "MappedResults",
    "MappingIssue",
    "ModelError",
    "PIIEvaluationMetrics",
    "Plotter",
    "PresidioAnalyzerWrapper",
    "PresidioRecognizerWrapper",
    "Span",
    "SpanEvaluator",
    "TokenEvaluator",
    "evaluate_frame",
    "get_skip_words",
    "io_to_scheme",
    "span_to_tag",
    "tokenize",
]
