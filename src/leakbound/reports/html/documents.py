"""Cut documents into highlighted pieces at span boundaries, for `--show-text`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from leakbound.analysis.errors.marked import Mark, Marked
from leakbound.reports.content.sentences import spaced

_KANA, _HAN = regex.compile(r"[\p{Hiragana}\p{Katakana}]"), regex.compile(r"\p{Han}")
_HANGUL = regex.compile(r"\p{Hangul}")
_LONGEST_LABEL = 60


class Piece(NamedTuple):
    text: str
    style: str  # leak, masked, over, gold, or nothing; for a span's tag, gold-tag or found-tag
    tip: str = ""


class Article(NamedTuple):
    document: Marked
    language: str
    pieces: list[Piece]
    facets: list[tuple[str, str]]  # for the filters: label and kind


class View(NamedTuple):
    documents: Sequence[Marked]
    total: int
    about: str = ""  # whose predictions these are


def language_of(text: str) -> str:
    """Han characters are drawn differently in Japanese and Chinese, so a browser must be told."""
    scripts = ((_KANA, "ja"), (_HANGUL, "ko"), (_HAN, "zh"))
    return next((language for script, language in scripts if script.search(text)), "")


def article_of(document: Marked) -> Article:
    facets = sorted(facets_of(document))
    return Article(document, language_of(document.text), list(_pieces(document)), facets)


def facets_of(document: Marked) -> set[tuple[str, str]]:
    return {(_label(one), _kind(one)) for one in (*document.gold, *document.predicted)}


def _label(mark: Mark) -> str:
    return mark.label[:_LONGEST_LABEL]


def _kind(mark: Mark) -> str:
    return spaced(mark.kind or "")


def _pieces(document: Marked) -> Iterator[Piece]:
    first, last = document.start, document.start + len(document.text)
    ranges = [one[:2] for one in (*document.gold, *document.predicted)] + document.exposed
    cuts = sorted({first, last, *(min(max(end, first), last) for one in ranges for end in one)})
    for start, end in pairwise(cuts):
        gold, found = (
            [one for one in marks if one.start <= start < one.end]
            for marks in (document.gold, document.predicted)
        )
        if any(low <= start < high for low, high in document.exposed):
            style = "leak"
        elif gold:
            style = "masked" if found else "gold"
        else:
            style = "over" if found else ""
        yield Piece(document.text[start - first : end - first], style, _tooltip(found[:3]))
        for one in gold:
            if min(one.end, last) == end:
                yield Piece(" · ".join(filter(None, [_label(one), _kind(one)])), "gold-tag")
        for one in found:
            if min(one.end, last) == end and one.kind:
                yield Piece(f"→ {_label(one)}", "found-tag", _kind(one))


def _tooltip(found: Iterable[Mark]) -> str:
    return "; ".join(
        f"predicted {_label(one)}" + ("" if one.score is None else f", score {one.score:.3g}")
        for one in found
    )
