"""Presidio Evaluator's model classes: detectors that return one tag for each token."""

from leakbound.compat.presidio.models.base_model import BaseModel
from leakbound.compat.presidio.models.presidio_analyzer_wrapper import PresidioAnalyzerWrapper
from leakbound.compat.presidio.models.presidio_recognizer_wrapper import PresidioRecognizerWrapper

__all__ = ["BaseModel", "PresidioAnalyzerWrapper", "PresidioRecognizerWrapper"]
