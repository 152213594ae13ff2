"""Wrap Presidio's `AnalyzerEngine` as a model that tags tokens."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from leakbound.compat.presidio.data_objects import InputSample
from leakbound.compat.presidio.models.base_model import BaseModel
from leakbound.compat.presidio.span_to_tag import ScoredSpan, tag_tokens
from leakbound.detectors.adapting.extras import require

_log = logging.getLogger(__name__)
_DEFAULT_THRESHOLD = 0.4


class PresidioAnalyzerWrapper(BaseModel):
    """Runs an engine. `score_threshold` overrides the engine's own, unless it is None."""

    def __init__(
        self,
        analyzer_engine: Any = None,
        entities_to_keep: Sequence[str] | None = None,
        verbose: bool = False,
        labeling_scheme: str = "IO",
        score_threshold: float | None = _DEFAULT_THRESHOLD,
        language: str = "en",
        entity_mapping: Mapping[str, str] | None = None,
        ad_hoc_recognizers: Sequence[Any] | None = None,
        context: Sequence[str] | None = None,
        allow_list: Sequence[str] | None = None,
    ) -> None:
        super().__init__(labeling_scheme, entities_to_keep, entity_mapping, verbose)
        if analyzer_engine is None:
            analyzer_engine = require("presidio_analyzer", "compat,presidio").AnalyzerEngine()
        self.name = "Presidio Analyzer"
        self.analyzer_engine = analyzer_engine
        self.score_threshold = score_threshold
        self.language = language
        self.ad_hoc_recognizers = ad_hoc_recognizers
        self.context = context
        self.allow_list = allow_list
        engine_threshold = getattr(analyzer_engine, "default_score_threshold", 0)
        if engine_threshold and engine_threshold != score_threshold == _DEFAULT_THRESHOLD:
            _log.warning(
                "The wrapper's score_threshold of %s applies, not the engine's %s. "
                "Pass score_threshold=None to use the engine's.",
                score_threshold,
                engine_threshold,
            )

    def predict(self, sample: InputSample, **kwargs: Any) -> list[str]:
        """Return a tag for each token. `kwargs` go to the engine's `analyze`."""
        options = {
            "language": self.language,
            "entities": self.entities,
            "score_threshold": self.score_threshold,
            "ad_hoc_recognizers": self.ad_hoc_recognizers,
            "context": self.context,
            "allow_list": self.allow_list,
        }
        given = {name: value for name, value in options.items() if value is not None}
        findings = self.analyzer_engine.analyze(text=sample.full_text, **(given | kwargs))
        return self.to_scheme(tags_of(sample, findings))


def tags_of(sample: InputSample, findings: Sequence[Any]) -> list[str]:
    sample.complete()
    spans = [ScoredSpan(one.start, one.end, one.entity_type, one.score) for one in findings]
    return tag_tokens(sample.tokens, sample.start_indices, spans)
