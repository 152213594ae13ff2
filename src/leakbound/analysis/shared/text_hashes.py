"""Hash documents and substrings, so that duplicates can be found without keeping any text."""

import sys
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
import regex
from numpy.typing import NDArray

from leakbound.core.arrays import Flags, Ints, add_up
from leakbound.core.columns.characters import CodePoints, code_points
from leakbound.core.corpus import Block, Corpus
from leakbound.scoring.ranges import Ranges

Hashes: TypeAlias = NDArray[np.uint64]

NO_TEXT = np.uint64(0)  # the hash of an empty string
_BASE = 0x9E3779B97F4A7C15
_UNSPACED = regex.compile(
    r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\p{Tibetan}]"
)
# Unicode classes these as marks, but they end an emoji and are not part of a word.
_EMOJI_ENDINGS = "\ufe0e\ufe0f\u20e3"
# A cache by code point, filled on first use: the case-folded code point, and these flags above it.
_CHARACTER_TABLE = np.zeros(sys.maxunicode + 1, np.uint32)
_POINT, _KNOWN, _SPACE, _NUMERAL, _DENSE, _WORD = (1 << 21) - 1, *(1 << n for n in range(21, 26))
_BLANK = sys.maxunicode + 1


class Hasher:
    """A polynomial rolling hash that gives the hash of any substring in constant time."""

    def __init__(self, points: CodePoints) -> None:
        terms = mix_bits(points.astype(np.uint64) + np.uint64(1)) * _powers(_BASE, len(points))
        self._prefix = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
        self._inverse = _powers(pow(_BASE, -1, 1 << 64), len(points) + 1)

    def of(self, starts: Ints, ends: Ints) -> Hashes:
        return mix_bits((self._prefix[ends] - self._prefix[starts]) * self._inverse[starts])


class BlockLine:
    """A block's line as an array of code points, with flags that classify each character."""

    def __init__(self, block: Block, texts: Sequence[str]) -> None:
        self.block, self.texts = block, texts
        self.points = code_points(texts)
        self._properties = _properties(self.points)
        self._folded_points = (self._properties & _POINT).astype(np.uint32, copy=False)

    @cached_property
    def space(self) -> Flags:
        return self._properties & _SPACE > 0

    @cached_property
    def numeral(self) -> Flags:
        return self._properties & _NUMERAL > 0

    @cached_property
    def dense(self) -> Flags:
        """Flags the characters of scripts that do not put spaces between words, such as Chinese."""
        return self._properties & _DENSE > 0

    @cached_property
    def inside_word(self) -> Flags:
        """Flags the positions between two letters or digits of a script that uses spaces."""
        word = self._properties & (_WORD | _DENSE) == _WORD
        return np.concatenate([[False], word[:-1] & word[1:], [False]])

    @cached_property
    def labelled(self) -> Flags:
        return self._labels > 0

    @cached_property
    def _labels(self) -> Ints:
        """For each character, the sum of the 1-based codes of the labels that cover it."""
        spans, size = self.block.spans, len(self.points) + 1
        opened, closed = (add_up(at, spans.label + 1.0, size) for at in self.block.place(spans))
        return np.cumsum(opened - closed)[:-1].astype(np.int64)

    @cached_property
    def folded(self) -> "FoldedText":
        """The text without whitespace, and with case and character width normalised."""
        return FoldedText(self, self._folded_points, ~self.space)

    def templates(self) -> Hashes:
        """Hash each document with every run of digits, or of one label, replaced by a blank."""
        blank = self.labelled | self.numeral
        points = np.where(blank, _BLANK + self._labels, self._folded_points).astype(np.uint32)
        kept = ~self.space
        kept[self.block.origins + self.block.lengths] = True  # so no run crosses documents
        before, at = np.flatnonzero(kept)[:-1], np.flatnonzero(kept)[1:]
        kept[at[blank[at] & (points[at] == points[before])]] = False
        return FoldedText(self, points, kept).documents()


class FoldedText:
    """The characters of a block that `kept` selects, with each document's start and end in them."""

    def __init__(self, line: BlockLine, points: CodePoints, kept: Flags) -> None:
        self._dense = line.dense[kept]  # a reference to the `BlockLine` would make a cycle
        self._rank = np.concatenate([[0], np.cumsum(kept)])
        self.hasher = Hasher(points[kept])
        block = line.block
        self.starts = self._rank[block.origins]
        self.ends = self._rank[block.origins + block.lengths]

    def documents(self) -> Hashes:
        return self.hasher.of(self.starts, self.ends)

    def between(self, starts: Ints, ends: Ints) -> Hashes:
        """Hash the ranges given by positions on the block's line."""
        return self.hasher.of(self._rank[starts], self._rank[ends])

    def windows(self, spaced: int, dense: int) -> tuple[Ranges, Ints]:
        """Return every sliding window that fits in a document, and their number by document.

        A character of a dense script says more, so windows that start at one are shorter.
        """
        sizes = self.ends - self.starts
        starts = np.arange(sizes.sum())
        ends = starts + np.where(self._dense, dense, spaced)
        fits = ends <= np.repeat(self.ends, sizes)
        before = np.concatenate([[0], np.cumsum(fits)])
        return Ranges(starts[fits], ends[fits]), before[self.ends] - before[self.starts]


def block_lines(corpus: Corpus) -> Iterator[BlockLine]:
    return map(BlockLine, corpus.blocks, corpus.texts_by_block())


def mix_bits(values: Hashes) -> Hashes:
    """Scramble values so that each output bit depends on every input bit (SplitMix64)."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def among(hashes: Hashes, known: Hashes) -> Flags:
    """Flag the hashes that are in the sorted array `known`."""
    if not len(known):
        return np.zeros(len(hashes), bool)
    found: Flags = known[np.minimum(np.searchsorted(known, hashes), len(known) - 1)] == hashes
    return found


def _powers(base: int, number: int) -> Hashes:
    factors = np.full(number, base, np.uint64)
    factors[:1] = 1
    return np.cumprod(factors)


def _properties(points: CodePoints) -> NDArray[np.uint32]:
    properties = _CHARACTER_TABLE[points]
    if not properties.all():
        for point in np.unique(points[properties == 0]).tolist():
            _CHARACTER_TABLE[point] = _properties_of(chr(point))
        properties = _CHARACTER_TABLE[points]
    return properties


def _properties_of(character: str) -> int:
    folded = unicodedata.normalize("NFKC", character).casefold()
    category = unicodedata.category(character)
    flags = {
        _SPACE: character.isspace() or category == "Cf",
        _NUMERAL: category == "Nd",
        _DENSE: bool(_UNSPACED.match(character)),
        _WORD: category[0] in "LNM" and character not in _EMOJI_ENDINGS,
    }
    point = ord(folded if len(folded) == 1 else character)
    return point | _KNOWN | sum(flag for flag, applies in flags.items() if applies)
