"""The properties of a span that `--by` can slice on: script, shape, length and section."""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from leakbound.core.arrays import Ints
from leakbound.core.columns.bits import Bits
from leakbound.core.columns.characters import DIGIT, LETTER, CodePoints, code_points, kinds_of
from leakbound.core.corpus import Block, Corpus
from leakbound.scoring.ranges import Ranges
from leakbound.scoring.sections import Sections

_SCRIPTS = (  # noqa: SIM905
    "none Arabic Armenian Bengali Bopomofo Canadian_Aboriginal Cherokee Cyrillic Devanagari "
    "Ethiopic Georgian Greek Gujarati Gurmukhi Han Hangul Hebrew Hiragana Kannada Katakana Khmer "
    "Lao Latin Malayalam Mongolian Myanmar Nko Oriya Sinhala Syriac Tamil Telugu Thaana Thai "
    "Tibetan Tifinagh Yi other"
).split()
_SCRIPT = regex.compile("|".join(rf"(\p{{Script={name}}})" for name in _SCRIPTS[1:-1]) + "|(.)")
# Some letters, such as the Japanese long-vowel mark, belong to no script and are not counted.
_NO_SCRIPT = regex.compile(r"\p{Script=Common}")
_SPAN_LENGTHS = (1, 4, 8, 16, 32, 64)


class Page:
    """A block together with its texts, for code that must look at the characters."""

    def __init__(self, block: Block, texts: Sequence[str]) -> None:
        self.block, self.texts = block, texts

    @cached_property
    def points(self) -> CodePoints:
        return code_points(self.texts)

    @cached_property
    def letters_and_digits(self) -> tuple[Bits, Bits]:
        kinds = kinds_of(self.points)
        return Bits(kinds & LETTER), Bits(kinds & DIGIT)

    @cached_property
    def scripts(self) -> dict[int, Bits]:
        """The positions of each script's letters, by the script's index in `_SCRIPTS`."""
        letters = self.points[kinds_of(self.points) & LETTER > 0]
        table = np.zeros(sys.maxunicode + 1, np.uint8)
        for point in np.flatnonzero(np.bincount(letters)).tolist():
            if not _NO_SCRIPT.match(chr(point)) and (found := _SCRIPT.match(chr(point))):
                table[point] = found.lastindex or 0
        script = table[self.points]
        return {code: Bits(script == code) for code in np.unique(table[table > 0]).tolist()}


class Trait(NamedTuple):
    values: Sequence[str | None]
    of: Callable[[Page, Ranges], Ints]  # returns each span's index in `values`
    needs_text: bool = False


def script(gold: Corpus) -> Trait:
    """Classify each span by the script that most of its letters are in."""
    pages = map(Page, gold.blocks, gold.texts_by_block())
    present = [*sorted({code for page in pages for code in page.scripts}), 0]

    def of(page: Page, spans: Ranges) -> Ints:
        best, most = np.full(len(spans.start), len(present) - 1), np.zeros_like(spans.start)
        for code, letters in page.scripts.items():
            count = letters.count(*spans)
            best[count > most] = present.index(code)
            most = np.maximum(most, count)
        return best

    return Trait([_SCRIPTS[code] for code in present], of, needs_text=True)


def shape(gold: Corpus) -> Trait:
    def of(page: Page, spans: Ranges) -> Ints:
        letters, digits = (bits.count(*spans) > 0 for bits in page.letters_and_digits)
        return np.select([digits & ~letters, letters & ~digits, letters], [0, 1, 2], 3)

    return Trait(["digits", "letters", "mixed", "none"], of, needs_text=True)


def span_length(gold: Corpus) -> Trait:
    def of(page: Page, spans: Ranges) -> Ints:
        return bands(np.maximum(spans.sizes, 1), _SPAN_LENGTHS)

    return Trait(band_names(_SPAN_LENGTHS), of)


def section(gold: Corpus) -> Trait:
    sections = Sections(gold)
    return Trait(sections.names, lambda page, spans: sections.at(page.block, spans.start))


def bands(values: Ints, lowest: Sequence[int]) -> Ints:
    """Return the index of each value's band, given the lowest value of each band."""
    return np.searchsorted(lowest, values, "right") - 1


def band_names(lowest: Sequence[int]) -> list[str | None]:
    closed = (f"{low}-{high - 1}" for low, high in pairwise(lowest))
    return [*closed, f"{lowest[-1]}+"]


TRAITS = {"script": script, "shape": shape, "span_length": span_length, "section": section}
