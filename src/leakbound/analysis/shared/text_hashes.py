"""Numbers that stand for stretches of text, so that copies can be found without keeping any."""

import sys
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
import regex
from numpy.typing import NDArray

from leakbound.core.arrays import Flags, Ints, add_up
from leakbound.core.characters import CodePoints, code_points
from leakbound.core.corpus import Block, Corpus
from leakbound.scoring.ranges import Ranges

Hashes: TypeAlias = NDArray[np.uint64]

NO_TEXT = np.uint64(0)  # the hash of a stretch without characters
_BASE = 0x9E3779B97F4A7C15
_UNSPACED = regex.compile(
    r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\p{Tibetan}]"
)
# Marks by category, but they end an emoji, not a word.
_EMOJI_ENDINGS = "\ufe0e\ufe0f\u20e3"
# Filled as characters are met. An entry is a folded code point, with these flags above it.
_TABLE = np.zeros(sys.maxunicode + 1, np.uint32)
_POINT, _KNOWN, _SPACE, _NUMERAL, _DENSE, _WORD = (1 << 21) - 1, *(1 << n for n in range(21, 26))
_BLANK = sys.maxunicode + 1


class Hasher:
    """The hash of any stretch of a line of characters, in constant time."""

    def __init__(self, points: CodePoints) -> None:
        terms = mixed(points.astype(np.uint64) + np.uint64(1)) * _powers(_BASE, len(points))
        self._before = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
        self._back = _powers(pow(_BASE, -1, 1 << 64), len(points) + 1)

    def of(self, starts: Ints, ends: Ints) -> Hashes:
        return mixed((self._before[ends] - self._before[starts]) * self._back[starts])


class Letters:
    """A block's texts on its line, and what each character is."""

    def __init__(self, block: Block, texts: Sequence[str]) -> None:
        self.block, self.texts = block, texts
        self.points = code_points(texts)
        self._entries = _entries(self.points)
        self._folded_points = (self._entries & _POINT).astype(np.uint32, copy=False)

    @cached_property
    def space(self) -> Flags:
        return self._entries & _SPACE > 0

    @cached_property
    def numeral(self) -> Flags:
        return self._entries & _NUMERAL > 0

    @cached_property
    def dense(self) -> Flags:
        """Of a script in which a word need not stand between spaces."""
        return self._entries & _DENSE > 0

    @cached_property
    def inside_word(self) -> Flags:
        """For each position up to the end, whether spaced letters or digits lie on both sides."""
        word = self._entries & (_WORD | _DENSE) == _WORD
        return np.concatenate([[False], word[:-1] & word[1:], [False]])

    @cached_property
    def labelled(self) -> Flags:
        return self._labels > 0

    @cached_property
    def _labels(self) -> Ints:
        """For each character, the sum of the numbers, from 1, of the labels over it."""
        spans, size = self.block.spans, len(self.points) + 1
        opened, closed = (add_up(at, spans.label + 1.0, size) for at in self.block.place(spans))
        return np.cumsum(opened - closed)[:-1].astype(np.int64)

    @cached_property
    def folded(self) -> "Folded":
        """Without spaces, case or width."""
        return Folded(self, self._folded_points, ~self.space)

    def templates(self) -> Hashes:
        """By document, its hash once each run of digits, or of one label, is a single blank."""
        blank = self.labelled | self.numeral
        points = np.where(blank, _BLANK + self._labels, self._folded_points).astype(np.uint32)
        kept = ~self.space
        kept[self.block.origins + self.block.lengths] = True  # or a run would cross documents
        before, at = np.flatnonzero(kept)[:-1], np.flatnonzero(kept)[1:]
        kept[at[blank[at] & (points[at] == points[before])]] = False
        return Folded(self, points, kept).documents()


class Folded:
    """Some of a block's characters, with the stretch of them that each document has."""

    def __init__(self, letters: Letters, points: CodePoints, kept: Flags) -> None:
        self._dense = letters.dense[kept]  # not `letters`: a cycle would keep every block alive
        self._rank = np.concatenate([[0], np.cumsum(kept)])
        self.hasher = Hasher(points[kept])
        block = letters.block
        self.starts, self.ends = (
            self._rank[block.origins],
            self._rank[block.origins + block.lengths],
        )

    def documents(self) -> Hashes:
        return self.hasher.of(self.starts, self.ends)

    def between(self, starts: Ints, ends: Ints) -> Hashes:
        """Of stretches given by their places on the block's line."""
        return self.hasher.of(self._rank[starts], self._rank[ends])

    def windows(self, spaced: int, dense: int) -> tuple[Ranges, Ints]:
        """Every window that fits in a document, and how many each document has.

        A character of a dense script says more, so windows that start at one are shorter.
        """
        sizes = self.ends - self.starts
        starts = np.arange(sizes.sum())
        ends = starts + np.where(self._dense, dense, spaced)
        fits = ends <= np.repeat(self.ends, sizes)
        before = np.concatenate([[0], np.cumsum(fits)])
        return Ranges(starts[fits], ends[fits]), before[self.ends] - before[self.starts]


def letters_of(corpus: Corpus) -> Iterator[Letters]:
    return map(Letters, corpus.blocks, corpus.texts_by_block())


def mixed(values: Hashes) -> Hashes:
    """Every bit of the result depends on every bit of the value (SplitMix64's last step)."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def among(hashes: Hashes, known: Hashes) -> Flags:
    """Which of the hashes are in the sorted array `known`."""
    if not len(known):
        return np.zeros(len(hashes), bool)
    found: Flags = known[np.minimum(np.searchsorted(known, hashes), len(known) - 1)] == hashes
    return found


def _powers(base: int, number: int) -> Hashes:
    factors = np.full(number, base, np.uint64)
    factors[:1] = 1
    return np.cumprod(factors)


def _entries(points: CodePoints) -> NDArray[np.uint32]:
    entries = _TABLE[points]
    if not entries.all():
        for point in np.unique(points[entries == 0]).tolist():
            _TABLE[point] = _entry(chr(point))
        entries = _TABLE[points]
    return entries


def _entry(character: str) -> int:
    folded = unicodedata.normalize("NFKC", character).casefold()
    category = unicodedata.category(character)
    return (
        ord(folded if len(folded) == 1 else character)
        | _KNOWN
        | _SPACE * (character.isspace() or category == "Cf")
        | _NUMERAL * (category == "Nd")
        | _DENSE * bool(_UNSPACED.match(character))
        | _WORD * (category[0] in "LNM" and character not in _EMOJI_ENDINGS)
    )
