"""Wrap a single Presidio recognizer as a model that tags tokens."""

from collections.abc import Sequence
from typing import Any

from leakbound.compat.presidio.data_objects import InputSample
from leakbound.compat.presidio.models.base_model import BaseModel
from leakbound.compat.presidio.models.presidio_analyzer_wrapper import tags_of


class PresidioRecognizerWrapper(BaseModel):
    """Runs one recognizer directly, without an `AnalyzerEngine`."""

    def __init__(
        self,
        recognizer: Any,
        nlp_engine: Any,
        entities_to_keep: Sequence[str] | None = None,
        labeling_scheme: str = "IO",
        with_nlp_artifacts: bool = False,
        verbose: bool = False,
    ) -> None:
        super().__init__(labeling_scheme, entities_to_keep, verbose=verbose)
        self.recognizer = recognizer
        self.nlp_engine = nlp_engine
        self.with_nlp_artifacts = with_nlp_artifacts

    def predict(self, sample: InputSample, **kwargs: Any) -> list[str]:
        artifacts = None
        if self.with_nlp_artifacts:
            if not self.nlp_engine.is_loaded():
                self.nlp_engine.load()
            language = self.recognizer.supported_language
            artifacts = self.nlp_engine.process_text(sample.full_text, language)
        entities = self.entities or self.recognizer.supported_entities
        findings = self.recognizer.analyze(sample.full_text, entities, artifacts)
        return self.to_scheme(tags_of(sample, findings or ()))
