"""Classify characters and find grapheme boundaries, so that scoring needs no text."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from leakbound.core.arrays import Flags, Ints
from leakbound.core.columns.bits import Bits

LETTER, DIGIT, MARK, SOLID, _MAY_JOIN, _KNOWN = 1, 2, 4, 8, 16, 32
_JOINING = ("Extend", "ZWJ", "SpacingMark", "Prepend", "Regional_Indicator", "L", "V", "T", "CR")
_PATTERNS = {
    LETTER: regex.compile(r"\p{L}"),
    DIGIT: regex.compile(r"\p{N}"),
    MARK: regex.compile(r"\p{M}"),
    _MAY_JOIN: regex.compile("[" + "".join(rf"\p{{GCB={name}}}" for name in _JOINING) + "]"),
}
_FLAG_HALVES = range(0x1F1E6, 0x1F200)  # regional indicators: two of them make a flag emoji
_GRAPHEME = regex.compile(r"\X")
# A control character that counts as space: it joins no grapheme and is never over-masked.
_SEPARATOR = "\x1e"
_CHARACTERS_AT_ONCE = 1 << 16

CodePoints = NDArray[np.uint32]


def code_points(texts: Sequence[str]) -> CodePoints:
    """Return the code points of the texts joined into one line, a separator after each."""
    joined = _SEPARATOR.join([*texts, ""])
    return np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")


class CharacterTable:
    """A class from 1 to 255 for each character, found when first seen: a corpus uses few."""

    def __init__(self, classify: Callable[[str], int]) -> None:
        self._classify, self._classes = classify, np.zeros(sys.maxunicode + 1, np.uint8)

    def __call__(self, points: CodePoints) -> NDArray[np.uint8]:
        if len(points) > _CHARACTERS_AT_ONCE:  # NumPy widens each index to eight bytes
            cuts = range(_CHARACTERS_AT_ONCE, len(points), _CHARACTERS_AT_ONCE)
            return np.concatenate([self(batch) for batch in np.split(points, cuts)])
        classes = self._classes.take(points)
        if np.count_nonzero(classes) < len(classes):
            for point in np.unique(points[classes == 0]).tolist():
                self._classes[point] = self._classify(chr(point))
            classes = self._classes.take(points)
        return classes


def _kind(character: str) -> int:
    matched = sum(bit for bit, pattern in _PATTERNS.items() if pattern.match(character))
    return _KNOWN | matched | (0 if character.isspace() else SOLID)


kinds_of = CharacterTable(_kind)  # bit flags such as `LETTER` and `DIGIT`


@dataclass(frozen=True)
class Outline:
    """What scoring keeps in place of the text: three bits for each character of the line."""

    ink: Bits  # letters, digits and marks: what can be read
    solid: Bits  # every character that is not white space
    joins: Bits | None  # continues the grapheme before it; None when no character does

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Outline":
        points = code_points(texts)
        kinds = kinds_of(points)
        may_join = kinds & _MAY_JOIN
        joins = Bits(_continues_grapheme(points, may_join > 0)) if may_join.any() else None
        return cls(Bits(kinds & (LETTER | DIGIT | MARK)), Bits(kinds & SOLID), joins)

    def graphemes_before(self, positions: Ints) -> Ints:
        """Count the graphemes that begin before each position."""
        return positions if self.joins is None else positions - self.joins.rank(positions)


def _continues_grapheme(points: CodePoints, may_join: Flags) -> Flags:
    # Segmenting is slow, so do only the characters that may join a grapheme, and their neighbours.
    near = may_join.copy()
    near[1:] |= may_join[:-1]
    near[:-1] |= may_join[1:]
    excerpt = _replace_flag_emoji(points[near]).tobytes().decode("utf-32-le", "surrogatepass")
    continues = np.ones(len(excerpt), bool)
    firsts = (match.start() for match in _GRAPHEME.finditer(excerpt))
    continues[np.fromiter(firsts, np.int32)] = False
    joins = np.zeros(len(points), bool)
    joins[near] = continues
    return joins


def _replace_flag_emoji(points: CodePoints) -> CodePoints:
    """Replace each flag by a letter and an accent: runs of flags take quadratic time."""
    at = np.flatnonzero((points >= _FLAG_HALVES.start) & (points < _FLAG_HALVES.stop))
    opens_run = np.diff(at, prepend=-2) > 1
    within_run = at - np.maximum.accumulate(at * opens_run)
    points[at] = np.where(within_run % 2, np.uint32(0x301), np.uint32(ord("a")))
    return points
