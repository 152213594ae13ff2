"""Group a text's tokens into windows, batches and words."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import regex

from leakbound.detectors.kinds.models.model_settings import ModelSettings
from leakbound.detectors.kinds.models.tags import TagSet

# A batch stops growing here: past it a CPU gains nothing, and attention's memory still grows.
_MOST_CPU_TOKENS = 1024
# The share of a window's length that may be padding.
_MOST_PADDING = 0.15
_MOST_SLACK = 16

# Where a script leaves no space between a name and the next word, a tokenizer's "word" can be
# a whole sentence. Tokens are joined only between letters or digits of the other scripts.
_SPACED = (
    r"[[\p{L}\p{M}\p{N}]--[\p{scx=Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Hangul}"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]]"
)
_INSIDE_WORD = regex.compile(rf"(?<={_SPACED}\p{{Cf}}*)\p{{Cf}}*{_SPACED}", regex.VERSION1)


class Tokens(NamedTuple):
    """A whole text as a tokenizer split it, without special tokens."""

    ids: Sequence[int]
    offsets: Sequence[tuple[int, int]]
    words: Sequence[int | None]


class TokenWindow(NamedTuple):
    """The model reads `start` to `end`; its scores are used from `keep_start` to `keep_end`."""

    start: int
    end: int
    keep_start: int
    keep_end: int


class TokenReader:
    """Splits texts as one model expects. Training and detection share it, so that they agree."""

    def __init__(self, tokenizer: Any, tags: TagSet, stated: ModelSettings) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self._tokenizer = tokenizer
        self._mark_id = tokenizer.token_to_id("▁")
        # An E tag goes on a span's last token, so such a model is decoded token by token.
        self.tagged_unit = stated.tagged_unit or ("token" if tags.marks_ends else "word")
        has_mark = self._mark_id is not None and self.tagged_unit != "raw-token"
        self.word_mark = (stated.word_mark or "tagged") if has_mark else None
        probe = tokenizer.encode("a")
        own = [at for at, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        # The special tokens that go before and after each window.
        self.before: list[int] = probe.ids[: own[0]]
        self.after: list[int] = probe.ids[own[-1] + 1 :]

    def tokens(self, text: str) -> Tokens:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        words = range(len(encoding.ids)) if self.tagged_unit == "raw-token" else encoding.word_ids
        return Tokens(encoding.ids, encoding.offsets, words)

    def units(self, text: str, tokens: Tokens) -> tuple[list[int], list[tuple[int, int]]]:
        if self.tagged_unit == "raw-token":
            return list(range(len(tokens.ids))), list(tokens.offsets)
        return tagged_units(
            text,
            tokens,
            whole_words=self.tagged_unit == "word",
            word_mark=self._mark_id,
            mark_is_tagged=self.word_mark == "tagged",
        )


def token_windows(words: Sequence[int | None], size: int, overlap: int) -> Iterator[TokenWindow]:
    """Yield windows whose kept parts hold each token once. Kept parts meet mid-overlap."""
    slack = min(size // 8, _MOST_SLACK)
    start = kept = 0
    while start + size < len(words):
        end = start + size
        latest = end - overlap
        starts = range(latest, latest - slack, -1)
        following = next((at for at in starts if words[at] != words[at - 1]), latest)
        seam = (following + end) // 2
        yield TokenWindow(start, end, kept, seam)
        start, kept = following, seam
    if words:
        yield TokenWindow(start, len(words), kept, len(words))


def batches(lengths: Sequence[int], size: int, *, on_cpu: bool) -> Iterator[list[int]]:
    """Yield batches of positions in `lengths`, grouped by length to need little padding."""
    batch: list[int] = []
    for position in sorted(range(len(lengths)), key=lengths.__getitem__):
        length = lengths[position]
        wasteful = batch and (
            length * (len(batch) + 1) > _MOST_CPU_TOKENS
            or lengths[batch[0]] < length * (1 - _MOST_PADDING)
        )
        if len(batch) == size or (on_cpu and wasteful):
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch


def tagged_units(
    text: str,
    tokens: Tokens,
    *,
    whole_words: bool,
    word_mark: int | None,
    mark_is_tagged: bool = False,
) -> tuple[list[int], list[tuple[int, int]]]:
    """Find the words or tokens that get a tag: each one's first token, and its offsets.

    Tokens that stand for no character are left out, as is a bare `word_mark`. With
    `mark_is_tagged`, a word that begins with that mark has it as its first token.
    """
    firsts: list[int] = []
    offsets: list[tuple[int, int]] = []
    word = None
    for position, (start, end) in enumerate(tokens.offsets):
        if start == end or tokens.ids[position] == word_mark:
            continue
        if (
            whole_words
            and firsts
            and tokens.words[position] == word
            and (start < offsets[-1][1] or _INSIDE_WORD.match(text, start))
        ):
            offsets[-1] = (offsets[-1][0], end)
        else:
            follows_mark = position > 0 and tokens.ids[position - 1] == word_mark
            firsts.append(position - 1 if mark_is_tagged and follows_mark else position)
            word = tokens.words[position]
            offsets.append((start, end))
    return firsts, offsets
