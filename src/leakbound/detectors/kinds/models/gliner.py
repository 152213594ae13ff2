"""`gliner:MODEL`: a GLiNER model, asked for the labels in `--entities`."""

import hashlib
from collections.abc import Sequence
from typing import Any

from leakbound.core.documents import Span
from leakbound.core.errors import Fault, InputError
from leakbound.core.wording import counted
from leakbound.detectors.adapting.answers import in_order
from leakbound.detectors.adapting.extras import require, versions
from leakbound.detectors.base import Detector, DetectorOptions, Found
from leakbound.detectors.kinds.models import pytorch
from leakbound.detectors.kinds.models.artifacts import SETTINGS_FILES, Artifact, Source
from leakbound.detectors.kinds.models.classifier import token_limit
from leakbound.detectors.kinds.models.library import (
    WINDOW_OPTIONS,
    LibraryDetector,
    Windowing,
    loading,
    threshold_of,
)

OPTIONS = WINDOW_OPTIONS | {"device", "entities", "revision", "threads", "threshold"}

DEFAULT_ENTITIES = (
    "person",
    "organization",
    "address",
    "location",
    "email",
    "phone number",
    "date of birth",
    "username",
    "ip address",
    "credit card number",
    "bank account number",
    "passport number",
    "national id number",
)
# A word of Chinese or Base64 can be hundreds of tokens, so words alone do not bound the memory.
_MOST_TOKENS = 2_048


def load(argument: str | None, options: DetectorOptions) -> Detector:
    windowing = Windowing.choose(options, window=4_000, overlap=300)
    threshold = threshold_of(options, 0.5)
    with loading("GLiNER"):
        gliner = require("gliner", "gliner")
        device = pytorch.prepare_device(options, "gliner")
        source = Source("gliner", argument, options.revision)
        if not source.files("gliner_config.json"):
            raise source.lacks("gliner_config.json", "Name a GLiNER model; for others, use hf:.")
        weights = source.torch_weights()
        artifact = source.artifact(weights, source.files("gliner_config.json", *SETTINGS_FILES))
        with pytorch.without_progress_bars("gliner"):
            model = gliner.GLiNER.from_pretrained(str(source.folder), map_location=str(device))
        entities = list(dict.fromkeys(options.entities or DEFAULT_ENTITIES))
        return _Gliner(model.eval(), artifact, windowing, entities, threshold)


class _Gliner(LibraryDetector):
    library = "GLiNER"

    def __init__(
        self,
        model: Any,
        artifact: Artifact,
        windowing: Windowing,
        entities: list[str],
        threshold: float,
    ) -> None:
        self._model = model
        self._tokenizer = model.data_processor.transformer_tokenizer
        self._windowing = windowing
        self._entities = entities
        self._threshold = threshold
        # Some models have no tokenizer of their own, and GLiNER fetches their encoder's.
        rules = self._tokenizer.backend_tokenizer.to_str()
        self._room = self._room_for_text()
        settings = {
            "tokenizer_sha256": hashlib.sha256(rules.encode()).hexdigest(),
            "precision": pytorch.precision_of(model),
            **windowing._asdict(),
            "entities": entities,
            "threshold": threshold,
            "device": pytorch.device_name(model.device),
            "libraries": versions("gliner", "transformers", "torch", "tokenizers"),
        }
        super().__init__(artifact, settings)

    def _find(self, texts: Sequence[str]) -> list[Found]:
        return [self._windowing.find(text, self._predict, self._fill) for text in texts]

    def _predict(self, text: str) -> list[Span]:
        found = self._model.predict_entities(text, self._entities, threshold=self._threshold)
        return in_order([Span(e["start"], e["end"], e["label"], float(e["score"])) for e in found])

    def _fill(self, text: str) -> float:
        """Return the share that a text takes of the word or token limit; GLiNER drops the rest."""
        words = [word for word, _, _ in self._model.data_processor.words_splitter(text)]
        most_words: int = self._model.config.max_len
        return max(len(words) / most_words, self._token_count(words) / self._room)

    def _room_for_text(self) -> int:
        encoder = self._model.config.encoder_config
        config = encoder.to_dict() if encoder else {}
        if config.get("position_biased_input") is False:  # DeBERTa: positions are relative
            config = {}
        limit = min(
            token_limit(config, self._tokenizer.model_max_length) or _MOST_TOKENS, _MOST_TOKENS
        )
        prompt, _ = self._model.data_processor.prepare_inputs([[]], [self._entities])
        specials: int = self._tokenizer.num_special_tokens_to_add()
        room = limit - self._token_count(prompt[0]) - specials
        if room < limit // 4:
            cause = f"{counted(len(self._entities), 'label')} leave the model no room for the text"
            raise InputError(Fault(cause, "Give fewer or shorter --entities."))
        return room

    def _token_count(self, words: list[str]) -> int:
        if not words:
            return 0
        tokens = self._tokenizer(words, is_split_into_words=True, add_special_tokens=False)
        return len(tokens["input_ids"])
