"""Define a pattern rule, and normalise the copy of the text that rules read.

Every pattern either has a bounded length or starts only at the head of a run that it never
backtracks into, so the time is linear on any input.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from leakbound.core.documents import Span

# `\b` takes kanji and kana for word characters, and so finds no edge in text without spaces.
LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
START = rf"(?<![0-9{LETTER}])"
END = rf"(?![0-9{LETTER}])"
# Nor is a number a piece of a longer one, such as a decimal or a serial number.
NUMBER_START = rf"{START}(?<![0-9][-./])(?<!\+)"
NUMBER_END = rf"{END}(?![-./][0-9])"

_CUE_REACH = 32
_FOLDED = {
    # Full-width clause marks stay as they are: they end a URL, where their ASCII twins do not.
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；！"},
    **{zero + digit: ord("0") + digit for zero in (0x660, 0x6F0, 0x966) for digit in range(10)},
    **dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000"), ord(" ")),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), ord("-")),
}
# Japanese keyboards give the long-vowel mark for the hyphen key.
_TYPED_HYPHEN = re.compile("(?<=[0-9])[ーｰ―](?=[0-9])")


def fold(text: str) -> str:
    """Map digits, letters, spaces and hyphens to ASCII, one for one, so that offsets hold."""
    return text if text.isascii() else _TYPED_HYPHEN.sub("-", text.translate(_FOLDED))


def blank(text: str, spans: Iterable[Span]) -> str:
    """Overwrite these sorted spans with a character that no rule matches."""
    pieces: list[str] = []
    position = 0
    for span in spans:
        pieces += (text[position : span.start], "\0" * (span.end - span.start))
        position = span.end
    return "".join((*pieces, text[position:]))


def follows(cue: re.Pattern[str], text: str, start: int) -> bool:
    """Whether a word that announces the value stands shortly before it."""
    return cue.search(text, max(0, start - _CUE_REACH), start) is not None


class Finder(Protocol):
    @property
    def label(self) -> str: ...

    def find(self, text: str) -> Iterator[Span]:
        """Yield sorted, disjoint spans of a text that `fold` has normalised."""


def whole_if(valid: Callable[[str], object]) -> Callable[[re.Match[str]], int]:
    """A `Rule.accept` that takes all of a match or none of it."""
    return lambda match: len(match[0]) if valid(match[0]) else 0


_ALL = whole_if(bool)


@dataclass(frozen=True)
class Rule:
    """A pattern and a check of its matches. Scores rank the evidence, and are no probabilities."""

    label: str
    score: float
    pattern: re.Pattern[str]
    accept: Callable[[re.Match[str]], int] = _ALL  # how much of the match to keep
    cue: re.Pattern[str] | None = None

    def find(self, text: str) -> Iterator[Span]:
        position = 0
        while match := self.pattern.search(text, position):
            start = match.start()
            announced = self.cue is None or follows(self.cue, text, start)
            length = self.accept(match) if announced else 0
            if length:
                yield Span(start, start + length, self.label, self.score)
            # A false start, such as a quantity before a card number, must not hide what follows.
            position = start + (length or 1)
