"""What a black-box redactor removed, worked out from its output alone.

Words are aligned first. What the redacted text holds beyond the aligned words is then searched
for remains of the original: parts of words, and words that moved. Every doubt goes one way: text
that may have survived is not reported as removed.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from leakbound.scoring.redaction.alignment import Pair, align
from leakbound.scoring.redaction.words import (
    Token,
    letters,
    tokens,
    without_boilerplate,
    without_placeholders,
)

# A stand-in shares a shorter run with the value by chance: the "son" of two surnames.
_TELLING_LENGTH = 4
# How far, in words, a shorter word is followed when it moves.
_NEARBY = 4
_MASKS = frozenset("*#•●○◯■□█×＊＃_…[]<>{}")
_LETTER_MASK = re.compile("xx+")
_DIGITS_OR_LETTERS = re.compile(r"\d+|\D+")


class _Change(NamedTuple):
    """The words on each side between one aligned word and the next."""

    before: list[Token]
    after: list[Token]


def removed_ranges(original: str, redacted: str) -> list[tuple[int, int]]:
    """The sorted, disjoint ranges of `original` of which nothing is left in `redacted`.

    White space counts as removed only between two removed characters.
    """
    if original == redacted:
        return []
    redacted = without_boilerplate(without_placeholders(redacted, original), original)
    left, right = tokens(original), tokens(redacted)
    alignment = align([token.key for token in left], [token.key for token in right])
    changes = list(_changes(left, right, alignment.path))
    kept = bytearray(len(original))
    survivors = [*(left[i] for i in alignment.possible), *_moved(changes)]
    for change in changes:
        if change.before and change.after:
            survivors += _glued(change)
            for offset in _remains(change, original, redacted):
                kept[offset] = 1
    for token in survivors:
        kept[token.start : token.end] = b"\1" * (token.end - token.start)
    return _ranges(left, kept)


def _ranges(left: list[Token], kept: bytearray) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    open_range = False
    for token in left:
        if kept.find(0, token.start, token.end) < 0:
            open_range = False
            continue
        for offset in range(token.start, token.end):
            if not kept[offset]:
                start = ranges.pop()[0] if open_range else offset
                ranges.append((start, offset + 1))
            open_range = not kept[offset]
    return ranges


def _changes(left: list[Token], right: list[Token], path: list[Pair]) -> Iterator[_Change]:
    i = j = 0
    for next_i, next_j in (*(p for p in path if left[p[0]].is_word), (len(left), len(right))):
        yield _Change(
            [token for token in left[i:next_i] if token.is_word],
            [token for token in right[j:next_j] if token.is_word],
        )
        i, j = next_i + 1, next_j + 1


def _moved(changes: list[_Change]) -> Iterator[Token]:
    """Words that are gone from their place but turn up, unexplained, in another."""
    places = defaultdict(set)
    pairs: set[tuple[str, str]] = set()
    for number, change in enumerate(changes):
        for word in change.after:
            places[word.key].add(number)
        pairs.update(_neighbours(change.after))
    for number, change in enumerate(changes):
        for word in change.before:
            if (found := places.get(word.key)) and (
                len(word.key) >= _TELLING_LENGTH
                or not found.isdisjoint(range(number - _NEARBY, number + _NEARBY + 1))
            ):
                yield word
        for at, pair in enumerate(_neighbours(change.before)):
            if pair in pairs and not "".join(pair).isdigit():
                yield from change.before[at : at + 2]


def _neighbours(words: list[Token]) -> Iterator[tuple[str, str]]:
    return ((a.key, b.key) for a, b in pairwise(words))


def _remains(change: _Change, original: str, redacted: str) -> Iterator[int]:
    """Offsets of the characters that may be left in words that were cut, joined or masked."""
    spelt = list(letters(original, change.before))
    old = "".join(letter for _, letter in spelt)
    new = "".join(word.key for word in change.after)
    places = defaultdict(list)
    for size in range(1, _TELLING_LENGTH + 1):
        for at in range(len(old) - size + 1):
            places[old[at : at + size]].append(at)
    pieces = {*_telling_runs(new), *_beside_masks(change.after, redacted)}
    if all(run in places for word in change.after for run in _telling_runs(word.key)):
        # Nothing was put in, so even the shortest word is a part of what was there.
        pieces.update(word.key for word in change.after)
    for piece in pieces:
        for at in places.get(piece, ()):
            yield from (offset for offset, _ in spelt[at : at + len(piece)])
    head, tail = _shared_start(old, new), _shared_start(old[::-1], new[::-1])
    if head + tail >= len(new):
        yield from (offset for offset, _ in spelt[:head] + spelt[len(old) - tail :])


def _shared_start(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _telling_runs(text: str) -> Iterator[str]:
    """Every run of the telling length, or all of a shorter text."""
    last = max(0, len(text) - _TELLING_LENGTH)
    return (text[at : at + _TELLING_LENGTH] for at in range(last + 1))


def _beside_masks(words: list[Token], redacted: str) -> Iterator[str]:
    """The "J" of "J***" and the "34" of "XXXX34"."""
    for word in words:
        beside = redacted[word.start - 1 : word.start] + redacted[word.end : word.end + 1]
        parts = _LETTER_MASK.split(word.key)
        if len(parts) > 1 or not _MASKS.isdisjoint(beside):
            yield from parts


def _glued(change: _Change) -> Iterator[Token]:
    """Short words that touch a replacement: the "Li" of "LiPERSON", the "77" of "PERSON77"."""
    runs = {run for word in change.after for run in _DIGITS_OR_LETTERS.findall(word.key)}
    yield from (word for word in change.before if word.key in runs)
    first, last = change.before[0], change.before[-1]
    if len(first.key) > 1 and first.key.isalpha() and change.after[0].key.startswith(first.key):
        yield first
    if len(last.key) > 1 and last.key.isalpha() and change.after[-1].key.endswith(last.key):
        yield last
