"""Run a token classifier over texts of any length. The `hf:` and `onnx:` detectors share this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.detectors.base import DetectorOptions, Found
from leakbound.detectors.kinds.models.artifacts import Artifact
from leakbound.detectors.kinds.models.decoders import DECODERS, Scores, decode
from leakbound.detectors.kinds.models.library import WINDOW_OPTIONS, LibraryDetector, Windowing
from leakbound.detectors.kinds.models.tags import TagSet
from leakbound.detectors.kinds.models.tokens import Tokens, batches, tagged_units, token_windows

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
    ) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.library = network.library
        self._network = network
        self._tokenizer = tokenizer
        self._tags = tags
        self._pad_id = pad_id
        self._word_mark = tokenizer.token_to_id("▁")
        self._before, self._after = _special_ids(tokenizer)
        specials = len(self._before) + len(self._after)
        self._windowing = _windowing(options, limit, least=4 * max(specials, 1))
        self._room = self._windowing.window - specials
        self._decoder = options.decoder or DECODERS[0]
        self._trim_punctuation = bool(options.trim_punctuation)
        # Dynamic quantisation scales a whole batch at once, so neighbours change a text's spans.
        quantised = network.precision.startswith("int")
        self._batch_size = options.batch_size or (1 if quantised else _DEFAULT_BATCH)
        settings = {
            "precision": network.precision,
            "decoder": self._decoder,
            "tagged_unit": "token" if tags.marks_ends else "word",
            "trim_punctuation": self._trim_punctuation,
            **self._windowing._asdict(),
            "batch_size": self._batch_size,
            "device": network.device,
            "libraries": network.libraries,
        }
        super().__init__(artifact, settings)

    def _find(self, texts: Sequence[str]) -> list[Found]:
        read = [self._tokenize(text) for text in texts]
        logits = self._score([tokens for tokens, _ in read])
        found = []
        for text, (tokens, unread), scores in zip(texts, read, logits, strict=True):
            # An E tag goes on a span's last token, so such a model is decoded token by token.
            firsts, offsets = tagged_units(
                text, tokens, whole_words=not self._tags.marks_ends, word_mark=self._word_mark
            )
            spans = decode(
                text,
                offsets,
                scores[firsts],
                self._tags,
                decoder=self._decoder,
                trim_punctuation=self._trim_punctuation,
            )
            found.append(Found(spans, unread))
        return found

    def _tokenize(self, text: str) -> tuple[Tokens, int]:
        """Tokenize a text. Also return how many characters `--truncate` left unread."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        tokens = Tokens(encoding.ids, encoding.offsets, encoding.word_ids)
        room = self._room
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
            [*self._before, *tokens.ids[window.start : window.end], *self._after]
            for tokens, window, _ in work
        ]
        on_cpu = self._network.device == "cpu"
        for batch in batches([len(row) for row in rows], self._batch_size, on_cpu=on_cpu):
            outputs = self._network.run(*self._padded([rows[at] for at in batch]))
            for at, output in zip(batch, outputs, strict=True):
                _, (start, _, keep_start, keep_end), scores = work[at]
                shift = len(self._before) - start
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


def _windowing(options: DetectorOptions, limit: int | None, least: int) -> Windowing:
    default = min(limit or _DEFAULT_WINDOW, _DEFAULT_WINDOW)
    window = default if options.window is None else options.window
    if not least <= window <= (limit or window):
        choice = f"from {least} to {limit:,}" if limit else f"{least} or more"
        cause = f"this model cannot read a window of {window:,} tokens"
        raise InputError(Fault(cause, f"Give --window {choice}."))
    return Windowing.choose(options, window=default, overlap=_DEFAULT_WINDOW // 4)


def _special_ids(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Return the ids of the special tokens that the tokenizer puts before and after a text."""
    probe = tokenizer.encode("a")
    own = [at for at, sequence in enumerate(probe.sequence_ids) if sequence is not None]
    return probe.ids[: own[0]], probe.ids[own[-1] + 1 :]
