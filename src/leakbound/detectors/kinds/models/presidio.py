"""`presidio`, `presidio:SPACY_MODEL` or `presidio:ANALYZER.yaml`: Presidio's AnalyzerEngine."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.core.files import read_bytes
from leakbound.core.wording import quoted
from leakbound.detectors.adapting.answers import in_order
from leakbound.detectors.adapting.extras import require, versions
from leakbound.detectors.base import Detector, DetectorOptions, Found
from leakbound.detectors.kinds.models import spacy
from leakbound.detectors.kinds.models.artifacts import file_sha256, folder_artifact
from leakbound.detectors.kinds.models.library import (
    WINDOW_OPTIONS,
    LibraryDetector,
    Windowing,
    loading,
    threshold_of,
)

OPTIONS = WINDOW_OPTIONS | {"entities", "language", "threshold"}


def load(argument: str | None, options: DetectorOptions) -> Detector:
    windowing = Windowing.choose(
        options, window=spacy.DEFAULT_WINDOW, overlap=spacy.DEFAULT_OVERLAP
    )
    threshold_of(options, 0.0)
    with loading("Presidio"):
        require("presidio_analyzer", "presidio")
        _keep_offline()
        if argument and argument.lower().endswith((".yaml", ".yml")):
            engine, digest = _configured_engine(Path(argument)), file_sha256(Path(argument))
        else:
            engine, digest = _default_engine(argument, options.language), None
        return _Presidio(engine, digest, windowing, options)


class _Presidio(LibraryDetector):
    library = "Presidio"

    def __init__(
        self, engine: Any, digest: str | None, windowing: Windowing, options: DetectorOptions
    ) -> None:
        language = options.language or engine.supported_languages[0]
        require_choice("language", language, engine.supported_languages)
        supported = sorted(engine.get_supported_entities(language))
        for entity in options.entities or ():
            require_choice("Presidio entity", entity, supported)
        self._engine = engine
        self._nlp = engine.nlp_engine.nlp[language]
        self._windowing = windowing
        self._request = {
            "language": language,
            "entities": sorted(options.entities or ()) or None,
            "score_threshold": options.threshold,
        }
        settings = spacy.describe(self._nlp) | windowing._asdict()
        settings["libraries"] |= versions("presidio-analyzer", "phonenumbers", "tldextract")
        settings |= {
            "configuration_sha256": digest,
            "language": language,
            "entities": self._request["entities"],
            "threshold": threshold_of(options, engine.default_score_threshold),
        }
        super().__init__(folder_artifact(Path(self._nlp.path)), settings)

    def _find(self, texts: Sequence[str]) -> list[Found]:
        return [
            self._windowing.find(text, self._analyze, lambda piece: spacy.fill(self._nlp, piece))
            for text in texts
        ]

    def _analyze(self, text: str) -> list[Span]:
        results = self._engine.analyze(text, **self._request)
        return in_order([Span(r.start, r.end, r.entity_type, float(r.score)) for r in results])


def _keep_offline() -> None:
    """Stop tldextract from downloading its suffix list when Presidio sees an e-mail address.

    The copy that tldextract ships needs no network, and is the same on every day.
    """
    module: Any = require("tldextract.tldextract", "presidio")
    module.TLD_EXTRACTOR = module.TLDExtract(suffix_list_urls=(), cache_dir=None)


def _default_engine(model: str | None, language: str | None) -> Any:
    """Build Presidio's default analyzer, with `model` in place of its English one."""
    provider = require("presidio_analyzer.nlp_engine", "presidio").NlpEngineProvider
    configuration = provider().nlp_configuration
    if model is None and language not in (None, "en"):
        cause = f"Presidio has no default model for the language {quoted(language)}"
        raise InputError(Fault(cause, "Name a spaCy model, as in presidio:es_core_news_md."))
    model = model or configuration["models"][0]["model_name"]
    spacy.require_model(model, "presidio")
    language = language or _language_of(model)
    configuration["models"] = [{"lang_code": language, "model_name": model}]
    return require("presidio_analyzer", "presidio").AnalyzerEngine(
        nlp_engine=provider(nlp_configuration=configuration).create_engine(),
        supported_languages=[language],
    )


def _language_of(model: str) -> str:
    util = require("spacy", "presidio").util
    folder = util.get_package_path(model) if util.is_package(model) else Path(model)
    return str(util.get_model_meta(folder)["lang"])


def _configured_engine(path: Path) -> Any:
    provider = require("presidio_analyzer.nlp_engine", "presidio").NlpEngineProvider
    nlp = _read_configuration(path).get("nlp_configuration") or provider().nlp_configuration
    if (engine := nlp.get("nlp_engine_name")) != "spacy":
        cause = f"names the NLP engine {quoted(engine)}, whose model cannot be identified"
        remedy = "Use spacy, or wrap the analyzer in a python: detector."
        raise InputError(Fault(cause, remedy, str(path)))
    for model in nlp.get("models", ()):
        spacy.require_model(model.get("model_name"), "presidio")
    return require("presidio_analyzer", "presidio").AnalyzerEngineProvider(path).create_engine()


def _read_configuration(path: Path) -> dict[str, Any]:
    """Read the YAML file. Presidio would silently use its defaults if it could not read it."""
    yaml = require("yaml", "presidio")
    try:
        configuration = yaml.safe_load(read_bytes(path).decode())
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else None
        raise InputError(Fault("is not YAML in UTF-8", "Correct it.", str(path), line)) from None
    if not isinstance(configuration, dict) or {"nlp_engine_name", "recognizers"} & {*configuration}:
        remedy = (
            "Put the NLP engine under nlp_configuration, recognizers under recognizer_registry."
        )
        raise InputError(Fault("is not a whole analyzer configuration", remedy, str(path)))
    return configuration
