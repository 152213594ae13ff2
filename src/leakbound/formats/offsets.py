"""Convert offsets from other units and conventions to code points in the text as given."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import msgspec
import numpy as np
import regex

from leakbound.core.arrays import Ints
from leakbound.core.columns.characters import Outline, code_points
from leakbound.core.errors import Fault, InputError, require_choice
from leakbound.formats.records import RawSpan

UNITS = ("codepoints", "utf16", "bytes", "graphemes")
# Each word of `--offsets`, and how it ends the sentence "The offsets ...".
WORDS = {
    "codepoints": "count code points",
    "utf16": "count UTF-16 units",
    "bytes": "count UTF-8 bytes",
    "graphemes": "count graphemes",
    "tokens": "count the record's tokens",
    "inclusive": "have inclusive ends",
    "one-based": "count from 1",
    "lf": "count CRLF as one character",
    "crlf": "count each line break as two characters (CRLF)",
    "no-bom": "leave out the byte-order mark (BOM)",
    "bom": "count a byte-order mark (BOM) that the text has lost",
    "stripped": "count in the text stripped of leading whitespace",
    "nfc": "count in the text after Unicode normalisation (NFC)",
    "nfd": "count in the text after Unicode normalisation (NFD)",
}
_EXCLUSIVE = ((*UNITS, "tokens"), ("lf", "crlf"), ("bom", "no-bom"), ("nfc", "nfd"))
# The code points from which a character takes one more unit.
_WIDER_FROM = {"bytes": (0x80, 0x800, 0x10000), "utf16": (0x10000,)}
_LARGEST = 2**40
_LONGEST_MARK_RUN = 100
_MARK_RUN = regex.compile(rf"\p{{M}}{{{_LONGEST_MARK_RUN}}}")
_CR, _LF = 13, 10


@lru_cache(maxsize=256)
def words_in(counting: str, flag: str = "--offsets") -> frozenset[str]:
    given = (word.strip().lower().replace("utf-16", "utf16") for word in counting.split(","))
    words = frozenset(given)
    for word in sorted(words):
        require_choice(flag, word, list(WORDS))
    for group in _EXCLUSIVE:
        if len(both := [word for word in group if word in words]) > 1:
            raise InputError(Fault(f"{flag} cannot be both {both[0]} and {both[1]}", "Keep one."))
    return words


def described(counting: str) -> str:
    return " and ".join(WORDS[word] for word in counting.split(","))


def converted(text: str, offsets: Ints, counting: str) -> Ints:
    """Convert (start, end) rows. An offset outside the text or inside a character becomes -1."""
    words = words_in(counting)
    origin = ("one-based" in words) + ("bom" in words) * (3 if "bytes" in words else 1)
    offsets = offsets + np.array([0, "inclusive" in words]) - origin
    if not any(matters(word, text) for word in words - {"inclusive", "one-based", "bom"}):
        return np.where((offsets < 0) | (offsets > len(text)), -1, offsets)
    before = np.zeros(len(text) + 1, np.int32)
    np.cumsum(_widths(text, words), out=before[1:])
    # Where positions share a count, take the last: a zero-width character joins the one before.
    clipped = np.clip(offsets, -1, before[-1] + 1).astype(np.int32)
    places = np.searchsorted(before, clipped, "right") - 1
    return np.where((places >= 0) & (before[places] == offsets), places, -1)


def offsets_of(spans: Sequence[RawSpan]) -> Ints:
    flat = [max(-_LARGEST, min(at, _LARGEST)) for span in spans for at in (span.start, span.end)]
    return np.array(flat, np.int64).reshape(-1, 2)


def moved(spans: Sequence[RawSpan], offsets: Ints) -> list[RawSpan]:
    starts, ends = offsets.T.tolist()
    return [
        msgspec.structs.replace(span, start=start, end=end)
        for span, start, end in zip(spans, starts, ends, strict=True)
    ]


def matters(word: str, text: str) -> bool:
    """Whether this way of counting can differ from the plain one in this text."""
    match word:
        case "utf16":
            return not text.isascii() and len(text.encode("utf-16-le", "replace")) > 2 * len(text)
        case "bytes":
            return not text.isascii()
        case "graphemes":
            return not text.isascii() or "\r\n" in text
        case "lf":
            return "\r\n" in text
        case "crlf":
            return text.count("\n") > text.count("\r\n")
        case "no-bom" | "bom":
            return text.startswith("\ufeff") == (word == "no-bom")
        case "stripped":
            return text[:1].isspace()
        case "nfc" | "nfd":
            return not unicodedata.is_normalized("NFC" if word == "nfc" else "NFD", text)
    return word != "codepoints"


def alternatives(text: str) -> Iterator[str]:
    """Yield the countings to try when offsets do not fit a text, the likeliest first."""
    order = ("utf16", "bytes", "lf", "no-bom", "stripped", "nfc", "nfd", "graphemes", "crlf")
    differing = [word for word in order if matters(word, text)]
    yield from ("codepoints", *differing, "inclusive", "one-based,inclusive")
    yield "bom" if matters("bom", text) else "one-based"
    for unit in (word for word in differing if word in UNITS):
        yield from (f"{unit},{word}" for word in (*differing, "inclusive") if word not in UNITS)


def as_counted(text: str, counting: str) -> str:
    """Return the text as it looked to a tool that counts offsets this way."""
    words = words_in(counting)
    if "no-bom" in words:
        text = text.removeprefix("\ufeff")
    if "stripped" in words:
        text = text.strip()
    if words & {"lf", "crlf"}:
        text = text.replace("\r\n", "\n").replace("\n", "\n" if "lf" in words else "\r\n")
    if words & {"nfc", "nfd"}:
        text = _normalised(text, words)
    return "\ufeff" + text if "bom" in words else text


def _widths(text: str, words: frozenset[str]) -> Ints:
    points = code_points([text])[:-1]
    widths = np.ones(len(points), np.int32)
    if "graphemes" in words:
        widths = _opens_grapheme(text).astype(np.int32)
    else:
        for unit in words & _WIDER_FROM.keys():
            for bound in _WIDER_FROM[unit]:
                widths += points >= bound
        if words & {"nfc", "nfd"}:
            _normalise_widths(text, widths, words)
        feeds = np.flatnonzero(points == _LF)
        paired = (feeds > 0) & (points[feeds - 1] == _CR)
        widths[feeds[paired]] -= "lf" in words
        widths[feeds[~paired]] += "crlf" in words
    skipped = int("no-bom" in words and text.startswith("\ufeff"))
    if "stripped" in words:
        skipped = len(text) - len(text[skipped:].lstrip())
    widths[:skipped] = 0
    return widths


def _normalised(text: str, words: frozenset[str]) -> str:
    # Python sorts a run of marks in quadratic time, and no real text has a long one.
    if len(text) > _LONGEST_MARK_RUN and _MARK_RUN.search(text):
        return text
    return unicodedata.normalize("NFC" if "nfc" in words else "NFD", text)


def _opens_grapheme(text: str) -> Ints:
    return np.diff(Outline.of([text]).graphemes_before(np.arange(len(text) + 1)))


def _normalise_widths(text: str, widths: Ints, words: frozenset[str]) -> None:
    """Normalisation stays within a grapheme, so each gets the width of its normal form."""
    edges = [*np.flatnonzero(_opens_grapheme(text)).tolist(), len(text)]
    for start, end in pairwise(edges):
        given = text[start:end]
        normal = _normalised(given, words)
        if normal != given:
            codec, size = ("utf-8", 1) if "bytes" in words else ("utf-32-le", 4)
            codec, size = ("utf-16-le", 2) if "utf16" in words else (codec, size)
            widths[start:end] = 0
            widths[start] = len(normal.encode(codec, "surrogatepass")) // size
