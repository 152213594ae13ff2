"""Run a token classifier over texts of any length. The `hf:` and `onnx:` detectors share this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.detectors.base import DetectorOptions, Found
from leakbound.detectors.kinds.models.artifacts import Artifact
from leakbound.detectors.kinds.models.decoders import DECODERS, Scores, decode
from leakbound.detectors.kinds.models.library import WINDOW_OPTIONS, LibraryDetector, Windowing
from leakbound.detectors.kinds.models.model_settings import NOTHING_STATED, ModelSettings
from leakbound.detectors.kinds.models.tags import TagSet
from leakbound.detectors.kinds.models.tokens import TokenReader, Tokens, batches, token_windows

CLASSIFIER_OPTIONS = WINDOW_OPTIONS | {
    "batch_size",
    "decoder",
    "device",
    "revision",
    "threads",
    "trim_punctuation",
}
_DEFAULT_WINDOW = 512
_DEFAULT_BATCH = 32
# Transformers writes "no limit" as a very large number.
_NO_LIMIT = 10**9
# These model types number their positions from just after the padding token.
_SHIFTED_POSITIONS = ("roberta", "camembert", "longformer", "luke", "mpnet", "xmod")

Ids = NDArray[np.int64]


class Network(NamedTuple):
    """A loaded model. `run` takes ids and an attention mask, and gives logits."""

    library: str
    run: Callable[[Ids, Ids], Scores]
    precision: str
    device: str
    libraries: dict[str, str]


class TokenClassifier(LibraryDetector):
    """Scores a text window by window, then decodes it in one piece.

    This way no span is cut or repeated at a window's edge, and a Viterbi path is legal across it.
    """

    def __init__(
        self,
        network: Network,
        tokenizer: Any,
        tags: TagSet,
        artifact: Artifact,
        options: DetectorOptions,
        *,
        limit: int | None,
        pad_id: int,
        stated: ModelSettings = NOTHING_STATED,
    ) -> None:
        self.library = network.library
        self._network = network
        self._reader = reader = TokenReader(tokenizer, tags, stated)
        self._tags = tags
        self._pad_id = pad_id
        self._windowing = token_windowing(options, stated, limit, reader)
        self._room = self._windowing.window - len(reader.before) - len(reader.after)
        self._decoder = options.decoder or stated.decoder or DECODERS[0]
        is_biased = self._decoder == "viterbi" and any(stated.transition_biases.values())
        self._biases = stated.transition_biases if is_biased else None
        self._trim_punctuation = bool(options.trim_punctuation)
        # Dynamic quantisation scales a whole batch at once, so neighbours change a text's spans.
        quantised = network.precision.startswith("int")
        self._batch_size = options.batch_size or (1 if quantised else _DEFAULT_BATCH)
        settings = {
            "precision": network.precision,
            "decoder": self._decoder,
            "tagged_unit": reader.tagged_unit,
            "trim_punctuation": self._trim_punctuation,
            **self._windowing._asdict(),
            "batch_size": self._batch_size,
            "device": network.device,
            "libraries": network.libraries,
        }
        if reader.word_mark:
            settings["word_mark"] = reader.word_mark
        if self._biases:
            settings["transition_biases"] = self._biases
        super().__init__(artifact, settings)

    def _find(self, texts: Sequence[str]) -> list[Found]:
        read = [self._tokenize(text) for text in texts]
        logits = self._score([tokens for tokens, _ in read])
        found = []
        for text, (tokens, unread), scores in zip(texts, read, logits, strict=True):
            firsts, offsets = self._reader.units(text, tokens)
            spans = decode(
                text,
                offsets,
                scores[firsts],
                self._tags,
                decoder=self._decoder,
                trim_punctuation=self._trim_punctuation,
                biases=self._biases,
            )
            found.append(Found(spans, unread))
        return found

    def _tokenize(self, text: str) -> tuple[Tokens, int]:
        """Tokenize a text. Also return how many characters `--truncate` left unread."""
        tokens, room = self._reader.tokens(text), self._room
        if not self._windowing.truncate or len(tokens.ids) <= room:
            return tokens, 0
        kept = Tokens(tokens.ids[:room], tokens.offsets[:room], tokens.words[:room])
        return kept, len(text) - kept.offsets[-1][1]

    def _score(self, texts: Sequence[Tokens]) -> list[Scores]:
        logits = [np.empty((len(one.ids), len(self._tags.tags)), np.float32) for one in texts]
        work = [
            (tokens, window, scores)
            for tokens, scores in zip(texts, logits, strict=True)
            for window in token_windows(tokens.words, self._room, self._windowing.window_overlap)
        ]
        rows = [
            [*self._reader.before, *tokens.ids[window.start : window.end], *self._reader.after]
            for tokens, window, _ in work
        ]
        on_cpu = self._network.device == "cpu"
        for batch in batches([len(row) for row in rows], self._batch_size, on_cpu=on_cpu):
            outputs = self._network.run(*self._padded([rows[at] for at in batch]))
            for at, output in zip(batch, outputs, strict=True):
                _, (start, _, keep_start, keep_end), scores = work[at]
                shift = len(self._reader.before) - start
                scores[keep_start:keep_end] = output[keep_start + shift : keep_end + shift]
        return logits

    def _padded(self, rows: Sequence[list[int]]) -> tuple[Ids, Ids]:
        ids = np.full((len(rows), max(map(len, rows))), self._pad_id, np.int64)
        mask = np.zeros_like(ids)
        for at, row in enumerate(rows):
            ids[at, : len(row)] = row
            mask[at, : len(row)] = 1
        return ids, mask


def check_options(options: DetectorOptions) -> None:
    """Refuse a bad option before a model is downloaded or loaded for it."""
    if options.decoder is not None:
        require_choice("decoder", options.decoder, DECODERS)


def tags_of(config: Mapping[str, Any], model: str) -> TagSet:
    names = config.get("id2label") or {}
    if not isinstance(names, dict) or set(names) != {str(at) for at in range(len(names))}:
        cause = "the id2label of its config.json does not number the tags from 0"
        raise InputError(Fault(cause, "Fetch or export the model again.", model))
    return TagSet([str(names[str(at)]) for at in range(len(names))], model)


def token_limit(config: Mapping[str, Any], tokenizer_limit: float | None) -> int | None:
    """Return the most tokens that the model can read at once, or None if it does not say."""
    positions = config.get("max_position_embeddings") or config.get("n_positions")
    if positions and any(name in config.get("model_type", "") for name in _SHIFTED_POSITIONS):
        positions -= (config.get("pad_token_id") or 0) + 1
    limits = [int(one) for one in (positions, tokenizer_limit) if one and 0 < one < _NO_LIMIT]
    return min(limits, default=None)


def token_windowing(
    options: DetectorOptions, stated: ModelSettings, limit: int | None, reader: TokenReader
) -> Windowing:
    """Choose the window: the user's, or else the model's own, or else the default."""
    least = 4 * max(len(reader.before) + len(reader.after), 1)
    default = min(stated.window or _DEFAULT_WINDOW, limit or _NO_LIMIT)
    window = default if options.window is None else options.window
    if not least <= window <= (limit or window):
        choice = f"from {least} to {limit:,}" if limit else f"{least} or more"
        cause = f"this model cannot read a window of {window:,} tokens"
        raise InputError(Fault(cause, f"Give --window {choice}."))
    overlap = _DEFAULT_WINDOW // 4 if stated.window_overlap is None else stated.window_overlap
    if window == stated.window and options.window_overlap is None:
        # A model's own overlap may be more than the quarter to which a default is held.
        options = msgspec.structs.replace(options, window_overlap=stated.window_overlap)
    return Windowing.choose(options, window=default, overlap=overlap)
