"""`openmed:MODEL`: OpenMed's `extract_pii`, with its own merging and patterns."""

from collections.abc import Sequence
from pathlib import Path

import regex

from leakbound.core.documents import Span
from leakbound.core.errors import DetectorError, Fault, InputError
from leakbound.core.wording import quoted
from leakbound.detectors.adapting.answers import in_order
from leakbound.detectors.adapting.extras import require, versions
from leakbound.detectors.base import Detector, DetectorOptions, Found
from leakbound.detectors.kinds.models import hf, pytorch
from leakbound.detectors.kinds.models import openmed_privacy_filter as privacy_filter
from leakbound.detectors.kinds.models.artifacts import SETTINGS_FILES, Source, matching
from leakbound.detectors.kinds.models.classifier import tags_of, token_limit
from leakbound.detectors.kinds.models.library import (
    WINDOW_OPTIONS,
    LibraryDetector,
    Windowing,
    loading,
    threshold_of,
)

OPTIONS = WINDOW_OPTIONS | {
    "device",
    "language",
    "revision",
    "threads",
    "threshold",
    "trust_remote_code",
}

# OpenMed takes out invisible characters and then strips the text, even when told to preserve
# whitespace, and its offsets move by what it stripped.
_BLANK_START = regex.compile(r"[\s\x1c-\x1f\p{Cf}\p{M}]*")


def load(argument: str | None, options: DetectorOptions) -> Detector:
    windowing = Windowing.choose(options, window=4_000, overlap=300)
    threshold_of(options, 0.5)
    with loading("OpenMed"):
        require("openmed", "openmed")
        with pytorch.without_progress_bars("openmed"):
            return _OpenMed(_repository(argument), windowing, options)


class _OpenMed(LibraryDetector):
    library = "OpenMed"

    def __init__(self, name: str | None, windowing: Windowing, options: DetectorOptions) -> None:
        openmed = require("openmed", "openmed")
        device = pytorch.prepare_device(options, "openmed")
        source = Source("openmed", name, options.revision)
        tags_of(hf.read_config(source), source.name)
        # Given a folder, OpenMed loads the files that were hashed. Given its default model's
        # name, it would choose another for each language.
        folder = str(source.folder.absolute())
        is_privacy_filter = privacy_filter.is_privacy_filter(folder)
        is_trusted = bool(options.trust_remote_code)
        code = privacy_filter.own_code(source, is_privacy_filter, is_trusted=is_trusted)
        self._notices = code.notices
        weights = source.torch_weights()
        artifact = source.artifact(weights, [*matching(source.folder, SETTINGS_FILES), *code.files])
        # OpenMed would run a model whose head is random.
        hf.trained_model(source, weights, trust_remote_code=is_trusted)
        config = openmed.OpenMedConfig(device=str(device), backend="hf")
        loader = openmed.ModelLoader(config)
        if is_privacy_filter:
            pipeline, self._extract_pii = privacy_filter.load(folder, str(device), is_trusted)
        else:
            pipeline = loader.create_pipeline(folder, aggregation_strategy="simple")
            self._extract_pii = openmed.extract_pii
        self._tokenizer = pipeline.tokenizer
        limit = token_limit(pipeline.model.config.to_dict(), self._tokenizer.model_max_length)
        self._room = (limit or 512) - self._tokenizer.num_special_tokens_to_add()
        self._windowing = windowing
        self._request = {
            "model_name": folder,
            "confidence_threshold": threshold_of(options, 0.5),
            "lang": options.language or "en",
            "config": config,
            "loader": loader,
        }
        self._warm_up()
        settings = {
            "precision": pytorch.precision_of(pipeline.model),
            **windowing._asdict(),
            "language": self._request["lang"],
            "threshold": self._request["confidence_threshold"],
            "device": pytorch.device_name(pipeline.model.device),
            "libraries": versions("openmed", "pysbd", "transformers", "torch", "tokenizers"),
        }
        if is_trusted:
            settings["code_sha256"] = code.sha256(source.folder)
        super().__init__(artifact, settings)

    def notices(self) -> Sequence[str]:
        return self._notices

    def _warm_up(self) -> None:
        """Make a first call, in which OpenMed finishes loading and rejects an unknown language."""
        try:
            self._extract_pii("Ana Silva called.", **self._request)
        except ValueError as error:
            if "language" not in str(error).lower():
                raise
            cause = f"OpenMed does not know the language {quoted(self._request['lang'])}"
            raise InputError(Fault(cause, "Give a code such as en, es or de.")) from None

    def _find(self, texts: Sequence[str]) -> list[Found]:
        return [self._windowing.find(text, self._extract, self._fill) for text in texts]

    def _extract(self, text: str) -> list[Span]:
        blank = _BLANK_START.match(text)
        shift = blank.end() if blank else 0
        if not (stripped := text[shift:].rstrip()):
            return []
        try:
            entities = self._extract_pii(stripped, **self._request).entities
        except ValueError as error:
            if getattr(error, "code", None) != "suspicious_content":
                raise
            raise DetectorError(
                "OpenMed refuses a text that is mostly symbols, repeats one character over "
                "100 times, or has a run of control characters"
            ) from None
        if any(entity.start is None or entity.end is None for entity in entities):
            raise DetectorError("OpenMed gave an entity without offsets")
        return in_order(
            [Span(e.start + shift, e.end + shift, e.label, float(e.confidence)) for e in entities]
        )

    def _fill(self, text: str) -> float:
        """Return the share that a text takes of the token limit; OpenMed drops the rest."""
        detect = require("openmed.core.pii", "openmed").normalize_for_pii_detection
        # It reads a normalised text, which can take more tokens than the original.
        forms = [text, detect(text, lang=self._request["lang"]).text]
        tokens = self._tokenizer(forms, add_special_tokens=False)["input_ids"]
        share: float = max(map(len, tokens)) / self._room
        return share


def _repository(name: str | None) -> str | None:
    """Resolve one of OpenMed's short model names to its repository, as OpenMed does."""
    if not name or Path(name).expanduser().exists():
        return name
    if known := require("openmed", "openmed").get_model_info(name):
        return str(known.model_id)
    return name if "/" in name else f"OpenMed/{name}"
